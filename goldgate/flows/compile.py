"""`goldgate compile`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from goldgate import data
from goldgate.bundle import folder as bundle_folder
from goldgate.bundle.model import Bundle
from goldgate.errors import InputError
from goldgate.report.result import Result
from goldgate.runs.output import Folder

from .prepare import Options, prepare

if TYPE_CHECKING:
    from .prepare import ModelSource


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
    graph as model.tflite.
    """
    if inputs is None and options.get("calibrate") is not None and options.get("labels") is None:
        inputs = options["calibrate"]
    sources = [model, inputs, *options.values()]
    with bundle_folder.staging(out, sources, ["model.tflite"] * tflite) as folder:
        prepared = prepare(model, inputs, **options)
        if prepared.calibrated_on_noise:
            raise InputError("this model's scales must come from real samples: give --calibrate")
        target, name = prepared.target, prepared.model.source.name
        scaling = options.get("mean"), options.get("std")
        bundle = Bundle.compile(
            name, target.graph, target.codes, target.engine, target.config, *scaling
        )
        files = bundle.files()
        if tflite:
            from goldgate.models.tflite.export import export_tflite

            files["model.tflite"] = export_tflite(target.graph)
        bundle_folder.write(folder, bundle.contents.description(), files)
        report = {
            **prepared.describe(),
            "top": bundle.design.top,
            "top_parameters": dict(bundle.design.parameters),
            "out": folder,
            "files": sorted(files),
            "self_test_samples": len(bundle.contents.samples[0]),
            "notes": prepared.notes,
        }
        return Result.of("compile", report, folder)
