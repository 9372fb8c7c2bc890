"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

from __future__ import annotations

import sys
import threading
import time
from typing import Self

from rich import progress
from rich.console import Console

_LOG_SECONDS = 20


class Progress:
    """One stage at a time.

        with Progress() as progress:
            progress.stage("Simulating", total=expected_cycles)
            progress.advance(cycles)

    Nothing of it stays on a terminal afterwards.
    """

    def __init__(self) -> None:
        console = Console(stderr=True)
        self._live = console.is_terminal or console.is_jupyter
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TextColumn("{task.fields[rate]}"),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            console=console,
            transient=True,
            disable=not self._live,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("", total=None, rate="", visible=False)
        self._lock = threading.Lock()
        self._unit = ""
        self._logged = time.monotonic()

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._bar.stop()

    def stage(self, description: str, total: float | None = None, unit: str = "cycles") -> None:
        """Begin a new bar, in place of the last. With no `unit` it shows no rate."""
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(description, total=total, rate="")
        self._unit, self._logged = unit, time.monotonic()

    def announce(self, description: str) -> None:
        """A long stage with no measure of its own, which a log should show too."""
        self.stage(description)
        if not self._live:
            print(description, file=sys.stderr, flush=True)

    def advance(self, amount: float) -> None:
        """Count `amount` more units as done. Any thread may call this."""
        with self._lock:
            task = self._bar.tasks[0]
            rate = f"{task.speed:,.0f} {self._unit}/s" if task.speed and self._unit else ""
            total = task.total and max(task.total, task.completed + amount + 1)
            self._bar.update(self._task, advance=amount, total=total, rate=rate)
            if not self._live and time.monotonic() - self._logged > _LOG_SECONDS:
                self._logged = time.monotonic()
                left = task.time_remaining and f"about {task.time_remaining:.0f} s left"
                parts = f"{task.description}: {task.percentage:.0f}%", rate, left
                print(", ".join(part for part in parts if part), file=sys.stderr, flush=True)
