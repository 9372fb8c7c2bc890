"""The multipliers, in shared DSPs, in LUTs and at 16 bits, against the golden convolution."""

import random

import numpy as np
import pytest

from goldgate.engines.array.geometry import CHAIN
from goldgate.engines.array.plans import StripPlan
from goldgate.engines.array.tiles import lead, sliding_passes
from goldgate.golden.fixed_point import double_rescale
from goldgate.golden.graph import Tensor
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.windows import Window
from goldgate.verify import pack
from tb.array.blocks.surroundings import GRID_LATENCY, geometry, number_format
from tb.bench import count, rng, settings
from tb.player import Timeline
from tb.ports import bounded_test, codes


def golden_sums(vectors, weights):
    """The vectors are one row of pixels, and `weights` are (column, 1, tap, channel)."""
    columns, _, taps, depth = weights.shape
    layer = Conv(
        name="pass",
        inputs=(Tensor("vectors", (1, *vectors.shape), 1.0, format=number_format()),),
        output=Tensor("sums", (1, len(vectors) - taps + 1, columns), 1.0),
        window=Window((1, taps)),
        groups=vectors.shape[1] // depth,
        weights=weights,
        bias=np.zeros(columns, np.int64),
        rescale=double_rescale(1.0),
        clamp=(0, 0),
        weight_scales=(1.0,) * columns,
    )
    return layer.accumulators(vectors[None, None])[0, 0]


class Passes(Timeline):
    """Each tile is written as early as the rows of the one before allow, or after a stall."""

    def __init__(self):
        super().__init__(
            quiet=["part_write", "swap"], noisy=["part_index", "part", "vector", "sliding"]
        )
        self.array, self.generator = geometry(), rng()
        self.lanes = max(self.array.rows, self.array.cols)
        self._swapped, self._free = 0, 2 * CHAIN

    def weights(self, *shape):
        return self.vectors(*shape).clip(-number_format().highest)

    def vectors(self, *shape):
        return codes(self.generator, self.array.data_bits, shape)

    def dense(self, vectors, weights):
        sums = golden_sums(vectors[:, : self.array.rows], weights[:, None, None])
        self._add(weights.T, vectors, sums, 0, sliding=0)

    def sliding(self, vectors, weights):
        taps = weights.shape[1]
        plan = StripPlan(self.array.cols, 1, taps=taps)
        (tile,) = sliding_passes(weights[:, None], plan, Window((1, taps)), self.array).tiles
        sums = golden_sums(vectors[:, : self.array.cols], weights[:, None, :, None])
        self._add(tile, vectors, sums, lead(plan), sliding=1)

    def _add(self, tile, vectors, sums, first_sum, sliding):
        bits, cycle = self.array.data_bits, self._swapped
        parts = tile.reshape(-1, settings()["PART_W"] // bits)
        for index, part in enumerate(parts):
            last_position = (CHAIN * (index + 1) - 1) // len(parts)
            cycle = max(cycle, self._swapped + last_position) + random.choice([0, 0, 0, 2])
            self.give(cycle, part_write=1, part_index=index, part=pack(part, bits))
            cycle += 1
        self._swapped = cycle = max(cycle, self._free)
        self._free = cycle + len(vectors)
        self.give(cycle, swap=1)
        for step, vector in enumerate(vectors, cycle):
            self.give(step, vector=pack(vector, bits), sliding=sliding)
        for step, row in enumerate(sums, cycle + first_sum + GRID_LATENCY):
            self.expect(step, "sums", row, 2 * bits - 2 + self.array.rows.bit_length())


@bounded_test
async def gives_the_largest_sums_of_either_sign(dut):
    passes, format = Passes(), number_format()
    vectors = np.repeat([[format.lowest], [format.highest], [-1], [0]], passes.lanes, 1)
    for pair in [(1, 1), (1, -1), (-1, 1), (-1, -1), (-1, 0), (0, -1)]:
        weights = np.resize(pair, (passes.array.rows, passes.array.cols)).T * format.highest
        passes.dense(vectors, weights)
    await passes.play(dut)


@bounded_test
async def mixes_dense_and_sliding_passes(dut):
    passes = Passes()
    array = passes.array
    for index in range(count(160, icarus=16)):
        steps = random.randint(1, 12)
        if array.taps and index % 2:
            taps = 1 + index // 2 % array.taps
            vectors = passes.vectors(steps + taps - 1, passes.lanes)
            passes.sliding(vectors, passes.weights(array.cols, taps))
        else:
            vectors = passes.vectors(steps, passes.lanes)
            passes.dense(vectors, passes.weights(array.cols, array.rows))
    await passes.play(dut)


@pytest.mark.parametrize(
    ("rows", "cols", "bits", "dsp_chains"),
    [
        pytest.param(16, 4, 8, 5, id="packed-and-twin"),
        pytest.param(4, 8, 16, 4, id="16-bit"),
        pytest.param(4, 4, 8, 2, id="one-part", marks=pytest.mark.nightly),
        pytest.param(8, 16, 8, 0, id="all-in-luts", marks=pytest.mark.nightly),
        pytest.param(32, 4, 16, 16, id="tall", marks=pytest.mark.nightly),
    ],
)
def test_grid(bench, rows, cols, bits, dsp_chains):
    sizes = {"ROWS": rows, "COLS": cols, "DATA_W": bits, "PART_W": min(256, rows * cols * bits)}
    bench("gg_array_grid", sizes | {"DSP_CHAINS": dsp_chains})
