"""Rounding and rescaling. Results are those of unbounded integers: nothing here wraps."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .graph import Format, Integers, Pair, Wide
from .schema import stored


@stored("rescale", "multiplier shift rounding")
@dataclass(frozen=True, eq=False)
class Rescale:
    """Multiplication by `multiplier * 2**(shift - 31)`, with one entry or one for each channel.

    With `rounding="double"` it is TFLite Micro's rounding high multiply, then a shift whose ties
    go away from zero. With `"single"` it is `(x * multiplier + half) >> (31 - shift)`, exactly;
    int16 convolutions and every Qm.n rescale use that one.
    """

    multiplier: Integers
    shift: Integers
    rounding: Literal["double", "single"] = "double"


def signed_bits(low: int, high: int) -> int:
    """The narrowest two's-complement word that holds both numbers."""
    return max((~value if value < 0 else value).bit_length() for value in (low, high)) + 1


def round_half_away(values: ArrayLike) -> NDArray[np.float64]:
    """The nearest whole numbers; ties go away from zero."""
    wide = np.asarray(values, dtype=np.float64)
    return np.trunc(wide + np.copysign(np.nextafter(0.5, 0), wide))


def quantize(
    values: ArrayLike, scale: float, zero_point: int, format: Format, in_float32: bool = False
) -> Integers:
    """The nearest codes, saturated. int8 always divides in float32, as TFLite Micro does."""
    precision = np.float32 if in_float32 or format.bits <= 8 else np.float64
    with np.errstate(over="ignore"):
        steps = np.divide(values, scale, dtype=precision)
    codes = np.clip(round_half_away(steps) + zero_point, format.lowest, format.highest)
    return codes.astype(format.dtype)


def dequantize(codes: Integers, scale: float, zero_point: int) -> NDArray[np.float32]:
    """The real values that the codes stand for."""
    with np.errstate(over="ignore"):
        return ((codes.astype(np.float64) - zero_point) * scale).astype(np.float32)


def double_rescale(ratios: ArrayLike) -> Rescale:
    """TFLite's 31-bit multiplier and shift for each ratio. Below 2**-32 it is zero."""
    fraction, shift = np.frexp(np.atleast_1d(np.asarray(ratios, dtype=np.float64)))
    multiplier = round_half_away(fraction * 2**31).astype(np.int64)
    carry = multiplier >> 31
    shift = shift + carry
    return Rescale(np.where(shift < -31, 0, multiplier >> carry), np.where(shift < -31, 0, shift))


def single_rescale(ratios: ArrayLike) -> Rescale:
    """TFLite Micro's rescale for 16-bit activations: only the multiplier's top 15 bits are set."""
    full = double_rescale(ratios)
    reduced = np.minimum((full.multiplier + (1 << 15)) >> 16, 0x7FFF)
    return Rescale(reduced << 16, full.shift, "single")


def shift_rescale(exponents: ArrayLike) -> Rescale:
    """Multiplication by exactly `2**exponent`, for each exponent. Ties go up."""
    shift = np.atleast_1d(np.asarray(exponents, np.int64)) + 1
    return Rescale(np.full_like(shift, 1 << 30), shift, "single")


