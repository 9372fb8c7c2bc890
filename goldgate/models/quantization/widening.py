"""Widens to int16 the tensors that bring the outputs to a goal for the fewest cycles.

The noises of separate roundings add up. So each tensor's share is measured once, in float, and
the choice is a knapsack problem. The integer graph then shows whether a choice is enough.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError
from goldgate.golden.graph import Graph, Tensor

from ..float_graph import Reals
from .quantizer import Attempt, scaling_of
from .sensitivity import noise_of_each

Group = Sequence[Tensor]  # tensors that have one encoding

_AIM_DB = 2.0  # over the goal, for a model that has to be widened anyway
_OVERFIT_DB, _FEW_SAMPLES = 2.0, 20  # more for a choice that is fitted to so few, less for more
_CLOSE_DB = 0.6  # over the aim: no narrower choice is then tried
_NEAR_DB = 1.0  # of what widening everything gives, if the aim is out of reach
_ROOM_DB = 10.0  # over the goal with everything wide, so that some tensors can stay int8
_READING = 3  # a wide input slows a layer about this many times more than a wide output
_FOR_HEADROOM = 0.2  # the share of the allowed noise that is spent on it
_LEAST_COST = 2e-4  # of the model's cycles, so that no tensor is widened for nothing
_HIGH_COST = 1e-3  # likewise: above it, a tensor is costly to widen
_CHEAP_SAMPLES, _COSTLY_SAMPLES = 3, 10  # the fewest that measure a tensor's noise
_MOST_GROWTH = 4  # of a layer's cycles. Beyond that, other wide tensors crowd it off the chip
_MOST_ATTEMPTS = 5


class Cycles(Protocol):
    """An engine's estimate."""

    @property
    def latency(self) -> int: ...

    @property
    def layers(self) -> Mapping[str, int]: ...


@dataclass(frozen=True)
class MixedHardware:
    """An engine that mixes formats, in one configuration."""

    refusals: Callable[[Graph], Sequence[str]]
    estimate: Callable[[Graph], Cycles]


def _names(groups: Sequence[Group]) -> frozenset[str]:
    return frozenset(tensor.name for group in groups for tensor in group)


def _widest(narrow: Attempt, hardware: MixedHardware) -> tuple[Attempt, list[Group]] | None:
    """With every group widened that the hardware takes wide, and those groups."""
    groups: list[Group] = [*narrow.scaling.calibrated_groups]
    while groups:
        widest = narrow.changed(widened=_names(groups), stretches=False)
        if not (reasons := hardware.refusals(widest.graph)):
            return widest, groups
        refused = {
            tensor.name
            for layer in widest.graph.layers
            if any(reason.startswith(f"{layer.name}: ") for reason in reasons)
            for tensor in (*layer.inputs, layer.output)
        }
        kept = [group for group in groups if refused.isdisjoint(_names([group]))]
        groups = kept if len(kept) < len(groups) else []
    return None


def _costs(groups: Sequence[Group], graph: Graph, narrow: Cycles, wide: Cycles) -> Reals:
    """The cycles that each group adds. A layer's tensors share what it takes longer when wide.

    A layer with no cycles of its own is part of the one before it, and its input is never stored.
    """
    numbers = {tensor.name: number for number, group in enumerate(groups) for tensor in group}
    fused = {x.inputs[0]: x.output for x in graph.layers if x.name not in narrow.layers}
    costs = np.full(len(groups), _LEAST_COST * narrow.latency)
    for layer in graph.layers:
        own = narrow.layers.get(layer.name, 0)
        extra = np.clip(wide.layers.get(layer.name, 0) - own, 0, _MOST_GROWTH * own)
        stored = fused.get(layer.output, layer.output)
        sizes = {t.name: _READING * t.size for t in layer.inputs} | {stored.name: stored.size}
        for name in sizes.keys() & numbers.keys():
            costs[numbers[name]] += extra * sizes[name] / sum(sizes.values())
    return costs


def _noises(narrow: Attempt, groups: Sequence[Group], is_costly: NDArray[np.bool_]) -> Reals:
    """Each group's noise. Where a wrong choice would cost many cycles, more samples measure it."""
    noises = np.zeros(len(groups))
    for chosen, samples in ((~is_costly, _CHEAP_SAMPLES), (is_costly, _COSTLY_SAMPLES)):
        noises[chosen] = noise_of_each(narrow, [*compress(groups, chosen)], samples)
    return noises


