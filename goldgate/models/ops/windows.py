"""Sliding windows, which convolutions and pools share: their checks, and each format's options."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.graph import Pair, Shape, Tensor
from goldgate.golden.ops.movement import Concat
from goldgate.golden.windows import Window

from ..graph_builder import GraphBuilder, check_size
from ..refusal import require
from ..views import TensorView, shape_in
from .slice import take

if TYPE_CHECKING:
    from ..onnx.node import OnnxNode
    from ..tflite.node import TfliteNode

_MOST_IMAGES = 1024  # in one sample, each of which gets layers of its own


def window_output(window: Window, source: Tensor, channels: int) -> Shape:
    """The shape that a window makes of `source`."""
    height, width, depth = source.shape
    _check_steps(window)
    require(min(window.padding) >= 0, "its padding must not be negative")
    check_size((height + sum(window.padding[:2]), width + sum(window.padding[2:]), depth))
    shape = (*window.positions(height, width), channels)
    check_size(shape)
    return shape


def _check_steps(window: Window) -> None:
    smallest = min(*window.kernel, *window.stride, *window.dilation)
    require(smallest > 0, "its kernel, stride and dilation must be positive")


def each_image(
    builder: GraphBuilder, images: TensorView, apply: Callable[[TensorView], TensorView]
) -> TensorView:
    """`apply` to each NHWC image of one sample, such as the frames of a clip."""
    if len(images.shape) != 4 or images.shape[0] == 1:
        return apply(images)
    count, height, width, channels = images.shape
    require(count <= _MOST_IMAGES, f"one sample has {count:,} images; use a shorter clip")
    stack, results = images.reshaped((1, -1, width, channels)), []
    for top in range(0, count * height, height):
        image = take_keeping_scale(builder, stack, {1: range(top, top + height)})
        results.append(builder.image(apply(image)))
    return TensorView.of(joined(builder, results, 0), (count, *results[0].shape))


def take_keeping_scale(
    builder: GraphBuilder, image: TensorView, picks: Mapping[int, Sequence[int]]
) -> TensorView:
    """A part of an NHWC image, under the scale that the file gives the whole."""
    part = builder.image(take(builder, image, picks))
    if scale := builder.scales.get(image.tensor.name):
        builder.scales[part.name] = scale
    return TensorView.of(part)


def joined(builder: GraphBuilder, parts: Sequence[Tensor], axis: int) -> Tensor:
    """One or more tensors, concatenated as they are stored."""
    shape = list(parts[0].shape)
    shape[axis] = sum(part.shape[axis] for part in parts)
    return builder.add(Concat, parts, shape, ".join", axis=axis) if parts[1:] else parts[0]


def reduced(
    builder: GraphBuilder,
    view: TensorView,
    axes: Collection[int],
    reduce: Callable[[Tensor, Window], Tensor],
) -> TensorView:
    """Reduces `axes` to size 1. They become the height and width that `reduce`'s window covers."""
    shape = [1 if axis in axes else size for axis, size in enumerate(view.shape)]
    wide = [axis for axis in sorted(axes) if view.shape[axis] > 1]
    if len(wide) > 2 or sum(size > 1 for size in view.shape) > 3:
        kept = [axis for axis in view.stored_order() if axis not in wide]
        table = builder.transpose(view, wide + kept).reshaped((-1, math.prod(shape)))
        result = reduced(builder, table, [0], reduce).reshaped([shape[a] for a in wide + kept])
        return builder.transpose(result, np.argsort(wide + kept).tolist())
    layout = builder.layout([view], spatial=wide)
    source, (height, width, _) = builder.placed(view, layout), shape_in(layout, shape)
    window = Window((source.shape[0] // height, source.shape[1] // width))
    return TensorView.laid_out(reduce(source, window), layout, len(shape))


def onnx_reduced_axes(node: OnnxNode) -> list[int]:
    """Those of a Reduce or Global operator."""
    every = [*range(len(node.source.shape))]
    axes = [node.axis(axis) for axis in node.setting("axes", 1, [])]
    node.settled("keepdims")
    if node.kind.startswith("Global"):
        return every[2:]
    return axes if node.attribute("noop_with_empty_axes") else axes or every


def onnx_reduction(node: OnnxNode, reduce: Callable[[Tensor, Window], Tensor]) -> TensorView:
    """The result of a Reduce or Global operator."""
    view, axes = node.source, onnx_reduced_axes(node)
    return (reduced(node.builder, view, axes, reduce) if axes else view).reshaped(node.shape())


def as_pair(values: Sequence[int], first: int) -> Pair:
    """Rows and columns, from ONNX's one or two sizes. A sequence has `first` for its rows."""
    rows, columns = [first, *map(int, values)][-2:]
    return rows, columns


def onnx_image(node: OnnxNode) -> TensorView:
    """The NCHW or NCL input, as NHWC."""
    shape = node.source.shape
    require(
        len(shape) in (3, 4),
        f"it is {len(shape) - 2}-D, and only 1-D and 2-D are supported; "
        "fold the depth into the batch or the channels",
    )
    planes = node.source.reshaped((*shape[:2], *as_pair(shape[2:], 1)))
    return node.builder.transpose(planes, (0, 2, 3, 1))


def onnx_result(node: OnnxNode, image: TensorView) -> TensorView:
    """An NHWC result in the node's own layout."""
    return node.builder.transpose(image, (0, 3, 1, 2)).reshaped(node.shape())


def onnx_window(node: OnnxNode, image: TensorView, kernel: Sequence[int]) -> Window:
    """The window of a Conv or a pool on an NHWC image."""
    rank = len(kernel)
    stride, dilation = (as_pair(node.attribute(n, [1] * rank), 1) for n in ("strides", "dilations"))
    window = Window(as_pair(kernel, 1), stride, dilation)
    pads = node.attribute("pads", [0] * 2 * rank)
    (top, left), (bottom, right) = as_pair(pads[:rank], 0), as_pair(pads[rank:], 0)
    mode = node.require("auto_pad", "NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER")
    if mode.startswith("SAME"):
        top, bottom, left, right = window.same(*image.shape[1:3]).padding
    if mode == "SAME_LOWER":
        top, bottom, left, right = bottom, top, right, left
    return window if mode == "VALID" else replace(window, padding=(top, bottom, left, right))


def tflite_window(
    node: TfliteNode, kernel: Pair, dilation: Pair = (1, 1), size: Pair | None = None
) -> Window:
    """The window of a convolution or a pool over an image of `size`, by default input 0."""
    window = Window(kernel, (node.option("StrideH"), node.option("StrideW")), dilation)
    _check_steps(window)
    if node.choice("Padding", "Padding") == "VALID":
        return window
    return window.same(*size or node.view(0, rank=4).shape[1:3])
