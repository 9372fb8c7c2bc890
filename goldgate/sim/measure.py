"""Runs a whole data set, over any number of workers, and measures its cycles."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from goldgate.engines.bus import Batch, HardwareError
from goldgate.engines.engine import Estimate
from goldgate.errors import InputError, ToolError
from goldgate.golden.graph import Integers

from .job import Job
from .scoreboard import Difference, rtl_results
from .worker import Outcome, run_batches

# Chunks depend on the model alone, so that no result depends on the number of workers.
_CHUNK_CYCLES = 500_000
_CHUNK_ELEMENTS = 8 << 20
_FEWEST_IN_A_CHUNK = 8
_PAIR_CYCLES = 1_000_000  # up to here, a lone sample also runs as a pair to measure the interval

Rows = Sequence[int]  # the samples of one start of the hardware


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
class Plan:
    """`opening` runs on one simulator: a sample cold, another alone, then maybe a pair."""

    opening: list[Rows]
    chunks: list[Rows]
    expected_cycles: int

    @classmethod
    def of(cls, job: Job, estimate: Estimate, count: int) -> Plan:
        interval = max(estimate.interval or estimate.latency, 1)
        ends = [port.tensor for port in job.graph.inputs] + rtl_results(job.graph)
        size = max(_CHUNK_CYCLES // interval, _FEWEST_IN_A_CHUNK)
        size = min(size, _CHUNK_ELEMENTS // sum(t.size for t in ends), job.engine.largest_batch)
        parts = np.array_split(np.arange(count), -(-count // max(size, 1)))
        chunks: list[Rows] = [range(part[0], part[-1] + 1) for part in parts] if count > 1 else []
        opening: list[Rows] = [[0], [min(1, count - 1)]]
        if count == 1 and estimate.latency <= _PAIR_CYCLES and job.engine.largest_batch > 1:
            opening.append([0, 0])
        cycles = sum(estimate.latency + (len(r) - 1) * interval for r in [*opening, *chunks])
        return cls(opening, chunks, cycles)


def measure(
    job: Job,
    inputs: Sequence[Integers],
    plan: Plan,
    jobs: int | None = None,
    cluster: str | None = None,
    on_cycles: Callable[[int], object] = lambda cycles: None,
) -> Measurement:
    """Stops at the first batch that fails. `jobs` defaults to every core."""
    began = time.monotonic()
    result = Measurement()
    batches: list[Batch] = []
    tasks = [plan.opening + plan.chunks[:1], *([rows] for rows in plan.chunks[1:])]
    with contextlib.closing(_outcomes(job, inputs, tasks, jobs, cluster, on_cycles)) as outcomes:
        for rows, outcome in zip([*plan.opening, *plan.chunks], outcomes, strict=False):
            result.simulated_cycles += outcome.simulated
            batches += [outcome.batch] if outcome.batch else []
            if outcome.failure:
                result.failure = Failure(rows, outcome.failure)
                break
    opening, chunks = batches[: len(plan.opening)], batches[len(plan.opening) :]
    result.seconds = time.monotonic() - began
    result.cycles = dict.fromkeys(("cold", "latency", "interval", "batch"))
    result.cycles.update(zip(("cold", "latency"), (b.cycles for b in opening), strict=False))
    if not batches:
        return result
    result.layers = opening[:2][-1].layers
    sized = list(zip(batches, [*plan.opening, *plan.chunks], strict=False))
    if gaps := sum(len(rows) - 1 for _, rows in sized):
        spans = sum(b.cycles - b.first_result_cycles for b, rows in sized if len(rows) > 1)
        result.cycles["interval"] = round(spans / gaps, 2) if spans % gaps else spans // gaps
    kept = chunks or (opening[:2] if plan.chunks else opening[:2][-1:])
    if not result.failure:
        result.cycles["batch"] = sum(batch.cycles for batch in kept)
    result.outputs = {
        tensor.name: np.concatenate([batch.outputs[tensor.name] for batch in kept])
        for tensor in rtl_results(job.graph)
    }
    result.samples = len(next(iter(result.outputs.values())))
    return result


def _outcomes(
    job: Job,
    inputs: Sequence[Integers],
    tasks: list[list[Rows]],
    jobs: int | None,
    cluster: str | None,
    on_cycles: Callable[[int], object],
) -> Generator[Outcome, None, None]:
    """Each batch's outcome in order. Closing the generator stops the work that remains."""

    def arguments(index: int) -> tuple[list[list[Integers]], bool]:
        return [[codes[list(rows)] for codes in inputs] for rows in tasks[index]], index == 0

    if cluster:
        with _client(cluster) as client:
            shared = client.submit(lambda: job, pure=False)
            futures = [
                client.submit(run_batches, shared, *arguments(index), pure=False)
                for index in range(len(tasks))
            ]
            for future in futures:
                for outcome in future.result():
                    on_cycles(outcome.simulated)
                    yield outcome
        return

    stopping = threading.Event()

    def tick(cycles: int) -> None:
        if stopping.is_set():
            raise CancelledError
        on_cycles(cycles)

    pool = ThreadPoolExecutor(jobs or _cores())  # the simulators are processes of their own
    try:
        for done in pool.map(lambda i: run_batches(job, *arguments(i), tick), range(len(tasks))):
            yield from done
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ToolError('--cluster needs Dask: in a clone, run pip install ".[dask]"') from None
    try:
        return cast(Any, Client)(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
