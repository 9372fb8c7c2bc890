"""A table's columns as features. One of categories gives a feature of 0 or 1 for each category."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from goldgate.data.labels import TrainedColumns, number_names
from goldgate.data.table import CsvTable, listed
from goldgate.errors import InputError

_MOST_CATEGORIES = 100

Encoded = tuple[NDArray[np.float64], tuple[str, ...], tuple[str, ...]]  # features, names, notes


def encode(table: CsvTable, names: Sequence[str], known: Sequence[str] = ()) -> Encoded:
    """A category's feature is called `column=category`. `known` are a trained model's features."""
    parts, notes = {}, []
    for name in (name for name in names if name not in table.numeric_names):
        cells = table.text(name)
        if known:
            categories = [f.removeprefix(f"{name}=") for f in known if f.startswith(f"{name}=")]
            if categories and (new := sorted({*cells} - {*categories})):
                unknown = f"the model was not trained on '{new[0][:60]}' in the column '{name}'"
                raise InputError(f"{table.path}: {unknown}. Use only: {listed(categories)}")
        elif (count := len({*cells})) > min(max(len(cells) // 2, 10), _MOST_CATEGORIES):
            notes.append(f"The column '{name}' is left out: it has {count:,} different texts.")
            continue
        elif np.isfinite(table.column(name)).mean() > 0.5 and count > 10:
            row = int(np.isfinite(table.column(name)).argmin())
            raise table.fault(row, name, "is no number, as most of its column are. Correct it")
        else:
            categories = list(number_names(cells, f"the column '{name}' of {table.path}")[1])
            notes.append(f"The column '{name}' gives a feature for each of: {listed(categories)}.")
        parts[name] = {f"{name}={each}": (cells == each).astype(float) for each in categories}
    indicators = {feature: values for part in parts.values() for feature, values in part.items()}
    kept = [name for name in names if name in table.numeric_names or name in parts]
    features = tuple(feature for name in kept for feature in parts.get(name, [name]))
    table = replace(table, cells=table.cells.assign(**indicators), names=features)
    if known:
        features = tuple(TrainedColumns((*known, ""), ()).find(table)[0])
    return table.numbers(features), features, tuple(notes)
