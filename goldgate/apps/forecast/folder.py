"""A forecast's folder, with the model and the windows that were held out."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import onnx

from goldgate.golden.forecast_frame import ForecastFrame
from goldgate.models.onnx.forecaster import framed
from goldgate.runs.output import (
    CHECKPOINT_FILE,
    EARLIER_CHECKPOINT_FILE,
    HELD_OUT_FILE,
    MODEL_FILE,
    RUN_FILES,
    Folder,
    OutputFolder,
)
from goldgate.runs.unrecorded import RESULTS, TRAINING

from .training import REACH
from .windows import Windows

_FILES = {*RUN_FILES, "forecast.csv", "forecast.png", MODEL_FILE, HELD_OUT_FILE} - {"outputs.npz"}
_CHECKPOINTS = (CHECKPOINT_FILE, EARLIER_CHECKPOINT_FILE)
_HARMLESS = 0.01  # of a usual movement


class ForecastFolder(OutputFolder):
    """Its model outlasts later runs, as that of `goldgate train` does, whose checkpoints stay."""

    def __init__(self, out: Folder, series: object) -> None:
        super().__init__(out, _FILES, [series], TRAINING)
        self._published.update(_CHECKPOINTS)  # as if they were this run's, so they are not stale

    def _group(self, name: str) -> str:
        return TRAINING if name in (MODEL_FILE, HELD_OUT_FILE, *_CHECKPOINTS) else RESULTS


def write_model(
    network: onnx.ModelProto, frame: ForecastFrame, later: Windows, folder: Path
) -> tuple[list[Path], list[str]]:
    """Gives the files' paths, and notes."""
    (folder / MODEL_FILE).write_bytes(framed(network, frame).SerializeToString())
    with np.errstate(over="ignore"):
        rounding = np.abs(later.past.astype(np.float32) - later.past) * REACH / frame.units
    fits = rounding.max() < _HARMLESS
    x, y = (
        a.astype(np.float32 if fits else np.float64) for a in (later.past, later.future[:, 0, :1])
    )
    np.savez(folder / HELD_OUT_FILE, x=x, y=y)
    note = (
        f"{HELD_OUT_FILE} holds float64, as float32 would blur the changes. goldgate and the "
        f"firmware keep that precision, but another runtime of {MODEL_FILE} does not."
    )
    return [folder / MODEL_FILE, folder / HELD_OUT_FILE], [] if fits else [note]
