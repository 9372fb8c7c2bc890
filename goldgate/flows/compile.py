"""`goldgate compile`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from goldgate import data
from goldgate.errors import InputError
from goldgate.report.result import Folder, Result, make_folder
from goldgate.tools.sources import stage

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
    """Write the engine's RTL with its file list, and what the engine needs for this model.

        goldgate.compile("digits.onnx", calibrate=images, tflite=True, out="digits")

    `tflite` adds the int8 graph as model.tflite.
    """
    prepared = prepare(model, inputs, **options)
    if prepared.calibrated_on_noise:
        raise InputError("this model's scales must come from real samples: give --calibrate")
    target = prepared.target
    program = target.engine.compile(target.graph, target.config)
    program = target.engine.for_board(program, target.codes)
    design = target.engine.design(target.config, program)
    files = dict(target.engine.board_files(program, target.codes))
    if tflite:
        from goldgate.models.tflite_export import export_tflite

        files["model.tflite"] = export_tflite(target.graph)
    folder = make_folder(out)
    assert folder
    if isinstance(model, str | Path) and Path(model).resolve() in [
        (folder / n).resolve() for n in files
    ]:
        raise InputError(f"{model} would be overwritten: change --out")
    files["hardware/files.f"] = "".join(
        f"{name}\n" for name in stage(design.files(), folder / "hardware")
    ).encode()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    report = {
        **prepared.describe(),
        "top": design.top,
        "top_parameters": dict(design.parameters),
        "out": folder,
        "files": sorted(files),
        "notes": prepared.notes,
    }
    return Result.of("compile", report, folder)
