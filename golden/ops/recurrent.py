"""Recurrent layers on 16-bit data. A sequence is 1 x steps x features.

Gates are Q3.12 before their activation and Q0.15 after it. The cell state is Q8.15. Every
narrowing rounds half up and saturates.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import log2
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..activation import sigmoid, tanh
from ..graph import Integers, Layer, Wide
from ..schema import stored

CELL_BITS = 24
CELL_FRACTION_BITS = 15
BIAS_BITS = 27
GUARD_BITS = 4
LARGEST_SHIFT = 31

Activation = Literal["linear", "relu", "sigmoid", "tanh"]
Feedback = Literal["carry", "slide", "rebase"]
State = tuple[Wide, Wide]  # hidden and cell, each samples x units


def saturate(values: Wide, bits: int = 16) -> Wide:
    return np.minimum(np.maximum(values, -(1 << (bits - 1))), (1 << (bits - 1)) - 1)


def _round(values: Wide, bits: int) -> Wide:
    return (values + (1 << (bits - 1))) >> bits


@stored("affine", "weights shift bias")
@dataclass(frozen=True, eq=False)
class Affine:
    """`(weights @ x >> shift) + bias` for each row, which then loses GUARD_BITS."""

    weights: Integers  # rows x columns, within int16
    shift: Integers
    bias: Integers

    @cached_property
    def _columns(self) -> NDArray[np.float64]:
        return self.weights.T.astype(np.float64)  # exact for sums below 2**53, and fast

    def __call__(self, values: Integers) -> Wide:
        sums = (values @ self._columns).astype(np.int64)
        return saturate(_round((sums >> self.shift) + self.bias, GUARD_BITS))


@stored("direction", "gates reverse")
@dataclass(frozen=True, eq=False)
class Direction:
    """Rows are the input, forget, candidate and output gates; columns the input, then hidden."""

    gates: Affine
    reverse: bool = False


@stored("lstm", "directions hidden_bits")
@dataclass(frozen=True, eq=False, kw_only=True)
class Lstm(Layer):
    """The hidden state after each step, with the directions side by side.

    The inputs are the sequence and, unless they are zero, the initial hidden and cell states, each
    1 x directions x units. The cell's scale is a power of two. The hidden state has `hidden_bits`
    integer bits, which only an initial state beyond 1 needs.
    """

    directions: tuple[Direction, ...]
    hidden_bits: int = 0

    @property
    def units(self) -> int:
        return self.output.shape[2] // len(self.directions)

    @property
    def macs(self) -> int:
        return self.output.shape[1] * sum(d.gates.weights.size for d in self.directions)

    @property
    def cell_shift(self) -> int:
        """The left shift that takes the initial cell's codes to Q8.15."""
        return CELL_FRACTION_BITS + int(log2(self.inputs[2].scale))

    def scan(self, direction: Direction, sequence: Integers, state: State) -> tuple[Wide, State]:
        """One direction's outputs and final state, for samples x steps x features."""
        hidden, cell = state
        outputs = np.empty((*sequence.shape[:2], self.units), np.int64)
        for step in range(sequence.shape[1])[:: -1 if direction.reverse else 1]:
            gates = direction.gates(np.hstack([sequence[:, step], hidden]))
            admit, keep, candidate, show = gates.reshape(-1, 4, self.units).swapaxes(0, 1)
            cell = sigmoid(keep) * cell + sigmoid(admit) * tanh(candidate)
            cell = saturate(_round(cell, 15), CELL_BITS)
            hidden = _round(sigmoid(show) * tanh(saturate(_round(cell, 3))), 15 + self.hidden_bits)
            outputs[:, step] = hidden
        return outputs, (hidden, cell)

    def scan_all(self, sequence: Integers, *initial: Integers) -> list[tuple[Wide, State]]:
        shape = (len(sequence), 1, len(self.directions), self.units)
        hidden, cell = (np.broadcast_to(part, shape).astype(np.int64) for part in initial or (0, 0))
        if initial:
            cell = saturate(cell << self.cell_shift, CELL_BITS)
        return [
            self.scan(direction, sequence[:, 0], (hidden[:, 0, index], cell[:, 0, index]))
            for index, direction in enumerate(self.directions)
        ]

    def compute(self, *inputs: Integers) -> Integers:
        return np.concatenate([outputs for outputs, _ in self.scan_all(*inputs)], axis=2)[:, None]


