"""A leaky ReLU with learned slopes, built from other layers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ..float_graph import Reals
from ..graph_builder import GraphBuilder
from ..quantization.encoding import Encoding
from ..views import TensorView
from .add import FloatAdd
from .clip import clip
from .function import Function
from .lookup import tflite_table
from .multiply import FloatMultiply, scaled
from .registry import onnx_import, tflite_import

if TYPE_CHECKING:
    from ..onnx.node import OnnxNode
    from ..tflite.node import TfliteNode


def prelu(
    builder: GraphBuilder, view: TensorView, slopes: Reals, output_scale: Encoding | None = None
) -> TensorView:
    """`output_scale` is the one to which a quantized model rounds the result."""
    if len(np.unique(slopes)) == 1:
        attributes = {"alpha": float(slopes.flat[0])}
        return builder.each(Function, view, operator="LeakyRelu", attributes=attributes)
    below = scaled(builder, clip(builder, view, (-math.inf, 0)), slopes)
    if output_scale:  # one of the two terms is always zero, so the sum rounds nothing again
        builder.scales[below.tensor.name] = output_scale
    return builder.elementwise(FloatAdd, clip(builder, view, (0, math.inf)), below)


@onnx_import("PRelu")
def _from_onnx(node: OnnxNode) -> TensorView:
    return prelu(node.builder, node.source, node.constant(1), node.output_scale)


@tflite_import("PRELU")
def _from_tflite(node: TfliteNode) -> TensorView:
    builder, source, scale = node.builder, node.source, node.output_scale
    if not scale:
        return prelu(builder, source, node.reals(1))
    # As TFLite Micro rounds: one of the two terms is always zero, so their sum is exact.
    above = tflite_table(node, "relu")
    negative = clip(builder, source, (-math.inf, 0))
    builder.scales[negative.tensor.name] = builder.scales[source.tensor.name]
    below = builder.elementwise(FloatMultiply, negative, node.reals(1), node.scale(1))
    return builder.elementwise(FloatAdd, above, below)
