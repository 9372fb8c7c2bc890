"""The maximum or the minimum of a tensor and one number, which is a clip."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..graph_builder import GraphBuilder, Operand
from ..refusal import require
from ..views import TensorView
from .clip import clip
from .registry import onnx_import, tflite_import

if TYPE_CHECKING:
    from ..onnx.node import OnnxNode
    from ..tflite.node import TfliteNode


def _extremum(builder: GraphBuilder, operands: Sequence[Operand], *, smallest: bool) -> TensorView:
    views = [operand for operand in operands if isinstance(operand, TensorView)]
    numbers = [np.unique(x) for x in operands if not isinstance(x, TensorView)]
    single = len(views) == len(numbers) == 1 and len(numbers[0]) == 1
    require(single, "only one constant limit for all values is supported")
    limit = float(numbers[0][0])
    return clip(builder, views[0], (-math.inf, limit) if smallest else (limit, math.inf))


@onnx_import("Max", smallest=False)
@onnx_import("Min", smallest=True)
def _from_onnx(node: OnnxNode, smallest: bool) -> TensorView:
    return _extremum(node.builder, node.operands, smallest=smallest)


@tflite_import("MAXIMUM", smallest=False)
@tflite_import("MINIMUM", smallest=True)
def _from_tflite(node: TfliteNode, smallest: bool) -> TensorView:
    scale = node.scale(0 if node.varies(0) else 1)
    operands = [node.view(i) if node.varies(i) else node.as_codes(i, scale) for i in (0, 1)]
    return _extremum(node.builder, operands, smallest=smallest)
