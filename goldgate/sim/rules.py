"""The protocol rules of one port. Values are strings of bits, so that X can be seen."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Mapping
from typing import Literal, get_args

Rule = Literal["withdrawal", "stability", "X", "4 KiB", "burst", "last", "response"]
RULES: tuple[Rule, ...] = get_args(Rule)

Payload = Mapping[str, str]
Violation = tuple[Rule, str]

_FIXED, _INCR, _WRAP = range(3)
# Other fields, such as prot and tstrb, are often left unconnected.
_NEVER_X = {"id", "addr", "len", "size", "burst", "data", "strb", "keep", "resp", "last", "user"}


class Handshake:
    """One channel of one port: valid stays high and the payload unchanged until ready."""

    def __init__(self, channel: str) -> None:
        self.channel = channel
        self.waiting: Payload | None = None
        self.stalled_cycles = 0

    def forget(self) -> None:
        """Drop what was under way, as a reset does."""
        self.waiting, self.stalled_cycles = None, 0

    def step(self, valid: str, ready: str, payload: Payload) -> list[Violation]:
        """Take the values at one clock edge, and give the rules that they break."""
        name, before = self.channel, self.waiting
        if valid == "1" and ready != "1":
            self.waiting = payload
            self.stalled_cycles += 1
        else:
            self.waiting, self.stalled_cycles = None, 0
        if valid == "0":
            return (
                [] if before is None else [("withdrawal", f"{name}valid fell before its transfer")]
            )
        if valid != "1":
            return [("X", f"{name}valid is X")]
        broken: list[Violation] = [] if ready in "01" else [("X", f"{name}ready is X while valid")]
        if payload != before:
            if before is not None:
                changed = next(field for field in payload if payload[field] != before[field])
                broken.append(("stability", f"{name}{changed} changed while stalled"))
            if unknown := self._unknown_field(payload):
                broken.append(("X", f"{name}{unknown} has X bits while valid"))
        return broken

    def _unknown_field(self, payload: Payload) -> str | None:
        for field, bits in payload.items():
            if not bits.strip("01") or field not in _NEVER_X or (self.channel + field) == "tstrb":
                continue
            lanes = payload.get("keep") or payload.get("strb")
            if field == "data" and lanes and len(bits) % len(lanes) == 0:
                size = len(bits) // len(lanes)
                bits = "".join(bits[size * i :][:size] for i, on in enumerate(lanes) if on != "0")
            if bits.strip("01"):
                return field
        return None


class Transactions:
    """The bursts of one AXI4 or AXI-Lite port, from address to response.

    `widths` has the bits of each field, by channel name.
    """

    def __init__(self, widths: Mapping[str, Mapping[str, int]]) -> None:
        self._widths = widths
        self.forget()

    def forget(self) -> None:
        """Drop what was under way, as a reset does."""
        self._reads: dict[int | None, deque[int]] = defaultdict(deque)  # lengths, by id
        self._read_beats: dict[int | None, int] = defaultdict(int)
        self._writes: deque[tuple[int | None, int]] = deque()  # id and length, awaiting data
        self._written: deque[int] = deque()  # write data may come before its address
        self._write_beats = 0
        self._unanswered: list[int | None] = []  # the ids of complete writes

    def in_flight(self) -> list[str]:
        """What has been asked for and not yet answered."""
        counts = {
            "reads that wait for data": sum(map(len, self._reads.values())),
            "writes that wait for data": len(self._writes),
            "writes that wait for a response": len(self._unanswered),
        }
        return [f"{what}: {count}" for what, count in counts.items() if count]

    def transfer(self, channel: str, payload: Payload) -> list[Violation]:
        """Take one transfer, and give the rules that it breaks."""
        if channel == "b":
            return self._write_response(_number(payload, "id"))
        if channel == "r":
            return self._read_data(_number(payload, "id"), payload.get("last"))
        if channel == "w":
            return self._write_data(payload.get("last"))
        beats = (_number(payload, "len") or 0) + 1
        broken = self._address(channel, payload, beats)
        if channel == "ar":
            self._reads[_number(payload, "id")].append(beats)
        elif "w" in self._widths:
            self._writes.append((_number(payload, "id"), beats))
            broken += self._match_writes()
        else:
            self._unanswered.append(_number(payload, "id"))
        return broken

    def _address(self, channel: str, payload: Payload, beats: int) -> list[Violation]:
        bus_bytes = self._widths.get(channel[1], {}).get("data", 0) // 8
        size, burst = _number(payload, "size"), _number(payload, "burst")
        beat_bytes = (bus_bytes or 1) if size is None else 1 << size
        address = _number(payload, "addr") or 0
        if bus_bytes and beat_bytes > bus_bytes:
            return [("burst", f"{channel}size is wider than the data bus")]
        if burst in (None, _INCR):
            crosses = address % 4096 + (beats - 1) * beat_bytes >= 4096
            return [("4 KiB", "a burst crosses a 4 KiB boundary")] if crosses else []
        if burst == _FIXED:
            return [("burst", "a FIXED burst has more than 16 beats")] if beats > 16 else []
        if burst != _WRAP:
            return [("burst", f"{channel}burst has the reserved value 3")]
        if beats not in (2, 4, 8, 16) or address % beat_bytes:
            return [("burst", "a WRAP burst is not aligned, or not of 2, 4, 8 or 16 beats")]
        return []

    def _write_data(self, last: str | None) -> list[Violation]:
        self._write_beats += 1
        if last == "1":
            self._written.append(self._write_beats)
            self._write_beats = 0
        return self._match_writes()

    def _match_writes(self) -> list[Violation]:
        while self._writes and self._written:
            (write_id, length), seen = self._writes.popleft(), self._written.popleft()
            self._unanswered.append(write_id)
            if seen != length:
                return [("last", f"wlast came on beat {seen} of a burst of {length}")]
        while self._writes and self._write_beats >= self._writes[0][1]:
            write_id, length = self._writes.popleft()
            self._unanswered.append(write_id)
            self._write_beats -= length
            if "last" in self._widths["w"]:
                return [("last", "wlast is missing from the last beat of a burst")]
        return []

    def _write_response(self, write_id: int | None) -> list[Violation]:
        for place, waiting in enumerate(self._unanswered):
            if write_id is None or waiting in (None, write_id):
                del self._unanswered[place]
                return []
        return [("response", "a write response came with no complete write to answer")]

    def _read_data(self, read_id: int | None, last: str | None) -> list[Violation]:
        if not self._reads[read_id]:  # only one of the two channels may have an id
            fitting = (
                key for key, reads in self._reads.items() if reads and None in (key, read_id)
            )
            read_id = next(fitting, read_id)
        if not (lengths := self._reads[read_id]):
            return [("response", "read data came with no read to answer")]
        seen = self._read_beats[read_id] = self._read_beats[read_id] + 1
        if seen < lengths[0] and last != "1":
            return []
        length, self._read_beats[read_id] = lengths.popleft(), 0
        if seen < length:
            return [("last", f"rlast came on beat {seen}, which is not the burst's last")]
        return [("last", "rlast is missing from the last beat of a burst")] if last == "0" else []


def _number(payload: Payload, field: str) -> int | None:
    """None if the port has no such field, or if it has X bits and that rule is waived."""
    bits = payload.get(field)
    return None if bits is None or bits.strip("01") else int(bits, 2)
