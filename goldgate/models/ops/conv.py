"""Convolution: full, grouped or depthwise, in one or two dimensions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate.golden.fixed_point import double_rescale, single_rescale
from goldgate.golden.graph import INT8, INT16, Format, Integers, Layer, Tensor
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.movement import Upsample
from goldgate.golden.windows import Window, taps

from ..float_graph import UNLIMITED, Limited, Limits, Reals
from ..graph_builder import GraphBuilder, check_size
from ..quantization import thresholds
from ..quantization.encoding import Encoding, code_offset
from ..quantization.integer_constants import as_int64, clamp, shifted_rows
from ..refusal import finite, require
from ..views import TensorView, in_order, interleaved, separated
from .registry import (
    finest_scale,
    float_form,
    keeps_codes,
    onnx_import,
    quantization_rule,
    tflite_export,
    tflite_import,
)
from .windows import (
    as_pair,
    each_image,
    onnx_image,
    onnx_result,
    onnx_window,
    tflite_window,
    window_output,
)

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..quantization.lowering import Lowering
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode

_SMALLEST_RATIO = {8: 2.0**-20, 16: 2.0**-30}  # of a sum's step to an output's
_THREE_BITS = 4  # the largest size of such a weight


@dataclass(frozen=True, eq=False)
class StoredWeights:
    """Weights that the model's file holds as int8. The integer graph takes these very codes."""

    codes: Integers  # in the layout of the real weights
    scales: Reals  # one for each output channel
    bias: Integers | None = None  # if the file has it in steps of the input's scale times `scales`

    @property
    def rounds_twice(self) -> bool:
        """TFLite Micro takes its shorter multiplier only for a bias of 64 bits."""
        return self.bias is None or self.bias.dtype != np.int64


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


def _files_scale(builder: GraphBuilder, tensor: Tensor) -> Encoding | None:
    """The file's scale for a tensor, or for the one whose codes were pooled or moved into it."""
    for layer in reversed(builder.layers):
        if layer.output is tensor and tensor.name not in builder.scales and keeps_codes(layer):
            tensor = layer.inputs[0]
    return builder.scales.get(tensor.name)


def _with_room_for(bias: Reals, stored: StoredWeights, input_scale: float) -> StoredWeights:
    """The same weights, shifted left by up to 4 bits if the bias falls between the sums' steps.

    With 4-bit weights and a float bias, those steps are so coarse that outputs would differ. With
    fewer bits they are too coarse even for the two roundings of the rescale.
    """
    steps = bias / (input_scale * stored.scales)
    largest = int(np.abs(stored.codes.astype(int)).max())
    if np.abs(steps - np.rint(steps)).max() < 0.01 and largest > _THREE_BITS:
        return stored
    room = INT8.highest // max(int(stored.codes.max()), -1 - int(stored.codes.min()), 1)
    factor = min(1 << room.bit_length() - 1, thresholds.SUM_SPACING)
    return StoredWeights(stored.codes * np.int8(factor), stored.scales / factor)


