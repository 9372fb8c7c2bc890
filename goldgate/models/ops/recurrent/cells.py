"""LSTM, GRU and plain RNN layers, as formulas for one step."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ...float_graph import UNLIMITED, Limits, Reals
from ...graph_builder import GraphBuilder, Operand
from ...refusal import Refusal, require
from ...views import TensorView
from ..concat import concat
from ..function import FUNCTIONS
from ..registry import onnx_import
from ..slice import take
from .cell_builder import CellBuilder
from .terms import Term

if TYPE_CHECKING:
    from ...onnx.node import OnnxNode

Activation = Callable[[Term], Term]

DIRECTIONS = {"forward": (False,), "reverse": (True,), "bidirectional": (False, True)}
_USUAL_ACTIVATIONS = {
    "LSTM": ["sigmoid", "tanh", "tanh"],
    "GRU": ["sigmoid", "tanh"],
    "RNN": ["tanh"],
}
_ACTIVATIONS = {name.lower(): name for name in ("Relu", *FUNCTIONS)}


@dataclass(frozen=True)
class Gates:
    """One direction's parameters. The first axis of each counts the gates, in ONNX's order."""

    input_weights: Reals
    state_weights: Reals
    input_bias: Reals
    state_bias: Reals
    activations: Sequence[Activation]

    def of_input(self, gate: int, x: Term) -> Term:
        """A gate's share of the step's input."""
        return x.weighted(self.input_weights[gate]) + np.asarray(self.input_bias[gate])

    def of_state(self, gate: int, hidden: Term) -> Term:
        """A gate's share of the hidden state."""
        return hidden.weighted(self.state_weights[gate]) + np.asarray(self.state_bias[gate])

    def total(self, gate: int, x: Term, hidden: Term) -> Term:
        """A gate before its activation."""
        return self.of_input(gate, x) + self.of_state(gate, hidden)


def lstm_step(
    gates: Gates,
    x: Term,
    hidden: Term,
    cell: Term,
    *,
    peepholes: Reals | None = None,
    coupled: bool = False,
    cell_limits: Limits = UNLIMITED,
) -> list[Term]:
    """The next hidden and cell states. The gates are input, output, forget and cell."""
    squash, candidate, outgoing = gates.activations

    def gate(number: int, seen: Term) -> Term:
        total = gates.total(number, x, hidden)
        return squash(total if peepholes is None else total + seen.scaled(peepholes[number]))

    input_gate = gate(0, cell)
    forget_gate = input_gate.scaled(-1.0) + 1.0 if coupled else gate(2, cell)
    cell = forget_gate * cell + input_gate * candidate(gates.total(3, x, hidden))
    cell = cell.clipped(cell_limits)
    return [outgoing(cell) * gate(1, cell), cell]


def gru_step(gates: Gates, x: Term, hidden: Term, *, reset_after: bool) -> list[Term]:
    """The gates are update, reset and new. The reset gate acts after the weights, or before."""
    squash, candidate = gates.activations
    update, reset = (squash(gates.total(number, x, hidden)) for number in (0, 1))
    past = reset * gates.of_state(2, hidden) if reset_after else gates.of_state(2, reset * hidden)
    new = candidate(gates.of_input(2, x) + past)
    return [new + (hidden - new) * update]


def rnn_step(gates: Gates, x: Term, hidden: Term) -> list[Term]:
    """One gate, which is the next state."""
    return [gates.activations[0](gates.total(0, x, hidden))]


def activation(name: str, limits: Limits = UNLIMITED, **attributes: Any) -> Activation:
    """An ONNX operator of one value, whose argument is first kept within `limits`."""
    if name == "Relu":
        return lambda term: term.clipped((max(limits[0], 0), limits[1]))
    return lambda term: term.clipped(limits).function(name, **attributes)


def recurrent_layer(
    builder: GraphBuilder,
    sequence: TensorView,
    step: Callable[..., list[Term]],
    firsts: Sequence[Operand],
    *,
    reverse: bool = False,
) -> list[TensorView]:
    """The first state at every step, as steps x 1 x units, and then each state at the end.

    `sequence` is steps x features. `step` makes the next states of an input and the states.
    """
    cell = CellBuilder(builder, sequence.shape[0], reverse=reverse)
    made = cell.finish(step(cell.sequence(sequence), *map(cell.state, firsts)))
    outputs = [made[0][0], *(last for _, last in made)]
    return [TensorView.of(tensor, (tensor.shape[1], 1, -1)) for tensor in outputs]


