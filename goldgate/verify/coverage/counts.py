"""Merges Verilator's coverage files over simulations, instances and parameter values."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from goldgate.tools.file_set import read_text
from goldgate.tools.sources import RTL

KINDS = ("line", "branch", "toggle", "functional")

_INSTANCE_FIELD = b"\x01h\x02"  # the last of a point's fields


class CoverPoint(NamedTuple):
    """`file` is the absolute path of a user's file, or the label of one of goldgate's own."""

    kind: str
    file: str
    line: int
    name: str


class Score(NamedTuple):
    hit: int
    total: int

    @property
    def percent(self) -> float:
        """Rounded down, so that only a full score is 100."""
        return 10_000 * self.hit // max(self.total, 1) / 100


Counts = dict[CoverPoint, int]


def _totals(files: Iterable[Path]) -> dict[bytes, int]:
    """By each point's fields, from lines of the form C 'FIELDS' COUNT. There can be gigabytes."""
    totals: dict[bytes, int] = {}
    for path in files:
        with path.open("rb") as lines:
            for line in lines:
                fields, _, count = line.rpartition(b"' ")
                if fields and count.endswith(b"\n"):  # a killed simulator leaves part of a line
                    key = fields.partition(_INSTANCE_FIELD)[0]
                    totals[key] = totals.get(key, 0) + int(count)
    return totals


def merge(files: Iterable[Path]) -> Counts:
    """How often each point was hit.

    A line counts as often as the rarest block of statements on it ran.
    """
    points: Counter[CoverPoint] = Counter()
    spans = {}
    for key, count in _totals(files).items():
        fields = dict(pair.split("\x02") for pair in key.decode(errors="replace").split("\x01")[1:])
        kind, file, line, name = fields["t"], unquote(fields["f"]), int(fields["l"]), fields["o"]
        if not (file.startswith(("rtl/", "/")) and source_lines(file)):
            continue
        if kind == "user":
            points[CoverPoint("functional", file, 0, name)] += count
        elif line <= _last_line(file):
            point = CoverPoint(
                kind, file, line, name if kind == "toggle" else f"{name}@{fields['n']}"
            )
            points[point] += count
            if not name.startswith("cond_"):  # an arm of `?:` is a branch, but no statement
                spans[point] = fields.get("S", "")
    merged = {point: count for point, count in points.items() if point.kind != "line"}
    for point, span in spans.items():
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", span):
            for number in range(int(first), int(last or first) + 1):
                whole = CoverPoint("line", point.file, number, "")
                merged[whole] = min(merged.get(whole, points[point]), points[point])
    return merged


def scores(counts: Mapping[CoverPoint, int]) -> dict[str, Score]:
    """For each of `KINDS`."""
    total = Counter(point.kind for point in counts)
    hit = Counter(point.kind for point, count in counts.items() if count)
    return {kind: Score(hit[kind], total[kind]) for kind in KINDS}


def missed(counts: Mapping[CoverPoint, int]) -> dict[tuple[str, int, str], str]:
    """What was never hit, by file, line and kind. A signal comes with a count of its edges."""
    names: dict[tuple[str, int, str], list[str]] = {}
    for point in sorted(point for point, count in counts.items() if not count):
        names.setdefault((point.file, point.line, point.kind), []).append(point.name)
    found = {}
    for (file, line, kind), each in names.items():
        if kind == "toggle":
            signals = Counter(re.sub(r"\[\d+\]|:.*", "", name) for name in each)
            each = [f"{signal} ({count})" for signal, count in signals.items()]
        found[file, line, kind] = ", ".join(name.partition("@")[0] for name in each)
    return found


def path_of(file: str) -> Path:
    """Where the file of a point is stored."""
    return RTL.parent / file


@cache
def source_lines(file: str) -> list[str]:
    """The lines of a point's file. There are none if it has gone, as a temporary file may."""
    return read_text(path_of(file)).split("\n") if path_of(file).is_file() else []


@cache
def _last_line(file: str) -> int:
    """In goldgate's own RTL, a test plan's cover statements take the place of `endmodule`."""
    lines = source_lines(file)
    own_end = file.startswith("rtl/") and "endmodule" in lines
    return lines.index("endmodule") if own_end else len(lines)
