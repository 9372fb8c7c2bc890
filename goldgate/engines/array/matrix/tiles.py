"""One strip's weights as the tiles that the array's passes take, and those as a payload.

A tile has a row for each code of a vector. So with 16-bit codes it has half of the array's rows.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from goldgate.golden.graph import Integers, Wide
from goldgate.golden.windows import Window

from ..geometry import CHAIN, STACK, WORD_BYTES, Geometry
from ..views import COLUMNS, ROWS
from .plans import StripPlan

NIBBLE = 8  # a weight of 4 bits is from -8 to 7
QUAD_POSITIONS = (1, 0, 2)  # in a chain, of the taps that see a window's three columns


class Payload(NamedTuple):
    """The words that follow a matrix instruction, and the fields that say how to read them."""

    fields: dict[str, int]
    data: bytes


def payload(tiles: Integers, geometry: Geometry) -> Payload:
    """`tiles` are (tile, row, column). Weights that all fit 4 bits, low or high, are packed."""
    wide = tiles.shape[1] < geometry.rows
    if not wide:
        pairs = np.empty((len(tiles), geometry.rows // 2, geometry.cols, 2), geometry.dtype)
        pairs[..., 0], pairs[..., 1] = tiles[:, ::2], tiles[:, 1::2]  # faster than a transpose
        tiles = pairs
    data = np.ascontiguousarray(tiles, geometry.dtype).view(np.uint8).reshape(len(tiles), -1)
    low = geometry.data_bits == 8 and tiles.min() >= -NIBBLE and tiles.max() < NIBBLE
    high = geometry.data_bits == 8 and not low and not np.bitwise_or.reduce(data, None) & 0xF
    if low or high:
        data = (data >> 4 * high).astype(np.uint8)
        data = (data[:, ::2] & 0xF | data[:, 1::2] << 4).astype(np.uint8)
    if data.shape[1] < WORD_BYTES:
        data = np.pad(data, [(0, 0), (0, WORD_BYTES - data.shape[1])])
    return Payload(
        {"wide": wide, "nibbles": bool(low or high), "high_nibbles": high}, data.tobytes()
    )


def expanded(data: bytes, geometry: Geometry, wide: bool, nibbles: bool, high: bool) -> Integers:
    """A payload's weights as the spare tile holds them: (tile, pair of rows, column, row)."""
    size = geometry.tile_words(wide, nibbles) * WORD_BYTES // geometry.element_bytes
    weights = np.frombuffer(data, geometry.dtype).reshape(-1, size)
    if nibbles:
        weights = np.stack([weights << 4 >> 4, weights >> 4], axis=2).reshape(len(weights), -1)
        weights <<= 4 * high
    weights = weights.repeat(1 + wide, axis=1)[:, : geometry.rows * geometry.cols]
    return weights.reshape(len(weights), -1, geometry.cols, 2)


def _by_passes(weights: Integers, plan: StripPlan, window: Window, axis: int) -> Integers:
    """Kernel axis `axis` becomes two: the passes of its walk, and the taps in each."""
    walk = plan.walks[axis]
    places = np.add.outer(walk.offsets, np.arange(walk.taps) * walk.step)
    taps, between = np.divmod(places, window.dilation[axis])
    missing = (between > 0) | (taps >= window.kernel[axis])
    taken = weights.take(taps, 1 + axis, mode="clip")
    np.moveaxis(taken, (1 + axis, 2 + axis), (0, 1))[missing] = 0
    return taken


