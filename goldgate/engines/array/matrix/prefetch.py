"""Loads weight tiles ahead in each sample, for layers that would wait for the program's fetch.

A network's last layers have many weights and few pixels. By then its large maps are gone from the
activation memory, and the layers before them leave the external memory idle for much of their time.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from goldgate.engines.registers.array_isa import Opcode
from goldgate.targets.sdram import Sdram

from ..geometry import WORD_BYTES, Geometry
from ..instructions import Instruction
from ..timing import resident_cycles, sdram_beat_rate, tile_count, tile_steps
from .stored_tiles import (
    StoredLines,
    TileStore,
    has_tiles,
    line_cycles,
    matrix_cycles,
    resident_elements,
    word_cycles,
)

BLOCKS = 1024  # in which the activation memory's use is followed
FEWEST_PASSES = 2  # for each sum, or a load would take turns that the vector unit needs
LEAST_WAIT = 32  # cycles that are worth a load
SHORTEST_LOAD = 64  # cycles

Placed = tuple[int, Instruction]  # a load, and the instruction that it precedes


class _FreeMemory:
    """For each block of the activation memory, the last instruction that touches it."""

    def __init__(self, instructions: Sequence[Instruction], geometry: Geometry) -> None:
        self._block = max(geometry.activation_depth // BLOCKS, geometry.line_elements)
        self._last_uses = np.full(geometry.activation_depth // self._block, -1)
        uses = {
            footprint: len(instructions) if each.fields.get("tile_source") else index
            for index, each in enumerate(instructions)
            for footprint in (*each.reads, *each.writes)
        }
        for footprint, index in sorted(uses.items(), key=lambda use: use[1]):
            self._blocks(footprint.address, footprint.end)[:] = index

    def _blocks(self, start: int, stop: int) -> np.ndarray:
        return self._last_uses[start // self._block : -(-stop // self._block)]

    def earliest(self, size: int) -> tuple[int, int] | None:
        """The address of the range that is free soonest, and its last instruction."""
        if (count := -(-size // self._block)) > len(self._last_uses):
            return None
        last_uses = sliding_window_view(self._last_uses, count).max(axis=1)
        return int(last_uses.argmin()) * self._block, int(last_uses.min())

    def take(self, address: int, size: int, user: int) -> None:
        self._blocks(address, address + size)[:] = user


class _IdleTime:
    """For each instruction, the cycles in which the external memory has nothing to do."""

    def __init__(self, count: int) -> None:
        self.cycles = np.zeros(count)
        self.no_loads = np.zeros(count, bool)  # a load would slow this instruction

    def take(self, needed: float, first: int, stop: int) -> list[tuple[int, float]]:
        """The earliest stretches in this range that have that many in all, or else none.

        Each comes as its first instruction and its cycles.
        """
        idle = self.cycles[first:stop]
        stretches = self.no_loads[first:stop].cumsum()
        usable = idle * (np.bincount(stretches, idle)[stretches] >= SHORTEST_LOAD)
        if usable.sum() < needed:
            return []
        taken = np.diff(usable.cumsum().clip(max=needed), prepend=0)
        idle -= taken
        places = np.flatnonzero(taken > 1e-6)
        starts = places[np.unique(stretches[places], return_index=True)[1]]
        return list(zip((first + starts).tolist(), np.add.reduceat(taken, starts), strict=True))


def _loads(lines: StoredLines, stretches: Sequence[tuple[int, float]]) -> Iterator[Placed]:
    """A load for each stretch, with an even number of lines in proportion to its cycles."""
    places, cycles = zip(*stretches, strict=True)
    cuts = (np.cumsum([0, *cycles[:-1]]) / sum(cycles) * lines.lines // 2 * 2).astype(int).tolist()
    for place, (start, stop) in zip(places, pairwise([*cuts, lines.lines]), strict=True):
        if start < stop:
            yield place, lines.part(start, stop).load()


def _is_faster_resident(instruction: Instruction, geometry: Geometry, per_word: float) -> bool:
    fetching = len(instruction.payload) / WORD_BYTES * per_word / tile_count(instruction, geometry)
    return resident_cycles(tile_steps(instruction), geometry) < fetching


def prefetch_tiles(
    instructions: list[Instruction], store: TileStore, sdram: Sdram | None = None
) -> None:
    """Follows the fetch roughly, and moves the tiles of each instruction that would wait for it."""
    geometry = store.geometry
    words = sum(each.words for each in instructions)
    if words < geometry.program_depth or any(each.turn is not None for each in instructions):
        return
    kept, per_word = geometry.program_depth - geometry.ring_words, word_cycles(sdram)
    per_byte = 1 / 8 / (sdram_beat_rate(sdram) if sdram else 1)
    loads: dict[int, list[Instruction]] = defaultdict(list)  # by the instruction that they precede
    idle, free, last_load = _IdleTime(len(instructions)), None, -1
    fetched, dispatched = float(kept), 0

    for index, each in enumerate(instructions):
        wait = (dispatched + each.words - fetched) * per_word - matrix_cycles(each, geometry)
        if wait > LEAST_WAIT and has_tiles(each) and _is_faster_resident(each, geometry, per_word):
            free = free or _FreeMemory(instructions, geometry)
            size = resident_elements(each, geometry)
            address, last_use = free.earliest(size) or (0, index)
            needed = size / geometry.line_elements * line_cycles(geometry, sdram)
            if stretches := idle.take(needed, max(last_use, last_load) + 1, index):
                free.take(address, size, index)
                for place, load in _loads(store.add([[each]], address), stretches):
                    loads[place].append(load)
        fields, cycles = each.fields, matrix_cycles(each, geometry)
        if each.opcode == Opcode.LOAD and not fields.get("lasting"):
            last_load = index
            fetched -= fields["rows"] * fields["row_bytes"] * per_byte / per_word
        dispatched += each.words
        room = max(dispatched, kept) + geometry.ring_words - fetched
        fetched = max(fetched + min(cycles / per_word, room), dispatched)
        if fields.get("opens") and fields["closes"] and cycles < FEWEST_PASSES * fields["results"]:
            idle.no_loads[index] = True
        else:
            idle.cycles[index] = max(cycles - room * per_word, 0)
    instructions[:] = [x for at, each in enumerate(instructions) for x in (*loads[at], each)]
