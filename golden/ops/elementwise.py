"""Operators whose every output value depends on one value of each input."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..fixed_point import Rescale, requantize
from ..graph import Integers, Layer, Wide
from ..schema import stored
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

    def compute(self, *inputs: Integers) -> Integers:
        left, right = self.centred(*inputs)
        return self.requantize(left * right)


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
