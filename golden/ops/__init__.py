"""The operators of the integer graph, with a file for each family.

An operator is one class: its fields, its golden function `compute`, the `check` that the verifier
calls and, if it sums, its `accumulator_bits`. Importing the families declares their stored names.
"""

from . import (
    comparison,
    convolution,
    elementwise,
    gather,
    matmul,
    movement,
    normalization,
    pooling,
    recurrent,
    resampling,
    scan,
    softmax,
)

__all__ = [
    "comparison",
    "convolution",
    "elementwise",
    "gather",
    "matmul",
    "movement",
    "normalization",
    "pooling",
    "recurrent",
    "resampling",
    "scan",
    "softmax",
]
