"""Places and routes a design, once for each content."""

from __future__ import annotations

import ast
import json
import re
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from goldgate.errors import InputError
from goldgate.targets.area import Area
from goldgate.targets.devices import Device
from goldgate.targets.families import ECP5
from goldgate.tools.cache import cached, drop_unused, entry_path
from goldgate.tools.digest import digest
from goldgate.tools.nextpnr import require_nextpnr
from goldgate.tools.sources import Design

from ..yosys import NETLIST_FILE, read_netlist, synthesize
from .log import NoProgress, RouteProgress
from .nextpnr import LOG_FILE, PINS_FILE, REPORT_FILE, ROUTED_FILE, RouteSettings, common_arguments
from .placers import place_and_route
from .timing import RoutedClock, read_clocks

_PLACEMENT = Path(__file__).parents[1] / "placement"
_RUNNERS = [Path(__file__).with_name(name) for name in ("nextpnr.py", "placers.py")]
_SOURCE_LINES = re.compile(rb'"src": "[^"]*"')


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
    netlist = synthesis.directory / NETLIST_FILE

    def make(entry: Path) -> None:
        drop_unused("routes")
        shutil.copy(netlist, entry)
        (entry / PINS_FILE).write_text(settings.lpf)
        try:
            place_and_route(design.top, settings, entry, shown)
        except BaseException:  # the log stays, but not hundreds of megabytes
            (entry / ROUTED_FILE).unlink(missing_ok=True)
            raise
        finally:
            (entry / NETLIST_FILE).unlink()

    entry = cached(entry_path("routes", design.top, _cache_key(netlist, settings)), make)
    report = json.loads((entry / REPORT_FILE).read_text())
    used = {kind: cells["used"] for kind, cells in report["utilization"].items()}
    return Route(
        read_clocks(report, read_netlist(synthesis.directory, design.top, device)),
        Area(used["TRELLIS_COMB"], used["TRELLIS_FF"], used["MULT18X18D"], used["DP16KD"] / 2),
        "Hold/min time violation" in (entry / LOG_FILE).read_text("utf-8"),
        settings,
        entry,
    )


def _cache_key(netlist: Path, settings: RouteSettings) -> list[object]:
    """An edit to a comment, in the RTL or in the placer, costs no route."""
    cells = digest(_SOURCE_LINES.sub(b"", netlist.read_bytes()))
    own_placer = sorted(_PLACEMENT.glob("*.py")) if settings.own_placer else []
    return [
        require_nextpnr().version,
        cells,
        common_arguments(settings),
        settings.seed,
        settings.lpf,
        *(ast.unparse(ast.parse(path.read_bytes())) for path in [*_RUNNERS, *own_placer]),
    ]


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
