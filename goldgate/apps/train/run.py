"""Trains on a ring in jobs of many steps, and compares every job with the golden model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from goldgate.engines.mlp.driver import Batch, Ring, Trained
from goldgate.engines.mlp.engine import golden_step
from goldgate.engines.mlp.program import PHASES, Program
from goldgate.golden import mlp
from goldgate.golden.graph import Wide

from .checkpoint import Checkpoint
from .dataset import Reals
from .diagnosis import difference
from .recipe import TrainingPlan
from .scores import loss_of, score_entries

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
        from .float_network import FloatNetwork  # PyTorch is slow to load

        self.plan, self.program, self.state = plan, program, state
        functions = plan.recipe.functions
        self._floats = FloatNetwork(state.float_weights, functions, state.float_velocities)
        self.timings = Timings()
        self.board_weights: list[list[Wide]] = []  # as each board last gave them
        self.under_way: list[Batch] = []  # the job that follows `state`, until it is checked

    def train(self, ring: Ring, end_step: int, after_job: Callable[[int], object]) -> None:
        """Train up to `end_step` on the ring and in floats, and call `after_job` after each job."""
        plan, state, weights = self.plan, self.state, len(self.program.order)
        functions, momentum, floats = plan.recipe.functions, plan.recipe.momentum, self._floats
        job_steps = min(max(_JOB_PRODUCTS // (plan.recipe.batch * weights), 2), _JOB_STEPS)
        every_step = weights <= _FEW_WEIGHTS
        upcoming = plan.rows(state.steps, end_step)
        while job := list(islice(upcoming, job_steps)):
            self.under_way = batches = [plan.batch(rows) for rows in job]
            to_load = () if self.board_weights else (state.weights, state.velocities)
            trained = ring.train(batches, every_step, *to_load)
            self.board_weights = [snapshots[-1] for snapshots in trained.weights]
            last, self.under_way = self._check(batches, trained), []
            for rows, batch, outputs in zip(job, batches, trained.outputs, strict=True):
                ours = loss_of(functions.head, outputs / mlp.ONE, batch.targets / mlp.ONE)
                rate = plan.recipe.lr * len(rows) / plan.recipe.batch
                theirs = floats.step(plan.inputs(rows), plan.targets(rows), rate, momentum)
                state.losses.append((ours, theirs))
            state.weights, state.velocities = last.weights, trained.velocities[0]
            state.float_weights = floats.weights
            state.float_velocities = floats.velocities if state.velocities else []
            full = [len(rows) == plan.recipe.batch for rows in job]
            self.timings.jobs.append((trained.timings, full))
            after_job(len(job))

    def scores(self, ring: Ring) -> dict[str, Any]:
        """The report's entries on the RTL's network and the float one."""
        plan = self.plan
        floats = self._floats.predict(plan.inputs(plan.scored))
        return score_entries(plan, {"rtl": self.outputs(ring, "after training"), "float": floats})

    def outputs(self, ring: Ring, when: str) -> Reals:
        """The RTL's for the scored rows, which must match the golden model."""
        codes = self.plan.codes(self.plan.scored)
        outputs = ring.infer(codes)
        expected = mlp.forward(self.state.weights, codes, self.plan.recipe.functions)[-1]
        _compare(outputs, expected, "the outputs", when)
        return outputs / mlp.ONE

    def step_on_one_board(self, alone: Ring) -> int:
        """The cycles of a full batch, after a short one that gets the job going."""
        rows = next(self.plan.rows(0, 1))
        batches = [self.plan.batch(rows[:1]), self.plan.batch(rows)]
        trained = alone.train(batches, False, self.state.weights, self.state.velocities)
        self._check(batches, trained)
        return int(trained.timings[0, 1].sum())

    def _check(self, batches: Sequence[Batch], trained: Trained) -> mlp.StepResult:
        weights, velocities = self.state.weights, self.state.velocities
        for index, batch in enumerate(batches):
            number, from_end = self.state.steps + index + 1, len(batches) - index
            step = golden_step(self.program, weights, velocities, batch)
            _compare(trained.outputs[index], step.outputs, "the outputs", f"in step {number}")
            weights, velocities = step.weights, step.velocities
            if from_end > len(trained.weights[0]):
                continue
            for board, snapshots in enumerate(trained.weights):
                for layer, found in enumerate(snapshots[-from_end]):
                    where = f"of board {board} after step {number}"
                    _compare(found, weights[layer], f"layer {layer + 1}", where)
        for board, layers in enumerate(trained.velocities):
            for layer, found in enumerate(layers):
                name, where = f"the velocities of layer {layer + 1}", f"of board {board}"
                _compare(found, velocities[layer], name, f"{where} after step {number}")
        return step


def _compare(found: Wide, expected: Wide, name: str, where: str) -> None:
    if details := difference(found, expected, name, where):
        raise DifferenceError(details)
