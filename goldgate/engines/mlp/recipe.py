"""What a training run does with its data: the split, the scaling, the start and each batch.

All of it follows from the data and the `Recipe`, so a run can resume at any step.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from goldgate import defaults
from goldgate.data.classification import Labelled
from goldgate.errors import InputError
from goldgate.golden import mlp
from goldgate.golden.fixed_point import quantize
from goldgate.golden.graph import Wide

from .driver import Batch

Reals = NDArray[np.float64]

_FEWEST_TO_SPLIT = 10
_FEATURES_AT_FULL_SCALE = 64
_SPLIT, _START, _SHUFFLE = range(3)


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, ...]
    batch: int
    lr: float
    seed: int


class TrainingPlan:
    """Options that are None take defaults that suit the data."""

    def __init__(
        self,
        data: Labelled,
        hidden: int | Sequence[int] | None = None,
        batch: int | None = None,
        lr: float | None = None,
        seed: int | None = None,
    ) -> None:
        _check(lr, seed)
        self.data, self._seed = data, defaults.SEED if seed is None else seed
        order = self._generator(_SPLIT).permutation(len(data.labels))
        held = len(order) // 5 if len(order) >= _FEWEST_TO_SPLIT else 0
        self.held_out, self.training = np.sort(order[:held]), np.sort(order[held:])
        asked = defaults.TRAIN_BATCH if batch is None else batch
        batch = min(asked, len(self.training))
        if not 1 <= batch <= mlp.LARGEST_BATCH:
            raise InputError(f"--batch must be 1 to {mlp.LARGEST_BATCH:,}, not {asked:,}")
        if lr is None:  # a small batch is noisy, unless it is all the data
            lr = defaults.TRAIN_RATE
            if batch < len(self.training):
                lr *= min(1, sqrt(batch / defaults.TRAIN_BATCH))
        units = tuple(np.ravel(defaults.TRAIN_HIDDEN if hidden is None else hidden).tolist())
        self.recipe = Recipe(units, int(batch), float(lr), int(self._seed))
        self.steps_an_epoch = -(-len(self.training) // batch)
        outputs = 1 if len(data.classes) == 2 else len(data.classes)
        self.sizes = (data.features.shape[1], *self.recipe.hidden, outputs)

        # A quarter of the range keeps every training value within Q13's -4 to 4.
        seen = data.features[self.training]
        spread = np.maximum(seen.std(axis=0), np.ptp(seen, axis=0) / 4)
        shrink = min(1, sqrt(_FEATURES_AT_FULL_SCALE / self.sizes[0]))
        self.offset: Reals = seen.mean(axis=0)
        self.gain: Reals = shrink / np.where(np.ptp(seen, axis=0) > 0, spread, np.inf)

    @property
    def scored(self) -> Wide:
        """The rows on which accuracy is counted."""
        return self.held_out if len(self.held_out) else self.training

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.data.features.tobytes() + self.data.labels.tobytes()).hexdigest()

    def first_weights(self) -> list[Wide]:
        """Seeded starting weights, uniform within 1 / sqrt(inputs) of zero."""
        generator = self._generator(_START)
        limits = [int(2**mlp.WEIGHT_FRACTION_BITS / sqrt(inputs)) for inputs in self.sizes]
        return [
            generator.randint(-limit, limit + 1, (units, inputs + 1), np.int64)
            for limit, inputs, units in zip(limits, self.sizes, self.sizes[1:], strict=False)
        ]

    def rows(self, first_step: int, end_step: int) -> Iterator[Wide]:
        """The rows of each of these steps. An epoch's last batch may be short."""
        size, order = self.recipe.batch, None
        for step in range(first_step, end_step):
            epoch, place = divmod(step, self.steps_an_epoch)
            if order is None or place == 0:
                order = self._generator(_SHUFFLE, epoch).permutation(self.training)
            yield order[place * size :][:size]

    def inputs(self, rows: Wide) -> Reals:
        """The normalized features of these rows."""
        return (self.data.features[rows] - self.offset) * self.gain

    def codes(self, rows: Wide) -> Wide:
        """The normalized features of these rows, in the engine's fixed point."""
        return quantize(self.inputs(rows), 1 / mlp.ONE, 0, mlp.ACTIVATION).astype(np.int64)

    def targets(self, rows: Wide) -> Wide:
        """0 or 1 for each output. Two classes share one."""
        classes = np.arange(len(self.data.classes))[-self.sizes[-1] :]
        return np.equal(self.data.labels[rows, None], classes).astype(np.int64)

    def batch(self, rows: Wide) -> Batch:
        """A short batch keeps the full one's rate, so each sample weighs the same."""
        rate = mlp.Rate.of(self.recipe.lr, self.recipe.batch)
        return Batch(self.codes(rows), self.targets(rows) * mlp.ONE, rate.multiplier, rate.shift)

    def accuracy(self, outputs: Reals) -> float:
        """Of the outputs for the `scored` rows."""
        chosen = outputs[:, 0] > 0.5 if self.sizes[-1] == 1 else outputs.argmax(axis=1)
        return float(np.mean(chosen == self.data.labels[self.scored]))

    def _generator(self, purpose: int, epoch: int = 0) -> np.random.RandomState:
        """numpy promises this generator's numbers for all its versions, which resuming needs."""
        return np.random.RandomState([self._seed, purpose, epoch])


def _check(lr: float | None, seed: int | None) -> None:
    if lr is not None and not mlp.LOWEST_RATE <= lr <= mlp.HIGHEST_RATE:
        raise InputError(f"--lr must be {mlp.LOWEST_RATE:g} to {mlp.HIGHEST_RATE:g}, not {lr:g}")
    if seed is not None and not 0 <= seed < 2**32:
        raise InputError(f"--seed must be 0 to {2**32 - 1}, not {seed}")
