"""Scales for ranges, and the integer constants that follow from scales, for every operator.

For int8 these are TFLite Micro's formulas: float32 scales, combined in float64.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from goldgate.golden.fixed_point import (
    Rescale,
    double_rescale,
    quantize,
    shift_rescale,
    single_rescale,
)
from goldgate.golden.graph import INT8, INT16, Format, Integers, Pair, Shape, Tensor

from ..float_graph import UNLIMITED, Limits, Reals

BIAS_FRACTION_BITS = 4  # that `shifted_rows` keeps below an output's step
_LONGEST_SHIFT = 32  # a rescale by any smaller ratio is zero


def clamp(output: Tensor, limits: Limits = UNLIMITED) -> Pair:
    """The codes of a fused ReLU, ReLU6 or clip."""
    low, high = quantize(limits, output.scale, output.zero_point, output.format).tolist()
    return low, high


def rescale_by(format: Format, ratio: float) -> Rescale:
    """The multiplier and shift for a ratio of scales, rounded as the format's rescales are."""
    return double_rescale(ratio) if format.fraction_bits is None else single_rescale(ratio)


def shifted_rows(
    weights: Reals, bias: Reals, zero_points: ArrayLike
) -> tuple[Integers, Integers, Rescale]:
    """`weights @ (codes - zero_points) + bias` as int16 weights, and a shift for each row.

    The arguments are in steps of the output. The bias that is returned is for raw codes.
    """
    with np.errstate(divide="ignore"):
        for_weights = np.log2(INT16.highest / np.abs(weights).max(axis=1))
        for_bias = INT16.accumulator_bits - 2 - np.log2(np.abs(bias))
    shifts = np.minimum(np.floor(np.minimum(for_weights, for_bias)), _LONGEST_SHIFT)
    codes = np.rint(weights * 2.0 ** shifts[:, None])
    step = 2.0 ** np.maximum(shifts - BIAS_FRACTION_BITS, 0)
    raw = np.rint((bias * 2.0**shifts - (codes * np.asarray(zero_points)).sum(axis=1)) / step)
    return codes.astype(np.int16), as_int64(raw * step), shift_rescale(-shifts)


def as_int64(values: Reals) -> Integers:
    """The nearest integers. One that saturates is then refused, as its sums would overflow."""
    return np.rint(values).clip(-(2.0**62), 2.0**62).astype(np.int64)


def tensor_for_range(
    format: Format, name: str, shape: Shape, low: float, high: float, *, asymmetric: bool = False
) -> Tensor:
    """A tensor whose codes cover `low` to `high` and hold zero exactly.

    In int8 it has a zero point, and in int16 only if it is to be `asymmetric`.
    """
    if format.fraction_bits is not None:
        return Tensor(name, shape, 2.0**-format.fraction_bits, format=format)
    low, high = min(low, 0.0), max(high, 0.0)
    if high - low < 1e-20:
        low, high = -1e-6, 1e-6  # a tensor that is always zero must not coarsen its neighbours
    if format != INT8 and not asymmetric:
        return Tensor(
            name, shape, float(np.float32(max(-low, high) / format.highest)), format=format
        )
    scale = float(np.float32((high - low) / (format.highest - format.lowest)))
    return Tensor(name, shape, scale, round(format.lowest - low / scale), format=format)
