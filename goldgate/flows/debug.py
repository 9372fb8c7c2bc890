"""`goldgate debug`."""

from __future__ import annotations

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from goldgate.diagnose import layouts
from goldgate.diagnose.bench_replay import BenchReplay
from goldgate.diagnose.explain import record
from goldgate.diagnose.recording import load
from goldgate.diagnose.replay import Replay
from goldgate.report.progress import Progress
from goldgate.report.result import Result
from goldgate.runs.option_rules import COUNT, PATH, check_values
from goldgate.runs.output import (
    DEBUG_FOLDER,
    REPLAY_FILE,
    REPORT_FILE,
    WAVE_FILES,
    Folder,
    OutputFolder,
)


def debug(
    run: Folder, *, window: int | None = None, view: bool = False, out: Folder | None = None
) -> Result:
    """Replay the failure kept in the folder `run`, and record `window` cycles before it.

    The waves and their layouts go to `out`, by default a folder `debug` inside `run`.
    """
    check_values({"run": run, "window": window, "out": out}, run=PATH, window=COUNT)
    replay = load(Path(run), (Replay, BenchReplay))
    replay = replace(replay, window=window or replay.window)
    out = Path(run, DEBUG_FOLDER) if out is None else Path(out)
    output = OutputFolder(out, (REPORT_FILE, *WAVE_FILES), [Path(run, REPLAY_FILE)])
    with output as folder, Progress() as progress:
        replay = replay.retimed() if isinstance(replay, Replay) else replay
        waves = record(replay, folder, progress)
        fst = out / waves.path.name
        report: dict[str, Any] = {
            "summary": replay.summary,
            "window": [replay.first_cycle, replay.cycle],
            "files": [out / name for name in WAVE_FILES],
            "open": shlex.join(["gtkwave", str(fst), str(out / layouts.GTKWAVE_FILE)]),
        }
        if replay.hung:
            report |= replay.standstill(waves)
        output.publish()
        report["viewer"] = layouts.open_viewer(fst) if view else None
        return Result.of("debug", report, folder)
