"""`goldgate sweep`."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING, Any, Unpack

from goldgate import data, defaults
from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.graph import Format
from goldgate.golden.noise import CLEAREST_DB
from goldgate.models import parse_format
from goldgate.models.model import WIDEST
from goldgate.report.result import Result
from goldgate.runs.loading import load
from goldgate.runs.option_rules import check_values, whole_number
from goldgate.runs.output import SWEEP_FILES, SWEEP_PLOT_FILE, Folder, output_folder

from .options import Options, check_options
from .run import run

if TYPE_CHECKING:
    from goldgate.runs.loading import ModelSource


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

    It takes a float model, and a class for each sample.
    """
    check_options(inputs, options, sim=sim, jobs=jobs, out=out)
    if options.get("format"):
        raise InputError("a sweep chooses the formats: give --fractions and --bits instead")
    formats = _formats(fractions, bits)
    _check_model_and_labels(model, inputs, options)
    options["min_snr"] = -CLEAREST_DB  # coarse formats are what it shows, and need no remedy
    with output_folder(out, SWEEP_FILES, [model, inputs, *options.values()]) as folder:
        rows, samples, blames = [], 0, []
        for format in formats:
            options["format"] = format.name
            try:
                report = run(model, inputs, sim=sim, jobs=jobs, **options).report
            except UnsupportedError as error:
                raise InputError(
                    f"in {format.name}, from --bits and --fractions, {error}"
                ) from None
            if report.get("task", "classes") != "classes":
                raise InputError("a sweep measures accuracy, but the labels are not classes")
            rows.append(_row(format, report))
            samples = max(samples, report["samples"])
            if report["bit_exact"] is False or "blame" in report:
                blames.append(report.get("blame", {"culprit": "rtl"}))
        summary = {"model": report["model"], "samples": samples}
        summary |= {"bit_exact": all(row["bit_exact"] for row in rows), "formats": rows}
        if blames:  # wrong RTL in any format decides the status
            summary["blame"] = max(blames, key=lambda blame: blame["culprit"] == "rtl")
        plot = folder and folder / SWEEP_PLOT_FILE
        result = Result.of("sweep", summary | {"plot": plot}, folder)
        if plot:
            from goldgate.report.sweep import write_sweep

            write_sweep(result.report, plot)
        return result


def _formats(fractions: Iterable[int], bits: int) -> list[Format]:
    check_values({"bits": bits}, bits=whole_number(2, WIDEST))
    counts = list(islice(fractions, WIDEST + 1)) if isinstance(fractions, Iterable) else []
    if not counts or not all(isinstance(n, Integral) and 0 <= n < bits for n in counts):
        raise InputError(
            f"--fractions must rise from 0 or more to below the {bits} bits of a word, as in 4:8 "
            "or, in Python, range(4, 9)"
        )
    return [parse_format(f"q{bits - 1 - count}.{count}") for count in counts]


def _check_model_and_labels(
    model: ModelSource, inputs: data.Source | None, options: Options
) -> None:
    first = None if inputs is None else load(model, inputs, options | {"limit": 1})
    if first is None or first.given is None or first.given.labels is None:
        raise InputError("a sweep measures accuracy: give --inputs, and --labels if they have none")
    if first.source.quantized:
        raise InputError(
            f"{first.source.name} is quantized already and keeps its scales: a sweep needs the "
            "float model"
        )


def _row(format: Format, report: dict[str, Any]) -> dict[str, Any]:
    accuracy = report.get("accuracy", {})
    return {
        "format": format.name,
        "fraction_bits": format.fraction_bits,
        "engine": report["engine"],
        "bit_exact": report["bit_exact"],
        "accuracy_rtl": accuracy.get("rtl"),
        "accuracy_float": accuracy.get("float"),
        "output_snr_db": report.get("quantization", {}).get("output_snr_db"),
    }
