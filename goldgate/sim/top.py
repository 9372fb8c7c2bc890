"""The top of the design as a cocotb test sees it: its signals, clocks, resets and handshakes."""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import cocotb
from cocotb.handle import Immediate, LogicArrayObject, LogicObject, PackedObject
from cocotb.simtime import convert

from goldgate.tools import clock_names

from .ports import Channel, axi_channels, find_channels

BENCH_VARIABLE = "GOLDGATE_BENCH"  # names a JSON file in which `bench` describes the run

# Whether each is all ones if nothing drives it. Every byte then counts.
_SIDEBANDS = {"keep": True, "strb": True, "last": False, "user": False, "id": False, "dest": False}

Signal = Any  # a cocotb handle, or its name
Signals = Signal | Collection[Signal]


class SetupError(ValueError):
    """The names of the design do not tell what to drive or watch. The message gives the option."""


@functools.cache
def bench_facts() -> dict[str, Any]:
    """What `bench` has passed to the simulator. It is empty under any other runner."""
    path = os.environ.get(BENCH_VARIABLE)
    return json.loads(Path(path).read_text()) if path else {}


class Top:
    """`directions` has the top's ports. It is empty if the runner did not say which they are."""

    def __init__(self, dut: Any) -> None:
        self.name: str = dut._name
        kinds = (LogicObject, LogicArrayObject, PackedObject)
        self.signals: dict[str, Any] = {
            name: handle
            for name, handle in dut._items()
            if isinstance(handle, kinds) and not handle.is_const
        }
        ports = bench_facts().get("directions", {}) if dut is cocotb.top else {}
        self.directions: dict[str, str] = {
            name: direction
            for name in self.signals
            if (direction := ports.get(name) or ports.get(f"vhdl:{name.lower()}"))
        }
        self.period_ns = 10.0  # of the first clock, which counts the cycles
        self.named_channels: list[Channel] = []  # those that a test gave in `ports=`
        self._channels: dict[bool, list[Channel]] = {}
        self.use()

    def use(
        self,
        clk: Signals = None,
        rst: Signals = None,
        active_low: bool | Signals = None,
        domains: Mapping[str, Signals] | None = None,
    ) -> None:
        """Take these clocks and resets, and find by name those that are not given."""
        inputs = [
            name
            for name, signal in self.signals.items()
            if (not self.directions or self.directions.get(name) == "input") and len(signal) == 1
        ]
        self.clocks = clock_names.find_clocks(inputs) if clk is None else self.names(clk)
        if rst is None:
            self.resets = clock_names.find_resets(inputs)
        else:
            self.resets = {name: clock_names.is_active_low(name) for name in self.names(rst)}
        if isinstance(active_low, bool):
            self.resets = dict.fromkeys(self.resets, active_low)
        elif active_low is not None:
            self.resets = dict.fromkeys(self.resets, False)
            self.resets |= dict.fromkeys(self.names(active_low), True)
        self.domains = {port.lower(): self.names(given) for port, given in (domains or {}).items()}

    def names(self, given: Any) -> list[str]:
        """The names of one signal or several, given as handles or as names in any letter case."""
        if given is False:
            return []
        if isinstance(given, list | tuple | set):
            return [name for each in given for name in self.names(each)]
        if not isinstance(given, str):  # it may be below the top, or one bit of a vector
            own = (name for name, signal in self.signals.items() if signal is given)
            name = next(own, given._path)
            self.signals[name] = given
            return [name]
        for name in (given, *self.signals):
            if name in self.signals and name.lower() == given.lower():
                return [name]
        raise SetupError(f"{self.name} has no signal named {given}")

    def domain(self, port: str) -> tuple[str, dict[str, bool]]:
        """The clock of a port, and its resets with whether each is active low."""
        clock, resets = clock_names.domain_of(port, self.clocks, self.resets)
        if given := self.domains.get(port.lower()):
            clock, resets = (
                given[0],
                given[1:] or clock_names.resets_of(port, given[0], self.resets),
            )
        if not self.clocks:
            raise SetupError(f'found no clock in {self.name}: name it, as in clk="tick"')
        if clock is None:
            raise SetupError(
                f"cannot tell which of {', '.join(self.clocks)} is the clock of {port}: "
                f'say so, as in domains={{"{port}": "{self.clocks[0]}"}}'
            )
        return clock, {
            name: self.resets.get(name, clock_names.is_active_low(name)) for name in resets
        }

    def clock_of(self, valid: Signal) -> str:
        """The clock of the port that has this valid."""
        name = self.names(valid)[0]
        ports = (
            each.port for each in [*self.named_channels, *self.channels()] if each.valid == name
        )
        return self.domain(next(ports, name))[0]

    def channels(self, internal: bool = False) -> list[Channel]:
        """The handshakes among the ports, and with `internal` also the AXI buses inside the top."""
        if internal not in self._channels:
            self._channels[internal] = self._find_channels(internal)
        return self._channels[internal]

    def _find_channels(self, internal: bool) -> list[Channel]:
        found = find_channels(self.directions or self.signals, self.directions)
        if not self.directions and any(channel.name for channel in found):
            found = [channel for channel in found if channel.name]  # the others may be internal
        if internal:
            known = {channel.valid for channel in found}
            found += [each for each in axi_channels(self.signals) if each.valid not in known]
        return [
            channel
            for channel in found
            if len(self.signals[channel.valid]) == len(self.signals[channel.ready or channel.valid])
        ]

    def idle_inputs(self) -> list[tuple[Any, int]]:
        """Each valid, ready and stream sideband that is an input, with its value when undriven."""
        high: dict[str | None, bool] = {}
        for channel in [*self.channels(), *self.named_channels]:
            high |= dict.fromkeys((channel.valid, channel.ready), False)
            if channel.name in ("t", ""):
                high |= {channel.fields.get(field): on for field, on in _SIDEBANDS.items()}
        return [
            (self.signals[name], 2 ** len(self.signals[name]) - 1 if on else 0)
            for name, on in high.items()
            if name and self.directions.get(name) == "input"
        ]

    def reader(self, name: str) -> Callable[[], str]:
        """A function that gives a signal's bits, several times as fast as `str(signal.value)`."""
        read: Callable[[], str] = self.signals[name]._handle.get_signal_val_binstr
        return read


@functools.cache
def top_of(dut: Any) -> Top:
    """The one `Top` of this handle."""
    return Top(dut)


def write_notes(notes: Mapping[str, Any]) -> None:
    """Leave `bench` what it needs to explain a failure, in place of any earlier notes."""
    if path := bench_facts().get("notes"):
        Path(path).write_text(json.dumps({**notes, "step_ns": convert(1, "step", to="ns")}))


def before_tests() -> None:
    """Runs before the first test. On Verilator, an undriven valid would otherwise be random."""
    write_notes({})
    if os.environ["SIM"] == "verilator":
        for signal, value in top_of(cocotb.top).idle_inputs():
            signal.set(Immediate(value))
