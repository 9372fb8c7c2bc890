"""The sum or the difference of two tensors, either of which may be a constant."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from goldgate.golden.ops.elementwise import Add

from ..float_graph import Limited
from ..views import TensorView
from .registry import float_form, onnx_import, tflite_export, tflite_import

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatAdd(Limited):
    """An input may have size 1 along any axis."""

    subtract: bool = False


@float_form.register(FloatAdd)
def _float_form(layer: FloatAdd, out: FloatWriter, *inputs: str) -> str:
    return out.node("Sub" if layer.subtract else "Add", *inputs)


@onnx_import("Add", "Sum", subtract=False)
@onnx_import("Sub", subtract=True)
def _from_onnx(node: OnnxNode, subtract: bool) -> TensorView:
    return node.elementwise(FloatAdd, subtract=subtract)


@tflite_import("ADD", subtract=False)
@tflite_import("SUB", subtract=True)
def _from_tflite(node: TfliteNode, subtract: bool) -> TensorView:
    return node.elementwise(FloatAdd, subtract=subtract, limits=node.limits)


@tflite_export.register(Add)
def _to_tflite(layer: Add, out: Exporter, *inputs: int) -> int:
    return out.fused("SUB" if layer.subtract else "ADD", inputs, layer.output, layer.clamp)
