"""Protocol checks on a top's AXI4, AXI-Lite and AXI-Stream ports, inside a cocotb test."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Mapping
from itertools import count
from typing import Any, Literal

import cocotb
from cocotb.simtime import get_sim_time
from cocotb.triggers import RisingEdge

from .ports import axi_channels

_INCR = 1

Waiver = Literal["withdrawal", "4 KiB"]  # valid may fall early; a burst may cross a boundary


class ProtocolError(AssertionError):
    def __init__(self, port: str, rule: str) -> None:
        super().__init__(f"{port}: {rule}, at {get_sim_time('ns'):.0f} ns")


def watch_ports(
    dut: Any,
    clk: Any = None,
    rst: Any = None,
    waived: Mapping[str, Waiver] | None = None,
    cycles: int | None = None,
) -> None:
    """Fail the running test when a port of `dut` breaks a rule. Ports are found by their names.

    An offer holds until it is taken; valid, and the payload that it covers, have no X; a burst
    stays inside 4 KiB; and last marks the beat that the burst's length names. Ports that lie side
    by side in vectors are watched one by one. `waived` frees a port of one rule, and `cycles`
    ends the watch early.
    """
    bursts: dict[str, _Bursts] = defaultdict(_Bursts)
    channels = [
        _Channel(dut, port, name, fields, bursts, (waived or {}).get(port))
        for (port, name), fields in axi_channels(key for key, _ in dut._items()).items()
    ]
    if channels:
        clk, rst = dut.clk if clk is None else clk, dut.rst if rst is None else rst
        cocotb.start_soon(_watch(channels, clk, rst, cycles))


async def _watch(channels: list[_Channel], clk: Any, rst: Any, cycles: int | None) -> None:
    edge = RisingEdge(clk)
    for _ in count() if cycles is None else range(cycles):
        await edge
        in_reset = str(rst.value) != "0"
        for channel in channels:
            if in_reset:
                channel.forget()
            else:
                channel.sample()


class _Bursts:
    """The lengths that one port's addresses announced, and the data beats seen."""

    def __init__(self) -> None:
        self.announced: dict[str, deque[int]] = {}  # by direction and read id
        self.finished: deque[int] = deque()  # write data may come before its address
        self.beats: dict[str, int] = {}

    def check(self, channel: str, payload: dict[str, str], waiver: Waiver | None) -> str | None:
        key = "w" if channel[-1] == "w" else f"r{payload.get('id')}"
        announced = self.announced.setdefault(key, deque())
        if "len" in payload:
            beats, size = int(payload["len"], 2) + 1, int(payload.get("size", "0"), 2)
            announced.append(beats)
            last = int(payload["addr"], 2) % 4096 + ((beats - 1) << size)
            if int(payload.get("burst", "1"), 2) == _INCR and last >= 4096 and waiver != "4 KiB":
                return "a burst crosses a 4 KiB boundary"
        elif "last" in payload and channel != "t":
            seen = self.beats[key] = self.beats.get(key, 0) + 1
            if payload["last"] == "1":
                self.beats[key] = 0
                if key == "w":
                    self.finished.append(seen)
                elif not announced or announced.popleft() != seen:
                    return f"rlast came on beat {seen}, which is not the burst's last"
            elif announced and seen >= announced[0]:
                return f"{channel}last is missing from the last beat of a burst"
        while key == "w" and announced and self.finished:
            if (length := announced.popleft()) != (seen := self.finished.popleft()):
                return f"wlast came on beat {seen} of a burst of {length}"
        return None


class _Channel:
    """One channel's signals, each read once a cycle however many ports share it."""

    def __init__(
        self,
        dut: Any,
        port: str,
        name: str,
        fields: list[str],
        bursts: dict[str, _Bursts],
        waiver: Waiver | None,
    ) -> None:
        self.valid, self.ready = (getattr(dut, f"{port}_{name}{end}") for end in ("valid", "ready"))
        self.fields = {field: getattr(dut, f"{port}_{name}{field}") for field in fields}
        width = len(self.valid)
        ports = [f"{port}[{index}]" for index in reversed(range(width))] if width > 1 else [port]
        self.slices = [_Slice(each, name, bursts[each], waiver) for each in ports]
        self.idle = self.last_valid = "0" * width

    def forget(self) -> None:
        for each in self.slices:
            each.forget()

    def sample(self) -> None:
        valid = str(self.valid.value)
        if valid == self.last_valid == self.idle:
            return
        self.last_valid, ready = valid, str(self.ready.value)
        vectors = {f: str(signal.value) for f, signal in self.fields.items() if "1" in valid}
        for place, each in enumerate(self.slices):
            if valid[place] != "0" or each.waiting is not None:
                payload = {
                    field: bits[len(bits) * place // len(valid) :][: len(bits) // len(valid)]
                    for field, bits in vectors.items()
                }
                if rule := each.broken_rule(valid[place], ready[place], payload):
                    raise ProtocolError(each.port, rule)


class _Slice:
    """One port's part of a channel."""

    def __init__(self, port: str, name: str, bursts: _Bursts, waiver: Waiver | None) -> None:
        self.port, self.name, self.bursts, self.waiver = port, name, bursts, waiver
        self.waiting: dict[str, str] | None = None

    def forget(self) -> None:
        self.waiting = None
        for record in (self.bursts.announced, self.bursts.finished, self.bursts.beats):
            record.clear()

    def broken_rule(self, valid: str, ready: str, payload: dict[str, str]) -> str | None:
        if valid == "0" and self.waiver == "withdrawal":
            self.waiting = None
            return None
        if valid != "1":
            return f"{self.name}valid " + ("fell before its transfer" if valid == "0" else "is X")
        if self.waiting is None:
            if unknown := _unknown_field(payload):
                return f"{self.name}{unknown} has X bits while valid"
        elif changed := [field for field in payload if payload[field] != self.waiting[field]]:
            return f"{self.name}{changed[0]} changed while stalled"
        self.waiting = None if ready == "1" else payload
        return self.bursts.check(self.name, payload, self.waiver) if ready == "1" else None


def _unknown_field(payload: dict[str, str]) -> str | None:
    for field, bits in payload.items():
        if (
            bits.strip("01")
            and field == "data"
            and (lanes := payload.get("strb", payload.get("keep")))
        ):
            bits = "".join(bits[8 * i : 8 * i + 8] for i, lane in enumerate(lanes) if lane != "0")
        if bits.strip("01"):
            return field
    return None
