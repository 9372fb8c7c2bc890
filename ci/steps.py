"""Running the gate's steps. One passes only if its command ends in time with status 0."""

import contextlib
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil

from goldgate.tools.programs import last_lines

from . import report

_PRINTED_LINES = 200


@dataclass(frozen=True)
class Step:
    """`part` names the steps that the workflow runs on one machine."""

    name: str
    part: str
    command: str
    seconds: float = 1800


@dataclass(frozen=True)
class Verdict:
    step: Step
    fault: str
    seconds: float
    details: str


def execute(command: Sequence[str], log: Path, seconds: float, variables: Mapping[str, str]) -> str:
    """Why the command failed, or "". It finds the tools of this Python's environment first."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with log.open("w") as output:
        try:
            process = subprocess.Popen(
                command,
                cwd=report.ROOT,
                env={**os.environ, "PATH": path, **variables},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            return f"{command[0]} could not start: {error.strerror}"
    try:
        status = process.wait(seconds)
    except subprocess.TimeoutExpired:
        for member in [*psutil.Process(process.pid).children(recursive=True), process]:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()
        return f"still running after {seconds:g} s"
    return f"status {status}" if status else ""


def run(step: Step, out: Path) -> Verdict:
    """Run one step with its log in `out`, and print the end of that."""
    log, section = out / f"{step.name}.log", out / f"{step.name}.md"
    section.unlink(missing_ok=True)
    began = time.monotonic()
    fault = execute(shlex.split(step.command), log, step.seconds, {})
    seconds, printed = time.monotonic() - began, log.read_text(errors="replace")
    heading = f"== {step.name}: {fault or 'passed'}, {seconds:.0f} s"
    print(f"{heading}\n{last_lines(printed, _PRINTED_LINES)}", flush=True)
    if section.exists():
        return Verdict(step, fault, seconds, section.read_text())
    return Verdict(step, fault, seconds, report.verbatim(last_lines(printed, 30)) if fault else "")


def run_lanes(lanes: Sequence[Sequence[Step]], out: Path, at_once: int) -> list[Verdict]:
    """The steps of a lane run in order, whatever becomes of the earlier ones."""
    out.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(at_once) as pool:
        done = pool.map(lambda lane: [run(step, out) for step in lane], lanes)
        return [verdict for lane in done for verdict in lane]


def summary(verdicts: Sequence[Verdict], title: str) -> str:
    """The Markdown page of all the steps, with the details of failures first."""
    failed = [verdict.step.name for verdict in verdicts if verdict.fault]
    rows = [
        [v.step.name, f"**failed**: {v.fault}" if v.fault else "passed", f"{v.seconds:.0f}"]
        for v in verdicts
    ]
    parts = [f"# {title}: {'red, for ' + ', '.join(failed) if failed else 'green'}\n"]
    parts.append(report.table(["Step", "Verdict", "Seconds"], rows))
    failures_first = sorted(verdicts, key=lambda verdict: not verdict.fault)
    parts += [f"## {v.step.name}\n\n{v.details}" for v in failures_first if v.details]
    return "\n".join(parts)
