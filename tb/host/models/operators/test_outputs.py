"""`--outputs` ends a model early, and a refusal says where it could."""

import numpy as np
import pytest
import torch
from torch import nn

import goldgate
from goldgate.cli import main
from goldgate.errors import InputError, UnsupportedError
from goldgate.flows.prepare import prepare
from goldgate.models import quantize, read_model
from scripts.generate_operators import Apply
from tb.host.models import onnx_files, tflite_files
from tb.host.models.operators.checks import normal

pytestmark = pytest.mark.filterwarnings("ignore")


def shapes_of(model, *inputs, **options):
    return [port.shape for port in prepare(model, *inputs or [None], **options).model.graph.outputs]


def offered(model, *inputs, **options):
    with pytest.raises(UnsupportedError) as refused:
        goldgate.estimate(model, *inputs, **options)
    return refused.value


@pytest.mark.parametrize("tail", [{}, {"domain": "com.example"}], ids=["standard", "custom"])
def test_an_onnx_refusal_offers_a_cut_that_runs(tail, tmp_path):
    s = onnx_files.Sketch()
    x = s.add("Relu", s.add("Conv", s.input(1, 2, 5, 5), s.random(3, 2, 3, 3)))
    side, kept = s.add("Tanh", x), s.add("GlobalMaxPool", x)
    path = s.save(tmp_path, s.add("Add", s.add("Hardmax", x, **tail), side), kept)
    refusal = offered(path)
    assert refusal.cut == [x, side, kept]
    assert str(refusal).endswith(f"give --outputs {x},{side},{kept}")
    assert shapes_of(path, outputs=refusal.cut) == [(3, 3, 3)] * 2 + [(3, 1, 1)]


def test_no_cut_is_offered_where_nothing_would_be_left(tmp_path):
    s = onnx_files.Sketch()
    s.add("Relu", s.add("Hardmax", s.input(1, 4)))
    assert "--outputs" not in str(offered(s.save(tmp_path)))


def test_a_tflite_refusal_offers_a_cut_that_is_still_compared_with_tflite_micro(tmp_path):
    s = tflite_files.Sketch()
    x = s.conv(s.conv(s.input(1, 4, 4, 3)), 5)
    s.add("UNIQUE", [x], (80,), (80,))
    (path := tmp_path / "model.tflite").write_bytes(s.content())
    assert offered(path).cut == ["conv_2d_1"]
    for name in ("conv_2d_1", s.file.tensors[x].name):
        model = quantize(source := read_model(path, outputs=[name]))
        samples = source.random_samples(2)
        (wanted,) = source.framework.run(samples).outputs
        assert source.framework.name == "TFLite Micro"
        assert np.array_equal(model.run_golden(samples)[0].reshape(2, -1), wanted)


def test_an_engines_refusal_offers_a_cut_too():
    model = nn.Sequential(nn.Conv2d(2, 3, 3), nn.ReLU(), nn.ConvTranspose2d(3, 2, 2, 2))
    refusal = offered(model, normal(2, 6, 6), engine="stream")
    assert shapes_of(model, normal(2, 6, 6), engine="stream", outputs=refusal.cut) == [(3, 4, 4)]


def test_a_module_ends_at_its_submodules_whatever_follows():
    tail = Apply(lambda x: torch.linalg.eigvals(x).real)  # which has no ONNX form
    model = nn.Sequential(nn.Conv2d(2, 3, 3), nn.ReLU(inplace=True), nn.MaxPool2d(2), tail)
    x = normal(2, 6, 6)
    source = read_model(model, [x.shape[1:]], outputs=["2", "0"])
    pooled, before_the_relu = source.run_float([x])
    with torch.no_grad():
        np.testing.assert_allclose(pooled, model[:3](torch.tensor(x)), atol=1e-5)
    assert before_the_relu.min() < 0 and model.training
    assert quantize(source, [x]).agreement.framework == "PyTorch"


def test_the_command_takes_layers_by_name_and_suggests_one(tmp_path, capsys):
    s = onnx_files.Sketch()
    s.add("Hardmax", s.add("Tanh", s.add("MatMul", s.input(1, 4), s.random(4, 3))))
    command = ["estimate", str(s.save(tmp_path)), "--out", str(tmp_path / "out"), "--outputs"]
    assert main([*command, "matmul0, tanh1"]) == 0
    assert main([*command, "tanh2"]) == 2
    assert "did you mean tanh1" in capsys.readouterr().err
    with pytest.raises(InputError, match="one or more names"):
        goldgate.estimate(s.save(tmp_path), outputs="a,,b")
