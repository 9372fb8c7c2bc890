"""Whether a result is faithful to the user's model. If not: the cause, and a remedy that works."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goldgate.errors import InputError
from goldgate.golden.graph import INT8, INT16, Format, Integers
from goldgate.golden.noise import Clipping, count_clipping
from goldgate.models import Quality, assess
from goldgate.models.model import WIDEST
from goldgate.models.quantization.quality import first_loss
from goldgate.models.sampling import affordable, spread
from goldgate.models.source_check import Agreement, compare
from goldgate.models.source_model import Samples
from goldgate.report.verdicts import Finding, add_findings, snr_floor

from .accuracy import top1_agreement
from .open_bundle import Opened
from .prepare import Prepared, prepare_loaded

MOST_SAMPLES = 256
_MOST_MACS, _FEWEST_SAMPLES = 1e10, 2  # a large model is judged on fewer
_COMFORTABLE_DB = 20.0  # above the floor; a result below that gets advice even if it passes
_WORTH_TELLING_DB = 6.0  # one bit
_HALF_THE_NOISE_DB = 3.0
_MUCH_SATURATION = 0.01
_MOST_FRACTION_BITS = 20


@dataclass(frozen=True, eq=False)
class _Measured:
    """`failing` is the same measure on the badly clipped samples alone, if they fail it."""

    prepared: Prepared
    samples: Samples
    codes: Sequence[Integers]
    quality: Quality
    clipping: list[Clipping]
    failing: _Measured | None = None

    @property
    def worst(self) -> _Measured:
        return self.failing or self

    @property
    def snr_db(self) -> float:
        return self.worst.quality.weakest.snr_db


@dataclass(frozen=True)
class _Remedy:
    advice: str
    snr_db: float
    format: str | None


def _clipping(prepared: Prepared | Opened) -> list[Clipping]:
    """Of all the user's samples, and not only of those that are compared."""
    if prepared.given is None:
        return []
    target = prepared.target
    return count_clipping(target.graph.inputs, [*prepared.given.inputs.values()], target.codes)


def _spoilt(clipping: Sequence[Clipping], floor: float) -> Integers:
    return np.unique(np.concatenate([np.arange(0), *(each.spoilt(floor) for each in clipping)]))


def _chosen(prepared: Prepared, among: Integers | None = None) -> tuple[Samples, list[Integers]]:
    """The samples to compare, with their codes. Real samples are preferred to random ones."""
    model, calibration = prepared.model, prepared.loaded.calibration
    count = affordable(model.source.float_graph, MOST_SAMPLES, _MOST_MACS, _FEWEST_SAMPLES)
    if prepared.given is None:
        samples = spread([*calibration.inputs.values()] if calibration else prepared.samples, count)
        return samples, model.encode(samples)
    (rows,) = spread([np.arange(len(prepared.given)) if among is None else among], count)
    return [values[rows] for values in prepared.samples], [x[rows] for x in prepared.target.codes]


def _measure(prepared: Prepared, agreement: Agreement, floor: float) -> _Measured:
    model, clipping = prepared.model, _clipping(prepared)
    samples, codes = _chosen(prepared)
    quality = assess(model, samples, codes, agreement.outputs)
    measured = _Measured(prepared, samples, codes, quality, clipping)
    spoilt = _spoilt(clipping, floor)
    if len(spoilt) and quality.weakest.snr_db >= floor and model.source.has_float:
        samples, codes = _chosen(prepared, spoilt)
        alone = _Measured(prepared, samples, codes, assess(model, samples, codes), clipping)
        return replace(measured, failing=alone) if alone.snr_db < floor else measured
    return measured


def _wider_formats(measured: _Measured, failed: bool) -> Iterator[Format]:
    """In order of cost. Those of over 16 bits are offered only to a result that fails."""
    from goldgate.models.quantization.calibration import extents

    model = measured.prepared.model
    source, format = model.source.unscaled or model.source, model.graph.input_format
    if format == INT8:
        yield INT16
    if format.fraction_bits is None and not failed:
        return
    try:
        ranges = extents(source.every_tensor, source.reals(measured.worst.samples)).values()
    except InputError:  # no format holds NaN
        return
    integer_bits = max(math.ceil(math.log2(max(max(-r.low, r.high) for r in ranges) + 1)), 1)
    if format.fraction_bits is not None:
        for fraction_bits in range(format.fraction_bits, format.fraction_bits + 9, 4):
            bits = max(1 + integer_bits + fraction_bits, format.bits)
            if bits <= WIDEST and Format(bits, fraction_bits) != format:
                yield Format(bits, fraction_bits)
        yield INT16
    if failed and integer_bits < WIDEST:
        yield Format(WIDEST, min(WIDEST - 1 - integer_bits, _MOST_FRACTION_BITS))


