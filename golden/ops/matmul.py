"""The product of two computed tensors, as in attention.

A tensor holds one matrix for each head. They are stacked along its height, side by side along its
channels, or both: 4 heads of 49 x 16 are 4 x 49 x 16, 1 x 49 x 64 or 2 x 49 x 32. So splitting
tokens into heads, and joining them again, moves no data.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..fixed_point import signed_bits
from ..graph import Integers, Pair, Shape
from ..schema import stored
from .output_stage import Requantized


def matrix_shape(shape: Shape, heads: int) -> Pair:
    """The rows and columns of each matrix in a tensor that holds this many."""
    height, rows, channels = shape
    return rows, channels * height // heads


def split_heads(values: NDArray[Any], heads: int) -> NDArray[Any]:
    """A batch of a tensor's values as samples x heads x rows x columns."""
    count, height, rows, _ = values.shape
    apart = values.reshape(count, height, rows, heads // height, -1).swapaxes(2, 3)
    return apart.reshape(count, heads, rows, -1)


def join_heads(matrices: NDArray[Any], height: int) -> NDArray[Any]:
    """The reverse of `split_heads`, for a tensor of this height."""
    count, _, rows, columns = matrices.shape
    beside = matrices.reshape(count, height, -1, rows, columns).swapaxes(2, 3)
    return beside.reshape(count, height, rows, -1)


@stored("mat_mul", "heads right_heads transposed rescale clamp")
@dataclass(frozen=True, eq=False, kw_only=True)
class MatMul(Requantized):
    """For each head, the rescaled matrix product of the two inputs less their zero points.

    The right matrices are stored `transposed` or not. If there are fewer of them than `heads`,
    neighbouring heads share one.
    """

    heads: int
    right_heads: int
    transposed: bool

    @property
    def depth(self) -> int:
        """Products in each sum."""
        return matrix_shape(self.inputs[0].shape, self.heads)[1]

    def compute(self, *inputs: Integers) -> Integers:
        exact = np.float64 if self.accumulator_bits <= 53 else np.int64  # BLAS is far faster
        left, right = (
            split_heads(codes.astype(exact) - tensor.zero_point, heads)
            for codes, tensor, heads in zip(
                inputs, self.inputs, (self.heads, self.right_heads), strict=True
            )
        )
        right = right.repeat(self.heads // self.right_heads, axis=1)
        sums = left @ (right.swapaxes(2, 3) if self.transposed else right)
        return self.requantize(join_heads(sums, self.output.shape[0]).astype(np.int64))

    def check(self) -> None:
        super().check()
        self.require(len(self.inputs) == 2, "have two inputs")
        counts = self.heads, self.right_heads, self.heads
        self.require(min(counts) > 0 == self.heads % self.right_heads, "share its heads evenly")
        shapes = []
        for tensor, heads in zip((*self.inputs, self.output), counts, strict=True):
            height, _, channels = tensor.shape
            whole = heads % height == 0 and channels * height % heads == 0
            self.require(whole, f"find {heads} matrices in {tensor.name!r}")
            shapes.append(matrix_shape(tensor.shape, heads))
        (rows, depth), right, result = shapes
        wanted = (result[1], depth) if self.transposed else (depth, result[1])
        self.require(right == wanted and result[0] == rows, "have matrices whose sizes agree")
        self.require(len(self.rescale.shift) == 1, "have one rescale")

    @property
    def macs(self) -> int:
        return self.output.size * self.depth

    @property
    def accumulator_bits(self) -> int:
        largest = self.depth * self.inputs[0].largest_centred * self.inputs[1].largest_centred
        return signed_bits(-largest, largest)
