"""The first position along an axis that holds the largest value."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from goldgate.golden.graph import INT32, Format, Layer
from goldgate.golden.ops.softmax import ArgMax

from ..float_graph import Scale
from ..views import TensorView
from .registry import (
    float_form,
    onnx_import,
    preset_scale,
    quantization_rule,
    tflite_export,
    tflite_import,
)

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..quantization.lowering import Lowering
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


@float_form.register(ArgMax)
def _float_form(layer: ArgMax, out: FloatWriter, x: str) -> str:
    return out.node("ArgMax", x, axis=1)


@preset_scale.register(ArgMax)
def _preset_scale(layer: ArgMax, step: float, format: Format) -> Scale:
    return 1.0, 0


@quantization_rule.register(ArgMax)
def _quantized(layer: ArgMax, to: Lowering) -> Layer:
    to.tensor(layer.output, INT32)
    return replace(layer, **to.tensors_of(layer))


@onnx_import("ArgMax")
def _from_onnx(node: OnnxNode) -> TensorView:
    node.require("select_last_index", 0)
    node.settled("keepdims")
    axis = node.attribute("axis", 0)
    result = node.builder.along_channels(ArgMax, node.source, axis, channels=1)
    return result.reshaped(node.shape())


@tflite_import("ARG_MAX")
def _from_tflite(node: TfliteNode) -> TensorView:
    (axis,) = node.integers(1, count=1)
    return node.builder.along_channels(ArgMax, node.source, node.axis(axis), channels=1)


@tflite_export.register(ArgMax)
def _to_tflite(layer: ArgMax, out: Exporter, x: int) -> int:
    return out.argmax(x)
