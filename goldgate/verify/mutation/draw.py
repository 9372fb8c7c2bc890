"""Starts pytest on a draw of mutants, and sums up what it found."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from goldgate.errors import InputError
from goldgate.report.progress import Progress
from goldgate.tools import coverage
from goldgate.tools.programs import last_lines

from .records import VARIABLE, DrawRecords

OUTCOMES = ("killed", "equivalent", "survived")

_POLL_SECONDS = 0.2
_NO_TESTS = 5  # pytest's exit status


def begin(records: DrawRecords, texts: Mapping[str, str], count: int, seed: int, jobs: int) -> None:
    """Ask for `count` mutants of these files, whose texts are given by their names."""
    records.write("request", "", {"texts": texts, "count": count, "seed": seed, "jobs": jobs})


def run_trials(
    records: DrawRecords,
    pytest_arguments: Sequence[str],
    folder: Path,
    environment: Mapping[str, str] = os.environ,
) -> None:
    """Run pytest in `folder` until every mutant has a verdict. It writes nothing there."""
    command = [sys.executable, "-B", "-m", "pytest", "-p", f"{__package__}.trials"]
    command += ["-p", "no:cacheprovider", "-qq", "--capture=no", *pytest_arguments]
    command += ["--rtl-window=0"]
    variables = {
        VARIABLE: str(records.folder),
        "PYTHONDONTWRITEBYTECODE": "1",
        coverage.VARIABLE: "",
    }
    log = records.folder / "pytest.log"
    with log.open("wb") as output, Progress() as progress:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**environment, **variables},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            process_group=0,
        )
        try:
            _follow(process, records, progress)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGINT)  # each worker then stops its own simulators
                process.wait()
    if process.returncode == _NO_TESTS:
        raise InputError(
            "pytest found no test: name your benches with --tests, or see goldgate init"
        )
    if process.returncode:
        raise InputError(f"pytest stopped:\n{last_lines(log.read_text(errors='replace'), 30)}")


def summarize(records: DrawRecords) -> dict[str, Any]:
    """The report of a draw, as far as it has come."""
    request, mutants = records.read("request"), records.mutants()
    draw: Any = records.read("draw") if records.has("draw") else {"sites": 0, "simulated": []}
    verdicts = sorted(records.read_all("verdicts"), key=lambda verdict: mutants[verdict["number"]])
    rows: list[dict[str, Any]] = [
        {"file": mutant.file, "line": mutant.line, "change": mutant.change}
        | {key: verdict[key] for key in ("outcome", "by", "why")}
        | {"located": verdict.get("located", False)}
        for verdict in verdicts
        for mutant in [mutants[verdict["number"]]]
    ]
    tests = records.tests("surveys") | records.tests("controls")
    files = sorted({row["file"] for row in rows})
    return {
        **score(rows),
        "seed": request["seed"],
        "sites": draw["sites"],
        "drawn": len(mutants),
        "cpu_seconds": sum(records.read_all("seconds")),
        "files": [{"file": f, **score([row for row in rows if row["file"] == f])} for f in files],
        "survivors": [row for row in rows if row["outcome"] == "survived"],
        "mutants": rows,
        "not_simulated": [file for file in request["texts"] if file not in draw["simulated"]],
        "tests_left_out": {name: test["fails"] for name, test in tests.items() if "fails" in test},
    }


def score(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The number of each outcome, and the share killed of the mutants that are not equivalent.

    `located` counts the kills whose first line names the mutant's file or one that instantiates it.
    """
    counts = Counter(row["outcome"] for row in rows)
    different = counts["killed"] + counts["survived"]
    share = counts["killed"] / different if different else None
    located = sum(row["located"] for row in rows)
    return {**{each: counts[each] for each in OUTCOMES}, "score": share, "located": located}


def _follow(process: subprocess.Popen[bytes], records: DrawRecords, progress: Progress) -> None:
    progress.announce("Running the tests with no mutant")
    judged = None
    while process.poll() is None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
        if judged is None and records.has("settled"):
            judged, total = 0, len(records.mutants())
            progress.stage(f"Testing {total} mutants", total, "mutants")
        if judged is not None:
            progress.advance((now := records.count("verdicts")) - judged)
            judged = now
