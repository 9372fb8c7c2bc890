"""Unpacks the sparse tensors that TFLite's converter writes for pruned weights."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray


def densified(values: NDArray[Any], shape: tuple[int, ...], sparsity: Any) -> NDArray[Any]:
    """The whole tensor. Raises `ValueError` or `IndexError` if its description is inconsistent.

    Some axes are cut into blocks, whose inner axes come after the tensor's own. All those axes are
    stored in `traversalOrder`, each one either whole or as compressed sparse rows.
    """
    order = [int(axis) for axis in sparsity.traversalOrder]
    blocked = [] if sparsity.blockMap is None else [int(axis) for axis in sparsity.blockMap]
    if sorted(order) != list(range(len(shape) + len(blocked))):
        raise ValueError("a sparse tensor's axes are in no order")
    places = np.zeros((1, 0), np.int64)  # a row for each stored entry, and a column for each level
    for level in sparsity.dimMetadata:
        if level.format == schema.DimensionType.DENSE:
            counts, indices = np.full(len(places), level.denseSize), None
        else:
            counts = np.diff(np.asarray(level.arraySegments.values, np.int64))
            indices = np.asarray(level.arrayIndices.values, np.int64)
        if len(counts) != len(places) or not 0 <= counts.sum() <= prod(shape):
            raise ValueError("a sparse tensor has more entries than places")
        if indices is None:
            indices = np.tile(np.arange(level.denseSize), len(places))
        places = np.column_stack([places.repeat(counts, axis=0), indices])
    along = [places[:, order.index(axis)] for axis in range(len(order))]
    for inner, axis in enumerate(blocked, start=len(shape)):
        size = sparsity.dimMetadata[order.index(inner)].denseSize
        along[axis] = along[axis] * size + along[inner]
    dense = np.zeros(shape, values.dtype)
    dense[tuple(along[: len(shape)])] = values
    return dense
