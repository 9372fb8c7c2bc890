"""The figures of the page. Each function gives None if the report has nothing for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .tables import Report, problem_of

_WIDTH = 9.0
_MOST_LABELLED = 60
_MOST_MISREAD = 24
_NO_RED = ["tab:blue", "tab:orange", "tab:green", "tab:purple", "tab:grey"]  # red marks faults
_PLACE_IN_A_LAYER = {"compute": 1, "idle lanes": 2, "drain": 3}  # waiting for loads comes first


def literal(text: str) -> str:
    """A user's text, which Matplotlib would read as a formula between two dollar signs."""
    return text.replace("$", r"\$")


def timeline(report: Report) -> Figure | None:
    """One bar for each layer, split by what its cycles went to."""
    layers = [layer for layer in report["layers"] if layer.get("cycles")]
    if not layers:
        return None
    figure, axes = _by_layer(layers)
    splits = [layer.get("split") or {"cycles": layer["cycles"]} for layer in layers]
    ends = np.cumsum([0] + [layer["cycles"] for layer in layers])
    in_turn = ends[-1] <= 1.05 * (report["cycles"]["latency"] or ends[-1])
    left = ends[:-1] * in_turn
    parts = dict.fromkeys(part for split in splits for part in split)
    axes.set_prop_cycle(color=_NO_RED)
    for part in sorted(parts, key=lambda part: _PLACE_IN_A_LAYER.get(part, 0)):
        widths = [split.get(part, 0) for split in splits]
        axes.barh(range(len(layers)), widths, left=left, label=part)
        left = left + widths
    axes.set_xlabel("cycles, layer after layer" if in_turn else "cycles; the layers work at once")
    if len(parts) > 1:
        figure.legend(loc="outside right upper")
    return figure


def noise(report: Report) -> Figure | None:
    """Each layer's signal-to-noise ratio, if the report has any."""
    layers = [layer for layer in report["layers"] if layer.get("snr_db") is not None]
    if not layers:
        return None
    figure, axes = _by_layer(layers)
    colours = ["tab:red" if problem_of(layer, report) else "tab:blue" for layer in layers]
    axes.barh(range(len(layers)), [layer["snr_db"] for layer in layers], color=colours)
    axes.axvline(report["quantization"]["min_snr_db"], color="black", linestyle=":", label="floor")
    axes.legend(loc="lower right")
    axes.set_xlabel("signal to noise against float, dB")
    return figure


def confusion(report: Report) -> Figure | None:
    """The confusion matrix, if the report has one."""
    if "confusion" not in report:
        return None
    counts = np.array(report["confusion"])
    figure, axes = _figure(4.6, 5.0)
    axes.imshow(counts, cmap="Blues")
    axes.set(xlabel="the RTL's class", ylabel="label")
    if len(counts) <= 20:
        names = [
            literal(name[:12]) for name in report.get("classes") or map(str, range(len(counts)))
        ]
        axes.set_xticks(range(len(names)), names, rotation=90 * (max(map(len, names)) > 2))
        axes.set_yticks(range(len(names)), names)
        for row, column in np.argwhere(counts):
            colour = "white" if counts[row, column] > counts.max() / 2 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", c=colour, size=8)
    return figure


def misread(report: Report, images: NDArray[Any]) -> Figure | None:
    """`images` are the graph's first input, (samples, height, width, channels)."""
    cases = report.get("misread", [])[:_MOST_MISREAD]
    if not cases or min(images.shape[1:3]) < 2:
        return None
    columns, rows = 12, -(-len(cases) // 12)
    figure, axes = _figure(1.1 * rows)
    axes.set(xlim=(0, columns), ylim=(rows * 1.45, 0))
    axes.axis("off")
    for place, case in enumerate(cases):
        image = images[case["sample"]].astype(float)
        image = (image - image.min()) / (np.ptp(image) or 1)
        y, x = 1.45 * (place // columns), place % columns
        shown = image if image.shape[2] == 3 else image[..., 0]
        axes.imshow(shown, cmap="gray", extent=(x + 0.05, x + 0.95, y + 0.9, y))
        caption = f"#{case['sample']}\n{case['label']} as {case['read']}"
        axes.text(x + 0.5, y + 0.95, caption, ha="center", va="top", size=7)
    return figure


def difference_map(expected: NDArray[Any], actual: NDArray[Any]) -> Figure:
    """The size of the errors in one tensor, by position and by channel."""
    error = actual.astype(np.int64) - expected
    figure = Figure((_WIDTH, 3), layout="constrained")
    by_place, by_channel = figure.subplots(1, 2)
    image = by_place.imshow(np.abs(error).max(axis=2), cmap="Reds", vmin=0, aspect="auto")
    figure.colorbar(image, label="largest error")
    by_place.set(xlabel="column", ylabel="row")
    by_channel.bar(range(error.shape[2]), (error != 0).sum(axis=(0, 1)), color="tab:red")
    by_channel.set(xlabel="channel", ylabel="elements that differ")
    for axes in (by_place, by_channel):
        axes.locator_params(integer=True, min_n_ticks=1)
    return figure


def timing_diagram(rows: Mapping[str, Sequence[Any]], marked: int) -> Figure | None:
    """`rows` has each signal's value in each of `rows["cycle"]`."""
    signals = {name: values for name, values in rows.items() if name != "cycle"}
    if not signals:
        return None
    cycles = np.array([*rows["cycle"], rows["cycle"][-1] + 1])
    figure, axes = _figure(0.8 + 0.3 * len(signals), 12)
    axes.axvspan(marked, marked + 1, color="tab:red", alpha=0.2)
    for line, (name, values) in enumerate(signals.items()):
        if name.endswith(("valid", "ready", "last")):
            axes.stairs(
                [line + 0.3 - 0.6 * (v == 1) for v in values], cycles, baseline=None, color="k"
            )
            continue
        starts = [at for at, value in enumerate(values) if at == 0 or value != values[at - 1]]
        for start, end in zip(starts, [*starts[1:], len(values)], strict=True):
            axes.barh(line, end - start, 0.7, left=cycles[start], color="none", edgecolor="grey")
            digits = f"{values[start]:x}" if isinstance(values[start], int) else "x"
            text = (
                digits
                if end - start > 1
                else "\n".join(filter(None, (digits[-16:-8], digits[-8:])))
            )
            middle = cycles[start] + (end - start) / 2
            axes.text(
                middle, line, text[-17:], ha="center", va="center", size=6, family="monospace"
            )
    axes.set_yticks(range(len(signals)), list(signals), size=8)
    axes.set(xlabel="cycle", xlim=(cycles[0], cycles[-1]), ylim=(len(signals) - 0.5, -0.5))
    axes.ticklabel_format(axis="x", useOffset=False, style="plain")
    axes.locator_params(axis="x", integer=True)
    return figure


def _figure(height: float, width: float = _WIDTH) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots()


def _by_layer(layers: Sequence[Report]) -> tuple[Figure, Axes]:
    figure, axes = _figure(1.2 + 0.2 * min(len(layers), _MOST_LABELLED))
    if len(layers) <= _MOST_LABELLED:
        axes.set_yticks(
            range(len(layers)), [literal(layer["name"][-30:]) for layer in layers], size=8
        )
    axes.set_ylim(len(layers) - 0.4, -0.6)
    return figure, axes
