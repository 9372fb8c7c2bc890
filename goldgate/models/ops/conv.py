"""Convolution: full, grouped or depthwise, in one or two dimensions."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.graph import INT8, Integers, Tensor
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.windows import Window

from ..float_graph import UNLIMITED, Limited, Limits, Reals
from ..graph_builder import GraphBuilder, check_size
from ..refusal import finite, require
from ..views import TensorView, in_order, interleaved, separated
from .registry import float_form, onnx_import, tflite_export, tflite_import
from .windows import as_pair, onnx_image, onnx_result, onnx_window, tflite_window, window_output

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


@dataclass(frozen=True, eq=False)
class StoredWeights:
    """Weights that the model's file holds as int8. The integer graph takes these very codes."""

    codes: Integers  # in the layout of the real weights
    scales: Reals  # one for each output channel
    bias: Integers | None = None  # if the file has it in steps of the input's scale times `scales`


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatConv(Limited):
    """A fully connected layer is one whose kernel covers its whole input."""

    window: Window
    weights: Reals  # output channels, kernel rows, kernel columns, input channels / groups
    bias: Reals
    stored: StoredWeights | None = None

    @property
    def weight_scales(self) -> Reals | None:
        return self.stored.scales if self.stored else None

    @property
    def groups(self) -> int:
        return self.inputs[0].shape[2] // int(self.weights.shape[3])

    @property
    def macs(self) -> int:
        return self.output.size * math.prod(map(int, self.weights.shape[1:]))


class Filters(NamedTuple):
    """A layer's parameters as they are imported, with the output channels first."""

    weights: NDArray[Any]  # reals, or int8 codes if there are `scales`
    bias: Reals | None = None
    scales: Reals | None = None
    bias_codes: Integers | None = None

    def with_weights(self, weights: NDArray[Any]) -> Filters:
        """The same filters with their weights in another order or shape."""
        return self._replace(weights=weights)


