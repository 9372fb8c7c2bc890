"""Narrows a failed training job to one step, and leaves its replay and waves."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from goldgate.diagnose.explain import Explanation
from goldgate.diagnose.replay import Replay
from goldgate.report.progress import Progress
from goldgate.sim.assertions import without_assertions
from goldgate.sim.ring import RingSession
from goldgate.tools.rtl_copy import describe_copy, from_copy
from goldgate.tools.sources import Design

from .diagnosis import first_wrong_step
from .run import TrainingRun


class SimulatedBoards:
    """The simulated boards of a run, which a failure needs again."""

    def __init__(self, node: Design, boards: int, sim: str, ppm: float, rtl: Path | None) -> None:
        self._node, self._sim, self._rtl = node, sim, rtl
        self._built_from = from_copy(node, rtl)
        self.rtl_files = describe_copy(node, rtl)
        self._ring: dict[str, Any] = {"boards": boards, "ppm": ppm}

    def session(
        self, on_build: Callable[[], object] = lambda: None, fast: bool = False
    ) -> RingSession:
        """With the RTL's assertions on, unless it is `fast` and the RTL is goldgate's own."""
        node = without_assertions(self._node) if fast and not self._rtl else self._built_from
        return RingSession(node, simulator=self._sim, on_build=on_build, **self._ring)

    def replay(self, summary: str, **fields: Any) -> Replay:
        """A replay of a failure on these boards."""
        return Replay.on(self._node, self._rtl, self._sim, summary, ring=self._ring, **fields)


def explain(
    report: dict[str, Any],
    run: TrainingRun,
    bench: SimulatedBoards,
    progress: Progress,
    out: Path | None,
) -> dict[str, Any]:
    """Replace the report's `mismatch` or `fault`, which is of a whole job, by the first one.

    Gives the page's figures on it.
    """
    progress.announce("The RTL failed: finding where")
    state, seen = run.state, "mismatch" if "mismatch" in report else "fault"
    wrong = first_wrong_step(
        bench.session, run.program, state.weights, state.velocities, run.under_way, state.steps + 1
    )
    if wrong is None:
        report[seen]["message"] += " (it did not happen again one step at a time on clean cables)"
        return {}
    del report[seen]
    found = Explanation({wrong.kind: wrong.details})
    if wrong.tensors:
        found.add_differences(*wrong.tensors)
    found.add_replay(bench.replay(wrong.details["message"], **wrong.replay), progress, out)
    report |= found.report
    return found.figures
