"""What a training run does with its data: the split, the scaling, the start and each batch.

All of it follows from the data and the `Recipe`, so a run can resume at any step.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import sqrt
from typing import Any

import numpy as np

from goldgate import defaults
from goldgate.engines.mlp.driver import Batch
from goldgate.errors import InputError
from goldgate.golden import mlp
from goldgate.golden.fixed_point import quantize
from goldgate.golden.graph import Wide
from goldgate.runs.option_rules import flag

from .dataset import CLASSIFICATION, REGRESSION, Labelled, Reals
from .options import TrainOptions
from .start import StartModel

_FEWEST_TO_SPLIT = 10
_FEATURES_AT_FULL_SCALE = 64
_SPLIT, _START, _SHUFFLE = range(3)


@dataclass(frozen=True)
class Recipe:
    """The defaults are how goldgate 0.1.0 trained, whose checkpoints lack those fields."""

    hidden: tuple[int, ...]
    batch: int
    lr: float
    seed: int
    activation: str = "tanh"
    head: str = "sigmoid_squared_error"  # one of `mlp.Head`
    momentum: float = 0.0
    hold_out: int | None = None  # the last rows, and not a shuffled fifth
    start_outputs: int | None = None  # of the model that is fine-tuned, if one is

    @property
    def functions(self) -> mlp.Functions:
        return mlp.Functions(self.activation == "relu", mlp.Head[self.head.upper()])

    @property
    def task(self) -> str:
        return REGRESSION if self.head == "linear" else CLASSIFICATION

    @property
    def loss(self) -> str:
        return "cross-entropy" if self.head in ("softmax", "sigmoid") else "squared-error"

    def resumed(self, options: TrainOptions, rows: int) -> Recipe:
        """Only the rate and the momentum may change. `rows` is the size of the data."""
        batch = options.batch and min(options.batch, rows - _held(rows, self.hold_out))
        for name in ("hidden", "batch", "seed", "activation", "loss", "task", "hold_out"):
            given, kept = batch if name == "batch" else getattr(options, name), getattr(self, name)
            _check_same(name, given, kept, "the checkpoint", " to resume")
        momentum = self.momentum if options.momentum is None else options.momentum
        return replace(self, lr=float(options.lr or self.lr), momentum=float(momentum))


def choose_recipe(data: Labelled, options: TrainOptions, start: StartModel | None = None) -> Recipe:
    """Options that are None take defaults that suit the data, and the model to start from."""
    hold_out, rows = options.hold_out or data.held_out, len(data.labels)
    if (training := rows - _held(rows, hold_out)) < 1:
        raise InputError(f"--hold-out must be below the {rows:,} samples of {data.name}")
    asked = defaults.TRAIN_BATCH if options.batch is None else options.batch
    if (batch := min(asked, training)) > mlp.LARGEST_BATCH:
        raise InputError(f"--batch must be 1 to {mlp.LARGEST_BATCH:,}, not {asked:,}")
    hidden = defaults.TRAIN_HIDDEN if options.hidden is None else options.hidden
    activation, outputs = options.activation or defaults.TRAIN_ACTIVATION, None
    if start:
        *hidden, outputs = map(len, start.layers)
        activation = start.activation or activation
        _check_same("hidden", options.hidden, hidden, start.name)
        _check_same("activation", options.activation, activation, start.name)
    head = _head(data, options.loss, start)
    momentum = defaults.TRAIN_MOMENTUM if options.momentum is None else options.momentum
    units = tuple(np.ravel(hidden).tolist())
    lr = options.lr
    if lr is None:
        lr = _usual_rate(head, momentum, units) * (defaults.TRAIN_START_SHARE if start else 1)
        if batch < training:  # a small batch is noisy, unless it is all the data
            lr *= min(1, sqrt(batch / defaults.TRAIN_BATCH))
    return Recipe(
        hidden=units,
        batch=int(batch),
        lr=float(lr),
        seed=int(defaults.SEED if options.seed is None else options.seed),
        activation=activation,
        head=head,
        momentum=float(momentum),
        hold_out=hold_out and int(hold_out),
        start_outputs=outputs,
    )


def _usual_rate(head: str, momentum: float, units: tuple[int, ...]) -> float:
    rate = defaults.TRAIN_RATES[head]
    if head == "linear":  # stability sets the limit, which falls as the last layer widens
        widest = max((defaults.TRAIN_HIDDEN, *units[-1:]))
        return rate * ((1 + momentum) * defaults.TRAIN_HIDDEN / widest)
    return rate * round(1 - momentum, 9)


def _head(data: Labelled, loss: str | None, start: StartModel | None) -> str:
    if not data.classes:
        if loss == "cross-entropy" or (start and start.ending):
            raise InputError("regression has linear outputs and --loss squared-error")
        return "linear"
    if loss == "squared-error":
        return "sigmoid_squared_error"
    if start:
        return start.ending or ("softmax" if len(start.layers[-1]) > 1 else "sigmoid")
    return "softmax" if len(data.classes) > 2 else "sigmoid"


def _held(rows: int, hold_out: int | None) -> int:
    return hold_out or (rows // 5 if rows >= _FEWEST_TO_SPLIT else 0)


def _check_same(name: str, given: Any, kept: Any, owner: str, purpose: str = "") -> None:
    if given is not None and np.ravel(given).tolist() != np.ravel(kept).tolist():
        has = (
            f"no {flag(name)}"
            if kept is None
            else f"{flag(name)} {','.join(map(str, np.ravel(kept)))}"
        )
        raise InputError(f"{owner} has {has}: leave {flag(name)} out{purpose}")


def _spread(values: Reals) -> Reals:
    """A quarter of the range keeps every value within Q13's -4 to 4. A constant has none."""
    extent = np.ptp(values, axis=0)
    return np.where(extent > 0, np.maximum(values.std(axis=0), extent / 4), np.inf)


