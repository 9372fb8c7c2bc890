"""The product of two tensors, and what is one: a negation, a small power, a division."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from goldgate.golden.ops.elementwise import Multiply

from ..float_graph import UNLIMITED, Limited, Limits
from ..graph_builder import GraphBuilder
from ..refusal import require
from ..views import TensorView
from .registry import float_form, onnx_import, tflite_export, tflite_import

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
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


@onnx_import("Mul")
def _from_onnx(node: OnnxNode) -> TensorView:
    return node.elementwise(FloatMultiply)


@onnx_import("Neg")
def _from_neg(node: OnnxNode) -> TensorView:
    return scaled(node.builder, node.source, -1.0)


@onnx_import("Div")
def _from_div(node: OnnxNode) -> TensorView:
    return scaled(node.builder, node.source, 1 / node.constant(1).astype(float))


@onnx_import("Pow")
def _from_pow(node: OnnxNode) -> TensorView:
    powers = np.unique(node.constant(1)).tolist()
    require(powers in ([1], [2], [3]), "only the powers 1, 2 and 3 are supported")
    result = node.source
    for _ in range(1, int(powers[0])):
        result = node.builder.elementwise(FloatMultiply, result, node.source)
    return result


@tflite_import("MUL")
def _from_tflite(node: TfliteNode) -> TensorView:
    return node.elementwise(FloatMultiply, limits=node.limits)


@tflite_import("DIV")
def _from_tflite_div(node: TfliteNode) -> TensorView:
    require(not node.output_scale, "int8 division is not supported; multiply by the reciprocal")
    return scaled(node.builder, node.source, 1 / node.reals(1), node.limits)


@tflite_export.register(Multiply)
def _to_tflite(layer: Multiply, out: Exporter, *inputs: int) -> int:
    return out.fused("MUL", inputs, layer.output, layer.clamp)
