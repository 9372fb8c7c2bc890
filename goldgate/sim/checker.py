"""Checks a top's AXI4, AXI-Lite, AXI-Stream and valid/ready ports inside a cocotb test."""

from __future__ import annotations

import logging
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from typing import Any

import cocotb
from cocotb.simtime import get_sim_time
from cocotb.triggers import SimTimeoutError, Timer

from .monitor import ChannelMonitor, ClockDomain, ProtocolError, describe_resets
from .ports import Channel, group, is_valid
from .rules import RULES, Rule, Transactions
from .running_test import fail_test, failure_so_far
from .top import SetupError, Signal, Signals, Top, bench_facts, top_of, write_notes

_log = logging.getLogger("cocotb.goldgate")
_log.setLevel(logging.INFO)

_SUPERVISION_NS = 10_000
_RESPONSES_FIRST = ("b", "r")  # a response may not come in the same cycle as its request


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
    paired = {name for channel in found for name in channel.signals}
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
    if unknown := top.domains.keys() - {channel.port.lower() for channel in found}:
        names = ", ".join(dict.fromkeys(channel.port for channel in found))
        raise SetupError(f"domains= names {min(unknown)}, but the ports of {top.name} are {names}")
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
    ) -> None:
        self._top = top
        self._domains: dict[tuple[str, tuple[str, ...]], ClockDomain] = {}
        self._monitors: list[ChannelMonitor] = []
        self._transactions: dict[str, Transactions] = {}
        self._clock_of: dict[str, str] = {}
        self.interfaces = group(channels)
        waivers = _waivers(waived or {})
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
            payload = ", ".join(name for c in ordered for name in c.fields.values())
            is_evident = payload and interface.kind != "valid/ready"
            _log.info(
                "Watching %s (%s%s) on %s, %s",
                interface.name or "the port with no prefix",
                interface.kind,
                "" if is_evident else f" with {payload or 'no payload'}",
                clock,
                f"reset by {describe_resets(resets)}" if resets else "with no reset",
            )
        if not Checker._first_failure_is_noted:  # an assertion in the HDL may stop the simulator
            write_notes(self._state())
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
        error = error or failure_so_far()
        idle = [found for domain in self._domains.values() if (found := domain.why_unchecked())]
        if idle and not error:
            fail_test(error := ProtocolError(*idle[0]))
            idle = []
        state = self._state() | {"unchecked": [": ".join(found) for found in idle]}
        if error:
            for label in ("unchecked", "stalled", "in_flight"):
                for line in state[label]:
                    _log.warning("%s: %s", label.capitalize().replace("_", " "), line)
        elif self._monitors and not any(self.transfers.values()):
            _log.warning("No port made a transfer in this test")
        if not Checker._first_failure_is_noted:
            write_notes(state)
            Checker._first_failure_is_noted = bool(error)

    def _state(self) -> dict[str, Any]:
        return {
            "period_ns": self._top.period_ns,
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


def _waivers(waived: Mapping[str, Rule | Collection[Rule]]) -> dict[str, set[Rule]]:
    waivers: dict[str, set[Rule]] = defaultdict(set)
    for port, given in waived.items():
        waivers[port.lower()] = {given} if isinstance(given, str) else set(given)
        if unknown := waivers[port.lower()] - set(RULES):
            raise SetupError(f"there is no rule {min(unknown)!r}: the rules are {', '.join(RULES)}")
    return waivers
