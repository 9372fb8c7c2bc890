"""A small event loop for the estimate: processes that wait on time, on each other, or on flows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import inf

SLACK = 1e-6


@dataclass(slots=True)
class Flow:
    """A quantity that grows at `rate` for each cycle."""

    level: float = 0
    rate: float = 0


Wait = tuple[Flow, float] | Callable[[], object]  # until a flow has a level, or something holds
Process = Iterator[Wait]


def run(
    main: Process, others: Sequence[Process], flows: Sequence[Flow], set_rates: Callable[[], float]
) -> None:
    """Run until `main` ends. `set_rates` also says for how many cycles at most they hold."""
    waits: dict[Process, Wait] = {process: lambda: True for process in (main, *others)}
    while main in waits:
        moved = False
        for process, wait in list(waits.items()):
            while wait[0].level >= wait[1] - SLACK if isinstance(wait, tuple) else wait():
                moved = True
                if (following := next(process, None)) is None:
                    del waits[process]
                    break
                wait = waits[process] = following
        if not moved:
            cycles = set_rates()
            for wait in waits.values():
                if isinstance(wait, tuple) and wait[0].rate:
                    cycles = min(cycles, (wait[1] - wait[0].level) / wait[0].rate)
            assert cycles < inf, "the program's waits can never be met"
            for flow in flows:
                flow.level += flow.rate * cycles
