"""A training run's files: its checkpoints, its model and its held-out rows."""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from goldgate.runs.output import (
    CHECKPOINT_FILE,
    EARLIER_CHECKPOINT_FILE,
    HELD_OUT_FILE,
    MODEL_FILE,
    PAGE_FILES,
    REPLAY_FILE,
    WAVE_FILES,
    Folder,
    OutputFolder,
)
from goldgate.runs.unrecorded import TRAINING

from .checkpoint import Checkpoint
from .recipe import TrainingPlan

_TRAINED_FILES = (MODEL_FILE, HELD_OUT_FILE, CHECKPOINT_FILE)
_FILES = (*PAGE_FILES, *WAVE_FILES, REPLAY_FILE, *_TRAINED_FILES, EARLIER_CHECKPOINT_FILE)


class TrainingFolder(OutputFolder):
    """Sets an earlier run's checkpoint aside, and tells a user who interrupts how to resume."""

    def __init__(self, out: Folder, inputs: Sequence[object], resume: Folder | None) -> None:
        source = resume and (Path(resume, CHECKPOINT_FILE) if Path(resume).is_dir() else resume)
        own = Path(out, CHECKPOINT_FILE)
        self._in_place = bool(source and own.is_file() and own.samefile(source))
        super().__init__(out, _FILES, [*inputs, None if self._in_place else source], TRAINING)
        self._saved_steps = 0

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if isinstance(error := details[0], KeyboardInterrupt) and self._saved_steps:
            option = f"--resume {shlex.quote(str(self.path))}"
            error.add_note(f"To go on from step {self._saved_steps:,}, run it again with {option}")
        super().__exit__(kind)

    def keep(self, state: Checkpoint) -> None:
        """Put a checkpoint in place now. The first one replaces the earlier run's files."""
        state.save(self.staging / CHECKPOINT_FILE)
        self.publish()
        self._saved_steps = state.steps

    def publish(self) -> None:
        earlier = [self.path / name for name in (CHECKPOINT_FILE, EARLIER_CHECKPOINT_FILE)]
        if not self._saved_steps and (latest := next(filter(Path.exists, earlier), None)):
            shutil.copyfile(latest, self.staging / EARLIER_CHECKPOINT_FILE)
            if self._in_place and not (self.staging / CHECKPOINT_FILE).exists():
                shutil.copyfile(latest, self.staging / CHECKPOINT_FILE)  # no step matched
        super().publish()


def write_model(plan: TrainingPlan, state: Checkpoint, folder: Path) -> list[Path]:
    """Write the model, the held-out rows and the last checkpoint, and give their paths."""
    from .export import to_onnx

    (folder / MODEL_FILE).write_bytes(to_onnx(plan, state.weights).SerializeToString())
    features, labels = plan.data.features[plan.scored], plan.data.labels[plan.scored]
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    np.savez(folder / HELD_OUT_FILE, x=features.astype(np.float32), y=labels)
    state.save(folder / CHECKPOINT_FILE)
    return [folder / name for name in _TRAINED_FILES]
