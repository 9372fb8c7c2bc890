"""`goldgate compile`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from goldgate import data
from goldgate.bundle import folder as bundle_folder
from goldgate.bundle import manifest
from goldgate.bundle.model import Bundle
from goldgate.diagnose.blame import check_compiler
from goldgate.errors import CompilerError, InputError
from goldgate.report.result import Result
from goldgate.runs.output import Folder
from goldgate.targets.boards import DEFAULT_BOARD
from goldgate.targets.devices import device_named

from .faithfulness import add_faithfulness
from .prepare import Options, Prepared, prepare

if TYPE_CHECKING:
    from goldgate.runs.loading import ModelSource


def compile(
    model: ModelSource,
    inputs: data.Source | None = None,
    *,
    out: Folder,
    tflite: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Write a bundle: all that a board needs for this model. `run` takes it in the model's place.

        goldgate.compile("digits.onnx", calibrate=images, tflite=True, out="digits")

    The first few inputs, or else calibration samples, become its self-test. `tflite` adds the int8
    graph as model.tflite. If the result is not `faithful`, only the report is written, and not
    even that if `out` holds an earlier bundle, which stays as it is with its own report.
    """
    if inputs is None and options.get("calibrate") is not None and options.get("labels") is None:
        inputs = options["calibrate"]
    if device_named(options.get("device")) != DEFAULT_BOARD.device:
        raise InputError(
            f"a bundle is for the {DEFAULT_BOARD.name}'s {DEFAULT_BOARD.device.name}: leave out "
            "--device, and give the --param values that goldgate estimate chooses for yours"
        )
    sources = [model, inputs, *options.values()]
    output = bundle_folder.staging(out, sources, ["model.tflite"] * tflite)
    with output as folder:
        prepared = prepare(model, inputs, may_widen=not tflite, **options)
        if prepared.calibrated_on_noise:
            raise InputError("this model's scales must come from real samples: give --calibrate")
        target = prepared.target
        report = {
            **prepared.describe(),
            **target.fit(),
            "layers": target.layer_rows(target.estimate.layers),
            "out": folder,
            "files": [],
            "notes": [*prepared.notes],
        }
        add_faithfulness(report, prepared)
        if report["faithful"]:
            report |= _write_bundle(prepared, folder, tflite)
        elif (output.path / manifest.FILE).exists():
            output.cancelled = report["earlier_bundle_kept"] = True
        return Result.of("compile", report, folder)


def _write_bundle(prepared: Prepared, folder: Path, tflite: bool) -> dict[str, Any]:
    """Gives the report's entries on the bundle."""
    target, name = prepared.target, prepared.model.source.name
    scaling = prepared.options.get("mean"), prepared.options.get("std")
    bundle = Bundle.compile(
        name, target.graph, target.codes, target.engine, target.config, *scaling
    )
    rows = slice(2) if target.graph.states else [0, -1]  # a frame needs the one before it
    samples = [codes[rows] for codes in bundle.contents.samples]
    if fault := check_compiler(target.engine, target.config, target.graph, bundle.program, samples):
        raise CompilerError(
            f"the compiler is wrong: {fault.suspect}. No bundle was written. Please report it"
        )
    if prepared.forecast:
        bundle = replace(
            bundle, contents=replace(bundle.contents, forecast=prepared.forecast.frame)
        )
    files = bundle.files()
    if tflite:
        from goldgate.models.tflite.export import export_tflite

        files["model.tflite"] = export_tflite(target.graph)
    pixel_max = [spec.pixel_max for spec in prepared.loaded.specs]
    contents = replace(bundle.contents, pixel_max=pixel_max, trained=prepared.loaded.trained)
    bundle_folder.write(folder, contents.description(), files)
    return {
        "top": bundle.design.top,
        "top_parameters": dict(bundle.design.parameters),
        "files": sorted(files),
        "self_test_samples": len(bundle.contents.samples[0]),
    }
