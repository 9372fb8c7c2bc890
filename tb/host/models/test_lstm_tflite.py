"""A TFLite LSTM: TFLite Micro's own codes as a loop, and close to them on the LSTM engine."""

import numpy as np
import pytest

from goldgate.engines.lstm.engine import ENGINE
from goldgate.errors import UnsupportedError
from goldgate.flows.prepare import prepare
from goldgate.models import quantize, read_model
from goldgate.models.tflite import file as tflite_file
from goldgate.models.tflite.file import File, FileOperator, FileTensor
from tb.bench import rng
from tb.host.models.onnx_files import snr

STEPS, FEATURES, UNITS, CLASSES = 5, 3, 6, 4


def lstm_file(
    path, integer, time_major=False, peepholes=False, cell=2**-12, every_step=False, **options
):
    """As the Keras converter writes LSTM, Flatten and Dense."""
    file, generator = File(), rng()

    def tensor(shape, dtype, scale, zero_point=0, values=None, **fields):
        if values is not None:
            values = np.rint(values / scale).astype(dtype) if integer else values.astype("f4")
        kind = (dtype, [scale], [zero_point]) if integer else ("float32", [], [])
        file.tensors.append(FileTensor(f"t{len(file.tensors)}", shape, *kind, values, **fields))
        return len(file.tensors) - 1

    def weights(*shape):
        return tensor(shape, "int8", 1 / 127, values=generator.uniform(-1, 1, shape))

    def bias(size, input_scale):
        return tensor((size,), "int32", input_scale / 127, values=generator.uniform(-1, 1, size))

    sequence = (STEPS, 1) if time_major else (1, STEPS)
    x = tensor((*sequence, FEATURES), "int8", 1 / 100, -20)
    inputs = [x, *(weights(UNITS, size) for size in (FEATURES, UNITS) for _ in range(4))]
    inputs += [weights(UNITS) if peepholes else -1 for _ in range(3)]
    inputs += [*(bias(UNITS, 1 / 100) for _ in range(4)), -1, -1]
    inputs += [tensor((1, UNITS), "int8", 1 / 128, 3, is_variable=True)]
    inputs += [tensor((1, UNITS), "int16", cell, is_variable=True), -1, -1, -1, -1]
    hidden = tensor((*sequence, UNITS), "int8", 1 / 128, 3)
    scores = tensor((1, CLASSES), "int8", 1 / 25, 7)
    options = {"FusedActivationFunction": 4, "CellClip": 10.0, "TimeMajor": time_major, **options}
    kind, dense = "UNIDIRECTIONAL_SEQUENCE_LSTM", [weights(CLASSES, STEPS * UNITS)]
    file.operators = [
        FileOperator(kind, inputs, [hidden], options),
        FileOperator(
            "FULLY_CONNECTED",
            [hidden, *dense, bias(CLASSES, 1 / 128)],
            [scores],
        ),
    ]
    file.inputs, file.outputs = [x], [scores, hidden][: 1 + every_step]
    path.write_bytes(tflite_file.write(file))
    return path


def micro_outputs(path, x, time_major=False, count=1):
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
    interpreter, rows = runtime.Interpreter.from_file(str(path)), []
    for sample in x:
        interpreter.reset()
        interpreter.set_input(np.expand_dims(sample, int(time_major)), 0)
        interpreter.invoke()
        rows.append([interpreter.get_output(number).squeeze() for number in range(count)])
    return list(map(np.array, zip(*rows, strict=True)))


def codes(count):
    return rng().integers(-128, 128, (count, STEPS, FEATURES), np.int8)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"time_major": True},
        {"CellClip": 0.6},
        {"CellClip": 0.0, "cell": 2**-15},
        {"cell": 2**-9},
    ],
    ids=str,
)
def test_an_integer_lstm_is_identical_to_tflite_micro(options, tmp_path):
    path, x = lstm_file(tmp_path / "lstm.tflite", True, every_step=True, **options), codes(1500)
    found = quantize(read_model(path)).run_golden([x])
    expected = micro_outputs(path, x, options.get("time_major", False), 2)
    for got, wanted in zip(found, expected, strict=True):
        np.testing.assert_array_equal(got, wanted)
    assert np.ptp(found[1].astype(int)) > 90


def test_an_integer_lstm_runs_on_the_array_with_the_files_own_weights(tmp_path):
    path = lstm_file(tmp_path / "lstm.tflite", integer=True)
    target = prepare(path, codes(4)).target
    stored = tflite_file.read(path.read_bytes(), "").tensors[1].data
    assert target.engine.name == "array"
    assert np.array_equal(target.graph.layers[0].weights[:, 0, 0], stored)
    assert prepare(path, codes(4), engine="lstm").target.engine.name == "lstm"


@pytest.mark.parametrize("time_major", [False, True])
@pytest.mark.parametrize("integer", [False, True])
def test_on_the_lstm_engine_it_is_close_to_tflite_micro(integer, time_major, tmp_path):
    path = lstm_file(tmp_path / "lstm.tflite", integer, time_major)
    x = codes(20) if integer else codes(20).astype("f4") / 100
    (expected,) = micro_outputs(path, x, time_major)
    model = prepare(path, x, engine="lstm").model
    (found,) = model.run_golden([x])
    assert model.graph.inputs[0].shape == (STEPS, FEATURES)
    assert found.dtype == x.dtype
    assert np.abs(found - np.array(expected, float)).max() <= (2 if integer else 2e-3)
    assert np.ptp(found.astype(float)) > (50 if integer else 2)
    assert any("close to TFLite Micro, not identical" in note for note in model.notes)
    assert ENGINE.refusals(model.graph, ENGINE.configure()) == []


def test_a_float_lstm_is_clipped_as_a_loop(tmp_path):
    path = lstm_file(tmp_path / "lstm.tflite", integer=False, CellClip=0.5)
    x = codes(20).astype("f4") / 100
    (found,) = prepare(path, x).model.run_golden([x])
    assert snr(found, micro_outputs(path, x)[0]) > 30


def test_every_unsupported_feature_is_named(tmp_path):
    options = {"peepholes": True, "FusedActivationFunction": 1}
    with pytest.raises(UnsupportedError, match=r"peepholes, an activation other than tanh"):
        read_model(lstm_file(tmp_path / "lstm.tflite", integer=False, **options))
