"""`goldgate debug`."""

from __future__ import annotations

import shlex
from dataclasses import replace
from pathlib import Path

from goldgate.diagnose import layouts
from goldgate.diagnose.replay import Replay
from goldgate.diagnose.waves import Waves
from goldgate.report.progress import Progress
from goldgate.report.result import Folder, Result, make_folder


def debug(
    run: Folder, *, window: int | None = None, view: bool = False, out: Folder | None = None
) -> Result:
    """Replay the failure kept in the folder `run`, and record `window` cycles before it.

    The waves and their layouts go to `out`, by default a folder `debug` inside `run`.
    """
    replay = Replay.load(Path(run))
    replay = replace(replay, window=window or replay.window)
    folder = make_folder(Path(run) / "debug" if out is None else out)
    assert folder
    with Progress() as progress:
        fst = record(replay, folder, progress).path
    written = [fst.name, layouts.GTKWAVE_FILE, layouts.SURFER_FILE, layouts.AXI_LOG_FILE]
    report = {
        "summary": replay.summary,
        "window": [max(replay.cycle - replay.window, 0), replay.cycle],
        "files": [folder / name for name in written],
        "viewer": layouts.open_viewer(fst) if view else None,
        "open": shlex.join(["gtkwave", str(fst), str(folder / layouts.GTKWAVE_FILE)]),
    }
    return Result.of("debug", report, folder)


def record(replay: Replay, folder: Path, progress: Progress) -> Waves:
    progress.stage("Recording waves")
    waves = replay.record(folder, lambda: progress.announce("Building the simulator with waves"))
    layouts.describe(waves, replay.cycle)
    return waves
