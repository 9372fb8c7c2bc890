"""ONNX from other tools: opsets, layouts, QDQ, and what must be refused."""

from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnxruntime import quantization
from torch import nn

from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.ops.convolution import Conv
from goldgate.models import quantize, read_model
from goldgate.models.onnx.file import newest_opset
from goldgate.models.ops import conv
from goldgate.models.ops.function import FUNCTIONS
from goldgate.models.ops.registry import ONNX_IMPORTS
from tb.bench import SEED, count
from tb.host.models.onnx_files import Sketch, exported, kinds, load, snr
from tb.host.models.oracle import assert_export_matches
from tb.host.models.peer import Reader, by_runtime
from tb.host.models.torch_networks import RandomNetwork

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")
NCHW, NHWC = [0, 3, 1, 2], [0, 2, 3, 1]


def attributes_of_opset_7(s):
    s.opset = 7
    x = s.add("Pad", s.input(1, 2, 4, 5), pads=[0, 0, 1, 0, 0, 0, 2, 1])
    x = s.add("Clip", s.add("Conv", x, s.random(4, 2, 3, 3)), min=-1.0, max=2.0)
    x = s.add(
        "Slice", s.add("Upsample", x, scales=[1.0, 1.0, 2.0, 2.0]), starts=[1], ends=[-1], axes=[3]
    )
    x = s.add("ReduceMean", s.add("Dropout", x, ratio=0.3), axes=[2], keepdims=0)
    s.add("Softmax", s.add("Unsqueeze", x, axes=[3]), axis=1)
    s.inputs += [
        onnx.helper.make_tensor_value_info(c.name, c.data_type, c.dims) for c in s.constants
    ]
    return ["Conv", "Upsample", "Slice", "Mean", "Transpose", "Reshape", "Softmax"]


def channels_last(s):
    """As tf2onnx writes a Keras model, with its input scaling."""
    x = s.add("Div", s.add("Sub", s.input("N", 6, 5, 3), s.random(3)), [2.0, 3.0, 4.0])
    x = s.add("Conv", s.add("Transpose", x, perm=NCHW), s.random(4, 3, 3, 3))
    x = s.add("Relu", s.add("Add", s.add("Transpose", x, perm=NHWC), s.random(4)))
    x = s.add(
        "MaxPool", s.add("Transpose", x, perm=NCHW), kernel_shape=[2, 2], auto_pad="SAME_UPPER"
    )
    x = s.add("Reshape", s.add("Transpose", x, perm=NHWC), [-1, 48])
    s.add("Add", s.add("MatMul", x, s.random(48, 5)), s.random(5))
    return ["Conv", "MaxPool", "Conv"]


def sequence_with_channels_last(s):
    x = s.add("Unsqueeze", s.input("N", 9, 3), [1])
    x = s.add("Conv", s.add("Transpose", x, perm=NCHW), s.random(4, 3, 1, 3), dilations=[1, 2])
    s.add("Transpose", s.add("Squeeze", x, [2]), perm=[0, 2, 1])
    return ["Conv"]


def gemm_in_full(s):
    x = s.add("Transpose", s.input(1, 6))
    x = s.add("Gemm", x, s.random(6, 4), s.random(1, 4), alpha=0.5, beta=2.0, transA=1)
    s.add("Gemm", x, s.random(4, 4), x, beta=0.5, transB=1)


def constant_on_the_left(s):
    x = s.add("MatMul", s.random(5, 3), s.input(1, 3, 7))
    s.add("MatMul", s.add("Sub", s.random(5, 7), x), s.random(7))


def no_batch_axis(s):
    s.add("Tanh", s.add("MatMul", s.input(6), s.random(6, 3)))
    return ["Conv", "Lookup"]


def activations_written_out(s):
    x = s.add("Conv", s.input(1, 2, 5, 5), s.random(4, 2, 3, 3))
    x = s.add("Div", s.add("Mul", x, s.add("Clip", s.add("Add", x, 3.0), 0.0, 6.0)), 6.0)
    x = s.add("Conv", x, s.random(4, 4, 1, 1))
    s.add("Mul", s.add("Sigmoid", x), x)
    return ["Conv", "Lookup", "Conv", "Lookup"]


