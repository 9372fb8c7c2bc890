"""The netlist that nextpnr's packer writes, as arrays over its cells.

Cells that must stay together form a unit: a carry chain, a LUT RAM, or a LUT and the flip-flop that
it feeds. Chains and LUT RAMs are rigid: each of their cells has a set slot, and a set number of
tiles to the right of the unit's first.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError

from ..netlist import Cell
from .fabric import SLOTS

Indices = NDArray[np.intp]
Floats = NDArray[np.float64]

LUT, FLIP_FLOP, BLOCK_RAM, MULTIPLIER, FIXED = range(5)
BLOCK_TYPES = {BLOCK_RAM: "DP16KD", MULTIPLIER: "MULT18X18D"}
NONE = -1
CONSTANTS = ("$PACKER_GND", "$PACKER_VCC")  # the names of their LUTs

_KINDS = {"TRELLIS_COMB": LUT, "TRELLIS_FF": FLIP_FLOP} | {v: k for k, v in BLOCK_TYPES.items()}
_RAM_PART = re.compile(r"(.*)\$(DPRAM_COMB|RAMW_BLOCK)(\d)")
_RAM_WRITE_SLOT = 4
# Pins that the general routing does not reach: the carry chain, a LUT RAM's write port, clocks.
DEDICATED_PIN = re.compile(r"FCI|DI|WAD\d|WD|WCK|CLK.?")


class Cells(NamedTuple):
    """Flip-flops share a tile only if their `tile_controls` are equal, and a slice likewise."""

    kind: Indices
    unit: Indices
    tile_offset: Indices
    rigid_slot: Indices  # NONE if it may take any
    tile_controls: Indices  # its clock and reset
    slice_controls: Indices  # its enable
    inversions: Indices  # of a clock, and of a reset or a write enable: a tile has one way of each
    is_write_port: NDArray[np.bool_]  # of a LUT RAM, which leaves no room for a flip-flop

    @classmethod
    def unrelated(cls, kinds: Indices) -> Cells:
        """Each is a unit of its own, and may share a tile with any other."""
        count = len(kinds)
        return cls(
            kind=kinds,
            unit=np.arange(count),
            tile_offset=np.zeros(count, int),
            rigid_slot=np.full(count, NONE),
            tile_controls=np.zeros(count, int),
            slice_controls=np.zeros(count, int),
            inversions=np.full(count, NONE),
            is_write_port=np.zeros(count, bool),
        )

    def with_luts(self, count: int) -> Cells:
        """These cells, and after them so many plain LUTs."""
        luts = Cells.unrelated(np.full(count, LUT))
        luts.unit[:] += self.unit.max() + 1
        return Cells._make(map(np.concatenate, zip(self, luts, strict=True)))


class PackedDesign:
    """Cells are numbered in the order of `names`. A LUT RAM's write port counts as its LUT."""

    def __init__(self, module: dict[str, Any]) -> None:
        self.module = module
        found: dict[str, Cell] = module["cells"]
        self.names = [name for name, cell in found.items() if cell["type"] != "TRELLIS_RAMW"]
        self.number = {name: number for number, name in enumerate(self.names)}
        for name in found.keys() - self.number.keys():
            self.number[name] = self.number[name.replace("$RAMW_SLICE", "$RAMW_BLOCK0")]
        self.drivers: dict[int, int] = {}
        self.loads: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for name, cell in found.items():
            for net in connections(cell, "output").values():
                self.drivers[net] = self.number[name]
            for pin, net in connections(cell, "input").items():
                self.loads[net].append((self.number[name], pin))
        self.cells = self._describe([found[name] for name in self.names])

    def cell(self, number: SupportsIndex) -> Cell:
        found: Cell = self.module["cells"][self.names[number]]
        return found

    def routed_nets(self) -> list[list[int]]:
        """The cells of each net that needs the general routing and is not a constant."""
        nets = []
        for net, driver in self.drivers.items():
            loads = (cell for cell, pin in self.loads[net] if not DEDICATED_PIN.fullmatch(pin))
            cells = list(dict.fromkeys([driver, *loads]))
            if len(cells) > 1 and self.names[driver] not in CONSTANTS:
                nets.append(cells)
        return nets

    def fixed_locations(self) -> dict[int, tuple[int, int]]:
        """The pins, the PLL and the like, which the packer has placed."""
        locations = {}
        for number in np.flatnonzero(self.cells.kind == FIXED):
            attributes = self.cell(number)["attributes"]
            if not (site := attributes.get("BEL") or attributes.get("NEXTPNR_BEL")):
                raise InputError(
                    f"{self.names[number]} has no site, and goldgate's placer takes only logic, "
                    "RAMs and multipliers: constrain every pin, or leave `own_placer` off"
                )
            x, y = re.findall(r"\d+", site)[:2]
            locations[int(number)] = int(x), int(y)
        return locations

    def _describe(self, found: list[Cell]) -> Cells:
        cells = Cells.unrelated(np.array([_kind(cell) for cell in found]))
        cells.inversions[:] = [_inversions(cell) for cell in found]
        for number in np.flatnonzero(cells.kind == LUT):
            self._join_rigid_unit(cells, int(number), found)
        controls: dict[object, int] = {}
        for number in np.flatnonzero(cells.kind == FLIP_FLOP):
            pins, values = connections(found[number], "input"), found[number]["parameters"]
            of_tile = pins.get("CLK"), pins.get("LSR"), values.get("SRMODE")
            of_slice = pins.get("CE"), *map(values.get, ("CEMUX", "GSR"))
            cells.tile_controls[number] = controls.setdefault(of_tile, len(controls))
            cells.slice_controls[number] = controls.setdefault(of_slice, len(controls))
            if "DI" in pins:
                lut = self.drivers[pins["DI"]]
                for shared in (cells.unit, cells.tile_offset, cells.rigid_slot):
                    shared[number] = shared[lut]
        cells.unit[:] = np.unique(cells.unit, return_inverse=True)[1]
        return cells

    def _join_rigid_unit(self, cells: Cells, lut: int, found: list[Cell]) -> None:
        if part := _RAM_PART.fullmatch(self.names[lut]):
            writes = part[2] == "RAMW_BLOCK"
            cells.unit[lut] = self.number[f"{part[1]}$DPRAM_COMB0"]
            cells.rigid_slot[lut] = int(part[3]) + _RAM_WRITE_SLOT * writes
            cells.is_write_port[lut] = writes
        elif found[lut]["parameters"].get("MODE") == "CCU2":
            if "FCI" in connections(found[lut], "input"):
                return  # the chain's first LUT brings the others
            chain = [lut]
            while loads := self.loads.get(connections(found[chain[-1]], "output").get("FCO", NONE)):
                chain.append(loads[0][0])
            cells.unit[chain] = lut
            cells.tile_offset[chain], cells.rigid_slot[chain] = divmod(np.arange(len(chain)), SLOTS)


def _kind(cell: Cell) -> int:
    """A LUT under a slice's multiplexer has rules of its own. Our synthesis makes none."""
    is_wide = cell["type"] == "TRELLIS_COMB" and cell["connections"].get("OFX")
    return FIXED if is_wide else _KINDS.get(cell["type"], FIXED)


def _inversions(cell: Cell) -> int:
    values: dict[str, str] = cell["parameters"]
    if cell["type"] != "TRELLIS_FF" and values.get("MODE") != "DPRAM":
        return NONE
    clock, control = ("CLK", "LSR") if cell["type"] == "TRELLIS_FF" else ("WCK", "WRE")
    return 2 * (values.get(f"{clock}MUX") == "INV") + (values.get(f"{control}MUX") == "INV")


def connections(cell: Cell, direction: str) -> dict[str, int]:
    """The net on each of the cell's connected pins of this direction."""
    directions = cell["port_directions"]
    return {
        pin: nets[0]
        for pin, nets in cell["connections"].items()
        if nets and directions[pin] == direction
    }
