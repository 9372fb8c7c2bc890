"""Reads recorded waves: stalled handshakes, states, and the AXI transactions."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np
import pywellen
from numpy.typing import NDArray

from goldgate.sim.harness import PERIOD_NS, bursts_in_flight
from goldgate.sim.ports import axi_channels
from goldgate.tools.sources import Design

from .declarations import Declarations

PERIOD_PS = 1000 * PERIOD_NS
_GIVING_UP_CYCLES = 64  # a watchdog in the hardware clears its stalls before it interrupts
_STALL_CYCLES = 32  # a handshake that waits for less is taken to be working
_HANDSHAKE = ("valid", "ready")
_WIDEST_STATE = {"state": 8, "phase": 4, "busy": 1, "running": 1}  # wider ones hold data
_NODE_CLOCK = re.compile(r"(ring_harness\.[^.]+\.node)\.clk")


class Waves:
    """`signals` are by full name. `top` is the scope whose ports matter."""

    def __init__(self, path: Path, top: str, design: Design | None = None) -> None:
        self.path, self.top = path, top
        self.systems: tuple[str, ...] = (f"{top}.",)  # the scopes to search
        self._declarations = Declarations(design)
        self._file = pywellen.Waveform(str(path))
        self.signals: dict[str, Any] = {var.full_name: var for var in self._file.all_vars()}

    @classmethod
    def of_harness(cls, path: Path, design: Design | None = None, board: int = 0) -> Waves:
        """The top is the design in a `Session`, or one of the nodes in a `RingSession`."""
        waves = cls(path, "harness.dut", design)
        if nodes := sorted(
            found[1] for found in map(_NODE_CLOCK.fullmatch, waves.signals) if found
        ):
            waves.top, waves.systems = nodes[board], tuple(f"{node}." for node in nodes)
        return waves

    def names_in(self, scope: str) -> list[str]:
        split = (name.rpartition(".") for name in self.signals)
        return [name for parent, _, name in split if parent == scope]

    def value(self, name: str, time: int) -> int | str | None:
        """A number, a string of bits if any is X, or None before the recording began."""
        value: int | str | None = self.signals[name].signal.value_at(time)
        return value

    def states(self) -> list[str]:
        """State registers and busy flags, and every register of a sequencer."""
        sequences = self._declarations.sequencers_registers()
        return [
            name
            for name, var in self.signals.items()
            if name.startswith(self.systems)
            and var.is_bit_vector
            and (
                var.bitwidth <= _WIDEST_STATE.get(var.name, 0)
                or (var.enum_type and "state" in var.enum_type[0])
                or sequences(name)
            )
        ]

    def numbers(self) -> list[str]:
        """Those that are declared signed."""
        signed = self._declarations.signed()
        return [
            name
            for name, var in self.signals.items()
            if name.startswith(self.systems) and (var.bitwidth or 0) > 1 and signed(name)
        ]

    def handshakes(self) -> list[str]:
        """What comes before `valid` and `ready` in the names of each pair."""
        stems = [name.removesuffix("valid") for name in self.signals if name.endswith("valid")]
        return [
            stem
            for stem in stems
            if stem.startswith(self.systems)
            and f"{stem}ready" in self.signals
            and self.signals[f"{stem}valid"].bitwidth == self.signals[f"{stem}ready"].bitwidth
        ]

    def standstill(self, cycle: int) -> dict[str, Any]:
        """Every valid without its ready, every state and the bursts, shortly before `cycle`."""
        last = max(cycle - _GIVING_UP_CYCLES, 1)
        times = [c * PERIOD_PS for c in range(last, max(last - _STALL_CYCLES, 0), -1)]
        alone = len(self.systems) == 1
        scope = self.systems[0] if alone else f"{self.top.partition('.')[0]}."

        def waits(stem: str, time: int) -> bool:
            valid, ready = (self.value(stem + end, time) for end in _HANDSHAKE)
            return isinstance(valid, int) and isinstance(ready, int) and bool(valid & ~ready)

        stalled = [stem for stem in self.handshakes() if all(waits(stem, t) for t in times)]
        memories = [name for name in self.signals if name.endswith(".memory.in_flight")]
        return {
            "stalled": [f"{stem}valid".removeprefix(scope) for stem in stalled],
            "states": {n.removeprefix(scope): self._state(n, times[0]) for n in self.states()},
            "in_flight": [
                line if len(memories) == 1 else f"{name.split('.')[1]}: {line}"
                for name in memories
                if isinstance(counts := self.value(name, times[0]), int)
                for line in bursts_in_flight(counts)
            ],
        }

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
