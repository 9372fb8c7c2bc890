"""A forecast's plot, page and table of predictions."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from goldgate.data.series import Reals, Series
from goldgate.golden.graph import Wide
from goldgate.report import figures
from goldgate.report.page import save_figure, write_page
from goldgate.report.tables import Report
from goldgate.report.wording import counted

_CLOSE_UP = 120  # predictions
_MOST_POINTS = 4000
_STYLES = {"float": ("float", "tab:blue", "-", 2.2), "rtl": ("RTL", "tab:orange", "--", 1.2)}


def write_forecast(
    report: Report,
    series: Series,
    positions: Wide,
    predictions: Mapping[str, Reals],
    failure: Mapping[str, Figure | None],
    out: Path,
) -> None:
    """`positions` are those of each window's first prediction. The plot shows its last."""
    truth = np.concatenate(series.runs)
    ahead = np.arange(report["horizon"])
    places = positions[:, None] + ahead
    columns = {"position": places, "steps_ahead": np.broadcast_to(ahead + 1, places.shape)}
    table = {**columns, "truth": truth[places], **predictions}
    rows = np.column_stack([values.ravel() for values in table.values()])
    np.savetxt(out / "forecast.csv", rows, "%.12g", ",", header=",".join(table), comments="")

    last = {name: predictions[name][:, -1] for name in _STYLES if name in predictions}
    plot = _plot(series.name, truth, places[:, -1], last, report["horizon"])
    save_figure(plot, out / "forecast.png", dpi=110)
    write_page(report, {**failure, "Forecast": plot, "Timeline": figures.timeline(report)}, out)


def _plot(
    name: str, truth: Reals, places: Wide, predictions: Mapping[str, Reals], horizon: int
) -> Figure:
    figure = Figure((9, 5.5), layout="constrained")
    whole, close = figure.subplots(2)
    lines = [(truth, "truth", "black", "-", 0.8)]
    for key, values in predictions.items():
        line = np.full(len(truth), np.nan)
        line[places] = values
        lines.append((line, *_STYLES[key]))
    everything = np.arange(0, len(truth), -(-len(truth) // _MOST_POINTS))
    ending = np.arange(places[-_CLOSE_UP:][0], len(truth))
    for axes, shown in ((whole, everything), (close, ending)):
        for line, label, colour, style, width in lines:
            axes.plot(shown, line[shown], style, color=colour, linewidth=width, label=label)
        axes.set_ylabel(figures.literal(name[:40]))
    whole.set_title(f"Predicted {counted(horizon, 'step')} ahead, after training")
    whole.legend(loc="upper left", ncols=3)
    close.set_xlabel("position in the series")
    return figure
