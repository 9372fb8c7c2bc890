"""Each training script of examples/ still makes the network that is shipped under its name."""

import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from goldgate.flows.prepare import prepare

EXAMPLES = Path(__file__).parents[2] / "examples"
DIGITS = EXAMPLES / "mnist_500.npz"


def weight_shapes(path):
    graph = prepare(path, DIGITS, limit=4).target.graph
    return [layer.weights.shape for layer in graph.layers if hasattr(layer, "weights")]


@pytest.mark.nightly
@pytest.mark.parametrize(
    ("command", "network", "parameters"),
    [
        ("train_accurate.py", "int8", 8778),
        ("train_minimal.py --head flatten", "minimal_flatten", 10_222),
        ("train_minimal.py --head average", "minimal_average", 142),
    ],
)
def test_script_makes_the_shipped_network(tmp_path, command, network, parameters):
    digits = np.load(DIGITS)
    for name, values in (("images-idx3", digits["x"][:64]), ("labels-idx1", digits["y"][:64])):
        header = struct.pack(f">HBB{values.ndim}I", 0, 8, values.ndim, *values.shape)
        for split in ("train", "t10k"):
            (tmp_path / f"{split}-{name}-ubyte").write_bytes(header + values.tobytes())
    script, *options = command.split()
    arguments = [EXAMPLES / script, tmp_path, "--out", tmp_path, *options]
    subprocess.run([sys.executable, *arguments], check=True)
    shapes = weight_shapes(EXAMPLES / f"mnist_{network}.onnx")
    assert weight_shapes(tmp_path / f"mnist_{network}.onnx") == shapes
    assert sum(np.prod(shape) + shape[0] for shape in shapes) == parameters
