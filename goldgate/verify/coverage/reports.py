"""Coverage as an lcov tracefile, a page of annotated source and report.json."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2

from goldgate.report.result import Result
from goldgate.runs.output import REPORT_FILE
from goldgate.tools.file_set import shortest_path

from .counts import Counts, missed, path_of, scores, source_lines

LCOV_FILE, PAGE_FILE = "lcov.info", "index.html"
FILES = (LCOV_FILE, PAGE_FILE, REPORT_FILE)


def write_reports(counts: Counts, folder: Path) -> Result:
    """Write `FILES`. Paths in them are relative to the current folder if they are inside it."""
    by_file: dict[str, Counts] = defaultdict(dict)
    for point, count in sorted(counts.items()):
        by_file[point.file][point] = count
    files = [{"file": _shown(file), **_summary(own)} for file, own in by_file.items()]
    result = Result.of("coverage", {**_summary(counts), "files": files}, folder)
    tracefile = (f"{line}\n" for file, own in by_file.items() for line in _lcov(file, own))
    (folder / LCOV_FILE).write_text("".join(tracefile), "utf-8", "replace")
    template = Path(__file__).with_name("page.html.jinja").read_text()
    page = jinja2.Template(template, autoescape=True).render(
        report=result.report,
        kinds=[kind for kind, score in scores(counts).items() if score.total],
        listings=[list(_annotated(file, own)) for file, own in by_file.items()],
    )
    (folder / PAGE_FILE).write_text(page, "utf-8", "replace")
    return result


def _shown(file: str) -> str:
    return shortest_path(path_of(file))


def _summary(counts: Counts) -> dict[str, Any]:
    return {
        kind: {**score._asdict(), "percent": score.percent if score.total else None}
        for kind, score in scores(counts).items()
    }


def _lcov(file: str, counts: Counts) -> Iterator[str]:
    """The format has lines and branches, and no place for toggles."""
    lines = {point.line: count for point, count in counts.items() if point.kind == "line"}
    branches = [(point.line, count) for point, count in counts.items() if point.kind == "branch"]
    for line in {line for line, _ in branches} - lines.keys():  # genhtml wants it, as for a `?:`
        lines[line] = sum(count for at, count in branches if at == line)
    yield from ("TN:", f"SF:{_shown(file)}")
    yield from (f"BRDA:{line},0,{number},{count}" for number, (line, count) in enumerate(branches))
    yield from (f"BRF:{len(branches)}", f"BRH:{sum(count > 0 for _, count in branches)}")
    yield from (f"DA:{line},{count}" for line, count in sorted(lines.items()))
    yield from (f"LF:{len(lines)}", f"LH:{sum(map(bool, lines.values()))}", "end_of_record")


def _annotated(file: str, counts: Counts) -> Iterator[dict[str, Any]]:
    runs = {point.line: count for point, count in counts.items() if point.kind == "line"}
    counted, holes = {point.line for point in counts}, missed(counts)
    if points := holes.get((file, 0, "functional")):
        yield {"state": "missed", "notes": f"never covered: {points}"}
    for number, text in enumerate(source_lines(file), 1):
        notes = [
            f"{words}: {holes[file, number, kind]}"
            for kind, words in (("branch", "never taken"), ("toggle", "edges never seen"))
            if (file, number, kind) in holes
        ]
        state = "missed" if runs.get(number) == 0 else "partial" if notes else "hit"
        yield {
            "number": number,
            "runs": f"{runs[number]:,}" if number in runs else "",
            "text": text,
            "state": state if number in counted else "",
            "notes": "; ".join(notes),
        }
