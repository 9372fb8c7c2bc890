"""Whether the RTL's forecasts are those of the float model that was trained."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from goldgate.data.series import Reals
from goldgate.golden.graph import Floats
from goldgate.golden.noise import decibels
from goldgate.models.source_check import Agreement
from goldgate.report.verdicts import Judgement, add_judgements


def _relative_errors(past: Reals, rtl: Reals, wanted: Reals, unit: float) -> Reals:
    """Squared, and as a share of how far each window and its forecast move.

    A series' level says nothing of its changes, and one spike must not hide the calm windows.
    """
    movement = np.square(np.hstack([past, wanted]) - past[:, -1:]).mean(axis=1, keepdims=True)
    errors: Reals = np.square(rtl - wanted) / np.maximum(movement, unit**2)
    return errors


def _explain(by_step: Floats, floor: float) -> tuple[str, str]:
    """The cause and the remedy. A shorter horizon gives the first steps of this one."""
    accept = f"accept the result with --min-snr {math.floor(by_step.min())}."
    if good_steps := int((by_step < floor).argmax()):
        cause = f"The error grows as predictions are fed back, too far from step {good_steps + 1}."
        gives = by_step[:good_steps].min()
        return cause, f"Use --horizon {good_steps}, which has {gives:.1f} dB, or {accept}"
    return "The engine's 16-bit values are too coarse.", f"It has no wider format, so {accept}"


def add_faithfulness(
    report: dict[str, Any],
    agreement: Agreement | None,
    past: Reals,
    predictions: Mapping[str, Reals],
    unit: float,
    floor: float,
) -> None:
    """Adds the first two verdicts. Each step ahead is judged on its own, over all windows.

    `unit` is how far a window usually moves. An import that differs has been refused already.
    """
    imported = Judgement("Import not checked", "No runtime could run the network.", None)
    if agreement and agreement.values:
        imported = Judgement(f"Import matches {agreement.framework}", str(agreement), True)
    if "rtl" not in predictions:
        unchecked = Judgement("Outputs not checked", "The RTL gave none to compare.", None)
        return add_judgements(report, imported, unchecked)
    errors = _relative_errors(past, predictions["rtl"], predictions["float"], unit)
    by_step = decibels(1, errors.mean(axis=0))
    weakest, step = float(by_step.min()), int(by_step.argmin()) + 1
    headline = f"Outputs at {weakest:.1f} dB"
    sentence = f"The forecasts are {weakest:.1f} dB from the float model's on {len(past):,} windows"
    if weakest >= floor:
        outputs = Judgement(headline, f"{sentence}.", True)
    else:
        below = f", below the floor of {floor:g} dB"
        explanation = _explain(by_step, floor)
        outputs = Judgement(headline + below, f"{sentence}{below}.", False, *explanation)
    add_judgements(report, imported, outputs)
    report["quantization"] = {
        "reference": "float",
        "samples": len(past),
        "min_snr_db": floor,
        "output_snr_db": decibels(1, errors.mean()),
        "weakest_part": f"step {step} ahead",
        "weakest_snr_db": weakest,
    }
