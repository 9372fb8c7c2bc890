"""Labels as class numbers, from numbers, one-hot rows or class names."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError

NAMES = ("y", "y_test", "label", "labels", "class", "target", "targets", "digit", "Y", "Y_test")


def check_spelling(names: Sequence[str], origin: str) -> None:
    """A class spelled in two ways would renumber every class after it. Letters keep their case."""
    seen: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKC", name).strip().rstrip(".") or name
        other = seen.setdefault(plain.casefold() if len(plain) > 1 else plain, name)
        if other != name:
            raise InputError(
                f"{origin} has the classes {other!r} and {name!r}, which look like one: "
                "spell them alike, or give class numbers"
            )


def class_numbers(labels: NDArray[Any], origin: str) -> tuple[NDArray[np.int64], tuple[str, ...]]:
    """Each sample's class, and the class names if the labels were names (numbered in order)."""
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.dtype.kind in "SU" and labels.ndim == 1:
        names, numbers = np.unique(labels.astype(str), return_inverse=True)
        if not all(name.isdecimal() and len(name) < 10 for name in names):
            check_spelling(names.tolist(), origin)
            return numbers.astype(np.int64), tuple(names.tolist())
        labels = labels.astype(np.int64)
    if labels.dtype.kind not in "biuf":
        raise InputError(f"{origin} has labels of type {labels.dtype}: give class numbers")
    if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
        return labels.argmax(axis=1).astype(np.int64), ()
    if labels.ndim != 1:
        raise InputError(
            f"{origin} has labels of shape {labels.shape}: "
            "give one class number or one one-hot row for each sample"
        )
    values = labels.astype(np.float64)
    wrong = np.flatnonzero(~((values >= 0) & (values < 2**31) & (values == np.floor(values))))
    if wrong.size:
        raise InputError(
            f"{origin}: the label of sample {wrong[0]} is {labels[wrong[0]]}, "
            "but classes are whole numbers from 0"
        )
    return labels.astype(np.int64), ()
