"""The regression's coverage of the RTL, merged over benches, instances and parameter values."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from goldgate.tools.hdl import outline
from goldgate.tools.sources import RTL
from goldgate.verify.coverage.counts import Counts, CoverPoint, merge, missed, scores, source_lines
from goldgate.verify.coverage.reports import write_reports

from . import annotations, baseline, changes, plans, report
from .selection.rtl_files import module_named

TARGETS = {"line": 98.0, "branch": None, "toggle": 90.0, "functional": 100.0}
SLACK = 0.25  # points of percentage that a figure below its target may lose to a new seed


def planned(by_module: dict[str, plans.Plan]) -> Iterator[CoverPoint]:
    """The plans' points, so that one counts as missed even if no bench built its module."""
    for path in RTL.rglob("*.sv"):
        for description in by_module.get(path.stem, plans.Plan()).cover:
            file = path.relative_to(RTL.parent).as_posix()
            yield CoverPoint("functional", file, 0, plans.label(description))


def _source_of(point: CoverPoint) -> str:
    """Its line, or all of the macro's call if the line continues one."""
    lines = source_lines(point.file)[: point.line]
    start = max((n for n, line in enumerate(lines) if line.lstrip().startswith("`GG_")), default=0)
    call = "".join(lines[start:-1])
    is_open = call.lstrip().startswith("`GG_") and call.count("(") > call.count(")")
    return call * is_open + lines[-1]


def exclusion(point: CoverPoint, by_module: dict[str, plans.Plan]) -> tuple[str, str, str] | None:
    """The module, the pattern and the reason, if a plan excludes the point."""
    for module in (Path(point.file).stem, "*"):
        plan = by_module.get(module)
        if plan and point.kind == "toggle":
            for pattern, reason in plan.exclude_toggles.items():
                if re.search(rf"(^|\.)({pattern})($|[\[.:])", point.name):
                    return module, pattern, reason
        elif plan and point.kind != "functional":
            for text, reason in plan.exclude_lines.items():
                if text in _source_of(point):
                    return module, text, reason
    return None


def floor(kind: str, accepted: float | None) -> float | None:
    """The target once it has been reached. Until then, what has been."""
    target = TARGETS[kind]
    if accepted is None:
        return None
    return target if target is not None and accepted >= target else round(accepted - SLACK, 2)


def holes(points: Counts) -> str:
    """A line for each point that was missed."""
    return "".join(
        f"{file}:{line}: {kind}: {what or source_lines(file)[line - 1].strip()}\n"
        for (file, line, kind), what in missed(points).items()
    )


def of_changed_lines(points: Counts, changed: Mapping[str, set[int]]) -> str:
    """How much of the RTL that a pull request adds or modifies ran. It marks what did not."""
    lines = {
        p: n for p, n in points.items() if p.kind == "line" and p.line in changed.get(p.file, ())
    }
    rows = []
    for file in sorted({point.file for point in lines}):
        own = {point.line: count for point, count in lines.items() if point.file == file}
        never = sorted(line for line, count in own.items() if not count)
        rows.append([file, f"{len(own) - len(never)} of {len(own)}", ", ".join(map(str, never))])
    marks = [(p.file, p.line, "coverage", "No test runs this line.") for p in lines if not lines[p]]
    annotations.emit("warning", marks)
    table = report.table(["File", "Changed lines that ran", "Lines that did not"], rows)
    return f"\n{table}" if rows else "\nNo statement of the RTL has changed.\n"


def main() -> int:
    by_module, points = plans.read(), merge(plans.COUNTS.glob("*.dat"))
    points = {point: count for point, count in points.items() if point.file.startswith("rtl/")}
    if not points:
        return report.conclude("coverage", "", ["there are no counts: run the regression's step"])
    block = module_named(os.environ.get("TEST", ""))  # it is then judged by itself
    simulated = {point.file for point in points}
    faults = [
        f"no test simulates {file}"
        for path in sorted(RTL.rglob("*.sv"))
        if (file := path.relative_to(RTL.parent).as_posix()) not in simulated
        and block in (None, file)
        and outline(path.read_text()).modules
    ]
    points = dict.fromkeys(planned(by_module), 0) | points
    points = {point: count for point, count in points.items() if block in (None, point.file)}
    excluded = {point: found for point in points if (found := exclusion(point, by_module))}
    points = {point: count for point, count in points.items() if point not in excluded}
    (report.OUT / "holes.txt").write_text(holes(points))
    (report.OUT / "coverage").mkdir(exist_ok=True)
    write_reports(points, report.OUT / "coverage")
    reached = scores(points)
    figures = {kind: reached[kind].percent for kind in TARGETS if reached[kind].total or not block}
    accepted, rows = {} if block else baseline.accepted("coverage", figures), []
    for kind in figures:
        target = TARGETS[kind]
        least = target if block else floor(kind, accepted.get(kind))
        aim = (
            f"{target:g}%, {'met' if figures[kind] >= target else '**not met**'}" if target else ""
        )
        shown = "none" if least is None else f"{least:g}%"
        rows.append([kind, "{:,} of {:,}".format(*reached[kind]), f"{figures[kind]}%", aim, shown])
        if least is not None and figures[kind] < least:
            faults.append(f"{kind} coverage is {figures[kind]}%, below {least:g}%")
    markdown = report.table(["Kind", "Hit", "Share", "Target", "Floor"], rows)
    if base := os.environ.get("BASE"):
        markdown += of_changed_lines(points, changes.changed_lines(base))
    markdown += "\nWhat was missed is in `build/gate/holes.txt` and `build/gate/coverage/`. "
    markdown += "Left out of the figures:\n\n"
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
