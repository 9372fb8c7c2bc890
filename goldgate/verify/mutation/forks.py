"""Runs jobs in forks of this process, which start with its tests already collected."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import resource
import signal
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

Task = TypeVar("Task")

_FORK = multiprocessing.get_context("fork")
_WALL_SECONDS_PER_CPU_SECOND = 20


def share(tasks: Sequence[Task], do: Callable[[Task], None], jobs: int) -> bool:
    """Do the tasks in `jobs` processes. False if one of those failed."""
    taken = _FORK.Value("i", 0)

    def work() -> None:
        while True:
            with taken.get_lock():
                index, taken.value = taken.value, taken.value + 1
            if index >= len(tasks):
                return
            do(tasks[index])

    workers = [_FORK.Process(target=work) for _ in range(min(jobs, len(tasks)))]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return not any(worker.exitcode for worker in workers)


def isolated(body: Callable[[Path], None], seconds: float) -> int | None:
    """The exit status of `body`, or None if it hung. It leaves no process behind.

    It is given a temporary folder. It and each process that it starts get `seconds` of CPU time,
    and not of wall time, so that a busy machine kills no mutant.
    """

    def run(scratch: str) -> None:
        os.setpgrp()
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        os.environ["TMPDIR"] = tempfile.tempdir = scratch
        resource.setrlimit(resource.RLIMIT_CPU, (int(seconds), int(seconds)))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        body(Path(scratch))
        os._exit(0)

    with tempfile.TemporaryDirectory(prefix="goldgate-", ignore_cleanup_errors=True) as scratch:
        process = _FORK.Process(target=run, args=[scratch])
        process.start()
        assert process.pid
        try:
            process.join(_WALL_SECONDS_PER_CPU_SECOND * seconds)
            return process.exitcode
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
