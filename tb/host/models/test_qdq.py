"""QDQ models, operator by operator against unoptimized ONNX Runtime."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from goldgate.errors import UnsupportedError
from goldgate.golden.ops.convolution import Conv
from goldgate.models import quantize, read_model
from goldgate.models.source_check import compare
from tb.bench import SEED
from tb.host.models.onnx_files import Sketch, kinds
from tb.host.models.oracle import assert_export_matches
from tb.host.models.peer import by_runtime

SHAPE = (1, 4, 6, 6)
SOURCE = 0.03, np.int8(-5)
# Finer, coarser, half of all values on a tie, and only another zero point and type.
OUTPUTS = [(0.00413, np.int8(3)), (0.11, np.uint8(100)), (0.06, np.int8(0)), (0.03, np.uint8(7))]


def rounded(s, x, scale, zero_point):
    return s.add(
        "DequantizeLinear", s.add("QuantizeLinear", x, scale, zero_point), scale, zero_point
    )


def stored(s, shape, scale=0.02, zero_point=9):
    codes = s.rng.integers(-100, 100, shape).astype(np.int8)
    return s.add("DequantizeLinear", codes, scale, np.int8(zero_point))


def steps_off(sketch, folder, step):
    """The model, and how far each output is from ONNX Runtime's. It needs no calibration."""
    path = sketch.save(folder)
    source = read_model(path)
    model = quantize(source)
    # Small samples too, which a fine output scale does not saturate.
    sizes = np.geomspace(0.1, 2, 24, dtype=np.float32).reshape(-1, 1, 1, 1)
    samples = source.random_samples(24, SEED)[0] * sizes
    found, wanted = model.run_golden([samples])[0], by_runtime(path, samples)
    assert len(np.unique(wanted)) > 2
    assert compare(source, [samples], model.graph).difference is None
    return model, np.rint(np.abs(found.astype(float) - wanted) / step)


def average(**options):
    return lambda s, x: s.add("AveragePool", x, **{"kernel_shape": [3, 3]} | options)


def joined(s, x):
    other = rounded(s, s.add("Relu", x), 0.013, np.uint8(0))
    return s.add("Concat", x, other, stored(s, (1, 2, 6, 6)), axis=1)


def split_and_joined(s, x):
    left, right = s.add("Split", x, axis=1, outputs=2, num_outputs=2)
    return s.add("Concat", rounded(s, right, 0.05, np.int8(9)), left, axis=2)


