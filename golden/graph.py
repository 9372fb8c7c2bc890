"""The integer graph, which specifies what every engine must compute.

Every tensor is height x width x channels, with no batch axis. A sequence has height 1 and a
vector is 1 x 1 x C. A batch of values is an array of shape (N, H, W, C). Each tensor has
a number format of its own. The operators are in `ops/`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .schema import stored

Floats = NDArray[np.floating]  # with no [Any], which PYNQ's numpy 1.21 refuses
Integers = NDArray[np.signedinteger]
Pair = tuple[int, int]
PortKind = Literal["reals", "integers", "indices"]
Shape = tuple[int, int, int]
Wide = NDArray[np.int64]


class GraphError(ValueError):
    """A graph contradicts itself. That is a fault of whatever made it, and never of a model."""


@stored("format", "bits fraction_bits weight_bits")
@dataclass(frozen=True)
class Format:
    """How a tensor's values are stored: int8, int16, or Qm.n with `fraction_bits`.

    A format with `weight_bits` describes a whole model whose weights are narrower than its
    tensors. No tensor has such a format.
    """

    bits: int
    fraction_bits: int | None = None
    weight_bits: int | None = None

    @property
    def name(self) -> str:
        if self.weight_bits:
            return f"{self.bits}x{self.weight_bits}"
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
        """Signed bits that every sum over values of this format must be proved to fit."""
        return {8: 32, 16: 48}.get(self.bits, 64) if self.fraction_bits is None else 64

    def holds(self, codes: ArrayLike) -> bool:
        """Whether these are all integers within the format's range."""
        values = np.asarray(codes)
        whole = values.dtype.kind in "iu"
        return bool(whole and self.lowest <= values.min() and values.max() <= self.highest)


INT8 = Format(8)
INT16 = Format(16)
INT32 = Format(32)
INT16X8 = Format(16, weight_bits=8)


@stored("tensor", "name shape scale zero_point data format")
@dataclass(frozen=True, eq=False)
class Tensor:
    """A code `q` stands for `scale * (q - zero_point)`. A constant carries its `data`."""

    name: str
    shape: Shape
    scale: float
    zero_point: int = 0
    data: Integers | None = None
    format: Format = INT8

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def is_constant(self) -> bool:
        return self.data is not None

    @property
    def largest_centred(self) -> int:
        """The largest size that a code less the zero point can have."""
        return max(self.format.highest - self.zero_point, self.zero_point - self.format.lowest)


@stored("layer", "name inputs output")
@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    """One use of an operator. Each operator is a subclass with its own fields and `compute`."""

    name: str
    inputs: tuple[Tensor, ...]
    output: Tensor

    def compute(self, *inputs: Integers) -> Integers:
        """The golden function: a batch of output codes, in any integer type, from each input's.

        A constant input comes as a batch of one.
        """
        raise NotImplementedError(f"{type(self).__name__} has no golden function")

    def check(self) -> None:
        """Raise `GraphError` unless the layer's fields, inputs and output agree."""

    def require(self, holds: object, expectation: str) -> None:
        """One condition of `check`."""
        if not holds:
            raise GraphError(f"layer {self.name!r} ({type(self).__name__}) must {expectation}")

    @property
    def source(self) -> Tensor:
        """The input of an operator that has only one."""
        self.require(len(self.inputs) == 1, "have one input")
        return self.inputs[0]

    @property
    def variables(self) -> list[Tensor]:
        """The distinct inputs that are not constants."""
        return list(dict.fromkeys(tensor for tensor in self.inputs if not tensor.is_constant))

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        """Its inputs and its output."""
        return (*self.inputs, self.output)

    @property
    def inner_layers(self) -> tuple[Layer, ...]:
        """The layers inside it, if it is a loop."""
        return ()

    @property
    def kind(self) -> str:
        """The operator's name in reports and messages."""
        return type(self).__name__

    @property
    def macs(self) -> int:
        """Multiplications by a weight, for one sample."""
        return 0

    @property
    def accumulator_bits(self) -> int:
        """The signed bits that its sums can need; 0 if it has none that grow with its size."""
        return 0


