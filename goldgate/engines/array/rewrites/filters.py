"""Choosing among a convolution's filters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.graph import Integers, Layer
from goldgate.golden.ops.convolution import Conv

_UNIT_RESCALE = (1 << 30, 1)  # the multiplier and the shift that leave a sum as it is


def mixes_channels(layer: Layer | None) -> TypeGuard[Conv]:
    """Whether it is a convolution in which each filter reads every channel."""
    return type(layer) is Conv and layer.groups == 1


def with_filters(layer: Conv, keep: Integers, offsets: Sequence[int] = ()) -> Conv:
    """The filters in `keep`, then one with no weights for each constant offset."""

    def chosen(values: NDArray[Any], added: object) -> NDArray[Any]:
        own = np.broadcast_to(values, (len(layer.weights), *values.shape[1:]))[keep]
        return np.concatenate([own, np.full((len(offsets), *own.shape[1:]), added, own.dtype)])

    multiplier, shift = map(chosen, (layer.rescale.multiplier, layer.rescale.shift), _UNIT_RESCALE)
    return replace(
        layer,
        groups=len(keep) if layer.groups > 1 else 1,
        weights=chosen(layer.weights, 0),
        bias=chosen(layer.bias, offsets),
        rescale=replace(layer.rescale, multiplier=multiplier, shift=shift),
        weight_scales=(),
    )
