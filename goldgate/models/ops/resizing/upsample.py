"""Nearest-neighbour resizing and tiling: each output row and column is one of the input's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.fixed_point import round_half_away
from goldgate.golden.ops.movement import Upsample

from ...graph_builder import GraphBuilder, check_size
from ...refusal import require
from ...views import TensorView
from ..registry import Sharing, float_form, onnx_import, shares_scale, tflite_export, tflite_import
from ..slice import take

if TYPE_CHECKING:
    from ...onnx.float_runner import FloatWriter
    from ...onnx.node import OnnxNode
    from ...tflite.export import Exporter
    from ...tflite.node import TfliteNode


shares_scale(Upsample, Sharing.SELECTS)


def tile(builder: GraphBuilder, view: TensorView, shape: Sequence[int]) -> TensorView:
    """The view repeated along each axis until it has `shape`."""
    check_size(shape)
    require(len(shape) >= len(view.shape), f"it cannot make shape {shape} of shape {view.shape}")
    view = view.reshaped((1,) * (len(shape) - len(view.shape)) + view.shape)
    crowded = sum(size > 1 for size in shape) > 3
    sizes: list[int] = []
    picks: list[NDArray[Any]] = []
    for old, new in zip(view.shape, shape, strict=True):
        if crowded and old == 1 and picks:  # upsampling, as Keras writes it
            picks[-1] = picks[-1].repeat(new)
        else:
            sizes.append(old)
            picks.append(np.arange(new) % old)
    positions = {axis: kept.tolist() for axis, kept in enumerate(picks)}
    return take(builder, view.reshaped(sizes), positions).reshaped(shape)


@float_form.register(Upsample)
def _float_form(layer: Upsample, out: FloatWriter, x: str) -> str:
    x = out.node("Gather", x, out.integers(layer.rows), axis=2)
    return out.node("Gather", x, out.integers(layer.columns), axis=3)


@onnx_import("Expand", "Tile")
def _from_tile(node: OnnxNode) -> TensorView:
    return tile(node.builder, node.source, node.shape())


def _nearest_positions(size: int, new_size: int, corners: bool, centres: bool) -> list[int]:
    """The source of each row or column of RESIZE_NEAREST_NEIGHBOR."""
    shorter = int(corners and new_size > 1)
    ratio = np.float32(size - shorter) / np.float32(new_size - shorter)
    exact = (np.arange(new_size, dtype=np.float32) + np.float32(0.5 * centres)) * ratio
    return [min(int(at), size - 1) for at in (round_half_away if corners else np.floor)(exact)]


def tflite_new_size(node: TfliteNode) -> Sequence[int]:
    """The height and width that a resize makes."""
    new = node.computed_sizes(1) if node.output.free else node.output.shape[1:-1]
    require(len(new) == 2, f"its new size, {new}, is no height and width")
    check_size((*new, node.view(0, rank=4).shape[3]))
    return new


@tflite_import("RESIZE_NEAREST_NEIGHBOR")
def _from_tflite(node: TfliteNode) -> TensorView:
    flags = node.option("AlignCorners"), node.option("HalfPixelCenters")
    old, new = node.view(0, rank=4).shape[1:3], tflite_new_size(node)
    picks = {1 + axis: _nearest_positions(old[axis], new[axis], *flags) for axis in (0, 1)}
    return take(node.builder, node.source, picks)


@tflite_import("TILE", "BROADCAST_TO")
def _from_tflite_tile(node: TfliteNode) -> TensorView:
    shape, sizes = node.source.shape, node.computed_sizes(1)
    if node.kind == "TILE":
        require(len(sizes) == len(shape), f"it has {len(sizes)} multiples for shape {shape}")
        sizes = [size * times for size, times in zip(shape, sizes, strict=True)]
    elif node.batch > 1:
        node.require_whole_batch(len(sizes) == len(shape))
        sizes = [1, *sizes[1:]]
    return tile(node.builder, node.source, sizes)


@tflite_export.register(Upsample)
def _to_tflite(layer: Upsample, out: Exporter, x: int) -> int:
    old, new = layer.inputs[0].shape, layer.output.shape
    for corners, centres in ((False, False), (False, True), (True, False)):
        found = [tuple(_nearest_positions(old[a], new[a], corners, centres)) for a in (0, 1)]
        if found == [layer.rows, layer.columns]:
            options: dict[str, Any] = {"AlignCorners": corners, "HalfPixelCenters": centres}
            inputs = [x, out.integers(new[:2])]
            return out.operator("RESIZE_NEAREST_NEIGHBOR", inputs, layer.output, **options)
    return out.with_scale(out.taken(out.taken(x, 1, layer.rows), 2, layer.columns), layer.output)
