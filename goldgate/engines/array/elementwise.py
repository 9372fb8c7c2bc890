"""Add, subtract and multiply, which the vector unit runs while the multipliers do other work."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from goldgate.engines.registers.array_isa import VECTOR

from .instructions import Instruction
from .kernel import Kernel, Loop, loop_nests, nest_fields, nest_footprint
from .views import CHANNELS, COLUMNS, ROWS, Box, Operand, StridedView, triple

LONGEST_NEST = VECTOR.fields["outer_last"].highest + 1
FUSED_PIXELS = 128  # the add of the last piece has nothing to hide behind


def _broadcast(operand: Operand, box: Box) -> Box:
    for axis in (ROWS, COLUMNS):
        if operand.shape[axis] == 1:
            box = box.along(axis, 0, 1)
    return box


@dataclass(eq=False, kw_only=True)
class Elementwise(Kernel):
    """Inputs have the output's channels, and its height and width or 1."""

    fields: Mapping[str, int]  # the kind, and the operands' zero points and rescales

    def needs(self, box: Box) -> list[Box]:
        return [_broadcast(operand, box) for operand in self.inputs]

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        views = [*sources, target]
        boxes = [*self.needs(box), box]
        starts = [view.at(part.start) for view, part in zip(views, boxes, strict=True)]
        loops = [
            Loop(
                box.size[axis],
                tuple(
                    view.strides[axis] * (part.size[axis] > 1)
                    for view, part in zip(views, boxes, strict=True)
                ),
            )
            for axis in (ROWS, COLUMNS)
        ]
        # Where all three run on without a gap, vectors may cross from one pixel to the next.
        length = box.size[CHANNELS]
        for axis in (COLUMNS, ROWS):
            if set(loops[axis].steps) == {length}:
                length *= loops[axis].count
                loops[axis] = Loop(1, loops[axis].steps)
        cols = self.geometry.cols
        vectors, rest = divmod(length, cols)
        for first, count, lanes in ((0, vectors, cols), (vectors * cols, int(rest > 0), rest)):
            if count:
                moved = [start + first for start in starts]
                for nest in loop_nests([*loops, Loop(count, (cols,) * 3)], moved, LONGEST_NEST):
                    yield self._vector(*nest, lanes)

    def _vector(self, starts: list[int], outer: Loop, inner: Loop, lanes: int) -> Instruction:
        left, right, output = (
            nest_footprint(side, starts, outer, inner, lanes) for side in range(3)
        )
        fields = {
            **self.fields,
            **nest_fields("left", left),
            **nest_fields("right", right),
            **nest_fields("output", output),
        }
        channels = np.arange(lanes)
        return self.finish.vector(
            self.geometry, self.layer, channels, fields, [output], [left, right]
        )


@dataclass(eq=False, kw_only=True)
class Fused(Kernel):
    """A producer, and an elementwise operator applied in place to each piece that it writes.

    The inputs are the producer's and then the operator's other one. `side` is the producer's
    place among the operator's inputs.
    """

    producer: Kernel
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
        rows, columns, channels = box.pixel_piece(FUSED_PIXELS * geometry.pixels, geometry.pixels)
        channels = channels if channels % geometry.cols else geometry.cols
        size = triple((rows, columns, channels))
        for piece in [box] if self.is_half else box.pieces(size):
            yield from self.producer.emit(piece, sources[:-1], target)
            yield from operator.emit(piece, operands, target)

    def halves(self) -> list[Kernel]:
        halves = self.producer.halves()
        return [halves[0], replace(self, producer=halves[1], is_half=True)] if halves else []
