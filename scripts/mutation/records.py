"""A draw's folder: its mutants, and what is known of them so far."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .mutants import Mutant

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Records:
    folder: Path

    def has(self, kind: str, name: str) -> bool:
        return self._path(kind, name).exists()

    def write(self, kind: str, name: str, value: object) -> None:
        path = self._path(kind, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}")
        unfinished.write_text(json.dumps(value))
        unfinished.replace(path)

    def read(self, kind: str) -> list[Any]:
        return [json.loads(path.read_text()) for path in (self.folder / kind).glob("*.json")]

    def begin(self, digest: str, sites: int, mutants: list[Mutant]) -> None:
        draw = {"format_version": FORMAT_VERSION, "digest": digest, "sites": sites}
        self.write("draw", "draw", draw | {"mutants": [asdict(mutant) for mutant in mutants]})

    def draw(self) -> dict[str, Any]:
        """Empty if none of this format has begun."""
        return next((d for d in self.read("draw") if d["format_version"] == FORMAT_VERSION), {})

    def mutants(self) -> dict[int, Mutant]:
        return {number: Mutant(**fields) for number, fields in enumerate(self.draw()["mutants"], 1)}

    def _path(self, kind: str, name: str) -> Path:
        return self.folder / kind / f"{name.replace('/', '-')}.json"
