"""How a frame is packed into beats between stages. `rtl/stream/gg_stream_pkg.sv` has the rules."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from goldgate.golden.graph import Pair, Wide
from goldgate.golden.windows import Window


def ceil_div(dividend: int, divisor: int) -> int:
    """The quotient, rounded up."""
    return -(-dividend // divisor)


def levels(count: int) -> int:
    """Of a binary tree over `count` values."""
    return (count - 1).bit_length()


@dataclass(frozen=True)
class BeatLayout:
    """A frame row by row: a beat holds `lanes` channels of each of `pixels` pixels."""

    height: int
    width: int
    channels: int
    pixels: int  # in a beat
    lanes: int  # channels of each pixel in a beat
    bits: int

    @property
    def size(self) -> Pair:
        return self.height, self.width

    @property
    def columns(self) -> int:
        return ceil_div(self.width, self.pixels)

    @property
    def groups(self) -> int:
        return ceil_div(self.channels, self.lanes)

    @property
    def beats(self) -> int:
        return self.height * self.columns * self.groups

    @property
    def values(self) -> int:
        """In a beat."""
        return self.pixels * self.lanes

    @property
    def beat_bits(self) -> int:
        return self.values * self.bits

    def slots(self) -> Wide:
        """Beats x values: the flat index of the element in each place, or -1 for none."""
        padded = np.full((self.height, self.columns * self.pixels, self.groups * self.lanes), -1)
        shape = (self.height, self.width, self.channels)
        padded[:, : self.width, : self.channels] = np.arange(np.prod(shape)).reshape(shape)
        split = padded.reshape(-1, self.pixels, self.groups, self.lanes)
        return split.swapaxes(1, 2).reshape(self.beats, self.values)


class Scan:
    """The walk of `gg_stream_scanner` over a frame, for windows whose map is laid out as `out`."""

    def __init__(self, source: BeatLayout, window: Window, out: BeatLayout) -> None:
        self.source, self.out = source, out
        self.hop = out.pixels * window.stride[1] // source.pixels
        self.columns = max(source.columns, (out.columns - 1) * self.hop + 1)
        self.row_hop = window.stride[0] * self.columns
        top, _, left, _ = window.padding
        reach = ((out.pixels - 1) * window.stride[1] + window.span[1] - 1 - left) // source.pixels
        self.ages = reach + 1 + ceil_div(left, source.pixels)
        self.first = (window.span[0] - 1 - top) * self.columns + reach
        self.last = self.first + (out.height - 1) * self.row_hop + (out.columns - 1) * self.hop
        rows = max(source.height, self.first // self.columns + 1)
        self.positions = max(rows, (out.height - 1) * window.stride[0] + 1) * self.columns
        self.steps = self.positions * source.groups

    def period(self, hold: int) -> int:
        """Cycles for a frame, if whatever reads the windows holds each for `hold`."""
        out, groups = self.out, self.source.groups
        gaps = {
            "in a row": (out.height * (out.columns - 1), self.hop),
            "between rows": (out.height - 1, self.row_hop - (out.columns - 1) * self.hop),
            "between frames": (1, self.positions - self.last + self.first),
        }
        waits = sum(count * max(hold, (gap - 1) * groups + 1) for count, gap in gaps.values())
        return waits + out.height * out.columns * (groups - 1)

    def input_steps(self) -> Wide:
        """The step of the scan that takes each input beat."""
        source = self.source
        return self._steps(0, source.height, self.columns, source.columns, 1)

    def window_steps(self) -> Wide:
        """The step of the scan that completes each beat of windows."""
        return self._steps(self.first, self.out.height, self.row_hop, self.out.columns, self.hop)

    def _steps(self, first: int, rows: int, row_hop: int, columns: int, hop: int) -> Wide:
        positions = first + np.arange(rows)[:, None] * row_hop + np.arange(columns) * hop
        groups = self.source.groups
        return (positions.reshape(-1, 1) * groups + np.arange(groups)).ravel()
