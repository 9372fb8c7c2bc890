"""Choosing as many samples as a step can afford."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .float_graph import FloatGraph


def affordable(model: FloatGraph, most: int, macs: float, fewest: int) -> int:
    """How many samples fit a budget of work, in which a tensor's value counts as 100 MACs."""
    each = sum(layer.macs + 100 * layer.output.size for layer in model.layers)
    return int(min(max(macs // each, fewest), most))


def spread(samples: Sequence[NDArray[Any]], count: int) -> list[NDArray[Any]]:
    """At most `count` samples from all over the set, which may be sorted by class."""
    if len(samples[0]) <= count:
        return list(samples)
    picks = np.sort(np.random.default_rng(0).choice(len(samples[0]), count, replace=False))
    return [values[picks] for values in samples]
