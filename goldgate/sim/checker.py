"""Checks a top's AXI4, AXI-Lite, AXI-Stream and valid/ready ports inside a cocotb test."""

from __future__ import annotations

import json
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any

import cocotb
from cocotb import _test_manager
from cocotb.simtime import get_sim_time
from cocotb.triggers import RisingEdge, SimTimeoutError, Timer

from .ports import Channel, group, is_valid
from .rules import RULES, Handshake, Payload, Rule, Transactions
from .top import SetupError, Signal, Signals, Top, bench_facts, top_of

_log = logging.getLogger("cocotb.goldgate")
_log.setLevel(logging.INFO)

_STALL_CYCLES = 8  # a handshake that has waited for less is taken to be working
_SUPERVISION_NS = 10_000
_RESPONSES_FIRST = ("b", "r")  # a response may not come in the same cycle as its request


class ProtocolError(AssertionError):
    """A port broke a rule, or the checker had no chance to tell."""

    def __init__(self, port: str, message: str) -> None:
        super().__init__(f"{port}: {message}, at {get_sim_time('ns'):.0f} ns")


def watch_ports(
    dut: Any,
    clk: Signals = None,
    rst: Signals = None,
    waived: Mapping[str, Rule | Collection[Rule]] | None = None,
    cycles: int | None = None,
    *,
    active_low: bool | Signals = None,
    domains: Mapping[str, Signals] | None = None,
    **choice: Any,
) -> Checker:
    """Fail the running test when a port of `dut` breaks a rule. This drives nothing.

    It is for a test with its own clock and reset, and takes the options of `goldgate.verify.start`.
    """
    top = top_of(dut)
    top.use(clk, rst, active_low, domains)
    checker = Checker(top, choose_channels(top, **choice), waived)
    checker.watch(cycles)
    checker.hand_over()
    return checker


def choose_channels(
    top: Top,
    ports: Mapping[str, Mapping[str, Signal]] | None = None,
    ignore: Collection[str] = (),
    internal: bool = False,
) -> list[Channel]:
    """The channels that the names show and those given in `ports`, less what `ignore` names."""
    given = [_named_channel(top, port, signals) for port, signals in (ports or {}).items()]
    top.named_channels = given
    taken = {channel.valid for channel in given}
    found = [channel for channel in top.channels(internal) if channel.valid not in taken] + given
    ignored = {name.lower() for name in ([ignore] if isinstance(ignore, str) else ignore)}
    known = {name.lower() for channel in found for name in (channel.port, *channel.signals)}
    if unknown := ignored - known - {name.lower() for name in top.signals}:
        raise SetupError(f"ignore= names {min(unknown)}, which is no port or signal of {top.name}")
    channels = [
        replace(each, fields={f: n for f, n in each.fields.items() if n.lower() not in ignored})
        for each in found
        if not ignored & {each.port.lower(), each.valid.lower()}
    ]
    paired = {channel.valid for channel in found}
    lone = [
        n for n in top.directions if is_valid(n) and n not in paired and n.lower() not in ignored
    ]
    if not channels:
        raise SetupError(
            f"the protocol checker found no port to watch in {top.name}"
            + (f" (there is no ready for {', '.join(lone)})" if lone else "")
            + '. Name the signals, as in ports={"in": {"valid": "push", "ready": "room", "data": '
            '"word"}}, or say start(dut, watch=False) if the block has no handshake'
        )
    if lone:
        _log.info("Not watched, because no ready goes with it: %s", ", ".join(lone))
    return channels


def _named_channel(top: Top, port: str, signals: Mapping[str, Signal]) -> Channel:
    names = {role: top.names(signal)[0] for role, signal in signals.items()}
    if "valid" not in names:
        raise SetupError(f'the port {port} in ports= needs a "valid"')
    return Channel(port, "", names.pop("valid"), names.pop("ready", None), names)


