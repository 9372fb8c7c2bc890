"""A training run's page: the loss curves, and where a step's cycles went."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from goldgate.report.page import write_page
from goldgate.report.tables import Report
from goldgate.report.views import TRAINING_PHASES
from goldgate.report.wording import counted


def write_training_page(report: Report, figures: Mapping[str, Figure | None], out: Path) -> None:
    """Write report.html, with the loss and the cycles of a step after the given figures."""
    write_page(report, {**figures, "Loss": _loss(report), "Cycles of a step": _cycles(report)}, out)


def _loss(report: Report) -> Figure | None:
    losses = report["loss"]
    if not losses["rtl"]:
        return None
    figure = Figure((9, 3.6), layout="constrained")
    axes, epochs = figure.subplots(), range(1, len(losses["rtl"]) + 1)
    marker = "o" if len(epochs) < 30 else None
    axes.plot(epochs, losses["float"], linewidth=3, marker=marker, label="PyTorch, float64")
    axes.plot(epochs, losses["rtl"], "--", marker=marker, markersize=3, label="RTL")
    axes.set(xlabel="epoch", ylabel=report["loss_function"].replace("-", " "))
    axes.locator_params(axis="x", integer=True)
    if min(losses["rtl"] + losses["float"]) > 0:
        axes.set_yscale("log")
    axes.legend()
    return figure


def _cycles(report: Report) -> Figure | None:
    cycles = report.get("cycles", {})
    if not cycles.get("step"):
        return None
    figure = Figure((9, 2), layout="constrained")
    axes, left = figure.subplots(), 0
    if report["boards"] > 1:
        axes.barh("1 board", cycles["step_on_one_board"], color="lightgrey")
    for phase, count in cycles["phases"].items():
        name = counted(report["boards"], "board")
        axes.barh(name, count, left=left, label=TRAINING_PHASES[phase])
        left += count
    axes.invert_yaxis()
    axes.set_xlabel("cycles")
    figure.legend(loc="outside upper center", ncols=4)
    return figure
