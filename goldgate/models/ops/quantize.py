"""Conversions between real values and codes. They fix the scales of the float graph's tensors."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.graph import INT8, Layer
from goldgate.golden.windows import Window

from ..quantization.encoding import Encoding
from ..refusal import Refusal, require
from ..views import TensorView
from .conv import integer_conv
from .function import Function
from .lookup import tflite_table
from .registry import onnx_import, quantization_rule, tflite_import

if TYPE_CHECKING:
    from ..onnx.node import OnnxNode
    from ..quantization.lowering import Lowering
    from ..tflite.node import TfliteNode


@dataclass(frozen=True, eq=False, kw_only=True)
class Requantize(Function):
    """Its input, rounded to the scale that the file fixes for its output.

    `onnx/qdq.py` removes each one whose input can be computed at that scale. The rest are tables.
    """

    operator: str = "Identity"


@quantization_rule.register(Requantize)
def _quantized(layer: Requantize, to: Lowering) -> Layer:
    """A table of straight segments would round the corners where 16-bit codes saturate."""
    source, output = to.tensor(layer.source), to.tensor(layer.output)
    if source.format == INT8 or to.weight_format != INT8:
        return quantization_rule.dispatch(Function)(layer, to)
    channels = source.shape[2]
    return integer_conv(
        source,
        output,
        name=layer.name,
        window=Window((1, 1)),
        weights=np.ones((channels, 1, 1, 1), np.int8),
        weight_scales=1.0,
        bias=np.zeros(channels, np.int64),
        rounds_twice=True,
    )


def read_as(node: OnnxNode, scale: Encoding) -> TensorView:
    """The codes of input 0 as real values."""
    known = node.builder.scales.setdefault(node.source.tensor.name, scale)
    require(known == scale, "it reads codes with another scale than they were made with")
    return node.source


@onnx_import("QuantizeLinear", "DequantizeLinear")
def _from_onnx(node: OnnxNode) -> TensorView:
    node.settled("axis", "saturate", "output_dtype", "precision")
    node.require("block_size", 0)
    scale = node.scale_of(node.proto)
    if scale is None:
        raise Refusal("it has a scale for each channel, and an activation may have only one")
    require(0 < scale.scale < math.inf, f"its scale of {scale.scale} is not a positive number")
    if node.kind == "DequantizeLinear":
        return read_as(node, scale)
    view = node.builder.each(Requantize, node.source)
    node.builder.scales[view.tensor.name] = scale
    return view


@tflite_import("QUANTIZE")
def _from_tflite_quantize(node: TfliteNode) -> TensorView:
    builder, view, scale = node.builder, node.source, node.output_scale
    if scale is None:
        raise Refusal(f"it makes {node.output.dtype} values")
    if builder.scales.setdefault(view.tensor.name, scale) == scale:
        return view
    if node.scale(0):
        return tflite_table(node)
    given = any(port.tensor is view.tensor for port in builder.inputs)
    require(not given, "one input is quantized with two different scales")
    return builder.each(Requantize, view)


@tflite_import("DEQUANTIZE")
def _from_tflite_dequantize(node: TfliteNode) -> list[TensorView]:
    if node.varies(0):
        return [node.source]
    values = node.reals(0).astype(np.float32)
    node.output.data, node.output.shape = values, values.shape
    return []


@tflite_import("DENSIFY")
def _from_tflite_densify(node: TfliteNode) -> list[TensorView]:
    node.output.data = node.data(0)  # which was unpacked when the file was read
    return []
