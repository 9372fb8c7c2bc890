"""Keeps weight tiles in the activation memory that the tensors leave free.

A tile is read from there at two words a cycle, which helps the passes that wait for their tiles:
those over one pixel or very few. With a slow SDRAM it also pays to move tiles until the rest of
the program fits on chip. The first sample loads the tiles, and later ones find them there.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from goldgate.engines.registers.array_isa import TILE_FETCH, Opcode, Region, TileSource
from goldgate.targets.sdram import Sdram

from ..geometry import WORD_BYTES, Geometry
from ..instructions import Instruction
from ..timing import resident_cycles, sdram_beat_rate, tile_count, tile_steps
from ..views import Buffer, Footprint
from .tiles import expanded

LEAST_GAIN = 64  # cycles: the load that finds the tiles in place takes some too
MOST_BYTES = 192 << 10  # the first sample loads them at half the speed at which it fetches words
FETCH_CYCLES = 2  # for each word of a program that is too long to stay on chip

Tiles = tuple[bytes, bool, bool, bool]  # a payload, and the fields in FORM
FORM = ("wide", "nibbles", "high_nibbles")


def _free_range(instructions: Sequence[Instruction], geometry: Geometry) -> range:
    """The longest run of whole lines that no instruction touches."""
    touched = {(f.address, f.end) for each in instructions for f in (*each.reads, *each.writes)}
    gaps, free = [], 0
    for start, stop in [*sorted(touched), (geometry.activation_depth, 0)]:
        gaps.append(range(free + -free % geometry.line_elements, start))
        free = max(free, stop)
    return max(gaps, key=len)


def _tiles(instruction: Instruction) -> Tiles:
    wide, nibbles, high = (bool(instruction.fields.get(name)) for name in FORM)
    return instruction.payload, wide, nibbles, high


def _gain(instruction: Instruction, geometry: Geometry, streamed: bool, sdram: Sdram | None) -> int:
    """Cycles that the instruction saves with resident tiles."""
    (_, *form, _), steps = _tiles(instruction), tile_steps(instruction)
    words, now = geometry.tile_words(*form), geometry.tile_cycles(*form)
    if streamed and sdram:
        now = round(words * WORD_BYTES / 8 / sdram_beat_rate(sdram))
    elif steps >= geometry.tile_cycles():
        return 0
    elif streamed:
        now = max(now, FETCH_CYCLES * words)
    return tile_count(instruction, geometry) * (max(now, steps) - resident_cycles(steps, geometry))


def _lines(tiles: Tiles, geometry: Geometry) -> bytes:
    weights = expanded(tiles[0], geometry, *tiles[1:])
    lines = weights.reshape(len(weights) * geometry.tile_lines, -1)
    return np.pad(lines, [(0, 0), (0, geometry.line_elements - lines.shape[1])]).tobytes()


def keep_resident(
    instructions: list[Instruction], external: int, geometry: Geometry, sdram: Sdram | None = None
) -> Buffer | None:
    """Move the tiles that gain most, and add their load from `external` in the work region."""
    users = [
        each
        for each in instructions
        if each.opcode == Opcode.MATRIX and each.payload and not each.fields.get("tile_source")
    ]
    if not geometry.resident:
        return None
    # The program also gets the load of the tiles, and its `finish`.
    excess = sum(each.words for each in instructions) + 2 - geometry.program_depth
    streamed = excess > 1
    gains: Counter[Tiles] = Counter()
    freed: Counter[Tiles] = Counter()  # words of the program
    worthwhile: set[Tiles] = set()  # even once the program fits
    sizes: dict[Tiles, int] = {}
    for each in (users := [each for each in users if _gain(each, geometry, streamed, sdram) > 0]):
        gains[_tiles(each)] += _gain(each, geometry, streamed, sdram)
        freed[_tiles(each)] += len(each.payload) // WORD_BYTES - 1
        if not sdram or _gain(each, geometry, False, sdram) > 0:
            worthwhile.add(_tiles(each))
        lines = tile_count(each, geometry) * geometry.tile_lines
        sizes[_tiles(each)] = lines * geometry.line_elements
    if gains.total() < LEAST_GAIN:
        return None

    free, places, size = _free_range(instructions, geometry), {}, 0
    for tiles in sorted(gains, key=lambda tiles: -gains[tiles] / sizes[tiles]):
        has_room = size + sizes[tiles] <= min(len(free), MOST_BYTES // geometry.element_bytes)
        if has_room and (excess > 0 or tiles in worthwhile):
            places[tiles] = free.start + size
            size += sizes[tiles]
            excess -= freed[tiles]
    if sum(gains[tiles] for tiles in places) < LEAST_GAIN:
        return None

    users = [each for each in users if _tiles(each) in places]
    for each in users:
        address, length = places[_tiles(each)], sizes[_tiles(each)]
        fetch = TILE_FETCH.pack(address=address, stride=geometry.line_elements)
        each.payload = fetch.to_bytes(WORD_BYTES, "little")
        each.fields = each.fields | {"tile_source": TileSource.RESIDENT, "nibbles": 0}
        each.reads = [*each.reads, Footprint(address, (1, 1, length), (0, 0, 1))]

    line_bytes = geometry.line_elements * geometry.element_bytes
    fields = {
        "region": int(Region.WORK),
        "offset": external * geometry.element_bytes,
        "row_bytes": line_bytes,
        "rows": size // geometry.line_elements,
        "stride": line_bytes,
        "local_address": free.start,
        "lasting": 1,
    }
    writes = [Footprint(free.start, (1, 1, size), (0, 0, 1))]
    # Loads keep their order, so it follows those that earlier instructions wait for.
    earlier = instructions[: instructions.index(users[0])]
    at = max((at + 1 for at, each in enumerate(earlier) if each.opcode == Opcode.LOAD), default=0)
    instructions.insert(at, Instruction(Opcode.LOAD, users[0].layer, fields, writes=writes))
    data = b"".join(_lines(tiles, geometry) for tiles in places)
    return Buffer(size, data=np.frombuffer(data, geometry.dtype), external=external)
