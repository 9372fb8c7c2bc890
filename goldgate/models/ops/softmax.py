"""Softmax and log-softmax."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.graph import INT8, INT16, Format, Layer, Shape, Tensor
from goldgate.golden.ops.softmax import (
    INT16_SCALE,
    LOG_SCALE,
    SCALE_TOLERANCE,
    WIDE_LOG_STEP,
    LogSoftmax,
    Softmax,
)

from ..graph_builder import GraphBuilder
from ..quantization.encoding import Dictated, Encoding
from ..quantization.integer_constants import tensor_for_range
from ..refusal import Refusal, require
from ..views import TensorView
from .registry import (
    dictated_encodings,
    finest_scale,
    float_form,
    onnx_import,
    tflite_export,
    tflite_import,
)

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..quantization.scaling import Scaling
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


def softmax_output(
    format: Format, name: str, shape: Shape, *, log: bool, step: float = 0.0
) -> Tensor:
    """`step` is the scale of the scores, which a log-softmax keeps if they spread far."""
    if format == INT8 and log:
        fixed, zero_point = LOG_SCALE
        return Tensor(name, shape, step if step > WIDE_LOG_STEP else fixed, zero_point)
    if format == INT8:
        return Tensor(name, shape, 1 / 256, -128)
    return tensor_for_range(format, name, shape, 0, 64 if log else 1)


@float_form.register(Softmax)
def _float_form(layer: Softmax, out: FloatWriter, x: str) -> str:
    return out.node("Softmax", out.node("Mul", x, out.constant(layer.beta)), axis=1)


@float_form.register(LogSoftmax)
def _log_float_form(layer: LogSoftmax, out: FloatWriter, x: str) -> str:
    return out.node("LogSoftmax", x, axis=1)


@dictated_encodings.register(Softmax)
@dictated_encodings.register(LogSoftmax)
def _encodings(layer: Layer, scaling: Scaling) -> Dictated:
    log, format = isinstance(layer, LogSoftmax), scaling.scheme.format_of(layer.source)
    return Dictated(Encoding.of(softmax_output(format, "", layer.output.shape, log=log)))


@finest_scale.register(LogSoftmax)
def _finest_scale(layer: LogSoftmax, steps: Sequence[float], format: Format) -> float:
    return softmax_output(format, "", layer.output.shape, log=True, step=steps[0]).scale


def _along(
    builder: GraphBuilder, layer_type: type[Layer], view: TensorView, axis: int, **fields: float
) -> TensorView:
    """Attention in windows has more axes than a tensor, but its rows are the tensor's own."""
    rows, channels = np.moveaxis(view.index, axis, -1), view.tensor.shape[2]
    many_axes = sum(size > 1 for size in view.shape) > 3
    if many_axes and rows.shape[-1] == channels and (np.diff(rows) == 1).all():
        return builder.each(layer_type, view, **fields)
    return builder.along_channels(layer_type, view, axis, None, **fields)


@onnx_import("Softmax", layer_type=Softmax)
@onnx_import("LogSoftmax", layer_type=LogSoftmax)
def _from_onnx(node: OnnxNode, layer_type: type[Layer]) -> TensorView:
    view = node.source
    if node.probe.opset >= 13:
        return _along(node.builder, layer_type, view, node.axis(node.attribute("axis", -1)))
    axis = node.axis(node.attribute("axis", 1))  # it takes that axis and all after it as one
    rows = view.reshaped((*view.shape[:axis], -1))
    return node.builder.along_channels(layer_type, rows, -1).reshaped(view.shape)


def _require_fixed_scale(node: TfliteNode, *, log: bool) -> None:
    wanted, scale = softmax_output(INT8, "", (1, 1, 1), log=log), node.output_scale
    if scale and scale.format == INT16:
        require(not log, "TFLite Micro has no int16 log-softmax; end the model before it")
        wide = node.tensor(0).dtype == "int16"
        step, zero_point = (INT16_SCALE, 0) if wide else (INT16_SCALE / 2, INT16.lowest)
        wanted = replace(wanted, scale=step, zero_point=zero_point)
    if scale and (
        scale.zero_point != wanted.zero_point
        or abs(scale.scale / wanted.scale - 1) > SCALE_TOLERANCE
    ):
        raise Refusal(f"its output must have scale {wanted.scale}, zero point {wanted.zero_point}")


@tflite_import("SOFTMAX")
def _from_tflite(node: TfliteNode) -> TensorView:
    _require_fixed_scale(node, log=False)
    beta = node.option("Beta")
    require(0 < beta < math.inf, f"its beta of {beta} is not a positive number")
    return _along(node.builder, Softmax, node.source, node.axis(-1), beta=beta)


@tflite_import("LOG_SOFTMAX", "goldgate.WIDE_LOG_SOFTMAX")
def _from_tflite_log(node: TfliteNode) -> TensorView:
    if node.kind == "LOG_SOFTMAX":
        _require_fixed_scale(node, log=True)
    return node.builder.along_channels(LogSoftmax, node.source, node.axis(-1))


def _in_float(out: Exporter, kind: str, x: int, output: Tensor, **options: float) -> int:
    """TFLite's int8 operator has one output scale, so any other takes the float operator."""
    shape = out.shape(x)
    reals = out.operator("DEQUANTIZE", [x], shape, "float32")
    result = out.operator(kind, [reals], shape, "float32", **options)
    return out.operator("QUANTIZE", [result], output)


@tflite_export.register(Softmax)
def _to_tflite(layer: Softmax, out: Exporter, x: int) -> int:
    if not layer.is_tflite_int8:
        return _in_float(out, "SOFTMAX", x, layer.output, Beta=layer.beta)
    return out.operator("SOFTMAX", [x], layer.output, Beta=layer.beta)


@tflite_export.register(LogSoftmax)
def _log_to_tflite(layer: LogSoftmax, out: Exporter, x: int) -> int:
    output = layer.output
    if not layer.is_tflite_int8:
        return _in_float(out, "LOG_SOFTMAX", x, output)
    if output.scale <= WIDE_LOG_STEP:
        return out.operator("LOG_SOFTMAX", [x], output)
    # Each score less the best, plus the best one's logarithm. `tflite/patterns.py` finds this form.
    logs = out.operator("LOG_SOFTMAX", [x], Tensor("", output.shape, *LOG_SCALE))
    one = replace(output, shape=(*output.shape[:2], 1))
    top, best = (
        out.operator("REDUCE_MAX", [row, out.integers([3])], (1, *one.shape), KeepDims=True)
        for row in (x, logs)
    )
    below = out.operator("SUB", [x, top], output, FusedActivationFunction=0)
    inputs = [below, out.operator("QUANTIZE", [best], one)]
    return out.operator("ADD", inputs, output, FusedActivationFunction=0)
