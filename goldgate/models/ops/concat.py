"""Tensors joined along an axis, any of which but one may be a constant."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from goldgate.golden.ops.movement import Concat

from ..axis_groups import AxisGroups
from ..float_graph import UNLIMITED, Constant
from ..graph_builder import GraphBuilder, Operand
from ..quantization.encoding import Encoding
from ..refusal import checked_axis, require
from ..views import TensorView, shape_in
from .int16_functions import requantized
from .registry import Sharing, float_form, onnx_import, shares_scale, tflite_export, tflite_import

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


shares_scale(Concat, Sharing.SELECTS)


def concat(
    builder: GraphBuilder, parts: Sequence[Operand], axis: int, scale: Encoding | None = None
) -> TensorView:
    """Adds the layer. `scale` is that of the constants among the parts, if the file fixes it."""
    parts = [part for part in parts if 0 not in part.shape]
    views, shapes = builder.views_among(parts), [part.shape for part in parts]
    shape = list(views[0].shape)
    axis = checked_axis(axis, len(shape))
    others = {(len(each), *each[:axis], *each[axis + 1 :]) for each in shapes}
    require(len(others) == 1, f"shapes {shapes} cannot be joined")
    shape[axis] = sum(each[axis] for each in shapes)
    if groups := AxisGroups.needed(builder, parts, [axis]):
        joined = concat(builder, [*map(groups.merged, parts)], groups.place(axis), scale)
        return groups.restored(joined, shape)
    layout = builder.layout(views, [axis])
    inputs = [builder.placed(part, layout, scale) for part in parts]
    output = builder.add(Concat, inputs, shape_in(layout, shape), axis=layout.index(axis))
    return TensorView.laid_out(output, layout, len(shape))


@float_form.register(Concat)
def _float_form(layer: Concat, out: FloatWriter, *inputs: str) -> str:
    parts = list(zip(layer.inputs, inputs, strict=True))
    varying = next(name for tensor, name in parts if not isinstance(tensor, Constant))
    names = [out.batched(x, varying) if isinstance(t, Constant) else x for t, x in parts]
    return out.node("Concat", *names, axis=out.AXES[layer.axis])


@onnx_import("Concat")
def _from_onnx(node: OnnxNode) -> TensorView:
    return concat(node.builder, node.operands, node.attribute("axis"))


@tflite_import("CONCATENATION", "PACK")
def _from_tflite(node: TfliteNode) -> TensorView:
    stack, scale = node.kind == "PACK", node.output_scale
    require(stack or node.limits == UNLIMITED, "a fused activation is not supported here")
    axis = node.axis(node.option("Axis"), len(node.tensor(0).shape) + stack)
    parts: list[Operand] = []
    for position in range(len(node.operator.inputs)):
        shape = list(node.tensor(position).shape)
        if stack:
            shape.insert(axis, 1)
        if node.varies(position):
            view, own = node.view(position), node.scale(position)
            if node.output.dtype == "uint8" and own and scale and own != scale:
                view = requantized(node.builder, view, scale, own.scale / scale.scale)
            parts.append(view.reshaped(shape))
        else:
            parts.append(node.as_codes(position, scale).reshape(shape))
    return concat(node.builder, parts, axis, scale)


@tflite_export.register(Concat)
def _to_tflite(layer: Concat, out: Exporter, *parts: int) -> int:
    return out.joined([out.with_scale(part, layer.output) for part in parts], 1 + layer.axis)
