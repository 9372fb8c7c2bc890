"""The state of a training run, and the file from which it resumes exactly."""

from __future__ import annotations

import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from goldgate.errors import InputError
from goldgate.golden.graph import Wide

from .recipe import Reals, Recipe

CHECKPOINT_FILE = "checkpoint.npz"
FORMAT_VERSION = 1


@dataclass
class Checkpoint:
    """`fingerprint` is the data's. `losses` has, for each step, the RTL's and the float twin's."""

    recipe: Recipe
    fingerprint: str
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
        }
        unfinished = path.with_suffix(".part.npz")
        losses = np.reshape(self.losses, (-1, 2))
        layers = (*self.weights, *self.float_weights)
        np.savez(unfinished, *layers, header=json.dumps(header), losses=losses)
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
                recipe = Recipe(**header["recipe"] | {"hidden": tuple(header["recipe"]["hidden"])})
                count = len(recipe.hidden) + 1
                layers = [stored[f"arr_{index}"] for index in range(2 * count)]
                losses = [(ours, theirs) for ours, theirs in stored["losses"].tolist()]
                return cls(recipe, header["fingerprint"], layers[:count], layers[count:], losses)
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
            raise InputError(f"{path} is damaged, or is no checkpoint of goldgate train") from None
