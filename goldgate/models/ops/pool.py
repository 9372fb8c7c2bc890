"""Max pooling and average pooling, and the maximum over whole axes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.graph import INT8, Layer, Pair, Shape, Tensor
from goldgate.golden.ops.pooling import AveragePool, MaxPool
from goldgate.golden.windows import Window

from ..float_graph import UNLIMITED, Limited, Limits
from ..graph_builder import GraphBuilder
from ..quantization.integer_constants import clamp
from ..refusal import Refusal, require
from ..views import TensorView
from .concat import concat
from .conv import window_sums
from .int16_functions import requantized
from .mean import mean
from .multiply import scaled
from .pad import pad
from .registry import (
    Sharing,
    float_form,
    onnx_import,
    quantization_rule,
    scale_sharing,
    tflite_export,
    tflite_import,
)
from .slice import take
from .windows import (
    as_pair,
    each_image,
    onnx_image,
    onnx_reduced_axes,
    onnx_reduction,
    onnx_result,
    onnx_window,
    reduced,
    tflite_window,
    window_output,
)

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..quantization.lowering import Lowering
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatPool(Limited):
    """The maximum or the average of the taps that fall inside the image."""

    window: Window
    average: bool


@scale_sharing.register(FloatPool)
def _sharing(layer: FloatPool) -> Sharing:
    return Sharing.AVERAGES if layer.average else Sharing.SELECTS


def _pooled_shape(source: Tensor, window: Window) -> Shape:
    shape = window_output(window, source, source.shape[2])
    inside = all(window.taps_along(axis, *source.shape[:2]).all() for axis in (0, 1))
    require(inside, "one of its windows is wholly in the padding")
    return shape


def pool(
    builder: GraphBuilder,
    source: Tensor,
    window: Window,
    *,
    average: bool = False,
    limits: Limits = UNLIMITED,
) -> Tensor:
    """Adds the layer. Its output has the scale of its input."""
    shape = _pooled_shape(source, window)
    return builder.add(FloatPool, [source], shape, window=window, average=average, limits=limits)


def _covers(window: Window, source: Tensor) -> bool:
    """An average over the whole image is a mean, which has an output scale of its own."""
    return window.kernel == source.shape[:2] and not any(window.padding)


def _bands(source: Tensor, window: Window, axis: int) -> list[tuple[range, Pair, int]]:
    """The input positions, padding and tap count of each run of windows with equally many taps."""
    bands, start = [], -window.padding[2 * axis]
    for taps, run in groupby(window.taps_along(axis, *source.shape[:2]).tolist()):
        advance = len(list(run)) * window.stride[axis]
        stop = start + advance - window.stride[axis] + window.kernel[axis]
        inside = range(max(start, 0), min(stop, source.shape[axis]))
        bands.append((inside, (inside.start - start, stop - inside.stop), taps))
        start += advance
    return bands


def _rescaled_average(builder: GraphBuilder, source: Tensor, window: Window) -> TensorView:
    """An average that is rounded once, to its output's scale, which a pool cannot do.

    It is a depthwise convolution for each region of the image whose windows have one tap count.
    """
    _pooled_shape(source, window)
    row_bands, column_bands = (_bands(source, window, axis) for axis in (0, 1))
    if len(row_bands) == len(column_bands) == 1:
        count = row_bands[0][2] * column_bands[0][2]
        return TensorView.of(window_sums(builder, source, window, 1 / count))
    strips = []
    for rows, row_padding, height in row_bands:
        regions = []
        for columns, column_padding, width in column_bands:
            part = builder.image(take(builder, TensorView.of(source), {1: rows, 2: columns}))
            padded = replace(window, padding=(*row_padding, *column_padding))
            regions.append(TensorView.of(window_sums(builder, part, padded, 1 / (height * width))))
        strips.append(concat(builder, regions, 2) if regions[1:] else regions[0])
    return concat(builder, strips, 1) if strips[1:] else strips[0]


@float_form.register(FloatPool)
def _float_form(layer: FloatPool, out: FloatWriter, x: str) -> str:
    options = out.window(layer.window)
    if layer.average:
        return out.node("AveragePool", x, **options)
    if any(pads := options.pop("pads")):  # MaxPool itself takes no padding as wide as its kernel
        x = out.node("Pad", x, out.integers(pads), out.constant(-np.inf), out.integers([2, 3]))
    return out.node("MaxPool", x, **options)


@quantization_rule.register(FloatPool)
def _quantized(layer: FloatPool, to: Lowering) -> Layer:
    limits = clamp(to.tensor(layer.output), layer.limits)
    layer_type = AveragePool if layer.average else MaxPool
    return layer_type(**to.tensors_of(layer), window=layer.window, clamp=limits)


def _reaching(window: Window, counts: Pair, size: Sequence[int]) -> Window:
    """With the padding at the end that gives so many outputs, as ONNX's ceil_mode may add."""
    top, _, left, _ = window.padding
    sides = zip(counts, window.stride, window.span, (top, left), size, strict=True)
    bottom, right = (
        max((count - 1) * stride + span - before - length, 0)
        for count, stride, span, before, length in sides
    )
    return replace(window, padding=(top, bottom, left, right))


