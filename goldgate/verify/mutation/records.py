"""The folder of one draw: what was asked for, its mutants, and what is known of them so far.

Every result is a file that is written whole, so an interrupted draw can go on where it stopped.
"""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .mutants import Mutant

VARIABLE = "GOLDGATE_MUTATION"  # names the folder to the pytest process


@dataclass(frozen=True)
class DrawRecords:
    """JSON values, each under a kind and a name."""

    folder: Path

    def has(self, kind: str, name: object = "") -> bool:
        """Whether this record has been written."""
        return self._path(kind, name).exists()

    def write(self, kind: str, name: object, value: object) -> None:
        """Store a JSON value, such that no other process reads a part of it."""
        path = self._path(kind, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}")
        unfinished.write_text(json.dumps(value))
        unfinished.replace(path)

    def read(self, kind: str, name: object = "") -> Any:
        """The value of one record."""
        return json.loads(self._path(kind, name).read_text())

    def read_all(self, kind: str) -> list[Any]:
        """The values of all records of a kind, sorted by name."""
        return [json.loads(path.read_text()) for path in sorted(self.folder.glob(f"{kind}/*.json"))]

    def discard(self, kind: str, name: object) -> None:
        """Delete a record, if it is there."""
        self._path(kind, name).unlink(missing_ok=True)

    def count(self, kind: str) -> int:
        """How many records of a kind there are."""
        return len(list(self.folder.glob(f"{kind}/*.json")))

    def tests(self, kind: str) -> dict[str, dict[str, Any]]:
        """What a survey of that kind found, by test."""
        return {name: test for survey in self.read_all(kind) for name, test in survey.items()}

    def mutants(self) -> dict[int, Mutant]:
        """The drawn mutants by their numbers, from 1. There are none before the draw."""
        drawn = self.read("draw")["mutants"] if self.has("draw") else []
        return {number: Mutant(**fields) for number, fields in enumerate(drawn, 1)}

    def _path(self, kind: str, name: object) -> Path:
        return self.folder / kind / f"{hashlib.sha256(str(name).encode()).hexdigest()[:20]}.json"
