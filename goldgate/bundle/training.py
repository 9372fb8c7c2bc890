"""The firmware that trains a perceptron on the boards' processors."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from goldgate.engines.firmware import Array
from goldgate.engines.mlp.driver import Batch
from goldgate.engines.mlp.engine import MOST_BOARDS
from goldgate.engines.mlp.program import flatten
from goldgate.errors import InputError
from goldgate.golden import activation, mlp

from . import firmware, folder
from .c_source import Struct, define


def write_training(
    out: str | Path,
    weights: mlp.Weights,
    batches: Sequence[Batch],
    boards: int,
    functions: mlp.Functions = mlp.TANH_AND_SIGMOID,
) -> None:
    """Write `out`/firmware, which runs these steps from these weights, as `Ring.train` would."""
    sizes = [weights[0].shape[1] - 1, *(len(layer) for layer in weights)]
    _check(sizes, weights, batches, boards)
    rows = np.concatenate([np.hstack([batch.inputs, batch.targets]) for batch in batches])
    samples, order = np.unique(rows, axis=0, return_inverse=True)
    flat = flatten(weights)
    network = {
        "sizes": Array("uint32_t", sizes),
        "layers": len(weights),
        "relu": int(functions.relu),
        "head": int(functions.head),
        "weights": Array("int32_t", flat, writable=True),
        "sums": Array.zeros("int32_t", len(flat)),
        "velocities": Array.zeros("int32_t", len(flat)),
        "weight_count": len(flat),
        "values": Array.zeros("int32_t", sum(sizes)),
        "deltas": Array.zeros("int32_t", sum(sizes)),
        "tanh_knots": Array("uint16_t", activation.knots()),
        "exponentials": Array("uint16_t", mlp.exponential_tables().ravel()),
    }
    steps = [
        {
            "samples": len(batch.inputs),
            "multiplier": batch.multiplier,
            "shift": batch.shift,
            "momentum": batch.momentum,
        }
        for batch in batches
    ]
    training = {
        "mlp": Struct("mlp_t", network),
        "boards": boards,
        "samples": Array("int16_t", samples.ravel()),
        "order": Array("uint32_t", order.ravel()),
        "steps": Array("mlp_step_t", steps),
        "step_count": len(steps),
    }
    files = firmware.sources("mlp_training")
    files["firmware/data.c"] = define("mlp.h", "mlp_training", training).encode()
    with folder.staging(out) as staging:
        folder.write(staging, {"boards": boards}, files)


def _check(sizes: list[int], weights: mlp.Weights, batches: Sequence[Batch], boards: int) -> None:
    if not 1 <= boards <= MOST_BOARDS:
        raise InputError(f"a ring has 1 to {MOST_BOARDS} boards, not {boards}")
    if [layer.shape[1] - 1 for layer in weights] != sizes[:-1]:
        raise InputError("each layer needs a column for each unit before it, and one for its bias")
    if not batches or not all(1 <= len(batch.inputs) <= mlp.LARGEST_BATCH for batch in batches):
        raise InputError(f"give batches of 1 to {mlp.LARGEST_BATCH:,} samples")
    if {(b.inputs.shape[1], b.targets.shape[1]) for b in batches} != {(sizes[0], sizes[-1])}:
        raise InputError(f"each sample needs {sizes[0]} inputs and {sizes[-1]} targets")
    codes = [(layer, mlp.WEIGHT) for layer in weights]
    codes += [(values, mlp.ACTIVATION) for b in batches for values in (b.inputs, b.targets)]
    for values, format in codes:
        if values.dtype.kind != "i" or not format.holds(values):
            raise InputError(f"weights and samples are whole codes, and one is no {format.name}")
