"""Accuracy on the RTL against fraction bits, for the minimal network with the flatten head."""

from pathlib import Path

import goldgate
from scripts.benchmarks import EXAMPLES, table


def main(data: Path | None) -> str:
    model, out = EXAMPLES / "mnist_minimal_flatten.onnx", "build/bench/stream_fractions"
    result = goldgate.sweep(model, EXAMPLES / "mnist_500.npz", engine="stream", out=out)
    assert result.bit_exact
    bits = [str(row["fraction_bits"]) for row in result.formats]
    scores = [f"{row['accuracy_rtl']:.1%}" for row in result.formats]
    return table(["Fraction bits", *bits], [["Accuracy on the RTL", *scores]])
