"""Loads weight tiles ahead in each sample, for layers that would wait for the program's fetch.

A network's last layers have many weights and few pixels. By then its large maps are gone from the
activation memory, and the layers before them leave the external memory idle for much of their time.
"""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from goldgate.engines.registers.array_isa import Opcode
from goldgate.targets.sdram import Sdram

from ..costs import (
    line_cycles,
    matrix_cycles,
    resident_cycles,
    sdram_beat_rate,
    tile_count,
    tile_steps,
    word_cycles,
)
from ..geometry import WORD_BYTES, Geometry
from ..instructions import Instruction
from .stored_tiles import (
    StoredLines,
    TileStore,
    has_tiles,
    resident_elements,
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
        self._taken = 0  # the first block of the last range that was taken
        uses = {
            footprint: len(instructions) if each.fields.get("tile_source") else index
            for index, each in enumerate(instructions)
            for footprint in (*each.reads, *each.writes)
        }
        for footprint, index in sorted(uses.items(), key=lambda use: use[1]):
            self._blocks(footprint.address, footprint.end)[:] = index

    def _blocks(self, start: int, stop: int) -> np.ndarray:
        return self._last_uses[start // self._block : -(-stop // self._block)]

    def places(self, size: int) -> Iterator[tuple[int, int]]:
        """Addresses for that many elements, best first, each with its last instruction.

        Tiles fill the memory from the top with no gaps, as the last maps are at the bottom.
        Failing that, they take the range that is free soonest.
        """
        if (count := -(-size // self._block)) > len(self._last_uses):
            return
        last_uses = sliding_window_view(self._last_uses, count).max(axis=1)
        for first in (self._taken - count, len(last_uses) - 1, int(last_uses.argmin())):
            if first >= 0:
                yield first * self._block, int(last_uses[first])

    def take(self, address: int, size: int, user: int) -> None:
        self._blocks(address, address + size)[:] = user
        self._taken = address // self._block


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


class _Prefetcher:
    """Finds memory and idle time for instructions' tiles, and keeps the `loads` that bring them."""

    def __init__(
        self, instructions: Sequence[Instruction], store: TileStore, sdram: Sdram | None
    ) -> None:
        self._instructions, self._store, self._sdram = instructions, store, sdram
        self.idle = _IdleTime(len(instructions))
        self.loads: dict[int, list[Instruction]] = defaultdict(list)  # by what they precede
        # Loads keep their order, so a new one must not hold up one of the tensors'.
        self._tensor_loads = [at for at, each in enumerate(instructions) if _loaded_bytes(each)]

    @cached_property
    def _free(self) -> _FreeMemory:
        return _FreeMemory(self._instructions, self._store.geometry)

    def try_to_move(self, index: int) -> None:
        """Load this instruction's tiles ahead, if there is room and time."""
        user, geometry = self._instructions[index], self._store.geometry
        size, earlier = resident_elements(user, geometry), bisect(self._tensor_loads, index)
        last_load = self._tensor_loads[earlier - 1] if earlier else -1
        needed = size / geometry.line_elements * line_cycles(geometry, self._sdram)
        for address, last_use in self._free.places(size):
            if stretches := self.idle.take(needed, max(last_use, last_load) + 1, index):
                self._free.take(address, size, index)
                for place, load in _loads(self._store.add([[user]], address), stretches):
                    self.loads[place].append(load)
                return


def _loaded_bytes(instruction: Instruction) -> int:
    """In a sample after the first."""
    fields = instruction.fields
    is_load = instruction.opcode == Opcode.LOAD and not fields.get("lasting")
    return fields["rows"] * fields["row_bytes"] if is_load else 0


def _cycles_if_resident(instruction: Instruction, geometry: Geometry) -> int:
    return tile_count(instruction, geometry) * resident_cycles(tile_steps(instruction), geometry)


def _has_short_passes(instruction: Instruction, geometry: Geometry) -> bool:
    """They wait for their tiles even from the ring, and resident ones would be worth a load."""
    if not has_tiles(instruction) or instruction.fields["results"] >= geometry.tile_cycles():
        return False
    gain = matrix_cycles(instruction, geometry) - _cycles_if_resident(instruction, geometry)
    return gain > LEAST_WAIT


def prefetch_tiles(
    instructions: list[Instruction], store: TileStore, sdram: Sdram | None = None
) -> None:
    """Follows the fetch roughly, and moves the tiles of each instruction that would wait for it.

    Memory and time that are left then go to the passes that are shorter with resident tiles.
    """
    geometry = store.geometry
    words = sum(each.words for each in instructions)
    if words < geometry.program_depth or any(each.turn is not None for each in instructions):
        return
    kept, per_word = geometry.program_depth - geometry.ring_words, word_cycles(sdram)
    per_byte = 1 / 8 / (sdram_beat_rate(sdram) if sdram else 1)
    prefetcher, fetched, dispatched = _Prefetcher(instructions, store, sdram), float(kept), 0
    short = []

    for index, each in enumerate(instructions):
        cycles = matrix_cycles(each, geometry)
        if (dispatched + each.words - fetched) * per_word - cycles > LEAST_WAIT and has_tiles(each):
            if _cycles_if_resident(each, geometry) < len(each.payload) / WORD_BYTES * per_word:
                prefetcher.try_to_move(index)
                cycles = matrix_cycles(each, geometry)
        elif _has_short_passes(each, geometry):
            short.append(index)
        fetched -= _loaded_bytes(each) * per_byte / per_word
        dispatched += each.words
        room = max(dispatched, kept) + geometry.ring_words - fetched
        fetched = max(fetched + min(cycles / per_word, room), dispatched)
        fields = each.fields
        if fields.get("opens") and fields["closes"] and cycles < FEWEST_PASSES * fields["results"]:
            prefetcher.idle.no_loads[index] = True
        else:
            prefetcher.idle.cycles[index] = max(cycles - room * per_word, 0)
    for index in short:
        prefetcher.try_to_move(index)
    loads = prefetcher.loads
    instructions[:] = [x for at, each in enumerate(instructions) for x in (*loads[at], each)]