def _with_headroom(
    narrow: Attempt, groups: Sequence[Group], noises: Reals, allowed: float
) -> tuple[frozenset[str], Reals]:
    """The most tensors that can have headroom for `allowed` more noise, and each group's noise.

    Other samples reach further than these, and a clipped value costs far more than a coarse step.
    """
    scheme = replace(narrow.scaling.scheme, roomy=_names(groups))
    scaling = scaling_of(narrow.trials.source.float_graph, scheme, narrow.scaling.found)
    coarse = scaling.encodings(searched=False)
    steps = {tensor.name: tensor.scale for tensor in narrow.graph.tensors}
    growth = [coarse[group[0].name].scale / steps[group[0].name] for group in groups]
    added = noises * (np.square(growth) - 1)
    order = np.argsort(added, kind="stable")
    quiet = np.isin(range(len(groups)), order[added[order].cumsum() <= allowed])
    return _names([*compress(groups, quiet)]), noises + quiet * added


def cheapest_choice(noises: Reals, costs: Reals, allowed: float) -> NDArray[np.bool_]:
    """Which to widen, so that the noises of the others add up to no more than `allowed`.

    The best bargains are taken in order. At each point, one more may be enough by itself. Whatever
    a choice can then do without is dropped, the costliest first.
    """
    order = np.argsort(-noises / costs, kind="stable")
    best, taken = np.ones(len(order), bool), np.zeros(len(order), bool)
    for number in order:
        if (excess := noises[~taken].sum() - allowed) <= 0:
            return taken if not taken.any() else best
        if (enough := np.flatnonzero(~taken & (noises >= excess))).size:
            choice = taken.copy()
            choice[enough[costs[enough].argmin()]] = True
            for costly in np.argsort(-costs, kind="stable"):
                choice[costly] &= noises[~choice].sum() + noises[costly] > allowed
            best = min(best, choice, key=lambda each: costs[each].sum())
        taken[number] = True
    return best


def _noise(snr_db: float) -> float:
    return float(10 ** (-snr_db / 10))


def widen(narrow: Attempt, goal_db: float, hardware: MixedHardware) -> Attempt:
    """The cheapest attempt found that reaches the goal, or else comes about as near as any can."""
    with suppress(InputError):  # some wide layer cannot be quantized or compiled
        if found := _widest(narrow, hardware):
            widest = found[0].tightened(goal_db)
            if widest.snr_db < goal_db + _ROOM_DB:  # a second pass for tables is a last resort
                stretched = widest.changed(stretches=True)
                widest = stretched if stretched.snr_db > widest.snr_db + _AIM_DB else widest
            return _search(narrow, widest, found[1], goal_db, hardware)
    return narrow


def _search(
    narrow: Attempt, widest: Attempt, groups: list[Group], goal_db: float, hardware: MixedHardware
) -> Attempt:
    overfit_db = _OVERFIT_DB * min(_FEW_SAMPLES / len(narrow.trials.inputs[0]), 1)
    aim_db = min(goal_db + _AIM_DB + overfit_db, widest.snr_db - _NEAR_DB)
    if widest.snr_db >= goal_db > narrow.snr_db:
        aim_db = max(aim_db, goal_db)
    if narrow.snr_db >= aim_db:
        return narrow
    best, fewest = widest, hardware.estimate(widest.graph)
    narrow_cycles = hardware.estimate(narrow.graph)
    costs = _costs(groups, narrow.graph, narrow_cycles, fewest)
    noises = _noises(narrow, groups, costs > _HIGH_COST * narrow_cycles.latency)

    floor = _noise(widest.snr_db)
    room = _noise(aim_db) - floor
    roomy, noises = _with_headroom(narrow, groups, noises, _FOR_HEADROOM * room)

    # The sum of the measured noises is only near the truth, so the allowance is searched for.
    allowed, too_much, enough = room, noises.sum(), 0.0
    for _ in range(_MOST_ATTEMPTS):
        allowed = allowed if enough < allowed < too_much else (enough + too_much) / 2
        choice = cheapest_choice(noises, costs, allowed)
        wide = _names([*compress(groups, choice)])
        attempt = widest.changed(widened=wide, roomy=roomy)
        left = float(noises[~choice].sum())
        if attempt.snr_db < aim_db or hardware.refusals(attempt.graph):
            too_much = left
        else:
            enough = allowed
            if (cycles := hardware.estimate(attempt.graph)).latency <= fewest.latency:
                best, fewest = attempt, cycles
            if attempt.snr_db < aim_db + _CLOSE_DB or choice.sum() == 1:
                break
        allowed = 0.93 * left * room / max(_noise(attempt.snr_db) - floor, room / 4)
    return best
