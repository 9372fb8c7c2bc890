"""Figures that must not get worse. `make accept` takes the present ones as the new baselines."""

import json
import sys
from collections.abc import Callable, Mapping

from . import report

FOLDER = report.ROOT / "ci/baselines"
FORMAT_VERSION = 1

Figures = Mapping[str, float]


def read(name: str) -> dict[str, float]:
    """The figures of ci/baselines/NAME.json."""
    stored = json.loads((FOLDER / f"{name}.json").read_text())
    if stored.get("format_version") != FORMAT_VERSION:
        sys.exit(f"ci/baselines/{name}.json is not of format {FORMAT_VERSION}: restore it with git")
    return dict(stored["figures"])


def accepted(name: str, figures: Figures) -> dict[str, float]:
    """The baseline's measured or wanted figures: `figures` from now on, with --accept."""

    def counts(key: str) -> bool:
        return key in figures or report.is_wanted(key)

    if "--accept" in sys.argv:
        others = {key: value for key, value in read(name).items() if not counts(key)}
        stored = {"format_version": FORMAT_VERSION, "figures": {**others, **figures}}
        (FOLDER / f"{name}.json").write_text(json.dumps(stored, indent=2, sort_keys=True) + "\n")
    return {key: value for key, value in read(name).items() if counts(key)}


def compare(
    figures: Figures, before: Figures, is_loss: Callable[[float, float], bool]
) -> tuple[str, list[str]]:
    """A table of what changed, and the faults. `is_loss` takes the new figure and the old."""
    rows, faults = [], []
    for key in sorted({*figures, *before}):
        now, then = figures.get(key), before.get(key)
        if now is None:
            faults.append(f"{key} is gone")
        elif then is None:
            rows.append([key, "none", f"{now:,}", "new, not compared"])
        elif now != then:
            change = f"{now / then - 1:+.1%}" if then else "from zero"
            rows.append([key, f"{then:,}", f"{now:,}", change])
            if is_loss(now, then):
                faults.append(f"{key} went from {then:,} to {now:,} ({change})")
    if faults:
        faults.append("If that is meant, run `make accept` and commit ci/baselines/.")
    if not figures:
        faults.append("nothing was measured")
    markdown = f"{len(figures) - len(rows)} of {len(figures)} figures equal their baselines.\n"
    if rows:
        markdown += "\n" + report.table(["Figure", "Baseline", "Now", "Change"], rows)
    return markdown, faults


def check(name: str, figures: Figures, is_loss: Callable[[float, float], bool]) -> int:
    """Conclude a step that only compares its figures with their baselines."""
    return report.conclude(name, *compare(figures, accepted(name, figures), is_loss))
