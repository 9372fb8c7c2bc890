"""Transposes that move the channels: each block is a weight tile, which an identity reads out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from goldgate.golden.graph import Shape

from .geometry import Geometry
from .instructions import Instruction
from .kernel import Kernel
from .product import Product
from .views import CHANNELS, Box, Operand, StridedView, triple, with_axis

FEWEST_CODES = 48  # in a block, below which copying them one by one is as fast


def identity(geometry: Geometry) -> Operand:
    """The second input of a `TransposeKernel`."""
    rows = geometry.rows
    return Operand.fresh((1, rows, rows), data=np.eye(rows, dtype=np.int8)[None])


def blocks_pay(source: Operand, axes: Shape, geometry: Geometry) -> bool:
    """Whether a `TransposeKernel` can run this transpose, and is faster than a plain copy."""
    block = min(source.shape[CHANNELS], geometry.rows) * min(source.shape[axes[2]], geometry.cols)
    can_run = geometry.matmul and source.width == 1 and axes[CHANNELS] != CHANNELS
    return bool(can_run and block >= FEWEST_CODES)


@dataclass(eq=False, kw_only=True)
class TransposeKernel(Kernel):
    """Output axis a is axis `axes[a]` of the first input, whose channels become rows or columns."""

    axes: Shape

    def needs(self, box: Box) -> list[Box]:
        back = np.argsort(self.axes)
        return [
            Box(*(triple(np.take(each, back)) for each in box)),
            Box.whole(self.inputs[1].shape),
        ]

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        (source, ones), along = sources, self.axes.index(CHANNELS)
        other, channels = 1 - along, box.size[CHANNELS]
        for part in box.pieces(with_axis(box.size, along, self.geometry.rows)):
            count, depth = part.size[other], part.size[along]
            steps = source.strides[self.axes[other]], source.strides[self.axes[CHANNELS]]
            views = [
                StridedView(ones.origin, 0, ones.pixel_stride),
                StridedView(source.at(self.needs(part)[0].start), *steps),
            ]
            strides = target.strides[other], target.strides[along], target.width
            placed = StridedView(target.at(part.start), *strides)
            product = Product(
                geometry=self.geometry,
                layer=self.layer,
                inputs=(
                    Operand.fresh((count, depth, depth)),
                    Operand.fresh((count, channels, depth)),
                ),
                output=self.output,
                region=Box.whole((count, depth, channels)),
                finish=self.finish,
                zero_points=(0, 0),
                transposed=True,
            )
            yield from product.emit(product.region, views, placed)
