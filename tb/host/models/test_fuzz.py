"""Mutated models and data give a result or a refusal: never a traceback, a crash or a hang."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from tb.bench import SEED, count
from tb.host.models import onnx_files, tflite_files
from tb.host.models.test_onnx import CASES
from tb.host.models.tflite_cases import CONVERTED, FLOAT_ONLY, INT8_ONLY
from tb.host.test_data_samples import PIXELS, save


def onnx_models(folder):
    for case in CASES:
        case(sketch := onnx_files.Sketch())
        sketch.save(folder).rename(folder / f"{case.__name__}.onnx")


def tflite_models(folder):
    for dtype, cases in (("int8", CONVERTED + INT8_ONLY), ("float32", CONVERTED + FLOAT_ONLY)):
        for case in cases:
            case(sketch := tflite_files.Sketch(dtype))
            (folder / f"{case.__name__}-{dtype}.tflite").write_bytes(sketch.content())


def data_files(folder):
    for kind in ("npy", "npz", "csv", "txt", "idx", "gz"):
        save(kind, folder)
    (folder / "sheet.csv").write_text('Title\n\nid;"a b";label\n1;0,5;cat\n2;-1,25e3;"dog"\n')
    for suffix in ("png", "jpg", "bmp", "gif", "tif", "pgm"):
        Image.fromarray(PIXELS[0]).save(folder / f"picture.{suffix}")


@pytest.mark.parametrize("write", [onnx_models, tflite_models, data_files])
def test_mutated_files(write, tmp_path):
    write(tmp_path)
    copies = count(300, icarus=100, nightly=5000)
    command = [sys.executable, "-m", "tb.host.models.fuzz", tmp_path, str(SEED), str(copies)]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    faults = list((tmp_path / "faults").iterdir())
    assert (done.returncode, faults) == (0, []), done.stderr
    outcomes = json.loads(done.stdout.splitlines()[-1])
    assert outcomes["result"] + outcomes["refusal"] == copies
