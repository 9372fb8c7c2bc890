"""Whether the RTL's forecasts are those of the PyTorch module that was trained."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.apps.forecast.series import Reals
from goldgate.golden.graph import Floats
from goldgate.golden.noise import decibels
from goldgate.report.verdicts import Judgement, add_judgements

_BUILT = Judgement(
    "No import needed", "The integer graph is built from the trained module's weights.", True
)


def _relative_errors(past: Reals, rtl: Reals, wanted: Reals, unit: float) -> Reals:
    """Squared, and as a share of how far each window and its forecast move.

    A series' level says nothing of its changes, and one spike must not hide the calm windows.
    """
    movement = np.square(np.hstack([past, wanted]) - past[:, -1:]).mean(axis=1, keepdims=True)
    errors: Reals = np.square(rtl - wanted) / np.maximum(movement, unit**2)
    return errors


def _explain(by_step: Floats, saturated: NDArray[np.bool_], floor: float) -> tuple[str, str]:
    """The cause and the remedy. A shorter horizon gives the first steps of this one."""
    accept = f"accept the result with --min-snr {math.floor(by_step.min())}."
    if good_steps := int((by_step < floor).argmax()):
        cause = f"The error grows as predictions are fed back, too far from step {good_steps + 1}."
        gives = by_step[:good_steps].min()
        return cause, f"Use --horizon {good_steps}, which has {gives:.1f} dB, or {accept}"
    if saturated.any():
        cause = (
            f"The signal is first lost at the input, where {saturated.sum():,} windows saturate."
        )
        return cause, f"Check the series for a jump or a change of units, or {accept}"
    return "The LSTM's 16-bit values are too coarse.", f"It has no wider format, so {accept}"


def add_faithfulness(
    report: dict[str, Any],
    past: Reals,
    predictions: Mapping[str, Reals],
    unit: float,
    saturated: NDArray[np.bool_],
    floor: float,
) -> None:
    """Adds the first two verdicts. Each step ahead is judged on its own, over all windows.

    `unit` is how far a window usually moves, and `saturated` marks those that leave the range.
    """
    if "rtl" not in predictions:
        unchecked = Judgement("Outputs not checked", "The RTL gave none to compare.", None)
        return add_judgements(report, _BUILT, unchecked)
    errors = _relative_errors(past, predictions["rtl"], predictions["float"], unit)
    by_step = decibels(1, errors.mean(axis=0))
    weakest, step = float(by_step.min()), int(by_step.argmin()) + 1
    headline = f"Outputs at {weakest:.1f} dB"
    sentence = f"The forecasts are {weakest:.1f} dB from PyTorch's on {len(past):,} windows"
    if weakest >= floor:
        outputs = Judgement(headline, f"{sentence}.", True)
    else:
        below = f", below the floor of {floor:g} dB"
        explanation = _explain(by_step, saturated, floor)
        outputs = Judgement(headline + below, f"{sentence}{below}.", False, *explanation)
    add_judgements(report, _BUILT, outputs)
    report["quantization"] = {
        "reference": "PyTorch",
        "samples": len(past),
        "min_snr_db": floor,
        "output_snr_db": decibels(1, errors.mean()),
        "weakest_part": f"step {step} ahead",
        "weakest_snr_db": weakest,
    }
