"""Scores a classifier's outputs against labels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LARGEST_CONFUSION = 100
_MOST_MISREAD = 100


def classes_of(outputs: NDArray[Any], chosen: bool) -> NDArray[Any] | None:
    """None unless there is a score for each class, one probability, or a class already `chosen`."""
    rows = outputs.reshape(len(outputs), -1)
    if chosen:
        return rows[:, 0] if rows.shape[1] == 1 else None
    if rows.shape[1] == 1 and rows.dtype.kind == "f" and 0 <= rows.min() <= rows.max() <= 1.001:
        return (rows[:, 0] > 0.5).astype(np.int64)
    return rows.argmax(axis=1) if rows.shape[1] == max(outputs.shape[1:], default=0) > 1 else None


def score(
    outputs: Mapping[str, NDArray[Any]], labels: NDArray[Any], chosen: bool
) -> dict[str, Any]:
    """The report's entries on accuracy. `outputs` has "rtl", and any others to set beside it."""
    read = classes_of(outputs["rtl"], chosen)
    if read is None:
        return {"notes": ["No accuracy: the first output is not a score for each class."]}
    count = int(max(read.max(), labels.max()) + 1) if chosen else max(outputs["rtl"][0].size, 2)
    entries: dict[str, Any] = {"notes": []}
    entries["accuracy"] = {
        name: np.mean(classes_of(values, chosen) == labels) for name, values in outputs.items()
    }
    entries["misread"] = [
        {"sample": sample, "label": labels[sample], "read": read[sample]}
        for sample in np.flatnonzero(read != labels)[:_MOST_MISREAD]
    ]
    if labels.min() < 0 or labels.max() >= count:
        entries["notes"].append(
            f"The labels run from {labels.min()} to {labels.max()}, but the model's classes from 0 "
            f"to {count - 1}: those outside count as wrong."
        )
    elif count <= _LARGEST_CONFUSION:
        entries["confusion"] = np.bincount(labels * count + read, minlength=count**2).reshape(
            count, -1
        )
    return entries
