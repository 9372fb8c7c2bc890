"""Comparisons, and logic on the masks that they make. A mask holds the real values 0 and 1."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.fixed_point import double_rescale
from goldgate.golden.graph import Layer, Tensor
from goldgate.golden.ops.comparison import Compare

from ...graph_builder import GraphBuilder, Operand
from ...quantization.encoding import Dictated, Encoding
from ...quantization.integer_constants import clamp, tensor_for_range
from ...views import TensorView
from ..registry import (
    dictated_encodings,
    float_form,
    onnx_import,
    quantization_rule,
    tflite_export,
    tflite_import,
)

if TYPE_CHECKING:
    from ...onnx.float_runner import FloatWriter
    from ...onnx.node import OnnxNode
    from ...quantization.lowering import Lowering
    from ...quantization.scaling import Scaling
    from ...tflite.export import Exporter
    from ...tflite.node import TfliteNode

MASK_SCALE = Encoding(1.0, 0)  # in a file that fixes every scale
WHOLE_NUMBERS = 1.0
_LEFT_SHIFT = 8
_TFLITE_RESOLUTION = 2.0**-_LEFT_SHIFT


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatCompare(Layer):
    """1 where the first input is greater than the second, `or_equal` to it, and 0 elsewhere.

    The integer layer first rounds both to `resolution`, by default the coarser of their steps.
    """

    or_equal: bool = False
    resolution: float | None = None


@dataclass(frozen=True)
class Comparer:
    """Builds every relation from "greater". In a `quantized` file, each mask gets a scale."""

    builder: GraphBuilder
    resolution: float | None = WHOLE_NUMBERS
    quantized: bool = False
    constant_scale: Encoding | None = None

    def greater(self, left: Operand, right: Operand, or_equal: bool = False) -> TensorView:
        """The mask of `left > right`."""
        fields = {"or_equal": or_equal, "resolution": self.resolution}
        mask = self.builder.elementwise(FloatCompare, left, right, self.constant_scale, **fields)
        if self.quantized:
            self.builder.scales[mask.tensor.name] = MASK_SCALE
        return mask

    @property
    def logic(self) -> Comparer:
        """One for masks."""
        scale = MASK_SCALE if self.quantized else None
        return Comparer(self.builder, WHOLE_NUMBERS, self.quantized, scale)

    def negated(self, mask: Operand) -> Operand:
        """Not `mask`."""
        return self.logic.greater(np.ones(()), mask) if isinstance(mask, TensorView) else 1 - mask

    def relation(self, name: str, left: Operand, right: Operand) -> TensorView:
        """The mask of an operator, by its name in ONNX."""
        if name in ("And", "Or"):
            return self.logic.greater(left, self.negated(right), or_equal=name == "Or")
        if name in ("Equal", "Xor"):
            sides = (
                self.greater(*pair, name == "Equal") for pair in ((left, right), (right, left))
            )
            return self.relation("And" if name == "Equal" else "Or", *sides)
        first, second = (right, left) if name.startswith("Less") else (left, right)
        return self.greater(first, second, or_equal=name.endswith("OrEqual"))


@float_form.register(FloatCompare)
def _float_form(layer: FloatCompare, out: FloatWriter, *inputs: str) -> str:
    if layer.resolution == WHOLE_NUMBERS:
        inputs = tuple(out.node("Round", x) for x in inputs)
    holds = out.node("GreaterOrEqual" if layer.or_equal else "Greater", *inputs)
    return out.node("CastLike", holds, inputs[0])


@dictated_encodings.register(FloatCompare)
def _encodings(layer: FloatCompare, scaling: Scaling) -> Dictated:
    """A mask has codes for both 0 and 1, even if calibration meets only one of them."""
    return Dictated(Encoding.of(tensor_for_range(scaling.format, "", (1, 1, 1), 0, 1)))


def integer_compare(
    left: Tensor,
    right: Tensor,
    output: Tensor,
    *,
    name: str,
    or_equal: bool = False,
    resolution: float | None = None,
) -> Compare:
    """The golden layer between scaled tensors."""
    if resolution is None:
        resolution = max(t.scale / (128 if t.is_constant else 1) for t in (left, right))
    ratios = np.array([left.scale, right.scale]) / resolution / 2**_LEFT_SHIFT
    negligible = [2.0 ** -(t.format.bits + _LEFT_SHIFT + 2) for t in (left, right)]
    ratios = np.maximum(ratios, negligible).astype(np.float32)
    return Compare(
        name=name,
        inputs=(left, right),
        output=output,
        or_equal=or_equal,
        left_shift=_LEFT_SHIFT,
        input_rescales=(double_rescale(ratios[0]), double_rescale(ratios[1])),
        clamp=clamp(output, (0, 1)),
    )


@quantization_rule.register(FloatCompare)
def _quantized(layer: FloatCompare, to: Lowering) -> Layer:
    tensors = map(to.tensor, (*layer.inputs, layer.output))
    return integer_compare(
        *tensors, name=layer.name, or_equal=layer.or_equal, resolution=layer.resolution
    )


@onnx_import("Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal", "And", "Or", "Xor")
def _from_onnx(node: OnnxNode) -> TensorView:
    real = node.probe.type_of(node.proto.input[0]).startswith("float") or node.reads_codes
    comparer = Comparer(node.builder, None if real else WHOLE_NUMBERS)
    return comparer.relation(node.kind, *map(as_numbers, node.operands))


@onnx_import("Not")
def _from_not(node: OnnxNode) -> Operand:
    return Comparer(node.builder).negated(node.source)


def as_numbers(operand: Operand) -> Operand:
    """A constant of any type as floats. An infinite one is beyond every value."""
    if isinstance(operand, TensorView):
        return operand
    return np.clip(operand.astype(np.float64), -1e30, 1e30)


@tflite_import("GREATER", relation="Greater")
@tflite_import("GREATER_EQUAL", relation="GreaterOrEqual")
@tflite_import("LESS", relation="Less")
@tflite_import("LESS_EQUAL", relation="LessOrEqual")
@tflite_import("EQUAL", relation="Equal")
@tflite_import("NOT_EQUAL", relation="Xor")
@tflite_import("LOGICAL_AND", relation="And")
@tflite_import("LOGICAL_OR", relation="Or")
def _from_tflite(node: TfliteNode, relation: str) -> TensorView:
    """TFLite Micro compares int8 codes at a resolution of 1 / 256, whatever their scales."""
    comparer = Comparer(node.builder, quantized=node.file.quantized).logic
    if node.scale(0):
        scale = next((node.scale(i) for i in (0, 1) if not node.varies(i)), None)
        resolution = _TFLITE_RESOLUTION if node.tensor(0).dtype != "int16" else None
        comparer = Comparer(node.builder, resolution, True, scale)
    elif node.tensor(0).dtype == "float32":
        comparer = Comparer(node.builder, None, node.file.quantized)
    return comparer.relation(relation, *(as_numbers(node.operand(i)) for i in (0, 1)))


@tflite_import("LOGICAL_NOT")
def _from_tflite_not(node: TfliteNode) -> Operand:
    return Comparer(node.builder, quantized=node.file.quantized).negated(node.source)


@tflite_export.register(Compare)
def _to_tflite(layer: Compare, out: Exporter, *inputs: int) -> int:
    """TFLite Micro takes each input's scale as its multiplier."""
    scaled = [
        out.with_scale(
            x, replace(tensor, scale=float(np.ldexp(each.multiplier, each.shift - 31)[0]))
        )
        for x, tensor, each in zip(inputs, layer.inputs, layer.input_rescales, strict=True)
    ]
    kind = "GREATER_EQUAL" if layer.or_equal else "GREATER"
    holds = out.operator(kind, scaled, (1, *layer.output.shape), "bool")
    false, true = (out.codes([code], layer.output) for code in layer.clamp)
    return out.operator("SELECT_V2", [holds, true, false], layer.output)
