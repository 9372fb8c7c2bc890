"""Trains in the fabric of a ring of boards. Needs numpy alone: it ships to boards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from goldgate.engines.bus import Bus, HardwareError
from goldgate.engines.registers.mlp_registers import Fault

from .node import LEFT, RIGHT, TIMEOUT_CYCLES, Node, NodeError
from .program import NodeJob, Program, Results, Wide

Weights = Sequence[Wide]


@dataclass(frozen=True)
class Batch:
    """The samples of one step, over all the boards, and its rate as `golden.mlp.Rate` has it."""

    inputs: Wide
    targets: Wide
    multiplier: int
    shift: int
    momentum: int = 0


@dataclass(frozen=True)
class Trained:
    outputs: list[Wide]  # for each step, before its update
    weights: list[list[list[Wide]]]  # by board, then by step that was asked for, then by layer
    timings: Wide  # by board, step and phase
    velocities: list[list[Wide]]  # by board and layer, after the last step if it had momentum


class Ring:
    """Boards in cable order: each one's right port leads to the next one's left.

    The cable from the last back to the first carries no sums, so any one cable can be left out by
    starting the list after it.
    """

    def __init__(self, buses: Sequence[Bus], program: Program, timeout: int = TIMEOUT_CYCLES):
        self.program = program
        self.nodes = [Node(bus, f"board {rank}", timeout) for rank, bus in enumerate(buses)]
        for node in self.nodes:
            if node.geometry != program.geometry:
                raise HardwareError(
                    f"{node.name} has TILES, ACTIVATIONS and DELTAS of {node.geometry}, and the "
                    f"program is for {program.geometry}"
                )

    def load(self, weights: Weights) -> None:
        """Give the weights to the first board, which broadcasts them."""
        self._run(self._jobs(weights))

    def train(
        self,
        batches: Sequence[Batch],
        every_step: bool = False,
        weights: Weights | None = None,
        velocities: Weights | None = None,
    ) -> Trained:
        """Run steps back to back, and read the weights after the last, or after every one.

        They start from `weights`, at rest or with `velocities`, or else from what the boards hold.
        """
        self.start(batches, every_step, weights, velocities)
        return self.finish()

    def start(
        self,
        batches: Sequence[Batch],
        every_step: bool = False,
        weights: Weights | None = None,
        velocities: Weights | None = None,
    ) -> None:
        """Begin a step of training for each batch, shared out over the boards."""
        jobs = self._jobs(weights, velocities)
        for number, batch in enumerate(batches, 1):
            shares = (np.array_split(rows, len(jobs)) for rows in (batch.inputs, batch.targets))
            for job, inputs, targets in zip(jobs, *shares, strict=True):
                job.step(inputs, targets, batch.multiplier, batch.shift, batch.momentum)
                if every_step or number == len(batches):
                    job.store()
                if batch.momentum and number == len(batches):
                    job.store(velocities=True)
        self._start(jobs)

    def finish(self) -> Trained:
        """Wait for the steps that `start` began, and give their results."""
        results = self._finish()
        return Trained(
            _joined_outputs(results),
            [result.weights for result in results],
            np.stack([result.timings for result in results]),
            [result.velocities for result in results],
        )

    def infer(self, inputs: Wide) -> Wide:
        """The network's outputs, with the samples shared out over the boards."""
        jobs = self._jobs()
        for job, share in zip(jobs, np.array_split(inputs, len(jobs)), strict=True):
            job.infer(share)
        return _joined_outputs(self._run(jobs))[0]

    def _jobs(
        self, weights: Weights | None = None, velocities: Weights | None = None
    ) -> list[NodeJob]:
        jobs = [NodeJob(self.program) for _ in self.nodes]
        for values, of_velocities in ((weights, False), (velocities, True)):
            if values:
                jobs[0].load(values, of_velocities)
                for job in jobs:
                    job.broadcast(of_velocities)
        return jobs

    def _run(self, jobs: list[NodeJob]) -> list[Results]:
        self._start(jobs)
        return self._finish()

    def _start(self, jobs: list[NodeJob]) -> None:
        # For every job: a board that was reset has lost its place, and would train alone.
        for rank, node in enumerate(self.nodes):
            node.take_over()
            node.place(has_left=rank > 0, has_right=rank < len(jobs) - 1, root=rank == 0)
        for left, right in pairwise(self.nodes):
            left.await_link(RIGHT)
            right.await_link(LEFT)
        for node, job in zip(self.nodes, jobs, strict=True):
            node.prepare(job)
        for node in self.nodes:
            node.start()
        self._cycles = max(job.most_cycles for job in jobs)

    def _finish(self) -> list[Results]:
        """Wait for every board, even after one has failed, so that none is left running."""
        results, errors = [], []
        for node in self.nodes:
            try:
                results.append(node.finish(self._cycles))
            except NodeError as error:
                errors.append(error)
        if errors:
            raise min(errors, key=lambda error: error.fault == Fault.PEER_RESTARTED)
        return results


def _joined_outputs(results: list[Results]) -> list[Wide]:
    by_pass = zip(*(result.outputs for result in results), strict=True)
    return [np.concatenate(shares) for shares in by_pass]
