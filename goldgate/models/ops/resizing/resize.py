"""Resizing: ONNX's Resize in all its modes, and TFLite's RESIZE_BILINEAR."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from goldgate.golden.graph import Tensor
from goldgate.golden.ops.resampling import Resample, Taps

from ...float_graph import Reals
from ...graph_builder import check_size
from ...refusal import require
from ...views import TensorView
from ..registry import onnx_import, tflite_export, tflite_import
from .resample import FloatResample, RealTaps, resample
from .upsample import tflite_new_size

if TYPE_CHECKING:
    from ...onnx.node import OnnxNode
    from ...tflite.export import Exporter
    from ...tflite.node import TfliteNode

_ONE = 1 << 10  # in the coordinates of TFLite's integer kernel
_FLAGS = [(False, True), (False, False), (True, False)]  # align corners, half-pixel centres


def _observed_taps(node: OnnxNode, axis: int) -> RealTaps:
    """The node itself, run on inputs that vary along one axis, shows its weights in any mode."""
    shape, count = node.probe.values[node.proto.input[0]].shape, node.shape()[axis]
    size = shape[axis]

    def response(line: Reals) -> Reals:
        along = line.astype(np.float32).reshape(-1, *[1] * (len(shape) - 1 - axis))
        result = np.moveaxis(node.run_on(np.broadcast_to(along, shape).copy()), axis, -1)
        return result.reshape(-1, result.shape[-1])[0, :count].astype(np.float64)

    # No output has two taps this far apart, so one run can try every width-th input.
    width, places = min(size, 4 * -(-size // count) + 4), np.arange(size)
    combs = np.array([response(places % width == tooth) for tooth in range(width)])
    centres = np.rint(response(places.astype(np.float64))).astype(np.int64)
    starts = np.clip(centres - width // 2, 0, size - width)
    weights = combs[(starts[:, None] + np.arange(width)) % width, np.arange(count)[:, None]]
    return RealTaps(starts, np.where(np.abs(weights) < 1e-6, 0, weights))


@onnx_import("Resize", "Upsample")
def _from_onnx(node: OnnxNode) -> TensorView:
    node.settled(*node.unread)
    check_size(node.shape())
    shape = node.probe.values[node.proto.input[0]].shape
    zeros, ones = (node.run_on(np.full(shape, value, np.float32)) for value in (0, 1))
    require(not zeros.any() and np.allclose(ones, 1, atol=1e-4), "it reaches outside its input")
    sizes = zip(node.source.shape, node.shape(), strict=True)
    taps = {axis: _observed_taps(node, axis) for axis, pair in enumerate(sizes) if max(pair) > 1}
    return resample(node.builder, node.source, taps)


def bilinear_taps(size: int, new_size: int, corners: bool, centres: bool, whole: bool) -> RealTaps:
    """TFLite's. With `whole`, those of its integer kernel, which rounds the ratio of the sizes."""
    shorter = int(corners and new_size > 1)
    ratio = (size - shorter) / (new_size - shorter)
    first = (ratio - 1) / 2
    if whole:
        steps = (_ONE * (size - shorter) + (new_size - shorter) // 2) // (new_size - shorter)
        ratio, first = steps / _ONE, (steps // 2 - _ONE // 2) / _ONE
    places = np.clip(np.arange(new_size) * ratio + centres * first, 0, size - 1)
    starts = np.minimum(places.astype(np.int64), max(size - 2, 0))
    return RealTaps(starts, np.column_stack([1 - (places - starts), places - starts])).trimmed()


@tflite_import("RESIZE_BILINEAR")
def _from_tflite(node: TfliteNode) -> TensorView:
    builder, flags = node.builder, (node.option("AlignCorners"), node.option("HalfPixelCenters"))
    require(not all(flags), "align_corners and half_pixel_centers exclude each other")
    sizes = zip(node.view(0, rank=4).shape[1:3], tflite_new_size(node), strict=True)
    quantized, known = node.scale(0) is not None, len(builder.layers)
    taps = {a: bilinear_taps(*pair, *flags, quantized) for a, pair in enumerate(sizes, start=1)}
    result = resample(builder, node.source, taps)
    if quantized and sum(isinstance(x, FloatResample) for x in builder.layers[known:]) > 1:
        builder.within_a_step(result.tensor, "its weights are so fine that each axis takes a pass")
    return result


def _alike(first: Taps, second: Taps) -> bool:
    same_starts = np.array_equal(first.starts, second.starts)
    return same_starts and np.array_equal(first.weights, second.weights)


def _in_float(layer: Resample, out: Exporter, x: int) -> int:
    """float32 holds the sums of raw codes exactly. `tflite/patterns.py` finds this form."""
    (height, width, channels), (rows, columns, _) = layer.source.shape, layer.output.shape
    plain: dict[str, Any] = {"dtype": "float32", "FusedActivationFunction": 0}

    def summed(x: int, axis: int, taps: Taps) -> int:
        shape = out.shape(x)
        shape[axis : axis + 1] = taps.weights.shape
        places = out.integers(taps.starts[:, None] + np.arange(taps.weights.shape[1]))
        x = out.operator("GATHER", [x, places], shape, "float32", Axis=axis)
        x = out.operator("MUL", [x, out.reals(taps.weights[..., None])], shape, **plain)
        del shape[axis + 1]
        return out.operator("SUM", [x, out.integers([axis + 1])], shape, "float32", KeepDims=False)

    def reshaped(x: int, *shape: int, dtype: str = "float32") -> int:
        return out.operator("RESHAPE", [x, out.integers(shape)], shape, dtype)

    x = reshaped(x, height, width * channels, dtype="int8")
    out.file.tensors[x].scales, out.file.tensors[x].zero_points = [1.0], [0]
    x = summed(out.operator("DEQUANTIZE", [x], out.shape(x), "float32"), 0, layer.rows)
    x = summed(reshaped(x, rows, width, channels), 1, layer.columns)
    totals = out.reals(np.outer(layer.rows.totals, layer.columns.totals)[None, ..., None])
    x = out.operator("DIV", [x, totals], (1, rows, columns, channels), **plain)
    x = out.operator("QUANTIZE", [x], Tensor("", layer.output.shape, 1.0))
    return out.operator("RESHAPE", [x, out.integers(out.shape(x))], layer.output)


@tflite_import("goldgate.RESAMPLE")
def _from_sums(node: TfliteNode) -> TensorView:
    source = node.builder.image(node.source)
    rows, columns = (
        Taps(node.data(at)[:, 0].astype(np.int64), node.data(at + 1)[..., 0].astype(np.int64))
        for at in (1, 3)
    )
    shape = len(rows.starts), len(columns.starts), source.shape[2]
    return TensorView.of(node.builder.add(Resample, [source], shape, rows=rows, columns=columns))


@tflite_export.register(Resample)
def _to_tflite(layer: Resample, out: Exporter, x: int) -> int:
    old, new = layer.source.shape, layer.output.shape
    for corners, centres in _FLAGS:
        found = (bilinear_taps(old[a], new[a], corners, centres, True).whole() for a in (0, 1))
        if all(map(_alike, found, (layer.rows, layer.columns))):
            options: dict[str, Any] = {"AlignCorners": corners, "HalfPixelCenters": centres}
            inputs = [x, out.integers(new[:2])]
            return out.operator("RESIZE_BILINEAR", inputs, layer.output, **options)
    return _in_float(layer, out, x)
