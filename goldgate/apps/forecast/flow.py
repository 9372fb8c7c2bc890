"""`goldgate forecast`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate import golden
from goldgate.data.series import Reals, Series, read_series
from goldgate.diagnose.reproduce import command_line
from goldgate.diagnose.simulate import Simulation, simulate
from goldgate.golden.forecast_frame import ForecastFrame
from goldgate.models import Model, quantize
from goldgate.report.progress import Progress
from goldgate.report.result import Result
from goldgate.report.verdicts import snr_floor
from goldgate.runs.forecaster import network_source, spanning_samples
from goldgate.runs.option_rules import without_none
from goldgate.runs.output import MODEL_FILE
from goldgate.runs.target import Target
from goldgate.tools.rtl_copy import describe_copy

from .baselines import baselines
from .faithfulness import add_faithfulness
from .folder import ForecastFolder, write_model
from .options import ForecastOptions
from .training import REACH, Forecaster, untrained, with_trained_lstm
from .windows import Windows, split


def forecast(series: str | os.PathLike[str] | ArrayLike, **options: Any) -> Result:
    """Fit an LSTM and a linear path to a series' earlier 70%, and predict the rest on the RTL.

        result = goldgate.forecast("pump.csv", column="flow", features=["speed"], horizon=3)
        print(result.rmse["rtl"], result.rmse["persistence"], result.next_values)

    `options` are the command's, as `ForecastOptions` lists them. `outputs` has a row of `horizon`
    predictions for each window of the later part.
    """
    given = ForecastOptions(**without_none(options))
    reading = {"time": given.time, "header": given.header, "decimal": given.decimal}
    found = read_series(series, given.column, given.ignore_time, given.features, **reading)
    training, later = split(found, given.window, given.horizon)
    model = untrained(found.columns, training, given.horizon, given.hidden, given.seed)
    fit = _Runner.of(model, given).checked_fit(later.past[:1])  # before the training

    output = nullcontext() if given.out is None else ForecastFolder(given.out, series)
    with output as folder, Progress() as progress:
        progress.stage("Training", 100, "%")
        model = with_trained_lstm(model, training, given.seed, lambda x: progress.advance(100 * x))
        runner, newest = _Runner.of(model, given), found.tables[-1][None, -given.window :]
        simulation, predicted = runner.on_rtl(later.past, progress, folder, given.waves)
        beyond = None
        if predicted is not None and newest.shape[1] == given.window and np.isfinite(newest).all():
            last_run, beyond = runner.on_rtl(newest, progress, folder)
            simulation = last_run if beyond is None else simulation

        progress.stage("Writing the report")
        predictions = {} if predicted is None else {"rtl": predicted}
        predictions |= {"float": runner.in_float(later.past), **baselines(training, later)}
        report = {
            "model": f"an LSTM of {given.hidden} units and a linear path on {found.name}",
            **simulation.report,
            **fit,
            **_description(found, model, training, later),
            **_errors(found, later, predictions),
            "next_values": None if beyond is None else beyond[0],
        }
        unit, floor = model.frame.units[0] / REACH, snr_floor(given.min_snr)
        add_faithfulness(
            report, runner.model.agreement, later.past[..., 0], predictions, unit, floor
        )
        if not report["bit_exact"]:
            report["reproduce"] = command_line("forecast", {"series": series, **vars(given)})
        if folder:
            report["files"], notes = write_model(model.to_onnx(), model.frame, later, folder)
            report["notes"] += notes
        outputs = {} if predicted is None else {found.name: predicted}
        result = Result.of("forecast", report, folder, outputs)
        if folder:
            from .report import write_forecast

            drawn = simulation.figures
            write_forecast(result.report, found, later.positions, predictions, drawn, folder)
        return result


@dataclass(frozen=True)
class _Runner:
    """A forecaster's network, quantized as `run` and `compile` quantize it from model.onnx."""

    frame: ForecastFrame
    model: Model
    options: ForecastOptions

    @classmethod
    def of(cls, forecaster: Forecaster, options: ForecastOptions) -> _Runner:
        source = network_source(forecaster.to_onnx(), MODEL_FILE)
        return cls(
            forecaster.frame, quantize(source, [spanning_samples(forecaster.frame)]), options
        )

    def target(self, inputs: list[NDArray[Any]]) -> Target:
        codes = self.model.encode([np.concatenate(inputs)])
        options = self.options
        return Target.choose(
            self.model.graph, codes, options.engine, options.config, options.params
        )

    def checked_fit(self, windows: Reals) -> dict[str, Any]:
        """The report's entries on area. It refuses sizes and an --rtl that cannot run."""
        target = self.target([windows])
        describe_copy(target.engine.design(target.config), self.options.rtl_folder)
        return target.fit()

    def in_float(self, windows: Reals) -> Reals:
        return self.frame.roll(lambda x: self.model.source.run_float([x])[0], windows)

    def on_rtl(
        self, windows: Reals, progress: Progress, out: Path | None, waves: bool = False
    ) -> tuple[Simulation, Reals | None]:
        """The simulation and, if it is bit-exact, the forecasts.

        The golden model says what is fed back, so that all steps ahead make one batch. RTL that
        equals it on every step would have fed back the same.
        """
        inputs, (port,), options = list[NDArray[Any]](), self.model.graph.outputs, self.options

        def noted(step: NDArray[Any]) -> NDArray[Any]:
            inputs.append(step)
            last = len(inputs) == self.frame.horizon
            return np.zeros((len(step), *port.shape)) if last else self.model.run_golden([step])[0]

        self.frame.roll(noted, windows)
        simulation = simulate(
            self.target(inputs),
            progress,
            sim=options.sim,
            rtl=options.rtl_folder,
            jobs=options.jobs,
            cluster=options.cluster,
            waves=waves,
            out=out,
        )
        if not simulation.report["bit_exact"]:
            return simulation, None
        simulation.report["samples"] = len(windows)
        steps = iter(
            np.split(golden.decode(port, simulation.values[port.tensor.name]), len(inputs))
        )
        return simulation, self.frame.roll(lambda _: next(steps), windows)


def _description(
    series: Series, model: Forecaster, training: Windows, later: Windows
) -> dict[str, Any]:
    notes = [f"Series: {note}." for note in series.notes]
    if left_out := training.left_out + later.left_out:
        notes.append(
            f"Gaps: {left_out:,} windows that touch one were left out, {training.left_out:,} from "
            f"the training and {later.left_out:,} from the test."
        )
    values = sum(np.isfinite(run).sum() for run in series.runs)
    return {
        "series": {"name": series.name, "values": values},
        "features": series.columns[1:],
        "training_windows": len(training),
        "windows_left_out": left_out,
        "window": model.frame.window,
        "horizon": model.frame.horizon,
        "uses_levels": model.linear.uses_levels,
        "lstm_share": model.lstm_share,
        "notes": notes,
    }


def _errors(series: Series, later: Windows, predictions: Mapping[str, Reals]) -> dict[str, Any]:
    truth = later.future[..., 0]
    squares = {name: np.square(values - truth) for name, values in predictions.items()}
    errors: dict[str, Any] = {
        "rmse": {name: np.sqrt(square.mean()) for name, square in squares.items()},
        "rmse_by_step": {name: np.sqrt(square.mean(axis=0)) for name, square in squares.items()},
    }
    if "rtl" in predictions:
        values = np.concatenate(series.runs)
        largest = np.abs(predictions["rtl"] - predictions["float"]).max()
        errors["largest_difference_from_float"] = largest / (np.nanmax(values) - np.nanmin(values))
    return errors
