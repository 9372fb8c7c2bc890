"""From a user's model, data and options to a graph, its input codes and an engine that takes it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from numpy.typing import NDArray

from goldgate import data
from goldgate.engines.engine import Value
from goldgate.golden.graph import Format
from goldgate.models import Model, parse_format
from goldgate.report.verdicts import snr_floor
from goldgate.runs.loading import DataOptions, Loaded, check_data_options, load
from goldgate.runs.target import Target

if TYPE_CHECKING:
    from goldgate.runs.loading import ModelSource


class Options(DataOptions, total=False):
    """What every verb that takes a model also takes. Each is the command's option of that name."""

    format: str | None
    min_snr: float | None
    engine: str | None
    config: str | None
    params: Mapping[str, Value] | None


@dataclass(frozen=True, eq=False)
class Prepared:
    """`samples` are the user's, or random ones if there are none."""

    loaded: Loaded
    options: Options
    model: Model
    target: Target
    samples: list[NDArray[Any]]
    calibrated_on_noise: bool
    notes: list[str]

    @property
    def given(self) -> data.Samples | None:
        return self.loaded.given

    def describe(self) -> dict[str, Any]:
        return {"model": self.model.source.name, **self.target.describe()}


def prepare_loaded(loaded: Loaded, options: Options) -> Prepared:
    """Quantizes the model, and finds an engine for it."""
    source, given, calibration = loaded.source, loaded.given, loaded.calibration
    format, samples = _format(options), loaded.samples
    model = loaded.quantize(format)
    codes = model.encode(samples)
    real_inputs = [model.encode(each)[0] for each in loaded.further_inputs()]
    real_inputs += [codes[0]] if given else []
    hardware = (options.get("engine"), options.get("config"), options.get("params"))
    target = Target.choose(model.graph, codes, *hardware, real_inputs)

    on_noise = not (given or calibration) and source.needs_calibration(format)
    notes = [f"Inputs: {note}." for note in given.notes] if given else []
    if on_noise:
        notes.append("The scales were calibrated on random samples: give --calibrate.")
    elif calibration and not source.needs_calibration(format):
        notes.append("--calibrate was not needed for the scales: none here depends on samples.")
    notes += [*model.notes, *target.notes]
    return Prepared(loaded, options, model, target, samples, on_noise, notes)


def check_options(inputs: data.Source | None, options: Options) -> None:
    """Refuses what is wrong whatever the model is."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    check_data_options(inputs, options)
    _format(options)
    snr_floor(options.get("min_snr"))


def prepare(model: ModelSource, inputs: data.Source | None, **options: Unpack[Options]) -> Prepared:
    """Reads the model and the data, quantizes the model, and finds an engine for it."""
    check_options(inputs, options)
    return prepare_loaded(load(model, inputs, options), options)


def _format(options: Options) -> Format | None:
    return parse_format(name) if (name := options.get("format")) else None
