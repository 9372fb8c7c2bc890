"""Conv."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

import numpy as np

from goldgate.golden.graph import Tensor
from goldgate.golden.layers import Window

from ..float_graph import Limited, Reals


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatConv(Limited):
    window: Window
    weights: Reals  # output channels, kernel rows, kernel columns, input channels / groups
    bias: Reals
    weight_scales: Reals | None = None  # the file's, one for each output channel

    @property
    def groups(self) -> int:
        return self.inputs[0].shape[2] // int(self.weights.shape[3])

    @property
    def macs(self) -> int:
        return self.output.size * prod(map(int, self.weights.shape[1:]))


def channel_affine(
    name: str, source: Tensor, output: Tensor, gain: Reals, offset: Reals
) -> FloatConv:
    """`gain * x + offset` for each channel, as a depthwise convolution."""
    channels = source.shape[2]
    return FloatConv(
        name=name,
        inputs=(source,),
        output=output,
        window=Window((1, 1)),
        weights=np.broadcast_to(gain, channels).reshape(channels, 1, 1, 1),
        bias=np.broadcast_to(offset, channels),
    )
