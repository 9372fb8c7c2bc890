"""Samples valid/ready channels at each edge of their clock, and applies the protocol rules."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from itertools import count

from cocotb.simtime import get_sim_time
from cocotb.triggers import RisingEdge

from .ports import Channel
from .rules import Handshake, Payload, Rule, Transactions
from .top import Top

_STALL_CYCLES = 8  # a handshake that has waited for less is taken to be working


class ProtocolError(AssertionError):
    """A port broke a rule, or the checker had no chance to tell."""

    def __init__(self, port: str, message: str) -> None:
        super().__init__(f"{port}: {message}, at {get_sim_time('ns'):.0f} ns")


def describe_resets(resets: Mapping[str, bool]) -> str:
    """As in "aresetn (active low)"."""
    return ", ".join(f"{name} (active {'low' if low else 'high'})" for name, low in resets.items())


class ClockDomain:
    """Samples the channels that share a clock and resets."""

    def __init__(self, top: Top, clock: str, resets: Mapping[str, bool]) -> None:
        self.monitors: list[ChannelMonitor] = []
        self.cycle = 0
        self._top, self._clock, self._resets = top, clock, resets
        self.counts_after = float("inf")  # the time from which the test itself is in charge
        self._saw_reset = self._saw_running = False

    async def run(self, cycles: int | None = None) -> None:
        """Sample every edge out of reset, or those among the next `cycles`."""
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
        """Drop what was under way, as a reset does."""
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
