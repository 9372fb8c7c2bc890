"""Steps that ordinary models take, whose exports have a form of their own."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from goldgate.errors import InputError, UnsupportedError
from goldgate.models import quantize, read_model
from scripts.generate_operators import Apply
from tb.host.models.onnx_files import snr
from tb.host.models.operators.checks import assert_compiles, check_module, check_sketch, normal
from tb.host.models.tflite_files import Sketch, load

pytestmark = pytest.mark.filterwarnings("ignore")

# Each is infinite or huge at zero, which its table's codes cover and the samples never reach.
WITH_A_POLE = {
    "shares of a sum": lambda x: x.sigmoid() / x.sigmoid().sum(1, keepdim=True),
    "cosine": lambda x: functional.cosine_similarity(x[:, :8], x[:, 8:]),
    "between the extremes": lambda x: (x - x.amin(1, True)) / (x.amax(1, True) - x.amin(1, True)),
    "inverse root": lambda x: x * torch.rsqrt(x.abs().mean(1, keepdim=True)),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", WITH_A_POLE)
@pytest.mark.parametrize(("format", "least_db"), [("int8", 28), ("int16", 60)])
def test_a_pole_does_not_cut_off_the_range_of_a_table(name, format, least_db):
    module = nn.Sequential(nn.Linear(7, 16), Apply(WITH_A_POLE[name]))
    check_module(module, normal(7), format=format, least_db=least_db, exported=False)


@pytest.mark.parametrize("function", [torch.acos, torch.asin])
@pytest.mark.parametrize("format", ["int8", "int16"])
def test_an_input_that_is_rounded_out_of_a_functions_domain(function, format):
    """Both are infinitely steep at 1, where most of these inputs are, so no table is close."""
    module = nn.Sequential(nn.Linear(7, 16), nn.Hardtanh(), Apply(function))
    check_module(module, 3 * normal(7), format=format, least_db=20)


OF_IMAGES = {
    "a roll by zero": lambda x: torch.roll(x, (1, 0), (2, 3)),
    "a slice of nothing": lambda x: torch.cat([-x[..., :8], 2 * x[..., 8:]], -1),
    "windows along the last axis": lambda x: x.unfold(-1, 4, 2),
    "patches": lambda x: x.unfold(2, 3, 3).unfold(dimension=3, size=4, step=4),
}


@pytest.mark.parametrize("name", OF_IMAGES)
def test_a_movement(name):
    check_module(nn.Sequential(nn.Conv2d(2, 3, 1), Apply(OF_IMAGES[name])), normal(2, 6, 8))


def test_the_tflite_export_keeps_the_gain_of_a_product():
    def scores(layer, x):
        return layer(x) @ x.transpose(1, 2) / 6**0.5

    model = check_module(Apply(scores, nn.Linear(6, 6)), normal(5, 6))
    assert model.graph.layers[-1].kind == "MatMul"


ON_EACH_FRAME = {
    "strided convolution": lambda: nn.Sequential(nn.Conv2d(2, 4, 3, 2, 1), nn.ReLU()),
    "transposed convolution": lambda: nn.ConvTranspose2d(2, 3, 3, 2),
    "max pool": lambda: nn.MaxPool2d(3, 2, 1),
    "average pool": lambda: nn.AvgPool2d(3, 2, 1, ceil_mode=True),
}


@pytest.mark.parametrize("name", ON_EACH_FRAME)
def test_frames_that_are_folded_into_the_batch(name):
    def run(layer, clips):
        return layer(clips.flatten(0, 1)).unflatten(0, clips.shape[:2])

    check_module(Apply(run, ON_EACH_FRAME[name]()), normal(3, 2, 6, 5))


def test_frames_of_an_int8_file_keep_its_codes(tmp_path):
    s, strides = Sketch(), {"StrideH": 2, "StrideW": 2}
    frames = s.reshape(s.input(1, 24, 8, 2), 3, 8, 8, 2)
    inputs, scale = [frames, *s.parameters(4, 3, 3, 2)], (0.2, 5)
    maps = s.add("CONV_2D", inputs, (3, 4, 4, 4), scale=scale, **strides)
    window = {"FilterHeight": 2, "FilterWidth": 2, **strides}
    s.reshape(s.add("MAX_POOL_2D", [maps], (3, 2, 2, 4), scale=scale, **window), 1, 48, scale=scale)
    check_sketch(s, tmp_path)


@pytest.mark.parametrize("dtype", ["int8", "int16", "float32"])
def test_the_minimum_over_an_axis_of_a_tflite_file(dtype, tmp_path):
    s, scale = Sketch(dtype), (0.05, -3 * (dtype == "int8"))
    s.add("REDUCE_MIN", [s.input(1, 3, 6, scale=scale), s.integers([1])], (1, 6), scale=scale)
    model = load(tmp_path, s.content())
    (samples,) = model.source.random_samples(32, seed=5)
    if dtype == "float32":
        assert snr(model.run_golden([samples])[0], samples.min(axis=1)) > 35
    else:
        samples[0, 0, 0], samples[1] = np.iinfo(dtype).min, np.iinfo(dtype).max
        np.testing.assert_array_equal(model.run_golden([samples])[0], samples.min(axis=1))
        assert_compiles(model, [samples])


def test_whether_any_value_of_a_step_is_set(tmp_path):
    """As Keras's `Masking` finds the steps that are not padding."""
    s = Sketch("float32")
    inputs = s.input(1, 5, 2), s.tensor((), data=np.array(0.0))
    mask = s.add("GREATER", inputs, (1, 5, 2), scale=None, dtype="bool")
    s.add("REDUCE_ANY", [mask, s.integers([2])], (1, 5), scale=None, dtype="bool")
    samples = np.sign(normal(5, 2))
    (found,) = load(tmp_path, s.content()).run_golden([samples])
    np.testing.assert_allclose(found, (samples > 0).any(axis=2), atol=1e-6)


@dataclass
class Outputs:
    scores: torch.Tensor
    features: list
    loss: float = 0.0


def test_the_tensors_of_any_result_are_the_outputs():
    module = Apply(lambda layer, x: Outputs(layer(x), [x.relu(), "relu"]), nn.Linear(7, 3))
    samples = normal(7)
    model = quantize(read_model(module, [(7,)]), [samples])
    scores, features = model.run_golden([samples])
    assert scores.shape == (16, 3)
    assert snr(features, samples.clip(0)) > 35
    assert isinstance(module(torch.tensor(samples)), Outputs)


def test_a_module_that_returns_no_tensor_is_refused():
    with pytest.raises(InputError, match="returns no tensor"):
        read_model(Apply(lambda x: x.argmax().item()), [(7,)])


def test_a_constant_output_is_refused_with_the_outputs_that_remain():
    """As the deviation of a policy's actions often is."""
    module = Apply(lambda layer, x: (layer(x), torch.ones(3).expand(len(x), 3)), nn.Linear(7, 3))
    with pytest.raises(UnsupportedError, match="does not depend on the inputs") as refusal:
        read_model(module, [(7,)])
    names = refusal.value.reasons[0].partition("--outputs ")[2].split(",")
    assert len(read_model(module, [(7,)], outputs=names).float_graph.outputs) == 1
