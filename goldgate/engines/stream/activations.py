"""Layers whose output code depends on one input code and its channel, which a table can hold."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from goldgate.golden import layers, run_layer
from goldgate.golden.graph import Format, Layer, Tensor, Wide

WIDEST_CODE = 8


def variables(layer: Layer) -> list[Tensor]:
    """Its distinct inputs that are not constants."""
    return list({tensor.name: tensor for tensor in layer.inputs if tensor.data is None}.values())


def is_activation(layer: Layer) -> bool:
    """A function of one code, or a sum or product with a constant for each channel."""
    return (
        isinstance(layer, layers.Lookup | layers.Add | layers.Multiply)
        and [tensor.shape for tensor in variables(layer)] == [layer.output.shape]
        and all(tensor.shape[:2] == (1, 1) for tensor in layer.inputs if tensor.data is not None)
    )


def tabulated(layer: Layer, format: Format) -> Wide:
    """The golden output for every code, lowest first: one row, or one for each channel."""
    channels = max((t.shape[2] for t in layer.inputs if t.data is not None), default=1)
    shape = (1, 1, channels)
    inputs = tuple(replace(t, shape=shape) if t.data is None else t for t in layer.inputs)
    pixel = replace(layer, inputs=inputs, output=replace(layer.output, shape=shape))
    codes = np.arange(format.lowest, format.highest + 1).astype(format.dtype)
    values = {variables(layer)[0].name: codes.repeat(channels).reshape(-1, *shape)}
    return run_layer(pixel, format, values).reshape(-1, channels).T.astype(np.int64)


def looked_up(table: Wide, codes: Wide) -> Wide:
    """`codes` has a row for each channel. Either may have one row for all."""
    return np.take_along_axis(table, codes + table.shape[1] // 2, axis=1)
