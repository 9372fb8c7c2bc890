"""What a run's labels stand for, and the scores of those that are not one class for each sample."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import prod
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from goldgate.data.fitting import squeezed
from goldgate.errors import InputError

from .accuracy import Meaning, class_scores, meaning_of
from .open_bundle import Opened
from .prepare import Prepared

Task = Literal["classes", "multi_label", "masks", "regression"]
Values = NDArray[Any]

_WHITE = 255  # the object in a mask of two levels, and among class numbers a pixel left unscored
_MOST_CLASSES = 1 << 16


def task_of(prepared: Prepared | Opened) -> Task | None:
    """None if nothing tells. Raises `InputError` if the labels do not suit the first output."""
    graph, given = prepared.target.graph, prepared.given
    if given is None or given.labels is None:
        return "regression" if prepared.forecast else None
    labels, meaning = given.labels, meaning_of(graph)
    if prepared.forecast:
        if labels.size != len(labels):
            raise InputError("a forecaster's label is the series' next value: give one per window")
        return "regression"
    output, own = squeezed(graph.outputs[0].shape), squeezed(labels.shape[1:])
    whole = bool((labels >= 0).all() and (labels < _MOST_CLASSES).all() and not (labels % 1).any())
    if labels.ndim == 1 and labels.dtype == np.int64:
        counts = not output and meaning == "logit" and labels.max() > 1 and not given.classes
        return "regression" if counts else "classes"
    if labels.ndim == 1 and np.isin(labels, graph.outputs[0].classes).all():  # such as -1 and 1
        return "classes"
    if own == output or (prod(own) == prod(output) and 1 in (len(own), len(output))):
        if whole and (meaning == "class" or (len(output) > 1 and _has_two_levels(labels))):
            return "masks"
        if meaning != "class":
            return "multi_label" if whole and labels.max() <= 1 else "regression"
    if whole and own and own in (output[1:], output[:-1]):
        return "masks"
    if not own:
        sample = int(np.argmax((labels < 0) | (labels >= 2**31) | (labels % 1 != 0)))
        raise InputError(
            f"the label of sample {sample} is {labels[sample].item():g}, but the model's classes "
            "are whole numbers from 0. Correct it, or name another column with --label"
        )
    raise InputError(
        f"each sample's labels have shape {labels.shape[1:]}, and the model's first output "
        f"{graph.outputs[0].shape}. Give a class, a value for each of the output's in its own "
        "layout, or a class number for each pixel"
    )


def scores(
    task: Task, outputs: Mapping[str, Values], labels: Values, meaning: Meaning
) -> dict[str, Any]:
    """The report's entries. `outputs` has "rtl", and any others to set beside it."""
    if task == "classes":
        return {"task": task, **class_scores(outputs, labels.astype(np.int64), meaning)}
    found = {name: _SCORERS[task](values, labels, meaning) for name, values in outputs.items()}
    entries = {key: {name: found[name][key] for name in found} for key in found["rtl"]}
    shapes = squeezed(outputs["rtl"].shape[1:]), squeezed(labels.shape[1:])
    signs = task != "regression" and meaning == "logit" and prod(shapes[0]) == prod(shapes[1])
    notes = ["Each output is read as a logit: 1 where it is above 0."] * signs
    return {"task": task, **entries, "notes": notes}


def _has_two_levels(labels: Values) -> bool:
    return bool(labels.max() <= 1 or np.isin(labels, (0, _WHITE)).all())


def _is_set(values: Values, meaning: Meaning) -> Values:
    return values > (0.5 if meaning == "probability" else 0)


def _regression(values: Values, labels: Values, meaning: Meaning) -> dict[str, float]:
    errors = values.astype(np.float64).ravel() - labels.ravel()
    return {"rmse": float(np.sqrt(np.square(errors).mean()))}


def _multi_label(values: Values, labels: Values, meaning: Meaning) -> dict[str, float]:
    read, true = (x.reshape(len(x), -1) for x in (_is_set(values, meaning), labels > 0))
    marks = read.sum() + true.sum()
    return {
        "f1": 2 * (read & true).sum() / marks if marks else 1.0,
        "label_accuracy": (read == true).mean(),
        "exact_match": (read == true).all(axis=1).mean(),
    }


def _masks(values: Values, labels: Values, meaning: Meaning) -> dict[str, float]:
    values = values.reshape(len(values), *squeezed(values.shape[1:]))
    if values.size != labels.size:  # a score for each class, channels first or last
        axis = 1 if values.shape[2:] == squeezed(labels.shape[1:]) else -1
        return _class_masks(values.argmax(axis), labels)
    if meaning == "class":
        return _class_masks(values, labels)
    read, true = _is_set(values, meaning), labels.reshape(values.shape) > 0
    if values.ndim < 4:
        return _overlap(
            (read & true).sum(keepdims=True), (read | true).sum(keepdims=True), read == true
        )
    channels = 1 if values.shape[1] <= values.shape[-1] else values.ndim - 1
    if (true.sum(axis=channels) == 1).all():  # one-hot
        return _class_masks(values.argmax(channels), true.argmax(channels))
    pixels = tuple(axis for axis in range(values.ndim) if axis != channels)
    return _overlap((read & true).sum(pixels), (read | true).sum(pixels), read == true)


def _class_masks(classes: Values, labels: Values) -> dict[str, float]:
    read, true = classes.astype(np.int64).ravel(), labels.astype(np.int64).ravel()
    if read.max() <= 1 and _has_two_levels(true):
        true = np.minimum(true, 1)
    elif read.max() < _WHITE and (scored := true != _WHITE).any():
        read, true = read[scored], true[scored]
    count = max(read.max(), true.max()) + 1
    both, in_read, in_true = (
        np.bincount(each, minlength=count) for each in (read[read == true], read, true)
    )
    return _overlap(both, in_read + in_true - both, read == true)


def _overlap(both: Values, either: Values, right: Values) -> dict[str, float]:
    """A class that is neither there nor found has no IoU."""
    occurs = either > 0
    iou = (both[occurs] / either[occurs]).mean() if occurs.any() else 1.0
    return {"iou": iou, "pixel_accuracy": right.mean()}


_SCORERS: dict[Task, Callable[[Values, Values, Meaning], dict[str, float]]] = {
    "regression": _regression,
    "multi_label": _multi_label,
    "masks": _masks,
}
