"""A fault is planted in the import of each kind of model, and the verdict must catch it."""

import itertools
import os
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from onnxruntime.quantization import quantize_static
from torch import nn

import goldgate
from goldgate.errors import InputError
from goldgate.models import model_files, quantize, read_model
from goldgate.models.ops import conv
from goldgate.models.source_check import compare
from goldgate.models.tflite import interpreter
from tb.bench import SIM, count
from tb.host.flows.judging import judged
from tb.host.models import onnx_files, tflite_files
from tb.host.models.peer import Reader
from tb.host.models.test_lstm_tflite import FEATURES, STEPS, lstm_file
from tb.host.models.torch_networks import RandomNetwork

CODES = np.random.default_rng(0).integers(20, 60, (3, 4)).astype(np.int8)
WEIGHTS = CODES * np.float32(0.01)
SAMPLES = np.random.default_rng(1).uniform(0, 1, (12, 4)).astype(np.float32)
SAMPLES[3] = 6  # only this sample reaches the ReLU6's limit, and the import's own check misses it
FRAMEWORKS = {
    "torch": "PyTorch",
    "float ONNX": "ONNX Runtime",
    "QDQ": "ONNX Runtime",
    "float TFLite": "LiteRT",
    "int8 TFLite": "TFLite Micro",
}


def dense_with_relu6(kind, folder):
    """Each file has a name of its own, or an earlier test's import would be remembered."""
    if kind == "torch":
        dense = nn.Linear(4, 3, bias=False)
        dense.weight.data = torch.tensor(WEIGHTS)
        return nn.Sequential(dense, nn.ReLU6())
    if "TFLite" in kind:
        exact = kind.startswith("int8")
        if exact:
            pytest.importorskip("tflite_micro")
        sketch = tflite_files.Sketch("int8" if exact else "float32")
        weights = sketch.tensor((3, 4), (0.01, 0), data=CODES if exact else WEIGHTS)
        inputs = [sketch.input(1, 4), weights, -1]
        sketch.add("FULLY_CONNECTED", inputs, (1, 3), scale=(0.1, -100), fusedActivationFunction=3)
        path = folder / f"{folder.name}.tflite"
        path.write_bytes(sketch.content())
        return path
    sketch = onnx_files.Sketch()

    def rounded(x, scale):
        if kind == "QDQ":
            x = sketch.add("QuantizeLinear", x, scale, np.int8(0))
            x = sketch.add("DequantizeLinear", x, scale, np.int8(0))
        return x

    x = rounded(sketch.input(1, 4), 0.05)
    weights = sketch.add("DequantizeLinear", CODES, 0.01) if kind == "QDQ" else WEIGHTS
    rounded(sketch.add("Clip", sketch.add("Gemm", x, weights, transB=1), 0.0, 6.0), 0.1)
    return sketch.save(folder).rename(folder / f"{folder.name}.onnx")


@pytest.fixture
def plant(monkeypatch):
    """Makes the importers change each dense layer with a function."""

    def with_fault(change):
        def simplified(model, simplify=model_files.simplify):
            model = simplify(model)
            layers = (change(x) if isinstance(x, conv.FloatConv) else x for x in model.layers)
            return replace(model, layers=tuple(layers))

        monkeypatch.setattr(model_files, "simplify", simplified)

    return with_fault


@pytest.mark.parametrize("kind", FRAMEWORKS)
def test_a_right_import_is_compared_on_every_sample(kind, tmp_path):
    result = judged(dense_with_relu6(kind, tmp_path), SAMPLES)
    assert (result.faithful, result.exit_status) == (True, 0)
    assert result.checks["import"]["headline"] == f"Import matches {FRAMEWORKS[kind]}"
    assert "from 12 samples" in result.verdicts["import"]


@pytest.mark.parametrize("kind", FRAMEWORKS)
def test_a_fault_that_one_sample_shows_is_exact_but_not_faithful(kind, plant, tmp_path):
    plant(lambda layer: replace(layer, limits=(0, np.inf)))
    result = goldgate.run(dense_with_relu6(kind, tmp_path), SAMPLES, sim=SIM, jobs=1)
    assert (result.bit_exact, result.faithful, result.exit_status) == (True, False, 4)
    (blamed,) = (layer["name"] for layer in result.layers if layer["blamed"])
    assert f"first at {blamed}" in result.cause and "report the model" in result.remedy


