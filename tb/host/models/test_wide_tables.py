"""In int16, a table is as clear as a ReLU, however wide the range of its input."""

import numpy as np
import pytest
import torch
from torch import nn

import goldgate
from goldgate.models import quantize, read_model
from tb.bench import SIM
from tb.host.models.onnx_files import snr

SAMPLES = 2 * np.random.default_rng(0).standard_normal((200, 16), np.float32)


def with_an_outlier(activation, gain):
    torch.manual_seed(0)
    module = nn.Sequential(nn.Linear(16, 32), activation(), nn.Linear(32, 4)).eval()
    module[0].weight.data[0] *= gain
    module[2].weight.data[:, 0] /= gain
    return module


def clarity(module):
    model = quantize(read_model(module, [(16,)]), [SAMPLES], "int16")
    return snr(model.run_golden([SAMPLES])[0], module(torch.tensor(SAMPLES)).detach())


@pytest.mark.parametrize("gain", [1, 10, 200])
def test_activations_that_bend_near_zero(gain):
    # A table rounds twice where a fused ReLU rounds once, and ReLU zeroes half of its noise.
    relu = clarity(with_an_outlier(nn.ReLU, gain))
    for activation in (nn.Hardswish, nn.SiLU, nn.GELU, nn.ELU, nn.Softplus, nn.Mish):
        assert clarity(with_an_outlier(activation, gain)) > relu - 9, activation


def test_the_array_runs_a_stretched_table():
    module = with_an_outlier(nn.Hardswish, 40)
    result = goldgate.run(module, SAMPLES[:8], format="int16", sim=SIM, jobs=1)
    assert sum(layer["kind"] == "Lookup" for layer in result.report["layers"]) == 2
    assert result.bit_exact
    assert snr(result.outputs, module(torch.tensor(SAMPLES[:8])).detach()) > 48
