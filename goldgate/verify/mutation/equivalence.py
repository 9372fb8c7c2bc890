"""Proves that a mutant cannot change what the hardware does, at any size that testbenches build.

The proof compares the outputs of the mutant's module. If they can differ, it compares those of the
modules that instantiate it, which may never cause the difference or never look at it.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from goldgate.errors import GoldgateError
from goldgate.synthesis.formal import abc, to_gates
from goldgate.synthesis.yosys import elaborate
from goldgate.tools.sources import Design

from . import forks
from .designs import BuiltDesign, SizedModule
from .mutants import Mutant

CPU_SECONDS = 10
_LEVELS_UP = 2
_MOST_BITS = 100_000  # a module with more in its variables would only use up the time
_NO_LIMIT = 3600  # of wall time: `forks.isolated` limits the CPU time

_AS_SIMULATED = "--no-synthesis-define"
# Both start from the same state: the declared initial values, and zero elsewhere.
_ALONE = """
delete t:$print
chformal -cover -remove
chformal -assert2assume
memory_collect
memory_map
setundef -zero -undriven -init
rename {top} {name}
"""
_MITER = "read_rtlil gold.il\nmiter -equiv -flatten gold gate miter\nhierarchy -top miter\n"


def is_equivalent(mutant: Mutant, designs: Iterable[BuiltDesign]) -> bool:
    """False also if it is undecided, is in a package, or is in code that no testbench builds."""
    known: dict[tuple[SizedModule, str], bool] = {}

    def is_unchanged(built: BuiltDesign, module: SizedModule) -> bool:
        key = module, str(built.design.file_set().defines)
        if key not in known:
            gold, gate = (
                Design(module.name, dict(module.parameters), listed=built.as_simulated(design))
                for design in (built.design, built.with_mutants([mutant]))
            )
            known[key] = built.bits(module) <= _MOST_BITS and _are_equal(gold, gate)
        return known[key]

    def is_hidden(built: BuiltDesign, module: SizedModule, levels: int) -> bool:
        parents = built.parents(module) if levels else []
        return is_unchanged(built, module) or (
            bool(parents) and all(is_hidden(built, parent, levels - 1) for parent in parents)
        )

    cases = [
        (built, SizedModule(mutant.module, size))
        for built in sorted(designs, key=lambda built: built.size)
        for size in (built.sizes(mutant) if mutant.module else ())
    ]
    return bool(cases) and all(is_hidden(built, module, _LEVELS_UP) for built, module in cases)


def _are_equal(gold: Design, gate: Design) -> bool:
    """For all inputs with which the original breaks none of its `GG_` assertions."""
    ignoring = f"{_AS_SIMULATED} --ignore-assertions"
    has_macros = any(label.endswith("gg_assert.svh") for label in gold.file_set().texts)

    def prove(scratch: Path) -> None:
        try:
            assumes = has_macros and len(gold.clocks()) < 2
            script = _ALONE.format(top=gold.top, name="gold") + "write_rtlil gold.il\n"
            elaborate(gold, script, scratch, f"{_AS_SIMULATED} -DFORMAL" if assumes else ignoring)
            script = _ALONE.format(top=gate.top, name="gate") + _MITER + to_gates(gate, scratch)
            elaborate(gate, f"{script}write_aiger -zinit miter.aig\n", scratch, ignoring)
        except GoldgateError:
            os._exit(1)
        # Merging the registers that match settles most at once, and may leave none.
        printed = abc("read miter.aig; fold; strash; lcorr; dprove", scratch, _NO_LIMIT)
        os._exit(not ("Networks are equivalent" in printed or "UNSATISFIABLE" in printed))

    return forks.isolated(prove, CPU_SECONDS) == 0
