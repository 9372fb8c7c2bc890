"""Normalizations and an inner softmax, against PyTorch and TFLite Micro."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from goldgate import golden
from goldgate.errors import UnsupportedError
from goldgate.golden.graph import INT8, INT16, Tensor
from goldgate.golden.ops.elementwise import SigmoidOrTanh
from goldgate.golden.ops.normalization import Normalize
from goldgate.golden.ops.softmax import Softmax
from goldgate.models import quantize, read_model
from goldgate.models.ops.rows.normalize import integer_normalize
from scripts.generate_operators import Apply
from tb.bench import rng
from tb.host.models.operators.checks import assert_compiles, check_module, check_sketch, normal
from tb.host.models.oracle import Micro
from tb.host.models.tflite_files import Sketch, load

pytestmark = pytest.mark.filterwarnings("ignore")
LEAST_DB = {"int8": 28, "int16": 65, "q7.8": 33}
GAINS, OFFSETS = torch.linspace(-1, 2, 6), torch.linspace(0.5, -0.2, 6)


def trained(module):
    for parameter in module.parameters():
        nn.init.normal_(parameter, 0.5)
    return module


def two_pass(x):
    centred = x - x.mean(-1, keepdim=True)
    return centred / (centred.pow(2).mean(-1, keepdim=True) + 1e-5).sqrt() * GAINS + OFFSETS


def as_keras(x):
    mean = x.mean(-1, keepdim=True)
    gains = torch.rsqrt(((x - mean) ** 2).mean(-1, keepdim=True) + 1e-3) * GAINS
    return x * gains + (OFFSETS - mean * gains)


def by_moments(x):
    mean = x.mean(-1, keepdim=True)
    return (x - mean) * torch.rsqrt((x * x).mean(-1, keepdim=True) - mean * mean + 1e-6)


def over_channels(x):
    centred = x - x.mean(1, keepdim=True)
    return centred / torch.sqrt(centred.pow(2).mean(1, keepdim=True) + 1e-6) * GAINS[:, None, None]


def over_each_map(x):
    centred = x - x.mean((2, 3), keepdim=True)
    return centred * torch.rsqrt(centred.pow(2).mean((2, 3), keepdim=True) + 1e-5)


# Each follows a linear layer over the last axis, and is a single layer of the integer graph.
OF_ROWS = {
    "layer": lambda: trained(nn.LayerNorm(6)),
    "layer, with a ReLU": lambda: nn.Sequential(trained(nn.LayerNorm(6)), nn.ReLU()),
    "layer, over two axes": lambda: trained(nn.LayerNorm((5, 6))),
    "RMS": lambda: trained(nn.RMSNorm(6)),
    "RMS, written out": lambda: Apply(lambda x: x * torch.rsqrt(x.pow(2).mean(-1, True) + 1e-6)),
    "L2": lambda: Apply(lambda x: functional.normalize(x, dim=-1)),
    "L2, by its norm": lambda: Apply(lambda x: x / x.norm(dim=-1, keepdim=True)),
    "in two passes": lambda: Apply(two_pass),
    "as Keras writes it": lambda: Apply(as_keras),
    "by moments": lambda: Apply(by_moments),
}
OF_IMAGES = {
    "group": lambda: trained(nn.GroupNorm(2, 6)),
    "one group": lambda: trained(nn.GroupNorm(1, 6)),
    "instance": lambda: nn.InstanceNorm2d(6),
    "instance, with gains": lambda: trained(nn.InstanceNorm2d(6, affine=True)),
    "over the channels": lambda: Apply(over_channels),
    "L2 over the channels": lambda: Apply(functional.normalize),
    "layer, over the width": lambda: trained(nn.LayerNorm(4)),
    "RMS, over the width": lambda: trained(nn.RMSNorm(4)),
    "instance, written out": lambda: Apply(over_each_map),
}


def check(module, samples, format):
    return check_module(module, samples, format=format, least_db=LEAST_DB[format], exported=False)


def kinds(model):
    return [type(layer).__name__ for layer in model.graph.layers if layer.kind != "Reshape"]


@pytest.mark.parametrize("name", OF_ROWS)
def test_a_normalization_of_rows_is_one_layer(name):
    module = nn.Sequential(nn.Linear(7, 6), OF_ROWS[name]())
    for format in ("int8", "int16") if name in ("layer", "L2") else ("int16",):
        assert kinds(check(module, normal(5, 7), format)) == ["Conv", "Normalize"]


@pytest.mark.parametrize("name", OF_IMAGES)
def test_a_normalization_of_an_image(name):
    module = nn.Sequential(nn.Conv2d(3, 6, 1), OF_IMAGES[name](), nn.Conv2d(6, 2, 1))
    for format in LEAST_DB if name == "group" else ("int16",):
        found = kinds(check(module, normal(3, 5, 4), format))
        assert [kind for kind in found if kind != "Transpose"] == ["Conv", "Normalize", "Conv"]


@pytest.mark.parametrize("last_activation", [0, 1], ids=["plain", "ReLU"])
def test_a_normalization_whose_floor_under_the_variance_is_fused(last_activation, tmp_path):
    """As Keras 3 writes it, and as TFLite's converter then fuses its `maximum(variance, 0)`."""
    s, whole, row = Sketch("float32"), (1, 5, 8), (1, 5, 1)

    def mean(x):
        return s.add("MEAN", [x, s.integers([2])], row, KeepDims=True)

    x = s.input(*whole)
    centred = s.add("SUB", [x, mean(x)], whole)
    moments = mean(s.add("SQUARE", [centred], whole)), s.add("SQUARE", [mean(centred)], row)
    variance = s.add("SUB", moments, row, FusedActivationFunction=1)
    padded = s.add("ADD", [variance, s.tensor((), data=np.array(1e-3))], row)
    factors = centred, s.add("RSQRT", [padded], row)
    s.add("MUL", factors, whole, FusedActivationFunction=last_activation)
    model = load(tmp_path, s.content())
    assert kinds(model) == ["Normalize"]
    assert model.agreement.values


