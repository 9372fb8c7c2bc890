"""Runs nextpnr on a design, once for each content."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

from goldgate.errors import InputError, ToolError
from goldgate.targets.area import Area
from goldgate.targets.devices import Device
from goldgate.targets.families import ECP5
from goldgate.tools.cache import cached, drop_unused, entry_path
from goldgate.tools.digest import digest
from goldgate.tools.nextpnr import nextpnr_command, require_nextpnr
from goldgate.tools.sources import Design

from ..yosys import NETLIST_FILE, read_netlist, synthesize
from .log import LogReader, NoProgress, PlacerStalledError, RouteProgress
from .timing import RoutedClock, read_clocks

ROUTED_FILE = "routed.json"
CONFIGURATION_FILE = "routed.config"
LOG_FILE = "nextpnr.log"

_REPORT_FILE = "report.json"
_PINS_FILE = "pins.lpf"
_FLAGS = f"""--timing-allow-fail --detailed-timing-report
--json {NETLIST_FILE} --report {_REPORT_FILE} --write {ROUTED_FILE}"""
# Placers to try until one converges, each with what it adds to the seed. nextpnr's default comes
# last: it leaves half as much wire again, and a large design then takes hours to route.
_PLACERS = (("static", 0), ("static", 1000), ("heap", 0))
_SOURCE_LINES = re.compile(rb'"src": "[^"]*"')


@dataclass(frozen=True)
class RouteSettings:
    """With no `lpf`, which is the text of the constraints, nextpnr chooses the pins.

    `target_mhz` is for each clock whose frequency does not follow from the constraints. Out of
    context, ports get no pins and clocks no global nets: that suits simulation, and not timing.
    """

    device: Device
    package: str = "CABGA381"
    speed_grade: int = 6
    lpf: str = ""
    target_mhz: float = 100
    seed: int = 1
    out_of_context: bool = False
    long_wires: bool = False  # as `synthesize` takes it


@dataclass(frozen=True)
class Route:
    """A placed and routed design. `clocks` starts with the one that has least margin."""

    clocks: list[RoutedClock]
    area: Area
    hold_violations: bool
    settings: RouteSettings
    directory: Path

    @property
    def mhz(self) -> float:
        """The highest frequency of the clock that has least margin."""
        return self.clocks[0].achieved_mhz

    @property
    def critical_path(self) -> list[str]:
        """That clock's longest path, a line for each cell."""
        return self.clocks[0].critical_path


def route(design: Design, settings: RouteSettings, progress: RouteProgress | None = None) -> Route:
    """Synthesize, place and route. A route that misses its clock is a result, and no error."""
    shown, device = progress or NoProgress(), settings.device
    if device.family != ECP5:
        raise InputError(f"goldgate routes only for the ECP5, and the {device.name} is not one")
    synthesis = synthesize(
        design, lambda: shown.announce(f"Synthesizing {design.top}"), device, settings.long_wires
    )
    _check_fit(design, synthesis.area, device)
    arguments = _arguments(settings)

    def make(entry: Path) -> None:
        drop_unused("routes")
        shutil.copy(synthesis.directory / NETLIST_FILE, entry)
        (entry / _PINS_FILE).write_text(settings.lpf)
        for attempt, (placer, offset) in enumerate(_PLACERS, 1):
            choice = ["--placer", placer, "--seed", str(settings.seed + offset)]
            try:
                _run_nextpnr([*arguments, *choice], entry, LogReader(design.top, shown))
                break
            except PlacerStalledError:
                if attempt == len(_PLACERS):
                    raise
        (entry / NETLIST_FILE).unlink()

    # By the netlist and not the sources, so that an edit to a comment costs no route.
    netlist = digest(_SOURCE_LINES.sub(b"", (synthesis.directory / NETLIST_FILE).read_bytes()))
    key = [require_nextpnr().version, netlist, arguments, settings.seed, settings.lpf]
    entry = cached(entry_path("routes", design.top, key), make)
    report = json.loads((entry / _REPORT_FILE).read_text())
    used = {kind: cells["used"] for kind, cells in report["utilization"].items()}
    return Route(
        read_clocks(report, read_netlist(synthesis.directory, design.top, device)),
        Area(used["TRELLIS_COMB"], used["TRELLIS_FF"], used["MULT18X18D"], used["DP16KD"] / 2),
        "Hold/min time violation" in (entry / LOG_FILE).read_text("utf-8"),
        settings,
        entry,
    )


def pack_cells(design: Design, device: Device, directory: Path) -> None:
    """nextpnr's first step alone, out of context. It leaves `ROUTED_FILE` in `directory`."""
    shutil.copy(synthesize(design, device=device).directory / NETLIST_FILE, directory)
    arguments = [*_arguments(RouteSettings(device, out_of_context=True)), "--pack-only"]
    _run_nextpnr(arguments, directory, LogReader(design.top, NoProgress()))


def _check_fit(design: Design, area: Area, device: Device) -> None:
    """Against all that the device has: whether a design near that limit routes is for nextpnr."""
    available = asdict(device.resources)
    excesses = [
        f"{device.describe(resource, needed)} of {device.describe(resource, available[resource])}"
        for resource, needed in asdict(area).items()
        if needed > available[resource]
    ]
    if excesses:
        raise InputError(
            f"{design.top} does not fit the {device.name}: it needs {' and '.join(excesses)}. "
            "Choose smaller hardware or a larger device."
        )


def _arguments(settings: RouteSettings) -> list[str]:
    size = re.sub(r".* (\d+)F", r"--\1k", settings.device.name)
    arguments = [size, "--package", settings.package, "--speed", str(settings.speed_grade)]
    arguments += ["--freq", f"{settings.target_mhz:g}"]
    arguments += ["--lpf", _PINS_FILE] if settings.lpf else []
    output = ["--out-of-context"] if settings.out_of_context else ["--textcfg", CONFIGURATION_FILE]
    return [*arguments, *output, *_FLAGS.split()]


def _run_nextpnr(arguments: list[str], directory: Path, reader: LogReader) -> None:
    log_path = directory / LOG_FILE
    with (
        log_path.open("w", buffering=1, encoding="utf-8") as log,
        subprocess.Popen(
            [*nextpnr_command("nextpnr-ecp5"), *arguments],
            cwd=directory,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                log.write(line)
                reader.read(line)
        except BaseException:  # Ctrl-C too: the router must not run on alone for an hour
            process.kill()
            process.wait()
            raise
    if process.returncode:
        raise ToolError(f"{reader.failure(process.returncode)}\nIts log is {log_path}")