def relu_after_the_pool(s):
    x = s.add("Conv", s.input(1, 2, 6, 6), s.random(4, 2, 3, 3))
    x = s.add("Flatten", s.add("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2]))
    s.add(
        "Log",
        s.add("Softmax", s.add("Gemm", s.add("Min", s.add("Max", x, 0.0), 6.0), s.random(16, 3))),
    )
    return ["Conv", "MaxPool", "Conv", "LogSoftmax"]


def every_function(s):
    s.opset, x = 20, s.input(1, 8)
    fraction = s.add("Clip", x, 0.1, 0.9)
    bounded = ("Acos", "Asin", "Atanh", "Log", "Tan")  # undefined or infinite somewhere
    each = [s.add(name, fraction if name in bounded else x) for name in FUNCTIONS]
    s.add("Concat", *each, s.add("Pow", x, 2.0), s.add("Neg", x), axis=1)


def swish(s):
    s.opset = 24
    s.add("Swish", s.input(1, 8), alpha=1.5)
    return ["Lookup"]


def slopes_and_sums(s):
    x = s.input(1, 3, 4, 4)
    y = s.add("PRelu", s.add("PRelu", x, s.random(3, 1, 1)), [0.2])
    s.add("ReduceSum", s.add("Sum", s.random(4), x, y, x), [1], keepdims=0)


def extrema(s):
    x = s.input(1, 3, 4, 4)
    largest = s.add("Max", s.random(4), x, s.add("Conv", x, s.random(3, 3, 1, 1)), -0.5)
    s.add("Min", s.add("Min", largest, s.add("GlobalAveragePool", largest)), np.ones((1, 1)))


def moves(s):
    x = s.add("DepthToSpace", s.input(1, 8, 3, 2), blocksize=2, mode="CRD")
    x = s.add("Concat", x, s.random(1, 2, 6, 4), axis=1)
    x = s.add("Gather", s.add("DepthToSpace", x, blocksize=2), [3, 0, -1], axis=2)
    x = s.add("Slice", s.add("Tile", x, [1, 2, 1, 1]), [-1], [-99], [3], [-2])
    s.add("Pad", x, [0, 0, 1, -1, 0, 0, 0, 1], mode="reflect")


def resize_modes(s):
    x, parts = s.input(1, 2, 3, 4), []
    for mode in ("half_pixel", "asymmetric", "align_corners"):
        for rounding in ("round_prefer_floor", "ceil"):
            options = {"coordinate_transformation_mode": mode, "nearest_mode": rounding}
            parts.append(s.add("Resize", x, "", "", [1, 2, 7, 6], **options))
    s.add("Concat", *parts, axis=1)


def expanded_gate(s):
    x = s.input(1, 3, 4, 5)
    s.add("Mul", x, s.add("Expand", s.add("GlobalMaxPool", x), s.add("Shape", x)))


def upsampling_as_tiles(s):
    x = s.add("Tile", s.add("Reshape", s.input(1, 2, 3, 4), [1, 2, 3, 1, 4, 1]), [1, 1, 1, 2, 1, 3])
    s.add("Reshape", x, [1, 2, 6, 12])
    return ["Upsample"]


def mean_of_a_single_channel(s):
    s.add("ReduceMean", s.input(1, 1, 4, 5), axes=[1])


def causal_convolution(s):
    x = s.add("Conv", s.input(1, 2, 9), s.random(4, 2, 3), pads=[4, 4], dilations=[2])
    x = s.add(
        "Conv",
        s.add("Relu", s.add("Slice", x, [0], [-4], [2])),
        s.random(4, 4, 3),
        pads=[3, 1],
        strides=[2],
    )
    s.add("Slice", x, [1], [99], [2])
    return ["Conv", "Conv"]


def dilated_with_same_padding(s):
    options = {"auto_pad": "SAME_UPPER", "dilations": [2, 2], "strides": [2, 1]}
    x = s.add("Conv", s.input(1, 2, 8, 7), s.random(3, 2, 3, 2), **options)
    s.add("MaxPool", x, kernel_shape=[2, 3], **options)
    return ["Conv", "MaxPool"]


def nodes_out_of_order(s):
    x = s.add("Relu", s.add("MatMul", s.input(1, 4), s.random(4, 3)))
    s.add("Hardmax", x)
    s.add("Identity", x)
    s.nodes[:2] = s.nodes[1::-1]
    return ["Conv"]


def bytes_cast_in_the_graph(s):
    x = s.add("Cast", s.input(1, 4, 4, 3, dtype=onnx.TensorProto.UINT8), to=onnx.TensorProto.FLOAT)
    s.add("Conv", s.add("Transpose", s.add("Div", x, 255.0), perm=NCHW), s.random(2, 3, 3, 3))
    return ["Conv"]


def quantized_ends(s):
    x = s.add("DequantizeLinear", s.input(1, 6, dtype=onnx.TensorProto.INT8), 0.02, np.int8(3))
    s.add("QuantizeLinear", s.add("MatMul", x, s.random(6, 9)), 0.05, np.uint8(120))
    return ["Conv"]


def half_precision(s):
    s.add(
        "Relu",
        s.add("MatMul", s.input(1, 6, dtype=onnx.TensorProto.FLOAT16), np.float16(s.random(6, 9))),
    )
    return ["Conv"]


CASES = [
    attributes_of_opset_7,
    channels_last,
    sequence_with_channels_last,
    gemm_in_full,
    constant_on_the_left,
    no_batch_axis,
    activations_written_out,
    relu_after_the_pool,
    every_function,
    swish,
    slopes_and_sums,
    extrema,
    moves,
    resize_modes,
    expanded_gate,
    upsampling_as_tiles,
    causal_convolution,
    mean_of_a_single_channel,
    dilated_with_same_padding,
    nodes_out_of_order,
    bytes_cast_in_the_graph,
    quantized_ends,
    half_precision,
]


@pytest.mark.parametrize("case", CASES)
def test_files_match_onnx_runtime_and_quantize(case, tmp_path):
    sketch = Sketch()
    wanted_kinds = case(sketch)
    model = load(sketch.save(tmp_path))
    assert model.agreement.values and model.agreement.largest_error < 1e-2
    assert wanted_kinds in (None, kinds(model))
    samples = model.source.random_samples(32, seed=5)
    assert_export_matches(model.graph, [samples[0][:2]])
    if model.graph.outputs[0].dtype == "float32":
        assert snr(model.run_golden(samples)[0], model.source.run_float(samples)[0]) > 20


@pytest.mark.parametrize("opset", [7, 9, 11, 13, 17, 20])
def test_every_opset_of_the_tracing_exporter(opset, tmp_path):
    torch.manual_seed(0)
    body = nn.Conv2d(2, 4, 3), nn.ReLU6(), nn.AvgPool2d(3, 1, 1), nn.ReflectionPad2d(1), nn.SiLU()
    module = nn.Sequential(*body, nn.MaxPool2d(3), nn.Flatten(), nn.Linear(16, 3), nn.LogSoftmax(1))
    source = load(exported(module, (2, 6, 6), tmp_path, opset_version=opset)).source
    (samples,) = source.random_samples(4)
    assert snr(source.run_float([samples])[0], module(torch.tensor(samples)).detach()) > 100


def test_random_networks_through_the_dynamo_exporter(tmp_path):
    for seed in range(SEED, SEED + count(1, nightly=100)):
        network = RandomNetwork(seed).eval()
        example = tuple(torch.zeros(1, *shape) for shape in network.shapes)
        torch.onnx.export(network, example, tmp_path / "network.onnx", verbose=False)
        source = load(tmp_path / "network.onnx").source
        samples = source.random_samples(3)
        for found, wanted in zip(
            source.run_float(samples), network(*map(torch.tensor, samples)), strict=True
        ):
            assert snr(found, wanted.detach() + 1e-20) > 70, seed


class Squeezed(nn.Module):
    def forward(self, x):
        return (
            nn.functional.adaptive_avg_pool2d(nn.functional.max_pool2d(x, 2), 1)
            .squeeze(-1)
            .squeeze(-1)
        )


def test_free_sizes_come_from_the_samples(tmp_path):
    path = exported(Squeezed(), (3, 8, 8), tmp_path, dynamic_axes={"x": {0: "n", 2: "h", 3: "w"}})
    for given in ((3, 6, 10), (6, 10, 3)):
        assert load(path, [given]).graph.inputs[0].shape == (3, 6, 10)
    with pytest.raises(InputError, match="3 x any x any; give --inputs"):
        read_model(path)
    with pytest.raises(InputError, match=r"the samples are \(5, 5\)"):
        read_model(path, [(5, 5)])


def test_a_branch_on_a_size_is_settled(tmp_path):
    sketch = Sketch()
    x = sketch.input("n", 4, "length")
    is_one = sketch.add("Equal", sketch.add("Gather", sketch.add("Shape", x), 2), 1)
    branches = {
        name: onnx.helper.make_graph(
            [onnx.helper.make_node(kind, [x], [name])], name, [], [onnx.ValueInfoProto(name=name)]
        )
        for name, kind in (("then_branch", "Tanh"), ("else_branch", "Relu"))
    }
    sketch.add("If", is_one, **branches)
    assert [kinds(load(sketch.save(tmp_path), [(4, n)])) for n in (1, 2)] == [
        ["Lookup"],
        ["Clip"],
    ]


class Branched(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(1)
        self.first, self.second = (
            nn.Conv2d(3, 8, 3, padding=1),
            nn.Conv2d(8, 8, 3, padding=1, groups=8),
        )
        self.head = nn.Sequential(nn.AvgPool2d(2), nn.Flatten(), nn.Linear(64, 6))

    def forward(self, x):
        x = nn.functional.max_pool2d(self.first(x).relu(), 2)
        return self.head(torch.cat([(x + self.second(x)).relu(), x.sigmoid()], 1))


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(
    ("activations", "weights"), [("QInt8", "QInt8"), ("QUInt8", "QInt8"), ("QUInt8", "QUInt8")]
)
def test_a_qdq_model_keeps_its_scales(activations, weights, per_channel, tmp_path):
    samples = np.random.default_rng(0).standard_normal((32, 3, 8, 8), np.float32)
    path = tmp_path / "qdq.onnx"
    quantization.quantize_static(
        exported(Branched(), (3, 8, 8), tmp_path),
        path,
        Reader(samples),
        per_channel=per_channel,
        activation_type=quantization.QuantType[activations],
        weight_type=quantization.QuantType[weights],
    )
    source = read_model(path)
    assert source.quantized and not source.needs_calibration()
    model = quantize(source)
    stored = {
        float(scale)
        for tensor in onnx.load(path).graph.initializer
        if "scale" in tensor.name
        for scale in onnx.numpy_helper.to_array(tensor).ravel()
    }
    assert {layer.output.scale for layer in model.graph.layers} <= stored
    first = next(layer for layer in model.graph.layers if isinstance(layer, Conv))
    again = any("quantized again" in note for note in model.notes)
    assert again == (weights == "QUInt8") == (not set(first.weight_scales) <= stored)
    steps = (model.run_golden([samples])[0] - by_runtime(path, samples)) / model.graph.outputs[
        0
    ].tensor.scale
    assert np.abs(steps).mean() < (2 if again else 0.6)
    assert_export_matches(model.graph, [samples[:2]])


def test_a_qdq_weight_of_minus_128_is_quantized_again_not_clipped(tmp_path):
    sketch = Sketch()
    x = sketch.add("DequantizeLinear", sketch.input(1, 2, dtype=onnx.TensorProto.INT8), 1.0)
    sketch.add("MatMul", x, sketch.add("DequantizeLinear", np.int8([[-128], [64]]), 0.5))
    model = load(sketch.save(tmp_path))
    (layer,) = model.graph.layers
    assert layer.weights.min() * layer.weight_scales[0] == pytest.approx(-64)
    assert layer.weights.min() == -127 and "quantized again" in model.notes[0]


@pytest.mark.parametrize("opset", [5, 6, newest_opset(), onnx.defs.onnx_opset_version(), 99])
def test_an_opset_out_of_range_is_converted_if_onnx_can(opset, tmp_path):
    s = Sketch(opset)
    s.add("Relu", s.add("Conv", s.input(1, 2, 4, 4), s.random(3, 2, 3, 3)))
    if opset == 99:
        with pytest.raises(InputError, match=f"export it with an opset from 7 to {newest_opset()}"):
            load(s.save(tmp_path))
        return
    model = load(s.save(tmp_path))
    assert kinds(model) == ["Conv"] and model.agreement.values
    assert ("converted from opset" in str(model.notes)) != (7 <= opset <= newest_opset())


@pytest.mark.parametrize(
    ("inputs", "options", "words"),
    [
        (0, {}, "no valid ONNX model .*input size 1"),
        (1, {"dilations": 2.0}, "no valid ONNX model .*attribute type"),
        (1, {"dilations": [2, 2, 2]}, "ONNX Runtime cannot run"),
        (1, {"dilations": [2, 2], "strides": [0, 1]}, "ONNX Runtime cannot run"),
    ],
)
def test_a_malformed_node_is_refused(inputs, options, words, tmp_path):
    s = Sketch()
    weights = [s.random(3, 2, 2, 2)] * inputs
    s.add("Conv", s.input(1, 2, 5, 5), *weights, auto_pad="SAME_UPPER", **options)
    with pytest.raises(InputError, match=words):
        read_model(s.save(tmp_path))


def test_a_fault_of_ours_is_not_reported_as_the_models(tmp_path, monkeypatch):
    monkeypatch.setitem(ONNX_IMPORTS, "Relu", lambda node: [][0])
    s = Sketch()
    s.add("Relu", s.input(1, 4))
    with pytest.raises(IndexError):
        read_model(s.save(tmp_path))


def test_every_obstacle_is_listed_at_once(tmp_path):
    s = Sketch(19)
    x = s.add("Hardmax", s.input(1, 2, 6, 6))
    x = s.add("Pow", x, x)
    x = s.add("AveragePool", s.add("Relu", x), kernel_shape=[2, 2], dilations=[2, 2])
    x = s.add("MatMul", x, x)
    s.add("ArgMax", s.add("Conv", x, np.full((1, 2, 1, 1), np.nan)), select_last_index=1)
    with pytest.raises(UnsupportedError) as caught:
        read_model(s.save(tmp_path))
    wanted = [
        "hardmax0 (Hardmax)",
        "computed exponent",
        "dilation",
        "NaN",
        "select_last",
    ]
    for reason, words in zip(caught.value.reasons, wanted, strict=True):
        assert words in reason


def test_operators_that_onnx_runtime_lacks_are_listed_too(tmp_path):
    s = Sketch()
    s.add("Hardmax", s.add("Mystery", s.input(1, 4), domain="com.example"))
    with pytest.raises(UnsupportedError, match=r"(?s)com\.example\.Mystery.*hardmax1"):
        read_model(s.save(tmp_path))


def test_an_attribute_that_is_not_understood_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "LeakyRelu", ())
    s = Sketch()
    s.add("LeakyRelu", s.input(1, 4), alpha=0.3)
    with pytest.raises(UnsupportedError, match=r"leakyrelu0 .* alpha is not understood"):
        read_model(s.save(tmp_path))


@pytest.mark.parametrize("kind", ["file", "module"])
def test_a_wrong_import_stops_at_the_first_layer_that_differs(kind, tmp_path, monkeypatch):
    def flipped(*arguments, right=conv.onnx_window):
        window = right(*arguments)
        return replace(window, padding=(2, 0, 1, 1)) if window.kernel == (3, 3) else window

    monkeypatch.setattr(conv, "onnx_window", flipped)
    module = nn.Sequential(
        nn.Conv2d(2, 3, 1), nn.Tanh(), nn.Conv2d(3, 3, 3, padding=1), nn.ReLU(), nn.Conv2d(3, 2, 1)
    )
    with pytest.raises(InputError, match="first at 2/Conv"):
        load(exported(module, (2, 5, 5), tmp_path) if kind == "file" else module, [(2, 5, 5)])


def test_a_model_that_mixes_its_samples_is_refused(tmp_path):
    for kind, options in (("Softmax", {"axis": 0}), ("ReduceMean", {"axes": [0]})):
        s = Sketch()
        s.add(kind, s.input(4, 3), **options)
        with pytest.raises(InputError, match=f"{kind.lower()}0"):
            load(s.save(tmp_path))


@pytest.mark.parametrize("size", [(1, 3, 5000, 5000), (1, 3, 64, 64)])
def test_a_tensor_past_the_limit_is_refused(size, tmp_path):
    s = Sketch()
    s.add("Resize", s.input(*size), "", [1.0, 1.0, 1000.0, 1000.0])
    with pytest.raises(UnsupportedError, match="past the limit of 16,777,216 values"):
        read_model(s.save(tmp_path))


def large_weights():
    """They are fed to ONNX Runtime, and the check has a thread of its own."""
    s = Sketch()
    x = s.add("Conv", s.input(1, 64, 56, 56), s.random(64, 64, 3, 3), pads=[1] * 4)
    s.add("Gemm", s.add("Flatten", s.add("GlobalAveragePool", x)), s.random(64, 256))
    return s


@pytest.mark.parametrize("listed_as_inputs", [False, True])
def test_large_weights_give_the_runtimes_outputs(listed_as_inputs, tmp_path):
    s = large_weights()
    if listed_as_inputs:
        describe = onnx.helper.make_tensor_value_info
        s.inputs += [describe(c.name, c.data_type, c.dims) for c in s.constants]
    source = read_model(path := s.save(tmp_path))
    samples = source.random_samples(1)
    (wanted,) = onnxruntime.InferenceSession(path).run(None, {"x0": samples[0]})
    assert snr(source.run_float(samples)[0], wanted[0]) > 100
    assert quantize(source, samples).agreement.values > 3 * 64 * 56 * 56


def test_large_weights_that_are_cut_short_are_refused(tmp_path):
    s = large_weights()
    s.constants[0].raw_data = s.constants[0].raw_data[:-4]
    with pytest.raises(InputError, match="ONNX Runtime cannot run"):
        read_model(s.save(tmp_path))


@pytest.mark.parametrize("gain", [1.1, 1e38])
def test_a_wrong_import_of_a_large_model_is_named_before_any_other_error(gain, tmp_path):
    source = read_model(large_weights().save(tmp_path))
    first, *rest = source.float_graph.layers
    layers = replace(first, weights=first.weights * gain), *rest
    wrong = replace(source, float_graph=replace(source.float_graph, layers=layers))
    with pytest.raises(InputError, match="differs from ONNX Runtime first at conv0"):
        quantize(wrong, source.random_samples(1))


def test_a_model_past_the_limits_is_refused_before_it_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(onnxruntime, "InferenceSession", None)
    s = Sketch()
    s.add("Conv", s.input(1, 64, 512, 512), s.random(64, 64, 7, 7), pads=[3] * 4)
    with pytest.raises(UnsupportedError, match="52,613,349,376 MACs, past the limit"):
        read_model(s.save(tmp_path))
    s.constants[0].dims[0] = 30_000
    for model in (s.save(tmp_path), nn.Linear(10_000, 9408, bias=False, device="meta")):
        with pytest.raises(UnsupportedError, match="94,080,000 weights, past the limit"):
            read_model(model, [(10_000,)])


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("empty.onnx", b"", "cut short"),
        ("page.onnx", b"<!DOCTYPE html><html>", "neither an ONNX nor a TFLite"),
        ("large.onnx", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("net.h5", b"\x89HDF\r\n", "tf.keras.models.load_model"),
        ("net.safetensors", b"\x10" + bytes(7), "torch.onnx.export"),
        ("old.pkl", b"cos\nsystem\n", "pickled checkpoint"),
        ("missing.onnx", None, "No such file"),
    ],
)
def test_other_files_get_their_own_message(name, content, words, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=words):
        read_model(tmp_path / name)


def test_a_checkpoint_is_refused_with_the_lines_that_export_it(tmp_path):
    torch.save(nn.Linear(2, 2), tmp_path / "misnamed.onnx")
    with pytest.raises(InputError, match=r"pickled(.|\n)*model\.eval\(\)\n *torch\.onnx\.export"):
        read_model(tmp_path / "misnamed.onnx")
