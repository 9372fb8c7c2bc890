"""Between a series' own units and a forecaster's network. Needs numpy alone: it ships to boards.

A series' level can be far too large for 16 bits to show its changes, and a part that fails moves
far more than it did in training. So the host gives the network each window relative to its last
row and shrunk to fit within -1 to 1, and undoes both on the changes that come back.
firmware/drivers/forecast.c does the same arithmetic, in the same order.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError

Reals = NDArray[np.float64]
OUTPUTS = ("forecast", "features")  # the series' next value, and those of the other columns
FRAMED_NOTE = "each window taken relative to its last row, so no scale depends on the samples"
LONGEST = 65_535  # window or horizon
_NUMBERS = ("units", "centres", "level_gains", "drifts")


@dataclass(frozen=True)
class ForecastFrame:
    """Windows are samples x steps x columns, oldest first. The first column is the series.

    A relative window's last row would be zero, so it holds `(value - centre) * level_gain`.
    """

    columns: tuple[str, ...]
    window: int
    horizon: int
    units: tuple[float, ...]  # for each column, the change that the network sees as 1
    centres: tuple[float, ...]
    level_gains: tuple[float, ...]
    drifts: tuple[float, ...]  # added to each change. Only the first so many columns are predicted

    @classmethod
    def of(cls, entries: Mapping[str, Any]) -> ForecastFrame:
        """From its fields as JSON holds them. Raises `ValueError` if they do not fit together."""
        columns, window, horizon = entries["columns"], entries["window"], entries["horizon"]
        lists = [(*map(float, entries[key]),) for key in _NUMBERS]
        frame = cls((*map(str, columns),), int(window), int(horizon), *lists)
        predicted = len(columns) if frame.horizon > 1 else 1
        sized = [*map(len, lists)] == [len(columns)] * 3 + [predicted]
        finite = np.isfinite(np.concatenate(lists)).all() and min(frame.units) > 0
        if not (sized and finite and 1 < frame.window <= LONGEST and 0 < frame.horizon <= LONGEST):
            raise ValueError("the forecaster's description is inconsistent")
        return frame

    @property
    def shape(self) -> tuple[int, int]:
        """Of one window."""
        return self.window, len(self.columns)

    def windows_of(self, inputs: Mapping[str, NDArray[Any]], origin: str) -> Reals:
        """A user's samples, each a window or one flat row of it, in full precision."""
        values, *others = inputs.values()
        own, wanted = ([n for n in shape if n != 1] for shape in (values.shape[1:], self.shape))
        if others or own not in (wanted, [self.window * len(self.columns)]):
            raise InputError(
                f"the forecaster takes windows of shape {self.shape}: {self.window} steps of "
                f"{', '.join(self.columns)}. The samples in {origin} have shape "
                f"{values.shape[1:]}. Give one window in each row, as held_out.npz has them"
            )
        return values.reshape(-1, *self.shape).astype(np.float64)

    def relative(self, windows: Reals) -> tuple[Reals, Reals]:
        """The windows before they are shrunk, and for each the factor by which it must be."""
        last = windows[:, -1:]
        relative = (windows - last) / self.units
        relative[:, -1:] = (last - self.centres) * self.level_gains
        return relative, np.abs(relative).max(axis=(1, 2), initial=1)

    def inputs(self, windows: Reals) -> NDArray[np.float32]:
        """What the network takes."""
        relative, shrink = self.relative(windows)
        return (relative / shrink[:, None, None]).astype(np.float32)

    def next_rows(self, windows: Reals, changes: NDArray[Any]) -> Reals:
        """The predicted columns' next values, from what the network gives for these windows."""
        count, shrink = len(self.drifts), self.relative(windows)[1][:, None]
        moves = changes.reshape(-1, count) * shrink * self.units[:count] + self.drifts
        rows: Reals = windows[:, -1, :count] + moves
        return rows

    def outputs(self, windows: Reals, changes: NDArray[Any]) -> dict[str, Reals]:
        """The same as the outputs of model.onnx, by name."""
        parts = np.hsplit(self.next_rows(windows, changes), [1])
        return {name: part for name, part in zip(OUTPUTS, parts, strict=True) if part.size}

    def roll(self, network: Callable[[NDArray[np.float32]], Any], windows: Reals) -> Reals:
        """The series' next `horizon` values. Each predicted row joins the window in turn."""
        forecasts = np.empty((len(windows), self.horizon))
        for step in range(self.horizon):
            rows = self.next_rows(windows, network(self.inputs(windows)))
            forecasts[:, step] = rows[:, 0]
            if step + 1 < self.horizon:
                windows = np.hstack([windows[:, 1:], rows[:, None]])
        return forecasts


@dataclass(frozen=True, eq=False)
class ForecastRun:
    """A forecaster's frame, and the user's windows if the samples came from any."""

    frame: ForecastFrame
    windows: Reals | None = None

    def outputs(self, changes: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """In the series' own units, unless there are no windows to start from."""
        if self.windows is None:
            return {"changes": changes}
        return self.frame.outputs(self.windows, changes)
