"""`goldgate debug`."""

from __future__ import annotations

import shlex
from dataclasses import replace
from pathlib import Path

from goldgate.diagnose import layouts
from goldgate.diagnose.bench_replay import BenchReplay
from goldgate.diagnose.explain import record
from goldgate.diagnose.replay import Replay, load
from goldgate.errors import InputError
from goldgate.report.progress import Progress
from goldgate.report.result import Folder, Result, make_folder


def debug(
    run: Folder, *, window: int | None = None, view: bool = False, out: Folder | None = None
) -> Result:
    """Replay the failure kept in the folder `run`, and record `window` cycles before it.

    The waves and their layouts go to `out`, by default a folder `debug` inside `run`.
    """
    if window is not None and window < 1:
        raise InputError(f"--window is {window}: it must be at least 1")
    replay = load(Path(run), (Replay, BenchReplay))
    replay = replace(replay, window=window or replay.window)
    folder = make_folder(Path(run) / "debug" if out is None else out)
    assert folder
    with Progress() as progress:
        waves = record(replay, folder, progress)
    fst = waves.path
    written = [fst.name, layouts.GTKWAVE_FILE, layouts.SURFER_FILE, layouts.AXI_LOG_FILE]
    report = {
        "summary": replay.summary,
        "window": [replay.first_cycle, replay.cycle],
        "files": [folder / name for name in written],
        "viewer": layouts.open_viewer(fst) if view else None,
        "open": shlex.join(["gtkwave", str(fst), str(folder / layouts.GTKWAVE_FILE)]),
    }
    if replay.hung:
        report |= waves.standstill(replay.cycle)
    return Result.of("debug", report, folder)
