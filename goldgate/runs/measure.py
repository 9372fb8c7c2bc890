"""Runs a whole data set, over any number of workers, and measures its cycles."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from goldgate.engines.bus import BatchResult, HardwareError
from goldgate.golden.graph import Integers
from goldgate.sim.scoreboard import Difference

from .cluster import Cluster
from .cores import usable_cores
from .job import Job
from .resume import FinishedBatches
from .worker import Outcome, run_batches

# Chunks depend on the model alone, so that no result depends on the number of workers.
_CHUNK_CYCLES = 500_000
_CHUNK_ELEMENTS = 8 << 20
_FEWEST_IN_A_CHUNK = 8
_MOST_BYTES_AN_ELEMENT = 8  # in a board's memory, with the padding of a stream's beats
_PAIR_CYCLES = 1_000_000  # up to here, a lone sample also runs as a pair to measure the interval
_CLUSTER_TASKS = 256  # in flight at once

Rows = Sequence[int]  # the samples of one start of the hardware
RunBatches = Callable[
    [Job, Sequence[Sequence[Integers]], bool, Callable[[int], object]], list[Outcome]
]


@dataclass(frozen=True)
class Failure:
    rows: Rows
    cause: Difference | HardwareError


@dataclass
class Measurement:
    """After a failure, it holds what was measured until then."""

    outputs: dict[str, Integers] = field(default_factory=dict)
    samples: int = 0
    cycles: dict[str, float | None] = field(default_factory=dict)
    layers: dict[str, dict[str, int]] = field(default_factory=dict)
    simulated_cycles: int = 0
    seconds: float = 0.0
    failure: Failure | None = None


@dataclass(frozen=True)
class BatchPlan:
    """`opening` runs on one simulator: a sample cold, another alone, then maybe a pair."""

    opening: list[Rows]
    chunks: list[Rows]
    expected_cycles: int

    @classmethod
    def of(cls, job: Job, count: int) -> BatchPlan:
        """Split `count` samples into batches, by their estimated cycles and their size."""
        estimate = job.estimate()
        interval = max(estimate.interval or estimate.latency, 1)
        transferred = [*(port.tensor for port in job.graph.inputs), *job.partition.results]
        size = max(_CHUNK_CYCLES // interval, _FEWEST_IN_A_CHUNK)
        elements = _CHUNK_ELEMENTS
        if job.config.sdram:
            free_bytes = job.config.sdram.capacity_bytes - estimate.memory_bytes
            elements = min(elements, free_bytes // _MOST_BYTES_AN_ELEMENT)
        size = min(size, elements // sum(t.size for t in transferred), job.engine.largest_batch)
        parts = np.array_split(np.arange(count), -(-count // max(size, 1)))
        chunks: list[Rows] = [range(part[0], part[-1] + 1) for part in parts] if count > 1 else []
        opening: list[Rows] = [[0], [min(1, count - 1)]]
        # A stream's frame cannot follow itself.
        pairs = job.engine.largest_batch > 1 and not job.graph.states
        if count == 1 and estimate.latency <= _PAIR_CYCLES and pairs:
            opening.append([0, 0])
        cycles = sum(estimate.latency + (len(r) - 1) * interval for r in [*opening, *chunks])
        return cls(opening, chunks, cycles)


def measure(
    job: Job,
    inputs: Sequence[Integers],
    plan: BatchPlan,
    jobs: int | None = None,
    cluster: str | None = None,
    on_cycles: Callable[[int], object] = lambda cycles: None,
    resume: Path | None = None,
    run: RunBatches = run_batches,
) -> Measurement:
    """Stops at the first batch that fails. `jobs` defaults to every core.

    Until the run is over, the folder `resume` keeps what it has done. With no `cluster`,
    `run` runs the batches: by default on this machine's simulators.
    """
    began = time.monotonic()
    result = Measurement()
    batches: list[BatchResult] = []
    tasks = [plan.opening + plan.chunks[:1], *([rows] for rows in plan.chunks[1:])]
    checkpoint = FinishedBatches(job, resume) if resume and len(tasks) > 1 else None
    outcomes = _outcomes(job, inputs, tasks, jobs, cluster, on_cycles, checkpoint, run)
    with contextlib.closing(outcomes):
        for rows, outcome in zip([*plan.opening, *plan.chunks], outcomes, strict=False):
            result.simulated_cycles += outcome.simulated
            batches += [outcome.batch] if outcome.batch else []
            if outcome.failure:
                result.failure = Failure(rows, outcome.failure)
                break
    if checkpoint:
        checkpoint.clear()
    opening, chunks = batches[: len(plan.opening)], batches[len(plan.opening) :]
    result.seconds = time.monotonic() - began
    result.cycles = dict.fromkeys(("cold", "latency", "interval", "batch"))
    result.cycles.update(zip(("cold", "latency"), (b.cycles for b in opening), strict=False))
    if not batches:
        return result
    result.layers = opening[:2][-1].layers
    result.cycles["interval"] = _interval(batches, [*plan.opening, *plan.chunks])
    kept = chunks or (opening[:2] if plan.chunks else opening[:2][-1:])
    if not result.failure:
        result.cycles["batch"] = sum(batch.cycles for batch in kept)
    result.outputs = {
        tensor.name: np.concatenate([batch.outputs[tensor.name] for batch in kept])
        for tensor in job.partition.results
    }
    result.samples = len(next(iter(result.outputs.values())))
    return result


def _interval(batches: list[BatchResult], rows: list[Rows]) -> float | None:
    """The mean over every gap between two results of one batch."""
    spans, gaps = 0.0, 0
    for batch, count in zip(batches, map(len, rows), strict=False):
        if count > 1:
            between = batch.cycles - batch.first_result_cycles
            spans += between if batch.interval is None else batch.interval * (count - 1)
            gaps += count - 1
    if not gaps:
        return None
    return round(spans / gaps, 2) if spans % gaps else int(spans // gaps)


def _outcomes(
    job: Job,
    inputs: Sequence[Integers],
    tasks: list[list[Rows]],
    jobs: int | None,
    cluster: str | None,
    on_cycles: Callable[[int], object],
    checkpoint: FinishedBatches | None,
    run: RunBatches,
) -> Generator[Outcome, None, None]:
    """Each batch's outcome in order. Closing the generator stops the work that remains."""
    stopping = threading.Event()

    def tick(cycles: int) -> None:
        if stopping.is_set():
            raise CancelledError
        on_cycles(cycles)

    def perform(index: int) -> list[Outcome]:
        batches = [[codes[list(rows)] for codes in inputs] for rows in tasks[index]]
        resumable = checkpoint if index else None  # the opening is always measured afresh
        if resumable and (kept := resumable.load(batches[0])):
            tick(kept.batch.cycles if kept.batch else 0)
            return [kept]
        outcomes = (workers.run if workers else run)(job, batches, index == 0, tick)
        if resumable and outcomes[0].batch and not outcomes[0].failure:
            resumable.save(batches[0], outcomes[0].batch)
        return outcomes

    with contextlib.ExitStack() as stack:
        workers = (
            stack.enter_context(contextlib.closing(Cluster(cluster, job))) if cluster else None
        )
        # Threads are enough: each waits on a simulator, which is a process of its own.
        pool = ThreadPoolExecutor(jobs or (_CLUSTER_TASKS if workers else usable_cores()))
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback(stopping.set)
        for outcomes in pool.map(perform, range(len(tasks))):
            yield from outcomes
