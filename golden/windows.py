"""A sliding window, and its taps as a view of the padded input."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike, NDArray

from .graph import Pair, Wide
from .schema import stored

Padding = tuple[int, int, int, int]  # top, bottom, left, right


@stored("window", "kernel stride dilation padding")
@dataclass(frozen=True)
class Window:
    """How a kernel moves over its input. Pairs are (rows, columns)."""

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

    def covers(self, height: int, width: int) -> bool:
        """Whether the kernel's taps are exactly the pixels of an input of this size."""
        return self.kernel == self.span == (height, width) and not any(self.padding)

    def taps_along(self, axis: int, height: int, width: int) -> Wide:
        """For each output row (axis 0) or column, how many taps along it fall on the input."""
        size, spacing = (height, width)[axis], self.dilation[axis]
        count = self.positions(height, width)[axis]
        starts = np.arange(count) * self.stride[axis] - self.padding[2 * axis]
        first = np.maximum(-(starts // spacing), 0)
        last = np.minimum((size - 1 - starts) // spacing, self.kernel[axis] - 1)
        counts: Wide = np.maximum(last - first + 1, 0)
        return counts

    def taps_inside(self, height: int, width: int) -> Wide:
        """For each output pixel, how many taps fall on the input and not on padding."""
        counts: Wide = np.outer(*(self.taps_along(axis, height, width) for axis in (0, 1)))
        return counts


def padded(values: NDArray[Any], window: Window, fill: int, dtype: DTypeLike) -> NDArray[Any]:
    """A batch with the window's padding around each sample."""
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
