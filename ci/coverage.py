"""The regression's coverage of the RTL, merged over benches, instances and parameter values."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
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


@cache
def _statements(file: str) -> list[str]:
    """Each line of a file. One that continues a macro's call has the call's start before it."""
    statements, call = [], ""
    for line in source_lines(file):
        statements.append(text := call + line)
        is_open = text.lstrip().startswith("`GG_") and text.count("(") > text.count(")")
        call = text if is_open else ""
    return statements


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
                if text in _statements(point.file)[point.line - 1]:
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


def unsimulated(points: Counts) -> list[str]:
    """The files of the modules that have no point."""
    files = {path.relative_to(RTL.parent).as_posix(): path for path in RTL.rglob("*.sv")}
    others = sorted(files.keys() - {point.file for point in points})
    return [file for file in others if outline(files[file].read_text()).modules]


def judge(points: Counts, is_one_block: bool) -> tuple[str, list[str]]:
    """The table of the figures, and the faults. A block by itself must meet the targets."""
    reached = scores(points)
    figures = {k: reached[k].percent for k in TARGETS if reached[k].total or not is_one_block}
    accepted = {} if is_one_block else baseline.accepted("coverage", figures)
    rows, faults = [], []
    for kind, percent in figures.items():
        target = TARGETS[kind]
        least = target if is_one_block else floor(kind, accepted.get(kind))
        aim = f"{target:g}%, {'met' if percent >= target else '**not met**'}" if target else ""
        shown = "none" if least is None else f"{least:g}%"
        rows.append([kind, "{:,} of {:,}".format(*reached[kind]), f"{percent}%", aim, shown])
        if least is not None and percent < least:
            faults.append(f"{kind} coverage is {percent}%, below {least:g}%")
    return report.table(["Kind", "Hit", "Share", "Target", "Floor"], rows), faults


def exclusions_table(excluded: Iterable[tuple[str, str, str]]) -> str:
    """How many points each exclusion took out."""
    rows = (
        [module, f"`{what}`".replace("|", r"\|"), count, reason]
        for (module, what, reason), count in sorted(Counter(excluded).items())
    )
    return report.table(["Module", "What", "Points", "Reason"], rows)


def main() -> int:
    by_module, points = plans.read(), merge(plans.COUNTS.glob("*.dat"))
    points = {point: count for point, count in points.items() if point.file.startswith("rtl/")}
    if not points:
        return report.conclude("coverage", "", ["there are no counts: run the regression's step"])
    block = module_named(os.environ.get("TEST", ""))  # it is then judged by itself
    missing = [f"no test simulates {file}" for file in unsimulated(points) if block in (None, file)]
    points = dict.fromkeys(planned(by_module), 0) | points
    points = {point: count for point, count in points.items() if block in (None, point.file)}
    excluded = {point: found for point in points if (found := exclusion(point, by_module))}
    points = {point: count for point, count in points.items() if point not in excluded}
    (report.OUT / "holes.txt").write_text(holes(points))
    (report.OUT / "coverage").mkdir(exist_ok=True)
    write_reports(points, report.OUT / "coverage")
    markdown, faults = judge(points, is_one_block=block is not None)
    if base := os.environ.get("BASE"):
        markdown += of_changed_lines(points, changes.changed_lines(base))
    markdown += "\nWhat was missed is in `build/gate/holes.txt` and `build/gate/coverage/`. "
    markdown += f"Left out of the figures:\n\n{exclusions_table(excluded.values())}"
    return report.conclude("coverage", markdown, [*missing, *faults])


if __name__ == "__main__":
    sys.exit(main())
