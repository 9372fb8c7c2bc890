"""Boxes of tensors, and where their elements are stored."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from operator import mul
from typing import NamedTuple

from goldgate.engines.registers.array_isa import Region
from goldgate.golden.graph import Integers, Shape

ROWS, COLUMNS, CHANNELS = 0, 1, 2


def triple(values: object) -> Shape:
    """Three values as Python integers."""
    first, second, third = values  # type: ignore[misc]
    return int(first), int(second), int(third)  # type: ignore[has-type]


def with_axis(values: Shape, axis: int, value: int) -> Shape:
    """A shape with one axis changed."""
    changed = list(values)
    changed[axis] = value
    return triple(changed)


def _swapped(values: Shape) -> Shape:
    return values[COLUMNS], values[ROWS], values[CHANNELS]


def even_piece(total: int, longest: int, multiple: int = 1) -> int:
    """The length that cuts `total` into the fewest pieces of at most `longest`, most evenly."""
    units = -(-total // multiple)
    pieces = -(-units // max(longest // multiple, 1))
    return min(-(-units // pieces) * multiple, total)


class Box(NamedTuple):
    """A part of a tensor: its first element, and its size along each axis."""

    start: Shape
    size: Shape

    @classmethod
    def whole(cls, shape: Shape) -> Box:
        """All of a tensor."""
        return cls((0, 0, 0), shape)

    @property
    def elements(self) -> int:
        return prod(self.size)

    def span(self, axis: int) -> range:
        """The positions that it covers along an axis."""
        return range(self.start[axis], self.start[axis] + self.size[axis])

    def along(self, axis: int, start: int, size: int) -> Box:
        """The same box with another range along one axis."""
        return Box(with_axis(self.start, axis, start), with_axis(self.size, axis, size))

    def first_channels(self, count: int) -> Box:
        """Only that many of its channels, from the first."""
        return self.along(CHANNELS, self.start[CHANNELS], count)

    def last_channels(self, count: int) -> Box:
        """Only that many of its channels, up to the last."""
        return self.along(CHANNELS, self.span(CHANNELS).stop - count, count)

    def transposed(self) -> Box:
        """With rows and columns swapped."""
        return Box(_swapped(self.start), _swapped(self.size))

    def pieces(self, size: Shape) -> Iterator[Box]:
        """In row-major order. The last along each axis may be smaller."""
        cuts = [
            [(start, min(step, span.stop - start)) for start in span[::step]]
            for span, step in zip(map(self.span, range(3)), size, strict=True)
        ]
        for cut in product(*cuts):
            yield Box(*map(triple, zip(*cut, strict=True)))

    def pixel_piece(self, pixels: int, multiple: int = 1) -> Shape:
        """A size of at most `pixels` pixels: whole rows, in a `multiple`, where they fit."""
        height, width, channels = self.size
        width = even_piece(width, pixels)
        rows = pixels // width
        return even_piece(height, rows, multiple if rows >= multiple else 1), width, channels


class Footprint(NamedTuple):
    """The elements at `address + index . strides`, for every index below `size`."""

    address: int
    size: Shape
    strides: Shape

    @property
    def end(self) -> int:
        return self.address + int(sum(map(mul, self.size, self.strides))) - sum(self.strides) + 1


@dataclass(frozen=True)
class StridedView:
    """Code (y, x, c) of a tensor is at `origin + y * row_stride + x * pixel_stride + c * width`.

    Addresses count the memory's elements. A 16-bit code takes two bytes, the low one first.
    """

    origin: int
    row_stride: int
    pixel_stride: int
    width: int = 1

    @classmethod
    def packed(cls, box: Box, address: int = 0, width: int = 1) -> StridedView:
        """Just this box, with no gaps, from `address`."""
        _, columns, channels = box.size
        return cls(address, columns * channels * width, channels * width, width).starting_at(
            box.start
        )

    @property
    def strides(self) -> Shape:
        return self.row_stride, self.pixel_stride, self.width

    def at(self, index: Shape) -> int:
        """The address of an element."""
        row, column, channel = index
        pixel = self.origin + row * self.row_stride + column * self.pixel_stride
        return pixel + channel * self.width

    def moved(self, elements: int) -> StridedView:
        """The same layout, that many elements further on."""
        return StridedView(self.origin + elements, self.row_stride, self.pixel_stride, self.width)

    def seen_from(self, index: Shape) -> StridedView:
        """The same elements, with this one as (0, 0, 0)."""
        return replace(self, origin=self.at(index))

    def starting_at(self, index: Shape) -> StridedView:
        """The inverse of `seen_from`: what was (0, 0, 0) gets this index."""
        return self.moved(self.origin - self.at(index))

    def transposed(self) -> StridedView:
        """The same elements with rows and columns swapped."""
        return StridedView(self.origin, self.pixel_stride, self.row_stride, self.width)

    def footprint(self, box: Box) -> Footprint:
        """The addresses of a box's elements."""
        size = with_axis(box.size, CHANNELS, box.size[CHANNELS] * self.width)
        return Footprint(self.at(box.start), size, (self.row_stride, self.pixel_stride, 1))