def add_conv(
    builder: GraphBuilder, source: Tensor, window: Window, filters: Filters, limits: Limits
) -> Tensor:
    """Adds the layer itself. The weights are OHWI."""
    weights, bias, scales, bias_codes = filters
    check_size(weights.shape, most=math.inf)
    count, channels, depth = len(weights), source.shape[2], weights.shape[3]
    fits = channels % depth == 0 and count % (channels // depth) == 0
    require(fits, f"weights of shape {weights.shape} do not suit {channels} channels")
    bias = np.zeros(1) if bias is None else bias.ravel()
    require(len(bias) in (1, count), f"it has {len(bias)} biases for {count} output channels")
    stored = None
    if scales is not None:
        stored, weights = StoredWeights(weights, scales, bias_codes), (weights.T * scales).T
    return builder.add(
        FloatConv,
        [source],
        window_output(window, source, count),
        window=window,
        weights=finite(weights, "weights"),
        bias=finite(np.broadcast_to(bias, count), "bias"),
        stored=stored,
        limits=limits,
    )


def conv(
    builder: GraphBuilder,
    view: TensorView,
    window: Window,
    filters: Filters,
    limits: Limits = UNLIMITED,
) -> TensorView:
    """`view` is NHWC and the weights are OHWI."""
    if len(view.shape) != 4 or view.shape[0] == 1 or window.stride != (1, 1):
        return TensorView.of(add_conv(builder, builder.image(view), window, filters, limits))
    # TensorFlow writes a dilated convolution as a plain one on interleaved images.
    count = view.shape[0]
    blocks = [(rows, count // rows) for rows in range(1, count + 1) if count % rows == 0]
    block = min(blocks, key=lambda block: not in_order(interleaved(view.index, block)))
    image = builder.reindexed(view, partial(interleaved, block=block))
    dilation = np.multiply(window.dilation, block).tolist()
    padding = np.multiply(window.padding, np.repeat(block, 2)).tolist()
    window = replace(window, dilation=tuple(dilation), padding=tuple(padding))
    result = conv(builder, image, window, filters, limits)
    return TensorView(result.tensor, separated(result.index, block))


def window_sums(builder: GraphBuilder, source: Tensor, window: Window, gain: float) -> Tensor:
    """`gain` times the sum under each window, channel by channel, with a single rescale."""
    # A large code makes the rescale's shift long, so that its first rounding rarely shows.
    code, channels = 64, source.shape[2]
    codes = np.full((channels, *window.kernel, 1), code, np.int8)
    scales = np.full(channels, np.float32(gain / code), np.float64)
    return add_conv(builder, source, window, Filters(codes, scales=scales), UNLIMITED)


def channel_affine(
    name: str, source: Tensor, output: Tensor, gain: Reals, offset: Reals
) -> FloatConv:
    """`gain * x + offset` for each channel, as a depthwise convolution."""
    channels = source.shape[2]
    return FloatConv(
        name=name,
        inputs=(source,),
        output=output,
        window=Window((1, 1)),
        weights=np.broadcast_to(gain, channels).reshape(channels, 1, 1, 1),
        bias=np.broadcast_to(offset, channels),
    )


@float_form.register(FloatConv)
def _float_form(layer: FloatConv, out: FloatWriter, x: str) -> str:
    constants = out.constant(layer.weights.transpose(0, 3, 1, 2)), out.constant(layer.bias)
    return out.node("Conv", x, *constants, group=layer.groups, **out.window(layer.window))


def onnx_filters(
    node: OnnxNode, position: int, arrange: Callable[[NDArray[Any]], NDArray[Any]], gain: float = 1
) -> Filters:
    """`gain` times a node's constant. `arrange` puts the output channels first.

    Weights that a QDQ model stores as symmetric int8 keep their codes and scales.
    """
    if stored := node.stored_constant(position):
        codes = arrange(stored.codes.astype(np.int64) - stored.zero_points)
        scales = arrange(stored.scales).reshape(len(codes), -1)
        by_channel = (scales == scales[:, :1]).all() and scales.min() > 0
        if by_channel and gain and np.abs(codes).max() <= INT8.highest:
            signed = (codes if gain > 0 else -codes).astype(np.int8)
            return Filters(signed, scales=abs(gain) * scales[:, 0].astype(np.float64))
    if node.dequantizes(position):
        node.builder.notes.append(
            f"{node.builder.name}: its weights were quantized again, because they are not "
            "symmetric int8 within -127 to 127 with one scale for each output channel."
        )
    return Filters(gain * arrange(node.constant(position)))


@onnx_import("Conv")
def _from_onnx(node: OnnxNode) -> TensorView:
    image, shape = onnx_image(node), node.constant(1).shape
    node.settled("kernel_shape", "group")
    planes = (*shape[:2], *as_pair(shape[2:], 1))
    filters = onnx_filters(node, 1, lambda kernel: kernel.reshape(planes).transpose(0, 2, 3, 1))
    filters = filters._replace(bias=node.constant(2) if node.has(2) else None)
    window = onnx_window(node, image, shape[2:])
    return onnx_result(node, conv(node.builder, image, window, filters))


def tflite_filters(node: TfliteNode, axis: int, *, dense: bool = False) -> Filters:
    """Inputs 1 and 2, with the weights' `axis`, that of the output channels, moved to the front."""
    tensor, source_scale = node.tensor(1), node.scale(0)
    check_size(tensor.shape, most=math.inf)
    biased = node.has(2) and node.data(2).size > 0
    if source_scale is None:
        return Filters(np.moveaxis(node.reals(1, axis), axis, 0), node.reals(2) if biased else None)
    typed = tensor.dtype == "int8" and (not biased or node.tensor(2).dtype == "int32")
    require(typed, "an int8 layer needs int8 weights and an int32 bias")
    codes = np.moveaxis(node.data(1), axis, 0)
    if any(tensor.zero_points):
        zero_point = int(tensor.zero_points[0])
        low, high = int(codes.min()) - zero_point, int(codes.max()) - zero_point
        fits = dense and len(tensor.scales) == 1 and INT8.lowest <= low <= high <= INT8.highest
        require(fits, "its weights have a zero point; quantize them symmetrically")
        codes = (codes.astype(np.int16) - zero_point).astype(np.int8)
    count, scales = len(codes), np.array(tensor.scales, np.float64)
    require(len(scales) in (1, count), f"it has {len(scales)} weight scales for {count} channels")
    usable = np.isfinite(scales).all() and scales.min() >= 0
    require(usable, "a scale of its weights is negative, infinite or NaN")
    bias = node.data(2).ravel() if biased else np.zeros(count, np.int32)
    require(len(bias) == count, f"it has {len(bias)} biases for {count} output channels")
    scales = np.broadcast_to(scales, count)
    return Filters(codes, bias * (source_scale[0] * scales), scales, bias)


@tflite_import("CONV_2D", depthwise=False)
@tflite_import("DEPTHWISE_CONV_2D", depthwise=True)
def _from_tflite(node: TfliteNode, depthwise: bool) -> TensorView:
    _, rows, columns, _ = node.data(1, rank=4).shape
    filters = tflite_filters(node, 3 if depthwise else 0)
    if depthwise:
        filters = filters.with_weights(np.moveaxis(filters.weights, 1, 3))
    dilation = node.option("DilationHFactor"), node.option("DilationWFactor")
    window = tflite_window(node, (rows, columns), dilation)
    return conv(node.builder, node.source, window, filters, node.limits)


@tflite_export.register(Conv)
def _to_tflite(layer: Conv, out: Exporter, x: int) -> int:
    source, weights, scales = layer.inputs[0], layer.weights, np.array(layer.weight_scales)
    depthwise = layer.groups == source.shape[2] > 1
    if depthwise:
        weights = weights.transpose(3, 1, 2, 0)
    constants = [
        out.parameters(weights, "int8", scales, axis=3 if depthwise else 0),
        out.parameters(layer.bias, "int32", source.scale * scales),
    ]
    x, options = out.windowed(x, layer.window, source.zero_point)
    options["DilationHFactor"], options["DilationWFactor"] = layer.window.dilation
    if depthwise:
        options["DepthMultiplier"] = layer.output.shape[2] // layer.groups
    kind = "DEPTHWISE_CONV_2D" if depthwise else "CONV_2D"
    return out.fused(kind, [x, *constants], layer.output, layer.clamp, **options)
