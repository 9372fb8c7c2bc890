"""The first position along an axis that holds the largest value."""

from __future__ import annotations

from typing import TYPE_CHECKING

from goldgate.golden.ops.softmax import ArgMax

from ..quantization.encoding import INDEX, Dictated
from ..views import TensorView
from .multiply import scaled
from .registry import dictated_encodings, float_form, onnx_import, tflite_export, tflite_import

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..quantization.scaling import Scaling
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


@float_form.register(ArgMax)
def _float_form(layer: ArgMax, out: FloatWriter, x: str) -> str:
    return out.node("ArgMax", x, axis=1)


@dictated_encodings.register(ArgMax)
def _encodings(layer: ArgMax, scaling: Scaling) -> Dictated:
    return Dictated(INDEX)


@onnx_import("ArgMax", "ArgMin")
def _from_onnx(node: OnnxNode) -> TensorView:
    node.require("select_last_index", 0)
    node.settled("keepdims")
    axis = node.attribute("axis", 0)
    view = node.source if node.kind == "ArgMax" else scaled(node.builder, node.source, -1.0)
    result = node.builder.along_channels(ArgMax, view, axis, channels=1)
    return result.reshaped(node.shape())


@tflite_import("ARG_MAX")
def _from_tflite(node: TfliteNode) -> TensorView:
    (axis,) = node.integers(1, count=1)
    return node.builder.along_channels(ArgMax, node.source, node.axis(axis), channels=1)


@tflite_export.register(ArgMax)
def _to_tflite(layer: ArgMax, out: Exporter, x: int) -> int:
    return out.argmax(x)
