"""Runs the steps of a failed training job one at a time, to find the first wrong value."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np

from goldgate.diagnose.replay import LONGEST_WINDOW, moment_of
from goldgate.diagnose.transcript import Recorder
from goldgate.engines.bus import Bus, HardwareError
from goldgate.engines.mlp.driver import Batch, Ring
from goldgate.engines.mlp.engine import golden_step
from goldgate.engines.mlp.program import Program
from goldgate.golden import mlp
from goldgate.golden.graph import Wide
from goldgate.sim.ring import BoardBus, RingSession, timeout_for
from goldgate.sim.scoreboard import pattern

Tensors = dict[tuple[str, int], Wide]  # by name and board
_OUTPUTS = "the outputs"


@dataclass(frozen=True)
class WrongStep:
    """`details` are the report's `mismatch` or `fault`, and `replay` the fields of a `Replay`."""

    kind: str
    details: dict[str, Any]
    replay: dict[str, Any]
    tensors: tuple[Wide, Wide] | None = None  # expected and found


def first_wrong_step(
    new_session: Callable[[], RingSession],
    program: Program,
    weights: mlp.Weights,
    velocities: mlp.Weights,
    batches: Sequence[Batch],
    first_number: int,
) -> WrongStep | None:
    """The weights and velocities are from before `batches`, whose first is step `first_number`."""
    with new_session() as searching:
        for number, batch in enumerate(batches, first_number):
            step = golden_step(program, weights, velocities, batch)
            one_step = partial(_one_step, program, weights, velocities, batch)
            if _try(searching, one_step, step, number):
                with new_session() as fresh:  # whose cycles are those of a replay
                    return _try(fresh, one_step, step, number)
            weights, velocities = step.weights, step.velocities
    return None


def difference(found: Wide, expected: Wide, name: str, where: str) -> dict[str, Any] | None:
    """The report's `mismatch`, if there is one."""
    if not len(wrong := np.argwhere(found != expected)):
        return None
    index = tuple(wrong[0].tolist())
    values = {"expected": int(expected[index]), "actual": int(found[index])}
    message = (
        f"{name} {where}, at {list(index)}: expected {values['expected']}, "
        f"got {values['actual']}; {pattern(expected[..., None], found[..., None])}"
    )
    return {"layer": name, "index": index, "message": message, **values}


def _try(
    session: RingSession, one_step: partial[Tensors], step: mlp.StepResult, number: int
) -> WrongStep | None:
    boards, recorder = len(session.buses), Recorder(session)
    run = partial(one_step, boards)
    try:
        found = run(recorder.bus)
    except HardwareError as error:
        moment = moment_of(error, recorder.waited_until or session.cycle - 1)
        fault = {"message": f"step {number}: {error}", "step": number, "cycle": moment["cycle"]}
        return WrongStep("fault", fault, {"calls": recorder.calls, **moment})
    for key, expected in _named(step.outputs, [step.weights] * boards).items():
        name, board = key
        if details := difference(found[key], expected, name, f"of board {board} in step {number}"):
            element = partial(_element, run, key, details["index"])
            details |= {"step": number, "board": board}
            made_at = recorder.cycle_of(element)
            details["cycle"] = made_at or recorder.waited_until
            replay = {name: details[name] for name in ("cycle", "expected", "actual", "board")}
            replay |= {"calls": recorder.calls, "window": LONGEST_WINDOW}
            size = 2 if name == _OUTPUTS else 4
            replay["lane"] = made_at and (recorder.byte_of(element), size)
            return WrongStep(
                "mismatch", details, replay, (expected[..., None], found[key][..., None])
            )
    return None


def _one_step(
    program: Program,
    weights: mlp.Weights,
    velocities: mlp.Weights,
    batch: Batch,
    boards: int,
    bus: Bus,
) -> Tensors:
    buses = [BoardBus(cast(RingSession, bus), index) for index in range(boards)]
    trained = Ring(buses, program, timeout_for(program)).train([batch], False, weights, velocities)
    return _named(trained.outputs[0], [snapshots[-1] for snapshots in trained.weights])


def _named(outputs: Wide, weights_by_board: Sequence[mlp.Weights]) -> Tensors:
    shares = np.array_split(outputs, len(weights_by_board))
    tensors = {(_OUTPUTS, board): share for board, share in enumerate(shares)}
    for board, weights in enumerate(weights_by_board):
        tensors |= {(f"layer {at}", board): layer for at, layer in enumerate(weights, 1)}
    return tensors


def _element(run: partial[Tensors], key: tuple[str, int], index: tuple[int, ...], bus: Bus) -> int:
    return int(run(bus)[key][index])
