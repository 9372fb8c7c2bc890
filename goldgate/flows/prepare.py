"""From a user's model, data and options to a graph, its input codes and an engine that takes it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

from numpy.typing import NDArray

from goldgate import data
from goldgate.defaults import GOAL_SNR_DB
from goldgate.diagnose.reproduce import command_line
from goldgate.engines import registry
from goldgate.errors import InputError
from goldgate.golden.execute import carry_states
from goldgate.golden.forecast_frame import ForecastRun
from goldgate.golden.graph import INT16X8
from goldgate.golden.ports import decode
from goldgate.models import Model, Source, streaming
from goldgate.models.float_graph import FloatGraph
from goldgate.models.model import widened
from goldgate.models.ops.lstm import has_lstm
from goldgate.models.ops.recurrent.scan import FloatScan
from goldgate.models.quantization.detection import goal_for_scores
from goldgate.report.verdicts import snr_floor
from goldgate.runs.features import LeftOutError
from goldgate.runs.loading import Loaded, load
from goldgate.runs.sizing import Sizing
from goldgate.runs.target import Target, value_range

from .options import Options, check_options, format_of, is_auto, platform_of

if TYPE_CHECKING:
    from goldgate.runs.loading import ModelSource


_ARRAY_MACS, _ARRAY_LOOP_MACS = 256, 64  # in a cycle, at best; a step's weights serve one vector
_STEP_CYCLES = 150  # of the array's vector unit, for the smallest LSTM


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

    @property
    def forecast(self) -> ForecastRun | None:
        """For a model from `goldgate forecast`."""
        return self.loaded.forecast

    def describe(self) -> dict[str, Any]:
        widening = {"widening": asdict(self.model.widening)} if self.model.widening else {}
        return {"model": self.model.source.name, **self.target.describe(), **widening}


def _target(loaded: Loaded, model: Model, options: Options, sized: bool = False) -> Target:
    """With `--config auto` it is on the default hardware, unless it is to be `sized`."""
    frames = (x for at, x in enumerate(model.encode(loaded.samples)) if at not in loaded.feedback)
    codes = carry_states(model.graph, list(frames))
    real_inputs = [model.encode(each)[0] for each in loaded.further_inputs()]
    real_inputs += [codes[0]] if loaded.given else []
    engine, params, graph = options.get("engine"), options.get("params"), model.graph
    platform = platform_of(options)
    sizing = Sizing(graph, platform, params or {}, value_range(graph, real_inputs))
    if sized:
        found = sizing.choose(engine, options.get("target_ms"))
        return Target.on(graph, codes, found.engine, found.config)
    config = None if is_auto(options) else options.get("config")
    with loaded.source.outline.offering_a_cut():
        try:
            target = Target.choose(graph, codes, engine, config, params, real_inputs, platform)
        except LeftOutError as error:
            if not is_auto(options):
                raise
            return Target.choose(graph, codes, engine, None, error.params, real_inputs, platform)
    # A board's user who names no hardware gets some that can be built, in any format.
    unnamed = target.config.sdram and not (is_auto(options) or config or params)
    if unnamed and not target.fit()["fits"]:
        smaller = sizing.nearest_that_fits(target.engine, target.config)
        return Target.on(graph, codes, smaller.engine, smaller.config) if smaller else target
    return target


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
    """Quantizes the model, and finds an engine for it. Only with no format are layers widened.

    An LSTM runs whole on the LSTM engine or as a loop on the array, whichever is faster. A file's
    integer LSTM has the file's own codes only as a loop, so it goes elsewhere only on request.
    """
    source, engine = loaded.source, options.get("engine")
    if source.other_form is None:
        return _prepare_form(loaded, options, may_widen)
    usual, other = (replace(x, other_form=None) for x in (source, source.other_form))
    whole, looped = (usual, other) if has_lstm(usual.float_graph) else (other, usual)

    def prepared(form: Source) -> Prepared:
        key = loaded.key and [loaded.key, form is whole]
        return replace(
            _prepare_form(replace(loaded, source=form, key=key), options, may_widen), loaded=loaded
        )

    if engine == "lstm":
        return prepared(whole)
    if (
        engine
        or usual is looped
        or loaded.feedback
        or "lstm" not in registry.names(platform_of(options))
    ):
        return prepared(looped)
    found, objections = [], []
    for form in (whole, looped):
        try:
            found.append(prepared(form))
        except InputError as objection:
            objections.append(objection)
        if found and found[0].target.estimate.latency <= _fewest_cycles(looped.float_graph):
            break
    if not found:
        raise objections[0]
    return min(found, key=lambda each: each.target.estimate.latency)


def _fewest_cycles(looped: FloatGraph) -> float:
    """That the array can take, which saves compiling for it where it cannot be faster."""
    loops = {x.cell: x.macs for x in looped.layers if isinstance(x, FloatScan)}
    others = sum(x.macs for x in looped.layers if not isinstance(x, FloatScan))
    steps = sum(cell.steps for cell in loops)
    return others / _ARRAY_MACS + max(sum(loops.values()) / _ARRAY_LOOP_MACS, steps * _STEP_CYCLES)


def _prepare_form(loaded: Loaded, options: Options, may_widen: bool) -> Prepared:
    source, given, calibration = loaded.source, loaded.given, loaded.calibration
    format, samples = format_of(options), loaded.samples
    goal_db = max(GOAL_SNR_DB, snr_floor(options.get("min_snr")))
    if loaded.feedback and not (format or source.quantized):
        format = INT16X8  # a state's errors add up, and one frame's cycles go on its weights anyway
    model = loaded.quantize(format, goal_db)
    if loaded.feedback:
        model = replace(model, graph=streaming.with_kept_states(model.graph, loaded.feedback))
    target = _target(loaded, model, options)
    may_widen &= format is None
    if may_widen and model.attempt:
        goal_db = max(goal_db, goal_for_scores(model.attempt))
    if may_widen and model.misses(goal_db) and target.engine.mixes_formats(target.config):
        model = _widened(model, target, goal_db)
        target = _target(loaded, model, options) if model.widening else target
    if is_auto(options):
        target = _target(loaded, model, options, sized=True)
    elif not target.fit()["fits"]:
        advice = f"--config auto looks for hardware that fits the {target.config.device.name}."
        target = replace(target, notes=[*target.notes, advice])

    on_noise = not (given or calibration) and source.needs_calibration(format)
    notes = [f"Inputs: {note}." for note in given.notes] if given else []
    if loaded.feedback:
        notes.append(streaming.describe(source.float_graph, loaded.feedback))
    if source.quantized:  # its runtime is given the very states that the hardware finds
        ports = model.graph.inputs
        samples = [
            decode(ports[at], target.codes[at]) if at in loaded.feedback else values
            for at, values in enumerate(samples)
        ]
    if on_noise:
        notes.append("The scales were calibrated on random samples: give --calibrate.")
    elif calibration and not source.needs_calibration(format):
        notes.append("--calibrate was not needed for the scales: none here depends on samples.")
    elif loaded.forecast and options.get("calibrate") is not None:
        notes.append("--calibrate was not needed for the scales: a forecaster has its own.")
    notes += [*model.notes, *([str(model.widening)] if model.widening else []), *target.notes]
    return Prepared(loaded, options, model, target, samples, on_noise, notes, may_widen)


def prepare(
    model: ModelSource,
    inputs: data.Source | None,
    *,
    may_widen: bool = True,
    **options: Unpack[Options],
) -> Prepared:
    """Reads the model and the data, quantizes the model, and finds an engine for it."""
    check_options(inputs, options)
    try:
        return prepare_loaded(load(model, inputs, options), options, may_widen)
    except LeftOutError as error:
        arguments = {"model": model, "inputs": inputs, **options, "params": error.params}
        if inputs is None:  # it then counts random samples, which `build` does not run
            arguments.pop("limit", None)
        if options.get("board") and (line := command_line("build", arguments)):
            error.remedy = line
        raise
