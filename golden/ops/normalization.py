"""Normalization over the channels, of which layer, RMS, L2, group and instance norms are made."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..fixed_point import Rescale, double_rescale, round_shift
from ..graph import Format, Integers, Wide
from ..schema import stored
from ..tables import interpolate
from ..transcendental import bit_length
from .output_stage import Requantized

MANTISSA_BITS = 14  # below the point of a sum of squares that is brought between 1 and 4
UNIT_GAIN = 32767
TOTAL_BITS = 46  # that the squares' sum, epsilon and a bias each stay within


def inverse_root_knots() -> Integers:
    """`UNIT_GAIN / sqrt(m)` for mantissas `m` from 0 to 4. Those below 1 never occur."""
    mantissas = np.maximum(np.arange(513) / 128, 1)
    return np.rint(UNIT_GAIN / np.sqrt(mantissas)).astype(np.int16)


def headroom(format: Format) -> int:
    """The fraction bits that a code gets, so that the mean can be taken from it precisely."""
    return 20 if format.bits <= 8 else 15


def gain_shift(square_shift: int) -> int:
    """The least shift that keeps a value times its gain within 31 bits."""
    return max(-(-square_shift // 2) - 14, 1)


@stored("normalize", "function centred square_shift epsilon signs bias rescale clamp")
@dataclass(frozen=True, eq=False, kw_only=True)
class Normalize(Requantized):
    """Each pixel's channels, less their mean if `centred`, over the root of their squares' sum.

    `epsilon` is added to that sum. Each channel then gets its `bias`, its sign and its rescale, of
    which there may also be one for all.
    """

    function: str  # its name in reports, such as LayerNorm
    centred: bool
    square_shift: int  # the bits that are rounded off each square
    epsilon: int
    signs: Integers
    bias: Integers

    @property
    def headroom(self) -> int:
        return headroom(self.source.format)

    @property
    def gain_shift(self) -> int:
        return gain_shift(self.square_shift)

    @property
    def mean_rescale(self) -> Rescale:
        """From the sum of the codes to their mean, with the headroom's fraction bits."""
        exact = double_rescale(2**self.headroom / self.source.shape[2])
        return Rescale(exact.multiplier, exact.shift, "single")

    def compute(self, *inputs: Integers) -> Integers:
        codes = inputs[0].astype(np.int64) - self.source.zero_point
        values = codes << self.headroom
        if self.centred:
            mean, sums = self.mean_rescale, codes.sum(axis=-1, keepdims=True).astype(object)
            offsets = round_shift(sums * -int(mean.multiplier[0]), 31 - int(mean.shift[0]))
            values += offsets.astype(np.int64)
        squares = round_shift(values * values, self.square_shift)
        totals = squares.sum(axis=-1, keepdims=True) + self.epsilon
        powers_of_four = (bit_length(totals) - 1) >> 1
        mantissas = ((totals << MANTISSA_BITS + 1 >> 2 * powers_of_four) + 1) >> 1
        gains = interpolate(inverse_root_knots(), np.minimum(mantissas, 0xFFFF))
        normalized: Wide = round_shift(values * gains, self.gain_shift + powers_of_four)
        return self.requantize(self.signs * (normalized + self.bias))

    def check(self) -> None:
        super().check()
        source, channels = self.source, self.source.shape[2]
        self.require(self.output.shape == source.shape, "keep its input's shape")
        self.require(source.format.bits <= 16, "have codes of up to 16 bits")
        self.require(self.rescale.rounding == "single", "round once")
        self.require(
            self.signs.shape == self.bias.shape == self.rescale.shift.shape,
            "have a sign and a bias for each rescale",
        )
        square_bits = 2 * (source.format.bits + self.headroom) - self.square_shift
        self.require(
            0 < self.square_shift < 63
            and square_bits <= min(31, TOTAL_BITS - (channels - 1).bit_length())
            and 0 < self.epsilon <= 1 << TOTAL_BITS
            and np.abs(self.bias).max() <= 1 << TOTAL_BITS,
            "have sums within 48 bits",
        )

    @property
    def kind(self) -> str:
        return self.function
