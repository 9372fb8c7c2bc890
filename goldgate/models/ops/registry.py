"""Registry."""

from __future__ import annotations

from goldgate.golden import layers
from goldgate.golden.graph import Layer, Port

from .clip import Clip
from .pad import FloatPad
from .pool import FloatPool

_MOVERS = (layers.Slice, layers.Upsample, layers.Reshape, layers.Transpose, layers.Concat)


def selects(layer: Layer | Port) -> bool:
    """Whether each output value is one of the input values, chosen alike on any rising scale."""
    return isinstance(layer, _MOVERS) or (isinstance(layer, FloatPool) and not layer.average)


def keeps_codes(layer: Layer) -> bool:
    """Whether the layer's inputs and output have one scale."""
    return selects(layer) or isinstance(layer, FloatPool | Clip | FloatPad)