@pytest.mark.parametrize("kind", FRAMEWORKS)
def test_weights_that_are_two_percent_off_are_caught(kind, plant, tmp_path):
    def heavier(layer):
        stored = layer.stored and replace(layer.stored, scales=layer.stored.scales * 1.02)
        return replace(layer, weights=layer.weights * 1.02, stored=stored)

    plant(heavier)
    model, samples = dense_with_relu6(kind, tmp_path), 3 * SAMPLES
    if kind == "int8 TFLite":
        assert "TFLite Micro first at fully_connected_0, by 1 step" in judged(model, samples).cause
    else:
        with pytest.raises(InputError, match="differs from"):
            judged(model, samples)


def test_a_qdq_layer_that_is_lowered_two_steps_off_is_caught(monkeypatch, tmp_path):
    def shifted(*arguments, right=conv.integer_conv, **options):
        return right(*arguments, **options | {"bias": options["bias"] + 400})

    monkeypatch.setattr(conv, "integer_conv", shifted)
    result = judged(dense_with_relu6("QDQ", tmp_path), SAMPLES)
    assert result.exit_status == 4 and "by 2 steps" in result.cause
    assert result.quantization["output_snr_db"] > 15


@pytest.mark.filterwarnings("ignore")
def test_the_bounds_hold_for_random_networks_that_onnx_runtime_quantized(tmp_path):
    compared, networks = 0, count(12, icarus=4, nightly=400)
    drawn = ((seed, RandomNetwork(seed).eval()) for seed in itertools.count())
    with_one_input = (each for each in drawn if len(each[1].shapes) == 1)
    for seed, network in itertools.islice(with_one_input, networks):
        path = tmp_path / "qdq.onnx"
        (shape,) = network.shapes
        samples = np.random.default_rng(seed).standard_normal((24, *shape), np.float32)
        try:
            plain = onnx_files.exported(network, shape, tmp_path, opset_version=17)
            quantize_static(plain, path, Reader(samples[:16]), per_channel=bool(seed % 2))
        except Exception:  # the exporter and that quantizer each refuse a few
            continue
        model = quantize(read_model(path), [samples])
        assert compare(model.source, [samples], model.graph).difference is None, seed
        compared += 1
    assert compared >= networks / 2


def test_litert_stands_in_for_tflite_micro_and_is_allowed_its_rounding(tmp_path):
    source = read_model(dense_with_relu6("int8 TFLite", tmp_path))
    graph, samples = quantize(source).graph, source.random_samples(3000)
    assert compare(source, samples, graph).largest_steps == 0
    agreement = compare(replace(source, framework=source.framework.fallback), samples, graph)
    assert (agreement.framework, agreement.largest_steps, agreement.layer) == ("LiteRT", 1, None)


@pytest.mark.parametrize(
    ("crashing", "headline"),
    [(["tflite_micro"], "matches LiteRT"), (["tflite_micro", "ai_edge_litert"], "not checked")],
)
def test_a_runtime_that_crashes_takes_nothing_with_it(crashing, headline, monkeypatch, tmp_path):
    model = dense_with_relu6("int8 TFLite", tmp_path)
    for package in crashing:
        (tmp_path / f"{package}.py").write_text("import os\nos.kill(os.getpid(), 9)\n")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))
    monkeypatch.setattr(interpreter, "_PROCESS", interpreter._InterpreterProcess())
    result = judged(model, SAMPLES)
    assert result.checks["import"]["headline"] == f"Import {headline}"
    assert result.exit_status == (4 if headline == "not checked" else 0)
    assert ("it crashed" in result.verdicts["import"]) == (len(crashing) == 2)


@pytest.mark.parametrize("integer", [False, True])
def test_a_tflite_lstm_starts_each_sample_afresh(integer, tmp_path):
    samples = np.random.default_rng(0).uniform(-1, 1, (9, STEPS, FEATURES)).astype(np.float32)
    result = judged(lstm_file(tmp_path / "lstm.tflite", integer), samples)
    assert result.faithful and result.quantization["reference"] in ("TFLite Micro", "LiteRT")
    assert result.quantization["output_snr_db"] > (25 if integer else 55)
