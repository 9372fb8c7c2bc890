"""Transposed convolutions, resizing and adaptive pools, against PyTorch and TFLite Micro."""

import numpy as np
import pytest
import torch
from onnxruntime import quantization
from torch import nn
from torch.nn import functional

from goldgate.errors import UnsupportedError
from goldgate.models import quantize, read_model
from goldgate.models.source_check import compare
from scripts.generate_operators import Apply
from tb.bench import SEED, count
from tb.host.models import onnx_files, tflite_files
from tb.host.models.onnx_files import exported, kinds
from tb.host.models.operators.checks import check_module, check_sketch, normal
from tb.host.models.oracle import Micro
from tb.host.models.peer import Reader

pytestmark = pytest.mark.filterwarnings("ignore")
FORMATS = pytest.mark.parametrize("format", ["int8", "16x8", "int16"])


def test_random_transposed_convolutions():
    rng = np.random.default_rng(SEED)
    for number in range(count(24)):
        rank, groups = rng.integers(1, 3), rng.choice([1, 1, 2, 4])
        kernel, stride, dilation = (rng.integers(1, most, rank) for most in (6, 5, 3))
        padding, extra = rng.integers(0, kernel), rng.integers(0, stride)
        options = [x.tolist() for x in (kernel, stride, padding, extra)]
        module = (nn.ConvTranspose1d, nn.ConvTranspose2d)[rank - 1](
            4, 8, *options, int(groups), number % 4 > 0, dilation.tolist()
        )
        print(module)
        format = "int8" if number % 3 else "16x8"
        check_module(module, normal(4, *rng.integers(5, 9, rank).tolist()), format=format)


@pytest.mark.parametrize(("kernel", "padding", "extra"), [(2, 0, 0), (4, 1, 0), (3, 1, 1)])
def test_a_transposed_convolution_multiplies_no_inserted_zeros(kernel, padding, extra):
    model = check_module(nn.ConvTranspose2d(3, 5, kernel, 2, padding, extra), normal(3, 6, 7))
    assert model.graph.macs == 6 * 7 * kernel**2 * 3 * 5
    assert set(kinds(model)) == {"Conv", "Concat"}


@pytest.mark.parametrize("extra", [0, 1])
def test_a_batch_norm_and_a_relu_fold_into_a_transposed_convolution(extra):
    norm = nn.BatchNorm2d(5)
    norm.running_mean.normal_(0, 0.3), norm.running_var.uniform_(0.5, 2)
    module = nn.Sequential(nn.ConvTranspose2d(3, 5, 3, 2, 1, extra), norm, nn.ReLU())
    model = check_module(module, normal(3, 6, 7))
    assert kinds(model).count("Conv") == 4 and "Clip" not in kinds(model)


@pytest.mark.parametrize(
    "options",
    [{"auto_pad": "SAME_UPPER"}, {"auto_pad": "SAME_LOWER"}, {"output_shape": [8, 10]}],
    ids=str,
)
def test_onnx_works_out_a_transposed_convolutions_padding(options, tmp_path):
    s = onnx_files.Sketch()
    s.add("ConvTranspose", s.input(1, 2, 4, 5), s.random(2, 3, 3, 3), strides=[2, 2], **options)
    assert onnx_files.load(s.save(tmp_path)).agreement.values


@pytest.mark.parametrize("valid", [False, True])
@pytest.mark.parametrize(("kernel", "stride"), [(2, 2), (3, 2), (4, 2), (5, 3), (3, 1), (1, 2)])
def test_tflite_transposed_convolutions_equal_tflite_micro(kernel, stride, valid, tmp_path):
    s = tflite_files.Sketch()
    shape = [1, *(size * stride + valid * max(kernel - stride, 0) for size in (4, 5)), 6]
    weights, bias = s.parameters(6, kernel, kernel, 3)
    inputs = [s.integers(shape), weights, s.input(1, 4, 5, 3), *[bias] * (kernel > 2)]
    options = {"StrideH": stride, "StrideW": stride, "FusedActivationFunction": kernel % 2}
    s.add("TRANSPOSE_CONV", inputs, shape, scale=(0.03, 9), Padding=int(valid), **options)
    check_sketch(s, tmp_path)


RESIZES = {
    "twice": {"scale_factor": 2},
    "three times": {"scale_factor": 3},
    "sixteen times": {"scale_factor": 16},
    "corners": {"scale_factor": 2, "align_corners": True},
    "odd sizes": {"size": (13, 7)},
    "a fraction": {"scale_factor": 1.7},
    "half": {"scale_factor": 0.5},
    "to one row": {"size": (1, 4)},
    "cubic": {"scale_factor": 2, "mode": "bicubic"},
}


@FORMATS
@pytest.mark.parametrize("name", RESIZES)
def test_resizing(name, format):
    module = Apply(lambda x: functional.interpolate(x, **{"mode": "bilinear"} | RESIZES[name]))
    least = 70 if format != "int8" and name != "cubic" else 33
    model = check_module(module, normal(3, 8, 10), format=format, least_db=least)
    assert set(kinds(model)) <= {"Resample", "Slice", "Upsample"}


def test_resizing_a_sequence():
    check_module(nn.Upsample(size=50, mode="linear"), normal(20, 18))


@pytest.mark.parametrize("antialias", [0, 1])
@pytest.mark.parametrize(
    "mode",
    ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"],
)
def test_every_coordinate_mode_of_onnx(mode, antialias, tmp_path):
    s = onnx_files.Sketch(opset=19)
    options = {"mode": "linear", "coordinate_transformation_mode": mode, "antialias": antialias}
    s.add("Resize", s.input(1, 2, 23, 6), "", [1.0, 1.0, 0.3, 2.6], **options)
    model = onnx_files.load(s.save(tmp_path))
    samples = model.source.random_samples(4)
    assert onnx_files.snr(model.run_golden(samples)[0], model.source.run_float(samples)[0]) > 25


