"""The streaming CNN's accuracy and cycles on all 10,000 MNIST test images."""

from pathlib import Path
from time import perf_counter

import goldgate
from goldgate.data import read_samples
from scripts.benchmarks import EXAMPLES, mnist, table

NEEDS_DATA = True
CASES = {
    "accurate": ("int8", "int8", "default"),
    "minimal, flatten": ("minimal_flatten", "q23.8", "default"),
    "minimal, flatten, `--config double`": ("minimal_flatten", "q23.8", "double"),
    "minimal, average": ("minimal_average", "q23.8", "default"),
}
CALIBRATION_IMAGES = 1000


def main(data: Path) -> str:
    images, labels = mnist(data, "t10k")
    training = read_samples(mnist(data, "train")[0], limit=CALIBRATION_IMAGES).inputs["x"]
    rows = []
    for name, (model, format, config) in CASES.items():
        began = perf_counter()
        result = goldgate.run(
            EXAMPLES / f"mnist_{model}.onnx",
            images,
            labels=labels,
            calibrate=training,
            engine="stream",
            format=format,
            config=config,
        )
        assert result.bit_exact, name
        scores = [f"{result.accuracy[kind]:.2%}" for kind in ("float", "rtl")]
        cycles = [result.cycles[kind] for kind in ("interval", "latency")]
        rows.append([name, format, *scores, *cycles, f"{perf_counter() - began:.0f}"])
    return table(["Network", "Format", "Float", "RTL", "Interval", "Latency", "Run, s"], rows)
