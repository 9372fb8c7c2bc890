"""Reads what gg_array_tracer.sv writes: what each unit of the simulated RTL did, and when."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from goldgate.engines.registers.array_isa import Opcode
from goldgate.golden.graph import Wide

from .machine import wrap

PLUSARG, FILE = "+array_trace", "array_trace.txt"
UNKNOWN = 1 << 62  # stands for a number with X bits

_DIGITS = np.full(256, -1)
_DIGITS[list(b"0123456789abcdef")] = np.arange(16)


def numbers(words: Iterable[str], bits: int) -> Wide:
    """The signed numbers in hexadecimal words, from the low end of each."""
    text = "".join(word[::-1] for word in words).encode()
    digits = _DIGITS[np.frombuffer(text, np.uint8)].reshape(-1, bits // 4)
    values = wrap(digits @ (1 << np.arange(0, bits, 4)), bits)
    return np.where((digits < 0).any(axis=1), UNKNOWN, values)


@dataclass
class Effect:
    """What a unit did for one instruction: the words of each event, and the cycles that it took."""

    events: list[list[str]] = field(default_factory=list)
    cycles: range = range(0)


class Trace:
    """Hands out each unit's effects in order, and reads no further than it must."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._open: dict[str, Effect] = defaultdict(Effect)
        self._finished: dict[str, deque[Effect]] = defaultdict(deque)
        self._sums: deque[str] = deque()

    def next_effect(self, opcode: Opcode) -> Effect | None:
        """That of the unit's next instruction, or None if the RTL never finished it."""
        finished = self._finished[opcode.name.lower()]
        while not finished and self._read():
            pass
        return finished.popleft() if finished else None

    def next_sums(self, entries: int) -> list[str]:
        """The next entries that the vector unit took from the matrix unit, as far as it did."""
        while len(self._sums) < entries and self._read():
            pass
        return [self._sums.popleft() for _ in range(min(entries, len(self._sums)))]

    def _read(self) -> bool:
        if not (line := next(self._lines, "")).endswith("\n"):
            return False
        cycle, unit, *words = line.split()
        if unit == "sums":
            self._sums.extend(words)
            return True
        effect = self._open[unit]
        effect.cycles = range(effect.cycles.start if effect.cycles else int(cycle), int(cycle) + 1)
        if words == ["done"]:
            self._finished[unit].append(self._open.pop(unit))
        else:
            effect.events.append(words)
        return True
