"""Fully connected layers and products with a constant matrix, which become convolutions."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.windows import Window

from ..float_graph import UNLIMITED, Limits
from ..graph_builder import GraphBuilder, Operand
from ..refusal import require
from ..views import TensorView
from .add import FloatAdd
from .conv import Filters, add_conv, onnx_filters, tflite_filters
from .multiply import scaled
from .registry import onnx_import, tflite_import

if TYPE_CHECKING:
    from ..onnx.node import OnnxNode
    from ..tflite.node import TfliteNode


def dense(
    builder: GraphBuilder, view: TensorView, filters: Filters, limits: Limits = UNLIMITED
) -> TensorView:
    """`view @ weights.T + bias`. The weights are reordered, so the data need not be."""
    weights, source = filters.weights, view.tensor
    count, depth = weights.shape
    require(view.shape[-1:] == (depth,), f"its weights take {depth} values, not {view.shape}")
    rows, shape = view.index.reshape(-1, depth), (*view.shape[:-1], count)
    if len(rows) == 1:
        kernel = weights[:, np.argsort(rows[0])].reshape(count, *source.shape)
        window = Window(source.shape[:2])
        output = add_conv(builder, source, window, filters.with_weights(kernel), limits)
        return TensorView.of(output, shape)
    if source.shape[2] != depth or (rows[:, 0] % depth).any() or (np.diff(rows) != 1).any():
        height = view.shape[-3] if len(view.shape) > 2 else 1
        source = builder.arranged(view.reshaped((height, -1, depth)))
        rows = TensorView.of(source, rows.shape).index
    pointwise = filters.with_weights(weights[:, None, None])
    output = add_conv(builder, source, Window((1, 1)), pointwise, limits)
    index = rows[:, :1] // depth * count + np.arange(count, dtype=np.int32)
    return TensorView(output, index.reshape(shape))


@onnx_import("Gemm")
def _from_gemm(node: OnnxNode) -> TensorView:
    builder, gain, beta = node.builder, node.attribute("alpha", 1.0), node.attribute("beta", 1.0)
    require(np.isfinite([gain, beta]).all(), "its alpha or beta is not a finite number")
    rows = builder.transpose(node.source, (1, 0)) if node.attribute("transA") else node.source
    filters = onnx_filters(node, 1, np.asarray if node.attribute("transB") else np.transpose, gain)
    if not node.has(2):
        return dense(builder, rows, filters)
    if node.varies(2):
        addend: Operand = node.view(2) if beta == 1 else scaled(builder, node.view(2), beta)
    elif math.prod(node.constant(2).shape[:-1]) == 1:
        return dense(builder, rows, filters._replace(bias=beta * node.constant(2)))
    else:
        addend = beta * node.constant(2)
    return builder.elementwise(FloatAdd, dense(builder, rows, filters), addend)


@tflite_import("FULLY_CONNECTED")
def _from_fully_connected(node: TfliteNode) -> TensorView:
    plain = not node.option("WeightsFormat") and node.option("QuantSpec") is None
    require(plain, "its weights are shuffled or packed; convert the model with the default format")
    _, depth = node.data(1, rank=2).shape
    rows = node.source.reshaped((-1, *node.output.shape[1:-1], depth))
    return dense(node.builder, rows, tflite_filters(node, 0, dense=True), node.limits)
