"""Operators that put codes in other places and change none."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..graph import Integers, Layer
from ..schema import stored


@dataclass(frozen=True, eq=False, kw_only=True)
class Move(Layer):
    """Each output value is one input value, chosen by its position alone.

    So `compute`, given the positions in place of codes, shows where each value comes from.
    """

    def check(self) -> None:
        formats = {tensor.format for tensor in self.inputs}
        self.require(formats == {self.output.format}, "keep its inputs' format")


@stored("concat", "axis")
@dataclass(frozen=True, eq=False, kw_only=True)
class Concat(Move):
    """Codes joined along `axis`: 0 for height, 1 for width, 2 for channels."""

    axis: int

    def compute(self, *inputs: Integers) -> Integers:
        count = max(map(len, inputs))
        batches = [np.broadcast_to(part, (count, *part.shape[1:])) for part in inputs]
        return np.concatenate(batches, axis=1 + self.axis)

    def check(self) -> None:
        super().check()
        self.require(self.axis in range(3), "join along height, width or channels")
        for axis, size in enumerate(self.output.shape):
            sizes = [tensor.shape[axis] for tensor in self.inputs]
            fills = sum(sizes) == size if axis == self.axis else set(sizes) == {size}
            self.require(fills, "have inputs that fill its output")


@stored("slice", "begin step")
@dataclass(frozen=True, eq=False, kw_only=True)
class Slice(Move):
    """`output[y, x, c] = input[begin + step * (y, x, c)]`, with steps of 1 or more."""

    begin: tuple[int, int, int]
    step: tuple[int, int, int]

    def compute(self, *inputs: Integers) -> Integers:
        rows, columns, channels = (
            slice(begin, begin + step * size, step)
            for begin, step, size in zip(self.begin, self.step, self.output.shape, strict=True)
        )
        return inputs[0][:, rows, columns, channels]

    def check(self) -> None:
        super().check()
        last = np.subtract(self.output.shape, 1) * self.step + self.begin
        self.require(
            min(self.begin) >= 0 and min(self.step) >= 1 and (last < self.source.shape).all(),
            "stay inside its input",
        )


@stored("upsample", "rows columns")
@dataclass(frozen=True, eq=False, kw_only=True)
class Upsample(Move):
    """Nearest-neighbour resize: `output[y, x] = input[rows[y], columns[x]]`."""

    rows: tuple[int, ...]
    columns: tuple[int, ...]

    def compute(self, *inputs: Integers) -> Integers:
        return inputs[0].take(self.rows, axis=1).take(self.columns, axis=2)

    def check(self) -> None:
        super().check()
        height, width, channels = self.source.shape
        shape = (len(self.rows), len(self.columns), channels)
        self.require(self.output.shape == shape, f"give shape {shape}")
        inside = max(self.rows) < height and max(self.columns) < width
        self.require(inside and min(*self.rows, *self.columns) >= 0, "stay inside its input")


@stored("reshape")
@dataclass(frozen=True, eq=False, kw_only=True)
class Reshape(Move):
    """The same codes in the same order under another shape."""

    def compute(self, *inputs: Integers) -> Integers:
        return inputs[0].reshape(len(inputs[0]), *self.output.shape)

    def check(self) -> None:
        super().check()
        self.require(self.output.size == self.source.size, "keep its input's size")


@stored("transpose", "axes")
@dataclass(frozen=True, eq=False, kw_only=True)
class Transpose(Move):
    """`output = input.transpose(axes)`, over height, width and channels."""

    axes: tuple[int, int, int]

    def compute(self, *inputs: Integers) -> Integers:
        return inputs[0].transpose(0, *(1 + axis for axis in self.axes))

    def check(self) -> None:
        super().check()
        self.require(sorted(self.axes) == [0, 1, 2], "name each axis once")
        shape = tuple(self.source.shape[axis] for axis in self.axes)
        self.require(self.output.shape == shape, f"give shape {shape}")


@stored("pad", "before value")
@dataclass(frozen=True, eq=False, kw_only=True)
class Pad(Layer):
    """The input placed at `before` in an output that is filled with the code `value`."""

    before: tuple[int, int, int]
    value: int

    def compute(self, *inputs: Integers) -> Integers:
        (codes,) = inputs
        result = np.full((len(codes), *self.output.shape), self.value, self.output.format.dtype)
        rows, columns, channels = (
            slice(before, before + size)
            for before, size in zip(self.before, codes.shape[1:], strict=True)
        )
        result[:, rows, columns, channels] = codes
        return result

    def check(self) -> None:
        format, end = self.output.format, np.add(self.before, self.source.shape)
        self.require(format == self.source.format, "keep its input's format")
        self.require(format.holds(self.value), f"fill with a code within {format.name}")
        inside = min(self.before) >= 0 and (end <= self.output.shape).all()
        self.require(inside, "place its input inside its output")