def test_what_only_resembles_a_normalization_keeps_its_layers():
    def with_another_mean(x):
        return (x - 0.5 * x.mean(-1, True)) * torch.rsqrt(x.pow(2).mean(-1, True) + 1)

    module = nn.Sequential(nn.Linear(7, 6), Apply(with_another_mean))
    assert "Mean" in kinds(check_module(module, normal(5, 7), format="int16", least_db=50))


def test_a_format_of_over_16_bits_is_refused():
    source = read_model(nn.LayerNorm(6), [(6,)])
    with pytest.raises(UnsupportedError, match="takes codes of up to 16 bits"):
        quantize(source, [normal(6)], "q23.8")


@pytest.mark.parametrize("format", [INT8, INT16], ids=["int8", "int16"])
@pytest.mark.parametrize("length", [2, 64, 1536, 70_000])
@pytest.mark.parametrize("centred", [False, True])
def test_the_integer_normalization_is_close_to_the_exact_one(format, length, centred):
    """Rows that are constant, nearly so, one spike, and as spread as codes can be."""
    generator, top = rng(), format.highest
    codes = generator.integers(format.lowest, top, (6, 1, 1, length), endpoint=True)
    codes[0], codes[1], codes[2] = top, codes[1] % 32 + top - 32, np.sign(codes[2]) * top
    codes[3], codes[3, ..., 0] = 0, format.lowest
    source = Tensor("x", (1, 1, length), 3 / top, -top // 3, format=format)
    output = Tensor("y", source.shape, 8 / top, 5, format=format)
    gains, offsets = generator.normal(0, 1, (2, length)) * (np.arange(length) > 0)
    offsets[0], settings = 2.5, {"name": "y", "function": "", "centred": centred, "epsilon": 1e-5}
    layer = integer_normalize(source, output, gains=gains, offsets=offsets, **settings)
    layer.check()
    x = (codes - source.zero_point) * source.scale
    x -= centred * x.mean(-1, keepdims=True)
    exact = gains * x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-5) + offsets
    wanted = np.clip(exact / output.scale + 5, format.lowest, top)
    errors = np.abs(layer.compute(codes.astype(format.dtype)) - wanted)
    assert isinstance(layer, Normalize)
    assert errors.max() < (0.52 if format == INT8 else 3)


