"""Gives each LUT and flip-flop a slot, as near as the slices' rules allow to where it belongs."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from .fabric import SLOTS, Fabric
from .packed import FLIP_FLOP, LUT, NONE, Cells, Floats, Indices

_LONE_FLIP_FLOP = 0.3  # tiles that a flip-flop goes to share a slice, and leave another one free
_URGENT = 0.3  # a cell that timing pulls on this hard chooses straight after the rigid units
_HALF_DIAGONAL = 0.71  # of a tile

Location = tuple[int, int, int]  # x, y and slot


@dataclass
class _Tile:
    has_lut: list[bool] = field(default_factory=lambda: [False] * SLOTS)
    has_flip_flop: list[bool] = field(default_factory=lambda: [False] * SLOTS)
    controls: int = NONE
    inversions: int = NONE
    slice_controls: list[int] = field(default_factory=lambda: [NONE] * (SLOTS // 2))


@dataclass(frozen=True)
class _Part:
    """A cell of a unit, with its entries in `Cells`."""

    number: int
    kind: int
    tile_offset: int
    rigid_slot: int
    tile_controls: int
    slice_controls: int
    inversions: int
    takes_flip_flop: bool

    def fits(self, tile: _Tile, slot: int) -> bool:
        if self.inversions != NONE and tile.inversions not in (NONE, self.inversions):
            return False
        if self.kind == LUT:
            return not (tile.has_lut[slot] or (self.takes_flip_flop and tile.has_flip_flop[slot]))
        return (
            not tile.has_flip_flop[slot]
            and tile.controls in (NONE, self.tile_controls)
            and tile.slice_controls[slot // 2] in (NONE, self.slice_controls)
        )

    def occupy(self, tile: _Tile, slot: int) -> None:
        tile.has_lut[slot] |= self.kind == LUT
        tile.has_flip_flop[slot] |= self.takes_flip_flop
        tile.inversions = max(tile.inversions, self.inversions)
        if self.kind == FLIP_FLOP:
            tile.controls, tile.slice_controls[slot // 2] = self.tile_controls, self.slice_controls


def legalize(cells: Cells, fabric: Fabric, positions: Floats, urgency: Floats) -> Indices | None:
    """The x, y and slot of each cell, or None if one finds no room.

    The units that are hardest to fit, and those with most `urgency`, choose first.
    """
    locations = np.column_stack([np.rint(positions), np.zeros(len(positions))]).astype(int)
    tiles = {(x, y): _Tile() for x, y in np.argwhere(fabric.has_logic).tolist()}
    reach = range(-max(fabric.has_logic.shape), max(fabric.has_logic.shape))
    steps = sorted((math.hypot(x, y), x, y) for x in reach for y in reach)
    for unit in _units_in_turn(cells, urgency):
        x, y = positions[unit[0].number].tolist()
        if not (found := _nearest_room(unit, tiles, steps, x - unit[0].tile_offset, y)):
            return None
        for part in unit:
            x, y, slot = found[0] + part.tile_offset, found[1], max(found[2], part.rigid_slot)
            part.occupy(tiles[x, y], slot)
            locations[part.number] = x, y, slot
    return locations


def _units_in_turn(cells: Cells, urgency: Floats) -> list[list[_Part]]:
    is_flip_flop = cells.kind == FLIP_FLOP
    usual_controls = np.bincount(cells.tile_controls[is_flip_flop], minlength=1).argmax()
    difficulties = (  # the last counts most
        urgency,
        is_flip_flop,
        is_flip_flop & (cells.tile_controls != usual_controls),
        np.ones(len(urgency)),
        urgency > _URGENT,
        cells.rigid_slot != NONE,
    )
    keys = [-np.bincount(cells.unit, difficulty)[cells.unit] for difficulty in difficulties]
    order = np.lexsort([cells.unit, *keys])
    order = order[cells.kind[order] <= FLIP_FLOP]
    columns = [cells.kind, cells.tile_offset, cells.rigid_slot, cells.tile_controls]
    columns += [cells.slice_controls, cells.inversions, is_flip_flop | cells.is_write_port]
    parts = map(_Part, order.tolist(), *(column[order].tolist() for column in columns))
    units = cells.unit.tolist()
    return [list(unit) for _, unit in itertools.groupby(parts, lambda part: units[part.number])]


def _nearest_room(
    unit: list[_Part],
    tiles: dict[tuple[int, int], _Tile],
    steps: list[tuple[float, int, int]],
    wanted_x: float,
    wanted_y: float,
) -> Location | None:
    is_rigid = unit[0].rigid_slot != NONE
    shares_slices = not is_rigid and any(part.kind == FLIP_FLOP for part in unit)
    least, best = math.inf, None
    for step, right, down in steps:
        if step - _HALF_DIAGONAL > least:
            break
        x, y = round(wanted_x) + right, round(wanted_y) + down
        distance = math.hypot(x - wanted_x, y - wanted_y)
        for slot in range(1 if is_rigid else SLOTS) if distance < least else ():
            for part in unit:
                tile = tiles.get((x + part.tile_offset, y))
                if not (tile and part.fits(tile, max(slot, part.rigid_slot))):
                    break
            else:
                is_lone = shares_slices and not tiles[x, y].has_flip_flop[slot ^ 1]
                if (cost := distance + _LONE_FLIP_FLOP * is_lone) < least:
                    least, best = cost, (x, y, slot)
    return best
