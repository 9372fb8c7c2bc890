"""The sizes that a TFLite graph with a free batch computes itself. The file states them as 1."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..refusal import require
from .file import File, FileOperator

_MOST_SIZES = 64
_ARITHMETIC: dict[str, np.ufunc] = {
    "ADD": np.add,
    "SUB": np.subtract,
    "MUL": np.multiply,
    "FLOOR_DIV": np.floor_divide,
    "MINIMUM": np.minimum,
    "MAXIMUM": np.maximum,
    "LESS": np.less,
    "LOGICAL_AND": np.logical_and,
}


def slices_of(operator: FileOperator, *bounds: list[int]) -> list[slice]:
    """Those of a STRIDED_SLICE, with each axis kept."""
    refused = [name for name in ("EllipsisMask", "NewAxisMask", "Offset") if operator.option(name)]
    require(not refused, "ellipsis_mask, new_axis_mask and offset are not supported")
    alike = len(bounds) == 3 and len(set(map(len, bounds))) == 1
    require(alike and all(bounds[2]), f"{bounds} are no begins, ends and non-zero strides")
    slices = []
    for axis, (begin, end, stride) in enumerate(zip(*bounds, strict=True)):
        from_start, to_end, single = (
            operator.option(f"{name}Mask") >> axis & 1 for name in ("Begin", "End", "ShrinkAxis")
        )
        start = None if from_start else begin
        if single:
            slices.append(slice(start, ((start or 0) + 1) or None))
        else:
            slices.append(slice(start, None if to_end else end, stride))
    return slices


def result_on_sizes(
    operator: FileOperator, first: NDArray[Any], *rest: NDArray[Any]
) -> ArrayLike | None:
    """An operator's result on lists of sizes. None if it is not one that works on such."""
    kind = operator.kind
    if kind in ("PACK", "CONCATENATION"):
        return np.concatenate([first, *rest])
    if kind in ("RESHAPE", "EXPAND_DIMS", "CAST"):
        return first
    if kind == "REDUCE_PROD":
        return int(first.prod())
    if kind == "STRIDED_SLICE":
        slices = slices_of(operator, *(bound.tolist() for bound in rest))
        return first[slices[0]] if len(slices) == 1 else None
    if len(rest) != 1:
        return None
    (second,) = rest
    if kind == "GATHER":
        return first[second] if ((second >= 0) & (second < len(first))).all() else None
    broadcast = len(first) == len(second) or 1 in (len(first), len(second))
    return _ARITHMETIC[kind](first, second) if kind in _ARITHMETIC and broadcast else None


def computed_sizes(file: File, wanted: int) -> list[int]:
    """The values of a tensor that depends on shapes and constants alone."""
    known = {
        index: tensor.data.ravel()
        for index, tensor in enumerate(file.tensors)
        if tensor.data is not None and tensor.data.dtype.kind == "i"
    }
    for operator in file.operators:
        if wanted in known:
            break
        if not (operator.inputs and operator.outputs):
            continue
        if operator.kind == "SHAPE":
            known[operator.outputs[0]] = np.array(file.tensors[operator.inputs[0]].shape, np.int64)
        elif all(index in known and known[index].size <= _MOST_SIZES for index in operator.inputs):
            result = result_on_sizes(operator, *(known[index] for index in operator.inputs))
            if result is not None:
                known[operator.outputs[0]] = np.ravel(result)
    require(wanted in known, "its sizes are known only when it runs; convert it with a batch of 1")
    return [int(size) for size in known[wanted]]
