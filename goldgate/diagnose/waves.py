"""Reads recorded waves: stalled handshakes, states, and the AXI transactions."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pywellen
from numpy.typing import NDArray

from goldgate.sim.harness import PERIOD_NS, bursts_in_flight
from goldgate.sim.ports import Channel, find_channels, find_handshakes
from goldgate.tools.clock_names import domain_of, find_clocks, find_resets
from goldgate.tools.sources import Design

from .declarations import Declarations

PERIOD_PS = 1000 * PERIOD_NS
_STALL_CYCLES = 32  # a handshake that waits for less is taken to be working
_WIDEST_STATE = {"state": 8, "phase": 4, "busy": 1, "running": 1}  # wider ones hold data
_NODE_CLOCK = re.compile(r"(ring_harness\.[^.]+\.node)\.clk")
_SIDEBAND = ("dest", "prot", "lock", "cache", "qos", "region")


class Waves:
    """`signals` are by full name. `top` is the scope whose ports matter. Times are in ps.

    `channels` are the top's handshakes, and `clock_of` has the clock of each port. Both come from
    the signals' names unless they are set.
    """

    def __init__(
        self, path: Path, top: str, design: Design | None = None, period_ps: int = PERIOD_PS
    ) -> None:
        self.path, self.period_ps = path, period_ps
        self._declarations = Declarations(design)
        self._file = pywellen.Waveform(str(path))
        self.signals: dict[str, Any] = {var.full_name: var for var in self._file.all_vars()}
        if any("." not in name for name in self.signals):  # GHDL leaves out the top's scope
            self.signals = {f"{top}.{name}": var for name, var in self.signals.items()}
        self.top = top
        self.systems: tuple[str, ...] = (f"{self.top}.",)  # the scopes to search
        self.clock_of: Mapping[str, str] = {}
        scale = self._file.timescale
        self._tick_ps = scale.factor * Fraction(10) ** (scale.unit.to_exponent() + 12)

    @classmethod
    def of_harness(cls, path: Path, design: Design | None = None, board: int = 0) -> Waves:
        """The top is the design in a `Session`, or one of the nodes in a `RingSession`."""
        waves = cls(path, "harness.dut", design)
        if nodes := sorted(
            found[1] for found in map(_NODE_CLOCK.fullmatch, waves.signals) if found
        ):
            waves.top, waves.systems = nodes[board], tuple(f"{node}." for node in nodes)
        return waves

    @cached_property
    def channels(self) -> list[Channel]:
        """The AXI channels that the names in the top's scope show."""
        return [each for each in find_channels(self.names_in(self.top)) if each.name and each.ready]

    @property
    def clocks_and_resets(self) -> list[str]:
        """Those of the top, by their names within it."""
        bits = [
            name for name in self.names_in(self.top) if self.signals[self.at(name)].bitwidth == 1
        ]
        return [*dict.fromkeys([*self.clock_of.values(), *find_clocks(bits), *find_resets(bits)])]

    def at(self, name: str) -> str:
        """The full name of one of the top's signals."""
        full, in_vhdl = f"{self.top}.{name}", f"{self.top}.{name.lower()}"
        return in_vhdl if full not in self.signals and in_vhdl in self.signals else full

    def names_in(self, scope: str) -> list[str]:
        """The signals directly inside a scope."""
        split = (name.rpartition(".") for name in self.signals)
        return [name for parent, _, name in split if parent == scope]

    def signals_of(self, scope: str, first: Sequence[str] = ()) -> list[str]:
        """The full names of a block's signals, starting with those that `first` names."""
        names = self.names_in(scope)
        ordered = dict.fromkeys([*(name for name in first if name in names), *names])
        kept = (f"{scope}.{name}" for name in ordered if not name.startswith("unused"))
        return [name for name in kept if self.signals[name].var_type != "Parameter"]

    def ticks(self, time: int) -> int:
        """A time in the file's own unit."""
        return int(time / self._tick_ps)

    def value(self, name: str, time: int) -> int | str | None:
        """A number, a string of bits if any is X, or None before the recording began."""
        value: int | str | None = self.signals[name].signal.value_at(self.ticks(time))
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

    def handshakes(self) -> list[tuple[str, str]]:
        """The full names of each valid and its ready, in every scope."""
        scopes: dict[str, list[str]] = defaultdict(list)
        for full_name in self.signals:
            if full_name.startswith(self.systems):
                scope, _, name = full_name.rpartition(".")
                scopes[scope].append(name)
        pairs = [
            (f"{scope}.{valid}", f"{scope}.{ready}")
            for scope, names in scopes.items()
            for valid, ready in find_handshakes(names).items()
        ]
        return [(v, r) for v, r in pairs if self.signals[v].bitwidth == self.signals[r].bitwidth]

    def stalled(self, cycle: int) -> list[tuple[str, str]]:
        """Every valid that has long been without its ready, with that ready."""
        last = max(cycle, 1)
        times = [c * self.period_ps for c in range(last, max(last - _STALL_CYCLES, 0), -1)]

        def waits(pair: tuple[str, str], time: int) -> bool:
            valid, ready = (self.value(name, time) for name in pair)
            return isinstance(valid, int) and isinstance(ready, int) and bool(valid & ~ready)

        return [pair for pair in self.handshakes() if all(waits(pair, time) for time in times)]

    def standstill(self, cycle: int) -> dict[str, Any]:
        """The stalled valids, every state and the bursts in flight."""
        time, alone = max(cycle, 1) * self.period_ps, len(self.systems) == 1
        scope = self.systems[0] if alone else f"{self.top.partition('.')[0]}."
        memories = [name for name in self.signals if name.endswith(".memory.in_flight")]
        return {
            "stalled": [valid.removeprefix(scope) for valid, _ in self.stalled(cycle)],
            "states": {n.removeprefix(scope): self._state(n, time) for n in self.states()},
            "in_flight": [
                line if len(memories) == 1 else f"{name.split('.')[1]}: {line}"
                for name in memories
                if isinstance(counts := self.value(name, time), int)
                for line in bursts_in_flight(counts)
            ],
        }

    def axi_log(self) -> str:
        """A line for each transfer on the top's ports, in order of time."""
        lines = []
        for channel in self.channels:
            if not all(self.at(name) in self.signals for name in channel.signals):
                continue
            edges = self._rising_edges(channel.port)
            moved = np.ones(len(edges), np.bool_)
            for name in filter(None, (channel.valid, channel.ready)):
                moved &= self._high(self.at(name), edges - 1)
            fields = {f: n for f, n in channel.fields.items() if f not in _SIDEBAND}
            signals = {field: self.signals[self.at(name)].signal for field, name in fields.items()}
            for edge in edges[moved].tolist():
                values = (f"{field}={_hex(s.value_at(edge - 1))}" for field, s in signals.items())
                text = f"{channel.port} {channel.name.upper():2} {' '.join(values)}"
                lines.append((int(edge * self._tick_ps), text))
        return "".join(
            f"{time // 1000:>10} ns  cycle {time // self.period_ps:>8}  {line}\n"
            for time, line in sorted(lines)
        )

    def around(self, cycle: int, before: int = 14, after: int = 5) -> dict[str, list[Any]]:
        """The cycles around one, for the top's channels whose valid was high then."""
        cycles = range(max(cycle - before, 0), cycle + after + 1)

        def row(name: str) -> list[Any]:
            return [self.value(self.at(name), c * self.period_ps) for c in cycles]

        rows: dict[str, list[Any]] = {"cycle": list(cycles)}
        for channel in self.channels:
            if 1 in row(channel.valid):
                rows |= {name: row(name) for name in channel.only("addr", "data", "last").signals}
        return rows

    def result_leaving(self, cycle: int) -> str | None:
        """The data signal of the one channel on which the top sends a beat in this cycle."""
        time = cycle * self.period_ps
        moving = [
            self.at(channel.fields["data"])
            for channel in self.channels
            if carries_results(channel)
            and {self.value(self.at(name), time) for name in channel.only().signals} == {1}
        ]
        return moving[0] if len(moving) == 1 else None

    def _rising_edges(self, port: str) -> NDArray[np.int64]:
        """Those of a port's clock, in the file's unit of time."""
        clock = self.clock_of.get(port)
        if clock is None:
            clocks = find_clocks(self.clocks_and_resets)
            clock = domain_of(port, clocks, ())[0] or next(iter(clocks), "")
        changes = self.signals[self.at(clock)].signal if self.at(clock) in self.signals else []
        return np.array([time for time, level in changes if level == 1][1:], np.int64)

    def _high(self, name: str, times: NDArray[np.int64]) -> NDArray[np.bool_]:
        changes = [(-1, 0), *self.signals[name].signal]
        levels = np.array([level == 1 for _, level in changes])
        return levels[np.searchsorted([time for time, _ in changes], times, "right") - 1]

    def _state(self, name: str, time: int) -> str:
        value, enum = self.value(name, time), self.signals[name].enum_type
        names = {int(bits, 2): label for bits, label in enum[1]} if enum else {}
        return str(names.get(value, value)) if isinstance(value, int) else str(value)


def carries_results(channel: Channel) -> bool:
    """Whether it is the data that leaves on a master port."""
    return channel.port.startswith("m") and channel.name in ("w", "t") and "data" in channel.fields


def _hex(value: int | str | None) -> str:
    return f"{value:#x}" if isinstance(value, int) else "X"
