"""Whether a result is faithful to the user's model: the report's first two verdicts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from goldgate.golden.noise import Clipping, spoilt_samples
from goldgate.models.quantization.quality import first_loss
from goldgate.models.source_check import Agreement, compare
from goldgate.report.verdicts import Judgement, add_judgements, snr_floor
from goldgate.report.wording import counted

from .accuracy import top1_agreement
from .open_bundle import Opened
from .prepare import Prepared
from .remedies import (
    MUCH_SATURATION,
    ONE_BIT_DB,
    Measured,
    Remedy,
    best_remedy,
    clipping_of,
    compared_samples,
    measure,
)
from .scores import task_of

_HALF_THE_NOISE_DB = 3.0


def add_faithfulness(report: dict[str, Any], prepared: Prepared | Opened) -> None:
    """Adds the verdicts on the import and the outputs to a report with `layers` and `notes`."""
    floor = snr_floor(prepared.options.get("min_snr"))
    if isinstance(prepared, Opened):
        clipping = _judge_bundle(report, prepared, floor)
    else:
        clipping = _judge_model(report, prepared, floor)
    report["notes"] += [f"Inputs: {each}." for each in clipping]
    report["clipping"] = {
        each.name: {
            "values": each.clipped,
            "samples": each.samples,
            "samples_below_floor": len(spoilt_samples([each], floor)),
        }
        for each in clipping
    }


def _judge_bundle(report: dict[str, Any], opened: Opened, floor: float) -> list[Clipping]:
    clipping = clipping_of(opened)
    clipped = sum(each.clipped for each in clipping)
    headline = f"{counted(clipped, 'input value')} clipped, but not badly"
    headline = headline if clipped else "No input clipped"
    add_judgements(
        report,
        Judgement("No import needed", "A bundle has no source model to compare with.", None),
        _badly_clipped(clipping, floor, "compile again with samples like these")
        or Judgement(headline, f"{headline}. A bundle's outputs are judged by compile.", True),
    )
    return clipping


def _judge_model(report: dict[str, Any], prepared: Prepared, floor: float) -> list[Clipping]:
    model, source = prepared.model, prepared.model.source
    agreement = compare(source, compared_samples(prepared)[0], model.graph)
    measured = measure(prepared, agreement, floor)
    quality = measured.quality
    blamed = agreement.layer or (quality.noisiest.name if quality.noisiest else None)
    cause = remedy = None
    if not agreement.difference:  # or no format would help
        remedy = best_remedy(measured, agreement)
        if remedy or not measured.passed:
            blamed, cause = _first_loss(measured)

    noise = {row.name: {"snr_db": row.snr_db, "saturated": row.saturated} for row in quality.layers}
    report["quantization"] = numbers = {
        "reference": agreement.framework or None,
        "samples": quality.samples,
        "min_snr_db": floor,
        "worst_layer": blamed,
        "better_format": remedy and remedy.format,
        "inputs": {port.name: noise.get(port.name) for port in model.graph.inputs},
    }
    outputs = Judgement("Outputs not checked", "No runtime could give the model's outputs.", None)
    if agreement.framework or source.has_float:
        top1, task = None, task_of(prepared)
        if task in (None, "classes"):
            top1 = top1_agreement(model.graph, *quality.first_output, labelled=bool(task))
        numbers |= {
            "output_snr_db": quality.output_snr_db,
            "weakest_part": measured.worst.quality.weakest.name,
            "weakest_snr_db": measured.snr_db,
            "top1_agreement": top1,
        }
        outputs = Judgement(
            _headline(measured, blamed if cause else None, top1),
            _sentence(measured, agreement.framework or "float", top1),
            measured.passed,
            cause,
            cause and _advice(measured, remedy),
        )
    if measured.passed:  # where the file sets the range, its own runtime clips alike
        fixed = {p.name for p in source.inputs if p.tensor.name in source.float_graph.scales}
        unseen = [each for each in measured.clipping if each.name in fixed]
        again = "quantize the model again on samples like these"
        outputs = _badly_clipped(unseen, floor, again) or outputs
    add_judgements(report, _import_judgement(agreement), outputs)
    for row in report["layers"]:
        row |= noise.get(row["name"], {})
        row["blamed"] = row["name"] == blamed and bool(agreement.layer or not measured.passed)
    return measured.clipping


def _as_sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _import_judgement(agreement: Agreement) -> Judgement:
    if agreement.difference:
        headline = f"Import differs from {agreement.framework} at {agreement.layer}"
        return Judgement(headline, "", False, *map(_as_sentence, agreement.difference))
    if agreement.failure:  # what nothing has checked may not pass
        remedy = "Convert the model again, or give it as an ONNX file or a PyTorch module."
        return Judgement("Import not checked", "", False, str(agreement), remedy)
    if not agreement.values:
        return Judgement("Import judged by the outputs", str(agreement), None)
    return Judgement(f"Import matches {agreement.framework}", str(agreement), True)


def _badly_clipped(clipping: Sequence[Clipping], floor: float, remedy: str) -> Judgement | None:
    """Judges by the inputs alone, for a range that was fixed before the run."""
    if not len(spoilt := spoilt_samples(clipping, floor)):
        return None
    samples = counted(len(spoilt), "sample")
    return Judgement(
        headline=f"Inputs clipped badly in {samples}",
        sentence=f"Clipping takes {samples} below the floor of {floor:g} dB.",
        passed=False,
        cause=f"{min(clipping, key=lambda each: each.snr_db.min())}.",
        remedy=f"Scale the inputs as the calibration samples were, or {remedy}.",
    )


def _headline(measured: Measured, lost_in: str | None, top1: float | None) -> str:
    text = f"Outputs at {measured.snr_db:.1f} dB"
    if not measured.passed:
        text += f", below the floor of {measured.floor:g} dB"
        text += f", lost in {lost_in}" if lost_in else ""
    elif not measured.quality.output_steps:
        text = "Outputs identical"
    return text if top1 is None else f"{text}, top-1 agreement {top1:.1%}"


def _sentence(measured: Measured, reference: str, top1: float | None) -> str:
    quality, weakest = measured.quality, measured.worst.quality.weakest
    count = counted(quality.samples, "sample")
    text = f"The output is {quality.output_snr_db:.1f} dB from {reference} on {count}"
    if not quality.output_steps:
        text = f"The outputs equal those of {reference} on {count}"
    elif measured.prepared.model.source.quantized:
        text += f", and at most {counted(quality.output_steps, 'step')} away"
    if weakest.snr_db < quality.output_snr_db - (ONE_BIT_DB if measured.passed else 0.1):
        where = " on the clipped samples" * bool(measured.spoilt)
        text += f", but {weakest.name} has {weakest.snr_db:.1f} dB{where}"
    text += "." if measured.passed else f", below the floor of {measured.floor:g} dB."
    return text if top1 is None else f"{text} Top-1 agreement is {top1:.1%}."


def _first_loss(measured: Measured) -> tuple[str | None, str]:
    """The layer or input where the signal is first lost, and a sentence on how."""
    worst, model = measured.worst, measured.prepared.model
    if model.source.has_float:
        level = max(measured.floor, measured.snr_db + _HALF_THE_NOISE_DB)
        name = first_loss(model, worst.samples, worst.codes, level)
    elif measured.clipping:
        name = measured.clipping[0].name
    else:
        return None, "The runtime rounds some layers differently, and later ones amplify that."
    lost = "Half of the noise has arisen by" if measured.passed else "The signal is first lost in"
    if clipped := [each for each in measured.clipping if each.name == name]:
        return name, f"{lost} the input: {clipped[0]}."
    place = f"the input '{name}'" if name in {port.name for port in model.graph.inputs} else name
    saturated = next((row.saturated for row in worst.quality.layers if row.name == name), 0)
    if saturated > MUCH_SATURATION:
        return name, f"{lost} {place}, where {saturated:.1%} of the values are outside its range."
    return name, f"{lost} {place}, whose steps are too coarse."


def _advice(measured: Measured, remedy: Remedy | None) -> str:
    if remedy:
        advice = _as_sentence(f"{remedy.advice}: that gives {remedy.snr_db:.1f} dB")
        rescale = " If the inputs are in the wrong units, rescale them instead."
        return advice + rescale * bool(len(spoilt_samples(measured.clipping, measured.floor)))
    accept = f"accept the result with --min-snr {math.floor(measured.snr_db)}."
    if measured.prepared.model.source.quantized:
        return f"The file fixes the format: give the float model, or {accept}"
    return (
        "No other format or calibration that was tried reaches the floor. Bring the values there "
        f"to like sizes in the model, or {accept}"
    )
