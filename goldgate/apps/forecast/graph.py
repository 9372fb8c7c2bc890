"""A forecaster's integer graph. Its output has its input's scale, so that it can feed back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from goldgate.engines.lstm.rollout import Rollout
from goldgate.engines.lstm.stages import GUARD_BITS
from goldgate.golden.graph import INT16, Graph, Port, Tensor
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.movement import Slice
from goldgate.golden.ops.recurrent import Lstm
from goldgate.golden.windows import Window
from goldgate.models.float_graph import FloatGraph, Reals
from goldgate.models.ops.conv import FloatConv
from goldgate.models.ops.lstm import FloatLstm
from goldgate.models.quantization.encoding import ACTIVATED_GATE, GATE, RECURRENT, Encoding
from goldgate.models.quantization.lowering import Lowering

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
    return np.minimum(reaches, _widest_input(arrays[0][:, 0]))


def _widest_input(weights: Reals) -> float:
    """The largest power of two that the window may span, for the engine to hold its weights."""
    widest = INT16.highest**2 * GATE.scale / 2**GUARD_BITS / float(np.abs(weights).max())
    return float(2 ** np.floor(np.log2(widest)))


def forecast_graph(arrays: Sequence[Reals], window: int, horizon: int, reach: float) -> Graph:
    """From a window relative to its last value, to each of the next `horizon` changes.

    `arrays` are the gates' weights and biases, then the head's. Values saturate at `reach`.
    """
    model, signal = _one_step(arrays, window), Encoding(reach / INT16.highest, 0, INT16)
    encodings = [signal, ACTIVATED_GATE, ACTIVATED_GATE, signal]
    by_name = {tensor.name: each for tensor, each in zip(model.tensors, encodings, strict=True)}
    graph = Lowering(RECURRENT, by_name).graph(model)
    if horizon == 1:
        return graph
    rollout = Rollout(
        name="rollout",
        inputs=(graph.inputs[0].tensor,),
        output=replace(graph.outputs[0].tensor, shape=(1, horizon, 1)),
        stages=tuple(layer for layer in graph.layers if isinstance(layer, Lstm | Conv)),
        feedback="rebase",
    )
    changes = replace(graph.outputs[0], tensor=rollout.output, shape=(horizon,))
    return Graph(graph.inputs, (changes,), (rollout,))


def _one_step(arrays: Sequence[Reals], window: int) -> FloatGraph:
    gate_weights, gate_bias, head_weights, head_bias = arrays
    units = head_weights.shape[1]
    x, hidden = Tensor("window", (1, window, 1), 1.0), Tensor("lstm", (1, window, units), 1.0)
    last, y = Tensor("last step", (1, 1, units), 1.0), Tensor("changes", (1, 1, 1), 1.0)
    lstm = FloatLstm(
        name="lstm",
        inputs=(x,),
        output=hidden,
        weights=gate_weights[None],
        bias=gate_bias[None],
        reverses=(False,),
    )
    step = Slice(
        name=last.name, inputs=(hidden,), output=last, begin=(0, window - 1, 0), step=(1, 1, 1)
    )
    head = FloatConv(
        name="head",
        inputs=(last,),
        output=y,
        window=Window((1, 1)),
        weights=head_weights[:, None, None],
        bias=head_bias,
    )
    inputs, outputs = (Port(t.name, t, t.shape[1:2], (0,), "float32") for t in (x, y))
    return FloatGraph((inputs,), (outputs,), (lstm, step, head))
