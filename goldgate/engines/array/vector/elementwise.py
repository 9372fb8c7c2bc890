"""Add, subtract, multiply and copy, which the vector unit runs beside the multipliers."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from goldgate.engines.registers.array_isa import VECTOR, Headroom, VectorKind
from goldgate.golden.fixed_point import Rescale, shift_rescale
from goldgate.golden.ops.elementwise import Add, Multiply

from ..geometry import HEADROOM_BITS
from ..instructions import Instruction
from ..kernel import Kernel, Loop, loop_nests, nest_fields, nest_footprint
from ..views import CHANNELS, COLUMNS, ROWS, Box, Operand, StridedView, triple, with_axis
from ..windows import Windowed

SIDES = ("left", "right")
LONGEST_NEST = VECTOR.fields["outer_last"].highest + 1
FUSED_PIXELS = 128
LAST_PIXELS = 32  # the add of the last piece has nothing to hide behind


def operand_rescale(side: str, rescale: Rescale, surplus: int = 0) -> dict[str, int]:
    """The fields for an operand's rescale, which also undoes `surplus` bits of headroom."""
    shift = 31 - int(rescale.shift[0]) + surplus
    return {f"{side}_multiplier": int(rescale.multiplier[0]), f"{side}_shift": shift}


def add_fields(layer: Add) -> dict[str, int]:
    """The fields of an add or a subtraction. The second also needs a bias of 1."""
    headroom = bisect_left(HEADROOM_BITS, layer.left_shift)
    kind = VectorKind.SUBTRACT if layer.subtract else VectorKind.ADD
    fields = {"kind": int(kind), "headroom": headroom}
    for side, rescale in zip(SIDES, layer.input_rescales, strict=True):
        fields |= operand_rescale(side, rescale, HEADROOM_BITS[headroom] - layer.left_shift)
    return fields


def multiply_fields(layer: Multiply) -> dict[str, int]:
    """A shift is at least 1, so the left factor is shifted up and the product down again."""
    fields = {"kind": int(VectorKind.MULTIPLY), "headroom": int(Headroom.BITS_8)}
    return fields | {"left_shift": 1, "right_shift": 8 + layer.dropped_bits}


COPY_FIELDS = {"kind": int(VectorKind.RESCALE), **operand_rescale("left", shift_rescale(0))}


def _broadcast(operand: Operand, box: Box) -> Box:
    for axis in range(3):
        if operand.shape[axis] == 1:
            box = box.along(axis, 0, 1)
    return box


@dataclass(eq=False, kw_only=True)
class Elementwise(Kernel):
    """One input or two. Along each axis an input has the output's size, or 1."""

    fields: Mapping[str, int]  # the kind, and the operands' zero points and rescales

    def needs(self, box: Box) -> list[Box]:
        return [_broadcast(operand, box) for operand in self.inputs]

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        views = [*sources, target]
        boxes = [*self.needs(box), box]
        starts = np.array([view.at(part.start) for view, part in zip(views, boxes, strict=True)])
        steps = np.array([view.strides for view in views])
        for side, part in enumerate(boxes):
            steps[side] *= np.equal(part.size, box.size)
        lane_steps = steps[:, CHANNELS]
        loops = [Loop(box.size[axis], tuple(steps[:, axis].tolist())) for axis in (ROWS, COLUMNS)]
        # Where all run on without a gap, vectors may cross from one pixel to the next.
        length = box.size[CHANNELS]
        for axis in (COLUMNS, ROWS):
            if length == 1 and loops[axis].count > 1:  # an operand may repeat along this axis
                lane_steps = np.array([view.width for view in views]) * (steps[:, axis] != 0)
            if np.array_equal(steps[:, axis], length * lane_steps):
                length *= loops[axis].count
                loops[axis] = Loop(1, loops[axis].steps)
        cols = self.geometry.cols
        vectors, rest = divmod(length, cols)
        for first, count, lanes in ((0, vectors, cols), (vectors * cols, int(rest > 0), rest)):
            if count:
                moved = (starts + first * lane_steps).tolist()
                along = Loop(count, tuple((cols * lane_steps).tolist()))
                for nest in loop_nests([*loops, along], moved, LONGEST_NEST):
                    yield self._vector(*nest, lanes, views, lane_steps.tolist())

    def _vector(
        self,
        starts: list[int],
        outer: Loop,
        inner: Loop,
        lanes: int,
        views: Sequence[StridedView],
        lane_steps: Sequence[int],
    ) -> Instruction:
        fields, footprints = dict(self.fields), []
        for side, name in enumerate((*SIDES[: len(self.inputs)], "output")):
            elements = (lanes - 1) * lane_steps[side] + views[side].width
            footprints.append(nest_footprint(side, starts, outer, inner, elements))
            fields |= nest_fields(name, footprints[-1])
            fields[f"wide_{name}"] = views[side].width == 2
            if not lane_steps[side]:
                fields[f"repeats_{name}"] = 1
        return self.finish.vector(
            self.geometry, self.layer, np.arange(lanes), fields, footprints[-1:], footprints[:-1]
        )


@dataclass(eq=False, kw_only=True)
class Fused(Kernel):
    """A producer, and an elementwise operator applied in place to each piece that it writes.

    The inputs are the producer's and then the operator's other one. `side` is the producer's
    place among the operator's inputs.
    """

    producer: Windowed
    operator: Elementwise
    side: int
    is_half: bool = False

    @property
    def weight_count(self) -> int:
        return self.producer.weight_count

    @property
    def fits_loops(self) -> bool:
        return self.producer.fits_loops

    def needs(self, box: Box) -> list[Box]:
        return [*self.producer.needs(box), self.operator.needs(box)[1 - self.side]]

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        operator = replace(self.operator, finish=self.finish)
        operands = [sources[-1], target] if self.side else [target, sources[-1]]
        geometry = self.geometry
        rows, columns, channels = box.pixel_piece(FUSED_PIXELS, geometry.pixels)
        first = Box(box.start, (rows, columns, channels))
        if channels % geometry.cols == 0 or (
            self._has_spare_time and not self.producer.packs_pixels(first, sources[0], target)
        ):
            channels = geometry.cols
        size = triple((rows, columns, channels))
        pieces = [box] if self.is_half else list(box.pieces(size))
        while self._is_worth_halving(last := pieces[-1]):
            half = last.size[ROWS] // 2
            pieces[-1:] = last.pieces(with_axis(last.size, ROWS, last.size[ROWS] - half))
        for piece in pieces:
            yield from self.producer.emit(piece, sources[:-1], target)
            yield from operator.emit(piece, operands, target)

    @property
    def _has_spare_time(self) -> bool:
        """The multipliers take longer over a piece than the vector unit does."""
        lanes = self.region.size[CHANNELS] * self.geometry.rows * self.geometry.pixels
        return self.weight_count / lanes > 4

    def _is_worth_halving(self, piece: Box) -> bool:
        """The add of its first half would hide behind the second."""
        rows, columns, _ = piece.size
        return not self.is_half and self._has_spare_time and rows // 2 * columns >= LAST_PIXELS

    def halves(self) -> list[Kernel]:
        halves = self.producer.halves()
        return [halves[0], replace(self, producer=halves[1], is_half=True)] if halves else []
