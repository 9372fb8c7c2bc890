"""Driving and recording valid/ready channels, such as those that cocotbext-axi has no model for.

A channel is named by the prefix of its signals, such as `in_`, `s_axis_t` or `m_axi_ar`, or by the
name that it was given in `ports=`.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import cocotb
from cocotb.triggers import RisingEdge, SimTimeoutError

from goldgate.sim.monitor import ChannelMonitor, ClockDomain, ProtocolError
from goldgate.sim.ports import Channel
from goldgate.sim.rules import Payload
from goldgate.sim.stalls import pauses
from goldgate.sim.top import SetupError, Signal, Top, top_of

from .words import whole


class HandshakeMonitor:
    """Records each transfer's `fields` and cycle, and checks the handshake as `start` does.

    While the signal `excused` is high, valid may be withdrawn.
    """

    def __init__(
        self, dut: Any, prefix: str, fields: Sequence[str] = ("data",), excused: Signal = None
    ) -> None:
        self.transfers: list[tuple[int, ...]] = []
        self.cycles: list[int] = []
        fields = [fields] if isinstance(fields, str) else fields
        cocotb.start_soon(self._run(top_of(dut), prefix, fields, excused))

    @property
    def gapless(self) -> bool:
        """Whether there were transfers, and one in every cycle from the first to the last."""
        return bool(self.cycles) and self.cycles[-1] - self.cycles[0] + 1 == len(self.cycles)

    async def _run(self, top: Top, prefix: str, fields: Sequence[str], excused: Signal) -> None:
        def record(payload: Payload) -> None:
            for field in fields:
                if payload[field].strip("01"):
                    port = channel.port or channel.valid
                    raise ProtocolError(port, f"{field} has X bits in a transfer")
            self.transfers.append(tuple(int(payload[field], 2) for field in fields))
            self.cycles.append(domain.cycle)

        channel = _channel(top, prefix, fields)
        monitor = ChannelMonitor(top, channel)
        monitor.on_transfer = record
        monitor.excused = None if excused is None else top.reader(top.names(excused)[0])
        domain = ClockDomain(top, *top.domain(channel.port))
        domain.monitors.append(monitor)
        await domain.run()


async def send(
    dut: Any, prefix: str, items: Iterable[int | Mapping[str, int]], share: float = 0.3
) -> None:
    """Transfer each item, after gaps in about `share` of cycles.

    An item is the value of `data`, or the values of several fields by name.
    """
    top = top_of(dut)
    channel = _channel(top, prefix)
    _require_input(top, channel.valid, instead="receive")
    edge, gaps = _edge(top, channel), pauses(random.Random(random.random()), share)
    valid, signals = top.signals[channel.valid], dict[str, Any]()
    for item in items:
        while next(gaps):
            valid.value = 0
            await edge
        for field, value in (item if isinstance(item, Mapping) else {"data": item}).items():
            if field not in signals:
                signals[field] = top.signals[_channel(top, prefix, [field]).fields[field]]
            signals[field].value = whole(value)
        valid.value = 1
        await edge
        while channel.ready and not top.signals[channel.ready].value:
            await edge
    valid.value = 0


async def receive(
    dut: Any, prefix: str, count: int, field: str = "data", share: float = 0.3
) -> list[int]:
    """Accept `count` transfers, with backpressure in about `share` of cycles, and give `field`."""
    top = top_of(dut)
    channel = _channel(top, prefix, [field])
    _require_input(top, channel.ready, instead="send")
    edge, stalls = _edge(top, channel), pauses(random.Random(random.random()), share)
    valid, value = top.signals[channel.valid], top.signals[channel.fields[field]]
    ready = top.signals[channel.ready] if channel.ready else None
    values: list[int] = []
    while len(values) < count:
        accepting = ready is None or not next(stalls)
        if ready is not None:
            ready.value = int(accepting)
        await edge
        if accepting and valid.value:
            values.append(int(value.value))
    if ready is not None:
        ready.value = 0
    return values


async def until(dut: Any, condition: Callable[[], object], limit: int, clk: Signal = None) -> int:
    """Wait for the first clock edge at which `condition()` holds, and give the cycles waited."""
    top = top_of(dut)
    edge = RisingEdge(top.signals[top.clocks[0] if clk is None else top.names(clk)[0]])
    for cycle in range(1, limit + 1):
        await edge
        if condition():
            return cycle
    raise SimTimeoutError(f"still waiting after {limit} cycles")


def _channel(top: Top, prefix: str, fields: Sequence[str] = ()) -> Channel:
    """The channel with just these fields."""
    channel = _find_channel(top, prefix)
    signals = {}
    for field in fields:
        try:
            signals[field] = channel.fields.get(field) or top.names(_stem(channel) + field)[0]
        except SetupError:
            known = ", ".join(channel.fields) or "none"
            raise SetupError(f"{channel.label} has no field {field}: it has {known}") from None
    return replace(channel, fields=signals)


def _find_channel(top: Top, prefix: str) -> Channel:
    channels = [*top.named_channels, *top.channels()]
    for channel in channels:
        names = [channel.label, _stem(channel)]
        if channel.name == "t":
            names += [channel.port, f"{channel.port}_"]
        if prefix.lower() in map(str.lower, names):
            return channel
    try:  # it may be inside the top
        valid, ready = top.names([f"{prefix}valid", f"{prefix}ready"])
    except SetupError:
        known = ", ".join(channel.label for channel in channels) or "none"
        raise SetupError(f"{top.name} has no channel {prefix}: it has {known}") from None
    return Channel(prefix.rstrip("_"), "", valid, ready, {})


def _stem(channel: Channel) -> str:
    return channel.valid[: -len("valid")]


def _require_input(top: Top, signal: str | None, instead: str) -> None:
    """A simulator lets a test overwrite an output, and says nothing."""
    if signal and top.directions.get(signal) == "output":
        raise SetupError(
            f"{signal} is an output of {top.name}: use {instead} for this channel, "
            "or a HandshakeMonitor to record it"
        )


def _edge(top: Top, channel: Channel) -> RisingEdge:
    return RisingEdge(top.signals[top.domain(channel.port)[0]])
