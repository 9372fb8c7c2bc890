"""The sum or the difference of two tensors, either of which may be a constant."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from goldgate.golden.graph import INT8, Format, Layer, Tensor
from goldgate.golden.ops.elementwise import Add

from ..float_graph import UNLIMITED, Limited, Limits
from ..quantization.integer_constants import clamp, rescale_by
from ..views import TensorView
from .registry import (
    finest_scale,
    float_form,
    onnx_import,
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


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatAdd(Limited):
    """An input may have size 1 along any axis."""

    subtract: bool = False


@float_form.register(FloatAdd)
def _float_form(layer: FloatAdd, out: FloatWriter, *inputs: str) -> str:
    return out.node("Sub" if layer.subtract else "Add", *inputs)


def integer_add(
    left: Tensor,
    right: Tensor,
    output: Tensor,
    *,
    name: str,
    subtract: bool = False,
    limits: Limits = UNLIMITED,
) -> Add:
    """The golden layer between scaled tensors. Both inputs take one scale first."""
    format = left.format
    if format.fraction_bits is None:
        left_shift = 20 if format == right.format == INT8 else 15
        common = 2 * max(left.scale, right.scale)
    else:
        left_shift, common = 0, output.scale
    return Add(
        name=name,
        inputs=(left, right),
        output=output,
        subtract=subtract,
        left_shift=left_shift,
        input_rescales=(
            rescale_by(format, left.scale / common),
            rescale_by(format, right.scale / common),
        ),
        rescale=rescale_by(format, common / (2**left_shift * output.scale)),
        clamp=clamp(output, limits),
    )


@quantization_rule.register(FloatAdd)
def _quantized(layer: FloatAdd, to: Lowering) -> Layer:
    tensors = map(to.tensor, (*layer.inputs, layer.output))
    return integer_add(*tensors, name=layer.name, subtract=layer.subtract, limits=layer.limits)


@finest_scale.register(FloatAdd)
def _finest_scale(layer: FloatAdd, steps: Sequence[float], format: Format) -> float:
    return max(steps) / 2**12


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
