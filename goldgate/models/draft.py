"""The draft: a model's layers in the integer graph's layout, with their numbers still real.

Every importer makes one, and the quantizer turns it into the integer graph. Layers that hold no
number (concat, slice, upsample, reshape, transpose, softmax, argmax) are the golden ones already.
The `scale` of a draft's tensor means nothing: those that the file fixes are in `Draft.scales`.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.golden import layers
from goldgate.golden.graph import INT8, Format, Layer, Port, Tensor
from goldgate.golden.layers import Window

from .quantization.rules import UNLIMITED, Limits
from .views import View

Reals = NDArray[np.floating[Any]]
Scale = tuple[float, int]  # with its zero point


@dataclass(frozen=True, eq=False, kw_only=True)
class Constant(Tensor):
    values: Reals


@dataclass(frozen=True, eq=False, kw_only=True)
class Limited(Layer):
    """A layer into which a ReLU or a clip can be fused."""

    limits: Limits = UNLIMITED


@dataclass(frozen=True, eq=False, kw_only=True)
class Conv(Limited):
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


@dataclass(frozen=True, eq=False, kw_only=True)
class Pool(Limited):
    window: Window
    average: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Mean(Limited):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class Add(Limited):
    subtract: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Multiply(Limited):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class Clip(Limited):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class Pad(Layer):
    before: tuple[int, int, int]
    value: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Function(Layer):
    """An ONNX operator of one value, such as Sigmoid."""

    operator: str
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class Formula(Layer):
    """Layers that together are a function of one value, such as `x * sigmoid(x)`: one table."""

    parts: tuple[Layer, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Lstm(Layer):
    """Its inputs, rows and columns are those of the golden `Lstm`, for each direction."""

    weights: Reals
    bias: Reals
    reverses: tuple[bool, ...]

    @property
    def macs(self) -> int:
        return self.output.shape[1] * self.weights.size


@dataclass(frozen=True, eq=False, kw_only=True)
class FinalCells(Layer):
    """The last cell state of the LSTM whose output it reads."""


ONNX_GATES = (0, 3, 1, 2)  # ONNX has them as input, output, forget, candidate


@dataclass(frozen=True, eq=False)
class Draft:
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    layers: tuple[Layer, ...]
    scales: dict[str, Scale] = field(default_factory=dict)  # by tensor name
    origins: dict[str, View] = field(default_factory=dict)  # where each source tensor went
    notes: tuple[str, ...] = ()
    exact: bool = False  # an int8 TFLite file: every rounding in it has to stay
    format: Format = INT8  # unless the user picks another

    @property
    def tensors(self) -> list[Tensor]:
        """Those that change from one sample to the next, in the order in which they are made."""
        return [*(port.tensor for port in self.inputs), *(layer.output for layer in self.layers)]

    def readers(self) -> dict[Tensor, list[Layer | Port]]:
        """The layers and output ports that read each tensor, once for each time that they do."""
        readers: dict[Tensor, list[Layer | Port]] = defaultdict(list)
        for layer in self.layers:
            for tensor in layer.inputs:
                readers[tensor].append(layer)
        for port in self.outputs:
            readers[port.tensor].append(port)
        return readers


_MOVERS = (layers.Slice, layers.Upsample, layers.Reshape, layers.Transpose, layers.Concat)


def selects(layer: Layer | Port) -> bool:
    """Whether each output value is one of the input values, chosen alike on any rising scale."""
    return isinstance(layer, _MOVERS) or (isinstance(layer, Pool) and not layer.average)


def keeps_codes(layer: Layer) -> bool:
    """Whether the layer's inputs and output have one scale."""
    return selects(layer) or isinstance(layer, Pool | Clip | Pad)


def channel_affine(name: str, source: Tensor, output: Tensor, gain: Reals, offset: Reals) -> Conv:
    """`gain * x + offset` for each channel, as a depthwise convolution."""
    channels = source.shape[2]
    return Conv(
        name=name,
        inputs=(source,),
        output=output,
        window=Window((1, 1)),
        weights=np.broadcast_to(gain, channels).reshape(channels, 1, 1, 1),
        bias=np.broadcast_to(offset, channels),
    )
