"""Why one operator of a model cannot be imported, and the checks that many operators share."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

ACROSS_THE_BATCH = (
    "it works across the model's fixed batch of {batch}, and goldgate runs each sample alone; "
    "export the model with a batch of 1"
)


class Refusal(Exception):
    """A fault of the model. The importers list these; any other exception is goldgate's own."""


def require(condition: object, reason: str) -> None:
    """Refuses the operator unless the condition holds."""
    if not condition:
        raise Refusal(reason)


def no_such_operator(kind: str) -> str:
    """The reason given for an operator that no file of `ops/` imports, with a remedy."""
    if any(word in kind for word in ("QLinear", "Integer", "DynamicQuantize", "QGemm")):
        return "only the QDQ form of a quantized model is supported; give that, or the float model"
    return "goldgate has no such operator; docs/reference/operators.md lists those it has"


def checked_axis(axis: int, rank: int) -> int:
    """The axis counted from the front."""
    require(-rank <= axis < rank, f"it names axis {axis} of a tensor that has {rank}")
    return axis % rank


def finite(values: NDArray[Any], what: str) -> NDArray[np.floating[Any]]:
    """The values as floats, if none is NaN or infinite."""
    require(np.isfinite(values).all(), f"NaN or infinity in its {what}; train the model again")
    return values if values.dtype == np.float32 else values.astype(np.float64)
