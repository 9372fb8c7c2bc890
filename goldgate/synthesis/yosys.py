"""Runs Yosys on a design, once for each content."""

from __future__ import annotations

import inspect
import json
import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from goldgate.errors import InputError, ToolError
from goldgate.targets.area import Area
from goldgate.targets.devices import DEFAULT_DEVICE, Device
from goldgate.targets.families import ECP5, SERIES_7
from goldgate.tools.cache import cached, drop_unused, entry_path
from goldgate.tools.file_set import FileSet
from goldgate.tools.programs import last_lines, require, run
from goldgate.tools.sources import Design

from . import ecp5_fanout, ecp5_registers
from .netlist import Netlist
from .yosys_scripts import ECP5_SYNTHESIS_FOR_LONG_WIRES, SCRIPTS, YosysScripts

NETLIST_FILE = "netlist.json"

_READ = "read_slang -j 1 --single-unit --unroll-limit 100000 {flags} --top {top} -f slang.f\n"
# What simulators and vendors' tools accept in a user's Verilog, and the standard does not.
_LENIENT = "--compat vcs --ignore-timing --timescale 1ns/1ps -Wnone"
_PRODUCTS = ("synthesis.log", "timing.log", "registers.txt", "check.txt", NETLIST_FILE)
_MOST_WARNINGS = 5
_SLANG_WARNING = re.compile(r"^.*: warning: .*\n.*\n.*\^.*\n", re.MULTILINE)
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
    design: Design,
    on_start: Callable[[], object] = lambda: None,
    device: Device = DEFAULT_DEVICE,
    long_wires: bool = False,
) -> Synthesis:
    """Synthesize for `device`, calling `on_start` first unless the result is in the cache.

    `long_wires` spends a little area on the timing of a design that spreads over a large ECP5.
    """
    long_wires = long_wires and device.family == ECP5
    return _read(_synthesized(design, on_start, device, long_wires), design, device)


def read_netlist(directory: Path, top: str, device: Device) -> Netlist:
    """The netlist in the directory of a `Synthesis`."""
    module = json.loads((directory / NETLIST_FILE).read_text())["modules"][top]
    return _netlist_of(module, directory, device)


def _netlist_of(module: dict[str, Any], directory: Path, device: Device) -> Netlist:
    names = re.findall(r"\$driver\$([^$\n]+)", (directory / "registers.txt").read_text())
    registers = {*names, *(re.sub(r"(\[[\d:]+\])+$", "", name) for name in names)}
    return Netlist(module, registers, SCRIPTS[device.family].areas)


def _improve_for_ecp5(directory: Path, top: str, device: Device, long_wires: bool) -> None:
    netlist = json.loads((directory / NETLIST_FILE).read_text())
    module = netlist["modules"][top]
    ecp5_registers.absorb_registers(module)
    if long_wires:
        ecp5_fanout.copy_loaded_flip_flops(module, _netlist_of(module, directory, device).owner)
    (directory / NETLIST_FILE).write_text(json.dumps(netlist))


def _inputs(design: Design, device: Device, long_wires: bool) -> tuple[YosysScripts, FileSet]:
    scripts, files = SCRIPTS[device.family], design.file_set()
    if long_wires:
        scripts = replace(scripts, synthesis=ECP5_SYNTHESIS_FOR_LONG_WIRES)
    return scripts, replace(files, defines={**scripts.defines, **files.defines})


def cache_key(design: Design, device: Device, long_wires: bool = False) -> list[object]:
    """All that the netlist depends on."""
    return _key(design, device, long_wires, *_inputs(design, device, long_wires))


def _key(
    design: Design, device: Device, long_wires: bool, scripts: YosysScripts, files: FileSet
) -> list[object]:
    key: list[object] = [
        require("yosys").version,
        scripts.primitives,
        scripts.slang_flags,
        scripts.synthesis,
        scripts.timing,
        design.top,
        design.literals(),
    ]
    key += [_READ, _LENIENT, files.origin is None]
    key += [device.family, files.arguments(), files.texts, files.images]
    key += [Path(ecp5_registers.__file__).read_text()] * (device.family == ECP5)
    key += [Path(inspect.getfile(each)).read_text() for each in (ecp5_fanout, Netlist)] * long_wires
    return key


def _synthesized(
    design: Design, on_start: Callable[[], object], device: Device, long_wires: bool
) -> Path:
    scripts, files = _inputs(design, device, long_wires)
    fields = {"top": design.top, "netlist": NETLIST_FILE, "family": device.family}
    fields["strictness"] = "" if files.origin else "-assert"
    is_ecp5 = device.family == ECP5

    def make(entry: Path) -> None:
        on_start()
        drop_unused("syntheses")
        with tempfile.TemporaryDirectory(prefix="goldgate-") as name:
            scratch = Path(name)
            elaborate(
                replace(design, listed=files),
                scripts.synthesis.format(**fields),
                scratch,
                flags=f"--ignore-assertions {scripts.slang_flags}",
                seconds=None,
                before=scripts.primitives if files.origin or is_ecp5 else "",
            )
            if is_ecp5:
                _improve_for_ecp5(scratch, design.top, device, long_wires)
            timing = scripts.timing.format(**fields)
            run_script(timing, scratch, "timing.log", f"timing of {design.top}")
            for product in _PRODUCTS:
                shutil.move(scratch / product, entry)

    key = _key(design, device, long_wires, scripts, files)
    return cached(entry_path("syntheses", design.top, key), make)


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
        log = (directory / "synthesis.log").read_text(errors="replace")
        logged = last_lines(_SLANG_WARNING.sub("", log).strip(), 30)
        message = f"{str(error).splitlines()[0]}\n{logged}"
        raise (InputError if files.origin else ToolError)(files.with_user_paths(message)) from None


def run_script(script: str, directory: Path, log: str, doing: str) -> None:
    """Run Yosys in `directory`, and keep what it prints in `log`."""
    (directory / "script.ys").write_text(script)
    run([require("yosys").path, "-q", "-l", log, "-s", "script.ys"], directory, doing)


def _read(entry: Path, design: Design, device: Device) -> Synthesis:
    netlist = read_netlist(entry, design.top, device)
    timing = (entry / "timing.log").read_text()
    warnings = re.findall(r"Warning: (.*[^:\n])", (entry / "check.txt").read_text())
    if len(warnings) > _MOST_WARNINGS:
        warnings[_MOST_WARNINGS:] = [f"Yosys has more warnings: see {entry / 'check.txt'}"]
    if untimed := ", ".join(sorted(set(re.findall(r"'(\S+)' has no timing arcs", timing)))):
        if not design.listed and device.family == SERIES_7:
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
