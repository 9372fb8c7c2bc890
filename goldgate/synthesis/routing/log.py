"""Follows nextpnr's log as it is written, for progress and for the cause of a failure."""

from __future__ import annotations

import re
from collections import deque
from typing import Protocol

from goldgate.errors import ToolError

_ARCS = re.compile(r"Info: Routing (\d+) arcs")
_BATCH = re.compile(r"Info: +(\d+) \|[\d ]+\|[\d ]+\| +(\d+)\|")  # arcs tried, and arcs left
# The router never gives up. It has stalled when it tries this many arcs, or each arc three times
# if that is more, with no new low in the number that are left.
_STALLED_TRIES = 200_000
# The static placer needs 100 to 600 iterations, but now and then it never converges.
_PLACER_ITERATION = re.compile(r"Info: iter=(\d+) steplen")
_STALLED_ITERATIONS = 1500
_SMALLER = "Choose smaller hardware or a larger device, or try another seed."


class PlacerStalledError(ToolError):
    """The placer does not converge. Another seed or another placer may."""


class RouteProgress(Protocol):
    """The part of `goldgate.report.progress.Progress` that a route uses."""

    def announce(self, description: str) -> None: ...
    def stage(self, description: str, total: float | None = None, unit: str = "") -> None: ...
    def advance(self, amount: float) -> None: ...


class NoProgress:
    """A `RouteProgress` that shows nothing."""

    def announce(self, description: str) -> None: ...
    def stage(self, description: str, total: float | None = None, unit: str = "") -> None: ...
    def advance(self, amount: float) -> None: ...


class LogReader:
    """Takes the lines of one run in order."""

    def __init__(self, top: str, progress: RouteProgress) -> None:
        self._top, self._progress = top, progress
        self._last_lines: deque[str] = deque(maxlen=10)
        self._errors: list[str] = []
        self._arcs = self._fewest_left = self._tries_at_fewest = 0

    def read(self, line: str) -> None:
        """Raises `ToolError` if the line shows that the route will be of no use."""
        self._last_lines.append(line.rstrip())
        if line.startswith("ERROR: "):
            self._errors.append(line.removeprefix("ERROR: ").strip())
        elif (step := _PLACER_ITERATION.match(line)) and int(step[1]) > _STALLED_ITERATIONS:
            raise PlacerStalledError(f"the placement of {self._top} does not converge. {_SMALLER}")
        elif arcs := _ARCS.match(line):
            self._arcs = self._fewest_left = int(arcs[1])
            self._progress.announce(f"Routing {self._top}")
            self._progress.stage(f"Routing {self._top}", self._arcs, "connections")
        elif batch := _BATCH.match(line):
            self._count(int(batch[1]), int(batch[2]))

    def failure(self, status: int) -> str:
        """Why nextpnr ended with this status."""
        errors = "\n".join(self._errors)
        if re.search(r"Unable to (place|find legal placement)|no BELs remaining", errors):
            return f"{self._top} does not fit: nextpnr could not place it. {_SMALLER}\n{errors}"
        if status < 0:
            return f"nextpnr was ended by signal {-status}. A full device takes 2 GB of memory."
        return f"nextpnr failed on {self._top}:\n{errors or chr(10).join(self._last_lines)}"

    def _count(self, tries: int, left: int) -> None:
        self._progress.advance(max(0, self._fewest_left - left))
        if left < self._fewest_left:
            self._fewest_left, self._tries_at_fewest = left, tries
        elif tries - self._tries_at_fewest > max(_STALLED_TRIES, 3 * self._arcs):
            raise ToolError(
                f"{self._top} does not route: it is too congested, and {self._fewest_left:,} of "
                f"its {self._arcs:,} connections find no wires. {_SMALLER}"
            )
