"""The LSTM, in one direction or both."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.graph import Layer

from ..float_graph import Reals
from ..graph_builder import GraphBuilder, Operand
from ..refusal import Refusal, finite, require
from ..views import TensorView
from .concat import concat
from .registry import float_form, onnx_import, tflite_import
from .slice import take

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..tflite.node import TfliteNode


ONNX_GATES = (0, 3, 1, 2)  # ONNX orders them as input, output, forget, cell
_DIRECTIONS = {"forward": (False,), "reverse": (True,), "bidirectional": (False, True)}
_TFLITE_EXTRAS = {
    "peepholes": (9, 10, 11),
    "a projection": (16, 17),
    "layer norm": (20, 21, 22, 23),
}
_HARMLESS_CLIP = 8.0  # tanh is flat from here on


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatLstm(Layer):
    """Its inputs, rows and columns are those of the golden `Lstm`, for each direction."""

    weights: Reals
    bias: Reals
    reverses: tuple[bool, ...]

    @property
    def macs(self) -> int:
        return self.output.shape[1] * self.weights.size


@dataclass(frozen=True, eq=False, kw_only=True)
class FinalCells(Layer):
    """The last cell state of the LSTM whose output it reads."""


def lstm(
    builder: GraphBuilder,
    sequence: TensorView,
    weights: Reals,
    bias: Reals,
    reverses: tuple[bool, ...],
    state: Sequence[Operand] = (),
) -> TensorView:
    """`sequence` is steps x features, and the result steps x directions x units."""
    steps, features = sequence.shape
    count, units = len(reverses), weights.shape[1] // 4
    fits = weights.shape == (count, 4 * units, features + units) and bias.shape == weights.shape[:2]
    require(fits, f"its weights do not suit {features} features and {units} units")
    inputs = [builder.arranged(sequence.reshaped((1, steps, features)))]
    if any(isinstance(part, TensorView) or part.any() for part in state):
        inputs += [
            builder.arranged(part.reshaped((1, count, units)))
            if isinstance(part, TensorView)
            else builder.constant(part.reshape(1, count, units))
            for part in state
        ]
    weights, bias = finite(weights, "weights"), finite(bias, "bias")
    output = builder.add(
        FloatLstm, inputs, (1, steps, count * units), weights=weights, bias=bias, reverses=reverses
    )
    return TensorView.of(output, (steps, count, units))


@float_form.register(FloatLstm)
def _float_form(layer: FloatLstm, out: FloatWriter, x: str, *state: str) -> str:
    count, rows, _ = layer.weights.shape
    order = np.arange(rows).reshape(4, -1)[list(ONNX_GATES)].ravel()
    weights = map(out.constant, np.split(layer.weights[:, order], [layer.inputs[0].shape[2]], 2))
    bias = out.constant(np.pad(layer.bias[:, order], ((0, 0), (0, rows))))
    x, *starts = (
        out.node("Transpose", out.node("Squeeze", values, out.integers([2])), perm=(2, 0, 1))
        for values in (x, *[out.batched(part, x) for part in state])
    )
    direction = "bidirectional" if count > 1 else "reverse" if layer.reverses[0] else "forward"
    y = out.node("LSTM", x, *weights, bias, "", *starts, direction=direction, hidden_size=rows // 4)
    node, shape = out.nodes[-1], out.integers([0, -1, 1, layer.output.shape[1]])
    name = out.node("Reshape", out.node("Transpose", y, perm=(2, 1, 3, 0)), shape)
    node.output.extend(["", f"{name}.cells"])
    return name


@float_form.register(FinalCells)
def _cells_float_form(layer: FinalCells, out: FloatWriter, x: str) -> str:
    cells = out.node("Transpose", f"{x}.cells", perm=(1, 2, 0))
    return out.node("Unsqueeze", cells, out.integers([2]))


@onnx_import("LSTM")
def _from_onnx(node: OnnxNode) -> list[TensorView]:
    builder, (steps, batch, features) = node.builder, node.source.shape
    reverses = _DIRECTIONS[node.require("direction", *_DIRECTIONS)]
    count, units = len(reverses), node.constant(2).shape[2]
    usual = [b"sigmoid", b"tanh", b"tanh"] * count
    if [name.lower() for name in node.attribute("activations", usual)] != usual:
        raise Refusal("its activations must be sigmoid for the gates and tanh for the rest")
    node.require("input_forget", 0)
    node.require("layout", 0)
    node.require("hidden_size", units)
    require(batch == 1, f"it runs {batch} sequences for each sample; give it one")
    if node.has(4) and (node.varies(4) or (node.constant(4) != steps).any()):
        raise Refusal("its sequences differ in length; pad them, and export it without packing")
    if node.has(7) and node.constant(7).any():
        raise Refusal("it has peepholes; train it without them")

    weights = np.concatenate([node.constant(1), node.constant(2)], axis=2)
    biases = node.constant(3) if node.has(3) else np.zeros((count, 8 * units))
    bias = biases.reshape(count, 2, -1).sum(axis=1, dtype=np.float64)
    rows = np.arange(4 * units).reshape(4, units)[np.argsort(ONNX_GATES)].ravel()
    state = [node.operand(i) if node.has(i) else np.zeros((count, units)) for i in (5, 6)]
    sequence = node.source.reshaped((steps, features))
    outputs = lstm(builder, sequence, weights[:, rows], bias[:, rows], reverses, state)

    last = [
        take(builder, outputs, {0: [0 if reverse else steps - 1], 1: [index]})
        for index, reverse in enumerate(reverses)
    ]
    hidden = concat(builder, last, 1) if count > 1 else last[0]
    cells = builder.add(FinalCells, [outputs.tensor], (1, count, units), ".cells")
    return [
        outputs.reshaped((steps, count, 1, units)),
        hidden.reshaped((count, 1, units)),
        TensorView.of(cells, (count, 1, units)),
    ]


@tflite_import("UNIDIRECTIONAL_SEQUENCE_LSTM")
def _from_tflite(node: TfliteNode) -> TensorView:
    clip, source = node.option("CellClip"), node.view(0, rank=3)
    activation = node.choice("FusedActivationFunction", "ActivationFunctionType")
    found = {name: any(map(node.has, inputs)) for name, inputs in _TFLITE_EXTRAS.items()} | {
        "coupled input and forget gates": not node.has(1),
        "diagonal recurrent weights": node.option("DiagonalRecurrentTensors"),
        "an activation other than tanh": activation != "TANH",
        f"a cell clip of {clip:g}": 0 < clip < _HARMLESS_CLIP,
    }
    extras = [name for name, present in found.items() if present]
    require(not extras, f"it has {', '.join(extras)}; use a plain LSTM")
    alone = source.shape[1 if node.option("TimeMajor") else 0] == 1
    require(alone, "it runs several sequences for each sample; convert it with a batch of 1")

    node.builder.notes.append(
        "The LSTM was imported from its dequantized weights and runs on 16-bit data, from a zero "
        "state for each sample: it is close to TFLite Micro, not identical."
    )
    if clip:
        node.builder.notes.append(
            f"The converter's cell clip of {clip:g} is left out: the cell saturates at 256."
        )
    (units,), features = node.data(12, rank=1).shape, source.shape[2]
    gates = [[node.reals(first + gate) for first in (1, 5, 12)] for gate in range(4)]
    shapes = {tuple(part.shape for part in gate) for gate in gates}
    fits = shapes == {((units, features), (units, units), (units,))}
    require(fits, f"its weights do not suit {features} features and {units} units")
    weights = np.block([gate[:2] for gate in gates])
    bias = np.concatenate([gate[2] for gate in gates])
    sequence = source.reshaped((-1, features))
    outputs = lstm(node.builder, sequence, weights[None], bias[None], (False,))
    return outputs.reshaped((*source.shape[:2], -1))
