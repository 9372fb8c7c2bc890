"""A sweep's plot and page."""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .page import write_page
from .views import Report


def write_sweep(report: Report, plot: Path) -> None:
    """Write the plot, and the page beside it."""
    rows = [row for row in report["formats"] if row["accuracy_rtl"] is not None]
    bits = [row["fraction_bits"] for row in rows]
    figure = Figure((6.5, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(bits, [row["accuracy_rtl"] for row in rows], "o-", label="RTL")
    if rows and rows[0]["accuracy_float"] is not None:
        axes.axhline(rows[0]["accuracy_float"], color="grey", linestyle="--", label="float")
    axes.set(xlabel="fraction bits", ylabel=f"accuracy on {report['samples']:,} samples")
    axes.set_xticks(bits)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
    figure.savefig(plot, dpi=150)
    write_page(report, {"Accuracy against fraction bits": figure}, plot.parent)
