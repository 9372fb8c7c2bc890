"""Fully connected layers and products with a constant matrix, which become convolutions."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.windows import Window

from ..float_graph import UNLIMITED, Limits
from ..graph_builder import GraphBuilder, Operand
from ..refusal import Refusal, require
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


def _matrix(values: NDArray[Any]) -> NDArray[Any]:
    single = math.prod(values.shape[:-2]) == 1
    require(single, "its constant is a stack of matrices, and only one is supported")
    return values.reshape(values.shape[-2:])


@onnx_import("MatMul")
def _from_matmul(node: OnnxNode) -> TensorView:
    builder = node.builder
    if node.varies(0) and node.varies(1):
        raise Refusal("a product of two computed matrices is not supported; one must be constant")
    if node.varies(0):
        filters = onnx_filters(node, 1, lambda right: np.atleast_2d(_matrix(right).T))
        return dense(builder, node.source, filters).reshaped(node.shape())
    # W @ x is the transpose of x.T @ W.T.
    rank = len(node.view(1).shape)
    swap = [*range(rank - 2), rank - 1, rank - 2] if rank > 1 else [0]
    filters = onnx_filters(node, 0, lambda left: np.atleast_2d(_matrix(left)))
    product = dense(builder, builder.transpose(node.view(1), swap), filters)
    return builder.transpose(product, swap).reshaped(node.shape())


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


@tflite_import("BATCH_MATMUL")
def _from_batch_matmul(node: TfliteNode) -> TensorView:
    shape = node.data(1).shape
    single = not node.option("AdjX") and len(shape) > 1 and math.prod(shape[:-2]) == 1
    require(single, "only a product with one constant matrix on the right is supported")
    filters = tflite_filters(node, -2 if node.option("AdjY") else -1, dense=True)
    matrix = filters.weights.reshape(len(filters.weights), -1)
    return dense(node.builder, node.source, filters.with_weights(matrix))
