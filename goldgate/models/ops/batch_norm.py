"""Batch normalization: a product and a sum, which are then folded into a convolution."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..refusal import require
from ..views import TensorView
from .add import FloatAdd
from .multiply import scaled
from .registry import onnx_import

if TYPE_CHECKING:
    from ..onnx.node import OnnxNode


@onnx_import("BatchNormalization")
def _from_onnx(node: OnnxNode) -> TensorView:
    require(
        not node.attribute("training_mode"),
        "it normalizes by each batch's own statistics, as in training mode or with "
        "track_running_stats=False, so a sample's result depends on the others; "
        "use running statistics, or an instance norm",
    )
    node.require("spatial", 1)
    node.settled("momentum")
    shape = (-1, *[1] * (len(node.source.shape) - 2))
    gamma, beta, mean, variance = (
        node.constant(position).astype(float).reshape(shape) for position in range(1, 5)
    )
    gain = gamma / np.sqrt(variance + node.attribute("epsilon", 1e-5))
    product = scaled(node.builder, node.source, gain)
    return node.builder.elementwise(FloatAdd, product, beta - mean * gain)