@stored("final_cells", "lstm")
@dataclass(frozen=True, eq=False, kw_only=True)
class FinalCells(Layer):
    """The cell state in which `lstm` ends, 1 x directions x units. It has `lstm`'s inputs."""

    lstm: Lstm

    def compute(self, *inputs: Integers) -> Integers:
        return np.stack([cell for _, (_, cell) in self.lstm.scan_all(*inputs)], axis=1)[:, None]


@stored("linear", "affine activation")
@dataclass(frozen=True, eq=False, kw_only=True)
class Linear(Layer):
    """A fully connected layer on each step. Sigmoid and tanh take its result as Q3.12."""

    affine: Affine
    activation: Activation = "linear"

    @property
    def macs(self) -> int:
        return self.output.size * int(self.affine.weights.shape[1])

    def apply(self, codes: Integers) -> Wide:
        values = self.affine(codes)
        if self.activation == "relu":
            return np.maximum(values, 0)
        if self.activation == "linear":
            return values
        return sigmoid(values) if self.activation == "sigmoid" else tanh(values)

    def compute(self, *inputs: Integers) -> Integers:
        (codes,) = inputs
        return self.apply(codes)


@stored("gather", "indices")
@dataclass(frozen=True, eq=False, kw_only=True)
class Gather(Layer):
    """`output.flat[i]` is element `indices[i]` of the inputs, flattened and joined."""

    indices: Integers

    def compute(self, *inputs: Integers) -> Integers:
        joined = np.hstack([codes.reshape(len(codes), -1) for codes in inputs])
        return joined[:, self.indices].reshape(-1, *self.output.shape)


@stored("rollout", "stages feedback")
@dataclass(frozen=True, eq=False, kw_only=True)
class Rollout(Layer):
    """A forecast of several steps: each prediction of `stages` is fed back as their next input.

    The stages are forward LSTMs from a zero state, then linear layers on the last step. With
    "carry" the state runs on. With "slide" the window drops its oldest step, gains the prediction
    and runs afresh. "rebase" also subtracts the prediction from that window, so each output is a
    change from the one before. The output is 1 x horizon x features, at the input's scale.
    """

    stages: tuple[Lstm | Linear, ...]
    feedback: Feedback

    @property
    def macs(self) -> int:
        later = self.output.shape[1] - 1
        if self.feedback != "carry":
            return (1 + later) * sum(stage.macs for stage in self.stages)
        return sum(s.macs + later * s.macs // s.output.shape[1] for s in self.stages)

    def compute(self, *inputs: Integers) -> Integers:
        (codes,) = inputs
        window = codes[:, 0].astype(np.int64)
        states: dict[Layer, State] = {}
        predictions = []
        for _ in range(self.output.shape[1]):
            values = window
            for stage in self.stages:
                if isinstance(stage, Lstm):
                    zero = np.zeros((len(codes), stage.units), np.int64)
                    state = states.get(stage, (zero, zero))
                    values, states[stage] = stage.scan(stage.directions[0], values, state)
                else:
                    values = stage.apply(values[:, -1:])
            predictions.append(prediction := values[:, -1:])
            if self.feedback == "carry":
                window = prediction
            else:
                states.clear()
                window = np.hstack([window[:, 1:], prediction])
                if self.feedback == "rebase":
                    window = saturate(window - prediction)
        return np.hstack(predictions)[:, None]
