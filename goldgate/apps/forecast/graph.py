"""A forecaster's integer graph. Its output has its input's scale, so that it can feed back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from goldgate.golden.graph import INT16, Graph, Layer, Port, Tensor
from goldgate.golden.ops.recurrent import Direction, Gather, Linear, Lstm, Rollout
from goldgate.models.float_graph import Reals
from goldgate.models.quantization.lstm_affine import (
    GATE_SCALE,
    UNIT_SCALE,
    quantize_affine,
    widest_input,
)

_NARROWEST = 16
_WIDENING = 4


def narrowest_reach(windows: Reals, changes: Reals) -> float:
    """Room for the changes that the model predicts after these windows, if they are calm."""
    calm = 2 * np.abs(windows).max(axis=1) <= _NARROWEST
    return max(_NARROWEST, _WIDENING * float(np.abs(changes[calm]).max(initial=0)))


def choose_reaches(arrays: Sequence[Reals], windows: Reals, narrowest: float) -> Reals:
    """For each window, the narrowest of a few ranges that holds it twice over.

    A part that starts to fail moves far more than it did in training, and one range wide enough
    for that would cost every other window its precision. Feeding back may double a value.
    """
    needed = np.maximum(2 * np.abs(windows).max(axis=1) / narrowest, 1)
    reaches: Reals = narrowest * _WIDENING ** np.ceil(np.log(needed) / np.log(_WIDENING))
    return np.minimum(reaches, widest_input(arrays[0][:, 0], GATE_SCALE))


def forecast_graph(arrays: Sequence[Reals], window: int, horizon: int, reach: float) -> Graph:
    """From a window relative to its last value, to each of the next `horizon` changes.

    `arrays` are the gates' weights and biases, then the head's. Values saturate at `reach`.
    """
    gate_weights, gate_bias, head_weights, head_bias = arrays
    units, scale = head_weights.shape[1], reach / INT16.highest
    x = Tensor("window", (1, window, 1), scale, format=INT16)
    hidden = Tensor("lstm", (1, window, units), UNIT_SCALE, format=INT16)
    last = replace(hidden, name="last step", shape=(1, 1, units))
    y = Tensor("changes", (1, horizon, 1), scale, format=INT16)

    gates = quantize_affine("lstm", gate_weights, gate_bias, [(x, 1), (hidden, units)], GATE_SCALE)
    lstm = Lstm(name="lstm", inputs=(x,), output=hidden, directions=(Direction(gates),))
    affine = quantize_affine("head", head_weights, head_bias, [(last, units)], scale)
    head = Linear(name="head", inputs=(last,), output=replace(y, shape=(1, 1, 1)), affine=affine)
    layers: tuple[Layer, ...]
    if horizon == 1:
        indices = np.arange(hidden.size)[-units:]
        layers = lstm, Gather(name=last.name, inputs=(hidden,), output=last, indices=indices), head
    else:
        stages = lstm, head
        layers = (Rollout(name="rollout", inputs=(x,), output=y, stages=stages, feedback="rebase"),)
    inputs = (Port(x.name, x, (window,), (0,), "float32"),)
    outputs = (Port(y.name, layers[-1].output, (horizon,), (0,), "float32"),)
    return Graph(inputs, outputs, layers)
