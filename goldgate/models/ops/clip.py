"""ReLU, ReLU6 and clip. Most are then fused into the layer before them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.graph import Layer
from goldgate.golden.ops.elementwise import Clip

from ..float_graph import Limited, Limits
from ..graph_builder import GraphBuilder
from ..quantization.integer_constants import clamp
from ..refusal import require
from ..views import TensorView
from .lookup import tflite_table
from .registry import (
    Sharing,
    float_form,
    onnx_import,
    quantization_rule,
    shares_scale,
    tflite_export,
    tflite_import,
)

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..quantization.lowering import Lowering
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatClip(Limited):
    """Its input, kept within its `limits`."""


shares_scale(FloatClip, Sharing.SUBSTITUTES)


def clip(builder: GraphBuilder, view: TensorView, limits: Limits) -> TensorView:
    """Adds the layer. If the limits cross, the upper one wins."""
    require(not np.isnan(limits).any(), "one of its limits is NaN")
    return builder.each(FloatClip, view, limits=(min(limits), limits[1]))


@float_form.register(FloatClip)
def _float_form(layer: FloatClip, out: FloatWriter, x: str) -> str:
    return out.node("Identity", x)  # the writer applies every layer's limits


@quantization_rule.register(FloatClip)
def _quantized(layer: FloatClip, to: Lowering) -> Layer:
    limits = clamp(to.tensor(layer.source), layer.limits)
    return Clip(**to.tensors_of(layer), clamp=limits)


@onnx_import("Clip", lowest=-math.inf)
@onnx_import("Relu", lowest=0.0)
def _from_onnx(node: OnnxNode, lowest: float) -> TensorView:
    limits = node.setting("min", 1, lowest), node.setting("max", 2, math.inf)
    low, high = (node.as_reals(limit).item() for limit in limits)
    return clip(node.builder, node.source, (low, high))


@tflite_import("RELU", limits=(0, math.inf))
@tflite_import("RELU_N1_TO_1", limits=(-1, 1))
@tflite_import("RELU6", limits=(0, 6))
@tflite_import("RELU_0_TO_1", limits=(0, 1))
def _from_tflite(node: TfliteNode, limits: Limits) -> TensorView:
    if node.kind == "RELU6" or node.scale(0) == node.output_scale:  # RELU6 never rescales
        return clip(node.builder, node.source, limits)
    require(node.kind == "RELU", "its input and output must have one scale")
    return tflite_table(node)


@tflite_export.register(Clip)
def _to_tflite(layer: Clip, out: Exporter, x: int) -> int:
    return out.with_scale(out.clamped(x, layer.clamp), layer.output)
