"""How close int8 outputs are to float, beside ONNX Runtime's static quantizer."""

import contextlib
import io
import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from scripts.benchmarks import EXAMPLES, table
from scripts.benchmarks._imagenet import NETWORKS, SIDE, crops, pretrained
from tb.host.models.onnx_files import exported
from tb.host.models.peer import METHODS, side_by_side


def _cases(scratch: Path) -> Iterator[tuple[str, Path, Any, Any]]:
    digits = np.float32(np.load(EXAMPLES / "mnist_500.npz")["x"]).reshape(-1, 1, 28, 28) / 255
    for path in sorted(EXAMPLES.glob("mnist_*.onnx")):
        yield path.name, path, digits[:200], digits[200:]
    for name in NETWORKS:
        yield name, exported(pretrained(name), (3, SIDE, SIDE), scratch), crops(24, 0), crops(12, 1)


def main(data: Path | None) -> str:
    rows = []
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
        for name, path, calibration, samples in _cases(Path(scratch)):
            found = side_by_side(path, calibration, samples, Path(scratch))
            counts = f"{len(calibration)}, {len(samples)}"
            rows.append([f"`{name}`", counts, *(f"{ratio:.1f} dB" for ratio in found.values())])
    return table(["Model", "Calibrated on, measured on", "goldgate", *METHODS], rows)
