"""The logarithm of a sum of exponentials."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ...views import TensorView
from ..add import FloatAdd
from ..function import Function
from ..mean import summed
from ..pool import pool
from ..registry import onnx_import
from ..windows import onnx_reduced_axes, reduced

if TYPE_CHECKING:
    from ...onnx.node import OnnxNode


@onnx_import("ReduceLogSumExp")
def _from_onnx(node: OnnxNode) -> TensorView:
    """The largest value is taken out first, which keeps the exponentials within 0 to 1."""
    builder, axes = node.builder, onnx_reduced_axes(node)
    largest = reduced(builder, node.source, axes, partial(pool, builder))
    below = builder.elementwise(FloatAdd, node.source, largest, subtract=True)
    total = summed(builder, builder.each(Function, below, operator="Exp"), axes)
    logarithm = builder.each(Function, total, operator="Log")
    return builder.elementwise(FloatAdd, logarithm, largest).reshaped(node.shape())