class Checker:
    """Watches channels from `watch` until the test ends, and then says what it saw."""

    _first_failure_is_noted = False

    def __init__(
        self,
        top: Top,
        channels: Collection[Channel],
        waived: Mapping[str, Rule | Collection[Rule]] | None = None,
        period_ns: float | None = None,
    ) -> None:
        self._top, self._period_ns = top, period_ns
        self._domains: dict[tuple[str, tuple[str, ...]], ClockDomain] = {}
        self._monitors: list[ChannelMonitor] = []
        self._transactions: dict[str, Transactions] = {}
        self._clock_of: dict[str, str] = {}
        self.interfaces = group(channels)
        waivers = _waivers(waived or {}, [interface.name for interface in self.interfaces])
        for interface in self.interfaces:
            clock, resets = top.domain(interface.name)
            domain = self._domains.setdefault((clock, (*resets,)), ClockDomain(top, clock, resets))
            self._clock_of[interface.name] = clock
            ordered = sorted(interface.channels, key=lambda each: each.name not in _RESPONSES_FIRST)
            monitors = [ChannelMonitor(top, c, waivers[c.port.lower()]) for c in ordered]
            if interface.kind in ("AXI4", "AXI-Lite"):
                self._follow_transactions(monitors)
            domain.monitors += monitors
            self._monitors += monitors
            payload = [name for c in ordered if not c.name for name in c.fields.values()]
            _log.info(
                "Watching %s (%s%s) on %s, %s",
                interface.name or "the port with no prefix",
                interface.kind,
                f" with {', '.join(payload)}" if payload else "",
                clock,
                f"reset by {describe_resets(resets)}" if resets else "with no reset",
            )
        cocotb.start_soon(self._supervise())

    @property
    def transfers(self) -> dict[str, int]:
        """How many transfers each channel has made, by a name such as `s_axis_t`."""
        return {monitor.channel.label: monitor.transfers for monitor in self._monitors}

    def watch(self, cycles: int | None = None) -> None:
        """Check every clock edge from now on, or the next `cycles` of them."""
        for domain in self._domains.values():
            cocotb.start_soon(domain.run(cycles))

    def hand_over(self) -> None:
        """The test takes over here: it fails if it goes on without a cycle out of reset."""
        for domain in self._domains.values():
            domain.counts_after = get_sim_time()

    def _follow_transactions(self, monitors: list[ChannelMonitor]) -> None:
        widths = {monitor.channel.name: monitor.widths for monitor in monitors}
        followers = [Transactions(widths) for _ in monitors[0].ports]
        self._transactions |= zip(monitors[0].ports, followers, strict=True)
        for monitor in monitors:
            if len(monitor.ports) == len(followers):
                monitor.transactions = followers

    async def _supervise(self) -> None:
        """Lives as long as the test does, and ends one that outlasts the limits of its run."""
        facts = bench_facts()
        try:
            while True:
                await Timer(_SUPERVISION_NS, "ns")
                if time.time() > facts.get("deadline", float("inf")):
                    raise SimTimeoutError(facts["deadline_message"])
                if get_sim_time("ns") > facts.get("stop_ns", float("inf")):
                    raise SimTimeoutError("the window of the replay is over")
        except BaseException as error:  # cocotb cancels every task when the test ends
            self._conclude(error if isinstance(error, SimTimeoutError) else None)
            raise

    def _conclude(self, error: BaseException | None) -> None:
        # cocotb has no public way to learn how a test ended, or to fail it while it ends.
        test = _test_manager._current_test
        assert test
        error = error or test.exception()
        idle = [found for domain in self._domains.values() if (found := domain.why_unchecked())]
        if idle and not error:
            test._abort(error := ProtocolError(*idle[0]))
            idle = []
        state = self._state() | {"unchecked": [": ".join(found) for found in idle]}
        if error:
            for label in ("unchecked", "stalled", "in_flight"):
                for line in state[label]:
                    _log.warning("%s: %s", label.capitalize().replace("_", " "), line)
        elif self._monitors and not any(self.transfers.values()):
            _log.warning("No port made a transfer in this test")
        if "notes" in bench_facts() and not Checker._first_failure_is_noted:
            Path(bench_facts()["notes"]).write_text(json.dumps(state))
            Checker._first_failure_is_noted = bool(error)

    def _state(self) -> dict[str, Any]:
        return {
            "period_ns": self._period_ns,
            "clocks": self._top.clocks,
            "resets": list(self._top.resets),
            "channels": [asdict(monitor.channel) for monitor in self._monitors],
            "clock_of": self._clock_of,
            "transfers": self.transfers,
            "stalled": [name for monitor in self._monitors for name in monitor.stalled()],
            "in_flight": [
                f"{port}: {line}"
                for port, follower in self._transactions.items()
                for line in follower.in_flight()
            ],
        }


def describe_resets(resets: Mapping[str, bool]) -> str:
    """As in "aresetn (active low)"."""
    return ", ".join(f"{name} (active {'low' if low else 'high'})" for name, low in resets.items())


