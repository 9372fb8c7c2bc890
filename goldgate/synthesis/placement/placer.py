"""Places a packed design a few times, and writes the best placement into its netlist."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from goldgate.errors import InputError

from .constants import split_constants
from .fabric import Fabric
from .packed import BLOCK_TYPES, FIXED, LUT, Floats, Indices, PackedDesign
from .slots import legalize
from .spreading import Spreader
from .timing import TimingGraph
from .wires import Nets

ATTEMPTS = 4  # their wire differs by a tenth, and each costs far less than the route

_PLANNED_SHARE = 0.82  # of the period; the rest is for the router's detours
_WIRE_FOR_A_LATE_PERIOD = 0.5  # a placement that is 10% late ranks with one that has 5% more wire


def place(
    module: dict[str, Any],
    fabric: Fabric,
    target_mhz: float,
    seed: int,
    on_attempt: Callable[[], object] = lambda: None,
) -> None:
    """Gives each cell of a module from nextpnr's packer a `BEL` attribute: its site's name."""
    design, period = PackedDesign(module), 1000 / target_mhz
    nets = Nets.of(design.routed_nets(), len(design.names))
    timing = TimingGraph(design, period * _PLANNED_SHARE)
    spreader = Spreader(design, fabric, nets, timing)

    def cost(positions: Floats) -> float:
        late = timing.lateness(positions).max(initial=0) / period
        return float(
            nets.as_trees(positions).length(positions) * (1 + _WIRE_FOR_A_LATE_PERIOD * late)
        )

    spreads = []
    for random in np.random.default_rng(seed).spawn(ATTEMPTS):
        spreads.append(spreader.run(random))
        on_attempt()
    best = min(spreads, key=lambda spread: cost(spread.positions))
    added = split_constants(design, best.positions)
    positions, urgency = np.vstack([best.positions, added]), np.pad(best.urgency, (0, len(added)))
    design = PackedDesign(module)
    if (locations := legalize(design.cells, fabric, positions, urgency)) is None:
        raise InputError(
            "the design does not fit: some of its cells find no slice. Choose smaller hardware or "
            "a larger device."
        )
    for name, cell in module["cells"].items():
        number = design.number[name]
        if (kind := design.cells.kind[number]) != FIXED:
            cell["attributes"]["BEL"] = _site_name(fabric, cell["type"], kind, locations[number])


def _site_name(fabric: Fabric, cell_type: str, kind: int, location: Indices) -> str:
    x, y, slot = location.tolist()
    if kind in BLOCK_TYPES:
        return f"X{x}/Y{y}/{fabric.block_sites[cell_type][x, y]}"
    part = "RAMW" if cell_type == "TRELLIS_RAMW" else f"{'K' if kind == LUT else 'FF'}{slot % 2}"
    return f"X{x}/Y{y}/SLICE{'ABCD'[slot // 2]}.{part}"
