"""`goldgate sweep`."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any, Unpack

from goldgate import data, defaults
from goldgate.errors import InputError
from goldgate.golden.noise import CLEAREST_DB
from goldgate.models import parse_format
from goldgate.models.model import WIDEST
from goldgate.report.result import Result
from goldgate.runs.loading import read_inputs, trained_columns, with_size
from goldgate.runs.output import PAGE_FILES, Folder, output_folder

from .prepare import Options
from .run import run

if TYPE_CHECKING:
    from goldgate.runs.loading import ModelSource

PLOT_FILE = "sweep.png"


def sweep(
    model: ModelSource,
    inputs: data.Source | None = None,
    *,
    fractions: Iterable[int] = defaults.SWEEP_FRACTIONS,
    bits: int = defaults.SWEEP_BITS,
    sim: str = defaults.SIMULATOR,
    jobs: int | None = None,
    out: Folder | None = None,
    **options: Unpack[Options],
) -> Result:
    """Accuracy on the RTL in words of `bits` bits, for each number of fraction bits.

    goldgate.sweep("digits.onnx", images, labels=labels, engine="stream").formats
    """
    options["min_snr"] = -CLEAREST_DB  # coarse formats are what it shows, and need no remedy
    if options.pop("format", None):
        raise InputError("a sweep chooses the formats: give --fractions and --bits instead")
    counts = list(islice(fractions, WIDEST + 1))
    if not counts or min(counts) < 0 or max(counts) >= bits:
        raise InputError(f"--fractions must rise from 0 or more to below the {bits} bits of a word")
    formats = [parse_format(f"q{bits - 1 - count}.{count}") for count in counts]
    first = with_size(model, options) | {"limit": 1}
    if inputs is None or read_inputs(inputs, first, trained_columns(model)).labels is None:
        raise InputError("a sweep measures accuracy: give --inputs, and --labels if they have none")
    sources = [model, inputs, *options.values()]
    with output_folder(out, (*PAGE_FILES, PLOT_FILE), sources) as folder:
        rows: list[dict[str, Any]] = []
        samples, blames = 0, []
        for format in formats:
            options["format"] = format.name
            report = run(model, inputs, sim=sim, jobs=jobs, **options).report
            if report.get("task", "classes") != "classes":
                raise InputError("a sweep measures accuracy, but the labels are not classes")
            accuracy, samples = report.get("accuracy", {}), max(samples, report["samples"])
            if report["bit_exact"] is False or "blame" in report:
                blames.append(report.get("blame", {"culprit": "rtl"}))
            rows.append(
                {
                    "format": format.name,
                    "fraction_bits": format.fraction_bits,
                    "engine": report["engine"],
                    "bit_exact": report["bit_exact"],
                    "accuracy_rtl": accuracy.get("rtl"),
                    "accuracy_float": accuracy.get("float"),
                    "output_snr_db": report.get("quantization", {}).get("output_snr_db"),
                }
            )
        summary = {"model": report["model"], "samples": samples}
        summary |= {"bit_exact": all(row["bit_exact"] for row in rows), "formats": rows}
        if blames:  # wrong RTL in any format decides the status
            summary["blame"] = max(blames, key=lambda blame: blame["culprit"] == "rtl")
        result = Result.of("sweep", summary | {"plot": folder and folder / PLOT_FILE}, folder)
        if folder:
            from goldgate.report.sweep import write_sweep

            write_sweep(result.report, folder / PLOT_FILE)
        return result
