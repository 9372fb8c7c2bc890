"""The regression on Verilator with coverage, or its short form on Icarus.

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

from . import plans, report
from .steps import execute

RECORDED_FAILURES = 3
RECORDING_SECONDS = 240
LISTED_FAILURES = 30


@dataclass(frozen=True)
class Case:
    test: str
    outcome: str  # passed, failure, error or skipped
    message: str


def read_cases(junit: Path) -> list[Case]:
    cases = []
    for case in ElementTree.parse(junit).iter("testcase") if junit.exists() else ():
        module, name = case.get("classname"), case.get("name", "")
        # A file that could not be collected has no class.
        test = f"{module.replace('.', '/')}.py::{name}" if module else name.replace(".", "/")
        bad = [child for child in case if child.tag in ("failure", "error", "skipped")]
        message = (bad[0].get("message") or "").partition("\n")[0][:300] if bad else ""
        cases.append(Case(test, bad[0].tag if bad else "passed", message))
    return cases


def faults_of(cases: list[Case], status: int, simulator: str) -> list[str]:
    settings = [f"SIM={simulator}", f"SEED={os.environ.get('SEED') or 1}"]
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


def record_waves(cases: list[Case], variables: dict[str, str]) -> str:
    """Run the first failures again with waves, and say where these are."""
    folder = report.OUT / "waves"
    failed = [case.test for case in cases if case.outcome == "failure"][:RECORDED_FAILURES]
    if failed:
        variables = variables | {"WAVES": "1", "BENCH_FOLDER": str(folder)}
        log = report.OUT / f"waves-{variables['SIM']}.log"
        execute(["pytest", "-q", *failed], log, RECORDING_SECONDS, variables)
    found = sorted((folder / variables["SIM"]).rglob("*.fst"))
    return "".join(f"\nWaves: `{path.relative_to(report.ROOT)}`\n" for path in found)


def main(simulator: str) -> int:
    junit = report.OUT / f"{simulator}.xml"
    junit.unlink(missing_ok=True)
    shutil.rmtree(report.OUT / "waves" / simulator, ignore_errors=True)
    command = [sys.executable, "-m", "pytest", "-q", "-ra", "--junitxml", str(junit)]
    command += ["-n", os.environ.get("JOBS") or "auto", "--dist", "worksteal"]
    variables = {"SIM": simulator}
    if simulator == "icarus":
        step, covering = "icarus", {}
        variables["SHORT_RUN"] = "1"
        command += ["-p", "ci.short_run"]
    else:
        step, covering = "regression", plans.prepare(plans.COUNTS)
    status = subprocess.run(command, env=os.environ | variables | covering).returncode
    cases = read_cases(junit)
    passed = sum(case.outcome == "passed" for case in cases)
    markdown = f"{passed:,} of {len(cases):,} tests passed.\n{record_waves(cases, variables)}"
    return report.conclude(step, markdown, faults_of(cases, status, simulator))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