# Each output code is one of ONNX Runtime's, ties included.
EXACT = {
    "identity": lambda s, x: s.add("Identity", x),
    "max pool": lambda s, x: s.add("MaxPool", x, kernel_shape=[2, 2], pads=[1, 0, 0, 1]),
    "global max pool": lambda s, x: s.add("GlobalMaxPool", x),
    "relu": lambda s, x: s.add("Relu", x),
    "clip between codes": lambda s, x: s.add("Clip", x, -0.104, 0.317),
    "relu and pool": lambda s, x: s.add("MaxPool", s.add("Relu", x), kernel_shape=[2, 2]),
    "transpose": lambda s, x: s.add("Flatten", s.add("Transpose", x, perm=[0, 3, 1, 2])),
    "slice": lambda s, x: s.add("Slice", x, [1], [6], [2], [2]),
    "gather": lambda s, x: s.add("Gather", x, [3, 0, 0], axis=3),
    "resize": lambda s, x: s.add("Resize", x, "", [1.0, 1.0, 2.0, 1.5]),
    "tile": lambda s, x: s.add("Tile", x, [1, 1, 2, 1]),
    "depth to space": lambda s, x: s.add("DepthToSpace", x, blocksize=2),
    "pad with zeros": lambda s, x: s.add("Pad", x, [0, 0, 1, 0, 0, 0, 0, 2]),
    "pad between codes": lambda s, x: s.add("Pad", x, [0, 1, 1, 0, 0, 0, 0, 2], 0.317),
    "pad past the input's range": lambda s, x: s.add("Pad", x, [0, 0, 1, 0, 0, 0, 0, 2], 9.0),
    "reflection": lambda s, x: s.add("Pad", x, [0, 0, 1, 0, 0, 0, 0, 2], mode="reflect"),
    "split": split_and_joined,
    "maximum": lambda s, x: s.add("Max", x, rounded(s, s.add("Tanh", x), 0.008, np.int8(0))),
    "minimum": lambda s, x: s.add("Min", rounded(s, s.add("Tanh", x), 0.008, np.int8(0)), x),
    "leaky relu": lambda s, x: s.add("LeakyRelu", x, alpha=0.5),
    "silu": lambda s, x: s.add("Mul", x, s.add("Sigmoid", x)),
    "cube": lambda s, x: s.add("Pow", x, 3.0),
}
# Hardware rounds a tie away from zero, and ONNX to the even code.
WITHIN_A_STEP = {
    "concat": joined,
    "average pool": average(strides=[2, 2]),
    "average with padding counted": average(pads=[1, 1, 1, 1], count_include_pad=1),
    "average with padding left out": average(pads=[1, 2, 1, 0]),
    "average with a last short window": average(strides=[2, 2], ceil_mode=1),
    "average and relu": lambda s, x: s.add("Flatten", s.add("Relu", average()(s, x))),
    "max pool and average": lambda s, x: average()(s, s.add("MaxPool", x, kernel_shape=[2, 1])),
    "global average": lambda s, x: s.add("GlobalAveragePool", x),
    "mean of channels": lambda s, x: s.add("ReduceMean", x, [1]),
    "sum": lambda s, x: s.add("ReduceSum", x, [1, 3]),
    "prelu": lambda s, x: s.add("PRelu", x, s.random(4, 1, 1)),
    "batch norm": lambda s, x: s.add("BatchNormalization", x, *s.random(3, 4), np.ones(4)),
    "softmax": lambda s, x: s.add("Softmax", x),
    "log-softmax": lambda s, x: s.add("LogSoftmax", s.add("Slice", x, [0], [2], [3])),
    "negation": lambda s, x: s.add("Neg", x),
    "add": lambda s, x: s.add("Add", x, rounded(s, s.add("Tanh", x), 0.008, np.int8(0))),
    "add a constant": lambda s, x: s.add("Sub", stored(s, (4, 6, 6), 0.07), x),
    "multiply by a constant": lambda s, x: s.add("Mul", x, stored(s, (4, 6, 6), 0.07)),
    "convolution": lambda s, x: s.add("Conv", x, stored(s, (3, 4, 3, 3), 0.002, 0)),
    "constant on the left": lambda s, x: s.add("MatMul", stored(s, (5, 6), 0.004, 0), x),
}


@pytest.mark.parametrize("name", EXACT | WITHIN_A_STEP)
def test_an_operator_rounds_once_to_its_own_output_scale(name, tmp_path):
    for scale, zero_point in OUTPUTS:
        s = Sketch(19)
        x = rounded(s, s.input(*SHAPE), *SOURCE)
        rounded(s, (EXACT | WITHIN_A_STEP)[name](s, x), scale, zero_point)
        model, off = steps_off(s, tmp_path, scale)
        assert off.max() <= (name not in EXACT), scale
        # Few values are near a tie at the first scale, but a mean's rescale rounds twice.
        assert off.mean() < (0.05 if scale == 0.00413 and name != "global average" else 0.3), scale
        assert not any("quantized again" in note for note in model.notes)
    assert_export_matches(model.graph, model.source.random_samples(1))


def test_operators_that_keep_their_scale_take_no_further_layer(tmp_path):
    s = Sketch(19)
    x = rounded(s, s.input(*SHAPE), *SOURCE)
    x = s.add("Conv", x, stored(s, (4, 4, 1, 1), 0.004, 0))
    left, right = s.add("Split", s.add("Relu", x), axis=1, outputs=2, num_outputs=2)
    x = s.add("Concat", rounded(s, right, *SOURCE), rounded(s, left, *SOURCE), axis=1)
    rounded(s, average()(s, rounded(s, x, *SOURCE)), *SOURCE)
    model, off = steps_off(s, tmp_path, SOURCE[0])
    assert kinds(model) == ["Conv", "Slice", "Slice", "Concat", "AveragePool"] and off.max() <= 1


