"""Fits a layer's integer bias and rescale to the real thresholds between its output codes.

In a network of 2 to 4 bits, one code that is rounded the other way changes much of what follows.
Its weights are stored times 16, so its sums fall only on every 16th integer. That leaves room to
move the bias and the scale a little, until each such sum gets the code that real numbers give it.
"""

from __future__ import annotations

from itertools import product

import numpy as np

from goldgate.golden.fixed_point import double_rescale, requantize
from goldgate.golden.graph import Integers, Pair

from ..float_graph import Reals

SUM_SPACING = 16
_BIAS_CHANGES = (0, -1, 1, -2, 2)
_SCALE_CHANGES = (0, -0.5, 0.5, -1, 1, -1.5, 1.5)  # in steps of the sum, at its farthest threshold
LARGEST_CHANGE = 1e-3  # of a scale


def fitted(bias: Reals, scales: Reals, ratio: float, codes: Pair) -> tuple[Reals, Integers]:
    """Each channel's weight scale and integer bias.

    `bias` is in steps of the sums, `ratio` is the input's scale over the output's, and `codes`
    are the lowest and the highest output, less the zero point.
    """
    levels = np.arange(codes[0] + 1, codes[1] + 1)[:, None]
    thresholds = (levels - 0.5) / (ratio * scales)
    first = (np.ceil((thresholds - bias) / SUM_SPACING) * SUM_SPACING).astype(np.int64)
    sums = np.stack([first - SUM_SPACING, first])  # the last below each level, and the first at it
    per_step = np.minimum(1 / np.abs(thresholds).max(axis=0, initial=1), LARGEST_CHANGE / 2)
    nearest = np.rint(bias).astype(np.int64)
    best_scales, best_bias, fewest = scales, nearest, np.full(len(bias), np.inf)
    for stretch, shift in product(_SCALE_CHANGES, _BIAS_CHANGES):
        tried = (scales * (1 + stretch * per_step)).astype(np.float32).astype(np.float64)
        below, at = requantize(sums + nearest + shift, double_rescale(ratio * tried))
        wrong = np.count_nonzero((below >= levels) | (at < levels), axis=0)
        best_scales = np.where(wrong < fewest, tried, best_scales)
        best_bias = np.where(wrong < fewest, nearest + shift, best_bias)
        if not (fewest := np.minimum(fewest, wrong)).any():
            break
    return best_scales, best_bias