def _trials(measured: _Measured, failed: bool) -> Iterator[tuple[str, Prepared]]:
    """Changes to the command, each with what the user would get from it, if it is accepted."""
    prepared = measured.prepared
    loaded, options, source = prepared.loaded, prepared.options, prepared.model.source
    steps: list[str] = []
    params = dict(options.get("params") or {})
    if measured.clipping and params.pop("INPUT_RANGE", None) is not None:
        options = {**options, "params": params}
        steps.append("leave out --param INPUT_RANGE")
        with suppress(InputError):
            yield steps[0], prepare_loaded(loaded, options)
    if source.quantized:
        return
    starts = [(steps, loaded)]
    if loaded.given and loaded.calibration and not loaded.calibrated_on_inputs:
        recalibrated = [*steps, "calibrate on samples like these inputs (leave out --calibrate)"]
        starts.append((recalibrated, replace(loaded, calibration=None)))
        if source.needs_calibration(prepared.model.graph.input_format):
            with suppress(InputError):
                yield " and ".join(recalibrated), prepare_loaded(starts[-1][1], options)
    for format in _wider_formats(measured, failed):
        for steps, start in starts[: 1 + (failed and format.fraction_bits is None)]:
            with suppress(InputError):
                advice = " and ".join([*steps, f"use --format {format.name}"])
                yield advice, prepare_loaded(start, {**options, "format": format.name})


def _best_remedy(measured: _Measured, agreement: Agreement, floor: float) -> _Remedy | None:
    """The cheapest change that is clearly enough, or else the one that does most."""
    failed, best = measured.snr_db < floor, None
    for advice, trial in _trials(measured, failed):
        snr_db = _measure(trial, agreement, floor).snr_db
        so_far = best.snr_db if best else measured.snr_db
        if snr_db >= floor and (so_far < floor or snr_db >= so_far + _WORTH_TELLING_DB):
            target, before = trial.target, measured.prepared.target
            if target.engine is not before.engine:
                advice += f", which runs on the {target.engine.name} engine"
            if before.fit()["fits"] and not target.fit()["fits"]:
                advice += f", though it does not fit the {target.config.device.name}"
            format = target.graph.input_format
            changed = format != before.graph.input_format
            best = _Remedy(advice, snr_db, format.name if changed else None)
        if best and best.snr_db >= floor + _COMFORTABLE_DB:
            break
    return best


def _loss(measured: _Measured, floor: float) -> tuple[str, str]:
    """The layer or input where the signal is first lost, and a sentence on how."""
    worst, model = measured.worst, measured.prepared.model
    level = max(floor, measured.snr_db + _HALF_THE_NOISE_DB)
    inputs = {port.name for port in model.graph.inputs}
    if not model.source.has_float:
        name = model.graph.inputs[0].name
    else:
        name = first_loss(model, worst.samples, worst.codes, level)
    saturated = next((row.saturated for row in worst.quality.layers if row.name == name), 0)
    if clipped := [each for each in measured.clipping if each.name == name]:
        return name, f"The signal is first lost at the input: {clipped[0]}."
    how = "one step of its scale is too coarse for it"
    if saturated > _MUCH_SATURATION:
        how = f"{saturated:.1%} of the values are outside its range"
    return (
        name,
        f"The signal is first lost in {'the input ' * (name in inputs)}{name}, where {how}.",
    )


def _advice(remedy: _Remedy | None, measured: _Measured, floor: float) -> str | None:
    if remedy:
        advice = (
            f"{remedy.advice[0].upper()}{remedy.advice[1:]}: that gives {remedy.snr_db:.1f} dB."
        )
        rescale = " If the inputs are in other units than they should be, rescale them instead."
        return advice + rescale * bool(len(_spoilt(measured.clipping, floor)))
    if measured.snr_db >= floor:
        return None
    return (
        "No other format or calibration that was tried reaches the floor. Bring the values there "
        "to like sizes in the model, or accept the result with "
        f"--min-snr {math.floor(measured.snr_db)}."
    )


def _outputs_sentence(measured: _Measured, agreement: Agreement, floor: float) -> str:
    quality, source = measured.quality, measured.prepared.model.source
    reference = agreement.framework or "float"
    count = f"on {quality.samples:,} sample{'s' * (quality.samples != 1)}"
    if not (agreement.framework or source.has_float):
        return "The model came quantized, and no runtime could give its outputs."
    if quality.output_steps < 1e-3:
        return f"The outputs equal those of {reference} {count}."
    text = f"The output is {quality.output_snr_db:.1f} dB from {reference} {count}"
    if source.quantized:
        text += f", and at most {quality.output_steps:.0f} steps"
    weakest = measured.worst.quality.weakest
    if weakest.snr_db < min(floor, quality.output_snr_db - 0.05) or (
        weakest.snr_db < quality.output_snr_db - _WORTH_TELLING_DB
    ):
        where = " on the clipped samples" * bool(measured.failing)
        text += f", but {weakest.name} has {weakest.snr_db:.1f} dB{where}"
    return text + (f", below the floor of {floor:g} dB." if weakest.snr_db < floor else ".")


