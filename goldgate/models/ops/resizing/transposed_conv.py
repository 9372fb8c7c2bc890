"""Transposed convolution, as one plain convolution for each phase of its stride.

Every stride-th output row and column is made by the same few taps of the kernel, so no zeros are
inserted. Joining the phases along the channels and then along the width puts the outputs in order.
"""

from __future__ import annotations

from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.graph import Pair, Tensor
from goldgate.golden.windows import Window

from ...float_graph import UNLIMITED, Limits
from ...graph_builder import GraphBuilder, check_size
from ...refusal import require
from ...views import TensorView
from ..conv import Filters, add_conv, onnx_filters, tflite_filters
from ..registry import onnx_import, tflite_import
from ..slice import take
from ..windows import (
    as_pair,
    each_image,
    joined,
    onnx_image,
    onnx_result,
    take_keeping_scale,
    tflite_window,
)

if TYPE_CHECKING:
    from ...onnx.node import OnnxNode
    from ...tflite.node import TfliteNode


class _Phase(NamedTuple):
    """The convolution, along one axis, that makes every stride-th output."""

    taps: list[int]  # of the transposed kernel. With none, the outputs are only the bias
    inputs: range
    dilation: int
    padding: Pair

    @property
    def reads(self) -> tuple[object, ...]:
        return len(self.taps), self.inputs, self.dilation, self.padding


def _phases(window: Window, axis: int, size: int, new_size: int) -> list[_Phase]:
    """Input `i` reaches output `i * stride + tap * dilation - padding` through each tap."""
    stride, before = window.stride[axis], window.padding[2 * axis]
    count, phases = -(-new_size // stride), []
    for first in range(min(stride, new_size)):
        offsets = {
            tap: distance // stride
            for tap in reversed(range(window.kernel[axis]))
            if (distance := first + before - tap * window.dilation[axis]) % stride == 0
            and -count < distance // stride < size
        }
        places = list(offsets.values()) or [0]
        start, stop = places[0], places[-1] + count
        inputs = range(max(start, 0), min(stop, size))
        dilation = places[1] - start if places[1:] else 1
        padding = inputs.start - start, stop - inputs.stop
        phases.append(_Phase(list(offsets), inputs, dilation, padding))
    return phases


def _filters_of(filters: Filters, rows: _Phase, columns: list[_Phase]) -> Filters:
    """Those of some phases that read the same inputs, one phase after the other."""
    kernels = [filters.weights[:, rows.taps or [0]][:, :, each.taps or [0]] for each in columns]
    weights = np.concatenate(kernels) * bool(rows.taps and columns[0].taps)
    others: list[Any] = [x if x is None else np.tile(x, len(columns)) for x in filters[1:]]
    return Filters(weights, *others)


def transposed_conv(
    builder: GraphBuilder,
    view: TensorView,
    window: Window,
    size: Pair,
    filters: Filters,
    limits: Limits = UNLIMITED,
) -> TensorView:
    """`view` is NHWC, the weights are OHWI, and `size` is the output's height and width.

    The window's padding at the top and the left is what is cut from the output there.
    """
    source, channels = builder.image(view), len(filters.weights)
    check_size((*size, channels))
    row_phases, column_phases = (_phases(window, a, source.shape[a], size[a]) for a in (0, 1))
    together = [[phase] for phase in column_phases]
    if filters.weights.shape[3] == source.shape[2]:  # with one group, more channels fill the array
        together = [list(run) for _, run in groupby(column_phases, lambda phase: phase.reads)]

    def convolved(rows: _Phase, columns: list[_Phase]) -> Tensor:
        picks = {1: rows.inputs, 2: columns[0].inputs}
        part = take_keeping_scale(builder, TensorView.of(source), picks).tensor
        own = _filters_of(filters, rows, columns)
        kernel = own.weights.shape[1], own.weights.shape[2]
        dilation = rows.dilation, columns[0].dilation
        plain = Window(kernel, (1, 1), dilation, (*rows.padding, *columns[0].padding))
        return add_conv(builder, part, plain, own, limits)

    strips = [
        joined(builder, [convolved(rows, columns) for columns in together], 2)
        for rows in row_phases
    ]
    whole = joined(builder, strips, 1)
    image = TensorView.of(whole).reshaped((1, whole.shape[0] * len(strips), -1, channels))
    return take(builder, image, {1: range(size[0]), 2: range(size[1])})


@onnx_import("ConvTranspose")
def _from_onnx(node: OnnxNode) -> TensorView:
    image, groups = onnx_image(node), node.attribute("group", 1)
    depth, count, *kernel = node.constant(1).shape
    rank, size = len(kernel), as_pair(node.shape()[2:], 1)
    stride, dilation = (as_pair(node.attribute(n, [1] * rank), 1) for n in ("strides", "dilations"))
    window = Window(as_pair(kernel, 1), stride, dilation)
    before = as_pair(node.attribute("pads", [0] * rank)[:rank], 0)
    extra = as_pair(node.attribute("output_padding", [0] * rank), 0)
    mode = node.require("auto_pad", "NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER")
    if node.attribute("output_shape") or mode.startswith("SAME"):
        uncut = np.multiply(stride, np.subtract(image.shape[1:3], 1)) + window.span + extra
        cut = np.maximum(uncut - size, 0)
        before = as_pair((cut + (mode != "SAME_UPPER")) // 2, 0)
    node.settled("kernel_shape")

    def arrange(weights: NDArray[Any]) -> NDArray[Any]:
        by_group = weights.reshape(groups, depth // groups, count, *window.kernel)
        return np.moveaxis(by_group, 1, -1).reshape(groups * count, *window.kernel, -1)

    filters = onnx_filters(node, 1, arrange)
    filters = filters._replace(bias=node.constant(2) if node.has(2) else None)
    window = Window(window.kernel, stride, dilation, (before[0], 0, before[1], 0))
    apply = partial(transposed_conv, node.builder, window=window, size=size, filters=filters)
    return onnx_result(node, each_image(node.builder, image, apply))


@tflite_import("TRANSPOSE_CONV")
def _from_tflite(node: TfliteNode) -> TensorView:
    """Its padding is that of the convolution which takes its output back to its input."""
    shape = node.computed_sizes(0)
    require(len(shape) == 4, f"its output of shape {shape} is no image")
    plain = node.with_inputs(2, 1, 3)
    _, rows, columns, _ = plain.data(1, rank=4).shape
    size = shape[1], shape[2]
    window = tflite_window(plain, (rows, columns), size=size)
    filters = tflite_filters(plain, 0)
    apply = partial(
        transposed_conv, node.builder, window=window, size=size, filters=filters, limits=node.limits
    )
    return each_image(node.builder, plain.source, apply)
