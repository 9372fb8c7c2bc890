"""A forecaster's integer graph. Its output has its input's scale, so that it can feed back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from goldgate.golden.graph import INT16, Graph, Layer, Port, Tensor
from goldgate.golden.recurrent import Direction, Gather, Linear, Lstm, Rollout

from .draft import Reals
from .lstm_affine import GATE_SCALE, UNIT_SCALE, quantize_affine


def forecast_graph(arrays: Sequence[Reals], window: int, horizon: int, reach: float) -> Graph:
    """From a window relative to its last value, to each of the next `horizon` changes.

    `arrays` are the gates' weights and biases, then the head's. Values saturate at `reach`.
    """
    gate_weights, gate_bias, head_weights, head_bias = arrays
    units, scale = head_weights.shape[1], reach / INT16.highest
    x = Tensor("window", (1, window, 1), scale)
    hidden = Tensor("lstm", (1, window, units), UNIT_SCALE)
    last = replace(hidden, name="last step", shape=(1, 1, units))
    y = Tensor("changes", (1, horizon, 1), scale)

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
    return Graph(INT16, inputs, outputs, layers)
