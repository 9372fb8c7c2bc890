"""Reads samples for a model that remembers the columns and classes on which it was trained."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError

from .samples import Samples, Source, holds_table, read_samples
from .table import Table, read_table


@dataclass(frozen=True)
class Columns:
    """The last of `names` is the label."""

    names: tuple[str, ...]
    classes: tuple[str, ...]

    def read_samples(
        self, source: Source, labels: Source | None = None, limit: int | None = None
    ) -> Samples:
        """Classes keep the model's numbers, even if this file lacks some of them."""
        if holds_table(source):
            samples = self._read_table(read_table(Path(str(source))), labels, limit)
        else:
            samples = read_samples(source, labels, limit)
        if samples.labels is None or not samples.classes:
            return samples
        numbers = self._numbers(np.array(samples.classes), samples.origin)[samples.labels]
        notes = tuple(note for note in samples.notes if not note.startswith("classes numbered"))
        return replace(samples, labels=numbers, classes=self.classes, notes=notes)

    def _read_table(self, table: Table, labels: Source | None, limit: int | None) -> Samples:
        features, label = self._find(table)
        samples = read_samples(table.numbers(features), labels, limit)
        samples = replace(samples, origin=str(table.path), notes=(*table.notes, *samples.notes))
        if label is None or labels is not None:
            return samples
        if label in table.numeric_names:
            names = np.array([f"{value:.17g}" for value in table.numbers([label])[:, 0]])
        else:
            names = table.text(label)
        classes, numbers = np.unique(names[:limit], return_inverse=True)
        notes = (*samples.notes, f"labels taken from the column '{label}'")
        return replace(samples, labels=numbers, classes=tuple(classes.tolist()), notes=notes)

    def _find(self, table: Table) -> tuple[tuple[str, ...], str | None]:
        """By name if the table has the features' names, and otherwise by place."""
        features, label = self.names[:-1], self.names[-1]
        names, count = table.names, len(features)
        missing = [name for name in features if name not in names]
        others = [name for name in names if name not in features]
        unnamed = label == f"column {count + 1}"  # names that only give a place
        if not missing and not unnamed:
            only = others[0] if len(others) == 1 and others[0] == names[-1] else None
            return features, label if label in others else only
        if len(names) in (count, count + 1) and label not in names[:count]:
            return names[:count], names[count] if len(names) > count else None
        lacking = "" if unnamed else f", and none named '{missing[0]}'"
        raise InputError(
            f"{table.path} has {len(names):,} columns{lacking}. Give the {count:,} features on "
            "which the model was trained, and the label, if any, last"
        )

    def _numbers(self, names: NDArray[np.str_], origin: str) -> NDArray[np.int64]:
        known = {name: number for number, name in enumerate(self.classes)}
        if unknown := [name for name in names.tolist() if name not in known]:
            shown = ", ".join(self.classes[:10]) + ", ..." * (len(known) > 10)
            raise InputError(
                f"the model was not trained on the label '{unknown[0]}' of {origin}. "
                f"Use its classes, or remove those rows: {shown}"
            )
        return np.array([known[name] for name in names.tolist()], np.int64)
