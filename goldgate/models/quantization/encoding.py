"""How a tensor's codes stand for real values, and the scheme by which the quantizer picks that."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from goldgate.golden import activation
from goldgate.golden.fixed_point import dequantize
from goldgate.golden.graph import INT8, INT16, INT16X8, INT32, Format, Integers, Tensor

CODE_FORMATS = {"int8": INT8, "uint8": INT8, "int16": INT16, "uint16": INT16}  # by a file's type


def code_offset(dtype: str) -> int:
    """How far a file's codes of this type are above the integer graph's."""
    return -CODE_FORMATS[dtype].lowest if dtype in ("uint8", "uint16") else 0


class Encoding(NamedTuple):
    """A code `q` of `format` stands for `scale * (q - zero_point)`."""

    scale: float
    zero_point: int
    format: Format = INT8

    @classmethod
    def of_codes(cls, dtype: str, scale: float, zero_point: int) -> Encoding:
        """That of a file's codes, with unsigned ones moved into the signed range."""
        return cls(scale, zero_point - code_offset(dtype), CODE_FORMATS[dtype])

    @classmethod
    def of(cls, tensor: Tensor) -> Encoding:
        """That of an integer tensor."""
        return cls(tensor.scale, tensor.zero_point, tensor.format)

    def real(self, codes: Integers) -> NDArray[np.float32]:
        """The values that these codes stand for."""
        return dequantize(codes, self.scale, self.zero_point)

    @property
    def reach(self) -> float:
        """The real distance from the middle of the codes to either end."""
        return self.scale * -self.format.lowest


_WIDE_HEADROOM = 2.0  # in a wide format one bit costs little, and a clipped value much
_TIGHT_HEADROOM = 1.25
_INT8_HEADROOM = 1.5  # where there is any
INDEX = Encoding(1.0, 0, INT32)
GATE = Encoding(2.0**-activation.INPUT_FRACTION_BITS, 0, INT16)  # before a sigmoid or a tanh
ACTIVATED_GATE = Encoding(2.0**-activation.OUTPUT_FRACTION_BITS, 0, INT16)


@dataclass(frozen=True)
class Dictated:
    """The encodings that an operator's arithmetic leaves no choice about."""

    output: Encoding | None = None
    inputs: Mapping[int, Encoding] = field(default_factory=dict)  # by position
    saturates: bool = False  # the operator is flat beyond the range of those inputs
    inner: Mapping[str, Encoding] = field(default_factory=dict)  # of a loop's tensors, by name


@dataclass(frozen=True)
class Scheme:
    """The choices that hold wherever no operator dictates an encoding."""

    format: Format
    headroom: float = 1.0  # how many times its calibrated range a tensor can hold
    centred: bool = False  # a wide tensor has a zero point if its values stay far from zero
    like_gates: bool = False  # weighted layers, sigmoid and tanh compute as an LSTM's gates do
    narrow_weights: bool = False  # they are int8, whatever the tensors are
    widened: frozenset[str] = frozenset()  # the names of the int16 tensors in an int8 scheme
    roomy: frozenset[str] = frozenset()  # those of int8 tensors that can spare codes for headroom
    tight: bool = False  # int16 tensors have little headroom, as some need nearly all their bits
    stretches: bool = True  # a wide table may take a second pass to resolve its bend

    @classmethod
    def of(cls, format: Format) -> Scheme:
        """The usual one for a model's format."""
        if format == INT16X8:
            return cls(INT16, _WIDE_HEADROOM, narrow_weights=True)
        return cls(format, 1.0 if format == INT8 else _WIDE_HEADROOM)

    @property
    def weight_format(self) -> Format:
        """That of the weights."""
        return INT8 if self.narrow_weights else self.format

    def format_of(self, tensor: Tensor) -> Format:
        """A tensor's format, unless an operator dictates another."""
        return INT16 if tensor.name in self.widened else self.format

    def headroom_of(self, tensor: Tensor, format: Format) -> float:
        """How many times its calibrated range a tensor can hold in this format."""
        if format == INT8 and tensor.name in self.roomy:
            return _INT8_HEADROOM
        if self.tight and format == INT16:
            return _TIGHT_HEADROOM
        return self.headroom if format == self.format else _WIDE_HEADROOM


# One datapath can then run an LSTM and the layers around it. Signals drift further than pictures.
RECURRENT = Scheme(INT16, headroom=4.0, centred=True, like_gates=True)
