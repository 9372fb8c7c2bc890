"""The multipliers, in shared DSPs, in LUTs and at 16 bits, against the golden convolution."""

import random
from collections import defaultdict
from itertools import product

import numpy as np
import pytest

from goldgate.engines.array.geometry import CHAIN, LINE_STEPS
from goldgate.engines.array.matrix.plans import AxisPasses, StripPlan
from goldgate.engines.array.matrix.tiles import quad_tiles, sliding_tiles
from goldgate.golden.fixed_point import double_rescale
from goldgate.golden.graph import Tensor
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.windows import Window
from goldgate.verify import pack
from tb.array.blocks.surroundings import GRID_LATENCY, geometry, number_format
from tb.bench import count, rng, settings
from tb.player import Timeline
from tb.ports import bounded_test, codes


def golden_sums(image, weights, window, pad=0):
    """`image` is (row, step, lane), and `weights` are (column, row, tap, channel)."""
    columns, depth = len(weights), weights.shape[3]
    layer = Conv(
        name="pass",
        inputs=(Tensor("vectors", image.shape, 1.0, pad, format=number_format()),),
        output=Tensor("sums", (*window.positions(*image.shape[:2]), columns), 1.0),
        window=window,
        groups=image.shape[2] // depth,
        weights=weights,
        bias=np.zeros(columns, np.int64),
        rescale=double_rescale(1.0),
        clamp=(0, 0),
    )
    return layer.accumulators(image[None])[0] - layer.folded_bias


