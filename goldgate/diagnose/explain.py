"""From a failure to its entries in the report: where it is, its smallest case, and its waves."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError
from goldgate.golden.graph import Integers
from goldgate.report.progress import Progress
from goldgate.runs.job import Job
from goldgate.runs.measure import Failure
from goldgate.sim.assertions import RtlAssertionError
from goldgate.sim.scoreboard import Difference
from goldgate.sim.session import HangError

from .blame import blame
from .locate import LocatedFailure, locate, renumbered
from .recording import Recording
from .shrink import LayerCase, smallest_on_rtl
from .waves import Waves

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass
class Explanation:
    """`report` has `mismatch` or `fault`, and any `blame` and `waves`. `figures` are by title."""

    report: dict[str, Any]
    figures: dict[str, Figure | None] = field(default_factory=dict)

    def add_differences(self, expected: NDArray[Any], actual: NDArray[Any]) -> None:
        """Add a figure of where the two tensors differ."""
        from goldgate.report.figures import difference_map

        self.figures["Differences"] = difference_map(expected, actual)

    def add_replay(
        self, replay: Recording, progress: Progress, out: Path | None, waves: bool = True
    ) -> None:
        """Keep the replay in `out`, with its waves. A fault's stalls are read from those."""
        fault = self.report.get("fault") if replay.hung else None
        if out:
            replay.save(out)
            self.report["out"] = out
        if not (fault or (out and waves)):
            return
        with tempfile.TemporaryDirectory(prefix="goldgate-") as scratch:
            recorded = record(replay, out or Path(scratch), progress)
            if fault:
                fault |= replay.standstill(recorded)
        if out:
            from goldgate.report.figures import timing_diagram

            self.report["waves"] = recorded.path
            diagram = timing_diagram(recorded.around(replay.cycle), replay.cycle)
            self.figures["The ports around the failure"] = diagram


def explain(
    job: Job,
    codes: Sequence[Integers],
    failure: Failure,
    progress: Progress,
    out: Path | None,
    waves: bool = True,
) -> Explanation:
    """Find who is at fault. A wrong compiler needs no more simulation: its program shows where."""
    progress.announce("The run failed: finding where")
    blamed = blame(job, codes, failure)
    if blamed and blamed.culprit == "compiler":
        found = described(LocatedFailure(blamed.difference or renumbered(failure)))
    else:
        found = _explain_rtl(job, codes, failure, progress, out, waves)
    if blamed:
        found.report["blame"] = blamed.report(job.engine, out)
    return found


def described(finding: LocatedFailure) -> Explanation:
    """The report's `mismatch` or `fault`."""
    cause = finding.cause
    details: dict[str, Any] = {"message": str(cause), "cycle": finding.cycle}
    if isinstance(cause, Difference):
        details |= {"layer": cause.layer, "sample": cause.sample, "index": cause.index}
        details |= {"expected": cause.expected[cause.index], "actual": cause.actual[cause.index]}
        return Explanation({"mismatch": details})
    details["hung"] = isinstance(cause, HangError)
    if isinstance(cause, RtlAssertionError):
        fields = ("name", "file", "line", "scope")
        details["assertion"] = {name: getattr(cause.assertion, name) for name in fields}
    return Explanation({"fault": details})


def _explain_rtl(
    job: Job,
    codes: Sequence[Integers],
    failure: Failure,
    progress: Progress,
    out: Path | None,
    waves: bool,
) -> Explanation:
    finding = locate(job, codes, failure)
    found, cause = described(finding), finding.cause
    [details] = found.report.values()
    if isinstance(cause, Difference):
        if out and waves:
            found.add_differences(cause.expected, cause.actual)
        progress.stage("Shrinking the layer")
        if case := smallest_on_rtl(job, codes, cause):
            details["smallest"] = _keep(case, out)
    if finding.replay:
        found.add_replay(finding.replay, progress, out, waves)
    else:
        details["message"] += " (it did not happen again on a fresh simulator)"
    return found


def _keep(case: LayerCase, out: Path | None) -> str:
    """Describe the case, and leave it as files that `goldgate run` takes if it can be exported."""
    from goldgate.models.tflite.export import export_tflite

    if out:
        with contextlib.suppress(InputError):
            (out / "smallest.tflite").write_bytes(export_tflite(case.graph))
            np.savez(out / "smallest.npz", *case.inputs)
            return f"{case}, in {out / 'smallest.tflite'} with inputs in smallest.npz"
    return str(case)


def record(replay: Recording, folder: Path, progress: Progress) -> Waves:
    """Record the replay's waves into `folder`, and show the progress."""
    progress.stage("Recording waves")
    return replay.record(folder, lambda: progress.announce("Building the simulator with waves"))
