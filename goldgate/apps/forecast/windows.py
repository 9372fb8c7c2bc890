"""Cuts a series into the windows that train a forecaster, and those that test it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from goldgate.data.series import Reals, Series
from goldgate.errors import InputError
from goldgate.golden.graph import Wide

TRAINING_SHARE = 0.7
_FEWEST_TRAINING_WINDOWS = 8


@dataclass(frozen=True)
class Windows:
    """Stretches of a series, samples x steps x columns: what the model sees, and what follows."""

    past: Reals
    future: Reals
    positions: Wide  # of each one's first future row, counted through all runs
    ages: Reals  # how far through its own run's windows each one is, from 0 to below 1
    left_out: int  # for a gap in them

    @classmethod
    def cut(cls, series: Series, window: int, horizon: int, *, training: bool) -> Windows:
        """Training windows end within each run's earlier part. The rest predict its later part."""
        rows, length = np.concatenate(series.tables), window + horizon
        gaps_before = np.r_[0, np.isnan(rows).any(axis=1).cumsum()]
        starts, ages, offset, left_out = [], [], 0, 0
        for count in map(len, series.tables):
            split = int(TRAINING_SHARE * count)
            first, end = (0, split) if training else (max(split - window, 0), count)
            own = offset + np.arange(first, end - length + 1)
            starts.append(own[gaps_before[own + length] == gaps_before[own]])
            ages.append(np.linspace(0, 1, len(starts[-1]), endpoint=False))
            offset, left_out = offset + count, left_out + len(own) - len(starts[-1])
        whole, stretches = np.concatenate(starts), np.empty((0, length, rows.shape[1]))
        if max(map(len, starts)) == 1:  # training must set some aside, so later runs count as newer
            ages = [np.linspace(0, 1, len(whole), endpoint=False)]
        if len(whole):
            stretches = sliding_window_view(rows, length, axis=0).swapaxes(1, 2)[whole]
        past, future = np.hsplit(stretches, [window])
        return cls(past, future, whole + window, np.concatenate(ages), left_out)

    def __len__(self) -> int:
        return len(self.past)

    @property
    def moves(self) -> Reals:
        """All steps, past and future, relative to the last that the model sees."""
        return np.hstack([self.past, self.future]) - self.past[:, -1:]


def split(series: Series, window: int, horizon: int) -> tuple[Windows, Windows]:
    """The training windows and the later ones. Refuses a series that can teach nothing."""
    training = Windows.cut(series, window, 1, training=True)
    later = Windows.cut(series, window, horizon, training=False)
    if len(training) < _FEWEST_TRAINING_WINDOWS or not len(later):
        if training.left_out or later.left_out:
            raise InputError(
                f"the gaps in '{series.name}' leave {len(training):,} windows of {window} to train "
                f"on and {len(later):,} to test: fill them, or lower --window or --horizon"
            )
        needed = max(
            (window + _FEWEST_TRAINING_WINDOWS) / TRAINING_SHARE, horizon / (1 - TRAINING_SHARE)
        )
        raise InputError(
            f"'{series.name}' has {max(map(len, series.runs)):,} values, and a window of {window} "
            f"with a horizon of {horizon} needs {int(needed) + 1:,}: lower --window or --horizon"
        )
    for name, peak in zip(series.columns, np.abs(training.moves).max(axis=(0, 1)), strict=True):
        if not peak:
            remedy = "nothing can be learnt" if name == series.name else "drop it from --features"
            raise InputError(f"'{name}' never changes in its earlier part: {remedy}")
        if not 1e-30 < peak < 1e30:
            raise InputError(f"the changes of '{name}' are too large or small: rescale it")
    return training, later
