"""The operators of the integer graph, as data. `clamp` is the lowest and highest output code."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from .graph import Integers, Layer
from .schema import stored

Pair = tuple[int, int]
Padding = tuple[int, int, int, int]  # top, bottom, left, right


@stored("rescale", "multiplier shift rounding")
@dataclass(frozen=True, eq=False)
class Rescale:
    """Multiplication by `multiplier * 2**(shift - 31)`, with one entry or one for each channel.

    With `rounding="double"` it is TFLite Micro's rounding high multiply, then a shift whose ties
    go away from zero. With `"single"` it is `(x * multiplier + half) >> (31 - shift)`, exactly;
    int16 convolutions and every Qm.n rescale use that one.
    """

    multiplier: Integers
    shift: Integers
    rounding: Literal["double", "single"] = "double"


@stored("window", "kernel stride dilation padding")
@dataclass(frozen=True)
class Window:
    """Where a kernel lies on its input. Pairs are (rows, columns)."""

    kernel: Pair
    stride: Pair = (1, 1)
    dilation: Pair = (1, 1)
    padding: Padding = (0, 0, 0, 0)

    @property
    def span(self) -> Pair:
        """Rows and columns from the kernel's first tap to its last."""
        rows, columns = ((k - 1) * d + 1 for k, d in zip(self.kernel, self.dilation, strict=True))
        return rows, columns

    def positions(self, height: int, width: int) -> Pair:
        """The height and width of the output, for an input of this size."""
        top, bottom, left, right = self.padding
        return (
            (top + height + bottom - self.span[0]) // self.stride[0] + 1,
            (left + width + right - self.span[1]) // self.stride[1] + 1,
        )

    def same(self, height: int, width: int) -> Window:
        """This window with SAME padding: an odd row or column goes to the bottom or right."""
        rows, columns = (
            max((-(-size // stride) - 1) * stride + span - size, 0)
            for size, stride, span in zip((height, width), self.stride, self.span, strict=True)
        )
        return replace(
            self, padding=(rows // 2, rows - rows // 2, columns // 2, columns - columns // 2)
        )


@stored("conv", "window groups weights bias rescale clamp weight_scales")
@dataclass(frozen=True, eq=False, kw_only=True)
class Conv(Layer):
    """Full, grouped or depthwise convolution.

    A fully connected layer is one whose kernel covers its whole input.
    """

    window: Window
    groups: int
    weights: Integers  # output channels, kernel rows, kernel columns, input channels / groups
    bias: Integers
    rescale: Rescale
    clamp: Pair
    weight_scales: tuple[float, ...] = ()  # what `rescale` came from; only the export reads them

    @property
    def macs(self) -> int:
        return self.output.size * int(self.weights[0].size)


@stored("max_pool", "window clamp")
@dataclass(frozen=True, eq=False, kw_only=True)
class MaxPool(Layer):
    """The largest code among the taps inside the image."""

    window: Window
    clamp: Pair


@stored("average_pool", "window clamp")
@dataclass(frozen=True, eq=False, kw_only=True)
class AveragePool(Layer):
    """The sum of the codes inside the image over their count, ties away from zero."""

    window: Window
    clamp: Pair


@stored("mean", "rescale clamp")
@dataclass(frozen=True, eq=False, kw_only=True)
class Mean(Layer):
    """The rescaled sum of `x - zero_point` over each of height and width that becomes 1."""

    rescale: Rescale  # the division by the count is part of it
    clamp: Pair


@stored("add", "subtract left_shift input_rescales rescale clamp")
@dataclass(frozen=True, eq=False, kw_only=True)
class Add(Layer):
    """Each `(x - zero_point) << left_shift` is rescaled, then their sum or difference is.

    Either input may be a constant, and may have size 1 along any axis.
    """

    subtract: bool
    left_shift: int
    input_rescales: tuple[Rescale, Rescale]
    rescale: Rescale
    clamp: Pair


@stored("multiply", "rescale clamp")
@dataclass(frozen=True, eq=False, kw_only=True)
class Multiply(Layer):
    """The rescaled product of the two `x - zero_point`, which broadcast as in `Add`."""

    rescale: Rescale
    clamp: Pair


@stored("lookup", "function table knots alpha")
@dataclass(frozen=True, eq=False, kw_only=True)
class Lookup(Layer):
    """Any function of one code: `table[x - lowest]`, with an entry for every code."""

    function: str
    table: Integers
    knots: Integers | None = None  # above 8 bits, the 513 that `tables.interpolated` fills in
    alpha: float = 0.0  # the slope of a leaky ReLU; only the export reads it


@stored("concat", "axis")
@dataclass(frozen=True, eq=False, kw_only=True)
class Concat(Layer):
    """Codes joined along `axis` (0 height, 1 width, 2 channels), unchanged."""

    axis: int


@stored("slice", "begin step")
@dataclass(frozen=True, eq=False, kw_only=True)
class Slice(Layer):
    """`output[y, x, c] = input[begin + step * (y, x, c)]`, with steps of 1 or more."""

    begin: tuple[int, int, int]
    step: tuple[int, int, int]


@stored("pad", "before value")
@dataclass(frozen=True, eq=False, kw_only=True)
class Pad(Layer):
    """The input placed at `before` in an output that is filled with the code `value`."""

    before: tuple[int, int, int]
    value: int


@stored("upsample", "rows columns")
@dataclass(frozen=True, eq=False, kw_only=True)
class Upsample(Layer):
    """Nearest-neighbour resize: `output[y, x] = input[rows[y], columns[x]]`."""

    rows: tuple[int, ...]
    columns: tuple[int, ...]


@stored("reshape")
@dataclass(frozen=True, eq=False, kw_only=True)
class Reshape(Layer):
    """The same codes in the same order under another shape."""


@stored("transpose", "axes")
@dataclass(frozen=True, eq=False, kw_only=True)
class Transpose(Layer):
    """`output = input.transpose(axes)`, over height, width and channels."""

    axes: tuple[int, int, int]


@dataclass(frozen=True, eq=False, kw_only=True)
class HostLayer(Layer):
    """A final operator over the channels, which the host computes from the RTL's scores."""


@stored("softmax", "beta")
@dataclass(frozen=True, eq=False, kw_only=True)
class Softmax(HostLayer):
    beta: float = 1.0


@stored("log_softmax")
@dataclass(frozen=True, eq=False, kw_only=True)
class LogSoftmax(HostLayer):
    pass


@stored("arg_max")
@dataclass(frozen=True, eq=False, kw_only=True)
class ArgMax(HostLayer):
    """The first channel that holds the largest code."""
