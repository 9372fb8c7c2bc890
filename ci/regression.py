"""The steps that run pytest, such as the regression on Verilator with coverage.

pytest's status is not trusted alone: its JUnit file must show tests, and every one as passed.
"""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from . import annotations, plans, report
from .steps import execute

# The settings and pytest's arguments of each step.
SUITES = {
    "regression": ({"SIM": "verilator"}, ""),
    "icarus": ({"SIM": "icarus", "SHORT_RUN": "1"}, "-p ci.short_run"),
    "firmware": ({"SIM": "verilator", "NIGHTLY": "1"}, "-m nightly tb/firmware/test_cortex_a9.py"),
    "install": ({"SIM": "verilator", "NIGHTLY": "1"}, "tb/host/test_install.py"),
    "tutorials": ({"NIGHTLY": "1"}, "tb/host/manual/test_tutorials.py::test_in_the_checkout"),
}
RECORDED_FAILURES = 3
RECORDING_SECONDS = 240
LISTED_FAILURES = 30


@dataclass(frozen=True)
class Case:
    test: str
    outcome: str  # passed, failure, error or skipped
    message: str
    details: str = ""


def read_cases(junit: Path) -> list[Case]:
    """The tests in a JUnit file. There are none if pytest did not write it."""
    cases = []
    for case in ElementTree.parse(junit).iter("testcase") if junit.exists() else ():
        module, name = case.get("classname"), case.get("name", "")
        # A file that could not be collected has no class.
        test = f"{module.replace('.', '/')}.py::{name}" if module else name.replace(".", "/")
        bad = [child for child in case if child.tag in ("failure", "error", "skipped")]
        message = (bad[0].get("message") or "").partition("\n")[0][:300] if bad else ""
        details = "".join(child.text or "" for child in bad)
        cases.append(Case(test, bad[0].tag if bad else "passed", message, details))
    return cases


def faults_of(cases: list[Case], status: int, step: str) -> list[str]:
    """Why a step is red, with the command that repeats each failed test."""
    settings = [f"{name}={value}" for name, value in SUITES[step][0].items()]
    settings.append(f"SEED={os.environ.get('SEED') or 1}")
    settings += [f"DATA={data}"] if (data := os.environ.get("DATA")) else []
    bad = [case for case in cases if case.outcome != "passed"]
    faults = [
        f"{case.test}: {case.outcome}: {case.message}\n"
        f"  replay: {shlex.join(['make', *settings, f'TEST={case.test}'])}"
        for case in bad[:LISTED_FAILURES]
    ]
    if not cases:
        faults.append("no test ran")
    if status and not bad:
        faults.append(f"pytest ended with status {status}")
    return faults


def mark_of(case: Case) -> tuple[str, int, str, str]:
    """Where a test failed: in the RTL if it says so, or else at the innermost line of a test."""
    found = list(annotations.places(f"{case.message}\n{case.details}"))
    in_rtl = [place for place in found if place[0].startswith("rtl/")]
    in_tests = [place for place in reversed(found) if place[0].startswith("tb/")]
    file, line = [*in_rtl, *in_tests, (case.test.partition("::")[0], 1)][0]
    return file, line, case.test, case.message


def record_waves(cases: list[Case], step: str) -> str:
    """Run the first failures again with waves, and say where these are."""
    folder = report.OUT / "waves" / step
    shutil.rmtree(folder, ignore_errors=True)
    if failed := [case.test for case in cases if case.outcome == "failure"][:RECORDED_FAILURES]:
        variables = SUITES[step][0] | {"WAVES": "1", "BENCH_FOLDER": str(folder)}
        log = report.OUT / f"{step}-waves.log"
        execute(["pytest", "-q", *failed], log, RECORDING_SECONDS, variables)
    found = sorted(folder.rglob("*.fst"))
    return "".join(f"\nWaves: `{path.relative_to(report.ROOT)}`\n" for path in found)


def main(step: str) -> int:
    variables, arguments = SUITES[step]
    junit = report.OUT / f"{step}.xml"
    junit.unlink(missing_ok=True)
    command = [sys.executable, "-m", "pytest", "-q", "-ra", "--junitxml", str(junit)]
    command += ["-n", os.environ.get("JOBS") or "auto", "--dist", "worksteal", *arguments.split()]
    # Every suite builds with coverage, so that they share their builds.
    covering = plans.prepare(plans.COUNTS if step == "regression" else plans.UNUSED_COUNTS / step)
    status = subprocess.run(command, env=os.environ | variables | covering).returncode
    cases = read_cases(junit)
    passed = sum(case.outcome == "passed" for case in cases)
    markdown = f"{passed:,} of {len(cases):,} tests passed.\n"
    if step == "regression" and not os.environ.get("DATA"):
        markdown += "The tests of public models and data sets were left out: they need `DATA=`.\n"
    markdown += record_waves(cases, step)
    status = report.conclude(step, markdown, faults_of(cases, status, step))
    annotations.emit("error", [mark_of(case) for case in cases if case.outcome != "passed"])
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
