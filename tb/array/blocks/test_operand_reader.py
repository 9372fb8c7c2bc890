"""Addresses and padding of the vectors that a step reads, against the golden padded image."""

import random

import numpy as np
import pytest

from goldgate.golden.windows import Window, padded
from goldgate.verify import pack
from tb.array.blocks.surroundings import (
    COORDINATE_BITS,
    LOCAL_BITS,
    MEMORY_LATENCY,
    READER_LATENCY,
)
from tb.bench import count, rng, settings
from tb.player import Timeline
from tb.ports import bounded_test, codes

TO_DATA = READER_LATENCY - 1
TO_READ = TO_DATA - MEMORY_LATENCY
OPERANDS = ["base", "row_parts", "column_parts", "column_shift", "row_limit", "column_limit"]
MODES = ["direct", "wide", "stacked"]  # the random programs cover them


def parts(total):
    first, second = (random.getrandbits(COORDINATE_BITS) for _ in range(2))
    return pack([first, second, total - first - second], COORDINATE_BITS)


def far():
    """Mostly zero, or else a distance that no image of this bench spans."""
    return random.choice([-1, 1]) << random.randint(9, LOCAL_BITS) if random.random() < 0.1 else 0


@bounded_test
async def pads_what_lies_outside_the_image(dut):
    generator, lanes, bits = rng(), settings()["LANES"], settings()["DATA_W"]
    steps = Timeline(
        quiet=["step"],
        noisy=[*OPERANDS, *MODES, "lanes", "pad", "read_data"],
        strobes=["read_enable"],
    )
    for cycle in range(READER_LATENCY):
        steps.expect(cycle, "vector", [0] * lanes, bits)
    border, cycle = 2 * lanes, 0
    for _ in range(count(1200, icarus=300)):
        height, width = random.randint(1, 4), random.randint(1, random.choice([lanes, 200]))
        image, pad = codes(generator, bits, (height, width)), random.getrandbits(bits)
        window = Window((1, 1), padding=(1, 1, border, border + lanes))
        y, x = random.randint(-1, height), random.randint(-border, width + border)
        x = random.choice([x, x % lanes - lanes // 2, width - x % lanes])
        vector, inside = (
            padded(plane[None, :, :, None], window, fill, np.int64)[0, y + 1, x + border :, 0]
            for plane, fill in ((image, pad), (np.ones_like(image), 0))
        )
        row_stride, used = random.randint(1, 2**LOCAL_BITS // 8), random.randint(1, lanes)
        row, column = y * row_stride, x + (away := far())
        inside = (inside[:lanes] == 1) & (np.arange(lanes) < used) & (away == 0)
        base, shift = random.getrandbits(LOCAL_BITS), random.getrandbits(LOCAL_BITS)
        operands = base, parts(row), parts(column - shift), shift, height * row_stride, width
        steps.give(cycle, step=1, lanes=used, pad=pad, **dict(zip(OPERANDS, operands, strict=True)))
        steps.give(cycle, **dict.fromkeys(MODES, 0))
        steps.expect(cycle + TO_READ, "read_enable", 1)
        steps.expect(cycle + TO_READ, "read_address", base + row + column, LOCAL_BITS)
        data = np.where(inside, vector[:lanes], codes(generator, bits, lanes))
        steps.give(cycle + TO_DATA, read_data=pack(data, bits))
        for _ in range(random.choice([1, 1, 1, 3])):
            steps.expect(cycle + READER_LATENCY, "vector", np.where(inside, data, pad), bits)
            cycle += 1
    await steps.play(dut)


@pytest.mark.parametrize(
    ("lanes", "bits"), [(8, 8), pytest.param(64, 16, marks=pytest.mark.nightly)]
)
def test_operand_reader(bench, lanes, bits):
    bench("gg_array_operand_reader", {"ROWS": lanes, "LANES": lanes, "DATA_W": bits})
