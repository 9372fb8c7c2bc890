"""A U-Net, a ConvNeXt block and a detector on the RTL, with default options."""

import numpy as np
import pytest
import torch

import goldgate
from tb.bench import SEED, SIM
from tb.host.models.onnx_files import snr
from tb.host.models.operators.networks import ConvNextBlock, UNet, scenes, settled, trained_detector

pytestmark = [
    pytest.mark.filterwarnings("ignore"),
    pytest.mark.skipif(SIM != "verilator", reason="whole networks take minutes in Icarus"),
]


def pictures(count, size, seed):
    """Smooth, as photographs are."""
    coarse = np.random.default_rng(seed).random((count, 3, size // 4, size // 4), np.float32)
    return torch.nn.functional.interpolate(torch.tensor(coarse), size, mode="bilinear").numpy()


def on_the_rtl(module, calibration, inputs):
    """The RTL's outputs and PyTorch's. No layer may be left to the host."""
    result = goldgate.run(settled(module, calibration), inputs, calibrate=calibration)
    assert result.bit_exact and result.exit_status == 0
    assert {layer["where"] for layer in result.report["layers"]} == {"rtl"}
    with torch.no_grad():
        return result.outputs, module(torch.tensor(inputs)).numpy()


@pytest.mark.parametrize("network", [UNet, ConvNextBlock])
def test_it_stays_20_db_from_float(network):
    assert snr(*on_the_rtl(network(), pictures(64, 32, SEED), pictures(4, 32, SEED + 1))) > 20


def test_a_detector_keeps_its_scores_beside_its_boxes():
    found, wanted = on_the_rtl(trained_detector(SEED), scenes(64, SEED)[0], scenes(8, SEED + 1)[0])
    assert wanted[:, 4:].max() > 0.5 and wanted[:, :4].max() > 50
    assert np.abs(found - wanted)[:, 4:].max() < 0.02
    assert snr(found[:, :4], wanted[:, :4]) > 25