def reciprocal(counts: ArrayLike) -> Rescale:
    """Division by each count, for sums below 2**29, with ties going away from zero.

    The multiplier is slightly above `1 / count`, which is what sends a negative tie downwards.
    """
    divisors = np.atleast_1d(np.asarray(counts, np.int64))
    bits = np.ceil(np.log2(divisors)).astype(np.int64)
    return Rescale((np.int64(1) << (30 + bits)) // divisors + 1, 1 - bits, "single")


def whole_ratio(rescale: Rescale) -> int | None:
    """The whole number by which it multiplies every channel, if it is one. It then never rounds."""
    ratios = np.unique(np.ldexp(rescale.multiplier, (rescale.shift - 31).astype(np.int32)))
    return int(ratios[0]) if len(ratios) == 1 and ratios[0] % 1 == 0 else None


def saturate(values: Wide, bits: int) -> Wide:
    """The nearest values that a two's-complement word of this width holds."""
    return np.minimum(np.maximum(values, -(1 << bits - 1)), (1 << bits - 1) - 1)


def round_shift(values: Wide, bits: int | Wide) -> Wide:
    """Divide by `2**bits`; ties go up."""
    return (values + (1 << bits - 1)) >> bits


def shift_away(values: Wide, bits: int | Wide) -> Wide:
    """Divide by `2**bits`; ties go away from zero."""
    return (values + (((np.int64(1) << bits) - (values < 0)) >> 1)) >> bits


def high_multiply(left: Wide, right: int | Wide) -> Wide:
    """The product of two Q0.31 numbers; ties go up."""
    return (left * right + (1 << 30)) >> 31


class Rescaler:
    """A `Rescale` as one multiplication, one addition and one shift of int64 arrays.

    It computes `clip(rescale(x + bias) + zero_point)`, for `|x| <= bound` with channels last.
    Its constants are repeated to `row` entries, because numpy is slow on a short last axis.
    """

    def __init__(
        self,
        rescale: Rescale,
        bound: int,
        *,
        bias: ArrayLike = 0,
        zero_point: int = 0,
        clamp: Pair | None = None,
        row: int | None = None,
    ) -> None:
        multiplier, shift, bias = (
            array.astype(object)
            for array in np.broadcast_arrays(rescale.multiplier, rescale.shift, bias)
        )
        one = np.ones_like(shift)
        tie = np.zeros_like(shift)
        if rescale.rounding == "double":
            right = np.maximum(-shift, 0)
            multiplier = multiplier << np.maximum(shift, 0)
            bits = 31 + right
            half = (one << 30) + (((one << right) >> 1) << 31)
            # The second tie goes down only below zero, which a clamp at the zero point hides.
            if clamp is None or clamp[0] < zero_point:
                tie = np.minimum(right, 1) << 31
        else:
            multiplier = multiplier << np.maximum(shift - 31, 0)
            bits = np.maximum(31 - shift, 0)
            lowest_set = np.array([(m & -m).bit_length() - 1 if m else 99 for m in multiplier])
            spare = np.minimum(lowest_set.astype(object), bits)
            multiplier, bits = multiplier >> spare, bits - spare
            half = (one << bits) >> 1
        offset = bias * multiplier + half
        fits = (bound * multiplier + abs(offset)).max() < 1 << 63 and bits.max() < 64

        def constant(values: NDArray[Any]) -> NDArray[Any]:
            values = values.astype(np.int64 if fits else object)
            return values[:1] if (values == values[0]).all() else np.resize(values, self._row)

        self._row = row or len(shift)
        self._multiplier, self._offset, self._bits = map(constant, (multiplier, offset, bits))
        self._tie = constant(tie) if tie.any() else None
        self._negative_below = constant(half - (1 << 30))
        self._zero_point = zero_point
        # numpy checks Python integers against the type's range on every call, which is slow.
        self._clamp = clamp and tuple(np.array(clamp, self._multiplier.dtype))

    def __call__(self, values: NDArray[Any]) -> Wide:
        total = values.astype(np.int64, order="C").reshape(-1, self._row)
        total = total.astype(self._multiplier.dtype, copy=False)
        total *= self._multiplier
        total += self._offset
        if self._tie is not None:
            total -= (total < self._negative_below) * self._tie
        total >>= self._bits
        if self._zero_point:
            total += self._zero_point
        if self._clamp:
            total.clip(*self._clamp, out=total)
        return total.astype(np.int64, copy=False).reshape(values.shape)


def requantize(
    values: Integers, rescale: Rescale, zero_point: int = 0, clamp: Pair | None = None
) -> Wide:
    """`clip(rescale(values) + zero_point)`. A rescale for each channel runs along the last axis."""
    bound = max(-int(values.min(initial=0)), int(values.max(initial=0)), 1)
    return _rescaler(rescale, (bound - 1).bit_length(), zero_point, clamp)(values)


@lru_cache(maxsize=1024)
def _rescaler(rescale: Rescale, bits: int, zero_point: int, clamp: Pair | None) -> Rescaler:
    """A loop asks for the same few in every step, and making one costs more than using it."""
    return Rescaler(rescale, 1 << bits, zero_point=zero_point, clamp=clamp)
