"""Layers whose output code depends on one input code and its channel, which a table can hold."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from goldgate.golden import run_layer
from goldgate.golden.graph import Layer, Wide
from goldgate.golden.ops.elementwise import Add, Lookup, Multiply

WIDEST_CODE = 8


def is_activation(layer: Layer) -> bool:
    """A function of one code, or a sum or product with a constant for each channel."""
    return (
        isinstance(layer, Lookup | Add | Multiply)
        and [tensor.shape for tensor in layer.variables] == [layer.output.shape]
        and all(tensor.shape[:2] == (1, 1) for tensor in layer.inputs if tensor.data is not None)
    )


def tabulated(layer: Layer) -> Wide:
    """The golden output for every code, lowest first: one row, or one for each channel."""
    channels = max((t.shape[2] for t in layer.inputs if t.data is not None), default=1)
    shape, format = (1, 1, channels), layer.variables[0].format
    inputs = tuple(replace(t, shape=shape) if t.data is None else t for t in layer.inputs)
    pixel = replace(layer, inputs=inputs, output=replace(layer.output, shape=shape))
    codes = np.arange(format.lowest, format.highest + 1).astype(format.dtype)
    values = {layer.variables[0].name: codes.repeat(channels).reshape(-1, *shape)}
    return run_layer(pixel, values).reshape(-1, channels).T.astype(np.int64)


def looked_up(table: Wide, codes: Wide) -> Wide:
    """`codes` has a row for each channel. Either may have one row for all."""
    return np.take_along_axis(table, codes + table.shape[1] // 2, axis=1)
