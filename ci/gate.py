"""The pull-request gate. Every step runs, and any that fails or hangs makes it red."""

import argparse
import os
import shutil
import sys

from . import annotations, report
from .regression import SUITES
from .steps import Step, run_lanes, summary

# The regression keeps every core busy, and the other lanes take turns beside it, longest first.
LANES = [
    [
        Step("regression", "regression", "python -m ci.regression regression", seconds=3000),
        Step("coverage", "coverage", "python -m ci.coverage"),
    ],
    [Step("area", "area", "python -m ci.area")],
    [Step("route", "checks", "python -m ci.route")],
    [Step("icarus", "checks", "python -m ci.regression icarus")],
    [Step("cycles", "checks", "python -m ci.cycles")],
    [Step("types", "lint", "mypy")],
    [Step("formal", "checks", "python -m ci.formal")],
    [Step("firmware", "checks", "python -m ci.regression firmware")],
    [Step("install", "checks", "python -m ci.regression install")],
    [Step("tutorials", "checks", "python -m ci.regression tutorials")],
    [Step("rtl", "lint", "python -m ci.lint_rtl")],
    [Step("crossings", "checks", "python -m ci.crossings")],
    [Step("plans", "lint", "python -m ci.plans")],
    [Step("registers", "lint", "python scripts/generate_registers.py --check")],
    [Step("imports", "lint", "lint-imports")],
    [Step("workflow", "lint", "python -m ci.lint_workflow")],
    [Step("benches", "lint", "python -m ci.benches")],
    [Step("ruff", "lint", "ruff check --output-format concise .")],
    [Step("format", "lint", "ruff format --check .")],
]


def main() -> int:
    known = sorted({name for lane in LANES for step in lane for name in (step.name, step.part)})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", help=f"any of {', '.join(known)}; all by default")
    names = set(parser.parse_args().steps)
    if unknown := names - set(known):
        parser.error(f"no step is named {', '.join(unknown)}: there are {', '.join(known)}")
    if not names:
        os.environ.update(dict.fromkeys(("TEST", "SINCE", "SHARD", "WAVES", "NIGHTLY"), ""))
        shutil.rmtree(report.OUT, ignore_errors=True)
    lanes = [[s for s in lane if not names or names & {s.name, s.part}] for lane in LANES]
    jobs = os.environ.get("JOBS", "")
    verdicts = run_lanes(lanes, report.OUT, max(1, int(jobs)) if jobs.isdigit() else 2)
    title = f"Part of the gate ({', '.join(sorted(names))})" if names else "The gate"
    (report.OUT / "summary.md").write_text(summary(verdicts, title))
    for verdict in verdicts:
        if verdict.fault and verdict.step.name not in SUITES:  # those mark their own failures
            log = (report.OUT / f"{verdict.step.name}.log").read_text(errors="replace")
            annotations.emit("error", annotations.of_log(verdict.step.name, log))
        print(
            f"{'FAIL' if verdict.fault else 'pass'}  {verdict.seconds:5.0f} s  {verdict.step.name}"
        )
    failed = sum(bool(verdict.fault) for verdict in verdicts)
    print(f"{report.OUT / 'summary.md'}\nsteps: {len(verdicts) - failed} passed, {failed} failed")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
