"""A scale for each channel of an input whose channels are in unlike units, as a table's are.

With one scale for all, the channels with small values would round to nothing. The host quantizes
each on its own, and the layers that read the input undo that in their weights.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from goldgate.golden.graph import Port

from ..float_graph import FloatGraph, Reals
from ..ops.conv import FloatConv
from ..ops.lstm import FloatLstm
from ..simplify import with_affine_input
from .lstm_draft import input_weights, with_affine_sequence

HEADROOM = 1.5  # one channel's samples say less about its range than a whole tensor's do
_WORTH_WHILE = 16  # times less noise after the first layer
_FEWEST_TO_CENTRE = 8
_NEGLIGIBLE = 0.25  # of the typical channel's effect: below it, finer steps only risk clipping

Reader = FloatConv | FloatLstm


def _sensitivity(layer: Reader) -> Reals:
    """The power at the output for a unit of noise in each input channel."""
    if isinstance(layer, FloatLstm):
        grouped = np.concatenate(input_weights(layer))[None]
    else:
        grouped = layer.weights.reshape(layer.groups, -1, layer.weights.shape[3])
    power: Reals = np.square(grouped, dtype=np.float64).sum(axis=1).ravel()
    return power


def _scaling(readers: list[Reader], values: Reals) -> tuple[Reals, Reals] | None:
    """The offsets and gains that bring each channel within -1 to 1, if that is worth while."""
    low, high = (end(values, axis=(0, 1, 2)).astype(np.float64) for end in (np.min, np.max))
    whole = max(high.max(), 0) - min(low.min(), 0)
    padded = any(any(layer.window.padding) for layer in readers if isinstance(layer, FloatConv))
    offset = (low + high) / 2 * (not padded and len(values) >= _FEWEST_TO_CENTRE)
    reach = np.maximum(high - offset, offset - low)
    weight = np.sqrt(sum(map(_sensitivity, readers)))
    typical = np.sqrt(np.mean(np.square(weight * reach)))
    if not 1e-20 < typical < 1e20:
        return None
    reach = np.maximum(reach, np.minimum(_NEGLIGIBLE * typical / (weight + 1e-30), whole / 2))
    before, after = (np.square(weight * span).sum() for span in (whole, 2 * HEADROOM * reach))
    if before < _WORTH_WHILE * after:
        return None
    return offset.astype(np.float32), (1 / reach).astype(np.float32)


def _undoing(layer: Reader, gain: Reals, offset: Reals) -> Reader:
    if isinstance(layer, FloatLstm):
        return with_affine_sequence(layer, gain, offset)
    return with_affine_input(layer, gain, offset)


def _free(model: FloatGraph, port: Port) -> bool:
    return port.dtype == "float32" and not (port.channel_scaling or model.scales)


def scale_input_channels(model: FloatGraph, inputs: list[Reals]) -> FloatGraph:
    """The same function of the user's samples. `model` itself if no input gains by it."""
    for port, values in zip(model.inputs, inputs, strict=True):
        readers = model.readers()[port.tensor]
        convs = [r for r in readers if isinstance(r, Reader) and port.tensor not in r.inputs[1:]]
        if not (_free(model, port) and convs and convs == readers):
            continue
        if scaling := _scaling(convs, values):
            offset, gain = (part.astype(np.float64) for part in scaling)
            scaled = replace(port, channel_scaling=scaling)
            note = f"Each channel of {port.name} has its own scale, as their ranges differ widely."
            model = replace(
                model,
                inputs=tuple(scaled if other is port else other for other in model.inputs),
                layers=tuple(
                    _undoing(layer, 1 / gain, offset)
                    if isinstance(layer, Reader) and layer in convs
                    else layer
                    for layer in model.layers
                ),
                origins={k: v for k, v in model.origins.items() if v.tensor is not port.tensor},
                notes=(*model.notes, note),
            )
    return model
