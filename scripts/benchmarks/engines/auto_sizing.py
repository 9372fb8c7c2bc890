"""`--target-ms` on ten models: synthesis must confirm the fit, and simulation the time."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

import goldgate
from goldgate.targets.devices import device_named
from scripts.benchmarks import EXAMPLES, table
from scripts.benchmarks.engines.lstm import LastStep

NEEDS_DATA = True
_SHORT_RUN_MS = 0.5  # Icarus ends such a run before Verilator has built its simulator


@dataclass(frozen=True)
class SizingCase:
    name: str
    model: Any
    inputs: Any
    device: str
    target_ms: float


def cases(data: Path) -> Iterator[SizingCase]:
    """The targets are loose, so that the designs are small and the whole takes minutes."""
    torch.manual_seed(0)
    tiny, digits = data / "mlperf-tiny", EXAMPLES / "mnist_500.npz"

    def noise(*shape: int) -> Any:
        return np.random.default_rng(0).normal(size=(16, *shape)).astype(np.float32)

    perceptron = nn.Sequential(nn.Linear(32, 24), nn.ReLU(), nn.Linear(24, 4))
    vibration = nn.Sequential(
        *(nn.Conv1d(3, 8, 5, stride=2), nn.ReLU(), nn.Conv1d(8, 8, 3), nn.ReLU()),
        *(nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(8, 3)),
    )
    reader = EXAMPLES / "mnist_minimal_average.onnx"
    encoder = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True).eval()
    yield SizingCase("Perceptron", perceptron, noise(32), "ecp5-25f", 0.01)
    yield SizingCase("1-D CNN", vibration, noise(3, 64), "kria-kv260", 0.02)
    yield SizingCase("Digit reader", reader, digits, "ecp5-45f", 0.1)
    yield SizingCase("Transformer layer", encoder, noise(8, 16), "ecp5-45f", 0.5)
    yield SizingCase("LSTM", LastStep(4, 16, 1, 2), noise(12, 4), "ecp5-85f", 0.05)
    yield SizingCase("MNIST CNN", EXAMPLES / "mnist_int8.onnx", digits, "ecp5-25f", 1)
    yield SizingCase("Keyword spotting", tiny / "kws_ref_model.tflite", None, "ecp5-45f", 1)
    yield SizingCase("Autoencoder", tiny / "ad01_int8.tflite", None, "artix-7-100t", 1)
    yield SizingCase("ResNet-8", tiny / "pretrainedResnet_quant.tflite", None, "zynq-7020", 10)
    yield SizingCase("Visual wake words", tiny / "vww_96_int8.tflite", None, "artix-7-35t", 5)


def row(case: SizingCase) -> list[object]:
    options: dict[str, Any] = {"device": case.device, "target_ms": case.target_ms, "limit": 1}
    options["calibrate"] = case.inputs
    sim = "icarus" if case.target_ms <= _SHORT_RUN_MS else "verilator"
    ran = goldgate.run(case.model, case.inputs, sim=sim, jobs=1, **options)
    built = goldgate.synth(case.model, case.inputs, **options)
    assert ran.bit_exact and ran.parameters == built.parameters, case.name
    device, values = device_named(case.device), ran.parameters
    size = f" {values['ROWS']} x {values['COLS']}" if "ROWS" in values else ""
    milliseconds = device.milliseconds(ran.cycles["latency"])
    areas = [
        " / ".join(f"{device.cells.count(key, area[key]):,}" for area in (ran.area, built.report))
        for key in ("lut", "dsp", "bram36")
    ]
    verdict = "yes" if built.fits and milliseconds <= case.target_ms else "NO"
    times = f"{case.target_ms:g}", f"{milliseconds:.3g}"
    print(f"{case.name}: {verdict}", file=sys.stderr)
    return [case.name, device.name, f"{ran.engine}{size}", *times, *areas, verdict]


def main(data: Path | None) -> str:
    assert data
    headings = ["Model", "Device", "Choice", "Target, ms", "Simulated, ms"]
    headings += ["LUTs", "Multipliers", "Block RAMs", "Fits and meets it"]
    return f"{table(headings, map(row, cases(data)))}\n\nAreas are estimated / synthesized."
