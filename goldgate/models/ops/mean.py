"""The mean, or the sum, over whole axes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from goldgate.golden.fixed_point import Rescale, double_rescale, single_rescale
from goldgate.golden.graph import Format, Layer, Tensor
from goldgate.golden.ops.pooling import Mean
from goldgate.golden.windows import Window

from ..float_graph import UNLIMITED, Limited, Limits
from ..graph_builder import GraphBuilder
from ..quantization.integer_constants import clamp
from ..views import TensorView
from .function import Function
from .multiply import FloatMultiply
from .registry import (
    finest_scale,
    float_form,
    onnx_import,
    quantization_rule,
    tflite_export,
    tflite_import,
)
from .windows import onnx_reduced_axes, onnx_reduction, reduced

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..quantization.lowering import Lowering
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatMean(Limited):
    """The mean over each of height and width that has size 1 in the output."""


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatSum(Limited):
    """The sum over the same."""


def mean(
    builder: GraphBuilder, source: Tensor, window: Window, limits: Limits = UNLIMITED
) -> Tensor:
    """Adds the layer. `window` covers the whole height, the whole width, or both."""
    shape = (*window.positions(*source.shape[:2]), source.shape[2])
    return builder.add(FloatMean, [source], shape, limits=limits)


def summed(builder: GraphBuilder, view: TensorView, axes: Collection[int]) -> TensorView:
    """The sum over `axes`, which keep a size of 1."""

    def add(source: Tensor, window: Window) -> Tensor:
        shape = (*window.positions(*source.shape[:2]), source.shape[2])
        return builder.add(FloatSum, [source], shape)

    return reduced(builder, view, axes, add)


def _averaged_axes(layer: Layer) -> list[int]:
    return [axis for axis in (0, 1) if layer.output.shape[axis] == 1]


@float_form.register(FloatMean)
@float_form.register(FloatSum)
def _float_form(layer: Layer, out: FloatWriter, x: str) -> str:
    axes = out.integers([out.AXES[axis] for axis in _averaged_axes(layer)])
    operator = "ReduceSum" if isinstance(layer, FloatSum) else "ReduceMean"
    return out.node(operator, x, axes, noop_with_empty_axes=1)


def integer_mean(
    source: Tensor, output: Tensor, *, name: str, limits: Limits = UNLIMITED, summed: bool = False
) -> Mean:
    """The golden layer between two scaled tensors, with TFLite Micro's multiplier and shift."""
    count = 1 if summed else source.size // output.size
    if source.format.fraction_bits is None:
        whole = double_rescale(source.scale / output.scale)
        shift = min(count.bit_length() - 1, 32, 31 + int(whole.shift[0]))
        rescale = Rescale((whole.multiplier << shift) // count, whole.shift - shift)
    else:
        rescale = single_rescale(1 / count)
    return Mean(
        name=name,
        inputs=(source,),
        output=output,
        rescale=rescale,
        clamp=clamp(output, limits),
        summed=summed,
    )


@quantization_rule.register(FloatMean)
@quantization_rule.register(FloatSum)
def _quantized(layer: Limited, to: Lowering) -> Layer:
    source, output = to.tensor(layer.source), to.tensor(layer.output)
    return integer_mean(
        source, output, name=layer.name, limits=layer.limits, summed=isinstance(layer, FloatSum)
    )


@finest_scale.register(FloatMean)
def _finest_scale(layer: FloatMean, steps: Sequence[float], format: Format) -> float:
    return steps[0] * layer.output.size / layer.source.size


@finest_scale.register(FloatSum)
def _finest_scale_of_sum(layer: FloatSum, steps: Sequence[float], format: Format) -> float:
    return steps[0]


@onnx_import("GlobalAveragePool", "ReduceMean")
def _from_onnx(node: OnnxNode) -> TensorView:
    return onnx_reduction(node, partial(mean, node.builder))


@onnx_import("ReduceSum", "ReduceL1", "ReduceSumSquare")
def _from_reduce_sum(node: OnnxNode) -> TensorView:
    builder, view = node.builder, node.source
    if node.kind == "ReduceL1":
        view = builder.each(Function, view, operator="Abs")
    elif node.kind == "ReduceSumSquare":
        view = builder.elementwise(FloatMultiply, view, view)
    axes = onnx_reduced_axes(node)
    return (summed(builder, view, axes) if axes else view).reshaped(node.shape())


@tflite_import("MEAN", "SUM")
def _from_tflite(node: TfliteNode) -> TensorView:
    axes = {node.axis(axis) for axis in node.integers(1)}
    if node.kind == "SUM":
        return summed(node.builder, node.source, axes)
    return reduced(node.builder, node.source, axes, partial(mean, node.builder))


@tflite_export.register(Mean)
def _to_tflite(layer: Mean, out: Exporter, x: int) -> int:
    axes = out.integers([1 + axis for axis in _averaged_axes(layer)])
    return out.clamped(
        out.operator(layer.kind.upper(), [x, axes], layer.output, KeepDims=True), layer.clamp
    )
