"""Products of two computed tensors: the right one is read as weight tiles, where it is stored."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from goldgate.engines.registers.array_isa import TILE_FETCH, Opcode, TileSource
from goldgate.golden.graph import Pair
from goldgate.golden.ops.matmul import matrix_shape

from .geometry import WORD_BYTES
from .instructions import NO_LIMIT, Instruction
from .kernel import Kernel, nest_fields
from .views import CHANNELS, COLUMNS, ROWS, Box, Footprint, Operand, StridedView, even_piece


def _head(operand: Operand, heads: int, number: int) -> Operand:
    rows, columns = matrix_shape(operand.shape, heads)
    height, beside = divmod(number, heads // operand.shape[ROWS])
    return operand.part(Box((height, 0, beside * columns), (1, rows, columns)))


def head_operands(tensors: Sequence[Operand], counts: Sequence[int]) -> Iterator[list[Operand]]:
    """The two inputs and the output of each `Product` for a `MatMul`, with a row for each head.

    `counts` are the heads in each tensor. One kernel takes them all if they are evenly spaced.
    """
    pairs, heads = list(zip(tensors, counts, strict=True)), counts[0]
    if any(count not in (1, heads) or x.shape[ROWS] not in (1, count) for x, count in pairs):
        for number in range(heads):
            yield [_head(x, count, number * count // heads) for x, count in pairs]
        return
    stacks = []
    for operand, count in pairs:
        rows, columns = matrix_shape(operand.shape, count)
        step = operand.view.row_stride if operand.shape[ROWS] == count else columns * operand.width
        view = replace(operand.view, row_stride=step)
        stacks.append(Operand(operand.buffer, (count, rows, columns), view))
    yield stacks


@dataclass(eq=False, kw_only=True)
class Product(Kernel):
    """`output[h, m, n]` is the sum over k of `(left[h, m, k] - z0) * (right[h, k, n] - z1)`.

    If `transposed`, the right input is `[h, n, k]`. It has 8-bit codes, and one row if all of the
    left input's rows share it. The operands may have any strides, so a head needs no copy.
    """

    zero_points: Pair
    transposed: bool = False

    def needs(self, box: Box) -> list[Box]:
        left, right = (Box.whole(operand.shape) for operand in self.inputs)
        if right.size[ROWS] > 1:
            right = right.along(ROWS, box.start[ROWS], box.size[ROWS])
        axis = COLUMNS if self.transposed else CHANNELS
        return [
            box.along(CHANNELS, 0, left.size[CHANNELS]),
            right.along(axis, box.start[CHANNELS], box.size[CHANNELS]),
        ]

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        geometry = self.geometry
        pixels = even_piece(box.size[COLUMNS], geometry.sum_depth // 2 * geometry.pixels)
        for piece in box.pieces((1, pixels, geometry.cols)):
            results = -(-piece.size[COLUMNS] // geometry.pixels)
            second_lane = piece.size[COLUMNS] - results
            yield self._passes(piece, sources, results, second_lane)
            written = target.footprint(piece)
            walked = Footprint(written.address, (1, results, 1), (0, target.pixel_stride, 1))
            loops = nest_fields("output", walked) | {
                "twin": second_lane > 0,
                "output_twin": second_lane * target.pixel_stride,
            }
            loops |= {"wide_output": 1} if target.width == 2 else {}
            channels = np.array(piece.span(CHANNELS))
            yield self.finish.vector(geometry, self.layer, channels, loops, [written])

    def _passes(
        self, piece: Box, sources: Sequence[StridedView], results: int, second_lane: int
    ) -> Instruction:
        left, right = sources
        reads = [view.footprint(box) for view, box in zip(sources, self.needs(piece), strict=True)]
        segments, last_lane = divmod(reads[0].size[CHANNELS] - 1, self.geometry.rows)
        fields = {
            "opens": 1,
            "closes": 1,
            "wide": left.width == 2,
            "centred": left.width == 2 or self.zero_points[0] != 0,
            "tile_source": TileSource.COLUMNS if self.transposed else TileSource.ROWS,
            "results": results,
            "base": reads[0].address,
            "row_limit": NO_LIMIT,
            "column_limit": NO_LIMIT,
            "inner_last": results - 1,
            "inner_step": left.pixel_stride * (results > 1),
            "segment_last": segments,
            "last_lanes": last_lane + 1,
            "pad": self.zero_points[0],
            "twin_column": second_lane * left.pixel_stride,
        }
        fetch = TILE_FETCH.pack(
            address=reads[1].address,
            stride=right.pixel_stride,
            columns=piece.size[CHANNELS],
            zero_point=self.zero_points[1],
        )
        return Instruction(
            Opcode.MATRIX, self.layer, fields, fetch.to_bytes(WORD_BYTES, "little"), reads
        )