def with_inner_layers(layers: Iterable[Layer]) -> list[Layer]:
    """The layers, each followed by those inside it."""
    return [each for layer in layers for each in (layer, *layer.inner_layers)]


def layers_behind(layers: Sequence[Layer], tensors: Iterable[Tensor]) -> list[Layer]:
    """Those of the layers that the tensors depend on, in the same order."""
    needed, found = set(tensors), []
    for layer in reversed(layers):
        if layer.output in needed:
            needed.update(layer.inputs)
            found.append(layer)
    return found[::-1]


@stored("carried", "before after")
@dataclass(frozen=True, eq=False)
class Carried:
    """A state: what one step or frame leaves in `after`, the next finds in `before`."""

    before: Tensor
    after: Tensor


@stored(
    "port",
    "name tensor shape axes dtype own_scale channel_scaling kind choices float32_division classes",
)
@dataclass(frozen=True, eq=False)
class Port:
    """An input or output of the model as its user sees it, and the tensor behind it.

    A user's sample has `shape` and `dtype`. It is `sample.transpose(axes).reshape(tensor.shape)`
    in the graph, and the reverse at an output.
    """

    name: str
    tensor: Tensor
    shape: tuple[int, ...]
    axes: tuple[int, ...]
    dtype: Literal["float32", "int8", "uint8", "int16", "int32", "int64"]
    own_scale: tuple[float, int] | None = None  # of 8-bit samples, where the tensor is wider
    channel_scaling: tuple[Floats, Floats] | None = None  # `(x - offset) * gain` is quantized
    kind: PortKind = "reals"  # of a float32 input, which also carries integers and truth values
    choices: int | None = None  # if its values must be whole numbers from 0 to below this
    float32_division: bool = False  # of a sample by a 16-bit scale, as a file's runtime has it
    classes: tuple[int, ...] = ()  # the label for each index, if that is not the index itself


@stored("graph", "inputs outputs layers mixed states")
@dataclass(frozen=True, eq=False)
class Graph:
    """Layers in an order in which they can run."""

    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    layers: tuple[Layer, ...]
    mixed: bool = False  # its weights are int8, and some or all of its tensors are int16
    states: tuple[Carried, ...] = ()  # inputs that the hardware keeps from one sample to the next

    @property
    def macs(self) -> int:
        """Multiplications by a weight, for one sample."""
        return sum(layer.macs for layer in self.layers)

    @property
    def input_format(self) -> Format:
        """That of the first input or, if the inputs are all indices, of what they pick."""
        return next((t.format for t in self.tensors if t.format != INT32), INT32)

    @property
    def hardware_format(self) -> Format:
        """The format for which an engine is configured. A mixed graph runs on int8 hardware."""
        return INT8 if self.mixed else self.input_format

    def format_of(self, layer: Layer) -> Format:
        """The format in which a layer computes. In a mixed graph, 16x8 if any tensor is wide."""
        if self.mixed and INT16 in {t.format for t in (*layer.inputs, layer.output)}:
            return INT16X8
        return layer.output.format

    @property
    def tensors(self) -> list[Tensor]:
        """Those that change from one sample to the next, in the order in which they are made."""
        return [*(port.tensor for port in self.inputs), *(layer.output for layer in self.layers)]

    @property
    def frame_inputs(self) -> list[Port]:
        """The inputs that each sample brings: all but the states."""
        states = {state.before for state in self.states}
        return [port for port in self.inputs if port.tensor not in states]

    def layers_behind(self, tensors: Iterable[Tensor]) -> list[Layer]:
        """The layers that these tensors depend on, in the graph's order."""
        return layers_behind(self.layers, tensors)
