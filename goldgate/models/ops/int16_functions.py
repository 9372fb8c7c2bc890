"""TFLite Micro's functions of one int16 code. No table holds them, so they are computed."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.graph import INT16
from goldgate.golden.ops.elementwise import SigmoidOrTanh
from goldgate.golden.windows import Window

from ..float_graph import UNLIMITED, Limits
from ..graph_builder import GraphBuilder
from ..quantization.encoding import ACTIVATED_GATE, Encoding
from ..refusal import require
from ..views import TensorView
from .add import FloatAdd
from .conv import Filters, add_conv
from .registry import float_form

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..tflite.node import TfliteNode


@float_form.register(SigmoidOrTanh)
def _float_form(layer: SigmoidOrTanh, out: FloatWriter, x: str) -> str:
    return out.node(layer.kind, x)


def requantized(
    builder: GraphBuilder,
    view: TensorView,
    scale: Encoding,
    ratio: float,
    limits: Limits = UNLIMITED,
) -> TensorView:
    """The view's codes, less their zero point, times `ratio`, as codes of `scale`."""
    channels, own = view.tensor.shape[2], builder.scales[view.tensor.name]
    signs = np.full((channels, 1, 1, 1), -1 if ratio < 0 else 1, np.int8)
    steps = np.full(channels, abs(ratio) * scale.scale / own.scale)
    filters = Filters(signs, scales=steps, bias_codes=np.zeros(channels, np.int32))
    output = add_conv(builder, view.tensor, Window((1, 1)), filters, limits)
    builder.scales[output.name] = scale
    return TensorView(output, view.index)


def int16_function(
    node: TfliteNode, function: str, alpha: float, source: Encoding, output: Encoding
) -> TensorView:
    """One of `lookup.TABLES`, with an int16 input or output."""
    builder, view = node.builder, node.source
    if function == "requantize":
        return requantized(builder, view, output, source.scale / output.scale)
    plain = source[1:] == output[1:] == (0, INT16)
    require(plain, "it needs an int16 input and output with no zero points")
    if function in ("sigmoid", "tanh"):
        require(output == ACTIVATED_GATE, f"its output must have scale {ACTIVATED_GATE.scale}")
        require(source.scale < 2**15, f"its input has a scale of {source.scale}")
        return builder.each(SigmoidOrTanh, view, function=function)
    known = function in ("relu", "leaky_relu", "abs")
    require(known, "its int16 form is not supported; give the float model")
    require(alpha >= 0, "in int16 its alpha must not be negative")
    step, new_step = np.float32(source.scale), np.float32(output.scale)  # as the runtime has them
    above = requantized(builder, view, output, float(step / new_step), (0, math.inf))
    if function == "relu":
        return above
    if function == "abs":
        below = requantized(builder, view, output, -float(step / new_step), (0, math.inf))
        return builder.elementwise(FloatAdd, above, below)
    ratio = float(step * np.float32(alpha) / new_step)
    below = requantized(builder, view, output, ratio, (-math.inf, 0))
    return builder.elementwise(FloatAdd, above, below)  # one of the two is zero, so this is exact