@pytest.mark.parametrize("format", LEAST_DB)
@pytest.mark.parametrize("axis", [1, 2, 3])
def test_a_softmax_that_layers_follow_runs_on_the_array(format, axis):
    module = nn.Sequential(nn.Conv2d(3, 6, 1), nn.Softmax(axis), nn.Conv2d(6, 2, 1))
    model = check_module(module, normal(3, 5, 4), format=format, least_db=LEAST_DB[format] - 3)
    (softmax,) = (layer for layer in model.graph.layers if isinstance(layer, Softmax))
    assert softmax.is_integer


@pytest.mark.parametrize(("scale", "length"), [(0.004, 300), (0.05, 49), (0.3, 7), (2.0, 98)])
def test_an_inner_int8_softmax_is_identical_to_tflite_micro(tmp_path, scale, length):
    sketch = Sketch()
    x = sketch.input(1, 9, length, scale=(scale, 3))
    shares = sketch.add("SOFTMAX", [x], (1, 9, length), scale=(1 / 256, -128), Beta=0.7)
    sketch.add(
        "ADD", [shares, shares], (1, 9, length), scale=(1 / 128, -128), FusedActivationFunction=0
    )
    check_sketch(sketch, tmp_path)


def one_operator(kind, layer, codes, **options):
    """TFLite Micro's result for a golden layer's tensors."""
    sketch, source, output = Sketch(), layer.source, layer.output
    x = sketch.input(
        *codes.shape, scale=(source.scale, source.zero_point), dtype=source.format.name
    )
    scale = output.scale, output.zero_point
    sketch.add(kind, [x], codes.shape, scale=scale, dtype=output.format.name, **options)
    micro = Micro(sketch.content())
    micro.invoke(codes)
    return micro.output()


@pytest.mark.parametrize("format", [INT8, INT16], ids=["int8", "int16"])
@pytest.mark.parametrize("reach", [0.5, 4, 11, 90])
def test_a_softmax_to_int16_is_identical_to_tflite_micro(format, reach):
    codes = rng().integers(format.lowest, format.highest, (1, 1, 3000, 5), format.dtype)
    source = Tensor("x", codes.shape[1:], float(np.float32(reach / format.highest)), format=format)
    scale = (2.0**-16, INT16.lowest) if format == INT8 else (2.0**-15, 0)
    layer = Softmax(
        name="y", inputs=(source,), output=Tensor("y", source.shape, *scale, format=INT16)
    )
    wanted = one_operator("SOFTMAX", layer, codes, Beta=1.0)
    np.testing.assert_array_equal(layer.compute(codes), wanted)


@pytest.mark.parametrize(("kind", "function"), [("LOGISTIC", "sigmoid"), ("TANH", "tanh")])
@pytest.mark.parametrize("scale", [2**-12, 2**-11, 2**-13, 1.0003 * 2**-11, 7e-5, 0.00041, 0.02])
def test_int16_sigmoid_and_tanh_are_identical_to_tflite_micro(kind, function, scale):
    codes = np.arange(INT16.lowest, INT16.highest + 1).astype(np.int16).reshape(1, 1, 1, -1)
    source = Tensor("x", codes.shape[1:], float(np.float32(scale)), format=INT16)
    output = Tensor("y", source.shape, 2.0**-15, format=INT16)
    layer = SigmoidOrTanh(name="y", inputs=(source,), output=output, function=function)
    np.testing.assert_array_equal(layer.compute(codes), one_operator(kind, layer, codes))


def test_an_int8_l2_normalization_is_within_a_step_and_says_so(tmp_path):
    sketch = Sketch()
    x = sketch.input(1, 200, 9)
    sketch.add("L2_NORMALIZATION", [x], (1, 200, 9), scale=(1 / 128, 0))
    model, micro = load(tmp_path, sketch.content()), Micro(sketch.content())
    (samples,) = model.source.random_samples(1)
    samples[0, :20] = samples[0, :20] // 64 - 3
    samples[0, 0] = -3
    micro.invoke(samples[0])
    (found,) = golden.run(model.graph, model.encode([samples])).values()
    assert np.abs(found.ravel().astype(int) - micro.output().ravel()).max() <= 1
    assert "within one step of TFLite Micro" in " ".join(model.source.float_graph.notes)
    assert_compiles(model, [samples])
