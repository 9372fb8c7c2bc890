"""A small event loop for the estimate: processes that wait on time, on each other, or on flows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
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
    """Run until `main` ends, which the `others` never do.

    `set_rates` also says for how many cycles at most the rates hold.
    """
    processes = [main, *others]
    waits: list[Wait] = [lambda: True for _ in processes]
    while True:
        # The processes take turns, until every other has had one since the last that moved.
        last_turn = len(processes) - 1
        for index in cycle(range(len(processes))):
            wait = waits[index]
            while wait[0].level >= wait[1] - SLACK if isinstance(wait, tuple) else wait():
                if (following := next(processes[index], None)) is None:
                    return
                wait = waits[index] = following
                last_turn = (index - 1) % len(processes)
            if index == last_turn:
                break
        cycles = set_rates()
        for wait in waits:
            if isinstance(wait, tuple) and (flow := wait[0]).rate:
                needed = (wait[1] - flow.level) / flow.rate
                cycles = needed if needed < cycles else cycles
        assert cycles < inf, "the program's waits can never be met"
        for flow in flows:
            flow.level += flow.rate * cycles
