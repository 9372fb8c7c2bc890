"""Runs Yosys on a design, once for each content."""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goldgate.engines.area import LOGIC_DELAY_LIMIT_NS, Area
from goldgate.errors import ToolError
from goldgate.tools.cache import cached, drop_unused, entry_path
from goldgate.tools.programs import require, run
from goldgate.tools.sources import Design, stage

from .netlist import Netlist

NETLIST_FILE = "netlist.json"

# The check between the two halves catches a known miscompile: Yosys leaves undriven the top bits
# of a signed product register that is wider than the product.
_SYNTHESIZE = """
read_slang -j 1 --ignore-assertions --unroll-limit 100000 --top {top} {arguments}
tee -q -o registers.txt select -list c:$driver$*
synth_xilinx -family xc7 -top {top} -flatten -noiopad -noclkbuf -run :coarse
opt_clean
check -assert
synth_xilinx -family xc7 -top {top} -flatten -noiopad -noclkbuf -run coarse:
hierarchy -purge_lib
write_json {netlist}
"""
# In the process that synthesized, the cells have lost their timing arcs.
_TIME = """
read_json {netlist}
delete =A:blackbox =A:whitebox
read_verilog -lib -specify +/xilinx/cells_sim.v
hierarchy -top {top}
sta
"""
_PATH_STEP = re.compile(r"^ +(\d+) +(\S.*?) \((\w+)\.\S+\)$", re.MULTILINE)


@dataclass(frozen=True)
class Synthesis:
    """`logic_delay_ns` is unrouted: cell delays alone, with inputs arriving at 0."""

    area: Area
    blocks: dict[str, Area]
    logic_delay_ns: float
    worst_path: list[str]
    fan_outs: list[dict[str, Any]]
    directory: Path

    @property
    def meets_timing(self) -> bool:
        return self.logic_delay_ns <= LOGIC_DELAY_LIMIT_NS


def synthesize(design: Design, on_start: Callable[[], object] = lambda: None) -> Synthesis:
    """Synthesize for the 7 series, calling `on_start` first unless the result is in the cache."""
    yosys = require("yosys")
    files = design.files()

    def make(entry: Path) -> None:
        on_start()
        drop_unused("syntheses")
        with tempfile.TemporaryDirectory(prefix="goldgate-") as name:
            scratch = Path(name)
            arguments = [f"-G {key}={value}" for key, value in design.literals().items()]
            (scratch / "slang.f").write_text(
                re.sub("['\"]", r"\\\g<0>", "\n".join([*arguments, *stage(files, scratch)]))
            )
            fields = {"top": design.top, "arguments": "-f slang.f", "netlist": NETLIST_FILE}
            for log, script in (("synthesis.log", _SYNTHESIZE), ("timing.log", _TIME)):
                run_script(script.format(**fields), scratch, log, f"synthesis of {design.top}")
            for product in ("synthesis.log", "timing.log", "registers.txt", NETLIST_FILE):
                shutil.move(scratch / product, entry)

    key = [yosys.version, _SYNTHESIZE, _TIME, design.top, design.literals(), files]
    return _read(cached(entry_path("syntheses", design.top, key), make), design.top)


def run_script(script: str, directory: Path, log: str, doing: str) -> None:
    (directory / "script.ys").write_text(script)
    run([require("yosys").path, "-q", "-l", log, "-s", "script.ys"], directory, doing)


def _read(entry: Path, top: str) -> Synthesis:
    listed = (entry / "registers.txt").read_text()
    names = re.findall(r"\$driver\$([^$\n]+)", listed)
    registers = {*names, *(re.sub(r"(\[[\d:]+\])+$", "", name) for name in names)}
    netlist = Netlist(json.loads((entry / NETLIST_FILE).read_text())["modules"][top], registers)
    timing = (entry / "timing.log").read_text()
    if "no timing arcs" in timing:
        raise ToolError(f"Yosys lacks delays for some cells: see {entry / 'timing.log'}")
    latest = re.search(r"Latest arrival time in .* is (\d+)", timing)
    path = [
        f"{int(picoseconds) / 1000:.2f} ns  {kind} {netlist.describe(cell)}".rstrip()
        for picoseconds, cell, kind in reversed(_PATH_STEP.findall(timing))
    ]
    delay = int(latest.group(1)) / 1000 if latest else 0.0
    return Synthesis(netlist.area(), netlist.blocks(), delay, path, netlist.fan_outs(5), entry)
