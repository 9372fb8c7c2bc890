"""Convolution by BLAS, in the narrowest float type that is proved to hold every sum exactly."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..fixed_point import Rescaler, signed_bits
from ..graph import Integers, Wide
from ..schema import stored
from ..windows import Window, taps
from .output_stage import Requantized

_EXACT_BELOW: dict[type[np.number[Any]], int] = {
    np.float32: 1 << 24,
    np.float64: 1 << 53,
    np.int64: 1 << 63,
}


@stored("conv", "window groups weights bias rescale clamp weight_scales")
@dataclass(frozen=True, eq=False, kw_only=True)
class Conv(Requantized):
    """Full, grouped or depthwise convolution, and every linear layer.

    A fully connected layer has a kernel that covers its whole input. A linear layer on each step
    of a sequence has a 1 x 1 kernel.
    """

    window: Window
    groups: int
    weights: Integers  # output channels, kernel rows, kernel columns, input channels / groups
    bias: Integers
    weight_scales: tuple[float, ...] = ()  # what `rescale` came from; only the export reads them

    def compute(self, *inputs: Integers) -> Integers:
        (codes,) = inputs
        kernel = _kernel(self, codes)
        return kernel.rescaler(kernel.products(self, codes))

    def accumulators(self, codes: Integers) -> Wide:
        """`bias + sum(w * (x - zero_point))`: what the requantizer is given."""
        sums: Wide = _kernel(self, codes).products(self, codes).astype(np.int64) + self.folded_bias
        return sums

    def check(self) -> None:
        super().check()
        (height, width, channels), filters = self.source.shape, self.output.shape[2]
        self.require(
            self.groups > 0 and not channels % self.groups and not filters % self.groups,
            "have groups that divide its channels",
        )
        shape = (filters, *self.window.kernel, channels // self.groups)
        self.require(self.weights.shape == shape, f"have weights of shape {shape}")
        self.require(self.bias.shape == (filters,), "have a bias for each output channel")
        self.require(self.weights.dtype.kind == self.bias.dtype.kind == "i", "hold integers")
        self.require(
            self.window.positions(height, width) == self.output.shape[:2],
            "have an output for each position of its window",
        )

    @property
    def is_fully_connected(self) -> bool:
        """Whether every output has a weight for every input value."""
        return self.groups == 1 and self.window.covers(*self.source.shape[:2])

    @property
    def is_pointwise(self) -> bool:
        """Whether it applies one matrix to each pixel or step."""
        return self.window.stride == (1, 1) and self.window.covers(1, 1)

    @property
    def kind(self) -> str:
        on_each_step = self.is_pointwise and self.source.shape[0] == self.groups == 1
        if self.is_fully_connected or on_each_step:
            return "Linear"
        return "Depthwise" if self.groups > 1 == self.weights.shape[3] else "Conv"

    @property
    def macs(self) -> int:
        return self.output.size * int(self.weights[0].size)

    @property
    def folded_bias(self) -> Wide:
        """The bias for sums of raw codes, in which the padding holds the input's zero point."""
        totals = self.weights.sum(axis=(1, 2, 3), dtype=np.int64)
        folded: Wide = self.bias - self.source.zero_point * totals
        return folded

    @property
    def ungrouped_weights(self) -> Integers:
        """The weights of an equal convolution with one group: zeros between the groups."""
        filters, _, _, depth = self.weights.shape
        group_of_filter = np.arange(filters)[:, None] // (filters // self.groups)
        own = group_of_filter == np.arange(self.groups * depth) // depth
        return np.where(own[:, None, None], np.tile(self.weights, self.groups), 0)

    @property
    def accumulator_range(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each channel's lowest and highest accumulator for any input, as Python integers.

        Sums over only some of the taps are inside the range too, so it covers padding and any
        order of accumulation that starts from the bias.
        """
        format, zero_point = self.source.format, self.source.zero_point
        low, high = min(format.lowest - zero_point, 0), max(format.highest - zero_point, 0)
        weights = self.weights.reshape(len(self.weights), -1)
        positive = weights.clip(min=0).sum(axis=1, dtype=np.int64).astype(object)
        negative = weights.clip(max=0).sum(axis=1, dtype=np.int64).astype(object)
        bias = self.bias.astype(object)
        return bias + positive * low + negative * high, bias + positive * high + negative * low

    @cached_property
    def accumulator_bits(self) -> int:
        low, high = self.accumulator_range
        return signed_bits(low.min(), high.max())


class _BlasKernel:
    """What depends only on the weights, for input codes of at most `largest_code` in size."""

    def __init__(self, layer: Conv, largest_code: int) -> None:
        filters, rows, columns, depth = layer.weights.shape
        matrix = layer.weights.reshape(filters, -1)
        bound = largest_code * int(np.abs(matrix, dtype=np.int64).sum(axis=1).max())
        if bound >= 1 << 63:
            raise OverflowError(f"the sums of {layer.name} do not fit 64 bits")
        self.dtype = next(dtype for dtype, limit in _EXACT_BELOW.items() if bound < limit)
        self.depthwise = depth == 1 and layer.groups == filters
        weights = matrix.astype(self.dtype)
        width = layer.output.shape[1]
        if self.depthwise:
            self.weights = np.tile(weights.T.reshape(rows, columns, 1, filters), (width, 1))
        else:
            grouped = weights.reshape(layer.groups, filters // layer.groups, -1)
            self.weights = grouped.swapaxes(1, 2)
        pixels = layer.output.size // filters
        self.rescaler = Rescaler(
            layer.rescale,
            max(bound, 1),
            bias=layer.folded_bias,
            zero_point=layer.output.zero_point,
            clamp=layer.clamp,
            row=filters * (pixels if layer.output.size <= 1 << 13 else width),
        )

    def products(self, layer: Conv, codes: Integers) -> NDArray[Any]:
        """The sums of weights times raw codes."""
        view = taps(codes, layer.window, layer.source.zero_point, self.dtype)
        if self.depthwise:
            return np.einsum("nyxijc,ijxc->nyxc", view, self.weights)  # type: ignore[no-any-return]
        groups, depth = self.weights.shape[:2]
        grouped = np.moveaxis(view.reshape(*view.shape[:-1], groups, -1), -2, 0)
        sums: NDArray[Any] = grouped.reshape(groups, -1, depth) @ self.weights
        return sums.swapaxes(0, 1).reshape(len(codes), *layer.output.shape)


_kernels: WeakKeyDictionary[Conv, dict[int, _BlasKernel]] = WeakKeyDictionary()


def _kernel(layer: Conv, codes: Integers) -> _BlasKernel:
    format = layer.source.format
    largest = -format.lowest
    if format.bits > 16:  # wide formats seldom use their range, and int64 products are slow
        largest = 1 << max(-int(codes.min(initial=0)), int(codes.max(initial=0))).bit_length()
    if any(layer.window.padding):
        largest = max(largest, abs(layer.source.zero_point))
    kernels = _kernels.setdefault(layer, {})
    if largest not in kernels:
        kernels[largest] = _BlasKernel(layer, largest)
    return kernels[largest]
