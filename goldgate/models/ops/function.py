"""Functions of one value, such as sigmoid and GELU. Each becomes a table."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from goldgate.golden.graph import Layer

from ..views import TensorView
from .lookup import TABLES, tflite_table
from .multiply import FloatMultiply, scaled
from .registry import float_form, onnx_import, tflite_import

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..tflite.node import TfliteNode


# By their ONNX names, with their attributes.
FUNCTIONS = {
    "Abs": (),
    "Celu": ("alpha",),
    "Elu": ("alpha",),
    "Erf": (),
    "Exp": (),
    "Gelu": ("approximate",),
    "HardSigmoid": ("alpha", "beta"),
    "HardSwish": (),
    "LeakyRelu": ("alpha",),
    "Log": (),
    "Mish": (),
    "Selu": ("alpha", "gamma"),
    "Sigmoid": (),
    "Softplus": (),
    "Softsign": (),
    "Tanh": (),
}
_TFLITE_FUNCTIONS = {
    "ABS": "Abs",
    "ELU": "Elu",
    "EXP": "Exp",
    "GELU": "Gelu",
    "HARD_SWISH": "HardSwish",
    "LEAKY_RELU": "LeakyRelu",
    "LOG": "Log",
    "LOGISTIC": "Sigmoid",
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


@tflite_import(*_TFLITE_FUNCTIONS)
def _from_tflite(node: TfliteNode) -> TensorView:
    if node.output_scale and node.kind in TABLES:
        return tflite_table(node)
    node.require_float()
    attributes = {"alpha": node.option("Alpha")} if node.kind == "LEAKY_RELU" else {}
    if node.kind == "GELU" and node.option("Approximate"):
        attributes["approximate"] = "tanh"
    operator = _TFLITE_FUNCTIONS[node.kind]
    return node.builder.each(Function, node.source, operator=operator, attributes=attributes)
