"""From a user's model, data and options to a graph, its input codes and an engine that takes it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Unpack

from numpy.typing import NDArray

from goldgate import data
from goldgate.defaults import GOAL_SNR_DB
from goldgate.engines.engine import Value
from goldgate.golden.graph import Format
from goldgate.models import Model, parse_format
from goldgate.models.model import widened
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
    may_widen: bool

    @property
    def given(self) -> data.Samples | None:
        return self.loaded.given

    def describe(self) -> dict[str, Any]:
        widening = {"widening": asdict(self.model.widening)} if self.model.widening else {}
        return {"model": self.model.source.name, **self.target.describe(), **widening}


def _target(loaded: Loaded, model: Model, options: Options) -> Target:
    codes = model.encode(loaded.samples)
    real_inputs = [model.encode(each)[0] for each in loaded.further_inputs()]
    real_inputs += [codes[0]] if loaded.given else []
    hardware = (options.get("engine"), options.get("config"), options.get("params"))
    with loaded.source.outline.offering_a_cut():
        return Target.choose(model.graph, codes, *hardware, real_inputs)


def _widened(model: Model, target: Target, goal_db: float) -> Model:
    """For the hardware that takes the int8 graph."""
    from goldgate.models.quantization.widening import MixedHardware

    engine, config = target.engine, target.config
    hardware = MixedHardware(
        refusals=lambda graph: engine.refusals(graph, config),
        estimate=lambda graph: engine.estimate(graph, config),
    )
    return widened(model, goal_db, hardware)


def prepare_loaded(loaded: Loaded, options: Options, may_widen: bool = True) -> Prepared:
    """Quantizes the model, and finds an engine for it. Only with no format are layers widened."""
    source, given, calibration = loaded.source, loaded.given, loaded.calibration
    format, samples = _format(options), loaded.samples
    goal_db = max(GOAL_SNR_DB, snr_floor(options.get("min_snr")))
    model = loaded.quantize(format, goal_db)
    target = _target(loaded, model, options)
    may_widen &= format is None
    if may_widen and model.misses(goal_db) and target.engine.mixes_formats(target.config):
        model = _widened(model, target, goal_db)
        target = _target(loaded, model, options) if model.widening else target

    on_noise = not (given or calibration) and source.needs_calibration(format)
    notes = [f"Inputs: {note}." for note in given.notes] if given else []
    if on_noise:
        notes.append("The scales were calibrated on random samples: give --calibrate.")
    elif calibration and not source.needs_calibration(format):
        notes.append("--calibrate was not needed for the scales: none here depends on samples.")
    notes += [*model.notes, *([str(model.widening)] if model.widening else []), *target.notes]
    return Prepared(loaded, options, model, target, samples, on_noise, notes, may_widen)


def check_options(inputs: data.Source | None, options: Options) -> None:
    """Refuses what is wrong whatever the model is."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    check_data_options(inputs, options)
    _format(options)
    snr_floor(options.get("min_snr"))


def prepare(
    model: ModelSource,
    inputs: data.Source | None,
    *,
    may_widen: bool = True,
    **options: Unpack[Options],
) -> Prepared:
    """Reads the model and the data, quantizes the model, and finds an engine for it."""
    check_options(inputs, options)
    return prepare_loaded(load(model, inputs, options), options, may_widen)


def _format(options: Options) -> Format | None:
    return parse_format(name) if (name := options.get("format")) else None
