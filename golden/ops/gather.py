"""Rows of a table that an input's integers pick, as in an embedding."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..graph import INT32, Integers, Layer, Tensor
from ..schema import stored


@stored("gather", "positions")
@dataclass(frozen=True, eq=False, kw_only=True)
class Gather(Layer):
    """Output pixel `i` is the table's pixel number `indices.flat[positions[i]]`.

    The table has a height of 1, and may be a constant. An index outside it takes its last pixel.
    """

    positions: Integers

    @property
    def table(self) -> Tensor:
        return self.inputs[0]

    @property
    def indices(self) -> Tensor:
        return self.inputs[1]

    def compute(self, *inputs: Integers) -> Integers:
        table, indices = inputs
        picked = indices.reshape(len(indices), -1)[:, self.positions].astype(np.uint32)
        samples = np.arange(len(indices))[:, None] % len(table)
        rows: Integers = table[samples, 0, np.minimum(picked, table.shape[2] - 1)]
        return rows.reshape(len(indices), *self.output.shape)

    def check(self) -> None:
        self.require(len(self.inputs) == 2, "have a table and indices")
        (height, width, channels), positions = self.output.shape, self.positions
        self.require(self.indices.format == INT32, "have int32 indices")
        self.require(self.output.format == self.table.format, "keep its table's format")
        self.require(self.table.shape[::2] == (1, channels), "have a row for a table")
        self.require(positions.shape == (height * width,), "have an index for each pixel")
        self.require(
            0 <= positions.min() <= positions.max() < self.indices.size, "read its indices"
        )
