"""Sigmoid and tanh from Q3.12 to Q0.15, by one table of 256 interpolated segments of tanh."""

from __future__ import annotations

from functools import cache

import numpy as np

from .graph import INT16, Integers, Wide

INPUT_FRACTION_BITS = 12
OUTPUT_FRACTION_BITS = 15


def sigmoid(codes: Integers) -> Wide:
    """`(1 + tanh(x / 2)) / 2`, for codes within int16."""
    return _every_output(halved=True).take(codes)


def tanh(codes: Integers) -> Wide:
    """For codes within int16. It is odd, so the lowest output is -32767."""
    return _every_output(halved=False).take(codes)


FUNCTIONS = {"sigmoid": sigmoid, "tanh": tanh}


def table(function: str) -> Integers:
    """One of `FUNCTIONS` as the table of a `Lookup`, from the lowest code to the highest."""
    return FUNCTIONS[function](np.arange(INT16.lowest, INT16.highest + 1)).astype(np.int16)


def knots() -> Wide:
    """tanh from 0 to 8 in 256 steps, in Q0.16."""
    nearest: Wide = np.floor(np.tanh(np.arange(257) / 32) * 65536 + 0.5).astype(np.int64)
    return np.minimum(nearest, 65535)


@cache
def _every_output(halved: bool) -> Wide:
    """Indexed by code: negative ones count from the end."""
    codes = np.arange(1 << 16).astype(np.int16).astype(np.int64)
    segment, fraction = np.divmod(np.minimum(np.abs(codes) << (0 if halved else 1), 65535), 256)
    value = 256 * knots()[segment] + np.diff(knots())[segment] * fraction  # Q0.24
    height = (value + 512) >> 10 if halved else np.minimum((value + 256) >> 9, 32767)
    outputs: Wide = (16384 if halved else 0) + np.sign(codes) * height
    return outputs
