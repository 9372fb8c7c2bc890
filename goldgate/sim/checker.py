"""Protocol checks on a top's AXI4, AXI-Lite and AXI-Stream ports, inside a cocotb test."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection
from typing import Any

import cocotb
from cocotb.simtime import get_sim_time
from cocotb.triggers import RisingEdge

from .ports import axi_channels

_INCR = 1


class ProtocolError(AssertionError):
    def __init__(self, port: str, rule: str) -> None:
        super().__init__(f"{port}: {rule}, at {get_sim_time('ns'):.0f} ns")


def watch_ports(
    dut: Any, clk: Any = None, rst: Any = None, unchecked: Collection[str] = ()
) -> None:
    """Fail the running test when a port of `dut` breaks a rule. Ports are found by their names.

    An offer holds until it is taken; valid, and the payload that it covers, have no X; a burst
    stays inside 4 KiB; and last marks the beat that the burst's length names. Ports that are
    side by side in vectors, and those named in `unchecked`, are left alone.
    """
    channels = []
    bursts: dict[str, _Bursts] = {}
    for (port, name), fields in axi_channels(key for key, _ in dut._items()).items():
        if port not in unchecked and len(getattr(dut, f"{port}_{name}valid")) == 1:
            channels.append(_Channel(dut, port, name, fields, bursts.setdefault(port, _Bursts())))
    if channels:
        cocotb.start_soon(
            _watch(channels, dut.clk if clk is None else clk, dut.rst if rst is None else rst)
        )


async def _watch(channels: list[_Channel], clk: Any, rst: Any) -> None:
    edge = RisingEdge(clk)
    while True:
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

    def check(self, channel: str, payload: dict[str, str]) -> str | None:
        key = "w" if channel[-1] == "w" else f"r{payload.get('id')}"
        announced = self.announced.setdefault(key, deque())
        if "len" in payload:
            beats, size = int(payload["len"], 2) + 1, int(payload.get("size", "0"), 2)
            announced.append(beats)
            last = int(payload["addr"], 2) % 4096 + ((beats - 1) << size)
            if int(payload.get("burst", "1"), 2) == _INCR and last >= 4096:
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
    def __init__(self, dut: Any, port: str, name: str, fields: list[str], bursts: _Bursts) -> None:
        self.port, self.name, self.bursts = port, name, bursts
        self.valid, self.ready = (getattr(dut, f"{port}_{name}{end}") for end in ("valid", "ready"))
        self.fields = {field: getattr(dut, f"{port}_{name}{field}") for field in fields}
        self.waiting: dict[str, str] | None = None

    def forget(self) -> None:
        self.waiting = None
        for record in (self.bursts.announced, self.bursts.finished, self.bursts.beats):
            record.clear()

    def sample(self) -> None:
        valid = str(self.valid.value)
        if (valid != "0" or self.waiting is not None) and (rule := self._broken_rule(valid)):
            raise ProtocolError(self.port, rule)

    def _broken_rule(self, valid: str) -> str | None:
        if valid != "1":
            return f"{self.name}valid " + ("fell before its transfer" if valid == "0" else "is X")
        payload = {field: str(signal.value) for field, signal in self.fields.items()}
        if self.waiting is None:
            if unknown := _unknown_field(payload):
                return f"{self.name}{unknown} has X bits while valid"
        elif changed := [field for field in payload if payload[field] != self.waiting[field]]:
            return f"{self.name}{changed[0]} changed while stalled"
        self.waiting = None if str(self.ready.value) == "1" else payload
        return None if self.waiting is not None else self.bursts.check(self.name, payload)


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
