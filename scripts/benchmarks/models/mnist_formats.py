"""What the MNIST CNN loses from float to the RTL, on all 10,000 test images."""

from pathlib import Path

import goldgate
from goldgate.data import read_samples
from scripts.benchmarks import EXAMPLES, mnist, table

NEEDS_DATA = True
MODEL = EXAMPLES / "mnist_int8.onnx"


def main(data: Path) -> str:
    images, labels = mnist(data, "t10k")
    training, _ = mnist(data, "train")
    calibration, rows = read_samples(training, limit=1000).inputs, []
    for format in ("int8", "int16"):
        result = goldgate.run(
            MODEL, images, labels=labels, calibrate=calibration, format=format, engine="stream"
        )
        assert result.bit_exact
        before, after = result.accuracy["float"], result.accuracy["rtl"]
        loss = f"{100 * (before - after):.2f}"
        rows.append([format, result.samples, f"{before:.2%}", f"{after:.2%}", loss])
    return table(["Format", "Images", "Float", "RTL", "Points lost"], rows)