def test_a_rounding_that_moves_before_a_pool_is_not_taken_for_a_wrong_import(tmp_path):
    """Half of the sums are on a tie, which the order of a float sum decides."""
    s = Sketch(19)
    weights = s.add("DequantizeLinear", s.rng.integers(-1, 2, (8, 4, 3, 3)).astype(np.int8), 0.1)
    x = s.add("Conv", rounded(s, s.input(*SHAPE), 0.3, np.int8(0)), weights)
    rounded(s, s.add("MaxPool", s.add("Neg", x), kernel_shape=[2, 2]), 0.06, np.int8(0))
    model, off = steps_off(s, tmp_path, 0.06)
    agreement = compare(model.source, model.source.random_samples(16), model.graph)
    assert off.max() == agreement.largest_steps == 1 and agreement.difference is None


def test_a_rounding_before_a_padded_convolution_stays(tmp_path):
    s = Sketch(19)
    x = rounded(s, s.add("Pad", s.input(*SHAPE), [0, 0, 1, 1, 0, 0, 1, 1]), 0.004, np.int8(0))
    rounded(s, s.add("Conv", x, stored(s, (3, 4, 3, 3), 0.002, 0)), 0.02, np.int8(0))
    model, off = steps_off(s, tmp_path, 0.02)
    assert kinds(model) == ["Conv"] and off.max() <= 1


def test_a_rounding_of_one_branch_leaves_the_other_alone(tmp_path):
    s = Sketch(19)
    x = s.input(*SHAPE)
    narrow = rounded(s, s.add("Flatten", x), 0.001, np.int8(0))
    path = s.save(tmp_path, s.add("Neg", x), narrow)
    source = read_model(path)
    samples = source.random_samples(8)
    np.testing.assert_allclose(
        quantize(source, samples).run_golden(samples)[0], -samples[0], atol=0.05
    )


ON_CODES = {
    "four bits": lambda s, x, code: s.add("Clip", x, code(2), code(17)),
    "an upper limit": lambda s, x, code: s.add("Clip", x, "", code(20)),
    "max": lambda s, x, code: s.add("Max", code(12), x),
    "min": lambda s, x, code: s.add("Min", x, code(12)),
    "max of two": lambda s, x, code: s.add("Max", x, s.add("Transpose", x, perm=[0, 1, 3, 2])),
    "pad with code 0": lambda s, x, code: s.add("Pad", x, [0, 0, 1, 0, 0, 0, 0, 2]),
    "pad": lambda s, x, code: s.add("Pad", x, [0, 0, 1, 0, 0, 0, 0, 2], code(77)),
    "concat": lambda s, x, code: s.add("Concat", code(np.full(SHAPE, 3)), x, axis=2),
    "max pool": lambda s, x, code: s.add("MaxPool", x, kernel_shape=[2, 2]),
    "resize": lambda s, x, code: s.add("Resize", x, "", [1.0, 1.0, 2.0, 2.0]),
}


@pytest.mark.parametrize("code", [np.int8, np.uint8])
@pytest.mark.parametrize("name", ON_CODES)
def test_an_operator_before_the_dequantization_works_on_codes(name, code, tmp_path):
    s = Sketch(19)
    codes = s.add("QuantizeLinear", s.input(*SHAPE), 0.1, code(9))
    s.add("DequantizeLinear", ON_CODES[name](s, codes, code), 0.1, code(9))
    assert steps_off(s, tmp_path, 0.1)[1].max() == 0


def test_a_relu_on_codes_cuts_at_code_0(tmp_path):
    s = Sketch(19)
    s.add("Relu", s.add("QuantizeLinear", s.input(*SHAPE), 0.1, np.int8(9)))
    assert steps_off(s, tmp_path, 1)[1].max() == 0


def test_a_clip_on_codes_becomes_the_clamp_of_the_layer_before(tmp_path):
    """A 4-bit ReLU, as Brevitas writes it."""
    s = Sketch(19)
    x = s.add("Conv", rounded(s, s.input(*SHAPE), *SOURCE), stored(s, (3, 4, 3, 3), 0.01, 0))
    codes = s.add("QuantizeLinear", s.add("Relu", x), 0.4, np.uint8(0))
    s.add("DequantizeLinear", s.add("Clip", codes, np.uint8(0), np.uint8(15)), 0.4, np.uint8(0))
    model, off = steps_off(s, tmp_path, 0.4)
    (layer,) = model.graph.layers
    assert layer.clamp == (-128, -113) and off.max() <= 1 and off.mean() < 0.01


