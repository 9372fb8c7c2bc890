"""The product of two tensors, and the negation of one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from goldgate.golden.graph import Format, Layer, Tensor
from goldgate.golden.ops.elementwise import Multiply

from ..float_graph import UNLIMITED, Limited, Limits
from ..graph_builder import GraphBuilder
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
class FloatMultiply(Limited):
    """An input may be a constant, and may have size 1 along any axis."""


def scaled(
    builder: GraphBuilder, view: TensorView, gain: ArrayLike, limits: Limits = UNLIMITED
) -> TensorView:
    """`view` times a constant."""
    return builder.elementwise(FloatMultiply, view, np.asarray(gain), limits=limits)


@float_form.register(FloatMultiply)
def _float_form(layer: FloatMultiply, out: FloatWriter, *inputs: str) -> str:
    return out.node("Mul", *inputs)


def integer_multiply(
    left: Tensor,
    right: Tensor,
    output: Tensor,
    *,
    name: str,
    limits: Limits = UNLIMITED,
) -> Multiply:
    """The golden layer between scaled tensors."""
    return Multiply(
        name=name,
        inputs=(left, right),
        output=output,
        rescale=rescale_by(left.format, left.scale * right.scale / output.scale),
        clamp=clamp(output, limits),
    )


@quantization_rule.register(FloatMultiply)
def _quantized(layer: FloatMultiply, to: Lowering) -> Layer:
    tensors = map(to.tensor, (*layer.inputs, layer.output))
    return integer_multiply(*tensors, name=layer.name, limits=layer.limits)


@finest_scale.register(FloatMultiply)
def _finest_scale(layer: FloatMultiply, steps: Sequence[float], format: Format) -> float:
    return steps[0] * steps[1]


@onnx_import("Mul")
def _from_onnx(node: OnnxNode) -> TensorView:
    return node.elementwise(FloatMultiply)


@onnx_import("Neg")
def _from_neg(node: OnnxNode) -> TensorView:
    return scaled(node.builder, node.source, -1.0)


@tflite_import("MUL")
def _from_tflite(node: TfliteNode) -> TensorView:
    return node.elementwise(FloatMultiply, limits=node.limits)


@tflite_import("NEG")
def _from_tflite_neg(node: TfliteNode) -> TensorView:
    minus_one = node.output_scale._replace(scale=1.0, zero_point=0) if node.output_scale else None
    return node.builder.elementwise(FloatMultiply, node.source, np.asarray(-1.0), minus_one)


@tflite_export.register(Multiply)
def _to_tflite(layer: Multiply, out: Exporter, *inputs: int) -> int:
    return out.fused("MUL", inputs, layer.output, layer.clamp)