def require_plain_sequence(node: OnnxNode) -> None:
    """Refuses an ONNX recurrent layer unless it runs one whole sequence for each sample."""
    steps, batch, _ = node.source.shape
    node.require("layout", 0)
    node.require("hidden_size", node.constant(2).shape[2])
    require(batch == 1, f"it runs {batch} sequences for each sample; give it one")
    if node.has(4) and (node.varies(4) or (node.constant(4) != steps).any()):
        raise Refusal("its sequences differ in length; pad them, and export it without packing")


def _onnx_activations(node: OnnxNode, directions: int) -> list[list[Activation]]:
    usual, clip = _USUAL_ACTIVATIONS[node.kind], node.attribute("clip", math.inf)
    names = [name.decode().lower() for name in node.attribute("activations", [])]
    settings = {key: list(node.attribute(f"activation_{key}", [])) for key in ("alpha", "beta")}
    found = []
    for number, name in enumerate(names or usual * directions):
        require(name in _ACTIVATIONS, f"its activation {name} is not supported")
        keys = FUNCTIONS.get(_ACTIVATIONS[name], ())
        require(all(settings.get(key) for key in keys), f"its activation {name} lacks its {keys}")
        of_a_gate = number % len(usual) < 2  # and not that of an LSTM's cell state
        limits = (-clip, clip) if of_a_gate else UNLIMITED
        found.append(
            activation(_ACTIVATIONS[name], limits, **{k: settings[k].pop(0) for k in keys})
        )
    return [found[len(usual) * index :][: len(usual)] for index in range(directions)]


def _onnx_steps(node: OnnxNode, count: int) -> list[Callable[..., list[Term]]]:
    """One for each direction."""
    units, activations = node.constant(2).shape[2], _onnx_activations(node, count)
    inputs, states = (w.reshape(count, -1, units, w.shape[2]) for w in map(node.constant, (1, 2)))
    biases = node.constant(3) if node.has(3) else np.zeros(2 * inputs[..., 0].size)
    biases = biases.reshape(count, 2, -1, units).swapaxes(0, 1)
    gates = list(map(Gates, inputs, states, *biases, activations))
    if node.kind == "RNN":
        return [partial(rnn_step, each) for each in gates]
    if node.kind == "GRU":
        after = bool(node.attribute("linear_before_reset"))
        return [partial(gru_step, each, reset_after=after) for each in gates]
    coupled, peeps = bool(node.attribute("input_forget")), node.has(7) and node.constant(7).any()
    peepholes = node.constant(7).reshape(count, 3, units) if peeps else [None] * count
    return [
        partial(lstm_step, each, peepholes=own, coupled=coupled)
        for each, own in zip(gates, peepholes, strict=True)
    ]


@onnx_import("GRU", "RNN")
def loops_from_onnx(node: OnnxNode) -> list[TensorView]:
    """A loop for each direction. It takes an LSTM too."""
    require_plain_sequence(node)
    builder, (steps, _, features) = node.builder, node.source.shape
    reverses = DIRECTIONS[node.require("direction", *DIRECTIONS)]
    shape = len(reverses), 1, node.constant(2).shape[2]
    positions = (5, 6) if node.kind == "LSTM" else (5,)
    states = [node.operand(i) if node.has(i) else np.zeros(shape) for i in positions]
    sequence, made = node.source.reshaped((steps, features)), []
    for index, step in enumerate(_onnx_steps(node, len(reverses))):
        firsts = [
            take(builder, state, {0: [index]}) if isinstance(state, TensorView) else state[index]
            for state in states
        ]
        made.append(recurrent_layer(builder, sequence, step, firsts, reverse=reverses[index]))
    every, *lasts = (
        concat(builder, views, 2) if len(views) > 1 else views[0]
        for views in zip(*made, strict=True)
    )
    return [every.reshaped((steps, *shape)), *(last.reshaped(shape) for last in lasts)]
