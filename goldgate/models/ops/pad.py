"""Padding: with a constant, which is a layer, or with values of the tensor, which is a gather."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from goldgate.golden.graph import Layer
from goldgate.golden.ops.movement import Pad

from ..graph_builder import GraphBuilder, check_size
from ..quantization.integer_constants import clamp
from ..refusal import require
from ..views import TensorView, shape_in
from .registry import (
    Sharing,
    float_form,
    onnx_import,
    quantization_rule,
    shares_scale,
    tflite_export,
    tflite_import,
)
from .slice import take

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..quantization.lowering import Lowering
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatPad(Layer):
    """The input placed at `before` in an output that is filled with `value`."""

    before: tuple[int, int, int]
    value: float


shares_scale(FloatPad, Sharing.SUBSTITUTES)


def pad(
    builder: GraphBuilder, view: TensorView, pads: Sequence[Sequence[int]], value: float | str = 0.0
) -> TensorView:
    """`pads` has a pair for each axis; a negative one crops. `value` may be a `numpy.pad` mode."""
    paired = len(pads) == len(view.shape) and all(len(sides) == 2 for sides in pads)
    require(paired, f"its pads {pads} do not suit a tensor of shape {view.shape}")
    crops, grown = {}, {}
    for axis, (before, after) in enumerate(pads):
        crops[axis] = range(max(-before, 0), view.shape[axis] + min(after, 0))
        if max(before, after) > 0:
            grown[axis] = max(before, 0), max(after, 0)
    view = take(builder, view, crops)
    if not grown:
        return view
    shape = [size + sum(grown.get(axis, ())) for axis, size in enumerate(view.shape)]
    check_size(shape)
    if isinstance(value, str):
        mode: Any = value
        picks = {
            axis: np.pad(np.arange(view.shape[axis]), sizes, mode).tolist()
            for axis, sizes in grown.items()
        }
        return take(builder, view, picks)
    require(not math.isnan(value), "it pads with NaN")
    layout = builder.layout([view], grown)
    corner = tuple(grown[axis][0] if axis in grown else 0 for axis in layout)
    source = builder.placed(view, layout)
    output = builder.add(FloatPad, [source], shape_in(layout, shape), before=corner, value=value)
    return TensorView.laid_out(output, layout, len(shape))


def _after(layer: FloatPad | Pad) -> list[int]:
    sizes = zip(layer.output.shape, layer.inputs[0].shape, layer.before, strict=True)
    return [padded - size - before for padded, size, before in sizes]


@float_form.register(FloatPad)
def _float_form(layer: FloatPad, out: FloatWriter, x: str) -> str:
    pads = out.integers([*layer.before, *_after(layer)])
    return out.node("Pad", x, pads, out.constant(layer.value), out.integers(out.AXES))


@quantization_rule.register(FloatPad)
def _quantized(layer: FloatPad, to: Lowering) -> Layer:
    value, _ = clamp(to.tensor(layer.output), (layer.value, math.inf))
    return Pad(**to.tensors_of(layer), before=layer.before, value=value)


@onnx_import("Pad")
def _from_onnx(node: OnnxNode) -> TensorView:
    mode = node.require("mode", "constant", "reflect", "edge", "wrap")
    sizes, values = node.setting("pads", 1), np.ravel(node.setting("value", 2, 0.0))
    axes = node.setting("axes", 3, range(len(node.source.shape)))
    pads = [(0, 0)] * len(node.source.shape)
    for number, axis in enumerate(axes):
        pads[node.axis(axis)] = sizes[number], sizes[number + len(axes)]
    fill = node.as_reals(values[0] if values.size else 0.0).item()
    return pad(node.builder, node.source, pads, fill if mode == "constant" else mode)


@tflite_import("PAD", "PADV2", "MIRROR_PAD")
def _from_tflite(node: TfliteNode) -> TensorView:
    value: float | str = 0.0
    if node.kind == "MIRROR_PAD":
        value = node.choice("Mode", "MirrorPadMode").lower()
    elif node.has(2):
        values = node.as_codes(2, node.output_scale)
        require(values.size == 1, f"it has {values.size} values to pad with")
        value = float(values.item())
    pads = node.pairs(1)
    node.require_whole_batch(pads[:1] == [[0, 0]])
    return pad(node.builder, node.source, pads, value)


@tflite_export.register(Pad)
def _to_tflite(layer: Pad, out: Exporter, x: int) -> int:
    pads = [(0, 0), *zip(layer.before, _after(layer), strict=True)]
    return out.with_scale(out.padded(x, pads, layer.value), layer.output)