def _in_int8_parts(
    builder: GraphBuilder, source: Tensor, window: Window, codes: Integers
) -> tuple[Tensor, Window, Integers]:
    """Weights of 9 bits, as sums of int8 weights that each read a copy of the same input column."""
    copies = -(-int(np.abs(codes).max()) // INT8.highest)
    height, width, channels = source.shape
    rows, columns = tuple(range(height)), tuple(np.arange(width).repeat(copies).tolist())
    shape = height, len(columns), channels
    repeated = builder.add(Upsample, [source], shape, ".repeated", rows=rows, columns=columns)
    builder.scales[repeated.name] = builder.scales[source.name]
    spaced = np.zeros((*codes.shape[:2], window.span[1], codes.shape[3]), codes.dtype)
    spaced[:, :, :: window.dilation[1]] = codes
    parts = np.stack([(spaced + part) // copies for part in range(copies)], axis=3)
    top, bottom, left, right = window.padding
    wider = Window(
        (window.kernel[0], window.span[1] * copies),
        (window.stride[0], window.stride[1] * copies),
        (window.dilation[0], 1),
        (top, bottom, left * copies, right * copies),
    )
    builder.notes.append(
        "Some uint8 weights need 9 bits about their zero point, so their layers take two int8 "
        "products for each. A model that is converted to int8 runs faster."
    )
    return repeated, wider, parts.reshape(len(codes), *wider.kernel, -1)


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
        if not INT8.holds(weights):
            source, window, weights = _in_int8_parts(builder, source, window, weights)
        stored = StoredWeights(weights.astype(np.int8), scales, bias_codes)
        weights = (weights.T * scales).T
        if bias_codes is None and (known := _files_scale(builder, source)):
            stored = _with_room_for(bias, stored, known.scale)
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

    def convolved(image: TensorView) -> TensorView:
        return TensorView.of(add_conv(builder, builder.image(image), window, filters, limits))

    if len(view.shape) != 4 or view.shape[0] == 1 or window.stride != (1, 1):
        return each_image(builder, view, convolved)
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


def integer_conv(
    source: Tensor,
    output: Tensor,
    *,
    name: str,
    window: Window,
    weights: Integers,
    weight_scales: ArrayLike,
    bias: Integers,
    limits: Limits = UNLIMITED,
    rounds_twice: bool = False,
) -> Conv:
    """The golden layer between scaled tensors, with TFLite Micro's rescale.

    That of a wide input has a 15-bit multiplier, unless it `rounds_twice` as that of int8 does.
    """
    scales = np.broadcast_to(np.asarray(weight_scales, np.float64), len(weights))
    ratios = source.scale * scales / output.scale
    rescale = double_rescale if rounds_twice or source.format == INT8 else single_rescale
    return Conv(
        name=name,
        inputs=(source,),
        output=output,
        window=window,
        groups=source.shape[2] // weights.shape[3],
        weights=weights,
        bias=bias,
        rescale=rescale(ratios),
        clamp=clamp(output, limits),
        weight_scales=tuple(scales.tolist()),
    )


def _weight_scales(layer: FloatConv, format: Format, source: Tensor, output: Tensor) -> Reals:
    if format.fraction_bits is not None:
        return np.full(len(layer.weights), 2.0**-format.fraction_bits)
    # A channel with next to no weights takes a coarser scale, which leaves room for its bias.
    sum_bits, smallest = source.format.accumulator_bits, _SMALLEST_RATIO[source.format.bits]
    floors = (
        np.abs(layer.weights).max(axis=(1, 2, 3)) / format.highest,
        np.abs(layer.bias) / (source.scale * 2.0 ** (sum_bits - 2)),
        np.full(len(layer.weights), output.scale / source.scale * smallest),
    )
    scales: Reals = np.max(floors, axis=0).astype(np.float32).astype(np.float64)
    return scales


def _mean_sums(layer: FloatConv, weights: Reals, mean_input: Reals) -> Reals:
    """Each channel's sum of products, averaged over samples and positions."""
    patch = taps(mean_input[None], layer.window, 0, np.float32).mean(axis=(0, 1, 2), dtype=float)
    by_group = np.moveaxis(patch.reshape(*layer.window.kernel, layer.groups, -1), 2, 0)
    matrices = weights.reshape(layer.groups, len(weights) // layer.groups, -1)
    sums: Reals = (matrices @ by_group.reshape(layer.groups, -1, 1)).ravel()
    return sums


def _stored_parameters(layer: FloatConv, to: Lowering) -> tuple[Integers, Reals, Integers] | None:
    """The file's own weights and their scales, with the biases in their steps if those fit."""
    if (stored := layer.stored) is None or not to.weight_format.holds(stored.codes):
        return None
    if stored.bias is not None:
        return stored.codes, stored.scales, stored.bias
    source, output = to.tensor(layer.source), to.tensor(layer.output)
    with np.errstate(divide="ignore", invalid="ignore"):
        bias = np.nan_to_num(layer.bias / (source.scale * stored.scales))
    if np.abs(np.rint(bias)).max() < 2 ** (source.format.accumulator_bits - 1):
        ratio = source.scale / output.scale
        spaced = not (stored.codes % thresholds.SUM_SPACING).any()
        if spaced and output.format == INT8 and ratio * stored.scales.min() > _SMALLEST_RATIO[8]:
            low, high = (code - output.zero_point for code in clamp(output, layer.limits))
            return stored.codes, *thresholds.fitted(bias, stored.scales, ratio, (low, high))
        return stored.codes, stored.scales, as_int64(bias)
    to.notes.append(f"{layer.name}: its weights were quantized again, so that its biases fit.")
    return None


def _rounded_parameters(layer: FloatConv, to: Lowering) -> tuple[Integers, Reals, Integers]:
    """Weights, their scales and biases, from the real ones."""
    source, output = to.tensor(layer.source), to.tensor(layer.output)
    scales = _weight_scales(layer, to.weight_format, source, output)
    divisors = np.where(scales == 0, 1, scales)
    weights = to.rounded.get(layer, layer.weights) / divisors.reshape(-1, 1, 1, 1)
    np.rint(weights, out=weights)
    bias = layer.bias
    if source.name in to.means:  # the bias makes up for the mean error of everything before it
        seen = (to.codes[source.name].mean(axis=0) - source.zero_point) * source.scale
        wanted = _mean_sums(layer, layer.weights, to.means[source.name])
        bias = bias + wanted - _mean_sums(layer, weights, seen) * scales
    codes = weights.clip(to.weight_format.lowest, to.weight_format.highest, out=weights).astype(
        to.weight_format.dtype
    )
    return codes, scales, as_int64(bias / (source.scale * divisors))


def _shifted_parameters(layer: FloatConv, to: Lowering) -> tuple[Integers, Reals, Integers]:
    """The same, with weight scales that make each channel's rescale a plain shift."""
    source, output = to.tensor(layer.source), to.tensor(layer.output)
    rows = layer.weights.reshape(len(layer.weights), -1).astype(np.float64)
    ratio, bias = source.scale / output.scale, layer.bias.astype(np.float64) / output.scale
    codes, raw_bias, rescale = shifted_rows(rows * ratio, bias, source.zero_point)
    unfolded = raw_bias + source.zero_point * codes.sum(axis=1, dtype=np.int64)
    return codes.reshape(layer.weights.shape), 2.0 ** (rescale.shift - 1) / ratio, unfolded


@quantization_rule.register(FloatConv)
def _quantized(layer: FloatConv, to: Lowering) -> Layer:
    to.require_fit(layer.name, "weight", layer.weights)
    if to.scheme.like_gates:
        weights, scales, bias = _shifted_parameters(layer, to)
    else:
        weights, scales, bias = _stored_parameters(layer, to) or _rounded_parameters(layer, to)
    return integer_conv(
        to.tensor(layer.source),
        to.tensor(layer.output),
        name=layer.name,
        window=layer.window,
        weights=weights.astype(to.weight_format.dtype, order="C"),
        weight_scales=scales,
        bias=bias.astype(np.int64),
        limits=layer.limits,
        rounds_twice=bool(layer.stored and layer.stored.rounds_twice and to.weight_format == INT8),
    )


@finest_scale.register(FloatConv)
def _finest_scale(layer: FloatConv, steps: Sequence[float], format: Format) -> float:
    return steps[0] * float(np.abs(layer.weights).max()) / format.highest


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
    weights = arrange(node.constant(position))
    return Filters(weights if gain == 1 else gain * weights)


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
    bias_types = ["int64", "int32"] if source_scale.format == INT16 else ["int32"]
    wanted = "uint8" if node.tensor(0).dtype == "uint8" else "int8"
    typed = tensor.dtype == wanted and (not biased or node.tensor(2).dtype in bias_types)
    require(typed, f"it needs {wanted} weights and an {' or '.join(bias_types)} bias")
    codes = np.moveaxis(node.data(1), axis, 0).astype(np.int16)
    if any(tensor.zero_points):
        allowed = len(tensor.scales) == 1 and (dense or wanted == "uint8")
        allowed &= INT8.holds(tensor.zero_points[0] - code_offset(wanted))
        require(allowed, "its weights have a zero point; quantize them symmetrically")
        codes -= tensor.zero_points[0]
    count, scales = len(codes), np.array(tensor.scales, np.float64)
    require(len(scales) in (1, count), f"it has {len(scales)} weight scales for {count} channels")
    usable = np.isfinite(scales).all() and scales.min() >= 0
    require(usable, "a scale of its weights is negative, infinite or NaN")
    bias = node.data(2).ravel() if biased else np.zeros(count, bias_types[0])
    require(len(bias) == count, f"it has {len(bias)} biases for {count} output channels")
    scales = np.broadcast_to(scales, count)
    return Filters(codes, bias * (source_scale.scale * scales), scales, bias)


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
