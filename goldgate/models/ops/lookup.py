"""Tables of 256 codes: TFLite's int8 functions as they are imported, and any table's export."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from goldgate.golden import tables
from goldgate.golden.graph import INT16, Tensor
from goldgate.golden.ops.elementwise import Lookup

from ..refusal import Refusal, require
from ..views import TensorView
from .int16_functions import int16_function
from .registry import float_form, tflite_export, tflite_import

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


# The operators for which the golden model can make TFLite Micro's table, with its name there.
TABLES = {
    "LOGISTIC": "sigmoid",
    "TANH": "tanh",
    "LEAKY_RELU": "leaky_relu",
    "HARD_SWISH": "hard_swish",
    "RELU": "relu",
    "ELU": "elu",
    "ABS": "abs",
    "RSQRT": "rsqrt",
    "QUANTIZE": "requantize",
}


@float_form.register(Lookup)
def _float_form(layer: Lookup, out: FloatWriter, x: str) -> str:
    (scale_in, zero_in, _), (scale, zero, _) = (
        out.scales[t.name] for t in (layer.source, layer.output)
    )
    steps = out.node("Round", out.node("Div", x, out.constant(scale_in)))
    first = len(layer.table) // 2 + zero_in
    index = out.node("CastLike", out.node("Add", steps, out.constant(first)), out.integers(0))
    return out.node("Gather", out.constant((layer.table.astype(float) - zero) * scale), index)


def tflite_table(node: TfliteNode, function: str | None = None) -> TensorView:
    """A quantized operator of `TABLES`, or `function`, with TFLite Micro's results."""
    scale_in, scale_out = node.scale(0), node.output_scale
    if not (scale_in and scale_out):
        raise Refusal("it mixes codes with another type")
    function = function or TABLES[node.kind]
    alpha = node.option("Alpha") if node.kind == "LEAKY_RELU" else 0.0
    require(math.isfinite(alpha), f"its alpha is {alpha}")
    if INT16 in (scale_in.format, scale_out.format):
        return int16_function(node, function, alpha, scale_in, scale_out)
    source, output = (Tensor("", (1, 1, 1), *scale[:2]) for scale in (scale_in, scale_out))
    table = tables.table(function, source, output, alpha)
    return node.builder.each(Lookup, node.source, function=function, table=table, alpha=alpha)


@tflite_import("goldgate.TABLE")
def _from_gather(node: TfliteNode) -> TensorView:
    """The CAST, ADD and GATHER below, as `tflite/patterns.py` finds them."""
    return node.builder.each(Lookup, node.source, function="table", table=node.data(1))


@tflite_export.register(Lookup)
def _to_tflite(layer: Lookup, out: Exporter, x: int) -> int:
    source, output = layer.inputs[0], layer.output
    scale = output.scale, output.zero_point
    for kind, function in TABLES.items():
        if (
            function == layer.function
            and tables.FIXED_OUTPUTS.get(function, scale) == scale
            and np.array_equal(layer.table, tables.table(function, source, output, layer.alpha))
        ):
            options: dict[str, Any] = {"Alpha": layer.alpha} if kind == "LEAKY_RELU" else {}
            return out.operator(kind, [x], output, **options)
    shape = out.shape(x)
    inputs = [out.operator("CAST", [x], shape, "int32"), out.integers([128])]
    index = out.operator("ADD", inputs, shape, "int32", FusedActivationFunction=0)
    return out.operator("GATHER", [out.codes(layer.table, output), index], output, Axis=0)
