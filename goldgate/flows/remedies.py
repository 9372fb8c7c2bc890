"""Measures a prepared model's outputs, and tries the changes to the command that may mend them.

Each change goes through `prepare_loaded`, as the user's next command would: it has the same
samples, the same calibration, and the same engine's limits.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from goldgate.errors import InputError
from goldgate.golden.graph import INT8, INT16, Format, Integers
from goldgate.golden.noise import Clipping, count_clipping, spoilt_samples
from goldgate.models import Quality, assess
from goldgate.models.model import WIDEST
from goldgate.models.sampling import affordable, spread
from goldgate.models.source_check import Agreement
from goldgate.models.source_model import Samples
from goldgate.runs.loading import Loaded

from .open_bundle import Opened
from .options import Options
from .prepare import Prepared, prepare_loaded

MOST_SAMPLES = 256
MUCH_SATURATION = 0.01
ONE_BIT_DB = 6.0
_MOST_MACS, _MOST_VALUES, _FEWEST_SAMPLES = 1e10, 1 << 23, 2  # a large model is judged on fewer
_COMFORTABLE_DB = 20.0  # above the floor; a result below that gets advice even if it passes
_MOST_FRACTION_BITS = 20


@dataclass(frozen=True, eq=False)
class Measured:
    """`spoilt` is the same measure on the badly clipped samples alone, if only they fail it."""

    prepared: Prepared
    floor: float
    samples: Samples
    codes: Sequence[Integers]
    quality: Quality
    clipping: list[Clipping]
    spoilt: Measured | None = None

    @property
    def worst(self) -> Measured:
        return self.spoilt or self

    @property
    def snr_db(self) -> float:
        """Of the weakest part of any output."""
        return self.worst.quality.weakest.snr_db

    @property
    def passed(self) -> bool:
        return self.snr_db >= self.floor


@dataclass(frozen=True)
class Remedy:
    advice: str
    snr_db: float  # that following it gave
    format: str | None  # if the advice is another format


def clipping_of(prepared: Prepared | Opened) -> list[Clipping]:
    """Over all of the user's samples, and not only those that are compared."""
    if prepared.given is None:
        return []
    graph, given = prepared.target.graph, prepared.given.inputs
    codes = dict(zip(graph.inputs, prepared.target.codes, strict=True))
    frames = graph.frame_inputs
    return count_clipping(frames, [given[x.name] for x in frames], [codes[x] for x in frames])


