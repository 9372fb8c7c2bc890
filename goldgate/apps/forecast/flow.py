"""`goldgate forecast`."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from goldgate import defaults, golden
from goldgate.apps.forecast.series import Reals, Series, read_series
from goldgate.diagnose.reproduce import command_line
from goldgate.diagnose.simulate import Simulation, simulate
from goldgate.engines.engine import Value
from goldgate.errors import InputError, ToolError
from goldgate.golden.graph import Graph, Wide
from goldgate.report.progress import Progress
from goldgate.report.result import Result
from goldgate.report.verdicts import snr_floor
from goldgate.runs.output import RUN_FILES, Folder, output_folder
from goldgate.runs.target import Target

from .faithfulness import add_faithfulness
from .graph import choose_reaches, forecast_graph, narrowest_reach

TRAINING_SHARE = 0.7
_FEWEST_TRAINING_WINDOWS = 8
_MOST_UNITS = 512
_FILES = {*RUN_FILES, "forecast.csv", "forecast.png"} - {"outputs.npz"}


@dataclass(frozen=True)
class Windows:
    """Stretches of a series: what the model sees, and the values that follow."""

    past: Reals
    future: Reals
    positions: Wide  # of each one's first future value, counted through all runs

    @classmethod
    def cut(cls, series: Series, window: int, horizon: int, *, training: bool) -> Windows:
        """Training windows end within each run's earlier part. The rest predict its later part."""
        rows, positions, start = [np.empty((0, window + horizon))], [np.arange(0)], 0
        for run in series.runs:
            split = int(TRAINING_SHARE * len(run))
            first, end = (0, split) if training else (max(split - window, 0), len(run))
            if end - first >= window + horizon:
                rows.append(sliding_window_view(run[first:end], window + horizon))
                positions.append(start + first + window + np.arange(len(rows[-1])))
            start += len(run)
        past, future = np.hsplit(np.concatenate(rows), [window])
        return cls(past, future, np.concatenate(positions))


def forecast(
    series: str | os.PathLike[str] | ArrayLike,
    *,
    column: str | None = None,
    time: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    window: int = defaults.FORECAST_WINDOW,
    horizon: int = defaults.FORECAST_HORIZON,
    hidden: int = defaults.FORECAST_HIDDEN,
    seed: int = defaults.SEED,
    ignore_time: bool = False,
    min_snr: float | None = None,
    engine: str = "lstm",
    config: str | None = None,
    params: Mapping[str, Value] | None = None,
    sim: str = defaults.SIMULATOR,
    rtl: Folder | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    waves: bool = False,
    out: Folder | None = None,
) -> Result:
    """Train an LSTM on the earlier 70% of a series, and predict the rest on the RTL.

        result = goldgate.forecast("sunspots.csv", horizon=3)
        print(result.rmse["rtl"], result.rmse["persistence"], result.next_values)

    `outputs` has a row of `horizon` predictions for each window of the later part.
    """
    arguments = dict(locals())
    _check_options(window, horizon, hidden, seed)
    floor = snr_floor(min_snr)
    found = read_series(series, column, ignore_time, time=time, header=header, decimal=decimal)
    training = Windows.cut(found, window, 1, training=True)
    later = Windows.cut(found, window, horizon, training=False)
    relative = _relative(np.hstack([training.past, training.future]), window)
    _check_series(found, relative, later)
    unit = _usual_movement(relative)

    def target_of(graph: Graph, windows: Reals) -> Target:
        codes = golden.encode(graph.inputs[0], windows)
        return Target.choose(graph, [codes], engine, config, params)

    shapes = (4 * hidden, 1 + hidden), (4 * hidden,), (1, hidden), (1,)
    blank = forecast_graph([np.zeros(shape) for shape in shapes], window, horizon, 1)
    fit = target_of(
        blank, np.zeros((1, window))
    ).fit()  # sizes that are refused are not worth training

    with output_folder(out, _FILES, [series]) as folder, Progress() as progress:
        progress.stage("Training", 100, "%")
        predict, arrays = _train(relative / unit, hidden, seed, progress)
        narrowest = narrowest_reach(relative[:, :-1] / unit, predict(relative[:, :-1] / unit))

        def on_rtl(past: Reals, **options: Any) -> tuple[Simulation, Reals | None]:
            copy = None if rtl is None else Path(rtl)
            options |= {"sim": sim, "rtl": copy, "jobs": jobs, "cluster": cluster, "out": folder}
            windows, changes, runs = (
                _relative(past, window) / unit,
                np.zeros((len(past), horizon)),
                [],
            )
            reaches = choose_reaches(arrays, windows, narrowest)
            for reach in np.unique(reaches):
                graph, chosen = forecast_graph(arrays, window, horizon, reach), reaches == reach
                runs.append(simulate(target_of(graph, windows[chosen]), progress, **options))
                if not runs[-1].report["bit_exact"]:
                    return runs[-1], None
                (port,) = graph.outputs
                changes[chosen] = golden.decode(port, runs[-1].values[port.tensor.name])
            return _joined(runs), past[:, -1:] + unit * changes.cumsum(axis=1)

        simulation, predicted = on_rtl(later.past, waves=waves)
        beyond = None
        if predicted is not None and len(found.runs[-1]) >= window:
            last_run, beyond = on_rtl(found.runs[-1][None, -window:])
            simulation = last_run if beyond is None else simulation

        progress.stage("Writing the report")
        predictions = {} if predicted is None else {"rtl": predicted}
        predictions["float"] = _roll(lambda x: unit * predict(x / unit), later.past, horizon)
        predictions["persistence"] = later.past[:, -1:].repeat(horizon, axis=1)
        predictions["linear"] = _roll(_linear_fit(relative), later.past, horizon)
        report = {
            "model": f"an LSTM of {hidden} units on {found.name}",
            **simulation.report,
            **fit,
            "series": {"name": found.name, "values": sum(map(len, found.runs))},
            "training_windows": len(relative),
            "window": window,
            "horizon": horizon,
            **_errors(found, later, predictions),
            "next_values": None if beyond is None else beyond[0],
            "notes": [f"Series: {note}." for note in found.notes],
        }
        windows = _relative(later.past, window) / unit
        reaches = choose_reaches(arrays, windows, narrowest)
        saturated = np.abs(windows).max(axis=1) > reaches
        add_faithfulness(report, later.past, predictions, unit, saturated, floor)
        if clipped := saturated.sum():
            report["notes"].append(
                f"{clipped:,} later windows move over {reaches.max():,.0f} times as far as is "
                "usual in training, and saturate on the RTL."
            )
        if not report["bit_exact"]:
            report["reproduce"] = command_line("forecast", {"series": series} | arguments)
        outputs = {} if predicted is None else {found.name: predicted}
        result = Result.of("forecast", report, folder, outputs)
        if folder:
            from .report import write_forecast

            drawn = simulation.figures
            write_forecast(result.report, found, later.positions, predictions, drawn, folder)
        return result


