"""Layer, RMS, L2, group and instance normalization. Each works on rows, which are the channels."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from math import frexp, inf, prod
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from goldgate.golden.fixed_point import Rescale, double_rescale
from goldgate.golden.graph import Layer, Shape, Tensor
from goldgate.golden.ops import normalization
from goldgate.golden.ops.normalization import TOTAL_BITS, UNIT_GAIN, Normalize

from ...float_graph import UNLIMITED, Limited, Limits, Reals
from ...graph_builder import GraphBuilder, Operand, reshaped
from ...quantization.integer_constants import as_int64, clamp
from ...refusal import finite, require
from ...views import Index, TensorView, factors, in_order, without_repeats
from ..add import FloatAdd
from ..mean import mean, summed
from ..multiply import FloatMultiply
from ..power import Power
from ..registry import float_form, onnx_import, quantization_rule, tflite_import
from ..windows import onnx_reduced_axes, reduced

if TYPE_CHECKING:
    from ...onnx.float_runner import FloatWriter
    from ...onnx.node import OnnxNode
    from ...quantization.lowering import Lowering
    from ...tflite.node import TfliteNode

WIDEST_CODES = 16  # bits
_FINEST_RATIO, _COARSEST_RATIO = 2.0**-32, 2.0**29  # that a rescale holds
_LEAST_EPSILON = 1e-36  # so that a row of zeros stays zero in float32


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatNormalize(Limited):
    """`gains * x / sqrt(mean(x**2) + epsilon) + offsets`, where a `centred` x has lost its mean.

    There is one gain and one offset, or one for each channel.
    """

    function: str
    centred: bool
    epsilon: float
    gains: Reals
    offsets: Reals


def _rows(view: TensorView, axes: Collection[int]) -> Index:
    """The tensor's positions in each row. Both are put in the order that moves least data."""
    last = range(len(view.shape) - len(axes), len(view.shape))
    table = np.moveaxis(view.index, sorted(axes), last)
    table = table.reshape(-1, prod(view.shape[axis] for axis in axes))
    rows: Index = table[np.argsort(table[:, 0])][:, np.argsort(table[0])]
    return rows


def as_channels(builder: GraphBuilder, tensor: Tensor, rows: Index) -> Tensor:
    """A tensor with a pixel for each of these rows of positions."""
    stays = in_order(rows) and rows.shape[1] == tensor.shape[2]
    shape = tensor.shape if stays else (1, *rows.shape)
    return builder.arranged(TensorView(tensor, rows.reshape(shape)))


def from_channels(builder: GraphBuilder, tensor: Tensor, rows: Index, shape: Shape) -> Tensor:
    """The reverse of `as_channels`, for a tensor that had this shape."""
    back = np.argsort(rows, axis=None).astype(np.int32).reshape(shape)
    return builder.arranged(TensorView(tensor, back))


def normalized(
    builder: GraphBuilder,
    view: TensorView,
    axes: Collection[int],
    function: str,
    *,
    centred: bool,
    epsilon: float,
    gains: Operand | float = 1.0,
    offsets: Operand | float = 0.0,
) -> TensorView:
    """Adds the layer over `axes`. Gains and offsets broadcast against the view.

    Those that differ between the rows, or that are computed, become a product and a sum after it.
    """
    require(0 <= epsilon < inf, f"its epsilon of {epsilon} is negative or not finite")
    if factors(_rows(view, axes)) is None:
        view = builder.flattened(view)
    rows, tensor = _rows(view, axes), view.tensor
    source = as_channels(builder, tensor, rows)

    def along_a_row(values: Operand | float) -> Reals | None:
        if isinstance(values, TensorView):
            return None
        by_position = np.empty(tensor.size)
        by_position[view.index] = finite(np.asarray(values, float), "gain or offset")
        table = without_repeats(by_position[rows])
        return table[0] if len(table) == 1 else None

    own_gains, own_offsets = along_a_row(gains), along_a_row(offsets)
    if own_gains is None and (isinstance(offsets, TensorView) or np.any(offsets)):
        own_offsets = None
    output = builder.add(
        FloatNormalize,
        [source],
        source.shape,
        function=function,
        centred=centred,
        epsilon=epsilon,
        gains=np.ones(1) if own_gains is None else own_gains,
        offsets=np.zeros(1) if own_offsets is None else own_offsets,
    )
    # The data goes back to the input's layout, where a gain for each channel can be folded.
    result = TensorView(from_channels(builder, output, rows, tensor.shape), view.index)
    for layer_type, own, values in (
        (FloatMultiply, own_gains, gains),
        (FloatAdd, own_offsets, offsets),
    ):
        if own is None:
            other = values if isinstance(values, TensorView) else np.asarray(values)
            result = builder.elementwise(layer_type, result, other)
    return result


