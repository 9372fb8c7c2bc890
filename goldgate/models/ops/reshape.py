"""Reshapes, which change only a view. The builder adds the layer where data needs the new shape."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from goldgate.golden.ops.movement import Reshape

from ..graph_builder import GraphBuilder
from ..quantization.encoding import Encoding
from ..refusal import require
from ..views import TensorView
from .registry import Sharing, float_form, onnx_import, shares_scale, tflite_export, tflite_import

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


shares_scale(Reshape, Sharing.SELECTS)


def relabelled(builder: GraphBuilder, view: TensorView, scale: Encoding | None) -> TensorView:
    """The same codes under the scale that a file gives them, if it gives one."""
    if scale and builder.scales.get(view.tensor.name) != scale:
        view = builder.each(Reshape, view)
        builder.scales[view.tensor.name] = scale
    return view


@float_form.register(Reshape)
def _float_form(layer: Reshape, out: FloatWriter, x: str) -> str:
    shape = out.integers([-1, *layer.output.shape])
    x = out.node("Reshape", out.node("Transpose", x, perm=(0, 2, 3, 1)), shape)
    return out.node("Transpose", x, perm=(0, 3, 1, 2))


@onnx_import("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity")
def _from_onnx(node: OnnxNode) -> TensorView:
    node.settled("axis", "axes", "allowzero")
    return node.source.reshaped(node.shape())


@onnx_import("Dropout")
def _from_dropout(node: OnnxNode) -> TensorView:
    node.settled("ratio", "seed")
    training = node.has(2) and node.constant(2).any()
    require(not training, "it is in training mode; call model.eval() before the export")
    return node.source


@tflite_import("RESHAPE", "SQUEEZE", "EXPAND_DIMS")
def _from_tflite(node: TfliteNode) -> TensorView:
    shape: Sequence[int] = node.output.shape
    if node.output.free and math.prod(shape) != node.source.index.size:
        shape = node.output.signature
        if node.kind == "RESHAPE" and shape.count(-1) > 1:
            shape = node.computed_sizes(1)
    view = node.source.reshaped(shape)
    node.output.shape = view.shape  # TFLite Micro lets one size be -1
    return view


@tflite_import("goldgate.CONSTANT")
def _from_tflite_constant(node: TfliteNode) -> TensorView:
    """A constant that a loop starts from, which its first step must see as a computed tensor."""
    values = node.builder.constant(node.reals(0).reshape(1, 1, -1), node.scale(0))
    return TensorView.of(node.builder.add(Reshape, [values], values.shape), node.output.shape)


@tflite_export.register(Reshape)
def _to_tflite(layer: Reshape, out: Exporter, x: int) -> int:
    return out.operator("RESHAPE", [x, out.integers((1, *layer.output.shape))], layer.output)
