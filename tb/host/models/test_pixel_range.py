"""8-bit pixels reach a model in the range that it was made for."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import goldgate
from goldgate.errors import InputError
from goldgate.flows.open_bundle import open_bundle
from goldgate.runs.loading import load

EXAMPLES = Path(__file__).parents[3] / "examples"
PIXELS = np.load(EXAMPLES / "mnist_500.npz")["x"][:8]


def behind(folder, *steps, weight_gain=1):
    """The example model, after operators that each take the constants that follow their name."""
    model = onnx.load(EXAMPLES / "mnist_minimal_flatten.onnx")
    graph, nodes = model.graph, []
    value = graph.input[0].name
    [first] = [node for node in graph.node if value in node.input]
    for number, (operator, *constants) in enumerate(steps):
        names = [f"step{number}_{place}" for place in range(len(constants))]
        arrays = (np.float32(c) if isinstance(c, int | float | list) else c for c in constants)
        graph.initializer.extend(map(numpy_helper.from_array, map(np.asarray, arrays), names))
        nodes.append(helper.make_node(operator, [value, *names], [value := f"step{number}"]))
    first.input[0] = value
    for node in reversed(nodes):
        graph.node.insert(0, node)
    [weights] = [each for each in graph.initializer if each.name == first.input[1]]
    scaled = numpy_helper.to_array(weights) * np.float32(weight_gain)
    weights.CopyFrom(numpy_helper.from_array(scaled, weights.name))
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def quantized(scale):
    return [(kind, scale, np.int8(-128)) for kind in ("QuantizeLinear", "DequantizeLinear")]


def white(model, **options):
    return load(model, PIXELS, options).samples[0].max()


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], 1),
        ([("Sub", 0.13), ("Div", 0.31)], 1),
        ([("Mul", 255), ("Sub", 120)], 1),
        (quantized(1 / 255), 1),
        ([("Div", 255)], 255),
        ([("Mul", 1 / 127.5), ("Sub", 1)], 255),
        ([("Sub", 33), ("Div", 78)], 255),
        ([("Sub", 120)], 255),
        ([("BatchNormalization", [1], [0], [33], [6000])], 255),
        ([*quantized(1.0), ("Div", 255)], 255),
        ([("Div", 255), *quantized(1 / 255)], 255),
    ],
    ids=str,
)
def test_the_first_operations_give_the_range(tmp_path, steps, expected):
    assert white(behind(tmp_path, *steps)) == expected


def test_a_division_in_the_weights_needs_the_option_or_float_samples(tmp_path):
    model = behind(tmp_path, weight_gain=1 / 255)
    with pytest.raises(InputError, match="--pixel-max 255"):
        white(model)
    assert white(model, pixel_max=255) == white(model, calibrate=PIXELS * 1.0) == 255
    assert white(model, pixel_max=1) == white(model, calibrate=PIXELS / 255) == 1


def test_a_mean_starts_from_0_to_1_unless_the_option_says_otherwise(tmp_path):
    model = behind(tmp_path, ("Div", 255))
    assert (white(model, mean=1), white(model, mean=1, pixel_max=255)) == (0, 254)


def test_a_bundle_keeps_the_range(tmp_path):
    goldgate.compile(behind(tmp_path, ("Div", 255)), PIXELS, format="int16", out=tmp_path / "b")
    [samples] = open_bundle(tmp_path / "b", PIXELS).given.inputs.values()
    assert np.array_equal(samples[:, 0], PIXELS)


@pytest.mark.parametrize("deviation", [0.3, 78])
def test_a_batch_norm_after_the_first_layer_shows_raw_pixels(tmp_path, deviation):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 13]>
    g (float[1,1,28,28] x) => (float[1,1,28,27] y) {
      c = Conv(x, w)  y = BatchNormalization(c, one, zero, zero, variance) }""")
    constants = {"w": [[[[1, 1]]]], "one": [1], "zero": [0], "variance": [deviation**2]}
    for name, values in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(np.float32(values), name))
    onnx.save(model, tmp_path / "model.onnx")
    if deviation < 1:
        assert white(tmp_path / "model.onnx") == 1
    else:
        with pytest.raises(InputError, match="--pixel-max 255"):
            white(tmp_path / "model.onnx")
