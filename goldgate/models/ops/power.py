"""Powers, roots and division: products where that is exact, and otherwise tables."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..float_graph import UNLIMITED, Limits
from ..graph_builder import GraphBuilder, Operand
from ..refusal import require
from ..views import TensorView
from .add import FloatAdd
from .function import Function
from .lookup import tflite_table
from .multiply import FloatMultiply, scaled
from .registry import float_form, onnx_import, tflite_import

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..tflite.node import TfliteNode


@dataclass(frozen=True, eq=False, kw_only=True)
class Power(Function):
    """Its input to a constant power."""

    operator: str = "Pow"
    exponent: float


@float_form.register(Power)
def _float_form(layer: Power, out: FloatWriter, x: str) -> str:
    return out.node("Pow", x, out.constant(layer.exponent))


def power(builder: GraphBuilder, base: Operand, exponent: Operand) -> TensorView:
    """One of the two is a single number."""
    if isinstance(exponent, TensorView):
        positive = not isinstance(base, TensorView) and base.min() > 0
        require(positive, "a computed exponent needs a constant, positive base")
        logarithm = scaled(builder, exponent, np.log(np.asarray(base, float)))
        return builder.each(Function, logarithm, operator="Exp")
    (view,), powers = builder.views_among([base]), np.unique(exponent).tolist()
    require(len(powers) == 1 and np.isfinite(powers[0]), "it must have one finite exponent")
    if powers[0] not in (1, 2, 3):
        return builder.each(Power, view, exponent=float(powers[0]))
    result = view
    for _ in range(1, int(powers[0])):
        result = builder.elementwise(FloatMultiply, result, view)
    return result


def divide(
    builder: GraphBuilder, dividend: Operand, divisor: Operand, limits: Limits = UNLIMITED
) -> TensorView:
    """The product with the divisor's reciprocal."""
    if isinstance(divisor, TensorView):
        inverse: Operand = builder.each(Power, divisor, exponent=-1.0)
    else:
        inverse = 1 / divisor.astype(float)
    return builder.elementwise(FloatMultiply, dividend, inverse, limits=limits)


@onnx_import("Div")
def _from_div(node: OnnxNode) -> TensorView:
    real = node.probe.type_of(node.proto.output[0]).startswith("float")
    require(real, "it divides integers; cast them to float first")
    return divide(node.builder, node.operand(0), node.operand(1))


@onnx_import("Pow")
def _from_pow(node: OnnxNode) -> TensorView:
    return power(node.builder, *node.operands)


@onnx_import("Sqrt", exponent=0.5)
@onnx_import("Reciprocal", exponent=-1.0)
def _from_root(node: OnnxNode, exponent: float) -> TensorView:
    return node.builder.each(Power, node.source, exponent=exponent)


@tflite_import("DIV")
def _from_tflite_div(node: TfliteNode) -> TensorView:
    require(not node.output_scale, "int8 division is not supported; multiply by the reciprocal")
    return divide(node.builder, node.operand(0), node.operand(1), node.limits)


@tflite_import("POW")
def _from_tflite_pow(node: TfliteNode) -> TensorView:
    node.require_float()
    return power(node.builder, node.operand(0), node.operand(1))


@tflite_import("SQRT", exponent=0.5)
@tflite_import("RSQRT", exponent=-0.5)
@tflite_import("SQUARE", exponent=2.0)
def _from_tflite_root(node: TfliteNode, exponent: float) -> TensorView:
    if node.kind == "RSQRT" and node.output.dtype == "int8":
        return tflite_table(node)
    return node.builder.each(Power, node.source, exponent=exponent)


@tflite_import("SQUARED_DIFFERENCE")
def _from_squared_difference(node: TfliteNode) -> TensorView:
    node.require_float()
    difference = node.elementwise(FloatAdd, subtract=True)
    return node.builder.elementwise(FloatMultiply, difference, difference)
