"""The LSTM operators of ONNX and TFLite, in the builder's terms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .builder import Builder, Operand, finite
from .float_graph import Reals
from .graph_builder import Refusal
from .ops.lstm import ONNX_GATES, FinalCells, FloatLstm
from .views import TensorView

if TYPE_CHECKING:
    from .onnx.node import Node
    from .tflite.operators import Step

_DIRECTIONS = {"forward": (False,), "reverse": (True,), "bidirectional": (False, True)}
_TFLITE_TANH = 4
_TFLITE_EXTRAS = {
    "peepholes": (9, 10, 11),
    "a projection": (16, 17),
    "layer norm": (20, 21, 22, 23),
}
_HARMLESS_CLIP = 8.0  # tanh is flat from here on


def _lstm(
    builder: Builder,
    sequence: TensorView,
    weights: Reals,
    bias: Reals,
    reverses: tuple[bool, ...],
    state: Sequence[Operand] = (),
) -> TensorView:
    """`sequence` is steps x features, and the result steps x directions x units."""
    steps, features = sequence.shape
    count, units = len(reverses), weights.shape[1] // 4
    if weights.shape != (count, 4 * units, features + units) or bias.shape != weights.shape[:2]:
        raise Refusal(f"its weights do not suit {features} features and {units} units")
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


def onnx_lstm(node: Node) -> list[TensorView]:
    builder, (steps, batch, features) = node.builder, node.source.shape
    reverses = _DIRECTIONS[node.require("direction", *_DIRECTIONS)]
    count, units = len(reverses), node.constant(2).shape[2]
    usual = [b"sigmoid", b"tanh", b"tanh"] * count
    if [name.lower() for name in node.attribute("activations", usual)] != usual:
        raise Refusal("its activations must be sigmoid for the gates and tanh for the rest")
    node.require("input_forget", 0)
    node.require("layout", 0)
    node.require("hidden_size", units)
    if batch != 1:
        raise Refusal(f"it runs {batch} sequences for each sample; give it one")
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
    outputs = _lstm(builder, sequence, weights[:, rows], bias[:, rows], reverses, state)

    ends = [
        builder.take(outputs, {0: [0 if reverse else steps - 1], 1: [index]})
        for index, reverse in enumerate(reverses)
    ]
    hidden = builder.concat(ends, 1) if count > 1 else ends[0]
    cells = builder.add(FinalCells, [outputs.tensor], (1, count, units), ".cells")
    return [
        outputs.reshaped((steps, count, 1, units)),
        hidden.reshaped((count, 1, units)),
        TensorView.of(cells, (count, 1, units)),
    ]


def tflite_lstm(step: Step) -> list[TensorView]:
    extras = [name for name, inputs in _TFLITE_EXTRAS.items() if any(map(step.has, inputs))]
    extras += ["coupled input and forget gates"] * (not step.has(1))
    extras += ["diagonal recurrent weights"] * bool(step.option("DiagonalRecurrentTensors"))
    extras += ["an activation other than tanh"] * (
        step.option("FusedActivationFunction") != _TFLITE_TANH
    )
    clip = step.option("CellClip")
    extras += [f"a cell clip of {clip:g}"] * (0 < clip < _HARMLESS_CLIP)
    if extras:
        raise Refusal(f"it has {', '.join(extras)}; use a plain LSTM")
    if step.source.shape[bool(step.option("TimeMajor"))] != 1:
        raise Refusal("it runs several sequences for each sample; convert it with a batch of 1")

    step.builder.notes.append(
        "The LSTM was imported from its dequantized weights and runs on 16-bit data, from a zero "
        "state for each sample: it is close to TFLite Micro, not identical."
    )
    if clip:
        step.builder.notes.append(
            f"The converter's cell clip of {clip:g} is left out: the cell saturates at 256."
        )
    weights = np.block([[step.reals(1 + gate), step.reals(5 + gate)] for gate in range(4)])
    bias = np.concatenate([step.reals(12 + gate) for gate in range(4)])
    sequence = step.source.reshaped((-1, step.source.shape[2]))
    outputs = _lstm(step.builder, sequence, weights[None], bias[None], (False,))
    return [outputs.reshaped((*step.source.shape[:2], -1))]
