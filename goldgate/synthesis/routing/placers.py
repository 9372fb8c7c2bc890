"""The two ways from a netlist to a route: through nextpnr's placer, and through goldgate's."""

from __future__ import annotations

import json
import re
from pathlib import Path

from goldgate.tools.nextpnr import tile_grid

from ..yosys import NETLIST_FILE
from .log import LogReader, NoProgress, PlacerStalledError, RouteProgress
from .nextpnr import (
    PINS_FILE,
    ROUTED_FILE,
    RouteSettings,
    common_arguments,
    device_size,
    routing_arguments,
    run_nextpnr,
)
from .ports import save_ports

# Placers to try until one converges, each with what it adds to the seed. nextpnr's default comes
# last: it leaves half as much wire again, and a large design then takes hours to route.
_PLACERS = (("static", 0), ("static", 1000), ("heap", 0))


def place_and_route(
    top: str, settings: RouteSettings, directory: Path, shown: RouteProgress
) -> None:
    """`directory` has the netlist and the constraints, and gets all that nextpnr writes."""
    with_placer = _with_own_placer if settings.own_placer else _with_nextpnr_placer
    with_placer(top, settings, directory, shown)


def _with_nextpnr_placer(
    top: str, settings: RouteSettings, directory: Path, shown: RouteProgress
) -> None:
    for attempt, (placer, offset) in enumerate(_PLACERS, 1):
        choice = ["--placer", placer, "--seed", str(settings.seed + offset)]
        try:
            shown.announce(f"Placing {top}")
            run_nextpnr([*routing_arguments(settings), *choice], directory, LogReader(top, shown))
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
    from .. import placement  # SciPy is slow to load, and a cached route needs none of it

    shown.announce(f"Placing {top}")
    shown.stage(f"Placing {top}", placement.ATTEMPTS, unit="")
    packing = [*common_arguments(settings), "--pack-only"]
    run_nextpnr(packing, directory, LogReader(top, NoProgress()))
    netlist = json.loads((directory / ROUTED_FILE).read_bytes())
    (module,) = netlist["modules"].values()
    fabric = placement.Fabric.read(tile_grid(f"LFE5U-{device_size(settings.device)}F"))
    placement.place(module, fabric, settings.target_mhz, settings.seed, lambda: shown.advance(1))
    save_ports(module, directory)
    if settings.out_of_context:  # a constant output has a net's number that nextpnr cannot read
        module["ports"] = {}
    # These outrank the command line. Annealing that starts cold has nothing to move, and ends soon.
    module["settings"] |= {"placer": "sa", "placer1/startTemp": "0.00000001"}
    (directory / NETLIST_FILE).write_text(json.dumps(netlist))
    # A clock's constraint now belongs on the net behind its pin.
    lpf = re.sub(r'(?i)(FREQUENCY +)PORT +"([^"]*)"', r'\1NET "\2$TRELLIS_IO_IN"', settings.lpf)
    (directory / PINS_FILE).write_text(lpf)
    run_nextpnr(routing_arguments(settings), directory, LogReader(top, shown))
