"""The linear path: ridge regression on a window's steps, chosen by cross-validation in time."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from goldgate.data.series import Reals

MOST_INPUTS = 192  # which the smallest engine holds. Of a longer window it reads the newest steps
_FOLDS = 5
_PENALTIES = 10.0 ** np.arange(-7, 2.1, 0.5)  # the least is about the noise of 16-bit inputs
_GAIN_FROM_LEVELS = 0.03  # of the squared error. Levels may not hold beyond the training's range
_WILD = 2.0  # times the network's range: a spike, unless cross-validation wants such windows


@dataclass(frozen=True)
class LinearPath:
    """It predicts `relative[:, -steps:].reshape(samples, -1) @ weights + drifts`."""

    steps: int
    weights: Reals
    drifts: Reals
    uses_levels: bool

    def predict(self, relative: Reals) -> Reals:
        """Samples x outputs."""
        return relative[:, -self.steps :].reshape(len(relative), -1) @ self.weights + self.drifts


def fit_linear(relative: Reals, changes: Reals, ages: Reals) -> LinearPath:
    """From windows as `ForecastFrame.relative` gives them, to the changes that follow.

    The penalty draws the weights of each step's change, and the drift, towards zero. So a series
    with nothing to learn gets the forecast of its last value.
    """
    columns = relative.shape[2]
    steps = min(relative.shape[1], MOST_INPUTS // columns)
    recent = relative[:, -steps:].reshape(len(relative), -1)
    # Each step's change to the next, and then the levels, which are in the last row.
    of_steps = np.eye(steps, k=-1) - np.eye(steps)
    of_steps[-1, -2:] = 0, 1
    basis = np.kron(of_steps, np.eye(columns))
    calm = np.abs(np.hstack([recent, changes])).max(axis=1) <= _WILD
    calm |= not calm.any()
    sizes = np.sqrt(np.square(recent[calm] @ basis).mean(axis=0))
    basis /= np.where(sizes > 0, sizes, 1)
    terms = np.column_stack([recent @ basis, np.ones(len(recent))])
    is_level = np.r_[np.arange(len(basis)) >= len(basis) - columns, False]

    folds, trials = (ages * _FOLDS).astype(int), {}
    for levels, only_calm in product((False, True), {False, not calm.all()}):
        used = terms * (levels | ~is_level)
        trials[levels, only_calm] = _cross_validate(used, changes, folds, calm | (not only_calm))
    without, with_levels = (
        min((t for key, t in trials.items() if key[0] == levels), key=lambda t: t[0].mean())
        for levels in (False, True)
    )
    gains = without[0] - with_levels[0]
    uses_levels = bool(min(gains.mean(), gains[-1]) > _GAIN_FROM_LEVELS)
    weights = (with_levels if uses_levels else without)[1]
    return LinearPath(steps, basis @ weights[:-1], weights[-1], uses_levels)


def _cross_validate(
    terms: Reals, changes: Reals, folds: NDArray[np.int64], fitted: NDArray[np.bool_]
) -> tuple[Reals, Reals]:
    """The logarithm of the first output's error in each fold, and the weights from all folds.

    Each output gets the penalty with the least squared error on the `fitted` windows. The errors
    that are returned are of all windows, and as logarithms, one fold with a spike counts little.
    """
    errors, totals = [], np.zeros((len(_PENALTIES), changes.shape[1]))
    for fold in np.unique(folds):
        kept, aside = fitted & (folds != fold), folds == fold
        squares = np.square(terms[aside] @ _ridge(terms[kept], changes[kept]) - changes[aside])
        totals += squares[:, fitted[aside]].sum(axis=1)
        errors.append(squares[..., 0].mean(axis=1))
    best = totals.argmin(axis=0)
    weights = _ridge(terms[fitted], changes[fitted])[best, :, np.arange(len(best))].T
    return np.log(np.array(errors)[:, best[0]] + 1e-12), weights


def _ridge(terms: Reals, changes: Reals) -> Reals:
    """Penalties x terms x outputs."""
    powers, axes = np.linalg.eigh(terms.T @ terms)
    damped = powers + _PENALTIES[:, None] * max(len(terms), 1)
    solutions: Reals = axes @ (axes.T @ (terms.T @ changes) / damped[:, :, None])
    return solutions
