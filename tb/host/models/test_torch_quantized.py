"""Modules that PyTorch has quantized, and model files that have to be converted first."""

import numpy as np
import onnx
import pytest
import torch
from torch import nn
from torch.ao import quantization

import goldgate
from goldgate.errors import InputError
from goldgate.models import read_model
from tb.host.flows.judging import judged
from tb.host.models.test_channel_scaling import normal

SAMPLES = normal(16, 1, 6, 6)

pytestmark = pytest.mark.filterwarnings("ignore")


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.sum = nn.Conv2d(4, 4, 3, padding=1), nn.quantized.FloatFunctional()

    def forward(self, x):
        return self.sum.add_relu(self.conv(x), x)


def assert_faithful(module):
    result = judged(module, SAMPLES)
    assert result.faithful and result.quantization["reference"] == "PyTorch"
    assert "integer graph matches PyTorch's export" in result.verdicts["import"]
    assert result.quantization["output_snr_db"] > 30


def test_eager_static_quantization():
    torch.manual_seed(0)
    layers = nn.Conv2d(1, 4, 3), nn.ReLU(), Residual(), nn.MaxPool2d(2), nn.ReLU6(), nn.Hardswish()
    head = nn.Dropout(), nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(16, 3)
    module = nn.Sequential(quantization.QuantStub(), *layers, *head, quantization.DeQuantStub())
    module.qconfig = quantization.get_default_qconfig("x86")
    module = quantization.prepare(quantization.fuse_modules(module.eval(), [["1", "2"]]))
    module(torch.tensor(SAMPLES))
    assert_faithful(quantization.convert(module))


def test_an_exported_program_with_the_operators_of_pt2e():
    import torch.ao.quantization.fx._decomposed  # registers the operators

    codes = torch.ops.quantized_decomposed

    def rounded(x, scale, zero_point):
        arguments = scale, zero_point, -128, 127, torch.int8
        return codes.dequantize_per_tensor(codes.quantize_per_tensor(x, *arguments), *arguments)

    class Converted(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("weights", torch.tensor((40 * normal(4, 1, 3, 3)).astype(np.int8)))

        def forward(self, x):
            weights = codes.dequantize_per_tensor(self.weights, 0.01, 0, -127, 127, torch.int8)
            return rounded(nn.functional.conv2d(rounded(x, 0.03, 3), weights).relu(), 0.02, -128)

    assert_faithful(torch.export.export(Converted(), (torch.zeros(1, 1, 6, 6),)).module())


def lines_for(path):
    with pytest.raises(InputError, match="convert it in Python") as error:
        goldgate.run(path)
    return "\n".join(line.strip() for line in str(error.value).splitlines()[1:])


@pytest.mark.parametrize(
    ("name", "given", "call"),
    [
        ("it's.keras", "it's.keras", "load_model"),
        ("net.weights.h5", "net.weights.h5", "load_weights"),
        ("frozen.pb", "frozen.pb", "from_frozen_graph"),
        ("net/saved_model.pb", "net", "from_saved_model"),
        ("net/saved_model.pb", "net/saved_model.pb", "from_saved_model"),
    ],
)
def test_a_tensorflow_file_gets_the_lines_that_convert_it(name, given, call, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(b"PK\x03\x04")
    lines = lines_for(tmp_path / given)
    assert f"{call}({str(tmp_path / name).removesuffix('/saved_model.pb')!r}" in lines
    compile(lines, "advice", "exec")


@pytest.mark.nightly
def test_the_lines_for_an_exported_program_convert_it(tmp_path):
    program = torch.export.export(nn.Linear(4, 2), (torch.zeros(1, 4),))
    torch.export.save(program, tmp_path / "net.pt2")
    exec(lines_for(tmp_path / "net.pt2"))
    assert onnx.load(tmp_path / "net.onnx") and read_model(tmp_path / "net.onnx").inputs
