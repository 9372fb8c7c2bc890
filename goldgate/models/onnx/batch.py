"""Finds the nodes of a model with a fixed batch above 1 that do not keep its samples apart."""

from __future__ import annotations

import numpy as np

from .file import Probe


def across_the_batch(probe: Probe) -> set[str]:
    """The tensors at which the samples first mix, or leave the first axis for good.

    The model is run twice with only the first sample changed. No other sample's share of a tensor
    may then change, and in an output the first sample's share must come first.
    """
    if probe.batch == 1:
        return set()
    rng = np.random.default_rng(0)
    inputs = [rng.uniform(0.5, 4, shape) for shape in probe.shapes.values()]
    before = probe.run_whole(inputs)
    for values in inputs:
        values[0] = rng.uniform(4, 8, values.shape[1:])
    mixed, displaced = set(), set()
    for name, after in probe.run_whole(inputs).items():
        if name in probe.varying and isinstance(after, np.ndarray):
            places = np.flatnonzero((after != before[name]) & (after == after))  # NaN is no change
            if len(places) * probe.batch > after.size or after.size % probe.batch:
                mixed.add(name)
            elif places.max(initial=-1) >= after.size // probe.batch:
                displaced.add(name)

    def first(name: str, among: set[str]) -> str:
        while earlier := [x for x in probe.makers[name].input if x in among]:
            name = earlier[0]
        return name

    if mixed:
        return {first(name, mixed) for name in mixed}
    return {first(name, displaced) for name in displaced.intersection(probe.outputs)}
