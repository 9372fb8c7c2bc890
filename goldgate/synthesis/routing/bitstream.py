"""Packs a routed design into a bitstream whose clocks the route meets.

If the route is slower than its PLL, the PLL's dividers are rewritten in the routed configuration.
No wire or cell moves, so the route's timing still holds and no second route is needed.
"""

from __future__ import annotations

import math
import re
import shutil
import tempfile
from pathlib import Path

from goldgate.errors import InputError, ToolError
from goldgate.targets.pll import Pll, pll_for
from goldgate.tools.nextpnr import nextpnr_command
from goldgate.tools.programs import run

from .nextpnr import CONFIGURATION_FILE, LOG_FILE
from .router import Route

# A design with a PLL must work from this share of its clock up to all of it. An SDRAM's delays,
# for example, are counted for the full clock, and its refresh is timed by the oscillator.
SLOWEST_SHARE = 0.5

_PLL_GROUP = re.compile(r"^\.tile_group [^\n]*PLL[^\n]*\n(?:[^.][^\n]*\n)+", re.MULTILINE)
_OUTPUTS = ("CLKOP", "CLKOS", "CLKOS2")
_PHASE_STEPS = 8  # in a cycle of the VCO


def write_bitstream(
    routed: Route, path: Path, pll: Pll | None = None, at_most_mhz: float = math.inf
) -> float:
    """Write the bitstream and give its clock in MHz, or raise `ToolError` and write nothing.

    `pll` is how the design sets its one PLL. With it, the clock is lowered to what the route meets,
    and to `at_most_mhz`.
    """
    if routed.settings.out_of_context:
        raise InputError("a design that was routed out of context has no bitstream")
    _check_timing(routed, pll)
    configuration = (routed.directory / CONFIGURATION_FILE).read_text()
    mhz = routed.clocks[0].required_mhz
    if pll:
        closing = closing_pll(routed, pll, at_most_mhz)
        configuration, mhz = retune(configuration, pll, closing), closing.mhz
    with tempfile.TemporaryDirectory(prefix="goldgate-") as name:
        Path(name, "top.config").write_text(configuration)
        command = [*nextpnr_command("ecppack"), "--compress", "top.config", "top.bit"]
        run(command, Path(name), "packing the bitstream")
        shutil.move(Path(name, "top.bit"), path)
    return mhz


def closing_pll(routed: Route, pll: Pll, at_most_mhz: float = math.inf) -> Pll:
    """`pll` if the route meets its clock, or else the fastest setting that the route meets."""
    mhz = min((c.achieved_mhz for c in routed.clocks if _is_of(pll, c.required_mhz)), default=0)
    if not mhz:
        raise ToolError(f"the route has no clock of {pll.mhz:g} MHz: constrain the PLL's input")
    mhz = min(mhz, at_most_mhz)
    return pll if mhz >= pll.mhz else pll_for(pll.oscillator_mhz, mhz)


def retune(configuration: str, old: Pll, new: Pll) -> str:
    """The routed configuration with other dividers. The outputs keep their phases in degrees."""
    groups = _PLL_GROUP.findall(configuration)
    words = {k: int(bits, 2) for k, bits in re.findall(r"word: (\w+) (\d+)", "".join(groups))}
    expected = {"CLKI_DIV": 1, "CLKFB_DIV": 1, "CLKOS3_DIV": old.feedback_divider}
    expected["CLKOP_DIV"] = old.output_divider
    if (
        len(groups) != 1
        or not re.search(r"FEEDBK_PATH (INT_|CLK)OS3", groups[0])
        or any(words[name] != divider - 1 for name, divider in expected.items())
    ):
        raise ToolError(f"the routed design does not have one PLL that is set as {old}")
    changes = _output_words(words, "CLKOS3", new.feedback_divider)
    for output in _OUTPUTS:
        if words[f"{output}_DIV"] == old.output_divider - 1:
            changes |= _output_words(words, output, new.output_divider)

    def rewritten(word: re.Match[str]) -> str:
        return f"word: {word[1]} {changes.get(word[1], words[word[1]]):0{len(word[2])}b}"

    return configuration.replace(groups[0], re.sub(r"word: (\w+) (\d+)", rewritten, groups[0]))


def _output_words(words: dict[str, int], output: str, divider: int) -> dict[str, int]:
    """An output has no phase shift when CPHASE is its divider less one, and FPHASE is 0."""
    old_divider = words[f"{output}_DIV"] + 1
    cycles = (
        words[f"{output}_CPHASE"] - (old_divider - 1) + words[f"{output}_FPHASE"] / _PHASE_STEPS
    )
    steps = round(cycles / old_divider * divider * _PHASE_STEPS) + (divider - 1) * _PHASE_STEPS
    coarse, fine = divmod(steps if steps >= 0 else steps + divider * _PHASE_STEPS, _PHASE_STEPS)
    return {f"{output}_DIV": divider - 1, f"{output}_CPHASE": coarse, f"{output}_FPHASE": fine}


def _check_timing(routed: Route, pll: Pll | None) -> None:
    if routed.hold_violations:
        raise ToolError(
            "no bitstream was written, because the route has hold violations, which no slower "
            f"clock cures. Try another seed. The paths are in {routed.directory / LOG_FILE}"
        )
    for clock in routed.clocks:
        needed = clock.required_mhz
        if pll and _is_of(pll, needed):
            needed = pll.mhz * SLOWEST_SHARE
        if clock.achieved_mhz < needed:
            raise ToolError(
                f"no bitstream was written, because {clock.name} routes at "
                f"{clock.achieved_mhz:.1f} MHz and needs at least {needed:g}. Choose smaller "
                "hardware or try another seed. The critical path is:\n"
                + "\n".join(clock.critical_path)
            )


def _is_of(pll: Pll, constraint_mhz: float) -> bool:
    """nextpnr derives the constraint from the dividers, and rounds periods to picoseconds."""
    return math.isclose(constraint_mhz, pll.mhz, rel_tol=2e-3)
