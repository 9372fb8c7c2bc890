"""Places a packed design a few times, and writes the best placement into its netlist."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from goldgate.errors import InputError, ToolError

from .constants import split_constants
from .fabric import SLOTS, Fabric
from .packed import BLOCK_TYPES, FIXED, FLIP_FLOP, LUT, Cells, Indices, PackedDesign
from .slots import legalize
from .spreading import Spread, Spreader
from .timing import TimingGraph
from .wires import Nets

ATTEMPTS = 4  # their wire differs by a tenth, and each costs far less than the route

_PLANNED_SHARE = 0.82  # of the period; the rest is for the router's detours
_WIRE_FOR_A_LATE_PERIOD = 0.5  # a placement that is 10% late ranks with one that has 5% more wire
_SMALLER = "Choose smaller hardware or a larger device"


def place(
    module: dict[str, Any],
    fabric: Fabric,
    target_mhz: float,
    seed: int,
    on_attempt: Callable[[], object] = lambda: None,
) -> None:
    """Gives each cell of a module from nextpnr's packer a `BEL` attribute: its site's name."""
    design = PackedDesign(module)
    _check_room(design.cells, fabric)
    spread = _best_spread(design, fabric, 1000 / target_mhz, seed, on_attempt)
    constants = split_constants(design, spread.positions)
    cells = design.cells.with_luts(len(constants))
    positions = np.vstack([spread.positions, *constants.values()])
    locations = legalize(cells, fabric, positions, np.pad(spread.urgency, (0, len(constants))))
    if locations is None:
        raise _does_not_fit("some of its cells find no slice")
    numbers = design.number | {name: at for at, name in enumerate(constants, len(design.names))}
    for name, cell in module["cells"].items():
        if (kind := cells.kind[numbers[name]]) != FIXED:
            site = _site_name(fabric, cell["type"], kind, locations[numbers[name]])
            cell["attributes"]["BEL"] = site


def _check_room(cells: Cells, fabric: Fabric) -> None:
    """The packer adds LUTs, so a design may fit after synthesis and not here."""
    slots = fabric.has_logic.sum() * SLOTS
    room = {LUT: ("LUT4", slots), FLIP_FLOP: ("FF", slots)}
    room |= {kind: (name, len(fabric.block_sites[name])) for kind, name in BLOCK_TYPES.items()}
    for kind, (name, sites) in room.items():
        if (needed := np.count_nonzero(cells.kind == kind)) > sites:
            raise _does_not_fit(f"it needs {needed:,} {name}, and the device has {sites:,}")
    if cells.tile_offset.max() >= fabric.has_logic.sum(axis=0).max():
        raise _does_not_fit("a carry chain is longer than a row of the device")


def _best_spread(
    design: PackedDesign, fabric: Fabric, period: float, seed: int, on_attempt: Callable[[], object]
) -> Spread:
    nets = Nets.of(design.routed_nets(), len(design.names))
    timing = TimingGraph(design, period * _PLANNED_SHARE)
    spreader = Spreader(design, fabric, nets, timing)

    def cost(spread: Spread) -> float:
        late = timing.lateness(spread.positions).max(initial=0) / period
        wire = nets.as_trees(spread.positions).length(spread.positions)
        return float(wire * (1 + _WIRE_FOR_A_LATE_PERIOD * late))

    spreads = []
    for random in np.random.default_rng(seed).spawn(ATTEMPTS):
        spreads.append(spreader.run(random))
        on_attempt()
    if not (converged := [spread for spread in spreads if spread.has_converged]):
        raise ToolError(f"the placement does not converge. {_SMALLER}, or try another seed.")
    if not (legal := [spread for spread in converged if spread.blocks_are_legal]):
        raise _does_not_fit("its multipliers have more clocks, enables or resets than their sites")
    return min(legal, key=cost)


def _does_not_fit(cause: str) -> InputError:
    return InputError(f"the design does not fit: {cause}. {_SMALLER}.")


def _site_name(fabric: Fabric, cell_type: str, kind: int, location: Indices) -> str:
    x, y, slot = location.tolist()
    if kind in BLOCK_TYPES:
        return f"X{x}/Y{y}/{fabric.block_sites[cell_type][x, y]}"
    part = "RAMW" if cell_type == "TRELLIS_RAMW" else f"{'K' if kind == LUT else 'FF'}{slot % 2}"
    return f"X{x}/Y{y}/SLICE{'ABCD'[slot // 2]}.{part}"
