"""Rows of features with a class each: `xor`, scikit-learn's `digits`, a table, or arrays."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate.errors import InputError

from .labels import check_spelling
from .samples import holds_table
from .table import read_table

Source = str | os.PathLike[str] | tuple[ArrayLike, ArrayLike]

_CLASS_NUMBERS = 100  # whole labels below this are their own class numbers
_LARGEST_FEATURE = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Labelled:
    name: str
    features: NDArray[np.float64]
    labels: NDArray[np.int64]
    classes: tuple[str, ...]
    columns: tuple[str, ...]  # the features' names, then the label's
    notes: tuple[str, ...] = ()


def read_labelled(source: Source) -> Labelled:
    """A table's last column is the label. A pair is (features, labels)."""
    if isinstance(source, tuple):
        return _of_arrays("the arrays", *source)
    if source == "xor":
        return _of_arrays("xor", [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    if source == "digits":
        from sklearn.datasets import load_digits

        return _of_arrays("digits", *load_digits(return_X_y=True))
    if not Path(source).exists():
        raise InputError(f"there is no file {source}: give xor, digits or a CSV file")
    if not holds_table(source):
        raise InputError(f"{source} is no CSV file: save it as one, with the label last")
    table = read_table(source)
    *names, label = table.names
    if not names:
        raise InputError(f"{source} has one column: it needs features, and the label last")
    if words := [name for name in names if name not in table.numeric_names]:
        raise InputError(
            f"{source}: the column '{words[0]}' does not hold numbers. Remove it, give each of its "
            "values a column of 0 and 1, or move it to the end if it is the label"
        )
    labels = table.numbers([label])[:, 0] if label in table.numeric_names else table.text(label)
    notes = (*(f"Data: {note}." for note in table.notes), f"The label is the column '{label}'.")
    found = _of_arrays(os.fspath(source), table.numbers(names), labels)
    return replace(found, columns=table.names, notes=notes)


def _of_arrays(name: str, features: ArrayLike, labels: ArrayLike) -> Labelled:
    rows, given = np.asarray(features), np.asarray(labels)
    if rows.ndim < 2 or not rows.size or rows.dtype.kind not in "biuf":
        raise InputError(f"{name}: the features must be numbers, with a row for each sample")
    if given.shape != rows.shape[:1]:
        raise InputError(f"{name}: give one label for each of the {len(rows):,} samples")
    rows = rows.reshape(len(rows), -1).astype(np.float64)
    if (wrong := ~(np.abs(rows) <= _LARGEST_FEATURE)).any():
        sample, feature = np.argwhere(wrong)[0] + 1
        raise InputError(f"{name}: feature {feature} of sample {sample} is not a finite float32")
    columns = tuple(f"column {number + 1}" for number in range(rows.shape[1] + 1))
    return Labelled(name, rows, *_classes(name, given), columns)


def _classes(name: str, labels: NDArray[Any]) -> tuple[NDArray[np.int64], tuple[str, ...]]:
    numeric = labels.dtype.kind in "biuf"
    if numeric and (wrong := ~np.isfinite(labels) | (labels != np.round(labels * 1.0))).any():
        raise InputError(
            f"{name}: the label {labels[wrong][0]} is no class. The last column must hold names or "
            "whole numbers"
        )
    values, numbers = np.unique(labels if numeric else labels.astype(str), return_inverse=True)
    if len(values) < 2:
        raise InputError(f"{name}: every sample has the same label, so there is nothing to learn")
    if len(values) > max(len(labels) // 2, 10):
        raise InputError(
            f"{name}: {len(labels):,} samples have {len(values):,} different labels. "
            "Put the class in the last column"
        )
    if numeric and values[0] >= 0 and values[-1] < _CLASS_NUMBERS:
        return labels.astype(np.int64), tuple(map(str, range(int(values[-1]) + 1)))
    names = tuple(f"{value:.0f}" if numeric else str(value) for value in values)
    check_spelling(names, name)
    return numbers.astype(np.int64), names