@float_form.register(FloatNormalize)
def _float_form(layer: FloatNormalize, out: FloatWriter, x: str) -> str:
    def averaged(values: str) -> str:
        return out.node("ReduceMean", values, out.integers([out.AXES[2]]))

    def by_channel(values: ArrayLike) -> str:
        return out.constant(np.reshape(values, (-1, 1, 1)))

    x = out.node("Sub", x, averaged(x)) if layer.centred else x
    epsilon = out.constant(max(layer.epsilon, _LEAST_EPSILON))
    deviation = out.node("Sqrt", out.node("Add", averaged(out.node("Mul", x, x)), epsilon))
    scaled = out.node("Mul", out.node("Div", x, deviation), by_channel(layer.gains))
    return out.node("Add", scaled, by_channel(layer.offsets))


def integer_normalize(
    source: Tensor,
    output: Tensor,
    *,
    name: str,
    function: str,
    centred: bool,
    epsilon: float,
    gains: Reals,
    offsets: Reals,
    limits: Limits = UNLIMITED,
) -> Normalize:
    """The golden layer for `gains * x / sqrt(mean(x**2) + epsilon) + offsets`."""
    count, headroom = source.shape[2], normalization.headroom(source.format)
    exact_epsilon = epsilon * count * (2**headroom / source.scale) ** 2
    square_bits = min(31, TOTAL_BITS - (count - 1).bit_length())
    square_shift = max(
        2 * (source.format.bits + headroom) - square_bits, frexp(exact_epsilon)[1] - TOTAL_BITS, 1
    )
    square_shift = min(square_shift, 62)
    # The real value of one step of a normalized value, in steps of the output.
    step = count**0.5 * 2.0 ** (normalization.gain_shift(square_shift) - square_shift / 2)
    ratios, steps = np.broadcast_arrays(gains * step / UNIT_GAIN, offsets)
    ratios, steps = ratios.ravel() / output.scale, steps.ravel() / output.scale
    # An offset is added before the gain, which therefore must not be quite zero.
    sizes = np.maximum(np.abs(ratios), np.abs(steps) * 2.0 ** (1 - TOTAL_BITS))
    rescale = double_rescale(sizes := sizes.clip(_FINEST_RATIO, _COARSEST_RATIO))
    signs = np.where(ratios < 0, -1, 1)
    return Normalize(
        name=name,
        inputs=(source,),
        output=output,
        function=function,
        centred=centred,
        square_shift=square_shift,
        epsilon=min(max(round(exact_epsilon / 2**square_shift), 1), 1 << TOTAL_BITS),
        signs=signs.astype(np.int8),
        bias=as_int64(signs * steps / sizes).clip(-1 << TOTAL_BITS, 1 << TOTAL_BITS),
        rescale=Rescale(rescale.multiplier, rescale.shift, "single"),
        clamp=clamp(output, limits),
    )


@quantization_rule.register(FloatNormalize)
def _quantized(layer: FloatNormalize, to: Lowering) -> Layer:
    source, output = to.tensor(layer.source), to.tensor(layer.output)
    if source.format.bits > WIDEST_CODES:
        to.reasons.append(
            f"{layer.name}: {layer.function} takes codes of up to {WIDEST_CODES} bits, and "
            f"{source.format.name} has {source.format.bits}; use int8, int16 or a narrower Qm.n"
        )
        return layer
    fields = ("name", "function", "centred", "epsilon", "gains", "offsets", "limits")
    return integer_normalize(source, output, **{name: getattr(layer, name) for name in fields})


