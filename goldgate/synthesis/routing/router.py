"""Places and routes a design, once for each content."""

from __future__ import annotations

import ast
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
from goldgate.tools.nextpnr import nextpnr_command, require_nextpnr, tile_grid
from goldgate.tools.sources import Design

from .. import placement
from ..yosys import NETLIST_FILE, read_netlist, synthesize
from .log import LogReader, NoProgress, PlacerStalledError, RouteProgress
from .timing import RoutedClock, read_clocks

ROUTED_FILE = "routed.json"
CONFIGURATION_FILE = "routed.config"
LOG_FILE = "nextpnr.log"

_REPORT_FILE = "report.json"
_PINS_FILE = "pins.lpf"
_FLAGS = f"--timing-allow-fail --json {NETLIST_FILE} --write {ROUTED_FILE}"
_REPORT_FLAGS = f"--report {_REPORT_FILE} --detailed-timing-report"
# Placers to try until one converges, each with what it adds to the seed. nextpnr's default comes
# last: it leaves half as much wire again, and a large design then takes hours to route.
_PLACERS = (("static", 0), ("static", 1000), ("heap", 0))
_SOURCE_LINES = re.compile(rb'"src": "[^"]*"')


@dataclass(frozen=True)
class RouteSettings:
    """With no `lpf`, which is the text of the constraints, nextpnr chooses the pins.

    `target_mhz` is for each clock whose frequency does not follow from the constraints. Out of
    context, ports get no pins and clocks no global nets: that suits simulation, and not timing.
    `own_placer` uses goldgate's placer and not nextpnr's, and needs every pin in `lpf`.
    """

    device: Device
    package: str = "CABGA381"
    speed_grade: int = 6
    lpf: str = ""
    target_mhz: float = 100
    seed: int = 1
    out_of_context: bool = False
    long_wires: bool = False  # as `synthesize` takes it
    own_placer: bool = False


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

    def make(entry: Path) -> None:
        drop_unused("routes")
        shutil.copy(synthesis.directory / NETLIST_FILE, entry)
        (entry / _PINS_FILE).write_text(settings.lpf)
        place_and_route = _with_own_placer if settings.own_placer else _with_nextpnr_placer
        place_and_route(design.top, settings, entry, shown)
        (entry / NETLIST_FILE).unlink()

    # By the netlist and not the sources, so that an edit to a comment costs no route.
    netlist = digest(_SOURCE_LINES.sub(b"", (synthesis.directory / NETLIST_FILE).read_bytes()))
    key = [require_nextpnr().version, netlist, _arguments(settings), settings.seed, settings.lpf]
    if settings.own_placer:
        sources = sorted(Path(placement.__file__).parent.glob("*.py"))
        key += [ast.unparse(ast.parse(path.read_bytes())) for path in sources]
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
    _pack(design.top, RouteSettings(device, out_of_context=True), directory)


def _pack(top: str, settings: RouteSettings, directory: Path) -> None:
    _run_nextpnr([*_arguments(settings), "--pack-only"], directory, LogReader(top, NoProgress()))


def _with_nextpnr_placer(
    top: str, settings: RouteSettings, directory: Path, shown: RouteProgress
) -> None:
    for attempt, (placer, offset) in enumerate(_PLACERS, 1):
        choice = ["--placer", placer, "--seed", str(settings.seed + offset)]
        try:
            shown.announce(f"Placing {top}")
            _run_nextpnr([*_to_finish(settings), *choice], directory, LogReader(top, shown))
            return
        except PlacerStalledError:
            if attempt == len(_PLACERS):
                raise


def _with_own_placer(
    top: str, settings: RouteSettings, directory: Path, shown: RouteProgress
) -> None:
    """nextpnr packs, and then takes the placed cells, checks their sites and routes them.

    Its packer must run the second time too. Reading a netlist drops the unconnected pins, and only
    the packer restores those of the hard blocks, which the bitstream ties to their constants.
    """
    shown.announce(f"Placing {top}")
    shown.stage(f"Placing {top}", placement.ATTEMPTS, unit="")
    _pack(top, settings, directory)
    netlist = json.loads((directory / ROUTED_FILE).read_bytes())
    (module,) = netlist["modules"].values()
    fabric = placement.Fabric.read(tile_grid(f"LFE5U-{_size(settings.device)}F"))
    placement.place(module, fabric, settings.target_mhz, settings.seed, lambda: shown.advance(1))
    # These outrank the command line. Annealing that starts cold has nothing to move, and ends soon.
    module["settings"] |= {"placer": "sa", "placer1/startTemp": "0.00000001"}
    (directory / NETLIST_FILE).write_text(json.dumps(netlist))
    # A clock's constraint now belongs on the net behind its pin.
    lpf = re.sub(r'(?i)(FREQUENCY +)PORT +"([^"]*)"', r'\1NET "\2$TRELLIS_IO_IN"', settings.lpf)
    (directory / _PINS_FILE).write_text(lpf)
    _run_nextpnr(_to_finish(settings), directory, LogReader(top, shown))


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


def _size(device: Device) -> str:
    return re.sub(r".* (\d+)F", r"\1", device.name)


def _arguments(settings: RouteSettings) -> list[str]:
    arguments = [f"--{_size(settings.device)}k", "--package", settings.package]
    arguments += ["--speed", str(settings.speed_grade), "--freq", f"{settings.target_mhz:g}"]
    arguments += ["--lpf", _PINS_FILE] if settings.lpf else []
    return [*arguments, *["--out-of-context"] * settings.out_of_context, *_FLAGS.split()]


def _to_finish(settings: RouteSettings) -> list[str]:
    """The arguments of a run that ends with a route."""
    configuration = [] if settings.out_of_context else ["--textcfg", CONFIGURATION_FILE]
    return [*_arguments(settings), *configuration, *_REPORT_FLAGS.split()]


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
