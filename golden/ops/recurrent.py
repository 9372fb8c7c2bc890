"""The LSTM, on 16-bit data. A sequence is 1 x steps x features.

Gates are Q3.12 before their activation and Q0.15 after it. The cell state has 15 fraction bits.
Every narrowing rounds half up and saturates.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import log2

import numpy as np
from numpy.typing import NDArray

from ..activation import INPUT_FRACTION_BITS, OUTPUT_FRACTION_BITS, sigmoid, tanh
from ..fixed_point import Rescale, Rescaler, round_shift, saturate, signed_bits
from ..graph import INT16, Format, Integers, Layer, Wide
from ..schema import stored
from .output_stage import check_rescale

CELL_FRACTION_BITS = OUTPUT_FRACTION_BITS

State = tuple[Wide, Wide]  # hidden and cell, each samples x units


@stored("direction", "weights bias rescale reverse")
@dataclass(frozen=True, eq=False)
class Direction:
    """The gates of one direction: `rescale(weights @ codes + bias)`, on raw codes.

    Rows are the input, forget, cell and output gates. Columns are the input, then the hidden state.
    """

    weights: Integers
    bias: Integers
    rescale: Rescale
    reverse: bool = False

    @cached_property
    def largest_sum(self) -> int:
        """The largest size that `weights @ codes` can have."""
        return -INT16.lowest * int(np.abs(self.weights, dtype=np.int64).sum(axis=1).max())

    @cached_property
    def _columns(self) -> NDArray[np.float64]:
        return self.weights.T.astype(np.float64)  # exact for sums below 2**53, and fast

    @cached_property
    def _rescaler(self) -> Rescaler:
        clamp = INT16.lowest, INT16.highest
        return Rescaler(self.rescale, max(self.largest_sum, 1), bias=self.bias, clamp=clamp)

    def gates(self, codes: Integers) -> Wide:
        """Each gate in Q3.12, for rows that join a step's input and the hidden state."""
        return self._rescaler(codes @ self._columns)


@stored("lstm", "directions cell_bits hidden_bits")
@dataclass(frozen=True, eq=False, kw_only=True)
class Lstm(Layer):
    """The hidden state after each step, with the directions side by side.

    The inputs are the sequence and, unless they are zero, the initial hidden and cell states, each
    1 x directions x units. The initial cell's scale is a power of two. The cell state saturates at
    `cell_bits`. The hidden state has `hidden_bits` integer bits, for an initial state beyond 1.
    """

    directions: tuple[Direction, ...]
    cell_bits: int
    hidden_bits: int = 0

    def compute(self, *inputs: Integers) -> Integers:
        return np.concatenate([outputs for outputs, _ in self.scan_all(*inputs)], axis=2)[:, None]

    def scan_all(self, sequence: Integers, *initial: Integers) -> list[tuple[Wide, State]]:
        """What `scan` gives for each direction, from the layer's inputs."""
        shape = (len(sequence), 1, len(self.directions), self.units)
        hidden, cell = (np.broadcast_to(part, shape).astype(np.int64) for part in initial or (0, 0))
        if initial:
            cell = saturate(cell << self.cell_shift, self.cell_bits)
        return [
            self.scan(direction, sequence[:, 0], (hidden[:, 0, index], cell[:, 0, index]))
            for index, direction in enumerate(self.directions)
        ]

    def scan(self, direction: Direction, sequence: Integers, state: State) -> tuple[Wide, State]:
        """One direction's outputs and final state, for samples x steps x features."""
        hidden, cell = state
        outputs = np.empty((*sequence.shape[:2], self.units), np.int64)
        for step in range(sequence.shape[1])[:: -1 if direction.reverse else 1]:
            gates = direction.gates(np.hstack([sequence[:, step], hidden]))
            by_gate = gates.reshape(-1, 4, self.units).swapaxes(0, 1)
            input_gate, forget_gate, cell_gate, output_gate = by_gate
            cell = sigmoid(forget_gate) * cell + sigmoid(input_gate) * tanh(cell_gate)
            cell = saturate(round_shift(cell, OUTPUT_FRACTION_BITS), self.cell_bits)
            argument = round_shift(cell, CELL_FRACTION_BITS - INPUT_FRACTION_BITS)
            hidden = sigmoid(output_gate) * tanh(saturate(argument, INT16.bits))
            hidden = round_shift(hidden, OUTPUT_FRACTION_BITS + self.hidden_bits)
            outputs[:, step] = hidden
        return outputs, (hidden, cell)

    def check(self) -> None:
        self.require(len(self.inputs) in (1, 3), "read a sequence, with or without both states")
        self.require(len(self.directions) in (1, 2), "have one direction or two")
        (height, steps, features), count = self.inputs[0].shape, len(self.directions)
        shapes = [tensor.shape for tensor in (self.output, *self.inputs[1:])]
        wanted = [(1, steps, count * self.units), *[(1, count, self.units)] * len(shapes[1:])]
        self.require(height == 1 and shapes == wanted, "have shapes that suit its steps and units")
        formats = {tensor.format for tensor in (self.output, *self.inputs[:2])}
        self.require(formats == {INT16}, "have int16 inputs and hidden states")
        in_range = INT16.bits <= self.cell_bits <= 32 and 0 <= self.hidden_bits < INT16.bits
        self.require(in_range, "have states of possible widths")
        for cell in self.inputs[2:]:
            whole = 0 <= self.cell_shift <= 32 and log2(cell.scale).is_integer()
            self.require(whole and not cell.zero_point, "have a power of two as its cell's scale")
        rows = 4 * self.units
        for direction in self.directions:
            shape = (rows, features + self.units)
            self.require(direction.weights.shape == shape, f"have weights of shape {shape}")
            self.require(INT16.holds(direction.weights), "have int16 weights")
            self.require(direction.bias.shape == (rows,), "have a bias for each gate")
            self.require(direction.rescale.shift.shape == (rows,), "have a rescale for each gate")
            check_rescale(self, direction.rescale, rows)

    @property
    def units(self) -> int:
        """Of one direction."""
        return self.output.shape[2] // len(self.directions)

    @property
    def cell_shift(self) -> int:
        """The left shift that gives the initial cell's codes the fraction bits of the state."""
        return CELL_FRACTION_BITS + int(log2(self.inputs[2].scale))

    @property
    def macs(self) -> int:
        return self.output.shape[1] * sum(each.weights.size for each in self.directions)

    @property
    def accumulator_bits(self) -> int:
        largest = max(each.largest_sum + int(np.abs(each.bias).max()) for each in self.directions)
        return signed_bits(-largest, largest)


@stored("final_cells", "lstm")
@dataclass(frozen=True, eq=False, kw_only=True)
class FinalCellState(Layer):
    """The cell state in which `lstm` ends, 1 x directions x units. It has `lstm`'s inputs."""

    lstm: Lstm

    def compute(self, *inputs: Integers) -> Integers:
        return np.stack([cell for _, (_, cell) in self.lstm.scan_all(*inputs)], axis=1)[:, None]

    def check(self) -> None:
        lstm = self.lstm
        lstm.check()
        self.require(self.inputs == lstm.inputs, "have the inputs of its LSTM")
        shape, format = (1, len(lstm.directions), lstm.units), Format(lstm.cell_bits)
        self.require(self.output.shape == shape, f"give shape {shape}")
        self.require(self.output.format == format, f"give {format.name}")
