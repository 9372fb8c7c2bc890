"""Maxima and averages over height and width, for each channel."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..fixed_point import signed_bits
from ..graph import Integers, Wide
from ..schema import stored
from ..windows import Window, taps
from .output_stage import Clamped, Requantized


@dataclass(frozen=True, eq=False, kw_only=True)
class Pool(Clamped):
    """A window over each channel. The output has the input's scale and format."""

    window: Window

    def check(self) -> None:
        super().check()
        height, width, channels = self.source.shape
        self.require(self.output.format == self.source.format, "keep its input's format")
        self.require(
            self.output.shape == (*self.window.positions(height, width), channels),
            "have an output for each position of its window",
        )


@stored("max_pool", "window clamp")
@dataclass(frozen=True, eq=False, kw_only=True)
class MaxPool(Pool):
    """The largest code among the taps inside the image."""

    def compute(self, *inputs: Integers) -> Integers:
        (codes,), format = inputs, self.output.format
        view = taps(codes, self.window, format.lowest, format.dtype)
        largest = np.full(view[:, :, :, 0, 0].shape, self.clamp[0], format.dtype)
        for row, column in np.ndindex(self.window.kernel):
            np.maximum(largest, view[:, :, :, row, column], out=largest)
        return np.minimum(largest, self.clamp[1])


@stored("average_pool", "window clamp")
@dataclass(frozen=True, eq=False, kw_only=True)
class AveragePool(Pool):
    """The sum of the codes inside the image over their count, ties away from zero."""

    def compute(self, *inputs: Integers) -> Integers:
        (codes,) = inputs
        sums = taps(codes, self.window, 0, np.int64).sum(axis=(3, 4))
        counts = self.window.taps_inside(*self.source.shape[:2])[..., None]
        averages: Wide = np.sign(sums) * ((np.abs(sums) + counts // 2) // counts)
        return np.clip(averages, *self.clamp)


@stored("mean", "rescale clamp summed")
@dataclass(frozen=True, eq=False, kw_only=True)
class Mean(Requantized):
    """The rescaled sum of `x - zero_point` over each of height and width that becomes 1.

    The division by the count is part of the rescale, unless the values are only `summed`.
    """

    summed: bool = False

    def compute(self, *inputs: Integers) -> Integers:
        axes = tuple(1 + axis for axis in (0, 1) if self.output.shape[axis] == 1)
        sums = inputs[0].sum(axis=axes, keepdims=True, dtype=np.int64)
        return self.requantize(sums + self.folded_bias)

    def check(self) -> None:
        super().check()
        (height, width, channels), (rows, columns, kept) = self.source.shape, self.output.shape
        self.require(
            rows in (1, height) and columns in (1, width) and kept == channels,
            "reduce only height and width, each to 1",
        )

    @property
    def kind(self) -> str:
        return "Sum" if self.summed else "Mean"

    @property
    def window(self) -> Window:
        """The window of the pool that adds up the same values."""
        (height, width, _), (rows, columns, _) = self.source.shape, self.output.shape
        return Window((height // rows, width // columns))

    @property
    def count(self) -> int:
        """How many values make one mean."""
        return self.source.size // self.output.size

    @property
    def folded_bias(self) -> int:
        """What takes the input's zero point out of a sum of raw codes."""
        return -self.count * self.source.zero_point

    @property
    def accumulator_bits(self) -> int:
        limits = self.source.format.lowest, self.source.format.highest
        return signed_bits(*(self.count * code + self.folded_bias for code in limits))
