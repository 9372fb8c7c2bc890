"""The three further pixels of each quad, with padding, and the largest code of all four."""

import random

import numpy as np

from goldgate.verify import pack
from tb.array.blocks.surroundings import COORDINATE_BITS, LOCAL_BITS, READER_LATENCY
from tb.bench import count, rng
from tb.player import Timeline, chance
from tb.ports import bounded_test, codes

COLS = 4
AXES = [f"{axis}_{port}" for axis in ("row", "column") for port in ("parts", "shift", "limit")]


def axis(count):
    """`count` parts of a coordinate, a shift and a limit, and whether each pixel is inside."""
    limit, shift = (random.getrandbits(random.choice([2, 9, LOCAL_BITS])) for _ in range(2))
    first = random.choice([0, limit]) - random.choice([0, shift]) + random.randint(-1, 1)
    parts = [random.getrandbits(COORDINATE_BITS) for _ in range(count - 1)]
    ports = pack([*parts, first - sum(parts)], COORDINATE_BITS), shift, limit
    return ports, [0 <= at < limit for at in (first, first + shift)]


@bounded_test
async def pads_each_pixel_that_is_outside(dut):
    generator, cycle = rng(), READER_LATENCY
    steps = Timeline(quiet=["step"], noisy=[*AXES, "maximum", "lanes", "pad", "line"])
    for _ in range(count(1500, icarus=300)):
        (row, rows_inside), (column, columns_inside) = axis(2), axis(3)
        line, (pad,) = codes(generator, 8, (2, 2, COLS)), codes(generator, 8, 1)
        lanes, maximum = random.randint(0, COLS + 1), chance(0.4)
        inside = np.outer(columns_inside, rows_inside)[..., None] & (np.arange(COLS) < lanes)
        left, right = quad = np.where(inside, line, pad)

        steps.give(cycle, step=1, maximum=maximum, lanes=lanes, pad=int(pad) % 256)
        steps.give(cycle, **dict(zip(AXES, (*row, *column), strict=True)))
        steps.give(cycle + READER_LATENCY - 1, line=pack(line.ravel(), 8))
        if not maximum:
            steps.expect(cycle + READER_LATENCY, "taps", right.ravel(), 8)
        last = quad.max(axis=(0, 1)) if maximum else left[1]
        steps.expect(cycle + READER_LATENCY + 1, "taps", last, 8, first_lane=2 * COLS)
        cycle += random.choice([1, 1, 1, 3])
    await steps.play(dut)


def test_quad_reader(bench):
    bench("gg_array_quad_reader", {"COLS": COLS})
