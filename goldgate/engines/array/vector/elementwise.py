"""Add, subtract, multiply and copy, which the vector unit runs beside the multipliers."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from goldgate.engines.registers.array_isa import VECTOR, Headroom, VectorKind
from goldgate.golden.fixed_point import Rescale, shift_rescale
from goldgate.golden.graph import Shape
from goldgate.golden.ops.elementwise import Add, Multiply

from ..geometry import HEADROOM_BITS
from ..instructions import Instruction
from ..kernel import Finish, Kernel, Loop, loop_nests, nest_fields, nest_footprint
from ..views import CHANNELS, COLUMNS, ROWS, Box, Operand, StridedView

SIDES = ("left", "right")
LONGEST_NEST = VECTOR.fields["outer_last"].highest + 1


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
_UNSCALED = operand_rescale("left", shift_rescale(0)) | operand_rescale("right", shift_rescale(0))
EXACT_ADD = _UNSCALED | {"kind": int(VectorKind.ADD)}
EXACT_SUBTRACT = _UNSCALED | {"kind": int(VectorKind.SUBTRACT)}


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


def on_views(
    like: Kernel,
    size: Shape,
    sources: Sequence[StridedView],
    target: StridedView,
    fields: Mapping[str, int],
    finish: Finish | None = None,
) -> Iterator[Instruction]:
    """An operator for the layer of `like`, on boxes of this size at the views' origins.

    With no `finish`, its results are left as they are.
    """
    operand = Operand(like.output.buffer, size, target)  # only its shape is used
    return Elementwise(
        geometry=like.geometry,
        layer=like.layer,
        inputs=(operand,) * len(sources),
        output=operand,
        region=Box.whole(size),
        finish=finish or Finish(like.geometry.code_range(target.width)),
        fields=fields,
    ).emit(Box.whole(size), sources, target)