class TrainingPlan:
    """The split, the scaling and the batches that a recipe gives for some data."""

    def __init__(self, data: Labelled, recipe: Recipe) -> None:
        self.data, self.recipe, rows = data, recipe, len(data.labels)
        held = _held(rows, recipe.hold_out)
        order = (
            np.arange(rows)[::-1] if recipe.hold_out else self._generator(_SPLIT).permutation(rows)
        )
        self.held_out, self.training = np.sort(order[:held]), np.sort(order[held:])
        self.steps_an_epoch = -(-len(self.training) // recipe.batch)
        outputs = 1 if len(data.classes) == 2 else len(data.classes) or data.labels.shape[1]
        self.sizes = (data.features.shape[1], *recipe.hidden, recipe.start_outputs or outputs)

        seen = data.features[self.training]
        spread = _spread(seen)
        if recipe.start_outputs:  # the model's weights on a feature that is constant here must stay
            spread[spread == np.inf] = min(1, spread.min())
        self.offset: Reals = seen.mean(axis=0)
        self.gain: Reals = min(1, sqrt(_FEATURES_AT_FULL_SCALE / self.sizes[0])) / spread
        self.target_offset: Reals = np.zeros(self.sizes[-1])
        self.target_gain: Reals = np.ones(self.sizes[-1])
        if not data.classes:  # at half the features' scale, few errors reach a delta's limit of 1
            self.target_offset = data.labels[self.training].mean(axis=0)
            self.target_gain = 0.5 / np.nan_to_num(_spread(data.labels[self.training]), posinf=1)

    @property
    def scored(self) -> Wide:
        """The rows on which the network is scored."""
        return self.held_out if len(self.held_out) else self.training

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
        return _codes(self.inputs(rows))

    def targets(self, rows: Wide) -> Reals:
        """Scaled quantities, or 0 or 1 for each output. Two classes may share one."""
        if not self.data.classes:
            scaled: Reals = (self.data.labels[rows] - self.target_offset) * self.target_gain
            return scaled
        classes = np.arange(len(self.data.classes))[-self.sizes[-1] :]
        return np.array(self.data.labels[rows, None] == classes, np.float64)

    def batch(self, rows: Wide) -> Batch:
        """A short batch keeps the full one's rate, so each sample weighs the same."""
        rate = mlp.Rate.of(self.recipe.lr, self.recipe.batch, self.recipe.momentum)
        targets = _codes(self.targets(rows))
        return Batch(self.codes(rows), targets, rate.multiplier, rate.shift, rate.momentum)

    def _generator(self, purpose: int, epoch: int = 0) -> np.random.RandomState:
        """numpy promises this generator's numbers for all its versions, which resuming needs."""
        return np.random.RandomState([self.recipe.seed, purpose, epoch])


def _codes(values: Reals) -> Wide:
    return quantize(values, 1 / mlp.ONE, 0, mlp.ACTIVATION).astype(np.int64)
