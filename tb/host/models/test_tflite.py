"""TFLite import and export, tensor by tensor against TFLite Micro."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import goldgate
from goldgate import golden
from goldgate.errors import InputError, UnsupportedError
from goldgate.golden import tables
from goldgate.golden.graph import INT8, INT16, Graph, Port, Tensor
from goldgate.golden.ops.elementwise import Lookup
from goldgate.golden.ops.movement import Reshape
from goldgate.golden.ops.softmax import LogSoftmax, Softmax
from goldgate.golden.windows import Window
from goldgate.models import quantize, read_model
from goldgate.models.ops.add import integer_add
from goldgate.models.ops.conv import integer_conv
from goldgate.models.ops.multiply import integer_multiply
from goldgate.models.ops.softmax import softmax_output
from goldgate.models.tflite.export import export_tflite
from goldgate.runs.target import Target
from tb.bench import SEED, count
from tb.host.models import onnx_files
from tb.host.models.oracle import Micro, assert_export_matches, assert_import_matches
from tb.host.models.tflite_cases import CONVERTED, FLOAT_ONLY, INT8_ONLY
from tb.host.models.tflite_files import UNIT_STRIDE, Sketch, load
from tb.networks import Network, random_codes
from tb.random_graphs import random_graph, seeds_of

EVERY_CODE = np.arange(-128, 128, dtype=np.int8)


def graph_of(layer):
    def ports(tensors):
        return tuple(Port(t.name, t, t.shape, (0, 1, 2), "int8") for t in tensors)

    return Graph(ports(layer.inputs), ports([layer.output]), (layer,))


def test_random_graphs_equal_tflite_micro_and_come_back(tmp_path):
    for seed in seeds_of(SEED, count(100)):
        print("graph", seed)
        graph = random_graph(seed, extremes=seed % 4 == 0)
        samples = random_codes(graph, 2, seed, extremes=seed % 3 == 0)
        content = assert_export_matches(graph, samples)
        model = load(tmp_path, content)
        assert model.source.float_graph.exact and not model.source.needs_calibration()
        assert_import_matches(model, content, samples)


@pytest.mark.parametrize("function", tables.FUNCTIONS)
def test_tables_equal_tflite_micro_on_every_code(function):
    rng = np.random.default_rng(SEED)
    for _ in range(count(60)):
        scale = np.float32(2 ** rng.uniform(-10, 0))
        ratio = np.divide(*rng.integers(1, 12, 2))  # near ties, where a multiplier's last bit shows
        other = float(np.float32(scale * ratio)), int(rng.integers(-128, 128))
        source = Tensor("x", (1, 1, 256), float(scale), int(rng.integers(-128, 128)))
        output = Tensor("y", source.shape, *tables.FIXED_OUTPUTS.get(function, other))
        alpha = float(np.float32(rng.integers(15) / 10))
        fields = {"function": function, "table": tables.table(function, source, output, alpha)}
        layer = Lookup(name="y", inputs=(source,), output=output, alpha=alpha, **fields)
        content = assert_export_matches(graph_of(layer), [EVERY_CODE.reshape(1, 1, 1, -1)], 1 << 16)
        assert layer.table.tobytes() not in content


def test_floats_on_a_tie_are_quantized_as_tflite_micro_does(tmp_path):
    for scale in np.random.default_rng(SEED).uniform(0.01, 0.2, 5):
        sketch = Sketch()
        sketch.add("QUANTIZE", [sketch.input(1, 256, dtype="float32")], (1, 256), scale=(scale, 0))
        ties = np.float32((EVERY_CODE[None] + 0.5) * np.float32(scale))
        assert_import_matches(load(tmp_path, sketch.content()), sketch.content(), [ties])


@pytest.mark.parametrize("log", [False, True])
def test_softmax_equals_tflite_micro(log):
    rng = np.random.default_rng(SEED)
    for _ in range(count(60)):
        shape = (1, 200, int(rng.choice([1, 2, 10, 100])))
        source = Tensor("x", shape, float(np.float32(2 ** rng.uniform(-9, 2))), 5)
        output = softmax_output(INT8, "y", shape, log=log)
        layer = (LogSoftmax if log else Softmax)(name="y", inputs=(source,), output=output)
        assert_export_matches(
            graph_of(layer), [rng.integers(-128, 128, (1, *shape), np.int8)], 1 << 18
        )


def test_a_log_softmax_of_wide_scores_reaches_below_minus_16_and_comes_back(tmp_path):
    rng = np.random.default_rng(SEED)
    for _ in range(count(30)):
        shape = (int(rng.choice([1, 3])), 50, int(rng.choice([1, 2, 10, 100])))
        step = float(np.float32(2 ** rng.uniform(-3.9, 7)))
        source = Tensor("x", shape, step, int(rng.integers(-128, 128)))
        output = softmax_output(INT8, "y", shape, log=True, step=step)
        graph = graph_of(LogSoftmax(name="y", inputs=(source,), output=output))
        codes = rng.integers(-128, 128, (1, *shape), np.int8)
        content = assert_export_matches(graph, [codes], 1 << 19)
        assert_import_matches(model := load(tmp_path, content), content, [codes])
        assert [layer.kind for layer in model.graph.layers] == ["LogSoftmax"]
        scores = codes * np.float64(step)
        wanted = (scores - np.logaddexp.reduce(scores, -1, keepdims=True)).clip(-255 * step)
        found = (golden.run(graph, [codes])["y"] - 127.0) * step
        assert abs(found - wanted).max() <= step + 1 / 16


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("operator", ["add", "subtract", "multiply"])
def test_all_pairs_of_codes_with_unequal_scales(operator, swapped):
    tensors = [Tensor("a", (256, 1, 1), 0.04, -16), Tensor("b", (1, 256, 1), 0.09, 5)]
    tensors = [replace(t, scale=float(np.float32(t.scale))) for t in tensors][:: 1 - 2 * swapped]
    output = Tensor("y", (256, 256, 1), float(np.float32(0.1)), 3)
    if operator == "multiply":
        layer = integer_multiply(*tensors, output, name="y")
    else:
        layer = integer_add(*tensors, output, name="y", subtract=operator == "subtract")
    assert_export_matches(graph_of(layer), [EVERY_CODE.reshape(1, *t.shape) for t in tensors])


@pytest.mark.parametrize("kind", ["FULLY_CONNECTED", "BATCH_MATMUL"])
def test_a_dense_layers_multiplier_is_right_to_its_last_bit(kind, tmp_path):
    """Large sums on either side of each rounding step show how the scales were multiplied."""
    for seed in range(2):
        sketch = Sketch(seed=seed)
        scale = float(np.float32(sketch.rng.uniform(2e-4, 3e-4)))
        sums = np.rint(np.arange(0.5, 127)[:, None] / (0.05 * scale)).astype(int) + range(-1, 2)
        coarse, fine = np.divmod(sums.reshape(-1, 1), 127)
        codes = np.hstack([(coarse + np.arange(999)) // 999, fine]).astype(np.int8)
        weights = np.array([127] * 999 + [1]).reshape((-1, 1) if "MATMUL" in kind else (1, -1))
        inputs = [
            sketch.input(1, *codes.shape, scale=(0.05, 0)),
            sketch.tensor(weights.shape, (scale, 0), data=weights),
        ]
        options = {"AdjX": False} if "MATMUL" in kind else {"KeepNumDims": True}
        sketch.add(kind, inputs, (1, len(codes), 1), scale=(1.0, 0), **options)
        model = load(tmp_path, sketch.content())
        assert_import_matches(model, sketch.content(), [codes[None]])
        assert_export_matches(model.graph, [codes[None]])


@pytest.mark.parametrize("ratio", [0.25, 0.5])
def test_small_sums_are_rounded_twice(ratio, tmp_path):
    sketch, sums = Sketch(), np.arange(-8, 9, dtype=np.int8)[:, None]
    inputs = [
        sketch.input(1, 1, scale=(1.0, 0)),
        sketch.tensor((1, 1), (ratio, 0), data=sums[9:10]),
    ]
    sketch.add("FULLY_CONNECTED", inputs, (1, 1), scale=(1.0, 0), KeepNumDims=False)
    model = load(tmp_path, sketch.content())
    assert model.run_golden([sums])[0][9] == 1  # a single rounding makes 0 of a quarter
    assert_import_matches(model, sketch.content(), [sums])


def test_the_int16_rescale_is_tflite_micros():
    """Its 16-bit convolution has 8-bit weights, so those are used."""
    sketch = Sketch()
    x = sketch.input(1, 9, 9, 8, scale=(2.0**-12, 0), dtype="int16")
    weights, bias = sketch.parameters(16, 3, 3, 8)
    sketch.file.tensors[bias].dtype = "int64"
    options = {"scale": (2.0**-11, 0), "dtype": "int16", "Padding": 1, **UNIT_STRIDE}
    sketch.add("CONV_2D", [x, weights, bias], (1, 7, 7, 16), **options)
    weights, bias = sketch.file.tensors[weights], sketch.file.tensors[bias]
    layer = integer_conv(
        Tensor("x", (9, 9, 8), 2.0**-12, format=INT16),
        Tensor("y", (7, 7, 16), 2.0**-11, format=INT16),
        name="y",
        window=Window((3, 3)),
        weights=weights.data,
        weight_scales=np.float32(weights.scales),
        bias=bias.data,
    )
    codes = sketch.rng.integers(-32768, 32768, (1, 9, 9, 8), np.int16)
    micro = Micro(sketch.content())
    micro.invoke(codes)
    assert np.array_equal(golden.run_layer(layer, {"x": codes}), micro.output())


@pytest.mark.parametrize("case", CONVERTED + INT8_ONLY)
def test_int8_files_equal_tflite_micro(case, tmp_path):
    sketch = Sketch(seed=SEED)
    kinds = case(sketch)
    model = load(tmp_path, sketch.content())
    assert not model.source.has_float
    samples = model.source.random_samples(8)
    assert_import_matches(model, sketch.content(), samples)
    assert_export_matches(model.graph, samples)
    assert kinds in (None, [type(layer).__name__ for layer in model.graph.layers])


@pytest.mark.parametrize("case", CONVERTED + FLOAT_ONLY)
def test_float_files_match_litert(case, tmp_path):
    sketch = Sketch("float32", SEED)
    kinds = case(sketch)
    model = load(tmp_path, sketch.content())
    if case in FLOAT_ONLY and kinds:
        assert [type(layer).__name__ for layer in model.graph.layers] == kinds
    assert model.agreement.framework == "LiteRT" and model.agreement.largest_error < 1e-5
    assert_export_matches(model.graph, model.source.random_samples(2))


@pytest.mark.parametrize("stored", ["float16", "int8"])
def test_float_files_with_narrow_weights(stored, tmp_path):
    sketch = Sketch("float32", SEED)
    x = sketch.input(1, 32)
    weights = sketch.tensor((8, 32), (0.01, 0), stored, sketch.rng.integers(-127, 128, (8, 32)))
    if stored == "float16":
        sketch.file.tensors[weights].scales = sketch.file.tensors[weights].zero_points = ()
        weights = sketch.add("DEQUANTIZE", [weights], (8, 32))
    sketch.add("FULLY_CONNECTED", [x, weights, -1], (1, 8), FusedActivationFunction=0)
    model = load(tmp_path, sketch.content())
    assert model.source.has_float and model.agreement.largest_error < 1e-5


def test_a_file_made_for_a_batch_runs_one_sample_at_a_time(tmp_path):
    sketch = Sketch()
    sketch.conv(sketch.input(3, 4, 4, 2))
    model, micro = load(tmp_path, sketch.content()), Micro(sketch.content())
    samples = model.source.random_samples(3)
    micro.invoke(samples[0])
    assert np.array_equal(model.run_golden(samples)[0], micro.output())


@pytest.mark.parametrize("shape", [(3,), (3, 4, 5)])
def test_an_export_with_a_scale_for_each_channel_comes_back_exactly(shape, tmp_path):
    units = np.float32([1e-3, 1, 1e3]).reshape(3, *[1] * len(shape[1:]))
    sketch = onnx_files.Sketch()
    weights = sketch.random(3, 3).reshape(3, *units.shape) / units * units[::-1, None]
    options = {} if shape[1:] else {"transB": 1}
    sketch.add("Conv" if shape[1:] else "Gemm", sketch.input(1, *shape), weights, **options)
    source = read_model(sketch.save(tmp_path))
    samples = [(source.random_samples(64)[0] + 5) * units]
    first = quantize(source, samples)
    assert first.graph.inputs[0].channel_scaling and first.graph.outputs[0].channel_scaling
    (path := tmp_path / "model.tflite").write_bytes(export_tflite(first.graph))
    again = quantize(read_model(path))
    assert again.source.float_graph.exact and len(again.graph.layers) == 1
    assert np.array_equal(again.run_golden(samples)[0], first.run_golden(samples)[0])
    result = goldgate.compile(path, calibrate=samples[0], out=tmp_path / "board")
    assert result.report["faithful"] and "TFLite Micro" in result.verdicts["import"]


def unsupported_file():
    sketch = Sketch()
    shape = (1, 4, 4, 4)
    x = sketch.add("L2_NORMALIZATION", [sketch.input(*shape)], shape)
    x = sketch.conv(sketch.conv(x), FusedActivationFunction=4)
    sketch.add("SIGN", [sketch.add("CAST", [x], shape, dtype="float32")], shape, dtype="float32")
    return sketch.content()


def test_every_obstacle_is_listed_at_once(tmp_path):
    with pytest.raises(UnsupportedError) as caught:
        load(tmp_path, unsupported_file())
    names = [reason.split()[0] for reason in caught.value.reasons]
    assert names == ["l2_normalization_0", "conv_2d_2", "cast_3", "sign_4"]


@pytest.mark.parametrize(
    ("dtype", "reason"), [("uint16", "uint16 values; convert"), ("int16", "output must have scale")]
)
def test_other_integer_types_and_scales_are_refused(dtype, reason, tmp_path):
    sketch = Sketch(dtype)
    sketch.add("TANH", [sketch.input(1, 4, scale=(0.1, 0))], (1, 4), scale=(0.1, 0))
    with pytest.raises(UnsupportedError, match=reason):
        load(tmp_path, sketch.content())


def test_a_softmax_in_the_middle_is_refused_only_by_the_engines(tmp_path):
    net = Network()
    graph = net.graph(net.dense(net.softmax(net.input((1, 1, 4))), 2))
    imported, codes = load(tmp_path, export_tflite(graph)).graph, random_codes(graph, 8)
    assert np.array_equal(*golden.run(imported, codes).values(), *golden.run(graph, codes).values())
    with pytest.raises(UnsupportedError, match="softmax_0: the streaming engine has no Softmax"):
        Target.choose(imported, codes, "stream")


def test_an_int8_file_needs_no_heavy_library(tmp_path):
    net = Network()
    (tmp_path / "good.tflite").write_bytes(
        export_tflite(net.graph(net.conv(net.input((4, 4, 2)), 2)))
    )
    (tmp_path / "bad.tflite").write_bytes(unsupported_file())
    script = """
