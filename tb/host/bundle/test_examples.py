"""The example models at full size, from `goldgate compile` to each board's firmware and runner."""

from pathlib import Path

import numpy as np
import pytest

import goldgate
from goldgate import golden
from goldgate.bundle.model import Bundle
from tb.board.processor import Processor, serve
from tb.board.rig import BoardSession
from tb.firmware.building import for_host
from tb.host.bundle.test_runner import run

EXAMPLES = Path(__file__).parents[3] / "examples"
DIGITS = EXAMPLES / "mnist_500.npz"
READER = {"engine": "stream", "format": "q23.8", "params": {"PICTURES": 3, "DSP": 80}}


@pytest.mark.nightly
@pytest.mark.parametrize(
    ("model", "options"), [("mnist_int8", {}), ("mnist_minimal_flatten", READER)]
)
def test_real_digits(tmp_path, model, options):
    digits, count = np.load(DIGITS), 20
    np.save(tmp_path / "x.npy", digits["x"][:count])
    goldgate.compile(EXAMPLES / f"{model}.onnx", calibrate=DIGITS, out=tmp_path, **options)
    bundle = Bundle.read(tmp_path)
    with BoardSession(bundle.design, simulator="verilator") as board:
        assert serve((for_host(tmp_path), Processor(board))) == [(0, "")]
        lines = board.heard().decode().splitlines()
        print(*lines, sep="\n")
        assert run(tmp_path, board, "x.npy", "--loaded", cwd=tmp_path)[0] == 0
    assert [int(line.split()[1]) for line in lines[1:5]] == digits["y"][:4].tolist()
    graph = bundle.contents.graph
    codes = golden.encode(graph.inputs[0], digits["x"][:count] / np.float32(255))
    (port,) = graph.outputs
    expected = golden.decode(port, golden.run(graph, [codes])[port.tensor.name])
    assert np.array_equal(np.load(tmp_path / "outputs.npy"), expected)
