"""Operators whose every output value depends on one value of each input."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from math import log2, prod
from typing import Literal

import numpy as np

from ..fixed_point import Rescale, double_rescale, requantize, round_shift, shift_away
from ..graph import INT16, Integers, Layer, Wide
from ..schema import stored
from ..tables import int16_tanh_knots
from .output_stage import LONGEST_SHIFT, Clamped, Requantized, check_rescale


def _check_broadcast(layer: Layer) -> None:
    layer.require(len(layer.inputs) == 2, "have two inputs")
    sizes = zip(layer.output.shape, *(tensor.shape for tensor in layer.inputs), strict=True)
    layer.require(
        all(max(pair) == size and min(pair) in (1, size) for size, *pair in sizes),
        "have inputs that broadcast to its output",
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Binary(Requantized):
    """Two inputs. Either may be a constant, and may have size 1 along any axis."""

    def centred(self, *inputs: Integers) -> list[Wide]:
        """Each input's codes less its zero point."""
        pairs = zip(inputs, self.inputs, strict=True)
        return [codes.astype(np.int64) - tensor.zero_point for codes, tensor in pairs]

    def check(self) -> None:
        super().check()
        _check_broadcast(self)


@stored("add", "subtract left_shift input_rescales rescale clamp")
@dataclass(frozen=True, eq=False, kw_only=True)
class Add(Binary):
    """Each `(x - zero_point) << left_shift` is rescaled, then their sum or difference is."""

    subtract: bool
    left_shift: int
    input_rescales: tuple[Rescale, Rescale]

    def compute(self, *inputs: Integers) -> Integers:
        left, right = (
            requantize(values << self.left_shift, rescale)
            for values, rescale in zip(self.centred(*inputs), self.input_rescales, strict=True)
        )
        return self.requantize(left - right if self.subtract else left + right)

    def check(self) -> None:
        super().check()
        self.require(0 <= self.left_shift <= LONGEST_SHIFT, "have shifts of sane size")
        for rescale in self.input_rescales:
            check_rescale(self, rescale, 1)


@stored("multiply", "rescale clamp")
@dataclass(frozen=True, eq=False, kw_only=True)
class Multiply(Binary):
    """The rescaled product of the two `x - zero_point`."""

    @cached_property
    def dropped_bits(self) -> int:
        """Rounded off the product first: 1 where int16 zero points let it outgrow 32 bits."""
        reach = prod(tensor.largest_centred for tensor in self.inputs)
        return int(reach >= 1 << 31 and all(t.format == INT16 for t in self.inputs))

    @cached_property
    def product_rescale(self) -> Rescale:
        """`rescale`, for the product without those bits."""
        return replace(self.rescale, shift=self.rescale.shift + self.dropped_bits)

    def compute(self, *inputs: Integers) -> Integers:
        left, right = self.centred(*inputs)
        product = round_shift(left * right, 1) if self.dropped_bits else left * right
        return requantize(product, self.product_rescale, self.output.zero_point, self.clamp)


@stored("extremum", "smallest")
@dataclass(frozen=True, eq=False, kw_only=True)
class Extremum(Layer):
    """The larger of two codes, or the `smallest`. The inputs broadcast as those of `Binary` do."""

    smallest: bool

    def compute(self, *inputs: Integers) -> Integers:
        codes: Integers = (np.minimum if self.smallest else np.maximum)(*inputs)
        return codes

    def check(self) -> None:
        _check_broadcast(self)
        formats = {tensor.format for tensor in self.inputs}
        self.require(formats == {self.output.format}, "keep its inputs' format")

    @property
    def kind(self) -> str:
        return "Minimum" if self.smallest else "Maximum"


@stored("clip", "clamp")
@dataclass(frozen=True, eq=False, kw_only=True)
class Clip(Clamped):
    """A ReLU or a clip that no layer before it could take in: the same codes, within `clamp`."""

    def compute(self, *inputs: Integers) -> Integers:
        return np.clip(inputs[0], *self.clamp)

    def check(self) -> None:
        super().check()
        self.require(self.output.shape == self.source.shape, "keep its input's shape")
        self.require(self.output.format == self.source.format, "keep its input's format")


@stored("lookup", "function table knots alpha")
@dataclass(frozen=True, eq=False, kw_only=True)
class Lookup(Layer):
    """Any function of one code: `table[x - lowest]`, with an entry for every input code."""

    function: str
    table: Integers
    knots: Integers | None = None  # the 513 that `tables.interpolated` made the table from, if any
    alpha: float = 0.0  # the slope of a leaky ReLU; only the export reads it

    def compute(self, *inputs: Integers) -> Integers:
        return self.table[inputs[0].astype(np.intp) - self.source.format.lowest]

    def check(self) -> None:
        self.require(self.output.shape == self.source.shape, "keep its input's shape")
        self.require(
            self.table.shape == (1 << self.source.format.bits,), "have an entry for every code"
        )
        format = self.output.format
        self.require(format.holds(self.table), f"have entries within {format.name}")


@stored("sigmoid_or_tanh", "function")
@dataclass(frozen=True, eq=False, kw_only=True)
class SigmoidOrTanh(Layer):
    """TFLite Micro's int16 functions, which share one table. The output is Q0.15."""

    function: Literal["sigmoid", "tanh"]

    @property
    def _fraction_bits(self) -> int:
        return 9 if self.function == "sigmoid" else 8

    @property
    def last_position(self) -> int:
        """Beyond it, and beyond its negative, the function is flat."""
        return (255 << self._fraction_bits) - (self.function == "sigmoid")

    @cached_property
    def input_rescale(self) -> Rescale:
        """From a code to its position in the table, where 1.0 is at 3 * 2**12."""
        ratio, shift = self.source.scale * 2**12, 0
        power = round(log2(ratio))
        if abs(log2(ratio) - power) < 1e-3 and 0 <= power <= (self.function == "tanh"):
            ratio = 2**power
        while 3 * ratio * 2**shift <= INT16.highest / 2 and shift <= 30:
            shift += 1
        return replace(double_rescale(int(3 * ratio * 2**shift) / 2**shift), rounding="single")

    def compute(self, *inputs: Integers) -> Integers:
        reach, bits, knots = self.last_position, self._fraction_bits, int16_tanh_knots()
        positions = requantize(inputs[0], self.input_rescale, clamp=(-reach, reach))
        segments, fractions = np.divmod(np.abs(positions), 1 << bits)
        left, right = (knots[256 + side + segments].astype(np.int64) for side in (0, 1))
        heights = np.sign(positions) * ((left << bits) + (right - left) * fractions)
        if self.function == "tanh":
            return shift_away(heights, bits)
        return shift_away(heights, bits + 1) + (1 << 14)

    def check(self) -> None:
        source, output = self.source, self.output
        self.require(output.shape == source.shape, "keep its input's shape")
        self.require(source.format == output.format == INT16, "be in int16")
        self.require(source.zero_point == output.zero_point == 0, "have no zero points")
        self.require(source.scale < 2**15, "have an input scale of sane size")

    @property
    def kind(self) -> str:
        return self.function.title()
