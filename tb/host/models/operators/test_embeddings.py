"""Gathers by an input's integers, from the readers to the array's program."""

import numpy as np
import onnx
import pytest
import torch
from torch import nn
from torch.nn import functional

import goldgate
from goldgate.errors import InputError, UnsupportedError
from goldgate.models import quantize, read_model
from goldgate.models.source_check import compare
from tb.host.models import onnx_files
from tb.host.models.onnx_files import snr
from tb.host.models.operators.checks import assert_compiles, check_module, check_sketch, normal
from tb.host.models.tflite_files import Sketch, load

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = 300


def ids(*shape, rows=ROWS):
    return np.random.default_rng(sum(shape)).integers(rows, size=(16, *shape))


class Embedded(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function
        self.words, self.kinds = nn.Embedding(ROWS, 20), nn.Embedding(ROWS, 3)
        self.head = nn.Linear(20, 4)

    def forward(self, *inputs):
        return self.function(self, *inputs)


MODELS = {
    "a sequence": lambda m, x: m.head(m.words(x)),
    "channels first": lambda m, x: functional.max_pool1d(m.words(x).transpose(1, 2), 2),
    "a table for each column": lambda m, x: torch.cat([m.words(x[:, 4]), m.kinds(x[:, 1])], 1),
    "reversed": lambda m, x: m.words(x.flip(1)[:, ::2]),
    "padding masked out": lambda m, x: (m.words(x) * (x != 0)[..., None]).sum(1),
    "one hot": lambda m, x: functional.one_hot(x[:, :2], ROWS).float(),
}


@pytest.mark.parametrize("format", ["int8", "16x8"])
@pytest.mark.parametrize("name", MODELS)
def test_embeddings(name, format):
    x = ids(6)
    x[::2, 3:] = 0
    check_module(Embedded(MODELS[name]), x, format=format)


def test_ids_beside_floats_and_a_mask():
    module = Embedded(lambda m, x, y, mask: m.head(m.words(x) + y) * mask[..., None])
    check_module(module, ids(6), normal(6, 20), (ids(6) > 99).astype(np.int64))


def test_a_computed_tensor_is_gathered_too(tmp_path):
    s = onnx_files.Sketch()
    table = s.add("Tanh", s.add("MatMul", s.input(1, 7, 4), s.random(4, 5)))
    s.add(
        "Gather", table, s.add("Squeeze", s.input(1, 3, dtype=onnx.TensorProto.INT64), [0]), axis=1
    )
    model = onnx_files.load(s.save(tmp_path))
    samples = model.source.random_samples(8)
    assert samples[1].max() == 6
    assert snr(model.run_golden(samples)[0], model.source.run_float(samples)[0]) > 28
    assert_compiles(model, samples)


def test_rows_and_masks_that_calibration_never_met_keep_their_values():
    module = Embedded(lambda m, x, mask: m.kinds(x) * (~mask)[..., None] + m.kinds(x))
    with torch.no_grad():
        module.kinds.weight[0] *= 0.01
    source = read_model(module, [(6,), (6,)], masks=[1])
    model = quantize(source, [np.zeros((16, 6), np.float32)] * 2, "int8")
    table, mask = model.graph.layers[0].inputs[0], model.graph.inputs[1].tensor
    assert 255 * table.scale > 0.99 * np.ptp(module.kinds.weight.detach().numpy())
    assert 255 * mask.scale > 0.99


@pytest.mark.parametrize("wrong", [ROWS, -1, 2.5])
def test_an_id_that_has_no_row_is_refused(wrong):
    x = ids(6).astype(type(wrong))
    x[5, 2] = wrong
    with pytest.raises(InputError, match=f"whole numbers from 0 to 299, but sample 5 .* {wrong}"):
        goldgate.estimate(Embedded(MODELS["a sequence"]), x)


def test_ids_go_through_a_bundle_and_are_never_taken_for_pixels(tmp_path):
    module, x = Embedded(MODELS["a sequence"]), ids(6, rows=256)
    goldgate.compile(module, x, out=tmp_path / "bundle")
    result = goldgate.run(tmp_path / "bundle", x[:3].astype(np.uint8))
    with torch.no_grad():
        assert result.bit_exact and snr(result.outputs, module(torch.tensor(x[:3]))) > 28


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda m, x: m.words(x) * x[..., None], "also holds indices"),
        (lambda m, x: m.words(x + x), "indices are computed"),
    ],
)
def test_arithmetic_on_ids_is_refused(function, cause):
    with pytest.raises(UnsupportedError, match=cause):
        read_model(Embedded(function), [(6,)])


def test_a_qdq_model_gathers_codes(tmp_path):
    s = onnx_files.Sketch()
    codes = s.rng.integers(256, size=(9, 4)).astype(np.uint8)
    rows = s.add("Gather", codes, s.input(1, 5, dtype=onnx.TensorProto.INT64))
    s.add("DequantizeLinear", rows, np.float32(0.1), np.uint8(100))
    model = onnx_files.load(s.save(tmp_path))
    (x,) = model.source.random_samples(4)
    np.testing.assert_allclose(model.run_golden([x])[0], (codes[x.astype(int)] - 100.0) * 0.1, 1e-6)


@pytest.mark.parametrize("kind", ["GATHER", "EMBEDDING_LOOKUP"])
def test_tflite_embeddings_equal_tflite_micro(kind, tmp_path):
    s = Sketch()
    x = s.reshape(s.input(1, 5, scale=None, dtype="int32"), 5, scale=None, dtype="int32")
    inputs = [s.constant((ROWS, 7)), x][:: 1 if kind == "GATHER" else -1]
    s.reshape(s.add(kind, inputs, (5, 7)), 1, 5, 7)
    check_sketch(s, tmp_path, [ids(5).astype(np.int32)])


def test_keras_casts_its_ids_and_wraps_negative_ones(tmp_path):
    s, whole = Sketch(), {"scale": None, "dtype": "int32"}
    x = s.add("CAST", [s.input(1, 5, dtype="float32")], (1, 5), **whole)
    negative = s.add("LESS", [x, s.integers(0)], (1, 5), scale=None, dtype="bool")
    wrapped = s.add("ADD", [x, s.integers(ROWS)], (1, 5), FusedActivationFunction=0, **whole)
    x = s.add("SELECT_V2", [negative, wrapped, x], (1, 5), **whole)
    table = s.constant((ROWS, 7))
    s.add("GATHER", [table, x], (1, 5, 7))
    model = load(tmp_path, s.content())
    x = ids(5)
    assert np.array_equal(model.run_golden([x.astype("f4")])[0], s.file.tensors[table].data[x])
    assert not compare(model.source, [x.astype("f4")], model.graph).difference


def test_indices_from_a_refused_operator_are_refused_too(tmp_path):
    s = onnx_files.Sketch()
    x = s.input(1, 5, dtype=onnx.TensorProto.INT64)
    s.add("Gather", s.random(9, 4), s.add("Add", x, s.add("Mod", x, [3])))
    with pytest.raises(UnsupportedError, match=r"(?s)mod0.*indices are computed"):
        read_model(s.save(tmp_path))
