"""Assignment to a slice, or to any constant positions: the tensor is cut up and joined again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.graph import Wide

from ...graph_builder import GraphBuilder, Operand, reshaped
from ...quantization.encoding import Encoding
from ...refusal import require
from ...views import TensorView
from ..concat import concat
from ..registry import onnx_import, tflite_import
from ..slice import take

if TYPE_CHECKING:
    from ...onnx.node import OnnxNode
    from ...tflite.node import TfliteNode


def _taken(builder: GraphBuilder, operand: Operand, axis: int, kept: Sequence[int]) -> Operand:
    if isinstance(operand, TensorView):
        return take(builder, operand, {axis: kept})
    return operand.take(kept, axis)


def _joined(
    builder: GraphBuilder, parts: list[Operand], axis: int, scale: Encoding | None
) -> Operand:
    if any(isinstance(part, TensorView) for part in parts):
        return concat(builder, parts, axis, scale)
    return np.concatenate([np.asarray(part) for part in parts], axis)


def _as_view(builder: GraphBuilder, result: Operand, scale: Encoding | None = None) -> TensorView:
    """Constants may have replaced every computed value."""
    if isinstance(result, TensorView):
        return result
    return TensorView.of(builder.constant(result.reshape(1, 1, -1), scale), result.shape)


def assign(
    builder: GraphBuilder,
    whole: Operand,
    picks: Mapping[int, Sequence[int]],
    values: Operand,
    scale: Encoding | None = None,
) -> Operand:
    """`whole` with `values` at the given positions along each axis. `scale` is as in `concat`."""
    picks = {a: kept for a, kept in picks.items() if list(kept) != [*range(whole.shape[a])]}
    if not picks:
        return values
    (axis, kept), *others = picks.items()
    if others:
        values = assign(builder, _taken(builder, whole, axis, kept), dict(others), values, scale)
    size, first = whole.shape[axis], kept[0]
    if list(kept) == [*range(first, first + len(kept))]:
        sides = range(first), range(first + len(kept), size)
        before, after = ([_taken(builder, whole, axis, side)] if side else [] for side in sides)
        return _joined(builder, [*before, values, *after], axis, scale)
    order = np.arange(size)
    order[kept] = size + np.arange(len(kept))
    return _taken(builder, _joined(builder, [whole, values], axis, scale), axis, order.tolist())


def _scatter(builder: GraphBuilder, whole: Operand, places: Wide, values: Operand) -> Operand:
    """`places` are flat positions in `whole`. Unless they make up a grid, both are flattened."""
    indices = np.unravel_index(places, whole.shape)
    picks = {axis: list(dict.fromkeys(along.tolist())) for axis, along in enumerate(indices)}
    shape = [len(kept) for kept in picks.values()]
    if prod(shape) == len(places) and np.array_equal(
        np.ravel_multi_index(np.ix_(*picks.values()), whole.shape).ravel(), places
    ):
        return assign(builder, whole, picks, reshaped(values, shape))
    flat = assign(builder, reshaped(whole, [-1]), {0: places.tolist()}, reshaped(values, [-1]))
    return reshaped(flat, whole.shape)


@onnx_import("ScatterND", "ScatterElements")
def _from_onnx(node: OnnxNode) -> Operand:
    node.require("reduction", "none")
    node.require_one_sample()
    whole, indices = node.operand(0), node.constant(1)
    numbered = np.arange(prod(whole.shape)).reshape(whole.shape)
    if node.kind == "ScatterND":
        places = numbered[tuple(np.moveaxis(indices, -1, 0))]
    else:
        grid = list(np.indices(indices.shape))
        grid[node.attribute("axis", 0)] = indices
        places = numbered[tuple(grid)]
    if not places.size:
        return whole
    return _as_view(node.builder, _scatter(node.builder, whole, places.ravel(), node.operand(2)))


@tflite_import("DYNAMIC_UPDATE_SLICE")
def _from_tflite(node: TfliteNode) -> Operand:
    scale = node.output_scale
    whole, values = (node.view(i) if node.varies(i) else node.as_codes(i, scale) for i in (0, 1))
    room = np.subtract(whole.shape, values.shape) if len(whole.shape) == len(values.shape) else [-1]
    require(min(room) >= 0, f"shape {values.shape} does not fit into shape {whole.shape}")
    starts = np.clip(node.integers(2, count=len(room)), 0, room).tolist()
    picks = {axis: range(start, start + values.shape[axis]) for axis, start in enumerate(starts)}
    return _as_view(node.builder, assign(node.builder, whole, picks, values, scale), scale)
