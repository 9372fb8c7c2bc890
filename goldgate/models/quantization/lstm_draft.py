"""A float graph that has an LSTM runs whole on 16-bit data, whatever its file's format."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from goldgate.errors import UnsupportedError
from goldgate.golden.graph import INT16, Layer, Port
from goldgate.golden.layers import HostLayer
from goldgate.golden.ops.movement import Concat, Reshape, Slice, Transpose, Upsample

from ..float_graph import UNLIMITED, Constant, FloatGraph, Limited, Reals
from ..ops.clip import Clip
from ..ops.conv import FloatConv
from ..ops.function import Function
from ..ops.lstm import FinalCells, FloatLstm

MOVERS = (Slice, Upsample, Reshape, Transpose, Concat)
SQUASHES = ("Sigmoid", "Tanh")
RELU = (0, math.inf)


def has_lstm(model: FloatGraph) -> bool:
    return any(isinstance(layer, FloatLstm) for layer in model.layers)


def adopt(model: FloatGraph) -> FloatGraph:
    """Of the file's scales, only those of its integer inputs and outputs stay."""
    reasons = [
        f"{layer.name} ({getattr(layer, 'operator', layer.kind[5:])}): {reason}"
        for layer in model.layers
        if (reason := _obstacle(layer))
    ]
    if reasons:
        raise UnsupportedError(reasons)
    ends = [p.tensor.name for p in (*model.inputs, *model.outputs) if p.dtype in ("int8", "uint8")]
    return replace(
        model,
        outputs=tuple(map(without_batch, model.outputs)),
        scales={name: model.scales[name] for name in ends},
        exact=False,
        format=INT16,
    )


def is_per_step(layer: FloatConv) -> bool:
    window = layer.window
    return window.kernel == window.stride == (1, 1) and not any(window.padding)


def input_weights(lstm: FloatLstm) -> Reals:
    """Directions x rows x features."""
    return lstm.weights[:, :, : lstm.inputs[0].shape[2]]


def with_affine_sequence(lstm: FloatLstm, gain: Reals, offset: Reals) -> FloatLstm:
    """The layer that makes of `x` what this one makes of `gain * x + offset`."""
    gains = np.pad(gain, (0, lstm.weights.shape[2] - len(gain)), constant_values=1)
    return replace(
        lstm, weights=lstm.weights * gains, bias=lstm.bias + input_weights(lstm) @ offset
    )


def _obstacle(layer: Layer) -> str | None:
    if isinstance(layer, Limited) and layer.limits not in (UNLIMITED, RELU):
        return f"beside an LSTM, a ReLU can run but not a clip to {layer.limits}"
    if isinstance(layer, FloatConv):
        whole = layer.window.kernel == layer.inputs[0].shape[:2] and not any(layer.window.padding)
        fits = is_per_step(layer) or (whole and layer.groups == 1)
    elif isinstance(layer, Function):
        fits = layer.operator in SQUASHES
    elif isinstance(layer, MOVERS):
        fits = not any(isinstance(tensor, Constant) for tensor in layer.inputs)
    else:
        fits = isinstance(layer, FloatLstm | FinalCells | Clip | HostLayer)
    if fits:
        return None
    return (
        "beside an LSTM, only linear layers, ReLU, sigmoid, tanh and a final softmax can run; "
        "replace it, or make it a model of its own"
    )


def without_batch(port: Port) -> Port:
    """Steps or layers come first at an LSTM's ends, and the batch just before the units."""
    rank = len(port.shape)
    if rank < 3 or port.shape[-2] != 1 or port.shape[0] == 1:
        return port
    axes = tuple(min(axis, rank - 2) for axis in port.axes if axis != rank - 2)
    return replace(port, shape=(*port.shape[:-2], port.shape[-1]), axes=axes)
