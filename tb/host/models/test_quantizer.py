"""The quantizer's scales, its report, and PyTorch modules through the Python API."""

from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from torch import nn

from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.graph import INT16, Format
from goldgate.golden.ops.convolution import Conv
from goldgate.models import assess, parse_format, quantize, read_model
from goldgate.models.quantization import quantizer
from goldgate.models.quantization.weight_rounding import WeightRounding
from tb.host.models.onnx_files import kinds, load, snr
from tb.host.models.oracle import assert_export_matches
from tb.host.models.peer import side_by_side

EXAMPLES = Path(__file__).parents[3] / "examples"


class Wrapped(nn.Module):
    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, *inputs):
        return self.function(*self.parts, *inputs)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def small_cnn():
    body = nn.Conv2d(1, 8, 3), nn.MaxPool2d(2), nn.ReLU(), nn.Conv2d(8, 8, 3), nn.SiLU()
    return nn.Sequential(*body, nn.Flatten(), nn.Linear(72, 10))


def clarity(model, samples):
    return snr(model.run_golden(samples)[0], model.source.run_float(samples)[0])


def test_formats_are_parsed_or_refused():
    assert [parse_format(text) for text in ("INT16", "Q23.8")] == [INT16, Format(32, 8)]
    for text in ("int4", "q8", "q24.8", "q0.0", "q-1.8", ""):
        with pytest.raises(InputError):
            parse_format(text)


@pytest.mark.parametrize(
    ("format", "least"), [("int8", 30), ("int16", 68), ("q3.12", 55), ("q2.6", 20)]
)
def test_each_format_is_as_clear_as_its_width(format, least):
    model = load(small_cnn(), [(1, 12, 12)], format)
    assert kinds(model) == ["Conv", "MaxPool", "Conv", "Lookup", "Conv"]
    assert clarity(model, model.source.random_samples(64)) > least
    convs = [layer for layer in model.graph.layers if isinstance(layer, Conv)]
    if format == "int8":
        assert all((abs(x.weights.astype(int)).max((1, 2, 3)) >= 125).all() for x in convs)
        assert all(x.weights.min() >= -127 for x in convs)
        assert convs[0].output.zero_point == -128  # the ReLU went before the pool
    else:
        assert {layer.output.zero_point for layer in model.graph.layers} == {0}
        assert len(model.graph.layers[3].knots) == 513
    if format.startswith("q"):
        assert {int(m) for layer in convs for m in layer.rescale.multiplier} == {1 << 30}


def test_pixels_keep_their_256_levels():
    source = read_model(small_cnn(), [(12, 12)])
    pixels = np.random.default_rng(0).integers(256, size=(20, 1, 12, 12))
    model = quantize(source, [np.float32(pixels / 255)])
    assert np.array_equal(model.encode([np.float32(pixels / 255)])[0].ravel(), pixels.ravel() - 128)


def test_fixed_point_needs_no_samples_and_never_clips_a_weight():
    dense = nn.Linear(2, 1)
    dense.weight.data[:] = torch.tensor([9.0, 1.0])
    source = read_model(dense, [(2,)])
    assert quantize(source, None, "q4.3").graph.layers[0].weights.ravel().tolist() == [72, 8]
    with pytest.raises(UnsupportedError, match=r"weight of 9 does not fit q3\.4; use q4\.4"):
        quantize(source, None, "q3.4")
    with pytest.raises(InputError, match="--calibrate"):
        quantize(source)


def test_a_layer_whose_sums_can_overflow_is_refused():
    dense = nn.Linear(64, 1)
    dense.weight.data.fill_(9)
    with pytest.raises(UnsupportedError, match="accumulators have 64"):
        quantize(read_model(dense, [(64,)]), None, "q4.27")


def test_a_table_is_refused_in_a_wide_format():
    with pytest.raises(UnsupportedError, match=r"sigmoid\+multiply needs a table"):
        load(small_cnn(), [(1, 12, 12)], "q23.8")


def digits():
    return np.float32(np.load(EXAMPLES / "mnist_500.npz")["x"]).reshape(-1, 1, 28, 28) / 255


def test_bias_correction_removes_the_error_of_a_plain_background(monkeypatch):
    source = read_model(EXAMPLES / "mnist_minimal_average.onnx")
    known, fresh = [digits()[:100]], [digits()[100:]]
    corrected = quantize(source, known)
    assert "biases corrected" in corrected.notes[-1]
    monkeypatch.setattr(quantizer, "_FEWEST_FOR_CORRECTION", 1000)
    assert clarity(corrected, fresh) > clarity(quantize(source, known), fresh) + 3


@pytest.mark.parametrize("groups", [1, 2, 40])
def test_rounding_errors_of_weights_cancel_on_smooth_inputs(groups):
    conv = nn.Conv2d(40, 80, 3, groups=groups)
    conv.weight.data[:, 0, 0, 1] = 0
    (layer,) = read_model(conv, [(40, 6, 6)]).float_graph.layers
    rng = np.random.default_rng(0)
    images = np.float32(rng.normal(0, 1, (300, 1, 1, 1)) + rng.normal(0, 0.05, (300, 6, 6, 40)))
    rounding = WeightRounding(layer, len(images))
    rounding.observe(images)
    steps = abs(layer.weights).max((1, 2, 3), keepdims=True) / 127
    ours, nearest = rounding.weights() / steps, np.rint(layer.weights / steps)
    assert abs(ours - np.rint(ours)).max() < 1e-3 and abs(ours).max() < 127.5
    assert not ours[:, 0, 1, 0].any()
    drift = [(codes - layer.weights / steps).sum((1, 2, 3)).std() for codes in (ours, nearest)]
    assert drift[0] < drift[1] / 2