def compared_samples(
    prepared: Prepared, among: Integers | None = None
) -> tuple[Samples, list[Integers]]:
    """The samples to compare, with their codes. Without inputs, those of --calibrate will do."""
    model, calibration = prepared.model, prepared.loaded.calibration
    count = affordable(model.source.float_graph, MOST_SAMPLES, _MOST_MACS, _FEWEST_SAMPLES)
    size = sum(port.tensor.size for port in (*model.graph.inputs, *model.graph.outputs))
    count = min(count, max(_MOST_VALUES // size, _FEWEST_SAMPLES))
    if prepared.given is None:
        samples = spread([*calibration.inputs.values()] if calibration else prepared.samples, count)
        return samples, model.encode(samples)
    (rows,) = spread([np.arange(len(prepared.given)) if among is None else among], count)
    return [values[rows] for values in prepared.samples], [x[rows] for x in prepared.target.codes]


def measure(prepared: Prepared, agreement: Agreement, floor: float) -> Measured:
    """Against the outputs in `agreement`, which are the framework's for `compared_samples`."""
    model, clipping = prepared.model, clipping_of(prepared)
    samples, codes = compared_samples(prepared)
    quality = assess(model, samples, codes, agreement.outputs)
    measured = Measured(prepared, floor, samples, codes, quality, clipping)
    if measured.passed and model.source.has_float and len(rows := spoilt_samples(clipping, floor)):
        samples, codes = compared_samples(prepared, rows)
        alone = Measured(prepared, floor, samples, codes, assess(model, samples, codes), clipping)
        return measured if alone.passed else replace(measured, spoilt=alone)
    return measured


def _wider_formats(measured: Measured) -> Iterator[Format]:
    """In order of cost. A calibrated format is left for Qm.n only if the result fails."""
    from goldgate.models.quantization.calibration import extents

    model = measured.prepared.model
    source, format = model.source.unscaled or model.source, model.graph.hardware_format
    if format == INT8:
        yield INT16
    if format.fraction_bits is None and measured.passed:
        return
    try:
        ranges = extents(source, measured.worst.samples).values()
    except InputError:  # no format holds NaN
        return
    integer_bits = max(math.ceil(math.log2(max(max(-r.low, r.high) for r in ranges) + 1)), 1)
    if format.fraction_bits is not None:
        for fraction_bits in range(format.fraction_bits, format.fraction_bits + 9, 4):
            bits = max(1 + integer_bits + fraction_bits, format.bits)
            if bits <= WIDEST and Format(bits, fraction_bits) != format:
                yield Format(bits, fraction_bits)
        yield INT16
    if not measured.passed and integer_bits < WIDEST:
        yield Format(WIDEST, min(WIDEST - 1 - integer_bits, _MOST_FRACTION_BITS))


def _changes(measured: Measured) -> Iterator[tuple[list[str], Loaded, Options]]:
    """What to tell the user, with the data and the options that this leaves."""
    prepared = measured.prepared
    loaded, options, source = prepared.loaded, prepared.options, prepared.model.source
    steps: list[str] = []
    params = dict(options.get("params") or {})
    if measured.clipping and params.pop("INPUT_RANGE", None) is not None:
        steps, options = ["leave out --param INPUT_RANGE"], {**options, "params": params}
        yield steps, loaded, options

    recalibrated = None
    saturates = any(row.saturated > MUCH_SATURATION for row in measured.quality.layers)
    separate = loaded.given and loaded.calibration and not loaded.calibrated_on_inputs
    if separate and (saturates or not measured.passed):
        advice = "calibrate on samples like these inputs (leave out --calibrate)"
        recalibrated = [*steps, advice], replace(loaded, calibration=None)
        if source.needs_calibration(prepared.model.graph.input_format):
            yield *recalibrated, options

    for format in () if source.quantized else _wider_formats(measured):
        advice = f"use --format {format.name}"
        wider: Options = {**options, "format": format.name}
        yield [*steps, advice], loaded, wider
        if recalibrated and source.needs_calibration(format):
            yield [*recalibrated[0], advice], recalibrated[1], wider


def _remedy(steps: Sequence[str], before: Measured, after: Measured) -> Remedy:
    advice, old, new = " and ".join(steps), before.prepared.target, after.prepared.target
    if new.engine is not old.engine:
        advice += f", which runs on the {new.engine.name} engine"
    if old.fit()["fits"] and not new.fit()["fits"]:
        advice += f", though it does not fit the {new.config.device.name}"
    format = new.graph.hardware_format
    return Remedy(
        advice, after.snr_db, None if format == old.graph.hardware_format else format.name
    )


def best_remedy(measured: Measured, agreement: Agreement) -> Remedy | None:
    """The cheapest change that is clearly enough, or else the one that does most, if any passes."""
    best, remedy = measured, None
    enough = measured.floor + _COMFORTABLE_DB
    for steps, loaded, options in _changes(measured) if measured.snr_db < enough else ():
        with suppress(InputError):  # the user would be refused too
            prepared = prepare_loaded(loaded, options, measured.prepared.may_widen)
            trial = measure(prepared, agreement, measured.floor)
            if trial.passed and (not best.passed or trial.snr_db >= best.snr_db + ONE_BIT_DB):
                best, remedy = trial, _remedy(steps, measured, trial)
        if best.snr_db >= enough:
            break
    return remedy
