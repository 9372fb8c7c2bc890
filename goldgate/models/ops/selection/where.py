"""A choice between two tensors by a mask: each is multiplied by 0 or 1, and the two are added."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...graph_builder import GraphBuilder, Operand, broadcast_shape
from ...quantization.encoding import Encoding
from ...refusal import require
from ...views import TensorView
from ..add import FloatAdd
from ..multiply import FloatMultiply
from ..registry import onnx_import, tflite_import
from ..reshape import relabelled
from ..resizing.upsample import tile
from .compare import MASK_SCALE, Comparer, as_numbers

if TYPE_CHECKING:
    from ...onnx.node import OnnxNode
    from ...tflite.node import TfliteNode

_HUGE = 1e30


def _product(
    builder: GraphBuilder, mask: Operand, values: Operand, scale: Encoding | None
) -> Operand:
    if not isinstance(values, TensorView):
        if not values.any():
            return values
        if not isinstance(mask, TensorView):
            return np.asarray(mask * values)
    constant_scale = scale and (scale if isinstance(mask, TensorView) else MASK_SCALE)
    return builder.elementwise(FloatMultiply, values, mask, constant_scale)


def where(
    builder: GraphBuilder,
    mask: Operand,
    chosen: Operand,
    other: Operand,
    scale: Encoding | None = None,
) -> TensorView:
    """`chosen` where the mask is 1, else `other`. With the `scale` of both, nothing is rounded."""
    shape = broadcast_shape(mask, chosen, other)
    for values in (chosen, other):
        require(
            isinstance(values, TensorView) or np.abs(values).max() < _HUGE,
            "it fills with infinity or NaN, which no code stands for; "
            "fill with a value just outside the range of the others",
        )
    terms = [_product(builder, mask, chosen, scale)]
    if isinstance(other, TensorView) or other.any():
        opposite = Comparer(builder, quantized=scale is not None).negated(mask)
        terms.append(_product(builder, opposite, other, scale))
    terms = [term for term in terms if isinstance(term, TensorView) or term.any()]
    if terms[1:]:
        return tile(builder, builder.elementwise(FloatAdd, terms[0], terms[1], scale), shape)
    return tile(builder, builder.views_among(terms)[0], shape)


@onnx_import("Where")
def _from_onnx(node: OnnxNode) -> TensorView:
    mask, chosen, other = map(as_numbers, node.operands)
    return where(node.builder, mask, chosen, other)


@onnx_import("Trilu")
def _from_triangle(node: OnnxNode) -> TensorView:
    rows, columns = np.indices(node.source.shape[-2:])
    beyond = columns - rows - (node.constant(1).item() if node.has(1) else 0)
    kept = beyond >= 0 if node.attribute("upper", 1) else beyond <= 0
    return where(node.builder, kept.astype(np.float64), node.source, np.zeros(()))


@tflite_import("SELECT", "SELECT_V2")
def _from_tflite(node: TfliteNode) -> TensorView:
    """TFLite Micro copies the codes as they are stored, whatever scales the file gives them."""
    scale, mask = node.output_scale, node.operand(0)
    ranked = len(mask.shape) == len(node.output.shape) or np.prod(mask.shape) == 1
    require(ranked or node.kind == "SELECT_V2", "its mask picks whole rows; use tf.where")
    chosen, other = (
        relabelled(node.builder, node.view(i), scale) if node.varies(i) else node.as_codes(i, scale)
        for i in (1, 2)
    )
    return where(node.builder, mask, chosen, other, scale)
