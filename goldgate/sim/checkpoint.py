"""Keeps the batches of a long run as they pass, so that an interrupted run resumes."""

from __future__ import annotations

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from uuid import uuid4

import numpy as np

from goldgate.engines.bus import Batch
from goldgate.golden.graph import Integers

from .job import Job
from .scoreboard import first_difference
from .worker import Outcome

_FORMAT_VERSION = 1


class Checkpoint:
    """A batch is found again only for the same RTL, program and samples, and is checked again."""

    def __init__(self, job: Job, folder: Path) -> None:
        self._job, self._folder = job, folder
        self._digest = hashlib.sha256()
        self._absorb([_FORMAT_VERSION, job.design, job.simulator, job.program])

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
        digest = self._digest.copy()
        for codes in inputs:
            digest.update(codes.tobytes())
        return self._folder / f"{digest.hexdigest()[:32]}.npz"

    def _absorb(self, value: object) -> None:
        """A program is plain data. Whatever else is in one makes a digest that never recurs."""
        if is_dataclass(value):
            self._absorb([getattr(value, field.name) for field in fields(value)])
        elif isinstance(value, dict):
            self._absorb(list(value.items()))
        elif isinstance(value, list | tuple):
            self._digest.update(f"[{len(value)}".encode())
            for item in value:
                self._absorb(item)
        elif isinstance(value, np.ndarray | bytes):
            self._digest.update(value if isinstance(value, bytes) else value.tobytes())
        else:
            self._digest.update(repr(value).encode())
