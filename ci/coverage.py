"""The regression's coverage of the RTL, merged over benches, instances and parameter values."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from goldgate.tools.hdl import outline
from goldgate.tools.sources import RTL

from . import baseline, plans, report

TARGETS = {"line": 98.0, "branch": None, "toggle": 90.0, "functional": 100.0}
SLACK = 0.25  # points of percentage that a figure below its target may lose to a new seed

_RECORD = re.compile(rb"^C '(.*?)(?:\x01h\x02[^\n]*)?' (\d+)\n", re.MULTILINE)


class Point(NamedTuple):
    kind: str
    file: str
    line: int
    name: str


def merge(files: Iterable[Path]) -> dict[Point, bool]:
    """Whether each point was hit. A line was if every statement block on it ran."""
    seen: set[bytes] = set()
    hit: set[bytes] = set()
    for path in files:
        records = _RECORD.findall(path.read_bytes())
        seen.update(key for key, _ in records)
        hit.update(key for key, count in records if count != b"0")
    points: dict[Point, bool] = defaultdict(bool)
    spans = {}
    for key in seen:
        fields = dict(pair.split("\x02") for pair in key.decode().split("\x01")[1:])
        kind, file, line, name = fields["t"], fields["f"], int(fields["l"]), fields["o"]
        if kind == "user":
            points[Point("functional", file, 0, name)] |= key in hit
        elif file.startswith("rtl/") and line < len(_source(file)):  # cover statements follow
            point = Point(kind, file, line, name if kind == "toggle" else f"{name}@{fields['n']}")
            points[point] |= key in hit
            if not name.startswith("cond_"):  # an arm of `?:` is a branch, but no statement
                spans[point] = fields.get("S", "")
    merged = {point: was_hit for point, was_hit in points.items() if point.kind != "line"}
    for point, span in spans.items():
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", span):
            for number in range(int(first), int(last or first) + 1):
                whole = Point("line", point.file, number, "")
                merged[whole] = merged.get(whole, True) and points[point]
    return merged


@cache
def _source(file: str) -> list[str]:
    return (RTL.parent / file).read_text().splitlines()


def planned(by_module: dict[str, plans.Plan]) -> Iterator[Point]:
    """The plans' points, so that one counts as missed even if no bench built its module."""
    for path in RTL.rglob("*.sv"):
        for description in by_module.get(path.stem, plans.Plan()).cover:
            file = path.relative_to(RTL.parent).as_posix()
            yield Point("functional", file, 0, plans.label(description))


def exclusion(point: Point, by_module: dict[str, plans.Plan]) -> tuple[str, str, str] | None:
    """The module, the pattern and the reason, if a plan excludes the point."""
    for module in (Path(point.file).stem, "*"):
        plan = by_module.get(module)
        if plan and point.kind == "toggle":
            for pattern, reason in plan.exclude_toggles.items():
                if re.search(rf"(^|\.)({pattern})($|[\[.:])", point.name):
                    return module, pattern, reason
        elif plan and point.kind != "functional":
            for text, reason in plan.exclude_lines.items():
                if text in _source(point.file)[point.line - 1]:
                    return module, text, reason
    return None


def floor(kind: str, accepted: float | None) -> float | None:
    """The target once it has been reached. Until then, what has been."""
    target = TARGETS[kind]
    if accepted is None:
        return None
    return target if target is not None and accepted >= target else round(accepted - SLACK, 2)


def holes(points: dict[Point, bool]) -> str:
    missed: dict[tuple[str, int, str], list[str]] = defaultdict(list)
    for point in sorted(point for point, was_hit in points.items() if not was_hit):
        missed[point.file, point.line, point.kind].append(point.name.partition("@")[0])
    lines = []
    for (file, line, kind), names in missed.items():
        if kind == "toggle":
            signals = Counter(re.sub(r"\[\d+\]|:.*", "", name) for name in names)
            names = [f"{signal} ({count})" for signal, count in signals.items()]
        what = _source(file)[line - 1].strip() if kind == "line" else ", ".join(names)
        lines.append(f"{file}:{line}: {kind}: {what}\n")
    return "".join(lines)


def main() -> int:
    by_module, points = plans.read(), merge(plans.COUNTS.glob("*.dat"))
    if not points:
        return report.conclude("coverage", "", ["there are no counts: run the regression's step"])
    simulated = {point.file for point in points}
    faults = [
        f"no test simulates {file}"
        for path in sorted(RTL.rglob("*.sv"))
        if (file := path.relative_to(RTL.parent).as_posix()) not in simulated
        and outline(path.read_text()).modules
    ]
    points = dict.fromkeys(planned(by_module), False) | points
    excluded = {point: found for point in points if (found := exclusion(point, by_module))}
    points = {point: was_hit for point, was_hit in points.items() if point not in excluded}
    (report.OUT / "holes.txt").write_text(holes(points))
    total = Counter(point.kind for point in points)
    covered = Counter(point.kind for point, was_hit in points.items() if was_hit)
    figures = {kind: 10_000 * covered[kind] // max(total[kind], 1) / 100 for kind in TARGETS}
    accepted, rows = baseline.accepted("coverage", figures), []
    for kind, target in TARGETS.items():
        least = floor(kind, accepted.get(kind))
        aim = (
            f"{target:g}%, {'met' if figures[kind] >= target else '**not met**'}" if target else ""
        )
        shown = "none accepted" if least is None else f"{least:g}%"
        rows.append(
            [kind, f"{covered[kind]:,} of {total[kind]:,}", f"{figures[kind]}%", aim, shown]
        )
        if least is not None and figures[kind] < least:
            faults.append(f"{kind} coverage is {figures[kind]}%, below {least:g}%")
    markdown = report.table(["Kind", "Hit", "Share", "Target", "Floor"], rows)
    markdown += "\nWhat was missed is in `build/gate/holes.txt`. Left out of the figures:\n\n"
    markdown += report.table(
        ["Module", "What", "Points", "Reason"],
        (
            [module, f"`{what}`".replace("|", r"\|"), count, reason]
            for (module, what, reason), count in sorted(Counter(excluded.values()).items())
        ),
    )
    return report.conclude("coverage", markdown, faults)


if __name__ == "__main__":
    sys.exit(main())
