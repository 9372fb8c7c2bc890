"""Shows that a mutant cannot change what its module does, at any size that the benches build."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from pathlib import Path

from goldgate.errors import GoldgateError
from goldgate.synthesis.formal import abc, to_gates
from goldgate.synthesis.yosys import elaborate
from goldgate.tools.sources import Design

from .designs import BuiltDesign
from .mutants import Mutant

SECONDS = 20

_AS_SIMULATED = "--ignore-assertions --no-synthesis-define"
# Both start from the same state: the declared initial values, and zero elsewhere.
_ALONE = """
delete t:$print
memory_collect
memory_map
setundef -zero -undriven -init
rename {top} {name}
"""
_MITER = "read_rtlil gold.il\nmiter -equiv -flatten gold gate miter\nhierarchy -top miter\n"


def is_equivalent(mutant: Mutant, designs: Iterable[BuiltDesign]) -> bool:
    """False also if it is undecided, is in a package, or is in code that no bench builds."""
    cases = {
        (size, str(built.design.file_set().defines)): (size, built)
        for built in designs
        for size in built.sizes(mutant)
    }
    for size, built in cases.values() if mutant.module else ():
        gold, gate = (
            Design(mutant.module, dict(size), listed=built.as_simulated(design))
            for design in (built.design, built.with_mutant(mutant))
        )
        if not _are_equal(gold, gate):
            return False
    return bool(cases and mutant.module)


def _are_equal(gold: Design, gate: Design) -> bool:
    with tempfile.TemporaryDirectory(prefix="goldgate-") as name:
        scratch = Path(name)
        try:
            script = _ALONE.format(top=gold.top, name="gold") + "write_rtlil gold.il\n"
            elaborate(gold, script, scratch, _AS_SIMULATED, SECONDS)
            script = _ALONE.format(top=gate.top, name="gate") + _MITER + to_gates(gate, scratch)
            elaborate(
                gate, f"{script}write_aiger -zinit miter.aig\n", scratch, _AS_SIMULATED, SECONDS
            )
        except GoldgateError:
            return False
        # Merging the registers that match settles most at once, and may leave none.
        printed = abc("read miter.aig; strash; lcorr; dprove", scratch, SECONDS)
        return "Networks are equivalent" in printed or "UNSATISFIABLE" in printed
