"""Instructions and the pieces of their tiles come out in order, each as early as it may."""

import random
from collections import deque

import cocotb
import pytest

from goldgate.engines.array.geometry import CHAIN
from goldgate.engines.array.instructions import Instruction
from goldgate.engines.registers.array_isa import MATRIX, TILE_FETCH, Opcode, TileSource
from goldgate.verify import pack
from tb.array.blocks.surroundings import COUNT_BITS, random_fields, words
from tb.bench import settings
from tb.player import chance, follow

# The assembler refuses loops that reach too far.
ONE_STEP = {name: 0 for name in MATRIX.fields if name.endswith(("_start", "_last"))}


def random_instruction(source=None):
    """Its words, each with the pieces that it writes or the outputs that it makes valid."""
    sizes = settings()
    fields = random_fields(MATRIX) | ONE_STEP
    fields["tile_source"] = source or random.choice([TileSource.PAYLOAD] * 3 + list(TileSource))
    waits, mark = [random.getrandbits(COUNT_BITS) for _ in range(4)], chance(0.5)
    first, second = words([Instruction(Opcode.MATRIX, "", fields, waits=waits, mark=mark)])
    held = {"next": MATRIX.pack(**fields), "next_waits": pack(waits, COUNT_BITS), "next_mark": mark}
    if fields["tile_source"] != TileSource.PAYLOAD:
        fetch = TILE_FETCH.pack(**random_fields(TILE_FETCH))
        return [first, second, {"word": fetch, "holds": held | {"next_fetch": fetch}}]
    kind = {"nibbles": fields["nibbles"] and sizes["DATA_W"] == 8}
    kind["wide"] = fields["wide"] and sizes["MIXED"]
    pieces = -(-sizes["PARTS"] // 2) if any(kind.values()) else sizes["PARTS"]
    in_word = 2 if all(kind.values()) and pieces > 1 else 1
    tile = [
        {"word": 0, "indices": range(at, at + in_word), "pieces": pieces, "kind": kind}
        for at in range(0, pieces, in_word)
    ]
    return [first, second | {"holds": held}, *tile * random.choice([0, 1, 1, 3])]


def program():
    waiting = deque(random_instruction(TileSource.ROWS))  # so that `next_fetch` is never unknown
    written, held, full, since_swap = 0, {}, False, CHAIN
    while True:
        if not waiting:
            waiting.extend(random_instruction())
        word, valid = waiting[0], chance(0.8)
        inputs = {"s_word": word["word"], "s_last": len(waiting) == 1, "s_valid": valid}
        inputs |= {"reserved": chance(0.15), "swap": full and chance(0.6)}
        inputs |= {"next_taken": bool(held) and chance(0.3)}
        inputs["fetched"] = inputs["reserved"] and not full and chance(0.3)
        outputs = {"next_valid": bool(held), "tile_full": full, "s_ready": not held, "writes": 0}
        outputs |= held
        fills = inputs["fetched"]
        if "indices" in word:
            # The grid's last rows take their weights late, so a short tile must wait for them.
            has_room = not (full or inputs["reserved"]) and since_swap + word["pieces"] >= CHAIN
            outputs["s_ready"] = has_room and written == len(word["indices"]) - 1
            if valid and has_room:
                outputs |= {"writes": 1, "index": word["indices"][written]} | word["kind"]
                written, fills = written + 1, outputs["index"] == word["pieces"] - 1
        yield inputs, outputs
        since_swap = 1 if inputs["swap"] else since_swap + 1
        full, held = fills or (full and not inputs["swap"]), {} if inputs["next_taken"] else held
        if valid and outputs["s_ready"]:
            held, written = waiting.popleft().get("holds", held), 0


@cocotb.test()
async def takes_each_word_as_soon_as_it_has_room(dut):
    await follow(dut, program, "", cycles=1500, life=50)


@pytest.mark.parametrize(("parts", "bits", "mixed"), [(4, 8, 1), (2, 8, 1), (2, 16, 0)])
def test_tile_loader(bench, parts, bits, mixed):
    bench("gg_array_tile_loader", {"PARTS": parts, "DATA_W": bits, "MIXED": mixed})
