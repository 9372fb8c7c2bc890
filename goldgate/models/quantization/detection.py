"""The accuracy that a detector needs: its scores are compared with a threshold, one by one."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.noise import decibels

from ..float_graph import Reals
from .output_parts import is_sigmoid

if TYPE_CHECKING:
    from .quantizer import Attempt

LARGEST_SCORE_ERROR = 0.012  # on the calibration samples; others come out a little worse


def goal_for_scores(attempt: Attempt) -> float:
    """The SNR in dB at which no score would be further from float than that. 0 if none is.

    Scores are the sigmoids among the outputs of a model that also gives other values, the boxes.
    """
    found: list[Reals] = []
    wanted: list[Reals] = []
    has_boxes = False
    for output in attempt.outputs:
        if output.branches is not None:
            scores = np.array([is_sigmoid(maker) for maker in output.makers])[output.branches]
            has_boxes |= not scores.all()
            for kept, results in ((found, attempt.results), (wanted, attempt.trials.wanted)):
                values = output.real(results[output.tensor.name])
                kept.append(values.reshape(len(values), -1)[:, scores].ravel())
    if not has_boxes:
        return 0.0
    exact = np.concatenate(wanted)
    errors = np.concatenate(found) - exact
    if (largest := np.abs(errors).max(initial=0)) <= LARGEST_SCORE_ERROR:
        return 0.0
    snr_db = float(decibels(np.square(exact).sum(), np.square(errors).sum()))
    return math.ceil(snr_db + 20 * math.log10(largest / LARGEST_SCORE_ERROR))
