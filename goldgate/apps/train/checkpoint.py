"""The state of a training run, and the file from which it resumes exactly."""

from __future__ import annotations

import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from goldgate import defaults
from goldgate.data.trained import TrainedColumns
from goldgate.errors import InputError
from goldgate.golden.graph import Wide
from goldgate.runs.output import CHECKPOINT_FILE

from .dataset import TABLE_RULES, Reals
from .recipe import Recipe

FORMAT_VERSION = 2
_LAYERS = ("weights", "float_weights", "velocities", "float_velocities")


@dataclass
class Checkpoint:
    """`fingerprint` is the data's, and `epochs` is how many the run was asked for.

    `losses` has, for each step that was done, the RTL's and the float network's. There are no
    velocities while there is no momentum.
    """

    recipe: Recipe
    fingerprint: str
    epochs: int
    weights: list[Wide]
    float_weights: list[Reals]
    losses: list[tuple[float, float]] = field(default_factory=list)
    velocities: list[Wide] = field(default_factory=list)
    float_velocities: list[Reals] = field(default_factory=list)
    known: TrainedColumns | None = None  # how the data are read for a fine-tuned model
    table_rules: int = TABLE_RULES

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
            "known": self.known and asdict(self.known),
            "table_rules": self.table_rules,
        }
        unfinished = path.with_suffix(".part.npz")
        arrays: dict[str, Any] = {"losses": np.reshape(self.losses, (-1, 2))}
        for name in _LAYERS:
            arrays |= {f"{name}{n}": layer for n, layer in enumerate(getattr(self, name), 1)}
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
                if (version := header["format_version"]) not in (1, FORMAT_VERSION):
                    raise InputError(
                        f"{path} has format version {version}, and this goldgate reads up to "
                        f"{FORMAT_VERSION}: resume with the goldgate that wrote it"
                    )
                recipe, known = _recipe(**header["recipe"]), header.get("known")

                def layers(name: str, kind: Any) -> list[Any]:
                    names = [f"{name}{n}" for n in range(1, len(recipe.hidden) + 2)]
                    return [stored[n].astype(kind, casting="safe") for n in names if n in stored]

                return cls(
                    recipe,
                    header["fingerprint"],
                    int(header["epochs"]),
                    layers("weights", np.int64),
                    layers("float_weights", np.float64),
                    [(float(ours), float(theirs)) for ours, theirs in stored["losses"]],
                    layers("velocities", np.int64),
                    layers("float_velocities", np.float64),
                    known and TrainedColumns(tuple(known["names"]), tuple(known["classes"])),
                    int(header.get("table_rules", version)),
                )
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
            raise InputError(f"{path} is damaged, or is no checkpoint of goldgate train") from None


def _recipe(hidden: Any, batch: Any, lr: Any, seed: Any, **later: Any) -> Recipe:
    recipe = Recipe(tuple(map(int, hidden)), int(batch), float(lr), int(seed), **later)
    if recipe.head not in defaults.TRAIN_RATES or recipe.batch < 1 or not 0 <= recipe.momentum < 1:
        raise ValueError(recipe)
    return recipe
