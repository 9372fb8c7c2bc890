"""The addresses and lanes of the lines, rows and columns of tiles in the activation memory."""

import random

import cocotb
import pytest

from goldgate.engines.array.geometry import CHAIN
from goldgate.engines.registers.array_isa import TILE_FETCH, TileSource
from tb.array.blocks.surroundings import LOCAL_BITS, random_fields
from tb.bench import count, settings
from tb.player import Player, chance

ROWS, COLS = 8, 4


def pieces(fetch, source, wide, tile, pass_lanes):
    """The address of each piece of a tile, and its lanes unless it is a whole line."""
    rows, used_rows, stride = ROWS >> wide, pass_lanes >> wide, fetch["stride"]
    if source == TileSource.COLUMNS:
        lanes = [used_rows * (column < fetch["columns"]) for column in range(COLS)]
        return [(tile * rows + at * stride, {"lanes": each}) for at, each in enumerate(lanes)]
    if source == TileSource.ROWS:
        lanes = [fetch["columns"] * (row < used_rows) for row in range(rows)]
        return [((tile * rows + at) * stride, {"lanes": each}) for at, each in enumerate(lanes)]
    lines = settings()["LINES"]
    return [((tile * lines + at) * stride, {}) for at in range(lines)]


def instruction():
    fetch = random_fields(TILE_FETCH) | {"columns": random.randint(1, COLS)}
    source, wide = random.choice(list(TileSource)[1:]), chance(0.5)
    idle = {"load": 0, "wanted": 0, "swap": 0, "source": source, "wide": wide}
    quiet = {"fetches": 0, "completes": 0}
    yield from [(idle, quiet)] * 2
    yield idle | {"load": 1, "next": TILE_FETCH.pack(**fetch)}, quiet
    for tile in range(random.randint(1, 3)):
        wanted = idle | {"wanted": 1, "pass_lanes": random.randint(1, ROWS)}
        if tile and not (source == TileSource.RESIDENT and settings()["LINES"] >= CHAIN):
            yield from [(wanted, quiet)] * 2  # the grid's last rows still take the tile before
        own = pieces(fetch, source, wide, tile, wanted["pass_lanes"])
        for index, (offset, lanes) in enumerate(own):
            read = {"fetches": 1, "completes": index == len(own) - 1, "index": index} | lanes
            read["address"] = (fetch["address"] + offset) % 2**LOCAL_BITS
            yield from [(idle, quiet)] * (index > 0 and chance(0.2))
            yield wanted, read | {"zero_point": fetch["zero_point"] % 256}
        yield from [(idle, quiet)] * random.randrange(3)
        yield idle | {"swap": 1}, quiet


@cocotb.test()
async def reads_a_piece_a_cycle(dut):
    player = Player(dut, ["next", "pass_lanes"])
    await player.start({"load": 0, "wanted": 0, "swap": 0})
    await player.play(cycle for _ in range(count(60)) for cycle in instruction())


@pytest.mark.parametrize("lines", [2, CHAIN])
def test_tile_fetcher(bench, lines):
    bench("gg_array_tile_fetcher", {"ROWS": ROWS, "COLS": COLS, "LINES": lines})
