"""Lstm."""

from __future__ import annotations

from dataclasses import dataclass

from goldgate.golden.graph import Layer

from ..float_graph import Reals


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


ONNX_GATES = (0, 3, 1, 2)  # ONNX has them as input, output, forget, candidate
