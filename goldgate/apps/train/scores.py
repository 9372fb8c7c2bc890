"""How well a network does on the held-out rows, beside the best constant answer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from goldgate.golden import mlp

from .dataset import Reals
from .recipe import TrainingPlan


def score(plan: TrainingPlan, outputs: Reals) -> float:
    """The accuracy of the outputs for the `scored` rows, or their RMSE in the labels' own units."""
    labels = plan.data.labels[plan.scored]
    if plan.data.classes:
        return float(np.mean(_chosen(outputs) == labels))
    return float(
        np.sqrt(np.square(outputs / plan.target_gain + plan.target_offset - labels).mean())
    )


def score_entries(plan: TrainingPlan, outputs: Mapping[str, Reals]) -> dict[str, Any]:
    """The report's entries, for each network's outputs. A baseline is from the training rows."""
    scores = {name: score(plan, values) for name, values in outputs.items()}
    data, labels = plan.data, plan.data.labels[plan.scored]
    if not data.classes:
        return {"rmse": scores, "mean_baseline": score(plan, np.zeros(labels.shape))}
    commonest = np.bincount(data.labels[plan.training]).argmax()
    chosen = {name: _chosen(values) for name, values in outputs.items()}
    recall = []
    for number, name in enumerate(data.classes):
        own = labels == number
        shares = {
            key: np.mean(c[own] == number) if own.any() else None for key, c in chosen.items()
        }
        recall.append({"class": name, "samples": int(own.sum()), **shares})
    baseline = float(np.mean(labels == commonest))
    return {"accuracy": scores, "majority_baseline": baseline, "recall": recall}


def loss_of(head: mlp.Head, outputs: Reals, targets: Reals) -> float:
    """The mean loss of the RTL's outputs. A probability of 0 counts as half of its last bit."""
    errors = np.abs(outputs - targets)
    if head == mlp.Head.SOFTMAX:
        terms = -targets * np.log(np.maximum(outputs, 0.5 / mlp.ONE))
    elif head == mlp.Head.SIGMOID:
        terms = -np.log(np.maximum(1 - errors, 0.5 / mlp.ONE))
    else:
        terms = np.where(errors > 1, errors - 0.5, np.square(errors) / 2)
    return float(terms.sum()) / len(outputs)


def _chosen(outputs: Reals) -> Any:
    return outputs[:, 0] > 0.5 if outputs.shape[1] == 1 else outputs.argmax(axis=1)
