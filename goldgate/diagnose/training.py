"""Runs the steps of a failed training job one at a time, to find the first wrong value."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import numpy as np

from goldgate.engines.bus import Bus, HardwareError
from goldgate.engines.mlp.driver import Batch, Ring
from goldgate.engines.mlp.program import Program
from goldgate.golden import mlp
from goldgate.golden.graph import Wide
from goldgate.sim.ring import Board, RingSession

from .replay import LONGEST_WINDOW, SHORTEST_WINDOW
from .transcript import Recorder

Tensors = dict[tuple[str, int], Wide]  # by name and board


def first_wrong_step(
    session: RingSession,
    program: Program,
    weights: Sequence[Wide],
    batches: Sequence[Batch],
    first_number: int,
) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """`weights` were right before `batches`, whose first is step `first_number`.

    Gives the report's entry on the failure, and the fields of its `Replay`.
    """
    boards = len(session.buses)
    for number, batch in enumerate(batches, first_number):
        rate = mlp.Rate(batch.multiplier, batch.shift)
        step = mlp.step(weights, batch.inputs, batch.targets, rate)
        session.reset()
        recorder = Recorder(session)
        run = partial(_one_step, boards, program, weights, batch)
        try:
            found = run(recorder.bus)
        except HardwareError as error:
            cycle = recorder.waited_until or session.cycle - 1
            details = {"message": f"step {number}: {error}", "cycle": cycle}
            return details, {"calls": recorder.calls, "cycle": cycle, "window": SHORTEST_WINDOW}
        for key, expected in _named(step.outputs, [step.weights] * boards).items():
            if len(wrong := np.argwhere(found[key] != expected)):
                (name, board), index = key, tuple(wrong[0].tolist())
                cycle = (
                    recorder.cycle_of(partial(_element, run, key, index)) or recorder.waited_until
                )
                values = {"expected": int(expected[index]), "actual": int(found[key][index])}
                message = (
                    f"{name} of board {board} in step {number}, at {list(index)}: "
                    f"expected {values['expected']}, got {values['actual']}; "
                    f"{len(wrong):,} of {expected.size:,} differ"
                )
                details = {"layer": name, "step": number, "index": index, "message": message}
                moment = {"cycle": cycle, **values}
                replay = {"calls": recorder.calls, "window": LONGEST_WINDOW, "board": board}
                return details | moment, replay | moment
        weights = step.weights
    return None


def _one_step(
    boards: int, program: Program, weights: Sequence[Wide], batch: Batch, bus: Bus
) -> Tensors:
    ring = Ring([Board(cast(RingSession, bus), index) for index in range(boards)], program)
    ring.load(weights)
    trained = ring.train([batch])
    return _named(trained.outputs[0], [snapshots[-1] for snapshots in trained.weights])


def _named(outputs: Wide, weights_by_board: Sequence[Sequence[Wide]]) -> Tensors:
    shares = np.array_split(outputs, len(weights_by_board))
    tensors = {("the outputs", board): share for board, share in enumerate(shares)}
    for board, weights in enumerate(weights_by_board):
        tensors |= {(f"layer {at}", board): layer for at, layer in enumerate(weights, 1)}
    return tensors


def _element(run: partial[Tensors], key: tuple[str, int], index: tuple[int, ...], bus: Bus) -> int:
    return int(run(bus)[key][index])
