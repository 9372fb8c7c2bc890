"""The cycles of a pass against the standard memory model, with no simulator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..registers.lstm_registers import Feedback, InitialState
from .stages import DRAIN_CYCLES, FIRST_READ_CYCLES, Placed, words

_LAST_WRITE_CYCLES = 2  # from the last task's end to the interrupt
_STORE_CYCLES = 2  # more than its beats, for a stored state
_ROW_READ_CYCLES = 4.25  # eight reads are in flight for 34 cycles


def evaluations(stage: int, job: Mapping[str, int], steps: int, horizon: int) -> int:
    """How often a stage runs for one sequence. Those after the last LSTM may skip steps."""
    if not job["all_steps"] and stage > job["last_lstm_stage"]:
        return horizon
    return steps + horizon - 1 if job["feedback"] == Feedback.CARRY else steps * horizon


def stage_cycles(
    chain: Sequence[Placed], job: Mapping[str, int], steps: int, horizon: int, slots: int = 1
) -> list[float]:
    """What each stage takes for each sequence, when `slots` of them are interleaved."""
    cycles = []
    for number, placed in enumerate(chain, job["first_stage"]):
        task = max(placed.cycles, (placed.cycles + DRAIN_CYCLES) / slots)
        if placed is chain[0]:
            task = max(task, words(placed.stage.inputs), _ROW_READ_CYCLES)
        cycles.append(task * evaluations(number, job, steps, horizon))
        if placed.stage.recurrent:
            moves = job["store_state"] + (job["initial_state"] == InitialState.LOADED)
            cycles[-1] += 3 * placed.stage.groups * moves
    return cycles


def pass_cycles(chain: Sequence[Placed], job: Mapping[str, int], steps: int, horizon: int) -> int:
    """From the start to the interrupt, for one sequence alone."""
    feeding = horizon * (words(chain[0].stage.inputs) + 1)
    if job["initial_state"] == InitialState.LOADED:  # the first input arrives meanwhile
        feeding = max(feeding - sum(3 * p.stage.groups for p in chain if p.stage.recurrent), 0)
    computing = sum(stage_cycles(chain, job, steps, horizon)) + _STORE_CYCLES * job["store_state"]
    return round(FIRST_READ_CYCLES + feeding + computing + _LAST_WRITE_CYCLES)
