"""The maximum or the minimum of two tensors. With one number as the other, it is a clip."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.ops.elementwise import Extremum

from ..graph_builder import GraphBuilder, Operand
from ..quantization.encoding import Encoding
from ..views import TensorView
from .clip import clip
from .registry import Sharing, float_form, onnx_import, shares_scale, tflite_export, tflite_import

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode

shares_scale(Extremum, Sharing.SELECTS)


def extremum(
    builder: GraphBuilder,
    view: TensorView,
    other: Operand,
    *,
    smallest: bool,
    constant_scale: Encoding | None = None,
) -> TensorView:
    """Adds the layer, or a clip, which the layer before it can take over."""
    if not isinstance(other, TensorView) and len(values := np.unique(other)) == 1:
        sizes = zip(other.shape[::-1], view.shape[::-1], strict=False)
        if other.ndim <= len(view.shape) and all(size in (1, whole) for size, whole in sizes):
            limit = float(values[0])
            return clip(builder, view, (-math.inf, limit) if smallest else (limit, math.inf))
    return builder.elementwise(Extremum, view, other, constant_scale, smallest=smallest)


@float_form.register(Extremum)
def _float_form(layer: Extremum, out: FloatWriter, *inputs: str) -> str:
    return out.node("Min" if layer.smallest else "Max", *inputs)


@onnx_import("Max", smallest=False)
@onnx_import("Min", smallest=True)
def _from_onnx(node: OnnxNode, smallest: bool) -> TensorView:
    operands = node.operands
    first = result = node.builder.views_among(operands)[0]
    for other in operands:
        if other is not first:
            result = extremum(node.builder, result, other, smallest=smallest)
    return result


@tflite_import("MAXIMUM", smallest=False)
@tflite_import("MINIMUM", smallest=True)
def _from_tflite(node: TfliteNode, smallest: bool) -> TensorView:
    """TFLite Micro compares the codes as they are stored, whatever scales the file gives them."""
    first, second = (0, 1) if node.varies(0) else (1, 0)
    view, scale = node.view(first), node.scale(first)
    other = node.view(second) if node.varies(second) else node.as_codes(second, scale)
    return extremum(node.builder, view, other, smallest=smallest, constant_scale=scale)


@tflite_export.register(Extremum)
def _to_tflite(layer: Extremum, out: Exporter, *inputs: int) -> int:
    alike = [out.with_scale(x, layer.output) for x in inputs]
    return out.operator("MINIMUM" if layer.smallest else "MAXIMUM", alike, layer.output)
