"""Adaptive average pools whose output size does not divide their input's.

ONNX has no such operator. PyTorch writes a gather of every window's taps and many small sums,
which `onnx/adaptive_pools.py` finds and replaces with one node.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...views import TensorView
from ..registry import onnx_import
from .resample import RealTaps, resample

if TYPE_CHECKING:
    from ...onnx.node import OnnxNode

ADAPTIVE_POOL = "goldgate.AdaptiveAveragePool"


def adaptive_taps(size: int, new_size: int) -> RealTaps:
    """Output `i` is the mean from `floor(i * size / new_size)` to the ceiling of the next."""
    edges = np.arange(new_size + 1) * size
    firsts, stops = edges[:-1] // new_size, -(-edges[1:] // new_size)
    count = int((stops - firsts).max())
    starts = np.minimum(firsts, size - count)
    places = starts[:, None] + np.arange(count)
    inside = (places >= firsts[:, None]) & (places < stops[:, None])
    return RealTaps(starts, inside / (stops - firsts)[:, None])


@onnx_import(ADAPTIVE_POOL)
def _from_onnx(node: OnnxNode) -> TensorView:
    sizes = enumerate(zip(node.source.shape, node.shape(), strict=True))
    return resample(node.builder, node.source, {a: adaptive_taps(*pair) for a, pair in sizes})