def test_a_crop_that_leaves_the_image_is_refused(tmp_path):
    s = onnx_files.Sketch()
    box = [0.0, 0.0, 0.5, 0.5, 1.0, 1.0, 1.5, 1.5]
    options = {"mode": "linear", "coordinate_transformation_mode": "tf_crop_and_resize"}
    s.add("Resize", s.input(1, 2, 4, 4), box, "", [1, 2, 3, 3], **options)
    with pytest.raises(UnsupportedError, match="reaches outside its input"):
        read_model(s.save(tmp_path))


def _bilinear(size, corners, centres, dtype="int8"):
    s = tflite_files.Sketch(dtype)
    options = {"AlignCorners": corners, "HalfPixelCenters": centres}
    s.add("RESIZE_BILINEAR", [s.input(1, 5, 6, 19), s.integers(size)], (1, *size, 19), **options)
    return s


@pytest.mark.parametrize(
    ("size", "corners", "centres"),
    [
        ((10, 12), False, True),
        ((20, 24), False, True),
        ((40, 48), False, False),
        ((9, 11), True, False),
        ((5, 17), False, True),
        ((1, 3), True, False),
    ],
)
def test_bilinear_resizing_equals_tflite_micro(size, corners, centres, tmp_path):
    assert not check_sketch(_bilinear(size, corners, centres), tmp_path).notes


@pytest.mark.parametrize(("corners", "centres"), [(False, True), (True, False), (False, False)])
def test_any_other_ratio_is_within_one_step_and_says_so(corners, centres, tmp_path):
    content = _bilinear((17, 13), corners, centres).content()
    model, micro = tflite_files.load(tmp_path, content), Micro(content)
    (samples,) = model.source.random_samples(4)
    for sample, found in zip(samples, model.run_golden([samples])[0], strict=True):
        micro.invoke(sample)
        assert np.abs(found - micro.output().astype(int)).max() == 1
    assert "within one step of TFLite Micro" in model.notes[0]
    assert not compare(model.source, [samples], model.graph).difference
    assert tflite_files.load(tmp_path, _bilinear((17, 13), corners, centres, "float32").content())


@FORMATS
@pytest.mark.parametrize(
    "module",
    [
        nn.AdaptiveAvgPool2d((3, 4)),
        nn.AdaptiveAvgPool2d((None, 7)),
        nn.AdaptiveAvgPool2d(12),
        nn.AdaptiveMaxPool2d((3, 4)),
        nn.AdaptiveMaxPool2d((9, None)),
        nn.Sequential(nn.Flatten(2), nn.AdaptiveAvgPool1d(9)),
        nn.Sequential(nn.Flatten(2), nn.AdaptiveMaxPool1d(9)),
    ],
    ids=str,
)
def test_adaptive_pools(module, format):
    model = check_module(module, normal(3, 8, 10), format=format)
    assert set(kinds(model)) <= {"Resample", "Upsample", "MaxPool", "Slice", "Reshape"}


@pytest.mark.parametrize("size", [(3, 4), (5, 6)])
def test_an_adaptive_pool_as_the_default_exporter_writes_it(size, tmp_path):
    """The second has windows of unlike sizes, which come as masks and a chain of sums."""
    torch.manual_seed(SEED)
    module = nn.Sequential(nn.Conv2d(3, 4, 1), nn.AdaptiveAvgPool2d(size), nn.Tanh())
    path = exported(module, (3, 7, 10), tmp_path, dynamo=True)
    assert kinds(check_module(module, normal(3, 7, 10), path=path)) == [
        "Conv",
        "Resample",
        "Lookup",
    ]


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_sizes_that_keras_computes_for_a_free_batch(dtype, tmp_path):
    s, whole = tflite_files.Sketch(dtype), {"scale": None, "dtype": "int32"}
    x = s.input(1, 4, 5, 3)
    size, bounds = s.add("SHAPE", [x], (4,), OutType=2, **whole), map(s.integers, ([0], [1], [1]))
    batch = s.add("STRIDED_SLICE", [size, *bounds], (), ShrinkAxisMask=1, **whole)
    shape = s.add("PACK", [batch, *map(s.integers, (8, 10, 6))], (4,), ValuesCount=4, **whole)
    weights, bias = s.parameters(6, 3, 3, 3)
    y = s.add("TRANSPOSE_CONV", [shape, weights, x, bias], (1, 8, 10, 6), StrideH=2, StrideW=2)
    new = s.add(
        "STRIDED_SLICE", [size, *map(s.integers, ([1], [3], [1]))], (2,), BeginMask=0, **whole
    )
    s.add("RESIZE_BILINEAR", [y, new], (1, 4, 5, 6), HalfPixelCenters=True)
    model = tflite_files.load(tmp_path, s.content())
    agreement = compare(model.source, model.source.random_samples(2), model.graph)
    assert agreement.values and not agreement.difference


def test_a_qdq_decoder_keeps_its_codes(tmp_path):
    layers = nn.Conv2d(3, 4, 1), nn.ConvTranspose2d(4, 6, 3, 2, 1), nn.ReLU()
    module = nn.Sequential(
        *layers, nn.Upsample(scale_factor=2, mode="bilinear"), nn.Conv2d(6, 2, 1)
    )
    x, path = normal(3, 5, 6), tmp_path / "qdq.onnx"
    quantization.quantize_static(exported(module, (3, 5, 6), tmp_path), path, Reader(x))
    model = quantize(read_model(path), [x])
    agreement = compare(model.source, [x], model.graph)
    assert not agreement.difference and agreement.largest_steps <= 1