class Passes(Timeline):
    """Each tile is valid only in the cycles in which its rows are taken."""

    def __init__(self):
        noisy = ["tile", "vector", "pad", "wide", "slide", "quad_taps"]
        super().__init__(quiet=["swap"], noisy=noisy)
        self.array, self.generator = geometry(), rng()
        self.lanes = max(self.array.rows, self.array.cols)
        self._free = 2 * CHAIN
        self._quad_taps = defaultdict(lambda: self.codes(3, self.array.cols))

    def codes(self, *shape):
        return codes(self.generator, self.array.data_bits, shape)

    def dense(self, vectors, weights, wide=False):
        scaled = weights.astype(np.int64) << 8 * (np.arange(self.array.rows) % 2 * wide)
        image = vectors[None, :, : self.array.rows]
        sums = golden_sums(image, scaled[:, None, None], Window((1, 1)))[0]
        self._add(
            weights.T, vectors, [{"wide": wide, "slide": 0} for _ in vectors], enumerate(sums)
        )

    def sliding(self, image, weights, long_taps):
        """The first row of steps gives no sums, unless the window has only one."""
        (height, width, _), (_, rows, taps) = image.shape, weights.shape
        pad = int(self.codes(1)[0])
        anchor = random.randint(max(taps - 3, 0), min(taps - 1, 5 if long_taps else 1))
        walks = AxisPasses((0,), 1, rows, rows - 1), AxisPasses((0,), 1, taps, anchor)
        first = min(rows - 1, 1)
        window = Window((rows, taps), padding=(rows - 1 - first, 0, anchor, taps - 1 - anchor))
        tile = sliding_tiles(weights, StripPlan(self.array.cols, walks), window, self.array, 1)
        sums = golden_sums(image[..., : self.array.cols], weights[..., None], window, pad)
        controls = [
            {
                "pad": pack([pad, pad], self.array.data_bits),
                "slide": pack([x == width - 2, x == width - 1, x == y == 0, long_taps, 1], 1),
            }
            for y, x in np.ndindex(height, width)
        ]
        due = enumerate(sums.reshape(-1, self.array.cols), first * width)
        self._add(tile[0, 0, 0], image.reshape(-1, self.lanes), controls, due)

    def quads(self, image, weights):
        """`image` is (row, column, lane), in whole quads. Windows past its right edge see `pad`."""
        pad, (_, rows, taps), bits = int(self.codes(1)[0]), weights.shape, self.array.data_bits
        pixels, width = image[..., : self.array.cols], image.shape[1] // 2
        window = Window((rows, taps), (2, 2), padding=(0, 0, 0, taps - 2))
        sums = golden_sums(pixels, weights[..., None], window, pad).reshape(-1, self.array.cols)
        controls = [
            {
                "pad": pack([pad, pad], bits),
                "slide": pack([x == width - 2, x == width - 1, x == y == 0, 0, 1, 1], 1),
            }
            for y, x in np.ndindex(len(image) // 2, width)
        ]
        plan = StripPlan(self.array.cols, (AxisPasses((0,), 2),) * 2)
        tile, vectors = quad_tiles(weights, plan, self.array, False), image[::2, ::2]
        due = enumerate(sums, width * (rows > 2))
        first = self._add(tile[0, 0, 0], vectors.reshape(-1, self.lanes), controls, due)
        for step, (y, x) in enumerate(np.ndindex(vectors.shape[:2]), first):
            self._quad_taps[step][:2] = pixels[2 * y : 2 * y + 2, 2 * x + 1]
            self._quad_taps[step + 1][2] = pixels[2 * y + 1, 2 * x]
            for cycle in (step, step + 1):
                self.give(cycle, quad_taps=pack(self._quad_taps[cycle].ravel(), bits))

    def _add(self, tile, vectors, controls, sums):
        """Gives the cycle of the first step."""
        bits, cycle = self.array.data_bits, self._free + random.choice([0, 0, 0, 2])
        self._free = cycle + max(len(vectors), CHAIN)
        self.give(cycle, swap=1)
        for position in range(CHAIN):
            shown = self.codes(*tile.shape).reshape(CHAIN, -1)
            shown[position] = tile.reshape(CHAIN, -1)[position]
            paired = shown.reshape(-1, 2, self.array.cols).swapaxes(1, 2)
            self.give(cycle + position, tile=pack(paired.ravel(), bits))
        for step, (vector, given) in enumerate(zip(vectors, controls, strict=True), cycle):
            self.give(step - 1, slide=given.pop("slide"))
            self.give(step, vector=pack(vector, bits), **given)
        for step, row in sums:
            self.expect(cycle + step + GRID_LATENCY, "sums", row, settings()["SUM_W"])
        return cycle


@bounded_test
async def gives_the_largest_sums_of_either_sign(dut):
    passes, format = Passes(), number_format()
    vectors = np.repeat([[format.lowest], [format.highest], [-1], [0], [1]], passes.lanes, 1)
    for pair in product([format.lowest, format.highest, -1, 0], repeat=2):
        passes.dense(vectors, np.resize(pair, (passes.array.rows, passes.array.cols)).T)
    await passes.play(dut)


@bounded_test
async def mixes_dense_wide_and_sliding_passes(dut):
    passes = Passes()
    array = passes.array
    for _ in range(count(160, icarus=16)):
        if settings()["QUADS"] and random.random() < 0.3:
            image = passes.codes(2 * random.randint(2, 3), 2 * random.randint(1, 5), passes.lanes)
            passes.quads(image, passes.codes(array.cols, *random.choices([2, 3], k=2)))
        elif array.sliding_windows and random.random() < 0.6:
            most_rows, most_taps = random.choice(array.sliding_windows)
            rows, taps = random.randint(1, most_rows), random.randint(1, most_taps)
            width = random.choice([1, 2, 3, 7, LINE_STEPS + (rows == 1)])
            image = passes.codes(random.randint(2, 5), width, passes.lanes)
            passes.sliding(image, passes.codes(array.cols, rows, taps), most_taps > CHAIN)
        else:
            wide = array.data_bits == 8 and array.rows > CHAIN and random.random() < 0.5
            vectors = passes.codes(random.randint(1, 12), passes.lanes)
            passes.dense(vectors, passes.codes(array.cols, array.rows), wide)
    await passes.play(dut)


@pytest.mark.parametrize(
    ("rows", "cols", "bits", "products_per_dsp", "in_luts"),
    [
        pytest.param(16, 4, 8, 2, 24, id="packed-and-twin"),
        pytest.param(8, 4, 8, 1, 12, id="unpacked"),
        pytest.param(4, 8, 16, 2, 0, id="16-bit"),
        pytest.param(4, 4, 8, 2, 0, id="one-chain", marks=pytest.mark.nightly),
        pytest.param(8, 16, 8, 2, 128, id="all-in-luts", marks=pytest.mark.nightly),
        pytest.param(32, 4, 16, 2, 0, id="tall", marks=pytest.mark.nightly),
    ],
)
def test_grid(bench, rows, cols, bits, products_per_dsp, in_luts):
    sizes = {"ROWS": rows, "COLS": cols, "DATA_W": bits, "SUM_W": 2 * bits + 12}
    sizes["QUADS"] = int(rows == 16)
    bench("gg_array_grid", sizes | {"PRODUCTS_PER_DSP": products_per_dsp, "LUT_PRODUCTS": in_luts})
