"""The 16x8 forms of the resizing and selecting operators, against TFLite's runtimes."""

import numpy as np
import pytest

from goldgate.models.source_check import compare
from tb.host.models.operators.checks import assert_compiles
from tb.host.models.tflite_files import Sketch, load

WIDE, OTHER, SHAPE = (2e-4, 0), (7e-4, 0), (1, 4, 5, 6)


def table(s, *shape):
    return s.tensor(shape, WIDE, data=s.rng.integers(-32767, 32768, shape))


def transposed_conv(s, x):
    scales = s.rng.uniform(1e-3, 3e-3, 3), [0] * 3
    weights = s.tensor((3, 3, 3, 6), scales, "int8", s.rng.integers(-127, 128, (3, 3, 3, 6)))
    bias = s.tensor(
        (3,), (WIDE[0] * scales[0], [0] * 3), "int64", s.rng.integers(-(10**6), 10**6, 3)
    )
    inputs = [s.integers([1, 9, 11, 3]), weights, x, bias]
    s.add("TRANSPOSE_CONV", inputs, (1, 9, 11, 3), scale=OTHER, Padding=1, StrideH=2, StrideW=2)


def bilinear(s, x):
    s.add(
        "RESIZE_BILINEAR",
        [x, s.integers([8, 10])],
        (1, 8, 10, 6),
        scale=WIDE,
        HalfPixelCenters=True,
    )


def total(s, x):
    s.add("SUM", [x, s.integers([1, 3])], (1, 5), scale=(3e-3, 0), KeepDims=False)


def choice(s, x):
    mask = s.input(*SHAPE, scale=None, dtype="bool")
    s.add("SELECT_V2", [mask, x, table(s, 5, 1)], SHAPE, scale=WIDE)


def comparison(s, x):
    y = s.input(*SHAPE, scale=WIDE)
    mask = s.add("LESS", [x, y], SHAPE, scale=None, dtype="bool")
    s.add("SELECT_V2", [mask, x, y], SHAPE, scale=WIDE)


def squared_difference(s, x):
    s.add("SQUARED_DIFFERENCE", [x, s.input(*SHAPE, scale=OTHER)], SHAPE, scale=(0.02, 0))


def embedding(s, x):
    ids = s.input(1, 4, 5, scale=None, dtype="int32")
    rows = s.add("GATHER", [table(s, 40, 6), ids], SHAPE, scale=WIDE)
    s.add("ADD", [x, rows], SHAPE, scale=OTHER, FusedActivationFunction=0)


def update(s, x):
    s.add(
        "DYNAMIC_UPDATE_SLICE",
        [x, table(s, 1, 2, 3, 6), s.integers([0, 1, 1, 0])],
        SHAPE,
        scale=WIDE,
    )


def slopes(s, x):
    alpha = s.tensor((1, 1, 6), (0.004, 0), "int8", s.rng.integers(-127, 128, (1, 1, 6)))
    s.add("PRELU", [x, alpha], SHAPE, scale=(3e-4, 0))


def size(s, x):
    s.add("ABS", [x], SHAPE, scale=(3e-4, 0))


def gelu(s, x):
    s.add("GELU", [x], SHAPE, scale=WIDE, Approximate=False)


CASES = [
    transposed_conv,
    bilinear,
    total,
    choice,
    comparison,
    squared_difference,
    embedding,
    update,
    slopes,
    size,
    gelu,
]


@pytest.mark.parametrize("case", CASES)
def test_it_equals_the_runtime(case, tmp_path):
    s = Sketch("int16")
    case(s, s.input(*SHAPE, scale=WIDE))
    model = load(tmp_path, s.content())
    samples = model.source.random_samples(16)
    assert np.abs(samples[0]).max() > 30_000
    agreement = compare(model.source, samples, model.graph)
    assert agreement.largest_steps == 0
    assert_compiles(model, samples)
