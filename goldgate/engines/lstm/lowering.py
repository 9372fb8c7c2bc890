"""Finds the engine's stages in the integer graph.

A stage is one direction of an LSTM, or a matrix followed by nothing, a ReLU, a sigmoid or a tanh.
So a linear layer and the table after it are one stage, and an activation alone takes an identity
matrix. Layers that only move values need no stage.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import singledispatch

import numpy as np

from goldgate.errors import UnsupportedError
from goldgate.golden import activation
from goldgate.golden.fixed_point import Rescale
from goldgate.golden.graph import INT16, Integers, Layer, Tensor
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.elementwise import Clip, Lookup
from goldgate.golden.ops.movement import Move
from goldgate.golden.ops.recurrent import FinalCellState, Lstm
from goldgate.golden.partition import Partition

from ..registers import lstm_registers as registers
from ..registers.lstm_registers import StageKind
from .rollout import Rollout
from .stages import BIAS_BITS, CELL_BITS, GUARD_BITS, LONGEST_SHIFT, Stage

_CLAMPS = {(INT16.lowest, INT16.highest): StageKind.LINEAR, (0, INT16.highest): StageKind.RELU}


@dataclass(frozen=True, eq=False)
class Lowered:
    """The stages of each pass for `layer`, which give `output`: its own, or that of its table."""

    layer: Layer
    passes: list[list[Stage]]
    output: Tensor

    @property
    def features(self) -> int:
        """How many values of its input make one step."""
        return self.passes[0][0].inputs


class _Mismatch(Exception):
    """Why the engine cannot compute a layer of a kind that it has."""


def runs(layer: Layer) -> bool:
    """Whether the engine has the layer's operator."""
    if isinstance(layer, Lookup | Clip):
        return _activation(layer) is not None
    if isinstance(layer, Move):
        return not any(tensor.is_constant for tensor in layer.inputs)
    return isinstance(layer, Lstm | FinalCellState | Conv | Rollout)


def lower(split: Partition) -> list[Lowered]:
    """Raises `UnsupportedError` with a reason for each layer that the engine cannot compute."""
    uses = Counter([*split.results, *(t for layer in split.on_engine for t in layer.inputs)])
    made: dict[Tensor, Lowered] = {}
    reasons = []
    for layer in split.on_engine:
        if not runs(layer):
            kind = f"{layer.function} table" if isinstance(layer, Lookup) else f"{layer.kind} layer"
            reasons.append(f"{layer.name}: the LSTM engine has no such {kind}")
        elif not isinstance(layer, Move | FinalCellState):
            try:
                own = Lowered(layer, _passes(layer), layer.output)
            except _Mismatch as mismatch:
                reasons.append(f"{layer.name}: {mismatch}")
                continue
            before = made.get(layer.inputs[0])
            if before and uses[before.output] == 1 and (both := _fused(before, own)):
                del made[before.output]
                own = both
            made[layer.output] = own
    recurrent = any(isinstance(layer, Lstm | Rollout) for layer in split.on_engine)
    if not recurrent and (reasons or not made):
        reasons.insert(0, "the model has no LSTM layer: choose another --engine")
    if reasons:
        raise UnsupportedError(reasons)
    return list(made.values())


def _fused(first: Lowered, second: Lowered) -> Lowered | None:
    """A linear layer and the table that follows it, as one stage."""
    stage = first.passes[0][0]
    plain = isinstance(first.layer, Conv) and stage.kind == StageKind.LINEAR
    if not (plain and isinstance(second.layer, Lookup)):
        return None
    return Lowered(first.layer, [[replace(stage, kind=second.passes[0][0].kind)]], second.output)


def _activation(layer: Lookup | Clip) -> StageKind | None:
    if not layer.source.format == layer.output.format == INT16:
        return None
    if isinstance(layer, Clip):
        return _CLAMPS.get(layer.clamp)
    for name in activation.FUNCTIONS:
        if np.array_equal(layer.table, activation.table(name)):
            return StageKind[name.upper()]
    return None


def _stage(
    layer: Layer,
    kind: StageKind,
    weights: Integers,
    bias: Integers,
    rescale: Rescale,
    zero: int = 0,
) -> Stage:
    """The stage that gives `rescale(weights @ codes + bias) + zero`, if there is one."""
    if {layer.inputs[0].format, layer.output.format} != {INT16} or not INT16.holds(weights):
        raise _Mismatch("the LSTM engine computes only on 16-bit values, and never on a cell state")
    bits = 1 - np.broadcast_to(rescale.shift, len(weights)).astype(object)
    shift = bits - GUARD_BITS
    by_shift = rescale.rounding == "single" and (rescale.multiplier == 1 << 30).all()
    if not by_shift or shift.max() > LONGEST_SHIFT:
        raise _Mismatch("its rescale is not one of the LSTM engine's shifts")
    too_large = _Mismatch(
        "its weights or biases are too large for its inputs' range; "
        "train it on inputs scaled to about -1..1"
    )
    if shift.min() < 0:
        raise too_large
    total = bias.astype(object) + (zero << bits)
    if (total % (1 << shift)).any():
        raise _Mismatch("its biases are finer than the LSTM engine's")
    shifted, limit = total >> shift, 1 << BIAS_BITS - 1
    if shifted.min() < -limit or shifted.max() >= limit:
        raise too_large
    return Stage(layer.name, kind, weights, shift.astype(np.int64), shifted.astype(np.int64))


@singledispatch
def _passes(layer: Layer) -> list[list[Stage]]:
    """The engine's one lowering for the layer's operator."""
    raise NotImplementedError(layer.kind)


@_passes.register
def _lstm(layer: Lstm) -> list[list[Stage]]:
    if layer.cell_bits != CELL_BITS:
        raise _Mismatch(f"its cell state has {layer.cell_bits} bits, and the engine's {CELL_BITS}")
    if layer.hidden_bits > (most := registers.STAGE_WINDOW.fields["hidden_bits"].highest):
        raise _Mismatch(f"an initial hidden state is beyond {2**most}, the LSTM engine's limit")
    stages = (
        _stage(layer, StageKind.LSTM, each.weights, each.bias, each.rescale)
        for each in layer.directions
    )
    return [[replace(stage, hidden_bits=layer.hidden_bits)] for stage in stages]


@_passes.register
def _linear(layer: Conv) -> list[list[Stage]]:
    if not (layer.is_pointwise or layer.is_fully_connected):
        raise _Mismatch("the LSTM engine has linear layers but no convolution")
    if layer.clamp not in _CLAMPS:
        raise _Mismatch("the LSTM engine has a ReLU but no other clip")
    weights = layer.ungrouped_weights.reshape(len(layer.weights), -1)
    kind, zero = _CLAMPS[layer.clamp], layer.output.zero_point
    return [[_stage(layer, kind, weights, layer.folded_bias, layer.rescale, zero)]]


@_passes.register
def _lone_activation(layer: Lookup | Clip) -> list[list[Stage]]:
    kind, zeros = _activation(layer), np.zeros(layer.output.shape[2], np.int64)
    assert kind is not None, "`runs` has accepted it"
    identity = np.eye(len(zeros), dtype=np.int16) << GUARD_BITS
    return [[Stage(layer.name, kind, identity, zeros, zeros)]]


@_passes.register
def _rollout(layer: Rollout) -> list[list[Stage]]:
    return [[replace(_passes(inner)[0][0], layer=layer.name) for inner in layer.stages]]
