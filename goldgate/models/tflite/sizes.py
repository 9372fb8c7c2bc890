"""The sizes that a TFLite graph with a free batch computes itself. The file states them as 1."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..graph_builder import Refusal
from .file import File, FileOperator

_MOST_SIZES = 64


def slices_of(operator: FileOperator, *bounds: list[int]) -> list[slice]:
    """Those of a STRIDED_SLICE, with each axis kept."""
    options = operator.options
    if options.get("EllipsisMask") or options.get("NewAxisMask") or options.get("Offset"):
        raise Refusal("ellipsis_mask, new_axis_mask and offset are not supported")
    slices = []
    for axis, (begin, end, stride) in enumerate(zip(*bounds, strict=True)):
        from_start, to_end, single = (
            options.get(f"{name}Mask", 0) >> axis & 1 for name in ("Begin", "End", "ShrinkAxis")
        )
        start = None if from_start else begin
        if single:
            slices.append(slice(start, ((start or 0) + 1) or None))
        else:
            slices.append(slice(start, None if to_end else end, stride))
    return slices


def _sliced(operator: FileOperator, sizes: NDArray[Any], *bounds: NDArray[Any]) -> ArrayLike:
    return sizes[tuple(slices_of(operator, *(bound.tolist() for bound in bounds)))]


_ARITHMETIC: dict[str, Callable[..., ArrayLike]] = {
    "STRIDED_SLICE": _sliced,
    "GATHER": lambda _, sizes, picks: sizes[picks],
    "REDUCE_PROD": lambda _, sizes, axes: sizes.prod(),
    "ADD": lambda _, left, right: left + right,
    "SUB": lambda _, left, right: left - right,
    "MUL": lambda _, left, right: left * right,
    "FLOOR_DIV": lambda _, left, right: left // right,
    **dict.fromkeys(("PACK", "CONCATENATION"), lambda _, *parts: np.concatenate(parts)),
    **dict.fromkeys(("RESHAPE", "EXPAND_DIMS", "CAST"), lambda _, sizes, *shape: sizes),
}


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
        if operator.kind == "SHAPE":
            known[operator.outputs[0]] = np.array(file.tensors[operator.inputs[0]].shape)
        elif operator.kind in _ARITHMETIC and all(
            index in known and known[index].size <= _MOST_SIZES for index in operator.inputs
        ):
            result = _ARITHMETIC[operator.kind](operator, *map(known.get, operator.inputs))
            known[operator.outputs[0]] = np.ravel(result)
    if wanted not in known:
        raise Refusal("its sizes are known only when it runs; convert it with a batch of 1")
    return [int(size) for size in known[wanted]]
