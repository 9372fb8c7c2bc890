"""Runs a failing batch again, as small and as exposed as it can be, to find where it goes wrong."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from goldgate.engines.bus import BatchResult, Bus, HardwareError
from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.graph import Integers
from goldgate.golden.ops.scan import with_every_state
from goldgate.golden.partition import partition
from goldgate.runs.job import Job
from goldgate.runs.measure import Failure, Rows
from goldgate.runs.worker import run_driver
from goldgate.sim.assertions import RtlAssertionError
from goldgate.sim.scoreboard import Difference, first_difference

from .replay import LONGEST_WINDOW, SHORTEST_WINDOW, Replay, moment_of
from .shrink import ending_at
from .transcript import Recorder


@dataclass(frozen=True)
class LocatedFailure:
    """`cycle` counts from the start of the replay. Neither is there if the failure went away."""

    cause: Difference | HardwareError
    cycle: int | None = None
    replay: Replay | None = None
    compared: frozenset[str] = frozenset()  # tensors


def locate(job: Job, inputs: Sequence[Integers], failure: Failure) -> LocatedFailure:
    """The first layer, element and cycle at which the job goes wrong on a fresh simulator."""
    cause = renumbered(failure)
    for variant in _variants(job, cause):
        for history in histories(failure):
            finding = _attempt(variant, inputs, history)
            if finding and _explains(finding.cause, cause):
                return _narrow(job, inputs, history, finding)
    return LocatedFailure(cause)


def first_sample(job: Job, inputs: Sequence[Integers]) -> Replay:
    """A replay of the start of a run that passes."""
    with job.session() as session:
        recorder = Recorder(session)
        _drive(job, recorder.bus, inputs, [[0]])
        end = min(session.cycle, 10 * LONGEST_WINDOW)
    return Replay.of(job, "the first sample", recorder.calls, cycle=end, window=end)


def _explains(found: Difference | HardwareError, seen: Difference | HardwareError) -> bool:
    """The run had no assertions, so one that fails now is nearer the cause than anything it saw."""
    same_kind = isinstance(found, Difference) == isinstance(seen, Difference)
    return same_kind or isinstance(found, RtlAssertionError)


def _variants(job: Job, cause: Difference | HardwareError) -> Iterator[Job]:
    """Exposing tensors changes the schedule and can hide a fault, so the original follows."""
    if isinstance(cause, Difference):
        graph = with_every_state(job.graph)
        tensors = [layer.output for layer in partition(graph).on_engine]
        with contextlib.suppress(InputError):  # with every tensor kept, it may no longer fit
            yield Job.compile(job.engine, job.config, graph, job.simulator, job.rtl, tensors)
    yield job


def _narrow(
    job: Job, inputs: Sequence[Integers], history: list[Rows], finding: LocatedFailure
) -> LocatedFailure:
    """Bisect the earlier layers that the engine could not expose, by ending the graph at each."""
    if not isinstance(cause := finding.cause, Difference):
        return finding
    earlier = takewhile(lambda layer: layer.name != cause.layer, job.graph.layers)
    suspects = [layer for layer in earlier if layer.output.name not in finding.compared]
    while suspects:
        middle = len(suspects) // 2
        graph = ending_at(job.graph, suspects[middle])
        try:
            if reasons := job.engine.refusals(graph, job.config):
                raise UnsupportedError(reasons)
            part = Job.compile(job.engine, job.config, graph, job.simulator, job.rtl)
        except InputError:
            del suspects[middle]
            continue
        found = _attempt(part, inputs, history)
        if found and isinstance(found.cause, Difference):
            finding, suspects = found, suspects[:middle]
        else:
            suspects = suspects[middle + 1 :]
    return finding


def _attempt(job: Job, inputs: Sequence[Integers], history: list[Rows]) -> LocatedFailure | None:
    with job.session() as session:
        recorder = Recorder(session)
        try:
            batch = _drive(job, recorder.bus, inputs, history)
        except HardwareError as error:
            moment = moment_of(error, recorder.waited_until or session.cycle - 1)
            replay = Replay.of(job, str(error), recorder.calls, **moment)
            return LocatedFailure(error, replay.cycle, replay)
        end = session.cycle
    found = first_difference(job.graph, take_rows(inputs, history[-1]), batch.outputs)
    if found is None:
        return None
    index = found.index

    def element(bus: Bus) -> int:
        tensor = _drive(job, bus, inputs, history).outputs[found.tensor]
        return int(tensor[found.sample].reshape(found.actual.shape)[index])

    made_at = recorder.cycle_of(element)
    cause = renumbered(Failure(history[-1], found))
    layer_cycles = batch.layers.get(found.layer, {}).get("cycles", 0)
    replay = Replay.of(
        job,
        str(cause),
        recorder.calls,
        cycle=made_at or end,
        window=min(max(2 * layer_cycles, SHORTEST_WINDOW), LONGEST_WINDOW),
        expected=int(found.expected[index]),
        actual=int(found.actual[index]),
        lane=made_at and (recorder.byte_of(element), found.actual.itemsize),
    )
    return LocatedFailure(cause, made_at or end, replay, frozenset(batch.outputs))


def _drive(job: Job, bus: Bus, inputs: Sequence[Integers], history: list[Rows]) -> BatchResult:
    driver = job.engine.driver(bus, job.program)
    return [run_driver(driver, take_rows(inputs, rows)) for rows in history][-1]


def take_rows(inputs: Sequence[Integers], rows: Rows) -> list[Integers]:
    """The samples of one batch."""
    return [codes[list(rows)] for codes in inputs]


def failed_sample(failure: Failure) -> int:
    """The sample that was wrong or, after a fault, the first of its batch."""
    cause = failure.cause
    return failure.rows[cause.sample if isinstance(cause, Difference) else 0]


def histories(failure: Failure) -> list[list[Rows]]:
    """Runs of batches that may repeat a failure: its sample alone, then its batch after another."""
    return [[[failed_sample(failure)]], [[0], failure.rows]]


def renumbered(failure: Failure) -> Difference | HardwareError:
    """Its cause, with the sample counted in the whole run and not in its batch."""
    cause, rows = failure.cause, failure.rows
    return replace(cause, sample=rows[cause.sample]) if isinstance(cause, Difference) else cause
