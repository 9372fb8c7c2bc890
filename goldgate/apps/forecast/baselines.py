"""The two forecasts that a model has to beat."""

from __future__ import annotations

import numpy as np

from goldgate.data.series import Reals

from .windows import Windows


def baselines(training: Windows, later: Windows) -> dict[str, Reals]:
    """The last value, and a least-squares fit to the same windows relative to their last row."""
    past, horizon = later.past, later.future.shape[1]
    sizes = np.abs(training.moves).max(axis=(0, 1))

    def terms(windows: Reals) -> Reals:
        relative = ((windows - windows[:, -1:]) / sizes).reshape(len(windows), -1)
        return np.column_stack([relative, np.ones(len(windows))])

    weights = np.linalg.lstsq(terms(training.past), training.moves[:, -1])[0]
    linear = np.empty((len(past), horizon))
    for step in range(horizon):
        rows = past[:, -1] + terms(past) @ weights
        past, linear[:, step] = np.hstack([past[:, 1:], rows[:, None]]), rows[:, 0]
    return {"persistence": later.past[:, -1, :1].repeat(horizon, axis=1), "linear": linear}
