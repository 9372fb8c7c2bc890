"""Functions of one value, such as sigmoid and GELU. Each becomes a table."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from goldgate.golden import activation, tables
from goldgate.golden.graph import INT8, INT16, Layer
from goldgate.golden.ops.elementwise import Lookup

from ..float_graph import Reals
from ..quantization.encoding import ACTIVATED_GATE, GATE, Dictated, Scheme
from ..quantization.wide_tables import wide_tables
from ..views import TensorView
from .lookup import TABLES, tflite_table
from .multiply import FloatMultiply, scaled
from .registry import dictated_encodings, float_form, onnx_import, quantization_rule, tflite_import

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..quantization.lowering import Lowering
    from ..quantization.scaling import Scaling
    from ..tflite.node import TfliteNode


WIDEST_TABLE = 16  # bits
_AT_A_POLE = 1e24  # beyond any tensor's codes, and still a float32 when counted in their steps
# By their ONNX names, with their attributes.
FUNCTIONS = {
    "Abs": (),
    "Acos": (),
    "Asin": (),
    "Asinh": (),
    "Atan": (),
    "Atanh": (),
    "Ceil": (),
    "Celu": ("alpha",),
    "Cos": (),
    "Cosh": (),
    "Elu": ("alpha",),
    "Erf": (),
    "Exp": (),
    "Floor": (),
    "Gelu": ("approximate",),
    "HardSigmoid": ("alpha", "beta"),
    "HardSwish": (),
    "LeakyRelu": ("alpha",),
    "Log": (),
    "Mish": (),
    "Round": (),
    "Selu": ("alpha", "gamma"),
    "Sigmoid": (),
    "Sign": (),
    "Sin": (),
    "Sinh": (),
    "Softplus": (),
    "Softsign": (),
    "Tan": (),
    "Tanh": (),
    "ThresholdedRelu": ("alpha",),
}
_TFLITE_FUNCTIONS = {
    "ABS": "Abs",
    "CEIL": "Ceil",
    "COS": "Cos",
    "ELU": "Elu",
    "EXP": "Exp",
    "FLOOR": "Floor",
    "GELU": "Gelu",
    "HARD_SWISH": "HardSwish",
    "LEAKY_RELU": "LeakyRelu",
    "LOG": "Log",
    "LOGISTIC": "Sigmoid",
    "ROUND": "Round",
    "SIN": "Sin",
    "TANH": "Tanh",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Function(Layer):
    """An ONNX operator of one value, such as Sigmoid."""

    operator: str
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class Formula(Layer):
    """Layers that together are a function of one value, such as `x * sigmoid(x)`: one table."""

    parts: tuple[Layer, ...]


@float_form.register(Function)
def _float_form(layer: Function, out: FloatWriter, x: str) -> str:
    return out.node(layer.operator, x, **layer.attributes)


@float_form.register(Formula)
def _formula_float_form(layer: Formula, out: FloatWriter, x: str) -> str:
    return [out.layer(part) for part in layer.parts][-1]


def _name(layer: Layer) -> str:
    if isinstance(layer, Formula):
        return "+".join(map(_name, layer.parts))
    kind = layer.operator if isinstance(layer, Function) else layer.kind.removeprefix("Float")
    return kind.lower()


def _is_gate_function(layer: Layer, scheme: Scheme) -> bool:
    """Whether it is a sigmoid or a tanh that takes the table of an LSTM's gates."""
    squashes = isinstance(layer, Function) and layer.operator in ("Sigmoid", "Tanh")
    return squashes and scheme.like_gates


@dictated_encodings.register(Function)
def _encodings(layer: Function, scaling: Scaling) -> Dictated:
    if _is_gate_function(layer, scaling.scheme):
        return Dictated(ACTIVATED_GATE, {0: GATE}, saturates=True)
    return Dictated()


def _continued(points: Reals, values: Reals) -> Reals:
    """Rounding can take an input out of a function's domain, so each NaN follows its neighbours."""
    if (undefined := np.isnan(values)).all():
        return np.zeros_like(values)
    values[undefined] = np.interp(points[undefined], points[~undefined], values[~undefined])
    return values


@quantization_rule.register(Function)
@quantization_rule.register(Formula)
def _quantized(layer: Layer, to: Lowering) -> Layer:
    from ..onnx.float_runner import evaluate

    source, output = to.tensor(layer.source), to.tensor(layer.output)
    format = source.format
    if _is_gate_function(layer, to.scheme):
        table = activation.table(_name(layer))
        return Lookup(**to.tensors_of(layer), function=_name(layer), table=table)
    if format.bits > WIDEST_TABLE:
        to.reasons.append(
            f"{layer.name}: {_name(layer)} needs a table, and {format.name} has too many "
            f"codes for one; use int8, int16 or a Qm.n of at most {WIDEST_TABLE} bits"
        )
        return layer

    def function(points: Reals) -> Reals:
        return _continued(points, evaluate(layer, points).clip(-_AT_A_POLE, _AT_A_POLE))

    if format.bits > INT8.bits:
        *stretch, last = wide_tables(
            Layer(**to.tensors_of(layer)), _name(layer), function, to.scheme
        )
        to.made += stretch
        return last
    codes = np.arange(format.lowest, format.highest + 1.0)
    values = function((codes - source.zero_point) * source.scale)
    with np.errstate(over="ignore"):  # as QuantizeLinear rounds: in float32, and ties to even
        steps = np.rint(np.divide(values, output.scale, dtype=np.float32))
    entries = np.clip(steps + output.zero_point, output.format.lowest, output.format.highest)
    table = entries.astype(output.format.dtype)
    return Lookup(**to.tensors_of(layer), function=_name(layer), table=table)


@onnx_import(*FUNCTIONS)
def _from_onnx(node: OnnxNode) -> TensorView:
    names = [name for name in FUNCTIONS[node.kind] if name in node.unread]
    attributes = {name: node.attribute(name) for name in names}
    return node.builder.each(Function, node.source, operator=node.kind, attributes=attributes)


@onnx_import("Swish")
def _from_swish(node: OnnxNode) -> TensorView:
    builder, slope = node.builder, node.attribute("alpha", 1.0)
    gate = builder.each(Function, scaled(builder, node.source, slope), operator="Sigmoid")
    return builder.elementwise(FloatMultiply, node.source, gate)


def tflite_function(node: TfliteNode, layer_type: type[Function], **fields: Any) -> TensorView:
    """Adds a function. Between int16 tensors it is the table that LiteRT makes of it."""
    from ..onnx.float_runner import evaluate

    source, output, tensor = node.scale(0), node.output_scale, node.source.tensor
    if not (source and output and source.format == output.format == INT16):
        return node.builder.each(layer_type, node.source, **fields)
    layer = layer_type(name="", inputs=(tensor,), output=replace(tensor, name=""), **fields)
    knots = tables.int16_knots(lambda x: np.nan_to_num(evaluate(layer, x)), source[:2], output[:2])
    table = tables.interpolated(knots, INT16)
    return node.builder.each(Lookup, node.source, function=_name(layer), table=table, knots=knots)


@tflite_import(*_TFLITE_FUNCTIONS)
def _from_tflite(node: TfliteNode) -> TensorView:
    if node.output_scale and node.kind in TABLES:
        return tflite_table(node)
    attributes = {"alpha": node.option("Alpha")} if node.kind == "LEAKY_RELU" else {}
    if node.kind == "GELU" and node.option("Approximate"):
        attributes["approximate"] = "tanh"
    operator = _TFLITE_FUNCTIONS[node.kind]
    return tflite_function(node, Function, operator=operator, attributes=attributes)