def _clipped_inputs(clipping: Sequence[Clipping], floor: float, remedy: str) -> Finding | None:
    """For scales that are fixed. The model's own runtime clips alike, so no output shows it."""
    if not (spoilt := len(_spoilt(clipping, floor))):
        return None
    worst = min(clipping, key=lambda each: each.snr_db.min())
    samples = f"{spoilt:,} sample{'s' * (spoilt > 1)}"
    return Finding(
        headline=f"Inputs clipped badly in {samples}",
        sentence=f"Clipping takes {samples} below the floor of {floor:g} dB.",
        passed=False,
        cause=f"{worst}.",
        remedy=f"Scale the inputs as the calibration samples were, or {remedy}.",
    )


def _import_finding(agreement: Agreement) -> Finding:
    if agreement.difference:
        headline = f"Import differs from {agreement.framework} at {agreement.layer}"
        cause, _, remedy = str(agreement).partition("; ")
        return Finding(headline, "", False, f"{cause}.", remedy[:1].upper() + remedy[1:])
    if not agreement.values:
        return Finding("Import not checked", str(agreement), None)
    return Finding(f"Import matches {agreement.framework}", str(agreement), True)


def _add_clipping(report: dict[str, Any], clipping: Sequence[Clipping], floor: float) -> None:
    report["notes"] += [f"Inputs: {each}." for each in clipping]
    report["clipping"] = {
        each.name: {
            "values": each.clipped,
            "samples": each.samples,
            "samples_below_floor": len(each.spoilt(floor)),
        }
        for each in clipping
    }


def _judge_bundle(report: dict[str, Any], opened: Opened, floor: float) -> None:
    clipping = _clipping(opened)
    imported = Finding("Import not checked", "A bundle has no source model to compare with.", None)
    clipped = sum(each.clipped for each in clipping)
    headline = f"{clipped:,} input values clipped, none badly" if clipped else "No input clipped"
    outputs = _clipped_inputs(clipping, floor, "compile again with samples like these") or Finding(
        headline,
        f"{headline}. The outputs are compared with the model's when it is compiled.",
        True,
    )
    add_findings(report, imported, outputs)
    _add_clipping(report, clipping, floor)


def _judge_model(report: dict[str, Any], prepared: Prepared, floor: float) -> None:
    model, source = prepared.model, prepared.model.source
    agreement = compare(source, _chosen(prepared)[0], model.graph)
    measured = _measure(prepared, agreement, floor)
    quality, passed = measured.quality, measured.snr_db >= floor
    blamed = quality.noisiest and quality.noisiest.name
    cause = advice = remedy = None
    if agreement.difference:
        blamed = agreement.layer
    elif measured.snr_db < floor + _COMFORTABLE_DB:
        remedy = _best_remedy(measured, agreement, floor)
        if remedy or not passed:
            blamed, cause = _loss(measured, floor)
            advice = _advice(remedy, measured, floor)

    sentence = _outputs_sentence(measured, agreement, floor)
    labelled = prepared.given is not None and prepared.given.labels is not None
    compared = bool(agreement.framework or source.has_float)
    top1 = top1_agreement(model.graph, *quality.first_output, labelled) if compared else None
    headline = f"Outputs at {measured.snr_db:.1f} dB"
    if not passed:
        headline += f", below the floor of {floor:g} dB" + f", lost in {blamed}" * bool(cause)
    elif quality.output_steps < 1e-3:
        headline = "Outputs identical" if compared else "Outputs not checked"
    if top1 is not None:
        sentence += f" The top class agrees on {top1:.1%}."
        headline += f", top-1 agreement {top1:.1%}"
    outputs = Finding(headline, sentence, passed if compared else None, cause, advice)
    fixed = [p.name for p in source.inputs if p.tensor.name in source.float_graph.scales]
    if passed and (unmeasured := [each for each in measured.clipping if each.name in fixed]):
        remedy_text = "quantize the model again on samples like these"
        outputs = _clipped_inputs(unmeasured, floor, remedy_text) or outputs

    noise = {row.name: {"snr_db": row.snr_db, "saturated": row.saturated} for row in quality.layers}
    for row in report["layers"]:
        row |= noise.get(row["name"], {})
        row["blamed"] = row["name"] == blamed and (not passed or bool(agreement.difference))
    report["quantization"] = {
        "reference": agreement.framework or None,
        "samples": quality.samples,
        "min_snr_db": floor,
        "output_snr_db": quality.output_snr_db if compared else None,
        "weakest_part": measured.worst.quality.weakest.name,
        "weakest_snr_db": measured.snr_db if compared else None,
        "top1_agreement": top1,
        "worst_layer": blamed,
        "better_format": remedy and remedy.format,
        "inputs": {port.name: noise.get(port.name) for port in model.graph.inputs},
    }
    add_findings(report, _import_finding(agreement), outputs)
    _add_clipping(report, measured.clipping, floor)


def add_faithfulness(report: dict[str, Any], prepared: Prepared | Opened) -> None:
    """Adds the first two verdicts to a report that has `layers` and `notes`."""
    floor = snr_floor(prepared.options.get("min_snr"))
    if isinstance(prepared, Opened):
        _judge_bundle(report, prepared, floor)
    else:
        _judge_model(report, prepared, floor)
