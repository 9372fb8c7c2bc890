"""Runs batches on the workers of a Dask cluster. They need goldgate, and no shared disk."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module

from goldgate.errors import GoldgateError, InputError, ToolError
from goldgate.golden.graph import Integers

from .job import Job
from .worker import Outcome, run_batches

_CONNECT_SECONDS = 10


class Cluster:
    """The job travels once to each worker. Dask gives a lost worker's batch to another."""

    def __init__(self, address: str, job: Job) -> None:
        try:
            distributed = import_module("distributed")
        except ImportError:
            raise ToolError('--cluster needs Dask: in a clone, run pip install ".[dask]"') from None
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        # A task, unlike scattered data, can be made again if its worker is lost.
        self._job = self._client.submit(lambda: job, pure=False)

    def run(
        self,
        job: Job,
        batches: Sequence[Sequence[Integers]],
        cold: bool,
        on_cycles: Callable[[int], object],
    ) -> list[Outcome]:
        """As `run_batches`, for the job that the cluster was given."""
        future = self._client.submit(run_batches, self._job, batches, cold, pure=False)
        while True:
            try:
                outcomes: list[Outcome] = future.result(timeout=1)
            except TimeoutError:
                on_cycles(0)  # raises once the run is abandoned
            except GoldgateError:
                raise
            except Exception as error:  # a worker's own, or Dask's for a lost scheduler
                raise ToolError(
                    f"the cluster failed ({error!r}): each worker needs this version of goldgate. "
                    "Run the same command again to resume"
                ) from error
            else:
                on_cycles(sum(outcome.simulated for outcome in outcomes))
                return outcomes

    def close(self) -> None:
        """Close the connection to the scheduler."""
        self._client.close()