def _waivers(
    waived: Mapping[str, Rule | Collection[Rule]], ports: Collection[str]
) -> dict[str, set[Rule]]:
    waivers: dict[str, set[Rule]] = defaultdict(set)
    for port, given in waived.items():
        waivers[port.lower()] = {given} if isinstance(given, str) else set(given)
        if unknown := waivers[port.lower()] - set(RULES):
            raise SetupError(f"there is no rule {min(unknown)!r}: the rules are {', '.join(RULES)}")
    return waivers


class ClockDomain:
    """Samples the channels that share a clock and resets."""

    def __init__(self, top: Top, clock: str, resets: Mapping[str, bool]) -> None:
        self.monitors: list[ChannelMonitor] = []
        self.cycle = 0
        self._top, self._clock, self._resets = top, clock, resets
        self.counts_after = float("inf")  # the time from which the test itself is in charge
        self._saw_reset = self._saw_running = False

    async def run(self, cycles: int | None = None) -> None:
        edge = RisingEdge(self._top.signals[self._clock])
        released = [(self._top.reader(n), "1" if low else "0") for n, low in self._resets.items()]
        for _ in count() if cycles is None else range(cycles):
            await edge
            self.cycle += 1
            for read, level in released:
                if read() != level:
                    self._saw_reset = True
                    for monitor in self.monitors:
                        monitor.forget()
                    break
            else:
                self._saw_running = self._saw_running or self.counts_after < get_sim_time()
                for monitor in self.monitors:
                    monitor.sample()

    def why_unchecked(self) -> tuple[str, str] | None:
        """The ports and the cause, if time has passed and none of it was checked."""
        ports = ", ".join(dict.fromkeys(monitor.channel.port for monitor in self.monitors))
        if self._saw_reset and not self._saw_running:
            resets = describe_resets(self._resets)
            return ports, f"nothing was checked, because the design never left reset: see {resets}"
        if not self.cycle and self.counts_after < get_sim_time():
            return ports, f"nothing was checked, because the clock {self._clock} never rose"
        return None


class ChannelMonitor:
    """One channel's signals, each read once a cycle however many ports share its vectors."""

    def __init__(self, top: Top, channel: Channel, waived: Collection[Rule] = ()) -> None:
        self.channel, self.waived = channel, waived
        self.transfers = 0
        self.transactions: list[Transactions] = []
        self.on_transfer: Callable[[Payload], object] | None = None
        self.excused: Callable[[], str] | None = None  # while this reads 1, valid may be withdrawn
        width = len(top.signals[channel.valid])
        self.ports = [f"{channel.port}[{index}]" for index in reversed(range(width))]
        self.ports = self.ports if width > 1 else [channel.port]
        bits = {field: len(top.signals[name]) for field, name in channel.fields.items()}
        self.widths = {field: size // width for field, size in bits.items() if size % width == 0}
        self._valid = top.reader(channel.valid)
        self._ready = top.reader(channel.ready) if channel.ready else lambda: "1" * width
        self._fields = {field: top.reader(channel.fields[field]) for field in self.widths}
        self._handshakes = [Handshake(channel.name) for _ in self.ports]
        self._idle = self._last_valid = "0" * width

    def forget(self) -> None:
        for handshake in self._handshakes:
            handshake.forget()
        for follower in self.transactions:
            follower.forget()

    def stalled(self) -> list[str]:
        """The valids that have long been waiting for their ready."""
        return [
            self.channel.valid + port.removeprefix(self.channel.port)
            for port, handshake in zip(self.ports, self._handshakes, strict=True)
            if handshake.stalled_cycles >= _STALL_CYCLES
        ]

    def _name(self, place: int) -> str:
        return self.ports[place] if self.channel.port else self.channel.valid + self.ports[place]

    def sample(self) -> None:
        """Check the values at this clock edge, and raise `ProtocolError` if they break a rule."""
        valid = self._valid()
        if valid == self._last_valid == self._idle:
            return
        self._last_valid, ready = valid, self._ready()
        payload = vectors = {f: read() for f, read in self._fields.items()} if "1" in valid else {}
        for place, handshake in enumerate(self._handshakes):
            if len(valid) > 1 and valid[place] == "1":
                payload = {f: vectors[f][place * size :][:size] for f, size in self.widths.items()}
            broken = handshake.step(valid[place], ready[place], payload)
            if valid[place] == ready[place] == "1":
                self.transfers += 1
                if self.transactions:
                    broken += self.transactions[place].transfer(self.channel.name, payload)
                if self.on_transfer and not broken:
                    self.on_transfer(payload)
            for rule, message in broken:
                if rule not in self.waived:
                    raise ProtocolError(self._name(place), message)
        if self.excused and self.excused() == "1":
            self.forget()
