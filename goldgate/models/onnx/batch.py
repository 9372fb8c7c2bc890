"""Finds the nodes of a model with a fixed batch above 1 that do not keep its samples apart."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..graph_builder import WHOLE_TYPES
from .probe import Probe


def across_the_batch(probe: Probe) -> set[str]:
    """The tensors at which the samples first mix, or leave the first axis for good.

    The model is run again with only some samples changed, a different set each time. No more than
    their share of a tensor may then change, and in an output only their own rows.
    """
    batch = probe.batch
    if batch == 1:
        return set()
    rng = np.random.default_rng(0)
    inputs: list[Any] = [rng.uniform(0.5, 4, shape) for shape in probe.shapes.values()]
    # Indices and masks take 0 and 1, which every table has rows for.
    whole = [probe.dtypes[name].name in WHOLE_TYPES for name in probe.shapes]
    inputs = [x > 2 if flag else x for x, flag in zip(inputs, whole, strict=True)]
    before = probe.run_whole(inputs)
    mixed, displaced = set(), set()
    for bit in range(batch.bit_length()):
        chosen = (np.arange(1, batch + 1) >> bit & 1).astype(bool)
        others = [
            np.where(np.resize(chosen, len(x)), ~x.T if x.dtype == bool else 8 - x.T, x.T).T
            for x in inputs
        ]
        for name, after in probe.run_whole(others).items():
            if name in probe.varying and isinstance(after, np.ndarray):
                changed = (after != before[name]) & (after == after)  # NaN is no change
                if changed.size % batch or changed.sum() * batch > changed.size * chosen.sum():
                    mixed.add(name)
                elif changed.reshape(batch, changed.size // batch)[~chosen].any():
                    displaced.add(name)

    def first(name: str, among: set[str]) -> str:
        while earlier := [x for x in probe.makers[name].input if x in among]:
            name = earlier[0]
        return name

    if mixed:
        return {first(name, mixed) for name in mixed}
    return {first(name, displaced) for name in displaced.intersection(probe.outputs)}
