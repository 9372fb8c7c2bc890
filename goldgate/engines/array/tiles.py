"""One strip's weights as the tiles that the array's passes take, in the order of the passes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from goldgate.golden.graph import Integers, Pair, Wide
from goldgate.golden.windows import Window

from .geometry import CHAIN, WORD_BYTES, Geometry
from .plans import StripPlan
from .views import COLUMNS


@dataclass(frozen=True)
class Passes:
    """The loops that go with the tiles. Pairs are (rows, columns), and steps are in pixels."""

    tiles: Integers  # passes (or one for all), array rows, array columns
    counts: Pair
    steps: Pair
    run: int  # elements that the segments cover
    first_pixel: int = 0  # of the pack
    first_channel: int = 0

    def payload(self, tiles: Integers) -> bytes:
        """Tiles of weights as the words that follow a matrix instruction."""
        data = np.ascontiguousarray(tiles).view(np.uint8).reshape(len(tiles), -1)
        if data.shape[1] < WORD_BYTES:
            data = np.pad(data, [(0, 0), (0, WORD_BYTES - data.shape[1])])
        return data.tobytes()


def _spread(weights: Integers, axis: int, dilation: int, length: int) -> Integers:
    """The taps of kernel axis `axis` at their dilated places, in `length` places."""
    shape = list(weights.shape)
    shape[1 + axis] = length
    spread = np.zeros(shape, weights.dtype)
    np.moveaxis(spread, 1 + axis, 0)[::dilation][: weights.shape[1 + axis]] = np.moveaxis(
        weights, 1 + axis, 0
    )
    return spread


def dense_passes(
    weights: Integers, pixels: Wide, plan: StripPlan, window: Window, geometry: Geometry
) -> Passes:
    """`weights` are (lane, kernel row, kernel column, channel), and `pixels` each lane's place."""
    lanes, kernel_rows, kernel_columns, depth = weights.shape
    if plan.folded:
        span, shifts = window.span[COLUMNS], (pixels - pixels[0]) * window.stride[COLUMNS]
        spread = _spread(weights, COLUMNS, window.dilation[COLUMNS], span)
        weights = np.zeros((lanes, kernel_rows, span + shifts[-1], depth), weights.dtype)
        for shift in np.unique(shifts):
            weights[shifts == shift, :, shift : shift + span] = spread[shifts == shift]
        kernel_columns = 1
    runs = weights.reshape(lanes, kernel_rows * kernel_columns, -1)
    run = runs.shape[2]
    tiles = np.zeros((runs.shape[1], run + -run % geometry.rows, geometry.cols), geometry.dtype)
    tiles[:, :run, :lanes] = runs.transpose(1, 2, 0)
    tiles = tiles.reshape(-1, geometry.rows, geometry.cols)
    return Passes(tiles, (kernel_rows, kernel_columns), window.dilation, run, int(pixels[0]))


def diagonal_passes(
    weights: Integers, plan: StripPlan, window: Window, geometry: Geometry
) -> Passes:
    """`weights` are (lane, kernel row, kernel column)."""
    lanes = np.arange(len(weights))
    taps = weights[:, :1, 0] if plan.one_tile else weights.reshape(len(lanes), -1)
    tiles = np.zeros((taps.shape[1], geometry.rows, geometry.cols), geometry.dtype)
    tiles[:, lanes, lanes] = taps.T
    return Passes(tiles, window.kernel, window.dilation, len(lanes))


def sliding_passes(
    weights: Integers, plan: StripPlan, window: Window, geometry: Geometry
) -> Passes:
    """`weights` are (lane, kernel row, kernel column). gg_array_grid.sv places the taps."""
    axis, lanes = plan.inner_axis, np.arange(len(weights))
    pieces = -(-window.span[axis] // plan.taps)
    spread = _spread(weights, axis, window.dilation[axis], pieces * plan.taps)
    if axis == COLUMNS:
        taps = spread.reshape(len(lanes), -1, pieces, plan.taps)
        steps = window.dilation[0], plan.taps
    else:
        taps = spread.reshape(len(lanes), pieces, plan.taps, -1).swapaxes(2, 3)
        steps = plan.taps, window.dilation[1]
    counts = taps.shape[1], taps.shape[2]
    tiles = np.zeros((counts[0] * counts[1], geometry.rows, geometry.cols), geometry.dtype)
    for tap in range(plan.taps):
        age, position = divmod(tap - lead(plan), CHAIN)
        rows = position * (geometry.rows // CHAIN) + lanes % 2 - 2 * age
        tiles[:, rows, lanes] = taps[..., tap].reshape(len(lanes), -1).T
    return Passes(tiles, counts, steps, len(lanes))


def lead(plan: StripPlan) -> int:
    """Taps of a sliding pass that come before the step at which its sum starts."""
    return max(plan.taps - CHAIN, 0)