@onnx_import("MaxPool", average=False)
@onnx_import("AveragePool", average=True)
def _from_onnx(node: OnnxNode, average: bool) -> TensorView:
    builder, images = node.builder, onnx_image(node)
    stated = onnx_window(node, images, node.attribute("kernel_shape"))
    node.settled("ceil_mode", "storage_order")
    if average and stated.dilation != (1, 1):
        raise Refusal("an average pool with dilation is not supported; use a depthwise convolution")
    counts_padding = average and node.attribute("count_include_pad")

    def pooled(image: TensorView) -> TensorView:
        window = stated
        if counts_padding:  # but never what ceil_mode adds
            image = pad(builder, image, [(0, 0), window.padding[:2], window.padding[2:], (0, 0)])
            window = replace(window, padding=(0, 0, 0, 0))
        source = builder.image(image)
        window = _reaching(window, as_pair(node.shape()[2:], 1), source.shape[:2])
        if average and _covers(window, source):
            return TensorView.of(mean(builder, source, window))
        if average and node.changes_scale:
            return _rescaled_average(builder, source, window)
        return TensorView.of(pool(builder, source, window, average=average))

    return onnx_result(node, each_image(builder, images, pooled))


@onnx_import("GlobalMaxPool", "ReduceMax")
def _from_reduce_max(node: OnnxNode) -> TensorView:
    return onnx_reduction(node, partial(pool, node.builder))


def _smallest(builder: GraphBuilder, view: TensorView, axes: Collection[int]) -> TensorView:
    largest = reduced(builder, scaled(builder, view, -1.0), axes, partial(pool, builder))
    return scaled(builder, largest, -1.0)


@onnx_import("ReduceMin")
def _from_reduce_min(node: OnnxNode) -> TensorView:
    return _smallest(node.builder, node.source, onnx_reduced_axes(node)).reshaped(node.shape())


@tflite_import("MAX_POOL_2D", average=False)
@tflite_import("AVERAGE_POOL_2D", average=True)
def _from_tflite(node: TfliteNode, average: bool) -> TensorView:
    builder = node.builder
    window = tflite_window(node, (node.option("FilterHeight"), node.option("FilterWidth")))

    def pooled(image: TensorView) -> TensorView:
        source = builder.image(image)
        if average and _covers(window, source) and not node.scale(0):
            return TensorView.of(mean(builder, source, window, node.limits))
        return TensorView.of(pool(builder, source, window, average=average, limits=node.limits))

    return each_image(builder, node.source, pooled)


@tflite_import("REDUCE_MAX", "REDUCE_ANY")
def _from_tflite_reduce_max(node: TfliteNode) -> TensorView:
    axes = {node.axis(axis) for axis in node.integers(1)}
    return reduced(node.builder, node.source, axes, partial(pool, node.builder))


@tflite_import("REDUCE_MIN")
def _from_tflite_reduce_min(node: TfliteNode) -> TensorView:
    builder, axes = node.builder, {node.axis(axis) for axis in node.integers(1)}
    if not (own := node.scale(0)):
        return _smallest(builder, node.source, axes)
    mirrored = own._replace(zero_point=-1 - own.zero_point)  # every code's negative has a code here
    negated, known = requantized(builder, node.source, mirrored, -1.0), len(builder.layers)
    largest = reduced(builder, negated, axes, partial(pool, builder))
    builder.scales |= {layer.output.name: mirrored for layer in builder.layers[known:]}
    return requantized(builder, largest, own, -1.0)


def _tap_positions(layer: MaxPool | AveragePool, axis: int) -> list[list[int]]:
    """For each output row or column, those of the input under its window."""
    window, size = layer.window, layer.inputs[0].shape[axis]
    starts = np.arange(layer.output.shape[axis]) * window.stride[axis] - window.padding[2 * axis]
    under = starts[:, None] + np.arange(window.kernel[axis]) * window.dilation[axis]
    return [[at for at in row if 0 <= at < size] for row in under.tolist()]


def _write_pool(out: Exporter, kind: str, x: int, window: Window, codes: Pair = (-128, 127)) -> int:
    _, height, width, channels = out.shape(x)
    output = out.like(x, (*window.positions(height, width), channels))
    x, options = out.windowed(x, window, INT8.lowest)
    options["FilterHeight"], options["FilterWidth"] = window.kernel
    return out.fused(kind, [x], output, codes, **options)


@tflite_export.register(MaxPool)
def _max_to_tflite(layer: MaxPool, out: Exporter, x: int) -> int:
    window = layer.window
    if window.dilation != (1, 1):  # gather each window's taps side by side
        for axis, taps in enumerate(window.kernel):
            under = [np.resize(row, taps) for row in _tap_positions(layer, axis)]
            x = out.taken(x, 1 + axis, np.concatenate(under).tolist())
        window = Window(window.kernel, window.kernel)
    return out.with_scale(_write_pool(out, "MAX_POOL_2D", x, window, layer.clamp), layer.output)


@tflite_export.register(AveragePool)
def _average_to_tflite(layer: AveragePool, out: Exporter, x: int) -> int:
    if out.built_in_padding(x, layer.window) is not None:
        x = _write_pool(out, "AVERAGE_POOL_2D", x, layer.window, layer.clamp)
        return out.with_scale(x, layer.output)
    # Padding would be counted, so each region whose windows have one size is pooled apart.
    row_runs, column_runs = (
        [(size, np.concatenate(list(run)).tolist()) for size, run in groupby(under, len)]
        for under in (_tap_positions(layer, 0), _tap_positions(layer, 1))
    )
    strips = []
    for height, rows in row_runs:
        strip, regions = out.taken(x, 1, rows), []
        for width, columns in column_runs:
            part, window = out.taken(strip, 2, columns), Window((height, width), (height, width))
            regions.append(_write_pool(out, "AVERAGE_POOL_2D", part, window))
        strips.append(out.joined(regions, 2))
    return out.with_scale(out.clamped(out.joined(strips, 1), layer.clamp), layer.output)
