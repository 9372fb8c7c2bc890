"""The five loops of matrix instructions, while instructions, tiles and room come late."""

import random
from collections import deque
from itertools import product

import cocotb
import pytest

from goldgate.engines.array.geometry import CHAIN, STACK
from goldgate.engines.registers.array_isa import MATRIX
from tb.array.blocks.surroundings import COORDINATE_BITS, random_fields
from tb.bench import settings
from tb.player import chance, follow, struct

ROWS, SUM_DEPTH = 8, 16


def random_instruction():
    fields = random_fields(MATRIX) | {"skip": chance(0.15)}
    if chance(0.6):
        fields |= {"lead": 0, "outer_lead": 0, "tail": 0}
    for loop in ("segment", "kernel_column", "kernel_row"):
        fields[f"{loop}_last"] = random.choice([0, 0, 0, 1, 2])
    rows, columns = random.choice([(1, 1), (1, 1), (1, 2), (2, 1), (3, 2), (1, 7), (2, 8)])
    fields["lead"] %= 3
    fields["inner_last"] = fields["lead"] + columns + fields["tail"] - 1
    return fields | {"outer_last": fields["outer_lead"] + rows - 1, "results": rows * columns}


def passes(fields):
    """For each pass, the outputs of each of its steps."""

    def offsets(loop, step=None):
        start, step = fields.get(f"{loop}_start", 0), step or fields[f"{loop}_step"]
        return [(start + n * step) % 2**COORDINATE_BITS for n in range(fields[f"{loop}_last"] + 1)]

    segments = offsets("segment", ROWS // STACK if fields["stacked"] else ROWS)
    places = list(product(offsets("kernel_row"), offsets("kernel_column"), segments))
    for place in places:
        own = dict(zip(("kernel_row", "kernel_column", "segment"), place, strict=True))
        own |= {"fresh": place is places[0] and fields["opens"], "current": MATRIX.pack(**fields)}
        own |= {"closing": place is places[-1] and fields["closes"], "step": 1}
        own |= {"last_segment": place[2] == segments[-1], "single": fields["results"] == 1}
        steps, address = [own | {"priming": 1}] * fields["centred"], fields["sum_start"]
        for row, outer in enumerate(offsets("outer")):
            for column, inner in enumerate(offsets("inner")):
                left = fields["inner_last"] - column
                emits = row >= fields["outer_lead"] and column >= fields["lead"]
                emits &= left >= fields["tail"]
                modes = fields["quads"], fields["sliding"], fields["long_taps"]
                slide = *modes, not steps, left == 0, left == 1
                steps.append(own | {"outer": outer, "inner": inner, "emits": emits})
                steps[-1]["slide"] = struct(*((bit, 1) for bit in slide))
                steps[-1]["sum_address"] = address % SUM_DEPTH
                address += emits + fields["sum_skip"] * (left == 0)
        yield steps


def program():
    """With PIPELINED, a pass starts and an instruction is taken a cycle after they could."""
    share, delayed = random.choice([0, 0.7]), settings()["PIPELINED"]
    coming, running, current, presented, needs_tile = deque(), deque(), None, None, False
    tile_full, room, queued, since_start, could_start, could_take = False, SUM_DEPTH, 0, CHAIN, 0, 0
    while True:
        presented = presented or (None if chance(share) else random_instruction())
        tile_full, drains = tile_full or not chance(share), queued > 0 and not chance(share)
        inputs = {"next_ready": bool(presented), "tile_full": tile_full, "result_taken": drains}
        inputs |= {"next": MATRIX.pack(**presented)} if presented else {}
        active, between = bool(coming or running), bool(coming) and not running
        outputs = dict.fromkeys(("step", "priming", "swap", "emits", "wants_tile"), 0)
        outputs |= {"active": active, "more_tiles": bool(coming)}
        if between:
            outputs["wants_tile"] = needs_tile and not tile_full
            outputs["lacks_room"] = coming[0][0]["closing"] and room < current["results"]
        can_start = between and not (outputs["wants_tile"] or outputs["lacks_room"])
        can_start = can_start and (since_start >= CHAIN or current["results"] == 1)
        starts = could_start if delayed else can_start
        could_start, since_start = can_start and not starts, 1 if starts else since_start + 1
        if starts:
            running, outputs["swap"] = deque(coming.popleft()), needs_tile
            room -= current["results"] * running[0]["closing"]
            tile_full, needs_tile = tile_full and not needs_tile, not current["one_tile"]
        outputs |= running.popleft() if running else {}
        ends = active and not (coming or running)
        # A skip finishes as it is taken, so it cannot share a cycle with another's last step.
        can_take = bool(presented) and (not active or (ends and not presented["skip"]))
        takes = could_take if delayed else can_take
        could_take = can_take and not takes
        outputs |= {"next_taken": takes, "finishes": ends or (takes and presented["skip"])}
        yield inputs, outputs
        room, queued = room + drains, queued - drains + (outputs["emits"] and outputs["closing"])
        if takes:
            current, presented, needs_tile = presented, None, True
            coming.extend(() if current["skip"] else passes(current))


@cocotb.test()
async def steps_whenever_it_has_a_tile_and_room(dut):
    await follow(dut, program, "next", cycles=3000, life=120)


@pytest.mark.parametrize("pipelined", [False, True])
def test_window_walker(bench, pipelined):
    bench("gg_array_window_walker", {"ROWS": ROWS, "SUM_DEPTH": SUM_DEPTH, "PIPELINED": pipelined})
