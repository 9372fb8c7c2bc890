"""TFLite files in 16x8, all in uint8, or with sparse weights."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert

import goldgate
from goldgate.errors import InputError
from goldgate.models import quantize, read_model
from goldgate.models.tflite.sparse import densified
from tb.bench import SIM
from tb.host.flows.judging import judged
from tb.host.models.oracle import Micro
from tb.host.models.tflite_files import UNIT_STRIDE, Sketch

FILES = Path(__file__).with_name("files")
IMAGE, WIDE, OTHER, Q15 = (1, 5, 6, 3), (2e-4, 0), (3.1e-4, 0), (2.0**-15, 0)


def parameters(sketch, shape, axis, bias, per_channel=True):
    scales = sketch.rng.uniform(1e-3, 3e-3, shape[axis] if per_channel else 1)
    zeros, codes = [0] * len(scales), sketch.rng.integers(-127, 128, shape)
    weights = sketch.tensor(shape, (scales, zeros), "int8", codes, axis)
    if not bias:
        return [weights]
    values = sketch.rng.integers(-(10**6), 10**6, shape[axis])
    return [weights, sketch.tensor(values.shape, (WIDE[0] * scales, zeros), bias, values)]


def conv(bias):
    return lambda s, x: s.add(
        "CONV_2D",
        [x, *parameters(s, (4, 3, 3, 3), 0, bias)],
        (1, 5, 6, 4),
        scale=OTHER,
        **UNIT_STRIDE,
    )


def dense(bias, per_channel):
    return lambda s, x: s.add(
        "FULLY_CONNECTED", [x, *parameters(s, (7, 90), 0, bias, per_channel)], (1, 7), scale=OTHER
    )


def unary(kind, scale=OTHER, **options):
    return lambda s, x: s.add(kind, [x], IMAGE, scale=scale, **options)


def binary(kind):
    return lambda s, x: s.add(kind, [x, unary("TANH", Q15)(s, x)], IMAGE, scale=OTHER)


def pool(kind):
    options = UNIT_STRIDE | {"FilterHeight": 3, "FilterWidth": 2}
    return unary(kind, WIDE, **options)


WIDE_CASES = {
    **{f"conv, {bias} bias": conv(bias) for bias in ("int64", "int32", None)},
    **{
        f"dense, {bias} bias, {each}": dense(bias, each)
        for bias in ("int64", "int32", None)
        for each in (False, True)
    },
    "depthwise": lambda s, x: s.add(
        "DEPTHWISE_CONV_2D",
        [x, *parameters(s, (1, 3, 3, 3), 3, "int64")],
        IMAGE,
        scale=OTHER,
        DepthMultiplier=1,
        FusedActivationFunction=3,
        **UNIT_STRIDE,
    ),
    "transposed": lambda s, x: s.add(
        "TRANSPOSE_CONV",
        [
            s.integers([1, 10, 12, 4]),
            (both := parameters(s, (4, 3, 3, 3), 0, "int64"))[0],
            x,
            both[1],
        ],
        (1, 10, 12, 4),
        scale=OTHER,
        StrideH=2,
        StrideW=2,
    ),
    **{kind: binary(kind) for kind in ("ADD", "SUB", "MUL")},
    **{kind: pool(kind) for kind in ("MAX_POOL_2D", "AVERAGE_POOL_2D")},
    **{kind: unary(kind, Q15) for kind in ("LOGISTIC", "TANH")},
    **{kind: unary(kind) for kind in ("RELU", "QUANTIZE")},
    "RELU6": unary("RELU6", WIDE),
    "SOFTMAX": unary("SOFTMAX", Q15, Beta=1.0),
    "LEAKY_RELU": unary("LEAKY_RELU", Alpha=0.3),
    **{
        kind: lambda s, x, kind=kind: s.add(kind, [x, s.integers([1, 2])], (1, 3), scale=OTHER)
        for kind in ("MEAN", "SUM")
    },
    "through int8": lambda s, x: unary("QUANTIZE")(
        s, unary("QUANTIZE", (0.04, 5), dtype="int8")(s, x)
    ),
    "PAD": lambda s, x: s.add(
        "PAD", [x, s.integers([[0, 0], [1, 0], [0, 2], [0, 0]])], (1, 6, 8, 3), scale=WIDE
    ),
    "CONCATENATION": lambda s, x: s.add("CONCATENATION", [x, x], (1, 5, 6, 6), scale=WIDE, Axis=3),
}


def by_micro(content, samples):
    micro = Micro(content)
    return np.stack([micro.invoke(sample) or micro.output()[0].copy() for sample in samples])


def saved(sketch, folder):
    path = folder / "model.tflite"
    path.write_bytes(sketch.content())
    return path


def wide_file(case, folder):
    sketch = Sketch("int16")
    WIDE_CASES[case](sketch, sketch.input(*IMAGE, scale=WIDE))
    samples = sketch.rng.integers(-32768, 32768, (200, *IMAGE[1:])).astype(np.int16)
    return saved(sketch, folder), samples


@pytest.mark.parametrize("case", WIDE_CASES)
def test_16x8_is_identical_to_tflite_micro(case, tmp_path):
    path, samples = wide_file(case, tmp_path)
    (found,) = quantize(read_model(path)).run_golden([samples])
    np.testing.assert_array_equal(found, by_micro(path.read_bytes(), samples), strict=True)


@pytest.mark.parametrize("case", ["conv, int32 bias", "LEAKY_RELU", "MUL", "through int8", "MEAN"])
def test_16x8_runs_on_the_default_array(case, tmp_path):
    path, samples = wide_file(case, tmp_path)
    result = goldgate.run(path, samples[:2], sim=SIM, jobs=1)
    assert (result.exit_status, result.config) == (0, "default")
    np.testing.assert_array_equal(result.outputs, by_micro(path.read_bytes(), samples[:2]))


def test_a_16x8_file_from_keras_is_identical_from_float_to_float():
    path = FILES / "keras_cnn_16x8.tflite"
    samples = np.random.default_rng(0).standard_normal((64, 49, 10, 1), np.float32)
    (found,) = quantize(read_model(path)).run_golden([samples])
    np.testing.assert_array_equal(found, by_micro(path.read_bytes(), samples))
    assert "matches TFLite Micro" in judged(path, samples).verdicts["import"]
    with pytest.raises(InputError, match="MIXED"):
        judged(path, samples, config="large")


def by_litert(path, samples):
    runtime = litert.Interpreter(
        str(path), experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF
    )
    runtime.allocate_tensors()
    (source,), (result,) = runtime.get_input_details(), runtime.get_output_details()

    def run(sample):
        runtime.set_tensor(source["index"], sample[None])
        runtime.invoke()
        return runtime.get_tensor(result["index"])[0]

    return np.stack([*map(run, samples)])


@pytest.mark.parametrize("zero_point", [0, 100, 128, 255])
def test_uint8_weights_keep_all_their_nine_bits(zero_point, tmp_path):
    sketch, scale = Sketch("uint8"), (0.05, 120)

    def weighted(kind, x, shape, axis, result, **options):
        codes = np.resize([0, 255, *sketch.rng.integers(256, size=np.prod(shape))], shape)
        bias = sketch.rng.integers(-3000, 3000, shape[axis])
        weights = sketch.tensor(shape, (2.0**-10, zero_point), data=codes)
        inputs = [x, weights, sketch.tensor(bias.shape, (0.05 / 1024, 0), "int32", bias)]
        return sketch.add(kind, inputs, result, scale=scale, **options)

    x = sketch.input(*IMAGE, scale=scale)
    x = weighted("CONV_2D", x, (4, 3, 3, 3), 0, (1, 3, 3, 4), StrideH=2, StrideW=2)
    options = UNIT_STRIDE | {"DepthMultiplier": 1, "DilationWFactor": 2}
    y = weighted("DEPTHWISE_CONV_2D", x, (1, 3, 3, 4), 3, (1, 3, 3, 4), **options)
    sketch.add("ADD", [x, y], (1, 3, 3, 4), scale=(0.08, 131))
    path, samples = (
        saved(sketch, tmp_path),
        sketch.rng.integers(256, size=(32, 5, 6, 3), dtype="u1"),
    )
    wanted = by_litert(path, samples)
    (found,) = quantize(read_model(path)).run_golden([samples])
    assert len(np.unique(wanted)) > 30
    np.testing.assert_array_equal(found, wanted, strict=True)
    assert judged(path, samples).faithful


def test_a_uint8_join_rescales_its_inputs(tmp_path):
    sketch = Sketch("uint8")
    x = sketch.input(*IMAGE, scale=(0.05, 120))
    y = sketch.add("LOGISTIC", [x], IMAGE, scale=(1 / 256, 0))
    sketch.add("CONCATENATION", [x, y], (1, 5, 6, 6), scale=(0.06, 100), Axis=3)
    path, samples = saved(sketch, tmp_path), sketch.rng.integers(256, size=(8, 5, 6, 3), dtype="u1")
    (found,) = quantize(read_model(path)).run_golden([samples])
    assert np.abs(found.astype(int) - by_litert(path, samples)).max() <= 1


def test_a_pruned_model_from_keras_matches_litert():
    samples = np.random.default_rng(0).standard_normal((32, 128), np.float32)
    result = judged(FILES / "keras_mlp_sparse.tflite", samples)
    assert result.faithful and "matches LiteRT" in result.verdicts["import"]


def test_a_sparse_tensor_in_blocks():
    def level(size=0, segments=None, indices=None):
        vectors = (SimpleNamespace(values=values) for values in (segments, indices))
        return SimpleNamespace(
            format=int(not size),
            denseSize=size,
            arraySegments=next(vectors),
            arrayIndices=next(vectors),
        )

    levels = [level(3), level(0, [0, 1, 1, 3], [1, 0, 1]), level(2)]
    sparsity = SimpleNamespace(traversalOrder=[0, 1, 2], blockMap=[1], dimMetadata=levels)
    dense = densified(np.arange(1, 7), (3, 4), sparsity)
    assert dense.tolist() == [[0, 0, 1, 2], [0, 0, 0, 0], [3, 4, 5, 6]]
    levels[0] = level(1 << 30)
    with pytest.raises(ValueError, match="more entries"):
        densified(np.arange(1, 7), (3, 4), sparsity)
