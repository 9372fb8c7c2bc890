"""Keeps weight tiles in the activation memory that the tensors leave free.

A tile is read from there at two words a cycle, which helps the passes that wait for their tiles:
those over one pixel or very few. With a slow SDRAM it also pays to move tiles until the rest of
the program fits on chip. The first sample loads the tiles, and later ones find them there.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from goldgate.engines.registers.array_isa import Opcode
from goldgate.targets.sdram import Sdram

from ..costs import line_cycles, matrix_cycles, resident_cycles, tile_count, tile_steps, word_cycles
from ..geometry import WORD_BYTES, Geometry
from ..instructions import Instruction
from .stored_tiles import (
    Tiles,
    TileStore,
    has_tiles,
    resident_elements,
    tiles_of,
)

LEAST_GAIN = 64  # cycles: the load that finds the tiles in place takes some too
MOST_BYTES = 192 << 10  # with one port, the first sample loads them at half the program's speed
LOAD_AHEAD = 200  # cycles before its first user, in which a load finds its tiles in place


def _free_range(instructions: Sequence[Instruction], geometry: Geometry) -> range:
    """The longest run of whole lines that no instruction touches."""
    touched = {(f.address, f.end) for each in instructions for f in (*each.reads, *each.writes)}
    gaps, free = [], 0
    for start, stop in [*sorted(touched), (geometry.activation_depth, 0)]:
        gaps.append(range(free + -free % geometry.line_elements, start))
        free = max(free, stop)
    return max(gaps, key=len)


def _gain(instruction: Instruction, geometry: Geometry, streamed: bool, sdram: Sdram | None) -> int:
    """Cycles that the instruction saves with resident tiles."""
    steps, from_sdram = tile_steps(instruction), streamed and sdram
    if steps >= geometry.tile_cycles() and not from_sdram:
        return 0
    _, *form, _ = tiles_of(instruction)
    words, now = geometry.tile_words(*form), geometry.tile_cycles(*form)
    if from_sdram:
        now = round(words * word_cycles(sdram))
    elif streamed:
        now = max(now, round(words * word_cycles(None)))
    return tile_count(instruction, geometry) * (max(now, steps) - resident_cycles(steps, geometry))


def _chosen_users(
    instructions: Sequence[Instruction], room: int, geometry: Geometry, sdram: Sdram | None
) -> list[list[Instruction]]:
    """The instructions whose tiles gain most from `room` elements, by weights and in order."""
    # The program also gets the loads of the tiles, and its `finish`.
    excess = sum(each.words for each in instructions) + 3 - geometry.program_depth
    streamed = excess > 2
    users: dict[Tiles, list[Instruction]] = defaultdict(list)
    gains: Counter[Tiles] = Counter()
    for each in filter(has_tiles, instructions):
        if (gain := _gain(each, geometry, streamed, sdram)) > 0:
            users[tiles_of(each)].append(each)
            gains[tiles_of(each)] += gain
    sizes = {tiles: resident_elements(alike[0], geometry) for tiles, alike in users.items()}
    chosen = set()
    # Of equal ones the last, so that the first sample has work while they are loaded.
    for tiles in sorted(gains, key=lambda tiles: gains[tiles] / sizes[tiles])[::-1]:
        gains_once_it_fits = any(_gain(x, geometry, False, sdram) > 0 for x in users[tiles])
        if sizes[tiles] <= room and (excess > 0 or not sdram or gains_once_it_fits):
            chosen.add(tiles)
            room -= sizes[tiles]
            excess -= len(users[tiles]) * (len(tiles[0]) // WORD_BYTES - 1)
    if sum(gains[tiles] for tiles in chosen) < LEAST_GAIN:
        return []
    return [alike for tiles, alike in users.items() if tiles in chosen]


def _place_of_load(
    instructions: Sequence[Instruction], user: Instruction, geometry: Geometry, sdram: Sdram | None
) -> int:
    """In the first sample it holds up the program's fetch, so it waits until that is far ahead."""
    earlier = instructions[: instructions.index(user)]
    cycles = [matrix_cycles(each, geometry) for each in earlier]
    words_left, cycles_left = sum(each.words for each in instructions), sum(cycles)
    at, words_ahead = 0, 0.0
    for each, own in zip(earlier, cycles, strict=True):
        words_left, cycles_left = words_left - each.words, cycles_left - own
        words_ahead = max(words_ahead + own / word_cycles(sdram) - each.words, 0)
        if words_ahead >= min(words_left, geometry.ring_words) or cycles_left < LOAD_AHEAD:
            break
        at += 1
    while at and instructions[at - 1].turn is not None:  # it must stay outside a loop
        at -= 1
    # Loads keep their order, so it follows those that earlier instructions wait for.
    return max([at, *(at + 1 for at, each in enumerate(earlier) if each.opcode == Opcode.LOAD)])


def keep_resident(
    instructions: list[Instruction], store: TileStore, sdram: Sdram | None = None
) -> None:
    """Move the tiles that gain most to the `store`, and add their loads."""
    geometry = store.geometry
    if not any(_gain(each, geometry, True, sdram) > 0 for each in filter(has_tiles, instructions)):
        return
    free = _free_range(instructions, geometry)
    room = min(len(free), MOST_BYTES // geometry.element_bytes)
    users = _chosen_users(instructions, room, geometry, sdram)
    ends = np.cumsum([0, *(resident_elements(alike[0], geometry) for alike in users)]).tolist()
    # In the first sample, the passes over each part take as long as the load of the next.
    ratio = resident_cycles(1, geometry) / (geometry.tile_lines * line_cycles(geometry, None))
    shares = np.cumsum([0, *ratio ** np.arange(1 + geometry.load_ports)])
    cuts = np.searchsorted(ends, shares / shares[-1] * ends[-1]).tolist()
    for start, stop in pairwise(dict.fromkeys(cuts)):
        load = store.add(users[start:stop], free.start + ends[start]).load(lasting=True)
        instructions.insert(_place_of_load(instructions, users[start][0], geometry, sdram), load)
