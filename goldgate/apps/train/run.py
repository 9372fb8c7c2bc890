"""Trains on a ring in jobs of many steps, and compares every job with the golden model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from goldgate.engines.mlp.checkpoint import Checkpoint
from goldgate.engines.mlp.driver import Batch, Ring, Trained
from goldgate.engines.mlp.program import PHASES, Program
from goldgate.engines.mlp.recipe import TrainingPlan
from goldgate.golden import mlp
from goldgate.golden.graph import Wide

from .diagnosis import difference

_JOB_PRODUCTS = 1 << 23  # samples times weights: a few seconds of simulation between checkpoints
_JOB_STEPS = 100
_FEW_WEIGHTS = 256  # reading these back after every step costs little


class DifferenceError(Exception):
    """The RTL and the golden model differ. `where` is the report's `mismatch`."""

    def __init__(self, where: dict[str, Any]) -> None:
        super().__init__(where["message"])
        self.where = where


@dataclass
class Timings:
    """Cycles by board, step and phase, of each job, and which of its steps had a full batch."""

    jobs: list[tuple[Wide, list[bool]]] = field(default_factory=list)

    @property
    def total(self) -> int:
        return sum(int(cycles.sum(axis=(1, 2)).max()) for cycles, _ in self.jobs)

    def mean_step(self) -> dict[str, int]:
        """The first board's phases, as it has the largest share, and the slowest board's `step`.

        A job's first step also waits for the host, so it counts only if there is no other.
        """
        for first in (1, 0):
            full = [cycles[:, first:][:, whole[first:]] for cycles, whole in self.jobs]
            if any(steps.size for steps in full):
                mean = np.concatenate(full, axis=1).mean(axis=1)
                phases = dict(zip(PHASES, map(round, mean[0].tolist()), strict=True))
                return phases | {"step": round(float(mean.sum(axis=1).max()))}
        return {}


class TrainingRun:
    """Advances `state`, and its float network, only by steps that the RTL ran exactly."""

    def __init__(self, plan: TrainingPlan, program: Program, state: Checkpoint) -> None:
        self.plan, self.program, self.state = plan, program, state
        self.timings = Timings()
        self.board_weights: list[list[Wide]] = []  # as each board last gave them
        self.under_way: list[Batch] = []  # the job that follows `state`, until it is checked

    def train(self, ring: Ring, end_step: int, after_job: Callable[[int], object]) -> None:
        """Train up to `end_step` on the ring and in floats, and call `after_job` after each job."""
        from .float_network import FloatNetwork

        plan, state, weights = self.plan, self.state, len(self.program.order)
        floats = FloatNetwork(state.float_weights)
        job_steps = min(max(_JOB_PRODUCTS // (plan.recipe.batch * weights), 2), _JOB_STEPS)
        every_step = weights <= _FEW_WEIGHTS
        upcoming = plan.rows(state.steps, end_step)
        while job := list(islice(upcoming, job_steps)):
            self.under_way = batches = [plan.batch(rows) for rows in job]
            to_load = None if self.board_weights else state.weights
            trained = ring.train(batches, every_step, to_load)
            self.board_weights = [snapshots[-1] for snapshots in trained.weights]
            state.weights, self.under_way = self._check(batches, trained), []
            for rows, batch, outputs in zip(job, batches, trained.outputs, strict=True):
                ours = float(np.square((outputs - batch.targets) / mlp.ONE).sum()) / (2 * len(rows))
                rate = plan.recipe.lr * len(rows) / plan.recipe.batch
                state.losses.append(
                    (ours, floats.step(plan.inputs(rows), plan.targets(rows), rate))
                )
            state.float_weights = floats.weights
            full = [len(rows) == plan.recipe.batch for rows in job]
            self.timings.jobs.append((trained.timings, full))
            after_job(len(job))

    def accuracy(self, ring: Ring) -> dict[str, float]:
        """Score the RTL's network and the float one. The RTL must match the golden model."""
        from .float_network import FloatNetwork

        plan, state = self.plan, self.state
        codes = plan.codes(plan.scored)
        outputs = ring.infer(codes)
        _compare(outputs, mlp.forward(state.weights, codes)[-1], "the outputs", "after training")
        floats = FloatNetwork(state.float_weights).predict(plan.inputs(plan.scored))
        return {"rtl": plan.accuracy(outputs / mlp.ONE), "float": plan.accuracy(floats)}

    def step_on_one_board(self, alone: Ring) -> int:
        """The cycles of a full batch, after a short one that gets the job going."""
        rows = next(self.plan.rows(0, 1))
        batches = [self.plan.batch(rows[:1]), self.plan.batch(rows)]
        trained = alone.train(batches, weights=self.state.weights)
        self._check(batches, trained)
        return int(trained.timings[0, 1].sum())

    def _check(self, batches: Sequence[Batch], trained: Trained) -> list[Wide]:
        weights = self.state.weights
        for index, batch in enumerate(batches):
            number, from_end = self.state.steps + index + 1, len(batches) - index
            rate = mlp.Rate(batch.multiplier, batch.shift)
            step = mlp.step(weights, batch.inputs, batch.targets, rate)
            _compare(trained.outputs[index], step.outputs, "the outputs", f"in step {number}")
            weights = step.weights
            if from_end > len(trained.weights[0]):
                continue
            for board, snapshots in enumerate(trained.weights):
                for layer, found in enumerate(snapshots[-from_end]):
                    where = f"of board {board} after step {number}"
                    _compare(found, weights[layer], f"layer {layer + 1}", where)
        return weights


def _compare(found: Wide, expected: Wide, name: str, where: str) -> None:
    if details := difference(found, expected, name, where):
        raise DifferenceError(details)
