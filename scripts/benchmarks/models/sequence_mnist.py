"""Trains a GRU and a small vision transformer on MNIST, and runs the test digits on the array."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from examples.fitting import fit
from goldgate.data import read_samples
from goldgate.flows.run import run
from scripts.benchmarks import mnist, table
from tb.sequence_networks import last_step, vision_transformer

NEEDS_DATA = True
CALIBRATION_DIGITS = 512


def _digits(data: Path, split: str) -> tuple[np.ndarray, np.ndarray]:
    samples = read_samples(*mnist(data, split))
    (pixels,) = samples.inputs.values()
    return pixels / np.float32(255), np.asarray(samples.labels)


def main(data: Path) -> str:
    (training, answers), (test, labels) = _digits(data, "train"), _digits(data, "t10k")
    torch.manual_seed(0)
    networks = {
        "GRU 48, row by row": (last_step(nn.GRU(28, 48, batch_first=True), 10), (28, 28)),
        "Vision transformer, 17 tokens of 32": (vision_transformer(), (1, 28, 28)),
    }
    rows = []
    for name, (model, shape) in networks.items():
        images, digits = training.reshape(-1, *shape), test.reshape(-1, *shape)
        loss = nn.functional.cross_entropy
        fit(model, images, answers, loss=loss, epochs=2, batch_size=128, learning_rate=0.01)
        calibration = images[:CALIBRATION_DIGITS]
        with torch.no_grad():
            exact = model(torch.from_numpy(digits)).numpy()
        result = run(model, digits, calibrate=calibration)
        assert result.bit_exact, result.verdicts["rtl"]
        on_rtl = np.asarray(result.outputs)
        scores = (f"{np.mean(each.argmax(1) == labels):.2%}" for each in (exact, on_rtl))
        rows.append([name, *scores, round(result.cycles["interval"])])
    return table(["Network", "Float", "RTL", "Cycles a digit"], rows)