import contextlib, sys
from goldgate import errors, models
models.quantize(models.read_model("good.tflite"))
with contextlib.suppress(errors.UnsupportedError):
    models.read_model("bad.tflite")
print(sorted({"onnx", "onnxruntime", "torch", "ai_edge_litert.interpreter"} & set(sys.modules)))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.strip() == "[]"


def test_a_file_cut_anywhere_is_refused(tmp_path):
    content = export_tflite(random_graph(SEED))
    for size in [*range(12), *range(12, len(content), len(content) // 60)]:
        with pytest.raises(InputError, match="cut short"):
            load(tmp_path, content[:size])


def test_only_int8_is_exported_and_an_int8_file_stays_int8(tmp_path):
    with pytest.raises(InputError, match="use --format int8"):
        export_tflite(random_graph(SEED, INT16))
    source = load(tmp_path, export_tflite(random_graph(SEED))).source
    with pytest.raises(InputError, match="keeps its scales"):
        quantize(source, None, "int16")


@pytest.mark.parametrize(
    "name", ["kws_ref_model", "pretrainedResnet_quant", "vww_96_int8", "ad01_int8"]
)
def test_mlperf_tiny_equals_tflite_micro(name, data_dir):
    path = data_dir / "mlperf-tiny" / f"{name}.tflite"
    model = quantize(read_model(path))
    samples = model.source.random_samples(100, SEED)
    assert assert_import_matches(model, path.read_bytes(), samples) > len(model.graph.layers)
    assert_export_matches(model.graph, [samples[0][:3]])
    assert not any(isinstance(layer, Reshape) for layer in model.graph.layers)
