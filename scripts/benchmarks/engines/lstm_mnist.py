"""Trains an LSTM that reads MNIST row by row, and runs all 10,000 test digits on the RTL."""

from pathlib import Path

import numpy as np
import torch

from examples.fitting import fit
from goldgate.data import read_samples
from goldgate.flows.run import run
from scripts.benchmarks import mnist, table
from scripts.benchmarks.engines.lstm import LastStep

NEEDS_DATA = True
UNITS = 64


def main(data: Path) -> str:
    training = read_samples(*mnist(data, "train"))
    (pixels,) = training.inputs.values()
    torch.manual_seed(0)
    model = LastStep(28, UNITS, 1, 10)
    fit(
        model,
        pixels / np.float32(255),
        np.asarray(training.labels),
        loss=torch.nn.functional.cross_entropy,
        epochs=3,
        batch_size=128,
        learning_rate=0.02,
    )
    images, labels = mnist(data, "t10k")
    result = run(model, images, labels=labels)
    assert result.bit_exact, result.verdicts["rtl"]
    scores = (f"{result.accuracy[name]:.2%}" for name in ("float", "rtl"))
    row = [UNITS, result.samples, *scores, round(result.cycles["interval"])]
    return table(["Units", "Digits", "Float", "RTL", "Cycles a digit"], [row])
