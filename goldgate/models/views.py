"""A source model's N-dimensional tensors, as views of height x width x channels ones.

A reshape or a transpose changes only the view. Data moves when a later operator needs it in
another order, and most never do: the transposes that exporters insert cancel here.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.graph import Shape, Tensor

from .refusal import require

Index = NDArray[np.int32]
Layout = tuple[int | None, ...]  # the source's axis that is the height, the width, the channels
Factor = tuple[int, int]  # size and stride


@dataclass(frozen=True, eq=False)
class TensorView:
    """`index` has the source's shape, with a batch of one, and holds positions in `tensor`."""

    tensor: Tensor
    index: Index

    @staticmethod
    def of(tensor: Tensor, shape: Sequence[int] | None = None) -> TensorView:
        """The tensor's values in their own order; by default as NHWC."""
        index = np.arange(tensor.size, dtype=np.int32)
        return TensorView(tensor, index.reshape((1, *tensor.shape) if shape is None else shape))

    @staticmethod
    def laid_out(tensor: Tensor, layout: Layout, rank: int) -> TensorView:
        """The reverse of `in_layout`."""
        placed = [axis for axis in layout if axis is not None]
        order = placed + [axis for axis in range(rank) if axis not in placed]
        sizes = [size for size, axis in zip(tensor.shape, layout, strict=True) if axis is not None]
        view = TensorView.of(tensor, sizes + [1] * (rank - len(sizes)))
        return TensorView(tensor, view.index.transpose(np.argsort(order)))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.index.shape

    def reshaped(self, shape: Sequence[int]) -> TensorView:
        """The same values under another shape, in which one size may be -1."""
        sizes = [size for size in shape if size != -1]
        fits = min(sizes, default=1) > 0 and self.index.size % prod(sizes) == 0
        fits &= len(shape) - len(sizes) == 1 or (prod(sizes), len(sizes)) == (
            self.index.size,
            len(shape),
        )
        require(fits, f"it cannot give shape {tuple(shape)} to a tensor of shape {self.shape}")
        return TensorView(self.tensor, self.index.reshape(shape))

    def stored_order(self) -> list[int]:
        """The axes, from the one with the longest steps in the tensor to the shortest."""
        steps = [
            int(np.moveaxis(self.index, axis, 0)[-1].flat[0]) // max(size - 1, 1)
            for axis, size in enumerate(self.shape)
        ]
        return sorted(range(len(steps)), key=lambda axis: -steps[axis])

    def read(self, values: NDArray[Any]) -> NDArray[Any]:
        """A batch of the tensor's values, each sample in the source's shape."""
        return values.reshape(len(values), self.tensor.size)[:, self.index]

    def stored(self, values: NDArray[Any]) -> NDArray[Any]:
        """The reverse of `read`, for a view that is as large as its tensor."""
        count, order = len(values), self.stored_order()
        if in_order(self.index.transpose(order)):  # the usual case, which needs no copy
            placed = values.reshape(count, *self.shape).transpose(0, *(axis + 1 for axis in order))
        else:
            placed = np.zeros((count, self.tensor.size), values.dtype)
            placed[:, self.index.ravel()] = values.reshape(count, -1)
        return placed.reshape(count, *self.tensor.shape)


def shape_in(layout: Layout, shape: Sequence[int]) -> Shape:
    """The height, width and channels of a tensor that holds `shape` in this layout."""
    height, width, channels = (1 if axis is None else int(shape[axis]) for axis in layout)
    return height, width, channels


def in_layout(array: NDArray[Any], layout: Layout) -> NDArray[Any]:
    """`array` as height x width x channels. The axes that `layout` leaves out have size 1."""
    placed = [axis for axis in layout if axis is not None]
    return np.moveaxis(array, placed, range(len(placed))).reshape(shape_in(layout, array.shape))


def interleaved(images: Index, block: Sequence[int]) -> Index:
    """One NHWC image from as many as a block has pixels: batch to space."""
    _, height, width, channels = images.shape
    blocks = images.reshape(*block, height, width, channels).transpose(2, 0, 3, 1, 4)
    return blocks.reshape(1, height * block[0], width * block[1], channels)


def separated(image: Index, block: Sequence[int]) -> Index:
    """The reverse: space to batch."""
    _, height, width, channels = image.shape
    blocks = image.reshape(height // block[0], block[0], width // block[1], block[1], channels)
    return blocks.transpose(1, 3, 0, 2, 4).reshape(-1, *blocks.shape[::2])


def in_order(index: Index) -> bool:
    """Whether a view reads its tensor from the first value to the last."""
    return bool((np.diff(index.ravel()) == 1).all())


def factors(index: Index) -> tuple[Factor, ...] | None:
    """The nested loops, outermost first, that visit a permutation; None if no loops do."""
    found: list[Factor] = []
    rest = index.ravel()
    while len(rest) > 1:
        steady = np.diff(rest) == rest[1]
        size = len(rest) if steady.all() else int(steady.argmin()) + 1
        if size == 1 or len(rest) % size:
            return None
        blocks = rest.reshape(-1, size)
        if (blocks - blocks[:, :1] != blocks[0]).any():
            return None
        found.insert(0, (size, int(rest[1])))
        rest = blocks[:, 0]
    return tuple(found)


def without_repeats(values: NDArray[Any]) -> NDArray[Any]:
    """`values` with each axis along which they do not change cut to size 1."""
    for axis in range(values.ndim):
        first = values.take([0], axis)
        if (values == first).all():
            values = first
    return values