@pytest.mark.parametrize("name", ["mnist_int8", "mnist_minimal_average"])
def test_int8_is_as_close_to_float_as_onnx_runtimes(name, tmp_path):
    found = side_by_side(EXAMPLES / f"{name}.onnx", digits()[:100], digits()[100:], tmp_path)
    assert max(found, key=found.get) == "goldgate", found


def test_a_trained_classifiers_log_probabilities_are_not_cut_off(tmp_path):
    classifier = onnx.load(EXAMPLES / "mnist_int8.onnx")
    (output,) = classifier.graph.output
    classifier.graph.node.append(onnx.helper.make_node("LogSoftmax", [output.name], ["logs"]))
    output.name = "logs"
    onnx.save(classifier, path := tmp_path / "classifier.onnx")
    model = quantize(read_model(path), [digits()[:100]])
    samples = [digits()[100:120]]
    (found,), (wanted,) = model.run_golden(samples), model.source.run_float(samples)
    assert wanted.min() < -40 and snr(found, wanted) > 38
    assert_export_matches(model.graph, samples)


def test_rare_large_values_are_clipped_where_that_helps():
    module = nn.Sequential(Wrapped(lambda x: x * x * x), nn.Conv2d(4, 16, 1))
    model = load(module, [(4, 64, 64)])
    samples = model.source.random_samples(32, seed=5)
    cubes = model.graph.layers[0].output
    assert "searched" in model.notes[-1]
    assert 255 * cubes.scale < np.ptp(samples[0] ** 3) * 0.999


def test_a_table_input_spends_its_codes_where_the_function_changes():
    dense = nn.Linear(4, 32)
    dense.weight.data *= 40
    model = load(nn.Sequential(dense, nn.Tanh()), [(4,)])
    assert 255 * model.graph.layers[0].output.scale < 10
    assert assess(model, model.source.random_samples(32)).layers[1].saturated == 0


def test_a_concat_does_not_coarsen_a_small_tensor_that_others_read():
    model = load(
        Wrapped(lambda a, x: (a(x), torch.cat([x, 100 * x.tanh()], 1)), nn.Linear(8, 8)), [(8,)]
    )
    samples = model.source.random_samples(32, seed=5)
    assert clarity(model, samples) > 35
    concat = model.graph.layers[-1]
    assert {(t.scale, t.zero_point) for t in concat.inputs} == {
        (concat.output.scale, concat.output.zero_point)
    }
    assert_export_matches(model.graph, [samples[0][:2]])


@pytest.mark.parametrize("format", ["int8", "int16"])
def test_tensors_that_are_always_zero(format):
    module = Wrapped(
        lambda a, b, x: b((a(x) - 100).relu()) + (x - x) * x, nn.Linear(8, 8), nn.Linear(8, 8)
    )
    model = load(module, [(8,)], format)
    samples = model.source.random_samples(8)
    assert clarity(model, samples) > 35
    rescales = [layer.rescale for layer in model.graph.layers if hasattr(layer, "rescale")]
    assert all(rescale.shift.min() >= -31 and rescale.shift.max() <= 1 for rescale in rescales)


def test_calibration_that_overflows_float_names_the_layer():
    source = read_model(Wrapped(lambda x: x.exp()), [(4,)])
    with pytest.raises(InputError, match="Exp is NaN or huge"):
        quantize(source, [np.full((3, 4), 1000, np.float32)])


def test_a_module_is_left_as_it_came_and_fits_its_samples():
    module = nn.Sequential(nn.Conv2d(3, 2, 3), nn.BatchNorm2d(2), nn.Dropout()).double()
    module[2].eval()
    assert load(module, [(5, 6, 3)]).graph.inputs[0].shape == (3, 5, 6)
    assert [part.training for part in module] == [True, True, False]
    assert not module[1].running_mean.any()
    with pytest.raises(InputError, match=r"does not run on samples of shape \(7,\)"):
        read_model(module, [(7,)])
    with pytest.raises(InputError, match="not a OrderedDict"):
        read_model(module.state_dict())


def test_named_inputs_and_a_dictionary_of_outputs():
    module = Wrapped(lambda a, b: {"sum": a + b, "best": (a - b).argmax(1)})
    model = load(module, {"a": (200,), "b": (200,)})
    assert [port.name for port in model.graph.inputs] == ["a", "b"]
    samples = [np.eye(200, dtype=np.float32)[[150, 3]], np.zeros((2, 200), np.float32)]
    best = model.run_golden(samples)[1]
    assert (best.tolist(), best.dtype) == ([150, 3], np.int64)


def test_a_module_that_branches_on_its_data_is_refused():
    module = Wrapped(lambda x: x.tanh() if x.abs().max() > 0.1 else x.relu())
    with pytest.raises(InputError, match="own ONNX export differ"):
        load(module, [(8,)])
