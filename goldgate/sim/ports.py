"""Finds AXI4, AXI-Lite, AXI-Stream and plain valid/ready ports among flat signal names."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from goldgate.tools.clock_names import is_clock, is_reset, snake_case

_VALID = re.compile(r"(?P<head>.*?)(?:valid|vld|(?<![a-z])val)(?P<tail>\d*(?:_[a-z0-9]+)*)")
_READY_WORDS = ("ready", "rdy", "ack")
_AXI_HEAD = re.compile(r"(?P<port>.*_|)(?P<channel>ar|aw|r|w|b|t)_?")
_ADDRESS_CHANNEL = {"aw": "aw", "w": "aw", "b": "aw", "ar": "ar", "r": "ar"}
_AXI_FIELDS = ["id", "addr", "len", "size", "burst", "data", "strb", "keep", "resp", "last"]
_AXI_FIELDS += ["user", "dest", "prot", "lock", "cache", "qos", "region"]
_BUNDLE_WORDS = ("", "bits_", "payload_")  # before a field, from Chisel and SpinalHDL

_OPPOSITE = {"i": "o", "o": "i", "in": "out", "out": "in"}
_DIRECTION_AFFIX = re.compile(r"^[io]_|_(?:[io]|in|out)$")
_PAYLOAD = re.compile(
    r"(data?|din|dout|result|msg|bits|payload|addr|address|last|keep|strb|user|id|dest|tag)(_\w+)?"
)
_NO_PAYLOAD = re.compile(
    r"valid|vld|ready|rdy|(^|_)(ack|count|cnt|level|fill|used|credits?|busy|idle|empty|full|done"
    r"|err|error|overflow|underflow|irq|en|enable|abort|flush|clear|stall|status)(_|$)"
)


@dataclass(frozen=True)
class Channel:
    """One valid/ready handshake. The values are the names of signals, as the design spells them."""

    port: str
    name: str  # aw, w, b, ar or r; t for AXI-Stream; empty for a plain handshake
    valid: str
    ready: str | None  # AXI-Stream may leave it out
    fields: Mapping[str, str]  # the payload, by its name within the channel, such as "addr"

    @property
    def label(self) -> str:
        """A name that no other channel of the design has, such as `m_axi_aw`."""
        return "_".join(filter(None, (self.port, self.name)))

    @property
    def signals(self) -> list[str]:
        return [*filter(None, (self.valid, self.ready)), *self.fields.values()]

    def only(self, *fields: str) -> Channel:
        """The same channel with no other fields than these."""
        return replace(self, fields={f: name for f, name in self.fields.items() if f in fields})


@dataclass(frozen=True)
class Interface:
    """The channels that share a prefix."""

    name: str
    channels: tuple[Channel, ...]

    @property
    def kind(self) -> str:
        """AXI4, AXI-Lite, AXI-Stream or valid/ready."""
        if self.channels[0].name not in _ADDRESS_CHANNEL:
            return "AXI-Stream" if self.channels[0].name else "valid/ready"
        return "AXI4" if any("len" in channel.fields for channel in self.channels) else "AXI-Lite"


def find_interfaces(
    names: Iterable[str], directions: Mapping[str, str] | None = None
) -> list[Interface]:
    """As `find_channels`, with the channels of each port together."""
    return group(find_channels(names, directions))


def group(channels: Iterable[Channel]) -> list[Interface]:
    """Put the channels of each port together."""
    ports: dict[tuple[str, bool], list[Channel]] = defaultdict(list)
    for channel in channels:
        ports[channel.port, channel.name in _ADDRESS_CHANNEL].append(channel)
    return [Interface(name, tuple(members)) for (name, _), members in ports.items()]


def find_channels(
    names: Iterable[str], directions: Mapping[str, str] | None = None
) -> list[Channel]:
    """The handshakes among these names, in any letter case, sorted by port.

    `directions` says which names are an "input" and which an "output". Without it the names may
    be internal signals too, so only the least doubtful conventions are applied.
    """
    return _Finder(names, directions or {}).channels()


def find_handshakes(names: Iterable[str]) -> dict[str, str]:
    """The ready of each valid among these names."""
    finder = _Finder(names, {})
    return {finder.spelling[v]: finder.spelling[r] for v, r in finder.readies().items()}


def is_valid(name: str) -> bool:
    """Whether this looks like the valid of a handshake."""
    return bool(_VALID.fullmatch(snake_case(name)) and re.search("valid|vld", name.lower()))


def axi_channels(names: Iterable[str]) -> list[Channel]:
    """Only the handshakes whose names say AXI, as in `m0_axi_arvalid`. Safe on internal signals."""
    return [
        channel
        for channel in find_channels(names)
        if channel.name and channel.ready and re.search(r"(^|_)axi[ls]?(_|$)", channel.port.lower())
    ]


class _Finder:
    """Works on the names in snake case. A valid is split into `head`, the word, and `tail`."""

    def __init__(self, names: Iterable[str], directions: Mapping[str, str]) -> None:
        self.spelling = {snake_case(name): name for name in names}
        self.directions = {snake_case(name): way for name, way in directions.items()}
        self.valids = {
            name: (match["head"], match["tail"])
            for name in sorted(self.spelling)
            if (match := _VALID.fullmatch(name))
            and (directions or re.fullmatch(r"\d*(_([io]|in|out|\d+))*", match["tail"]))
            # Only beside an `rdy` is a `val` a valid, and not a value.
            and (is_valid(name) or f"{match['head']}rdy{match['tail']}" in self.spelling)
        }

    def channels(self) -> list[Channel]:
        readies = self.readies()
        axi = {valid: self._axi_place(valid) for valid in self.valids}
        addressed = {axi[valid] for valid in readies}
        found: dict[str, Channel] = {}
        for valid, (port, name) in axi.items():
            if name != "t" and (port, _ADDRESS_CHANNEL.get(name)) not in addressed:
                port, name = self._port(valid, self.valids[valid][0]), ""
            if valid in readies or name == "t":
                fields = self._axi_fields(valid) if name else self._plain_fields(valid)
                ready = self.spelling[readies[valid]] if valid in readies else None
                found[valid] = Channel(port, name, self.spelling[valid], ready, fields)
        uses = Counter(channel.label for channel in found.values())
        named = [
            channel if channel.port and uses[channel.label] == 1 else self._renamed(valid, channel)
            for valid, channel in found.items()
        ]
        return sorted(named, key=lambda channel: (channel.port, channel.name))

    def readies(self) -> dict[str, str]:
        """The ready of each valid. One of the opposite direction is preferred."""
        pairs: dict[str, str] = {}
        for valid in self.valids:
            for ready in self._ready_names(valid, flipped=True):
                if {self._direction(valid), self._direction(ready)} == {"input", "output"}:
                    pairs.setdefault(valid, ready)
        taken = set(pairs.values())
        for valid in self.valids:
            for ready in self._ready_names(valid, flipped=False):
                if ready not in taken:
                    pairs.setdefault(valid, ready)
        return pairs

    def _ready_names(self, valid: str, flipped: bool) -> Iterator[str]:
        """With `flipped`, also those such as `ready_o` for `valid_i`."""
        head, tail = self.valids[valid]
        for word in _READY_WORDS:
            words = f"{head}{word}{tail}".split("_")
            forms = [words]
            if flipped:
                forms.append([*words[:-1], _OPPOSITE.get(words[-1], words[-1])])
                forms.append([_OPPOSITE.get(words[0], words[0]), *words[1:]])
            yield from (name for name in map("_".join, forms) if name in self.spelling)

    def _direction(self, name: str) -> str | None:
        if self.directions:
            return self.directions.get(name)
        words = name.split("_")
        return {"i": "input", "o": "output"}.get(words[-1] if len(words[-1]) == 1 else words[0])

    def _axi_place(self, valid: str) -> tuple[str, str]:
        """The port and the channel, if the name can be read as AXI's."""
        match = _AXI_HEAD.fullmatch(self.valids[valid][0])
        return (self._port(valid, match["port"]), match["channel"]) if match else ("", "")

    def _port(self, valid: str, head: str) -> str:
        """The words around the valid, as the design spells them, less any that give a direction."""
        tail = self.valids[valid][1]
        parts = (re.sub(r"^[io]_", "", head), _DIRECTION_AFFIX.sub("", tail))
        patterns = ["_*".join(map(re.escape, part.strip("_").split("_"))) for part in parts]
        found = [re.search(pattern, self.spelling[valid], re.IGNORECASE) for pattern in patterns]
        return "_".join(match[0] for match in found if match and match[0])

    def _renamed(self, valid: str, channel: Channel) -> Channel:
        """For a channel that only its direction, or nothing at all, tells from the others."""
        if channel.name in _ADDRESS_CHANNEL:
            return channel
        head, tail = self.valids[valid]
        if channel.name:
            return replace(channel, port=(head.rstrip("_")[:-1].rstrip("_") + tail).strip("_"))
        return replace(channel, port=(head.rstrip("_") + tail).strip("_") or channel.valid)

    def _axi_fields(self, valid: str) -> dict[str, str]:
        head, tail = self.valids[valid]
        names = [(f, f"{head}{word}{f}{tail}") for f in _AXI_FIELDS for word in _BUNDLE_WORDS]
        return {field: self.spelling[n] for field, n in names if n in self.spelling}

    def _plain_fields(self, valid: str) -> dict[str, str]:
        """The signals that are named like the valid and go the same way, apart from status."""
        head, tail = self.valids[valid]
        any_word = bool(self.directions) and head not in ("", "i_", "o_")
        narrower = tuple(h for h, _ in self.valids.values() if h.startswith(head) and h != head)
        stem = head.rstrip("_").removesuffix("_ap") + tail  # as HLS's `x` beside `x_ap_vld`
        fields = {}
        for name, spelling in self.spelling.items():
            same_way = name != valid and self._direction(name) == self._direction(valid)
            if not same_way or is_clock(name) or is_reset(name):
                continue
            if name == stem:
                fields["data"] = spelling
            elif name.startswith(head) and name.endswith(tail) and not name.startswith(narrower):
                field = name.removeprefix(head).removesuffix(tail)
                if (any_word or _PAYLOAD.fullmatch(field)) and not _NO_PAYLOAD.search(field):
                    fields[field] = spelling
        return fields
