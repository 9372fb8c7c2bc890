"""Convolution by BLAS, in the narrowest float type that is proved to hold every sum exactly."""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .fixed_point import Rescaler
from .graph import Format, Integers, Wide
from .layers import Conv
from .windows import taps

_EXACT_BELOW: dict[type[np.number[Any]], int] = {
    np.float32: 1 << 24,
    np.float64: 1 << 53,
    np.int64: 1 << 63,
}


class _Plan:
    """What depends only on the weights. Products are of raw codes; padding is the zero point."""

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
            self.weights = weights.reshape(layer.groups, filters // layer.groups, -1).mT
        self.bias = layer.bias - layer.inputs[0].zero_point * matrix.sum(axis=1, dtype=np.int64)
        pixels = layer.output.size // filters
        self.rescaler = Rescaler(
            layer.rescale,
            max(bound, 1),
            bias=self.bias,
            zero_point=layer.output.zero_point,
            clamp=layer.clamp,
            row=filters * (pixels if layer.output.size <= 1 << 13 else width),
        )


_plans: WeakKeyDictionary[Conv, dict[int, _Plan]] = WeakKeyDictionary()


def _plan(layer: Conv, format: Format, codes: Integers) -> _Plan:
    largest = -format.lowest
    if format.bits > 16:  # wide formats seldom use their range, and int64 products are slow
        largest = 1 << max(-int(codes.min(initial=0)), int(codes.max(initial=0))).bit_length()
    plans = _plans.setdefault(layer, {})
    if largest not in plans:
        plans[largest] = _Plan(layer, largest)
    return plans[largest]


def _products(layer: Conv, plan: _Plan, codes: Integers) -> NDArray[Any]:
    view = taps(codes, layer.window, layer.inputs[0].zero_point, plan.dtype)
    if plan.depthwise:
        return np.einsum("nyxijc,ijxc->nyxc", view, plan.weights)  # type: ignore[no-any-return]
    groups, depth = plan.weights.shape[:2]
    grouped = np.moveaxis(view.reshape(*view.shape[:-1], groups, -1), -2, 0)
    sums: NDArray[Any] = grouped.reshape(groups, -1, depth) @ plan.weights
    return sums.swapaxes(0, 1).reshape(len(codes), *layer.output.shape)


def accumulators(layer: Conv, format: Format, codes: Integers) -> Wide:
    """`bias + sum(w * (x - zero_point))`: what the requantizer is given."""
    plan = _plan(layer, format, codes)
    sums: Wide = _products(layer, plan, codes).astype(np.int64) + plan.bias
    return sums


def convolve(layer: Conv, format: Format, codes: Integers) -> Wide:
    plan = _plan(layer, format, codes)
    return plan.rescaler(_products(layer, plan, codes))
