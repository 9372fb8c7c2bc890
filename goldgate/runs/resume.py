"""Keeps the batches of a long run as they pass, so that an interrupted run resumes."""

from __future__ import annotations

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

import numpy as np

from goldgate.engines.bus import Batch
from goldgate.golden.graph import Integers
from goldgate.sim.scoreboard import first_difference
from goldgate.tools.digest import digest

from .job import Job
from .worker import Outcome

_FORMAT_VERSION = 1


class Checkpoint:
    """A batch is found again only for the same RTL, graph and samples, and is checked again."""

    def __init__(self, job: Job, folder: Path) -> None:
        self._job, self._folder = job, folder
        stored = job.stored and job.stored.as_read
        self._run = digest(
            [_FORMAT_VERSION, job.design, job.simulator, job.config, job.graph, stored]
        )

    def load(self, inputs: Sequence[Integers]) -> Outcome | None:
        path = self._path(inputs)
        if not path.exists():
            return None
        with np.load(path) as kept:
            counts = json.loads(str(kept["counts"]))
            outputs = {name: kept[f"arr_{at}"] for at, name in enumerate(counts["outputs"])}
        batch = Batch(**counts | {"outputs": outputs})
        return Outcome(batch, first_difference(self._job.graph, inputs, outputs))

    def save(self, inputs: Sequence[Integers], batch: Batch) -> None:
        self._folder.mkdir(exist_ok=True)
        counts = json.dumps(vars(batch) | {"outputs": list(batch.outputs)}, default=int)
        unfinished = self._path(inputs).with_suffix(f".{uuid4().hex}.npz")
        np.savez(unfinished, *batch.outputs.values(), counts=counts)
        unfinished.replace(self._path(inputs))

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, inputs: Sequence[Integers]) -> Path:
        return self._folder / f"{digest([self._run, inputs])}.npz"
