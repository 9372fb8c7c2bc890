"""The state of a training run, and the file from which it resumes exactly."""

from __future__ import annotations

import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from goldgate.errors import InputError
from goldgate.golden.graph import Wide

from .recipe import Reals, Recipe

CHECKPOINT_FILE = "checkpoint.npz"
FORMAT_VERSION = 1


@dataclass
class Checkpoint:
    """`fingerprint` is the data's, and `epochs` is how many the run was asked for.

    `losses` has, for each step that was done, the RTL's and the float twin's.
    """

    recipe: Recipe
    fingerprint: str
    epochs: int
    weights: list[Wide]
    float_weights: list[Reals]
    losses: list[tuple[float, float]] = field(default_factory=list)

    @property
    def steps(self) -> int:
        return len(self.losses)

    def save(self, path: Path) -> None:
        """Whole or not at all, so that an interrupted run keeps its last checkpoint."""
        header = {
            "format_version": FORMAT_VERSION,
            "recipe": asdict(self.recipe),
            "fingerprint": self.fingerprint,
            "epochs": self.epochs,
        }
        unfinished = path.with_suffix(".part.npz")
        arrays: dict[str, Any] = {"losses": np.reshape(self.losses, (-1, 2))}
        for number, pair in enumerate(zip(self.weights, self.float_weights, strict=True), 1):
            arrays[f"weights{number}"], arrays[f"float_weights{number}"] = pair
        np.savez(unfinished, header=json.dumps(header), **arrays)
        unfinished.replace(path)

    @classmethod
    def load(cls, path: Path) -> Checkpoint:
        """`path` is the file, or the folder that holds it."""
        path = path / CHECKPOINT_FILE if path.is_dir() else path
        if not path.exists():
            raise InputError(f"there is no checkpoint {path}: give the --out folder of a training")
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                header = json.loads(str(stored["header"]))
                if (version := header["format_version"]) != FORMAT_VERSION:
                    raise InputError(
                        f"{path} has format version {version}, and this goldgate reads version "
                        f"{FORMAT_VERSION}: resume with the goldgate that wrote it"
                    )
                hidden, batch, lr, seed = (header["recipe"][f.name] for f in fields(Recipe))
                recipe = Recipe(tuple(map(int, hidden)), int(batch), float(lr), int(seed))
                numbers = range(1, len(recipe.hidden) + 2)
                return cls(
                    recipe,
                    header["fingerprint"],
                    int(header["epochs"]),
                    [stored[f"weights{n}"].astype(np.int64, casting="safe") for n in numbers],
                    [stored[f"float_weights{n}"].astype(np.float64) for n in numbers],
                    [(float(ours), float(theirs)) for ours, theirs in stored["losses"]],
                )
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
            raise InputError(f"{path} is damaged, or is no checkpoint of goldgate train") from None
