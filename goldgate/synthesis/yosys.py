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

from goldgate.errors import InputError, ToolError
from goldgate.targets.area import Area
from goldgate.targets.devices import DEFAULT_DEVICE, Device
from goldgate.tools.cache import cached, drop_unused, entry_path
from goldgate.tools.programs import last_lines, require, run
from goldgate.tools.sources import Design

from .netlist import Netlist

NETLIST_FILE = "netlist.json"

_READ = "read_slang -j 1 --single-unit --unroll-limit 100000 {flags} --top {top} -f slang.f\n"
# What simulators and vendors' tools accept in a user's Verilog, and the standard does not.
_LENIENT = "--compat vcs --ignore-timing --timescale 1ns/1ps -Wnone"
_PRIMITIVES = "read_verilog -lib +/xilinx/cells_sim.v +/xilinx/cells_xtra.v\n"  # it may have some

# The check between the two halves catches a known miscompile: Yosys leaves undriven the top bits
# of a signed product register that is wider than the product. In a user's design it only warns.
_SYNTHESIZE = """
delete t:$print
tee -q -o registers.txt select -list c:$driver$*
synth_xilinx -family {family} -top {top} -flatten -noiopad -noclkbuf -run :coarse
opt_clean
tee -o check.txt check {strictness}
synth_xilinx -family {family} -top {top} -flatten -noiopad -noclkbuf -run coarse:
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
_MOST_WARNINGS = 5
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
    warnings: list[str]
    device: Device

    @property
    def fits(self) -> bool:
        return self.device.fits(self.area)

    @property
    def meets_timing(self) -> bool:
        return self.logic_delay_ns <= self.device.logic_delay_limit_ns


def synthesize(
    design: Design, on_start: Callable[[], object] = lambda: None, device: Device = DEFAULT_DEVICE
) -> Synthesis:
    """Synthesize for `device`, calling `on_start` first unless the result is in the cache."""
    yosys = require("yosys")
    files = design.file_set()

    def make(entry: Path) -> None:
        on_start()
        drop_unused("syntheses")
        with tempfile.TemporaryDirectory(prefix="goldgate-") as name:
            scratch = Path(name)
            fields = {"top": design.top, "netlist": NETLIST_FILE, "family": device.family}
            fields["strictness"] = "" if files.origin else "-assert"
            elaborate(
                design,
                _SYNTHESIZE.format(**fields),
                scratch,
                "--ignore-assertions",
                None,
                _PRIMITIVES if files.origin else "",
            )
            run_script(_TIME.format(**fields), scratch, "timing.log", f"timing of {design.top}")
            for product in (
                "synthesis.log",
                "timing.log",
                "registers.txt",
                "check.txt",
                NETLIST_FILE,
            ):
                shutil.move(scratch / product, entry)

    key = [
        yosys.version,
        _SYNTHESIZE,
        _TIME,
        design.top,
        design.literals(),
        _READ,
        _LENIENT,
        files.origin is None,
    ]
    key += [device.family, files.arguments(), files.texts, files.images]
    return _read(cached(entry_path("syntheses", design.top, key), make), design, device)


def elaborate(
    design: Design,
    script: str,
    directory: Path,
    flags: str = "",
    seconds: float | None = 600,
    before: str = "",
) -> None:
    """Run `script` in `directory` on the flattened design.

    `flags` go to `read_slang`, and the commands in `before` come ahead of it.
    """
    files = design.file_set()
    values = [f"-G{name}={value}" for name, value in design.literals().items()]
    arguments = [*values, *files.stage(directory)]
    quoted = (re.sub(r"[\s'\"\\#$]", r"\\\g<0>", argument) for argument in arguments)
    (directory / "slang.f").write_text("\n".join(quoted))
    read = _READ.format(flags=f"{flags} {_LENIENT if files.origin else ''}", top=design.top)
    (directory / "script.ys").write_text(before + read + script)
    command = [
        str(require("yosys").path),
        "-q",
        "-Q",
        "-T",
        "-l",
        "synthesis.log",
        "-s",
        "script.ys",
    ]
    try:
        run(command, directory, f"Yosys on {design.top}", seconds=seconds)
    except ToolError as error:  # slang's errors are only in the log
        logged = last_lines((directory / "synthesis.log").read_text(errors="replace").strip(), 30)
        message = f"{str(error).splitlines()[0]}\n{logged}"
        raise (InputError if files.origin else ToolError)(files.with_user_paths(message)) from None


def run_script(script: str, directory: Path, log: str, doing: str) -> None:
    """Run Yosys in `directory`, and keep what it prints in `log`."""
    (directory / "script.ys").write_text(script)
    run([require("yosys").path, "-q", "-l", log, "-s", "script.ys"], directory, doing)


def _read(entry: Path, design: Design, device: Device) -> Synthesis:
    listed = (entry / "registers.txt").read_text()
    names = re.findall(r"\$driver\$([^$\n]+)", listed)
    registers = {*names, *(re.sub(r"(\[[\d:]+\])+$", "", name) for name in names)}
    netlist = Netlist(
        json.loads((entry / NETLIST_FILE).read_text())["modules"][design.top], registers
    )
    timing = (entry / "timing.log").read_text()
    warnings = re.findall(r"Warning: (.*[^:\n])", (entry / "check.txt").read_text())
    if len(warnings) > _MOST_WARNINGS:
        warnings[_MOST_WARNINGS:] = [f"Yosys has more warnings: see {entry / 'check.txt'}"]
    if untimed := ", ".join(sorted(set(re.findall(r"'(\S+)' has no timing arcs", timing)))):
        if not design.listed:
            raise ToolError(f"Yosys lacks delays for {untimed}: see {entry / 'timing.log'}")
        warnings.append(f"The logic delay leaves out paths through {untimed}: Yosys lacks delays.")
    latest = re.search(r"Latest arrival time in .* is (\d+)", timing)
    path = [
        f"{int(picoseconds) / 1000:.2f} ns  {kind} {netlist.describe(cell)}".rstrip()
        for picoseconds, cell, kind in reversed(_PATH_STEP.findall(timing))
    ]
    delay = int(latest.group(1)) / 1000 if latest else 0.0
    area, blocks = netlist.area(), netlist.blocks()
    return Synthesis(area, blocks, delay, path, netlist.fan_outs(5), entry, warnings, device)
