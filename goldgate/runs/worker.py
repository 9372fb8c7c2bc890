"""Runs chunks of samples on simulators that stay alive from one call to the next."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from goldgate.engines.bus import BatchResult, HardwareError
from goldgate.engines.engine import Driver
from goldgate.golden.graph import Integers
from goldgate.sim.scoreboard import Difference, first_difference
from goldgate.sim.session import Session

from .cores import usable_cores
from .job import Job


@dataclass(frozen=True)
class Outcome:
    """One start of the hardware. `simulated` has every cycle spent, register accesses included."""

    batch: BatchResult | None
    failure: Difference | HardwareError | None
    simulated: int = 0


@dataclass
class _Worker:
    session: Session
    job: Job
    driver: Driver | None = None


_idle: list[_Worker] = []
_lock = threading.Lock()


def run_batches(
    job: Job,
    batches: Sequence[Sequence[Integers]],
    cold: bool,
    on_cycles: Callable[[int], object] = lambda cycles: None,
) -> list[Outcome]:
    """Run batches in turn on one simulator and check them, up to the first that fails.

    With `cold`, the first finds nothing on chip. Otherwise a sample has run before it, so its
    cycles are the same whichever worker takes it.
    """
    worker = _take(job)
    session = worker.session
    session.on_cycles = on_cycles
    outcomes: list[Outcome] = []
    before = session.cycle
    try:
        if cold or worker.driver is None or worker.job.identity != job.identity:
            session.reset()
            worker.job, worker.driver = job, job.engine.driver(session, job.program)
            if not cold:
                run_driver(worker.driver, [codes[-1:] for codes in batches[0]])
        for batch, difference in checked_batches(job, worker.driver, batches):
            now = session.cycle
            outcomes.append(Outcome(batch, difference, now - before))
            before = now
    except HardwareError as error:
        outcomes.append(Outcome(None, error, session.cycle - before))
    finally:
        if len(outcomes) == len(batches) and not outcomes[-1].failure:
            _give_back(worker)
        else:
            session.close()
    return outcomes


def checked_batches(
    job: Job, driver: Driver, batches: Sequence[Sequence[Integers]]
) -> Iterator[tuple[BatchResult, Difference | None]]:
    """Each batch's result and its first difference from the golden model, until one has any."""
    for inputs in batches:
        batch = run_driver(driver, inputs)
        difference = first_difference(job.graph, inputs, batch.outputs)
        yield batch, difference
        if difference:
            return


def run_driver(driver: Driver, inputs: Sequence[Integers]) -> BatchResult:
    """Broken RTL can give results of any shape. That is a fault to locate like any other."""
    try:
        return driver.run(inputs)
    except (ValueError, IndexError) as error:
        raise HardwareError(f"the driver could not read the results: {error}") from error


def stop_idle_simulators() -> None:
    """End those that were kept for a later call, which also completes their waves."""
    with _lock:
        while _idle:
            _idle.pop().session.close()


def is_running(job: Job) -> bool:
    """Whether an idle simulator has the job's hardware, so that nothing needs building."""
    with _lock:
        return bool(_with_hardware_of(job))


def _with_hardware_of(job: Job) -> list[_Worker]:
    return [
        worker
        for worker in _idle
        if (worker.job.fast_design, worker.job.simulator) == (job.fast_design, job.simulator)
        and worker.session.alive
    ]


def _take(job: Job) -> _Worker:
    with _lock:
        if same_hardware := _with_hardware_of(job):
            worker = max(same_hardware, key=lambda worker: worker.job.identity == job.identity)
            _idle[:] = [other for other in _idle if other is not worker]
            return worker
    return _Worker(job.session(fast=True), job)


def _give_back(worker: _Worker) -> None:
    with _lock:
        _idle.append(worker)
        if len(_idle) > usable_cores():
            _idle.pop(0).session.close()