@dataclass(frozen=True, kw_only=True)
class QuadView(StridedView):
    """One strip of channels, with each 2 x 2 pixels in one line of the activation memory.

    A line has the left pixels and then the right ones, each with the top one first. `at` is right
    for the top rows. A bottom row is stored `stagger` further on than it says.
    """

    top: int  # one of the top rows

    @classmethod
    def of(cls, first: Shape, quads_in_row: int, lanes: int, address: int) -> QuadView:
        """With the element `first` at the start of the line at `address`."""
        view = cls(0, quads_in_row * 2 * lanes, 2 * lanes, top=first[ROWS])
        return view.moved(address - view.at(first))

    @property
    def stagger(self) -> int:
        return self.pixel_stride // 2 - self.row_stride

    def moved(self, elements: int) -> QuadView:
        return replace(self, origin=self.origin + elements)

    def is_bottom(self, row: int) -> bool:
        """Whether the row has the bottom pixels of its quads."""
        return (row - self.top) % 2 == 1

    def footprint(self, box: Box) -> Footprint:
        """With the other row of each quad that it touches."""
        (rows, columns, channels), above = box.size, self.is_bottom(box.start[ROWS])
        size = (above + rows + 1) // 2, 2 * columns, channels
        strides = 2 * self.row_stride, self.pixel_stride // 2, 1
        return Footprint(self.at(box.start) - above * self.row_stride, size, strides)


@dataclass(eq=False)
class Buffer:
    """The storage of one or more tensors. It is stored on chip, in external memory, or both."""

    size: int  # in the memory's elements, like `data`
    region: Region = Region.WORK
    data: Integers | None = None
    local: int | None = None  # an address in the activation memory
    external: int | None = None  # elements from the start of the region
    in_tiles: bool = False  # it is never stored whole: each tile of a chain makes its own part
    is_scratch: bool = False  # it holds nothing from one tile to the next
    is_indexed: bool = False  # indexed loads read it, so it stays in external memory
    overwrites: Buffer | None = None  # a state, whose place in external memory it has

    @property
    def is_given(self) -> bool:
        """It is in external memory before the sample starts."""
        return self.region == Region.INPUTS or self.data is not None


@dataclass(frozen=True)
class Operand:
    """A tensor in a buffer. `view` counts from the buffer's start."""

    buffer: Buffer
    shape: Shape
    view: StridedView

    @classmethod
    def fresh(
        cls,
        shape: Shape,
        region: Region = Region.WORK,
        data: Integers | None = None,
        width: int = 1,
    ) -> Operand:
        """A tensor that fills a new buffer."""
        if data is not None and width > 1:
            data = data.astype(f"<i{width}", order="C").view("i1")
        view = StridedView.packed(Box.whole(shape), width=width)
        return cls(Buffer(prod(shape) * width, region, data), shape, view)

    @property
    def width(self) -> int:
        return self.view.width

    @property
    def is_whole_buffer(self) -> bool:
        return prod(self.shape) * self.width == self.buffer.size

    def reshaped(self, shape: Shape) -> Operand:
        """The same buffer under another shape."""
        assert self.is_whole_buffer
        return Operand(self.buffer, shape, StridedView.packed(Box.whole(shape), width=self.width))

    def transposed(self) -> Operand:
        """With rows and columns swapped."""
        return Operand(self.buffer, _swapped(self.shape), self.view.transposed())

    def part(self, box: Box) -> Operand:
        """A box of the tensor, in the same buffer."""
        return Operand(self.buffer, box.size, self.view.seen_from(box.start))
