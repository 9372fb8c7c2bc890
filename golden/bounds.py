"""The proof that no accumulator overflows, whatever the input."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .graph import Format, Graph, Layer
from .layers import Conv, Mean, Pair


def accumulator_range(layer: Conv, codes: Pair) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each channel's lowest and highest `bias + sum(w * (x - zero_point))`, as Python integers.

    `codes` is the lowest and highest input code. Sums over only some of the taps are inside the
    range too, so it covers padding and any order of accumulation that starts from the bias.
    """
    zero_point = layer.inputs[0].zero_point
    low, high = min(codes[0] - zero_point, 0), max(codes[1] - zero_point, 0)
    weights = layer.weights.reshape(len(layer.weights), -1)
    positive = weights.clip(min=0).sum(axis=1, dtype=np.int64).astype(object)
    negative = weights.clip(max=0).sum(axis=1, dtype=np.int64).astype(object)
    bias = layer.bias.astype(object)
    return bias + positive * low + negative * high, bias + positive * high + negative * low


def signed_bits(low: int, high: int) -> int:
    """The narrowest two's-complement word that holds both numbers."""
    return max((~value if value < 0 else value).bit_length() for value in (low, high)) + 1


def accumulator_bits(layer: Layer, format: Format) -> int:
    """The signed bits that the layer's sums need; 0 if it has none that grow with its size."""
    if isinstance(layer, Conv):
        low, high = accumulator_range(layer, (format.lowest, format.highest))
        return signed_bits(low.min(), high.max())
    if isinstance(layer, Mean):
        source = layer.inputs[0]
        count = source.size // layer.output.size
        return signed_bits(
            count * (format.lowest - source.zero_point),
            count * (format.highest - source.zero_point),
        )
    return 0


def overflows(graph: Graph, bits: int | None = None) -> list[str]:
    """One reason for each layer whose sums may not fit `bits` (default: the format's)."""
    limit = bits or graph.format.accumulator_bits
    return [
        f"{layer.name}: its sums can need {needed} bits, and {graph.format.name} accumulators "
        f"have {limit}; give it fewer inputs for each output, or smaller weights and biases"
        for layer in graph.layers
        if (needed := accumulator_bits(layer, graph.format)) > limit
    ]
