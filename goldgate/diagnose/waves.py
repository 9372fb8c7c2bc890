"""Reads recorded waves: stalled handshakes, states, and the AXI transactions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pywellen
from numpy.typing import NDArray

from goldgate.sim.harness import PERIOD_NS
from goldgate.sim.ports import axi_channels

PERIOD_PS = 1000 * PERIOD_NS
_GIVING_UP_CYCLES = 64  # a watchdog in the hardware clears its stalls before it interrupts
_HANDSHAKE = ("valid", "ready")
_STATE = re.compile(r"state|phase|busy|running")


class Waves:
    """`signals` are by full name.

    `top` is the scope whose ports matter. `systems` are those to search, if there are several.
    """

    def __init__(self, path: Path, top: str, systems: Sequence[str] = ()) -> None:
        self.path, self.top = path, top
        self.systems = tuple(f"{scope}." for scope in systems or [top])
        self._file = pywellen.Waveform(str(path))
        self.signals: dict[str, Any] = {var.full_name: var for var in self._file.all_vars()}

    @classmethod
    def of_harness(cls, path: Path, board: int = 0) -> Waves:
        """The top is the design in a `Session`, or one of the nodes in a `RingSession`."""
        waves = cls(path, "harness.dut")
        clocks = (name for name in waves.signals if re.fullmatch(r"[^.]+\.[^.]+\.node\.clk", name))
        nodes = sorted(name.removesuffix(".clk") for name in clocks if name.startswith("ring_"))
        return cls(path, nodes[board], nodes) if nodes else waves

    def names_in(self, scope: str) -> list[str]:
        split = (name.rpartition(".") for name in self.signals)
        return [name for parent, _, name in split if parent == scope]

    def value(self, name: str, time: int) -> int | str | None:
        """A number, a string of bits if any is X, or None before the recording began."""
        value: int | str | None = self.signals[name].signal.value_at(time)
        return value

    def states(self) -> list[str]:
        return [
            name
            for name, var in self.signals.items()
            if name.startswith(self.systems)
            and (_STATE.fullmatch(var.name) or (var.enum_type and "state" in var.enum_type[0]))
        ]

    def handshakes(self) -> list[str]:
        """What comes before `valid` and `ready` in the names of each pair."""
        stems = [name.removesuffix("valid") for name in self.signals if name.endswith("valid")]
        return [
            stem
            for stem in stems
            if stem.startswith(self.systems)
            and f"{stem}ready" in self.signals
            and self.signals[f"{stem}valid"].bitwidth == 1
        ]

    def standstill(self, cycle: int) -> dict[str, Any]:
        """Every valid without its ready and every state register, shortly before `cycle`."""
        time = max(cycle - _GIVING_UP_CYCLES, 1) * PERIOD_PS
        scope = self.systems[0] if len(self.systems) == 1 else f"{self.top.partition('.')[0]}."
        stalled = [
            f"{stem}valid".removeprefix(scope)
            for stem in self.handshakes()
            if (self.value(f"{stem}valid", time), self.value(f"{stem}ready", time)) == (1, 0)
        ]
        states = {name.removeprefix(scope): self._state(name, time) for name in self.states()}
        return {"stalled": stalled, "states": states}

    def axi_log(self) -> str:
        """A line for each transfer on the top's AXI ports, in order of time."""
        if f"{self.top}.clk" not in self.signals:
            return ""
        clock = self.signals[f"{self.top}.clk"].signal
        edges = np.array([time for time, level in clock if level == 1][1:], np.int64)
        lines = []
        for (port, channel), fields in axi_channels(self.names_in(self.top)).items():
            stem = f"{self.top}.{port}_{channel}"
            moved = self._high(f"{stem}valid", edges - 1) & self._high(f"{stem}ready", edges - 1)
            signals = {field: self.signals[stem + field].signal for field in fields}
            for edge in edges[moved].tolist():
                values = (f"{field}={_hex(s.value_at(edge - 1))}" for field, s in signals.items())
                lines.append((edge, f"{port} {channel.upper():2} {' '.join(values)}"))
        return "".join(
            f"{edge // 1000:>10} ns  cycle {edge // PERIOD_PS:>8}  {line}\n"
            for edge, line in sorted(lines)
        )

    def around(self, cycle: int, before: int = 14, after: int = 5) -> dict[str, list[Any]]:
        """The cycles around one, for the top's channels that were offered anything then."""
        cycles = range(max(cycle - before, 0), cycle + after + 1)

        def row(name: str) -> list[Any]:
            return [self.value(f"{self.top}.{name}", c * PERIOD_PS) for c in cycles]

        rows: dict[str, list[Any]] = {"cycle": list(cycles)}
        for (port, channel), fields in axi_channels(self.names_in(self.top)).items():
            if 1 in row(f"{port}_{channel}valid"):
                shown = ["valid", "ready", *(f for f in fields if f in ("addr", "data", "last"))]
                rows |= {f"{port}_{channel}{f}": row(f"{port}_{channel}{f}") for f in shown}
        return rows

    def result_leaving(self, cycle: int) -> str | None:
        """The data signal of the one channel on which the top sends a beat in this cycle."""
        stems = [
            f"{self.top}.{port}_{channel}"
            for port, channel in axi_channels(self.names_in(self.top))
            if port.startswith("m") and channel in ("w", "t")
        ]
        time = cycle * PERIOD_PS
        moving = [s for s in stems if {self.value(s + end, time) for end in _HANDSHAKE} == {1}]
        return f"{moving[0]}data" if len(moving) == 1 else None

    def _high(self, name: str, times: NDArray[np.int64]) -> NDArray[np.bool_]:
        changes = [(-1, 0), *self.signals[name].signal]
        levels = np.array([level == 1 for _, level in changes])
        return levels[np.searchsorted([time for time, _ in changes], times, "right") - 1]

    def _state(self, name: str, time: int) -> str:
        value, enum = self.value(name, time), self.signals[name].enum_type
        names = {int(bits, 2): label for bits, label in enum[1]} if enum else {}
        return str(names.get(value, value)) if isinstance(value, int) else str(value)


def _hex(value: int | str | None) -> str:
    return f"{value:#x}" if isinstance(value, int) else "X"