def _check_options(window: int, horizon: int, hidden: int, seed: int) -> None:
    least = {
        "window": (window, 2),
        "horizon": (horizon, 1),
        "hidden": (hidden, 1),
        "seed": (seed, 0),
    }
    for name, (value, lowest) in least.items():
        if not lowest <= value < 2**32:
            raise InputError(f"--{name} is {value}: it must be at least {lowest} and below 2^32")
    if hidden > _MOST_UNITS:
        raise InputError(f"--hidden is {hidden}: no engine holds over {_MOST_UNITS} units")
    if find_spec("torch") is None:
        raise ToolError('forecast trains in PyTorch: in a clone, run pip install ".[torch]"')


def _check_series(series: Series, relative: Reals, later: Windows) -> None:
    window, horizon = later.past.shape[1], later.future.shape[1]
    if len(relative) < _FEWEST_TRAINING_WINDOWS or not len(later.past):
        needed = max(
            (window + _FEWEST_TRAINING_WINDOWS) / TRAINING_SHARE, horizon / (1 - TRAINING_SHARE)
        )
        raise InputError(
            f"'{series.name}' has {max(map(len, series.runs)):,} values, and a window of {window} "
            f"with a horizon of {horizon} needs {int(needed) + 1:,}: lower --window or --horizon"
        )
    if not relative.any():
        raise InputError(
            f"'{series.name}' never changes in its earlier part: nothing can be learnt"
        )
    if not 1e-100 < np.abs(relative).max() < 1e100:
        raise InputError(f"the changes of '{series.name}' are too large or small: rescale it")


def _relative(rows: Reals, window: int) -> Reals:
    """A degrading series leaves the range it was trained on, but its changes do not."""
    return rows - rows[:, window - 1 : window]


def _usual_movement(rows: Reals) -> float:
    """A median, so that one spike does not shrink everything else to nothing."""
    movements = np.sqrt(np.square(rows).mean(axis=1))
    return float(np.median(movements[movements > 0]))


def _joined(runs: list[Simulation]) -> Simulation:
    """The first run, with the counts of the others added."""
    report, *others = (run.report for run in runs)
    for other in others:
        report["samples"] += other["samples"]
        for table, key in (("cycles", "batch"), ("sim", "cycles"), ("sim", "seconds")):
            report[table][key] += other[table][key]
    if more := sum(other["samples"] for other in others):
        report["verdicts"]["rtl"] += f", and on those of {more:,} more that needed a wider range"
    return runs[0]


def _train(
    rows: Reals, hidden: int, seed: int, progress: Progress
) -> tuple[Callable[[Reals], Reals], tuple[Any, ...]]:
    from ..fitting import predict
    from .network import Forecaster

    model = Forecaster(hidden, seed)
    model.learn(rows[:, :-1], rows[:, -1:], seed, lambda share: progress.advance(100 * share))
    return lambda windows: predict(model, windows).double().numpy(), model.arrays()


def _linear_fit(rows: Reals) -> Callable[[Reals], Reals]:
    def with_ones(windows: Reals) -> Reals:
        return np.pad(windows, ((0, 0), (0, 1)), constant_values=np.abs(rows).max())

    weights = np.linalg.lstsq(with_ones(rows[:, :-1]), rows[:, -1:])[0]
    return lambda windows: with_ones(windows) @ weights


def _roll(next_change: Callable[[Reals], Reals], past: Reals, horizon: int) -> Reals:
    """Each prediction joins the window, which is then taken relative to it."""
    window = past.shape[1]
    for _ in range(horizon):
        change = next_change(_relative(past[:, -window:], window))
        past = np.hstack([past, past[:, -1:] + change])
    return past[:, window:]


def _errors(series: Series, later: Windows, predictions: Mapping[str, Reals]) -> dict[str, Any]:
    squares = {name: np.square(values - later.future) for name, values in predictions.items()}
    errors: dict[str, Any] = {
        "rmse": {name: np.sqrt(square.mean()) for name, square in squares.items()},
        "rmse_by_step": {name: np.sqrt(square.mean(axis=0)) for name, square in squares.items()},
    }
    if "rtl" in predictions:
        largest = np.abs(predictions["rtl"] - predictions["float"]).max()
        errors["largest_difference_from_float"] = largest / np.ptp(np.concatenate(series.runs))
    return errors