def dense_tiles(
    weights: Integers, pixels: Wide, plan: StripPlan, window: Window, shape: tuple[int, int]
) -> tuple[Integers, int]:
    """Tiles of this `shape` by (row pass, column pass, segment), and the codes in their run.

    `weights` are (lane, kernel row, kernel column, channel), and `pixels` each lane's place in the
    pack.
    """
    lanes, kernel_rows, _, depth = weights.shape
    if plan.folded:
        span, shifts = window.span[COLUMNS], (pixels - pixels[0]) * window.stride[COLUMNS]
        spread = np.zeros((lanes, kernel_rows, span + shifts[-1], depth), weights.dtype)
        for shift in np.unique(shifts):
            places = slice(shift, shift + span, window.dilation[COLUMNS])
            spread[shifts == shift, :, places] = weights[shifts == shift]
        weights = spread.reshape(lanes, kernel_rows, 1, -1)
    run, stacked = weights.shape[3], plan.mode == "stacked"
    length = shape[0] // STACK if stacked else shape[0]
    runs = np.zeros((shape[1], *weights.shape[1:3], run + -run % length), weights.dtype)
    runs[:lanes, :, :, :run] = weights
    runs = runs.reshape(*runs.shape[:3], -1, length)
    if stacked:  # the latest step has the first lanes
        runs = np.moveaxis(_by_passes(runs, plan, window, ROWS)[:, :, ::-1], 2, 4)
        runs = runs.reshape(*runs.shape[:4], -1)
        runs = np.pad(runs, [(0, 0)] * 4 + [(0, shape[0] - runs.shape[4])])
    return np.ascontiguousarray(runs.transpose(1, 2, 3, 4, 0)), run


def diagonal_tiles(weights: Integers, plan: StripPlan, shape: tuple[int, int]) -> Integers:
    """`weights` are (lane, kernel row, kernel column). Otherwise as `dense_tiles`."""
    lanes = np.arange(len(weights))
    taps = weights[:, :1, :1] if plan.one_tile else weights
    tiles = np.zeros((*taps.shape[1:], 1, *shape), weights.dtype)
    tiles[:, :, 0, lanes, lanes] = np.moveaxis(taps, 0, 2)
    return np.broadcast_to(tiles, (*weights.shape[1:], 1, *shape))


def sliding_tiles(
    weights: Integers, plan: StripPlan, window: Window, geometry: Geometry, code_width: int
) -> Integers:
    """Likewise. gg_array_grid.sv places the taps."""
    taps = _by_passes(_by_passes(weights, plan, window, COLUMNS), plan, window, ROWS)
    taps = taps.transpose(2, 4, 1, 3, 0)  # row tap, column tap, row pass, column pass, lane
    taps = taps if plan.inner_axis == COLUMNS else taps.swapaxes(0, 1)
    tiles = np.zeros((*taps.shape[2:4], 1, geometry.rows, geometry.cols), weights.dtype)
    pairs, parities = np.divmod(np.arange(len(weights)) * code_width, 2)
    for outer, inner in np.ndindex(taps.shape[:2]):
        rows_back = len(taps) - 1 - outer
        behind, position = divmod(inner - plan.walks[plan.inner_axis].anchor + 1, CHAIN)
        far = rows_back >= 2 or behind < 0
        rows = position * (geometry.rows // CHAIN) + 2 * far + parities
        tiles[:, :, 0, rows, 2 * pairs + rows_back % 2] = taps[outer, inner]
    return tiles[..., ::code_width, :]


def quad_tiles(weights: Integers, plan: StripPlan, geometry: Geometry, maximum: bool) -> Integers:
    """Likewise, for passes over quads. A maximum takes the tap that has their largest code."""
    weights = weights[:, :2, :2] if plan.one_tile else weights
    tiles = np.zeros((1, 1, 1, geometry.rows, geometry.cols), weights.dtype)
    pairs, parities = np.divmod(np.arange(len(weights)), 2)
    for row, column in [(1, 0)] if maximum else np.ndindex(weights.shape[1:]):
        rows_back = (weights.shape[1] - 1) // 2 - row // 2
        rows = QUAD_POSITIONS[column] * (geometry.rows // CHAIN) + 2 * (row % 2) + parities
        tiles[0, 0, 0, rows, 2 * pairs + rows_back] = 1 if maximum else weights[:, row, column]
    passes = (len(walk.offsets) for walk in plan.walks)
    return np.broadcast_to(tiles, (*passes, *tiles.shape[2:]))
