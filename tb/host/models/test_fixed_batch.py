"""Models that were exported with a fixed batch above 1."""

import numpy as np
import pytest

from goldgate.errors import UnsupportedError
from tb.host.models import onnx_files, tflite_files
from tb.host.models.onnx_files import snr

BLAME = "it works across the model's fixed batch of 3.*export the model with a batch of 1"

ONNX_MIXERS = {
    "Softmax": lambda s, x: s.add("Softmax", x, axis=0),
    "LogSoftmax": lambda s, x: s.add("LogSoftmax", x, axis=0),
    "ArgMax": lambda s, x: s.add("ArgMax", x, axis=0),
    "ReduceMean": lambda s, x: s.add("Sub", x, s.add("ReduceMean", x, axes=[0])),
    "Transpose": lambda s, x: s.add("Tanh", s.add("Transpose", x)),
    "Tile": lambda s, x: s.add("Tile", x, [2, 1]),
    "Expand": lambda s, x: s.add("Expand", x, [2, 3, 3]),
    "Concat": lambda s, x: s.add("Concat", x, x, axis=0),
    "Slice": lambda s, x: s.add("Slice", x, [-1], [-9], [0], [-1]),
    "Gather": lambda s, x: s.add("Gather", x, [0, 2, 1], axis=0),
    "Pad": lambda s, x: s.add("Pad", x, [3, 0, 0, 0]),
    "MatMul": lambda s, x: s.add("MatMul", s.random(3, 3), x),
    "Add": lambda s, x: s.add("Add", x, s.random(3, 3)),
}


@pytest.mark.parametrize("kind", ONNX_MIXERS)
def test_an_onnx_operator_across_the_batch_blames_the_batch(kind, tmp_path):
    sketch = onnx_files.Sketch()
    ONNX_MIXERS[kind](sketch, sketch.add("Sigmoid", sketch.input(3, 3)))
    with pytest.raises(UnsupportedError, match=rf"\({kind}\): {BLAME}") as caught:
        onnx_files.load(sketch.save(tmp_path))
    assert len(caught.value.reasons) == 1


def test_a_batch_may_leave_the_first_axis_and_come_back(tmp_path):
    sketch = onnx_files.Sketch()
    matrix, columns = sketch.random(5, 4), sketch.add("Transpose", sketch.input(3, 4))
    sketch.add("Transpose", sketch.add("MatMul", matrix, columns))
    model = onnx_files.load(sketch.save(tmp_path))
    (samples,) = model.source.random_samples(4)
    assert snr(model.source.run_float([samples])[0], samples @ matrix.T) > 100


SQUARE = (3, 3)
TFLITE_MIXERS = {
    "TRANSPOSE": lambda s, x: s.add("TRANSPOSE", [x, s.integers([1, 0])], SQUARE),
    "GATHER": lambda s, x: s.add("GATHER", [x, s.integers([0, 0, 0])], SQUARE, Axis=0),
    "MEAN": lambda s, x: s.add("MEAN", [x, s.integers([0])], (3,), KeepDims=False),
    "ADD": lambda s, x: s.add("ADD", [x, s.constant(SQUARE)], SQUARE),
    "PAD": lambda s, x: s.add("PAD", [x, s.integers([[1, -1], [0, 0]])], SQUARE),
    "SOFTMAX": lambda s, x: s.add(
        "SOFTMAX",
        [s.add("MEAN", [x, s.integers([1])], (3,))],
        (3,),
        scale=(1 / 256, -128),
        Beta=1.0,
    ),
    "STRIDED_SLICE": lambda s, x: s.add(
        "STRIDED_SLICE",
        [x, *map(s.integers, ([0, 0], [0, 0], [-1, 1]))],
        SQUARE,
        BeginMask=3,
        EndMask=3,
    ),
}


@pytest.mark.parametrize("kind", TFLITE_MIXERS)
def test_a_tflite_operator_across_the_batch_blames_the_batch(kind, tmp_path):
    sketch = tflite_files.Sketch()
    TFLITE_MIXERS[kind](sketch, sketch.input(*SQUARE))
    with pytest.raises(UnsupportedError, match=rf"\({kind}\): {BLAME}"):
        tflite_files.load(tmp_path, sketch.content())


def test_no_samples_give_no_outputs(tmp_path):
    sketch = onnx_files.Sketch()
    sketch.add("Flatten", sketch.add("Conv", sketch.input(3, 2, 4, 4), sketch.random(5, 2, 3, 3)))
    model, none = onnx_files.load(sketch.save(tmp_path)), [np.empty((0, 2, 4, 4), np.float32)]
    assert model.source.run_float(none)[0].shape == model.run_golden(none)[0].shape == (0, 20)
