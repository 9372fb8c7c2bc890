"""Transposes and depth to space. They change only a view, until a layer needs the data moved."""

from __future__ import annotations

from typing import TYPE_CHECKING

from goldgate.golden.ops.movement import Transpose

from ..graph_builder import GraphBuilder
from ..refusal import checked_axis, require
from ..views import TensorView
from .registry import Sharing, float_form, onnx_import, shares_scale, tflite_export, tflite_import
from .windows import onnx_image, onnx_result

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


shares_scale(Transpose, Sharing.SELECTS)


def depth_to_space(
    builder: GraphBuilder, view: TensorView, block: int, *, channels_outermost: bool = False
) -> TensorView:
    """`view` is NHWC."""
    count, height, width, channels = view.shape
    fits = count == 1 and block > 0 and channels % block**2 == 0
    require(fits, f"blocks of {block} x {block} do not suit an image of shape {view.shape}")
    inner = (-1, block, block) if channels_outermost else (block, block, -1)
    axes = (0, 3, 1, 4, 2) if channels_outermost else (0, 2, 1, 3, 4)
    spread = builder.transpose(view.reshaped((height, width, *inner)), axes)
    return spread.reshaped((1, height * block, width * block, -1))


def space_to_depth(builder: GraphBuilder, view: TensorView, block: int) -> TensorView:
    """The reverse, with each pixel's channels kept together."""
    count, height, width, channels = view.shape
    fits = count == 1 and block > 0 and height % block == width % block == 0
    require(fits, f"blocks of {block} x {block} do not suit an image of shape {view.shape}")
    blocks = view.reshaped((height // block, block, width // block, block * channels))
    return builder.transpose(blocks, (0, 2, 1, 3)).reshaped(
        (1, height // block, width // block, -1)
    )


@float_form.register(Transpose)
def _float_form(layer: Transpose, out: FloatWriter, x: str) -> str:
    height, width, channels = (out.AXES[axis] for axis in layer.axes)
    return out.node("Transpose", x, perm=[0, channels, height, width])


@onnx_import("Transpose")
def _from_onnx(node: OnnxNode) -> TensorView:
    reverse = range(len(node.source.shape))[::-1]
    return node.builder.transpose(node.source, node.attribute("perm", reverse))


@onnx_import("DepthToSpace")
def _from_depth_to_space(node: OnnxNode) -> TensorView:
    block, outermost = node.attribute("blocksize"), node.require("mode", "DCR", "CRD") == "CRD"
    spread = depth_to_space(node.builder, onnx_image(node), block, channels_outermost=outermost)
    return onnx_result(node, spread)


@onnx_import("SpaceToDepth")
def _from_space_to_depth(node: OnnxNode) -> TensorView:
    node.require("mode", "DCR")
    block = node.attribute("blocksize")
    return onnx_result(node, space_to_depth(node.builder, onnx_image(node), block))


@tflite_import("TRANSPOSE")
def _from_tflite(node: TfliteNode) -> TensorView:
    axes = [checked_axis(axis, len(node.source.shape)) for axis in node.integers(1)]
    node.require_whole_batch(axes[:1] == [0])
    return node.builder.transpose(node.source, axes)


@tflite_import("DEPTH_TO_SPACE")
def _from_tflite_depth_to_space(node: TfliteNode) -> TensorView:
    return depth_to_space(node.builder, node.view(0, rank=4), node.option("BlockSize"))


@tflite_import("SPACE_TO_DEPTH")
def _from_tflite_space_to_depth(node: TfliteNode) -> TensorView:
    return space_to_depth(node.builder, node.view(0, rank=4), node.option("BlockSize"))


@tflite_export.register(Transpose)
def _to_tflite(layer: Transpose, out: Exporter, x: int) -> int:
    return out.with_scale(out.transposed(x, layer.axes), layer.output)
