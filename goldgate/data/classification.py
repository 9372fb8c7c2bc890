"""Rows of features with a class each: `xor`, scikit-learn's `digits`, a table, or arrays."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate.errors import InputError

from .labels import as_names, find_label, named_as_label, number_names, read_labels
from .table import CsvTable, File, read_table

LabelledSource = File | tuple[ArrayLike, ArrayLike]  # features and labels
_CLASS_NUMBERS = 100  # whole labels below this are their own class numbers


@dataclass(frozen=True)
class Labelled:
    name: str
    features: NDArray[np.float64]
    labels: NDArray[np.int64]
    classes: tuple[str, ...]
    columns: tuple[str, ...]  # the features' names, then the label's
    notes: tuple[str, ...] = ()


def read_labelled(source: LabelledSource, label: str | None = None, **csv: Any) -> Labelled:
    """`label` names a table's column of classes. `csv` are `read_table`'s options."""
    if isinstance(source, tuple):
        return _of_arrays("the arrays", *source)
    if source == "xor":
        return _of_arrays("xor", [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    if source == "digits":
        from sklearn.datasets import load_digits

        return _of_arrays("digits", *load_digits(return_X_y=True))
    if not Path(source).exists():
        raise InputError(f"there is no file {source}: give xor, digits or a CSV file")
    table = read_table(source, **csv)
    label = table.find(label) if label else _find_label(table)
    if not (names := [name for name in table.names if name != label]):
        raise InputError(f"{source} has one column: it needs features, and a label")
    if words := {*names} - {*table.numeric_names}:
        remedy = "Remove it, give each value a column of 0 and 1, or name it with --label"
        raise InputError(f"{source}: the column '{min(words)}' does not hold numbers. {remedy}")
    notes = (*(f"Data: {note}." for note in table.notes), f"The label is the column '{label}'.")
    found = _of_arrays(str(source), table.numbers(names), read_labels(table, label))
    return replace(found, columns=(*names, label), notes=notes)


def _find_label(table: CsvTable) -> str:
    """The last column or one that is named so. Features are numbers, and classes no fractions."""
    names = list(dict.fromkeys([table.names[-1], *named_as_label(table)]))
    text = [name for name in names if name not in table.numeric_names]
    whole = [name for name in names if not (table.column(name) % 1 > 0).any()]
    return find_label(table, text or whole) or names[0]


def _of_arrays(name: str, features: ArrayLike, labels: ArrayLike) -> Labelled:
    rows, given = np.asarray(features), np.asarray(labels)
    if rows.ndim < 2 or not rows.size or rows.dtype.kind not in "biuf":
        raise InputError(f"{name}: the features must be numbers, with a row for each sample")
    if given.shape != rows.shape[:1]:
        raise InputError(f"{name}: give one label for each of the {len(rows):,} samples")
    rows = rows.reshape(len(rows), -1).astype(np.float64)
    if (wrong := ~(np.abs(rows) <= np.finfo(np.float32).max)).any():
        sample, feature = np.argwhere(wrong)[0] + 1
        raise InputError(f"{name}: feature {feature} of sample {sample} is not a finite float32")
    remedy = "Name the column of classes with --label"
    if given.dtype.kind not in "biuf":
        numbers, classes = number_names(as_names(given), name)
    elif (wrong := ~np.isfinite(given) | (given != np.round(given * 1.0))).any():
        raise InputError(f"{name}: the label {given[wrong][0]} is no class. {remedy}")
    elif given.min() >= 0 and given.max() < _CLASS_NUMBERS:
        numbers, classes = given, tuple(map(str, range(int(given.max()) + 1)))
    else:
        values, numbers = np.unique(given, return_inverse=True)
        classes = tuple(f"{value:.0f}" for value in values)
    if (count := len(np.unique(numbers))) < 2:
        raise InputError(f"{name}: every sample has the same label. {remedy}")
    if count > max(len(rows) // 2, 10):
        raise InputError(f"{name}: {len(rows):,} samples have {count:,} different labels. {remedy}")
    columns = tuple(f"column {number + 1}" for number in range(rows.shape[1] + 1))
    return Labelled(name, rows, numbers.astype(np.int64), classes, columns)
