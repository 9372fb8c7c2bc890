"""The taps of a sliding window, as a view of the padded input."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike, NDArray

from .layers import Window


def padded(values: NDArray[Any], window: Window, fill: int, dtype: DTypeLike) -> NDArray[Any]:
    if not any(window.padding):
        return values.astype(dtype, order="C", copy=False)
    count, height, width, channels = values.shape
    top, bottom, left, right = window.padding
    result = np.full((count, top + height + bottom, left + width + right, channels), fill, dtype)
    result[:, top : top + height, left : left + width] = values
    return result


def taps(values: NDArray[Any], window: Window, fill: int, dtype: DTypeLike) -> NDArray[Any]:
    """Axes: sample, output row, output column, kernel row, kernel column, channel."""
    view = sliding_window_view(padded(values, window, fill, dtype), window.span, axis=(1, 2))
    (down, across), (tall, wide) = window.stride, window.dilation
    return view[:, ::down, ::across, :, ::tall, ::wide].transpose(0, 1, 2, 4, 5, 3)
