"""Whether a model takes 8-bit pixels as 0..1, or as 0..255 because it scales them itself."""

from __future__ import annotations

import numpy as np

from goldgate.golden.graph import Layer, Port

from .float_graph import FloatGraph
from .ops.registry import keeps_codes
from .rewrites.affine import as_affine

RAW_SPAN = 64  # a quantized input that spans this much was made for 0..255
_RAW_DIVISOR = 8  # as was a model that first divides by this much, or subtracts it
_SMALLEST_FILTER = 0.06  # trained filters have a norm near 1, and near 1/255 with 255 folded in


def pixel_max(graph: FloatGraph, port: Port) -> int | None:
    """The value that an input takes for white: 1, 255, or None if the model leaves it in doubt.

    The graph must be as it was imported, before its first operations are folded into weights.
    """
    readers, tensor = graph.readers(), port.tensor
    gain, offset = 1.0, 0.0  # in size, of what has been applied to the input so far
    while tensor.name not in graph.scales:
        layer = next((each for each in readers[tensor] if isinstance(each, Layer)), None)
        if found := as_affine(layer):
            scale, shift = (float(np.abs(values).max()) for values in found[1:])
            gain, offset = gain * scale, offset * scale + shift
        elif layer is None or not keeps_codes(layer):
            if 1 < _RAW_DIVISOR * gain > offset:
                gain *= _largest_filter(layer) * min(_gain_after(layer, graph), 1)
                return 1 if gain > _SMALLEST_FILTER else None
            return 255
        assert layer
        tensor = layer.output
    steps = 65535 if port.dtype == "int16" else 255
    return 255 if steps * graph.scales[tensor.name].scale > RAW_SPAN * gain else 1


def _gain_after(layer: Layer | None, graph: FloatGraph) -> float:
    """Of a batch norm that follows the layer, which shows the size of what the layer was given."""
    readers, gains = graph.readers(), np.ones(1)
    while layer:
        after = next((each for each in readers[layer.output] if isinstance(each, Layer)), None)
        found = as_affine(after)
        layer, gains = (after, gains * found[1]) if found else (None, gains)
    return float(np.abs(gains).max())


def _largest_filter(layer: Layer | None) -> float:
    weights = np.asarray(getattr(layer, "weights", [[1.0]]), np.float64)
    return float(np.linalg.norm(weights.reshape(len(weights), -1), axis=1).max())
