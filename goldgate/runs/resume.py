"""Keeps the batches of a long run as they pass, so that an interrupted run resumes."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

import numpy as np

from goldgate.engines.bus import BatchResult
from goldgate.golden.graph import Integers
from goldgate.sim.scoreboard import first_difference
from goldgate.tools.digest import digest

from .job import Job
from .worker import Outcome

_FORMAT_VERSION = 1
_BATCH_FILE = re.compile(r"[0-9a-f]{16,}(\.[0-9a-f]{32})?\.npz")


class FinishedBatches:
    """A batch is found again only for the same RTL, graph and samples, and is checked again."""

    def __init__(self, job: Job, folder: Path) -> None:
        self._job, self._folder = job, folder
        stored = job.stored and job.stored.as_read
        self._run = digest(
            [_FORMAT_VERSION, job.design, job.simulator, job.config, job.graph, stored]
        )

    def load(self, inputs: Sequence[Integers]) -> Outcome | None:
        """None if the batch was not kept, or is damaged: it is then simulated again."""
        try:
            with self._path(inputs).open("rb") as file, np.lib.npyio.NpzFile(file) as kept:
                counts = json.loads(str(kept["counts"]))
                outputs = {name: kept[f"arr_{at}"] for at, name in enumerate(counts["outputs"])}
            batch = BatchResult(**counts | {"outputs": outputs})
            differs = first_difference(self._job.graph, inputs, outputs)
        except Exception:  # whatever the file holds, simulating gives the answer
            return None
        # Only batches that matched are saved, so a difference is the file's fault.
        return None if differs else Outcome(batch, None)

    def save(self, inputs: Sequence[Integers], batch: BatchResult) -> None:
        """Keep a batch that matched. A run that cannot do so goes on, and only cannot resume."""
        counts = json.dumps(vars(batch) | {"outputs": list(batch.outputs)}, default=int)
        unfinished = self._path(inputs).with_suffix(f".{uuid4().hex}.npz")
        with contextlib.suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            np.savez(unfinished, *batch.outputs.values(), counts=counts)
            unfinished.replace(self._path(inputs))

    def clear(self) -> None:
        """Remove every run's batches, and nothing else that the folder holds."""
        with contextlib.suppress(OSError):
            for path in self._folder.iterdir():
                if _BATCH_FILE.fullmatch(path.name) and path.is_file():
                    path.unlink()
            self._folder.rmdir()

    def _path(self, inputs: Sequence[Integers]) -> Path:
        return self._folder / f"{digest([self._run, inputs])}.npz"
