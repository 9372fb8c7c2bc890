"""Casts among floats, integers and truth values, all of which the float graph holds as reals."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...graph_builder import Operand
from ...quantization.encoding import CODE_FORMATS, Encoding
from ...refusal import require
from ...views import TensorView
from ..function import Function
from ..quantize import read_as
from ..registry import float_form, onnx_import, tflite_import
from .compare import Comparer

if TYPE_CHECKING:
    from ...onnx.float_runner import FloatWriter
    from ...onnx.node import OnnxNode
    from ...tflite.node import TfliteNode

_FLOATS = {"float16", "float32", "float64"}
_INTEGERS = {"int32", "int64"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Truncate(Function):
    """The whole part of its input."""

    operator: str = "Truncate"


@float_form.register(Truncate)
def _float_form(layer: Truncate, out: FloatWriter, x: str) -> str:
    return out.node("CastLike", out.node("CastLike", x, out.integers(0)), x)


def cast(comparer: Comparer, view: TensorView, before: str, after: str) -> TensorView:
    """`before` and `after` are NumPy's names for the types."""
    known = {before, after} <= {*_FLOATS, *_INTEGERS, "bool"} or before == after
    require(known, f"a cast from {before} to {after} is not supported")
    if before in _FLOATS and after in _INTEGERS:
        return comparer.builder.each(Truncate, view)
    if after == "bool" != before:
        return comparer.relation("Xor", view, np.zeros(()))
    return view


@onnx_import("Cast", "CastLike")
def _from_onnx(node: OnnxNode) -> Operand:
    node.settled("to", "saturate", "round_mode")
    before, after = (node.probe.type_of(x[0]) for x in (node.proto.input, node.proto.output))
    if before in CODE_FORMATS and after in _FLOATS:
        return read_as(node, Encoding.of_codes(before, 1.0, 0))
    comparer = Comparer(node.builder, None) if before in _FLOATS else Comparer(node.builder)
    return cast(comparer, node.source, before, after)


@tflite_import("CAST")
def _from_tflite(node: TfliteNode) -> TensorView:
    comparer = Comparer(node.builder, None, node.file.quantized)
    return cast(comparer, node.source, node.tensor(0).dtype, node.output.dtype)
