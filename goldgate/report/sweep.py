"""The plots and pages of sweeps: over number formats, and over sizes of hardware."""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from goldgate.targets.area import Area
from goldgate.targets.devices import DEVICES

from .page import write_page
from .tables import Report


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


def write_sizes(report: Report, plot: Path) -> None:
    """Write the plot of each size's time against its area, and the page beside it."""
    device = DEVICES[report["device"]]
    figure = Figure((6.5, 4), layout="constrained")
    axes = figure.subplots()
    for row in (row for row in report["sweep"] if "latency" in row):
        area = Area(row["lut"], row["ff"], row["dsp"], row["bram36"])
        point = max(device.shares(area).values()), row["latency_ms"]
        axes.plot(*point, "o", color="tab:blue" if row["fits"] else "tab:red")
        axes.annotate(row["name"], point, (5, 3), textcoords="offset points")
    axes.axvline(1, color="grey", linestyle="--")
    axes.set(xlabel=f"share of the {device.name}, by its fullest resource", yscale="log")
    axes.set(ylabel=f"ms at an assumed {device.clock_mhz} MHz")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.savefig(plot, dpi=150)
    write_page(report, {"Time against area": figure}, plot.parent)
