"""The integer graph that every engine is held to.

Every tensor is height x width x channels, with no batch axis. A sequence has height 1 and a
vector is 1 x 1 x C. A batch of values is an array of shape (N, H, W, C).
"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .schema import stored

Floats = NDArray[np.floating]  # with no [Any], which PYNQ's numpy 1.21 refuses
Integers = NDArray[np.signedinteger]
Shape = tuple[int, int, int]
Wide = NDArray[np.int64]


@stored("format", "bits fraction_bits")
@dataclass(frozen=True)
class Format:
    """How activations and weights are stored: int8, int16, or Qm.n with `fraction_bits`."""

    bits: int
    fraction_bits: int | None = None

    @property
    def name(self) -> str:
        if self.fraction_bits is None:
            return f"int{self.bits}"
        return f"q{self.bits - 1 - self.fraction_bits}.{self.fraction_bits}"

    @property
    def lowest(self) -> int:
        return -(1 << (self.bits - 1))

    @property
    def highest(self) -> int:
        return (1 << (self.bits - 1)) - 1

    @property
    def dtype(self) -> np.dtype[np.signedinteger[Any]]:
        return np.min_scalar_type(self.lowest)

    @property
    def accumulator_bits(self) -> int:
        """Signed bits that every sum of products must be proved to fit."""
        return 64 if self.fraction_bits is not None else {8: 32, 16: 48}[self.bits]


INT8 = Format(8)
INT16 = Format(16)


@stored("tensor", "name shape scale zero_point data")
@dataclass(frozen=True, eq=False)
class Tensor:
    """A code `q` stands for `scale * (q - zero_point)`. A constant carries its `data`."""

    name: str
    shape: Shape
    scale: float
    zero_point: int = 0
    data: Integers | None = None

    @property
    def size(self) -> int:
        return prod(self.shape)


@stored("layer", "name inputs output")
@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    """One operator. Its subclasses in `layers.py` add the operator's own fields."""

    name: str
    inputs: tuple[Tensor, ...]
    output: Tensor

    @property
    def macs(self) -> int:
        """Multiplications by a weight, for one sample."""
        return 0

    def dtype(self, format: Format) -> np.dtype[np.signedinteger[Any]]:
        """The type that holds the output's codes."""
        return format.dtype


@stored("port", "name tensor shape axes dtype own_scale channel_scaling")
@dataclass(frozen=True, eq=False)
class Port:
    """One end of the model as its user sees it, and the tensor behind it.

    A user's sample has `shape` and `dtype`. It is `sample.transpose(axes).reshape(tensor.shape)`
    in the graph, and the reverse at an output.
    """

    name: str
    tensor: Tensor
    shape: tuple[int, ...]
    axes: tuple[int, ...]
    dtype: Literal["float32", "int8", "uint8", "int16", "int32", "int64"]
    own_scale: tuple[float, int] | None = None  # of 8-bit samples at the end of a wider graph
    channel_scaling: tuple[Floats, Floats] | None = None  # `(x - offset) * gain` is quantized


@stored("graph", "format inputs outputs layers")
@dataclass(frozen=True, eq=False)
class Graph:
    """Layers in an order in which they can run."""

    format: Format
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    layers: tuple[Layer, ...]

    @property
    def macs(self) -> int:
        return sum(layer.macs for layer in self.layers)