def test_a_float_bias_beside_four_bit_weights_is_not_rounded_coarsely(tmp_path):
    def four_bits(x):
        codes = s.add("QuantizeLinear", x, 0.25, np.int8(0))
        clipped = s.add("Clip", codes, np.int8(-8), np.int8(7))
        return s.add("DequantizeLinear", clipped, 0.25, np.int8(0))

    s = Sketch(19)
    weights = four_bits(s.random(16, 4, 1, 1))
    four_bits(s.add("Conv", four_bits(s.input(*SHAPE)), weights, s.random(16)))
    _, off = steps_off(s, tmp_path, 0.25)
    assert off.max() <= 1 and off.mean() < 0.03


@pytest.mark.parametrize("kind", ["Add", "Mul", "Abs", "Neg"])
def test_arithmetic_on_codes_is_refused(kind, tmp_path):
    s = Sketch(19)
    codes = s.add("QuantizeLinear", s.input(1, 4), 0.1, np.int8(9))
    s.add(
        "DequantizeLinear", s.add(kind, *[codes] * (1 + (kind in ("Add", "Mul")))), 0.1, np.int8(9)
    )
    with pytest.raises(UnsupportedError, match=rf"\({kind}\): it computes on codes"):
        read_model(s.save(tmp_path))


@pytest.mark.parametrize("by_attribute", [False, True])
@pytest.mark.parametrize(
    ("code", "name"),
    [
        (TensorProto.FLOAT8E4M3FN, "float8_e4m3fn"),
        (TensorProto.FLOAT8E5M2, "float8_e5m2"),
        (TensorProto.FLOAT4E2M1, "float4_e2m1fn"),
        (TensorProto.INT4, "int4"),
        (TensorProto.UINT4, "uint4"),
    ],
)
def test_other_types_of_code_are_refused_by_name(code, name, by_attribute, tmp_path):
    s = Sketch(23)
    zero_point = [] if by_attribute else [np.zeros((), onnx.helper.tensor_dtype_to_np_dtype(code))]
    options = {"output_dtype": code} if by_attribute else {}
    codes = s.add("QuantizeLinear", s.input(1, 4), 0.1, *zero_point, **options)
    s.add("Relu", s.add("DequantizeLinear", codes, 0.1, *zero_point))
    with pytest.raises(UnsupportedError, match=rf"quantizelinear0 .* makes {name} values"):
        read_model(s.save(tmp_path))


@pytest.mark.parametrize(("code", "name"), [(17, "float8_e4m3fn"), (16, "bfloat16")])
def test_a_cast_that_rounds_is_refused_by_name(code, name, tmp_path):
    s = Sketch(21)
    s.add("Cast", s.add("Cast", s.input(1, 4), to=code), to=TensorProto.FLOAT)
    with pytest.raises(UnsupportedError, match=rf"cast0 .* makes {name} values"):
        read_model(s.save(tmp_path))


@pytest.mark.parametrize("dtype", [TensorProto.INT8, TensorProto.UINT8, TensorProto.INT4])
def test_stored_weights_keep_their_codes_through_a_transpose_and_a_negative_gain(dtype, tmp_path):
    s, offset = Sketch(21), 128 * (dtype == TensorProto.UINT8)
    codes, scales = s.rng.integers(-7, 8, (5, 3)), np.array([0.1, 0.2, 0.3, 0.4, 0.5])
    held = [
        x.astype(onnx.helper.tensor_dtype_to_np_dtype(dtype))
        for x in (codes + offset, np.full(5, offset))
    ]
    weights = s.add("Transpose", s.add("DequantizeLinear", held[0], scales, held[1], axis=0))
    x = s.add("Gemm", rounded(s, s.input(1, 3), *SOURCE), weights, alpha=-2.0)
    rounded(s, x, 0.2, np.int8(0))
    (layer,) = quantize(read_model(s.save(tmp_path))).graph.layers
    assert isinstance(layer, Conv) and np.array_equal(layer.weights.reshape(5, 3), -codes)
    np.testing.assert_allclose(layer.weight_scales, 2 * scales, rtol=1e-6)
