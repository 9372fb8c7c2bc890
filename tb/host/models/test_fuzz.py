"""Mutated models and data give a result or a refusal: never a traceback, a crash or a hang."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from PIL import Image

from tb.bench import SEED, count
from tb.host.data.test_samples import PIXELS, save
from tb.host.models import onnx_files, tflite_files
from tb.host.models import test_lstm_import as lstms
from tb.host.models.test_lstm_tflite import lstm_file
from tb.host.models.test_onnx import CASES
from tb.host.models.tflite_cases import CONVERTED, FLOAT_ONLY, INT8_ONLY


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


def lstm_models(folder):
    for name in ("last step", "steps first", "bidirectional", "given state", "deep head"):
        example = torch.zeros(lstms.STEPS, lstms.STEPS, lstms.FEATURES)
        lstms.export(lstms.made(name), (example,), folder / f"{name}.onnx")
    lstm = lstms.made("last step").lstm
    lstms.onnx_lstm(folder / "reverse.onnx", lstm, layout=1, direction="reverse")
    lstm_file(folder / "int8.tflite", integer=True)
    lstm_file(folder / "float.tflite", integer=False, time_major=True)


def series_and_classes(folder):
    tables = {
        "series_dated": ("Plant 3\n\ntime;level", "2024-02-{day:02} 06:30:00;{n},25"),
        "series_counted": ("step,seconds,value", "{n},{n}0.5,-{rest}e-1"),
        "series_apart": ("date\ttime\tvalue", "{day}/03/2024\t12:00\t{rest}.5"),
        "classes_named": ("a,b,kind", '{n}.5,{rest},"kind {rest}"'),
        "classes_numbered": ("a;b;label", "{n},5;-{day};{rest}"),
    }
    for name, (head, row) in tables.items():
        rows = [row.format(n=n, day=n + 13, rest=n * n % 3) for n in range(12)]
        (folder / f"{name}.csv").write_text("\n".join([head, *rows, ""]))


@pytest.mark.parametrize(
    "write", [onnx_models, tflite_models, lstm_models, data_files, series_and_classes]
)
def test_mutated_files(write, tmp_path):
    write(tmp_path)
    copies = count(300, icarus=100, nightly=5000)
    command = [sys.executable, "-m", "tb.host.models.fuzz", tmp_path, str(SEED), str(copies)]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    faults = list((tmp_path / "faults").iterdir())
    assert (done.returncode, faults) == (0, []), done.stderr
    outcomes = json.loads(done.stdout.splitlines()[-1])
    assert outcomes["result"] + outcomes["refusal"] == copies
    assert min(outcomes.values()) > copies / 20
