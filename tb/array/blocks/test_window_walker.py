"""The five loops of matrix instructions, while instructions, tiles and room come late."""

import random
from collections import deque
from itertools import product

import cocotb

from goldgate.engines.registers.array_isa import MATRIX
from tb.array.blocks.surroundings import COORDINATE_BITS, random_fields
from tb.bench import count
from tb.ports import begin, bounded_test, tick, willing

ROWS, SUM_DEPTH, PASS_SPACING = 8, 16, 4


def summing_steps(fields):
    return range(fields["lead"], fields["inner_last"] + 1 - fields["tail"], fields["gap"] + 1)


def random_instruction():
    fields = random_fields(MATRIX) | {"skip": random.random() < 0.15}
    if not fields["sliding"]:
        fields |= {"lead": 0, "gap": 0, "tail": 0}
    for loop in ("outer", "segment", "kernel_column", "kernel_row"):
        fields[f"{loop}_last"] = random.choice([0, 0, 0, 1, 2])
    sums = random.choice([1, 1, 2, SUM_DEPTH // (fields["outer_last"] + 1)])
    fields["gap"] = fields["gap"] if sums < 3 else fields["gap"] % 2
    fields["inner_last"] = fields["lead"] + (sums - 1) * (fields["gap"] + 1) + fields["tail"]
    return fields | {"results": sums * (fields["outer_last"] + 1)}


def expected_steps(fields):
    def offsets(loop, step=None):
        start, step = fields.get(f"{loop}_start", 0), step or fields[f"{loop}_step"]
        return [(start + n * step) % 2**COORDINATE_BITS for n in range(fields[f"{loop}_last"] + 1)]

    segments = offsets("segment", ROWS)
    passes = list(product(offsets("kernel_row"), offsets("kernel_column"), segments))
    pixels = list(product(offsets("outer"), enumerate(offsets("inner"))))
    for (turn, place), (pixel, (outer, (index, inner))) in product(
        enumerate(passes), enumerate(pixels)
    ):
        last_pass = turn == len(passes) - 1
        yield {
            **dict(zip(("kernel_row", "kernel_column", "segment"), place, strict=True)),
            "outer": outer,
            "inner": inner,
            "last_segment": place[2] == segments[-1],
            "restart": pixel == 0,
            "swap": pixel == 0 and (turn == 0 or not fields["one_tile"]),
            "emits": index in summing_steps(fields),
            "fresh": turn == 0 and fields["opens"],
            "closing": last_pass and fields["closes"],
            "single": fields["results"] == 1,
            "finishes": last_pass and pixel == len(pixels) - 1,
        }


@bounded_test
@cocotb.parametrize(share=[0.0, 0.7])
async def steps_whenever_it_has_a_tile_and_room(dut, share):
    waiting = deque(random_instruction() for _ in range(count(50, icarus=15)))
    presents, tiles, drains = (willing(share) for _ in range(3))
    steps, current, presented, tile_full = deque(), None, False, False
    room, queued, since_restart = SUM_DEPTH, 0, PASS_SPACING
    await begin(dut, watch=False, next=0, next_ready=0, tile_full=0, result_taken=0)
    while waiting or steps:
        if waiting and not presented and (presented := next(presents)):
            dut.next.value = MATRIX.pack(**waiting[0])
        tile_full, taken = tile_full or next(tiles), queued > 0 and next(drains)
        await tick(dut, next_ready=presented, tile_full=tile_full, result_taken=taken)

        active, step = bool(steps), steps[0] if steps else None
        if active and step["restart"]:
            lacks_room = bool(step["closing"]) and room < current["results"]
            assert dut.lacks_room.value == lacks_room
            too_soon = since_restart < PASS_SPACING and not step["single"]
            if lacks_room or too_soon or (step["swap"] and not tile_full):
                step = None
        assert (dut.active.value, dut.step.value) == (active, bool(step))
        since_restart, room, queued = since_restart + 1, room + taken, queued - taken
        skips = presented and waiting[0]["skip"]
        if step:
            assert {port: int(dut[port].value) for port in step} == steps.popleft()
            tile_full &= not step["swap"]
            queued += step["emits"] and step["closing"]
            if step["restart"]:
                assert MATRIX.unpack(int(dut.current.value)) == current
                since_restart, room = 1, room - step["closing"] * current["results"]
        else:
            assert [dut[port].value for port in ("restart", "swap", "emits")] == [0, 0, 0]
            assert dut.finishes.value == (skips and not active)

        # A skip finishes as it is taken, so it cannot share a cycle with another's last step.
        takes = presented and not (active if skips else steps)
        assert dut.next_taken.value == takes
        if takes:
            current, presented = waiting.popleft(), False
            steps.extend(() if skips else expected_steps(current))


def test_window_walker(bench):
    bench("gg_array_window_walker", {"ROWS": ROWS, "SUM_DEPTH": SUM_DEPTH})
