"""Powers, roots and division: products where that is exact, and otherwise tables."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.fixed_point import double_rescale
from goldgate.golden.graph import INT8, INT16, Layer, Tensor
from goldgate.golden.ops.elementwise import Add

from ..float_graph import UNLIMITED, Limits
from ..graph_builder import GraphBuilder, Operand
from ..refusal import require
from ..views import TensorView
from .add import FloatAdd
from .function import Function
from .lookup import tflite_table
from .multiply import FloatMultiply, integer_multiply, scaled
from .registry import float_form, onnx_import, quantization_rule, tflite_import

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..quantization.lowering import Lowering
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


@dataclass(frozen=True, eq=False, kw_only=True)
class SquaredDifference(Layer):
    """One of a quantized file, where the difference is int16 and has no scale in the file."""


@float_form.register(SquaredDifference)
def _squared_difference_float_form(layer: SquaredDifference, out: FloatWriter, *inputs: str) -> str:
    difference = out.node("Sub", *inputs)
    return out.node("Mul", difference, difference)


@quantization_rule.register(SquaredDifference)
def _quantized(layer: SquaredDifference, to: Lowering) -> Layer:
    left, right, output = map(to.tensor, (*layer.inputs, layer.output))
    common, narrow = 2 * max(left.scale, right.scale), left.format == right.format == INT8
    difference = Tensor(
        f"{output.name}.difference", output.shape, common / 2 ** (7 * narrow), format=INT16
    )
    # TFLite shifts int8 codes left by 7. The array shifts by 8, so it takes half the multiplier.
    first, second = (double_rescale(tensor.scale / common) for tensor in (left, right))
    first, second = (replace(x, multiplier=x.multiplier >> narrow) for x in (first, second))
    subtraction = Add(
        name=difference.name,
        inputs=(left, right),
        output=difference,
        subtract=True,
        left_shift=8 * narrow,
        input_rescales=(first, second),
        rescale=double_rescale(1),
        clamp=(INT16.lowest, INT16.highest),
    )
    to.made.append(subtraction)
    return integer_multiply(difference, difference, output, name=layer.name)


@tflite_import("SQUARED_DIFFERENCE")
def _from_squared_difference(node: TfliteNode) -> TensorView:
    if node.output_scale:
        return node.elementwise(SquaredDifference)
    difference = node.elementwise(FloatAdd, subtract=True)
    return node.builder.elementwise(FloatMultiply, difference, difference)
