"""Weighted averages of neighbouring pixels: bilinear resizing and adaptive average pools."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..graph import Integers, Layer, Wide
from ..schema import stored

LARGEST_TOTAL = 1 << 12  # of one output's weights; a rescale then divides 16-bit sums exactly
LARGEST_WEIGHT = 127  # of an output that has more than two taps
_LONGEST_PERIOD = 32


class TapRun(NamedTuple):
    """Evenly spaced outputs that have the same weights, and evenly spaced first taps."""

    outputs: range
    step: int  # from one output's first tap to the next one's


@stored("taps", "starts weights")
@dataclass(frozen=True, eq=False)
class Taps:
    """Along one axis, output `i` weighs the inputs from `starts[i]` on with `weights[i]`."""

    starts: Integers
    weights: Integers

    @classmethod
    def unchanged(cls, size: int) -> Taps:
        """Those of an axis that keeps its values."""
        return cls(np.arange(size), np.ones((size, 1), np.int64))

    @property
    def totals(self) -> Wide:
        """What each output's sum is divided by."""
        totals: Wide = self.weights.sum(axis=1, dtype=np.int64)
        return totals

    def sums(self, values: Wide, axis: int) -> Wide:
        """The weighted sums along an axis of `values`."""
        last = np.moveaxis(values, axis, -1)
        terms = (last[..., self.starts + tap] * each for tap, each in enumerate(self.weights.T))
        return np.moveaxis(np.asarray(sum(terms)), -1, axis)

    def runs(self, outputs: range) -> list[TapRun]:
        """Few runs that cover these outputs. A resize by p / q repeats after p of them."""
        best: list[TapRun] = []
        for period in range(1, min(_LONGEST_PERIOD, len(outputs)) + 1):
            if best and len(best) <= period:
                break
            found = [run for first in range(period) for run in self._cut(outputs[first::period])]
            best = min(best, found, key=len) if best else found
        return best

    def _cut(self, outputs: range) -> list[TapRun]:
        steps = np.diff(self.starts[outputs])
        steps = (steps * ~np.diff(self.weights[outputs], axis=0).any(axis=1)).tolist()
        runs, first = [], 0
        for last, step in enumerate([*steps, 0]):
            if step < 1 or step != steps[first]:
                runs.append(TapRun(outputs[first : last + 1], steps[first] if last > first else 1))
                first = last + 1
        return runs


def fit_one_pass(rows: Taps, columns: Taps) -> bool:
    """Whether the products of the rows' and the columns' weights are within a layer's limits."""
    small = int(np.abs(rows.weights).max()) * int(np.abs(columns.weights).max()) <= LARGEST_WEIGHT
    two_taps = rows.weights.shape[1] * columns.weights.shape[1] == 2
    blend = two_taps and min(rows.weights.min(), columns.weights.min()) >= 0
    return bool((small or blend) and rows.totals.max() * columns.totals.max() <= LARGEST_TOTAL)


@stored("resample", "rows columns")
@dataclass(frozen=True, eq=False, kw_only=True)
class Resample(Layer):
    """The weighted sum of raw codes over the sum of the weights, with ties away from zero."""

    rows: Taps
    columns: Taps

    def compute(self, *inputs: Integers) -> Integers:
        sums = self.columns.sums(self.rows.sums(inputs[0].astype(np.int64), 1), 2)
        totals = np.outer(self.rows.totals, self.columns.totals)[..., None]
        averages: Wide = np.sign(sums) * ((np.abs(sums) + totals // 2) // totals)
        return np.clip(averages, self.output.format.lowest, self.output.format.highest)

    def check(self) -> None:
        self.require(self.output.format == self.source.format, "keep its input's format")
        self.require(self.output.shape[2] == self.source.shape[2], "keep its input's channels")
        for axis, taps in enumerate((self.rows, self.columns)):
            count, room = self.output.shape[axis], self.source.shape[axis]
            weights = taps.weights
            shaped = weights.ndim == 2 and taps.starts.shape == weights.shape[:1] == (count,)
            self.require(shaped, "have taps for each output row and column")
            inside = 0 <= taps.starts.min() <= taps.starts.max() <= room - taps.weights.shape[1]
            self.require(inside, "stay inside its input")
            self.require(taps.totals.min() > 0, "have weights with a positive sum")
        self.require(fit_one_pass(self.rows, self.columns), "have weights within its limits")
