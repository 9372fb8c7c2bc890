"""Cumulative sums and local response normalization: products with a matrix of ones and zeros."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...graph_builder import GraphBuilder, check_size
from ...views import TensorView
from ..add import FloatAdd
from ..conv import Filters
from ..dense import dense
from ..multiply import FloatMultiply, scaled
from ..power import Power
from ..registry import onnx_import

if TYPE_CHECKING:
    from ...onnx.node import OnnxNode


def _distances(view: TensorView, axis: int) -> NDArray[np.int64]:
    """From each position of an axis, in the rows, to each other one."""
    check_size([view.shape[axis]] * 2)
    places = np.arange(view.shape[axis])
    return places - places[:, None]


def _sums(
    builder: GraphBuilder, view: TensorView, axis: int, terms: NDArray[np.bool_]
) -> TensorView:
    """Each row of `terms` marks the positions along the axis that one output adds up."""
    swap = [*range(len(view.shape))]
    swap[axis], swap[-1] = swap[-1], swap[axis]
    sums = dense(builder, builder.transpose(view, swap), Filters(terms.astype(np.float32)))
    return builder.transpose(sums, swap)


@onnx_import("CumSum")
def _from_cumulative_sum(node: OnnxNode) -> TensorView:
    axis = node.axis(int(node.constant(1).item()))
    ahead = _distances(node.source, axis) * (-1 if node.attribute("reverse") else 1)
    return _sums(node.builder, node.source, axis, ahead <= -node.attribute("exclusive", 0))


@onnx_import("LRN")
def _from_local_response(node: OnnxNode) -> TensorView:
    builder, view, size = node.builder, node.source, node.attribute("size")
    distances = _distances(view, 1)
    near = (-((size - 1) // 2) <= distances) & (distances <= size // 2)
    energy = _sums(builder, builder.elementwise(FloatMultiply, view, view), 1, near)
    energy = scaled(builder, energy, node.attribute("alpha", 1e-4) / size)
    base = builder.elementwise(FloatAdd, energy, np.asarray(node.attribute("bias", 1.0)))
    gain = builder.each(Power, base, exponent=-node.attribute("beta", 0.75))
    return builder.elementwise(FloatMultiply, view, gain)
