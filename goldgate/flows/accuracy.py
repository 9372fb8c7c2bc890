"""Scores a classifier's outputs against labels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.graph import Graph
from goldgate.golden.ops.elementwise import Lookup
from goldgate.golden.ops.movement import Reshape, Slice, Transpose
from goldgate.golden.ops.softmax import ArgMax, Softmax

_LARGEST_CONFUSION = 100
_MOST_MISREAD = 100
_MOVES = (Reshape, Transpose, Slice)

Meaning = Literal["class", "probability", "logit"]


def meaning_of(graph: Graph) -> Meaning:
    """What a value of the first output is. The graph decides, so that the samples cannot."""
    makers = {layer.output: layer for layer in graph.layers}
    last = makers.get(graph.outputs[0].tensor)
    while isinstance(last, _MOVES):
        last = makers.get(last.inputs[0])
    if isinstance(last, ArgMax):
        return "class"
    if isinstance(last, Lookup):
        values = last.output.scale * (last.table.astype(np.int64) - last.output.zero_point)
        return "probability" if 0 <= values.min() <= values.max() < 1.01 else "logit"
    return "probability" if isinstance(last, Softmax) else "logit"


def classes_of(outputs: NDArray[Any], meaning: Meaning) -> NDArray[Any] | None:
    """None unless there is a score for each class, one for two classes, or the class itself."""
    rows = outputs.reshape(len(outputs), -1)
    if meaning == "class":
        return rows[:, 0] if rows.shape[1] == 1 else None
    if rows.shape[1] == 1:
        return (rows[:, 0] > (0.5 if meaning == "probability" else 0)).astype(np.int64)
    return rows.argmax(axis=1) if rows.shape[1] == max(outputs.shape[1:]) else None


def top1_agreement(
    graph: Graph, ours: NDArray[Any], theirs: NDArray[Any], labelled: bool
) -> float | None:
    """The share of samples for which two sets of scores pick one class. None for no classifier.

    One value that is no probability is a score only if the samples have labels.
    """
    meaning: Meaning = "probability" if meaning_of(graph) == "probability" else "logit"
    if meaning == "logit" and ours[0].size == 1 and not labelled:
        return None
    first, second = classes_of(ours, meaning), classes_of(theirs, meaning)
    return None if first is None else float(np.mean(first == second))


def class_scores(
    outputs: Mapping[str, NDArray[Any]], labels: NDArray[Any], meaning: Meaning
) -> dict[str, Any]:
    """The report's entries on accuracy. `outputs` has "rtl", and any others to set beside it."""
    read, width = classes_of(outputs["rtl"], meaning), outputs["rtl"][0].size
    lone_logit = meaning == "logit" and width == 1
    if read is None or (lone_logit and not np.isin(labels, (0, 1)).all()):
        return {"notes": ["No accuracy: the first output is not a score for each class."]}
    count = int(max(read.max(), labels.max()) + 1) if meaning == "class" else max(width, 2)
    entries: dict[str, Any] = {"notes": []}
    if lone_logit:
        entries["notes"].append("The one output is read as a logit: class 1 where it is above 0.")
    entries["accuracy"] = {
        name: np.mean(classes_of(values, meaning) == labels) for name, values in outputs.items()
    }
    entries["misread"] = [
        {"sample": sample, "label": labels[sample], "read": read[sample]}
        for sample in np.flatnonzero(read != labels)[:_MOST_MISREAD]
    ]
    if labels.max() >= count:
        entries["notes"].append(
            f"The labels run from {labels.min()} to {labels.max()}, but the model's classes from 0 "
            f"to {count - 1}: those outside count as wrong."
        )
    elif count <= _LARGEST_CONFUSION and min(labels.min(), read.min()) >= 0:
        entries["confusion"] = np.bincount(labels * count + read, minlength=count**2).reshape(
            count, -1
        )
    return entries
