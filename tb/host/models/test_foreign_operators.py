"""ONNX with 16-bit codes, QLinear operators, QONNX, and scikit-learn's operators."""

import logging
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from onnxruntime import quantization
from torch import nn

import goldgate
from goldgate.errors import UnsupportedError
from goldgate.models import quantize, read_model
from tb.bench import SIM
from tb.host.flows.judging import judged
from tb.host.models.onnx_files import Sketch, exported, snr
from tb.host.models.peer import Reader, by_runtime
from tb.host.models.test_channel_scaling import normal

FILES = Path(__file__).with_name("files")
QONNX, ML = {"domain": "qonnx.custom_op.general"}, {"domain": "ai.onnx.ml"}
Type = quantization.QuantType

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


class Assorted(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Conv2d(3, 4, 3, padding=1), nn.Conv2d(4, 4, 1)
        self.dense, self.last = nn.Linear(8, 6), nn.Linear(6, 5, bias=False)

    def forward(self, x):
        x = self.first(x).relu()
        y = nn.functional.leaky_relu(self.second(x), 0.2)
        x = torch.cat([x + y, x * y.sigmoid()], 1)
        x = nn.functional.avg_pool2d(nn.functional.max_pool2d(x, 2), 2, 1)
        return self.last(self.dense(nn.functional.adaptive_avg_pool2d(x, 1).flatten(1))).softmax(1)


def golden_outputs(path, samples):
    return quantize(read_model(path), [samples]).run_golden([samples])


@pytest.mark.parametrize(
    ("form", "codes", "least_db"),
    [("QOperator", Type.QUInt8, 40), ("QDQ", Type.QUInt16, 70), ("QDQ", Type.QInt16, 70)],
)
def test_what_the_quantizer_of_onnx_runtime_writes(form, codes, least_db, tmp_path, caplog):
    torch.manual_seed(0)
    caplog.set_level(logging.ERROR)
    samples, path = normal(16, 3, 6, 6), tmp_path / "quantized.onnx"
    quantization.quantize_static(
        exported(Assorted(), (3, 6, 6), tmp_path, opset_version=17),
        path,
        Reader(samples),
        quant_format=quantization.QuantFormat[form],
        activation_type=codes,
        per_channel=True,
        reduce_range=True,  # or some processors' kernels saturate their sums
    )
    result = goldgate.run(path, samples[:4], sim=SIM, jobs=1)
    assert (result.exit_status, result.config) == (0, "default")
    assert result.format == ("int8" if form == "QOperator" else "16x8")
    assert snr(result.outputs, by_runtime(path, samples[:4])) > least_db


@pytest.mark.parametrize("bits", [2, 3, 8, 12])
@pytest.mark.parametrize(("signed", "narrow"), [(1, 0), (1, 1), (0, 0), (0, 1)])
def test_qonnx_rounds_and_clips_as_it_specifies(bits, signed, narrow, tmp_path):
    def quant(values, scale, low, high):
        return np.rint(np.clip(values / scale, low, high)) * scale

    s, step = Sketch(11), np.float32(3.1 / 2**bits)
    weights, steps = s.random(3, 5).astype("f4"), np.float32([[0.3], [0.5], [0.7]])
    x = s.add("Quant", s.input(1, 5), step, 0.0, float(bits), signed=signed, narrow=narrow, **QONNX)
    w = s.add("Quant", weights, steps, 0.0, 2.0, signed=1, narrow=1, **QONNX)
    y = s.add("Gemm", x, w, transB=1)
    s.add("Quant", y, 0.013, 0.0, 8.0, signed=1, narrow=0, rounding_mode="ROUND", **QONNX)
    samples = normal(64, 5)
    ends = (narrow - 2 ** (bits - 1), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1 - narrow)
    sums = quant(samples, step, *ends).astype(float) @ quant(weights, steps, -1, 1).T
    (found,) = golden_outputs(s.save(tmp_path), samples)
    assert np.mean(np.abs(found - quant(sums, 0.013, -128, 127)) > 1e-5) < 0.02


@pytest.mark.parametrize(
    ("inputs", "options", "reason"),
    [
        ((0.1, 0.0, 1.0), {}, "needs 2 bits"),
        ((0.1, 0.0, 4.0), {"rounding_mode": "FLOOR"}, "nearest even"),
        (([0.1, 0.2], 0.0, 4.0), {}, "a scale for each channel"),
        ((0.1, 0.0, [4.0, 4.0]), {}, "malformed"),
    ],
)
def test_a_qonnx_activation_that_no_codes_hold_is_refused(inputs, options, reason, tmp_path):
    s = Sketch()
    s.add("Quant", s.input(1, 2), *inputs, **options, **QONNX)
    with pytest.raises(UnsupportedError, match=rf"quant0 \(Quant\): .*{reason}"):
        read_model(s.save(tmp_path))


@pytest.mark.parametrize("form", ["qcdq", "qonnx"])
def test_four_bits_from_brevitas_round_as_in_onnx_runtime(form):
    samples = normal(32, 1, 28, 28)
    (found,) = golden_outputs(FILES / f"brevitas_{form}_w4a4.onnx", samples)
    assert snr(found, by_runtime(FILES / "brevitas_qcdq_w4a4.onnx", samples)) > 35


def by_runtime_in_one_batch(path, samples):
    return onnxruntime.InferenceSession(path).run(None, {"x0": samples})


@pytest.mark.parametrize(
    ("rows", "labels", "transform"),
    [(3, [0, 1, 2], "NONE"), (3, [7, 3, 5], "SOFTMAX"), (1, [-1, 1], "LOGISTIC")],
)
def test_a_linear_classifier_after_a_scaler(rows, labels, transform, tmp_path):
    s = Sketch()
    x = s.add("Scaler", s.input(None, 4), offset=[1.0, 0, 0, -2], scale=[0.5, 1, 2, 1], **ML)
    weights = {"coefficients": s.random(4 * rows).tolist(), "intercepts": s.random(rows).tolist()}
    options = {"classlabels_ints": labels, "post_transform": transform, **weights, **ML}
    path = s.save(tmp_path, *s.add("LinearClassifier", x, outputs=2, **options))
    samples = normal(200, 4)
    found, wanted = golden_outputs(path, samples), by_runtime_in_one_batch(path, samples)
    assert np.mean(found[0] == wanted[0]) > 0.97 and snr(found[1], wanted[1]) > 30
    assert read_model(path).run_float([samples])[0].tolist() == wanted[0].tolist()


def test_a_logistic_regression_with_words_for_classes_and_a_dictionary(tmp_path):
    s, words = Sketch(), {"classlabels_strings": ["no", "yes"], **ML}
    weights = {"coefficients": [-1.0, 0.5, 1.0, -0.5], "intercepts": [0.2, -0.2]}
    label, scores = s.add(
        "LinearClassifier",
        s.input(None, 2),
        outputs=2,
        post_transform="LOGISTIC",
        **weights,
        **words,
    )
    shares = s.add("ZipMap", s.add("Normalizer", scores, norm="L1", **ML), **words)
    path, samples = s.save(tmp_path, label, shares), normal(64, 2)
    model = quantize(read_model(path), [samples])
    assert "0 for 'no', 1 for 'yes'" in " ".join(model.notes)
    wanted = [[row["no"], row["yes"]] for row in by_runtime_in_one_batch(path, samples)[1]]
    assert snr(model.run_golden([samples])[1], wanted) > 35 and judged(path, samples).faithful


def test_a_linear_regression_on_some_columns(tmp_path):
    s = Sketch()
    x = s.add("ArrayFeatureExtractor", s.input(None, 5), np.int64([4, 0, 2]), **ML)
    weights = {"coefficients": s.random(6).tolist(), "intercepts": [100.0, -1.0]}
    s.add("LinearRegressor", x, targets=2, **weights, **ML)
    path, samples = s.save(tmp_path), normal(64, 5)
    (found,), (wanted,) = golden_outputs(path, samples), by_runtime_in_one_batch(path, samples)
    assert snr(found - [100, -1], wanted - [100, -1]) > 30
