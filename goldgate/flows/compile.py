"""`goldgate compile`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from goldgate import data
from goldgate.errors import InputError
from goldgate.report.result import Result
from goldgate.runs.output import Folder
from goldgate.targets.boards import BOARDS, DEFAULT_BOARD, Board
from goldgate.targets.names import option_value

from .bundling import staged_bundle
from .options import Options, check_options, platform_of

if TYPE_CHECKING:
    from goldgate.runs.loading import ModelSource

_TFLITE_FILE = "model.tflite"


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
    check_options(inputs, options, out=out)
    platform = platform_of(options)
    if not isinstance(platform, Board) and platform != DEFAULT_BOARD.device:
        raise InputError(
            "a bundle is for a board, not a device: leave out --device, and give --board "
            f"({', '.join(map(option_value, BOARDS.values()))}) or the --param values that "
            "goldgate estimate chooses for yours"
        )
    extra_files = [_TFLITE_FILE] * tflite
    with staged_bundle(model, inputs, out, options, extra_files, may_widen=not tflite) as staged:
        if staged.report["faithful"]:
            bundle = staged.compile()
            files = bundle.files()
            if tflite:
                from goldgate.models.tflite.export import export_tflite

                files[_TFLITE_FILE] = export_tflite(bundle.contents.graph)
            staged.write(bundle.contents, files)
        return Result.of("compile", staged.report, staged.folder)
