"""Nesterov's accelerated gradient descent, inside bounds."""

from __future__ import annotations

import math

import numpy as np

from .packed import Floats

_FIRST_STEP = 0.1
_LARGEST_MOMENTUM = 0.97


class Descent:
    """It starts at these `shares` of the way up each range. Gradients are taken at `ahead`."""

    def __init__(self, lowest: Floats, highest: Floats, shares: Floats) -> None:
        self._bounds = lowest, highest
        self.position = self.ahead = lowest + shares * (highest - lowest)
        self._last_ahead = self._last_gradient = self.ahead
        self._length, self._term = _FIRST_STEP, 1.0

    def step(self, gradient: Floats, same_cost: bool) -> None:
        """If this gradient and the last are of the `same_cost`, they give the step's length."""
        if same_cost and (change := _norm(gradient - self._last_gradient)):
            self._length = _norm(self.ahead - self._last_ahead) / change
        self._last_ahead, self._last_gradient = self.ahead, gradient
        moved = (self.ahead - self._length * gradient).clip(*self._bounds)
        last_term, self._term = self._term, (1 + math.sqrt(4 * self._term**2 + 1)) / 2
        momentum = min((last_term - 1) / self._term, _LARGEST_MOMENTUM)
        self.ahead = (moved + momentum * (moved - self.position)).clip(*self._bounds)
        self.position = moved


def _norm(values: Floats) -> float:
    """Not `np.linalg.norm`, whose sum depends on the number of threads."""
    return math.sqrt(np.square(values).sum())
