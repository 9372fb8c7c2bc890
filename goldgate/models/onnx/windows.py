"""ONNX's weighted and windowed operators: convolution, matrix products and pooling."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from goldgate.golden.layers import Pair, Window

from ..float_graph import Reals
from ..graph_builder import Refusal
from ..ops.add import FloatAdd
from ..ops.multiply import FloatMultiply
from ..views import TensorView
from .node import Node

_PASSED_ON = ("Transpose", "Identity", "Reshape", "Cast", "Unsqueeze", "Squeeze")


def _pair(values: Sequence[int], first: int) -> Pair:
    rows, columns = [first, *map(int, values)][-2:]
    return rows, columns


def _image(node: Node) -> TensorView:
    """The NCHW or NCL input, as NHWC."""
    shape = node.source.shape
    if len(shape) not in (3, 4):
        raise Refusal(f"it is {len(shape) - 2}-D, and only 1-D and 2-D are supported")
    planes = node.source.reshaped((*shape[:2], *_pair(shape[2:], 1)))
    return node.builder.transpose(planes, (0, 2, 3, 1))


def _channels_first(node: Node, image: TensorView) -> TensorView:
    return node.builder.transpose(image, (0, 3, 1, 2)).reshaped(node.shape())


def _window(node: Node, image: TensorView, kernel: Sequence[int]) -> Window:
    ones = [1] * len(kernel)
    stride, dilation = (_pair(node.attribute(name, ones), 1) for name in ("strides", "dilations"))
    window = Window(_pair(kernel, 1), stride, dilation)
    pads = node.attribute("pads", [0] * 2 * len(kernel))
    (top, left), (bottom, right) = _pair(pads[: len(kernel)], 0), _pair(pads[len(kernel) :], 0)
    mode = node.require("auto_pad", "NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER")
    if mode.startswith("SAME"):
        top, bottom, left, right = window.same(*image.shape[1:3]).padding
    if mode == "SAME_LOWER":
        top, bottom, left, right = bottom, top, right, left
    return window if mode == "VALID" else replace(window, padding=(top, bottom, left, right))


def _weight_scales(node: Node, weights: Reals, gain: float = 1.0) -> dict[str, Any]:
    """The scales of QDQ weights, with their output channels first, if ours can be the same."""
    maker = node.maker(node.proto.input[1])
    while maker is not None and maker.op_type in _PASSED_ON:
        maker = node.maker(maker.input[0])
    if maker is None or maker.op_type != "DequantizeLinear":
        return {}
    scales = np.abs(gain) * node.probe.values[maker.input[1]].astype(np.float64).ravel()
    if len(scales) in (1, len(weights)) and scales.min() > 0:
        scales = np.broadcast_to(scales, len(weights))
        codes = weights.T / scales
        if np.abs(codes).max() < 127.01 and np.abs(codes - np.rint(codes)).max() < 0.01:
            return {"weight_scales": scales}
    node.builder.notes.append(
        f"{node.builder.name}: its weights were quantized again, because they are not "
        "symmetric int8 within -127 to 127 with one scale for each output channel."
    )
    return {}


def conv(node: Node) -> TensorView:
    image, kernel = _image(node), node.constant(1)
    node.settled("kernel_shape", "group")
    weights = kernel.reshape(*kernel.shape[:2], *_pair(kernel.shape[2:], 1)).transpose(0, 2, 3, 1)
    bias = node.constant(2) if node.has(2) else None
    window = _window(node, image, kernel.shape[2:])
    fields = _weight_scales(node, weights)
    return _channels_first(node, node.builder.conv(image, window, weights, bias, **fields))


def matmul(node: Node) -> TensorView:
    if node.varies(0) and node.varies(1):
        raise Refusal("a product of two computed matrices is not supported; one must be constant")
    if node.varies(1):  # W @ x is the transpose of x.T @ W.T
        rank = len(node.view(1).shape)
        swap = [*range(rank - 2), rank - 1, rank - 2] if rank > 1 else [0]
        rows = node.builder.transpose(node.view(1), swap)
        product = node.builder.dense(rows, _matrix(node.constant(0), (1, -1)), None)
        return node.builder.transpose(product, swap).reshaped(node.shape())
    weights = _matrix(node.constant(1), (-1, 1)).T
    product = node.builder.dense(node.source, weights, None, **_weight_scales(node, weights))
    return product.reshaped(node.shape())


def _matrix(values: Reals, vector_shape: Pair) -> Reals:
    if prod(values.shape[:-2]) > 1:
        raise Refusal("its constant is a stack of matrices, and only one is supported")
    return values.reshape(values.shape[-2:] if values.ndim > 1 else vector_shape)


def gemm(node: Node) -> TensorView:
    builder, gain, beta = node.builder, node.attribute("alpha", 1.0), node.attribute("beta", 1.0)
    rows = builder.transpose(node.source, (1, 0)) if node.attribute("transA") else node.source
    if not np.isfinite([gain, beta]).all():
        raise Refusal("its alpha or beta is not a finite number")
    weights = gain * (node.constant(1) if node.attribute("transB") else node.constant(1).T)
    fields = _weight_scales(node, weights, gain)
    if not node.has(2):
        return builder.dense(rows, weights, None, **fields)
    if not node.varies(2) and prod(node.constant(2).shape[:-1]) == 1:
        return builder.dense(rows, weights, beta * node.constant(2), **fields)
    addend = node.operand(2)
    if beta != 1:
        addend = (
            builder.combine(FloatMultiply, addend, np.array(beta))
            if node.varies(2)
            else beta * node.constant(2)
        )
    return builder.combine(FloatAdd, builder.dense(rows, weights, None, **fields), addend)


def pool(node: Node, average: bool) -> TensorView:
    image = _image(node)
    window = _window(node, image, node.attribute("kernel_shape"))
    node.settled("ceil_mode", "storage_order")
    if average and window.dilation != (1, 1):
        raise Refusal("an average pool with dilation is not supported")
    if average and node.attribute("count_include_pad"):
        image = node.builder.pad(image, [(0, 0), window.padding[:2], window.padding[2:], (0, 0)])
        window = replace(window, padding=(0, 0, 0, 0))
    # What ceil_mode adds at the end is never counted.
    top, _, left, _ = window.padding
    bottom, right = (
        max((count - 1) * stride + span - before - size, 0)
        for count, stride, span, before, size in zip(
            _pair(node.shape()[2:], 1),
            window.stride,
            window.span,
            (top, left),
            image.shape[1:3],
            strict=True,
        )
    )
    window = replace(window, padding=(top, bottom, left, right))
    return _channels_first(node, node.builder.pool(image, window, average=average))


def depth_to_space(node: Node) -> TensorView:
    block, outermost = node.attribute("blocksize"), node.require("mode", "DCR", "CRD") == "CRD"
    spread = node.builder.depth_to_space(_image(node), block, channels_outermost=outermost)
    return _channels_first(node, spread)