def l2_normalized(builder: GraphBuilder, view: TensorView, axis: int, least: float) -> TensorView:
    """Each row over its length, which counts as at least about `least`."""
    count = view.shape[axis]
    epsilon, gain = least**2 / count, count**-0.5
    return normalized(builder, view, [axis], "L2Norm", centred=False, epsilon=epsilon, gains=gain)


@onnx_import("LayerNormalization", function="LayerNorm")
@onnx_import("RMSNormalization", "SimplifiedLayerNormalization", function="RMSNorm")
def _from_layer_norm(node: OnnxNode, function: str) -> list[TensorView]:
    builder, view, epsilon = node.builder, node.source, node.attribute("epsilon", 1e-5)
    axes = range(node.axis(node.attribute("axis", -1)), len(view.shape))
    node.settled("stash_type")
    result = normalized(
        builder,
        view,
        axes,
        function,
        centred=function == "LayerNorm",
        epsilon=epsilon,
        gains=node.operand(1),
        offsets=node.operand(2) if node.has(2) else 0.0,
    )
    return [result] + (
        _statistics(builder, view, axes, epsilon) if len(node.proto.output) > 2 else []
    )


def _statistics(
    builder: GraphBuilder, view: TensorView, axes: range, epsilon: float
) -> list[TensorView]:
    """LayerNormalization's other outputs: each row's mean, and its deviation's reciprocal."""
    rows = view.reshaped((prod(view.shape[: axes.start]), -1))
    means = reduced(builder, rows, [1], partial(mean, builder))
    centred = builder.elementwise(FloatAdd, rows, means, subtract=True)
    squares = builder.elementwise(FloatMultiply, centred, centred)
    variances = reduced(builder, squares, [1], partial(mean, builder))
    padded = builder.elementwise(FloatAdd, variances, np.asarray(epsilon))
    shape = (*view.shape[: axes.start], *[1] * len(axes))
    return [each.reshaped(shape) for each in (means, builder.each(Power, padded, exponent=-0.5))]


@onnx_import("GroupNormalization", "InstanceNormalization")
def _from_group_norm(node: OnnxNode) -> TensorView:
    """Before opset 21, a group has one gain for all its channels."""
    view, (batch, channels, *_) = node.source, node.source.shape
    groups = node.attribute("num_groups", channels)
    node.settled("stash_type")
    grouped = view.reshaped((batch, groups, channels // groups, -1))
    gains, offsets = (reshaped(values, (groups, -1, 1)) for values in node.operands[1:])
    return normalized(
        node.builder,
        grouped,
        [2, 3],
        "GroupNorm",
        centred=True,
        epsilon=node.attribute("epsilon", 1e-5),
        gains=gains,
        offsets=offsets,
    ).reshaped(view.shape)


@onnx_import("LpNormalization")
def _from_lp_norm(node: OnnxNode) -> TensorView:
    node.require("p", 2)
    return l2_normalized(node.builder, node.source, node.axis(node.attribute("axis", -1)), 0)


@onnx_import("ReduceL2")
def _from_length(node: OnnxNode) -> TensorView:
    """Where a row is then divided by it, `rewrites/normalizations.py` makes one layer of both."""
    builder, axes = node.builder, onnx_reduced_axes(node)
    squares = builder.elementwise(FloatMultiply, node.source, node.source)
    total = summed(builder, squares, axes) if axes else squares
    return builder.each(Power, total, exponent=0.5).reshaped(node.shape())


@tflite_import("L2_NORMALIZATION")
def _from_tflite(node: TfliteNode) -> TensorView:
    if scale := node.output_scale:
        fixed = node.output.dtype in ("int8", "uint8") and tuple(scale[:2]) == (1 / 128, 0)
        require(fixed, "its output must be 8 bits, with scale 1/128 and zero in the middle")
    view = l2_normalized(node.builder, node.source, node.axis(-1), 1e-6)
    if scale:
        reason = "the array takes the root from a table, where TFLite iterates five times"
        node.builder.within_a_step(view.tensor, reason)
    return view
