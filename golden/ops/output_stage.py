"""How most operators end: a rescale to the output's scale, and a clamp."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..fixed_point import Rescale, requantize
from ..graph import Integers, Layer, Pair, Wide

LONGEST_SHIFT = 1024  # the range of a float; a wrong number could take all the memory


def check_rescale(layer: Layer, rescale: Rescale, channels: int) -> None:
    """Raise `GraphError` unless `rescale` is valid for that many channels."""
    multiplier, shift = rescale.multiplier, rescale.shift
    layer.require(
        multiplier.shape == shift.shape and shift.shape in ((1,), (channels,)),
        "have one rescale, or one for each channel",
    )
    layer.require(0 <= multiplier.min() <= multiplier.max() < 1 << 31, "have 31-bit multipliers")
    layer.require(np.abs(shift, dtype=float).max() <= LONGEST_SHIFT, "have shifts of sane size")


@dataclass(frozen=True, eq=False, kw_only=True)
class Clamped(Layer):
    """`clamp` is the lowest and the highest output code, and holds any fused ReLU."""

    clamp: Pair

    def check(self) -> None:
        format, (low, high) = self.output.format, self.clamp
        self.require(format.lowest <= low <= high <= format.highest, f"clamp within {format.name}")


@dataclass(frozen=True, eq=False, kw_only=True)
class Requantized(Clamped):
    """A wide result is rescaled, moved to the output's zero point, and clamped."""

    rescale: Rescale

    def requantize(self, values: Integers) -> Wide:
        """The output codes for wide results, with channels last."""
        return requantize(values, self.rescale, self.output.zero_point, self.clamp)

    def check(self) -> None:
        super().check()
        check_rescale(self, self.rescale, self.output.shape[2])
