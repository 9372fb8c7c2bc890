"""Masks, assignments, sums and powers, against PyTorch and TFLite Micro."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from goldgate.errors import UnsupportedError
from goldgate.models import read_model
from goldgate.models.source_check import compare
from scripts.generate_operators import Apply
from tb.bench import SEED, count
from tb.host.models.onnx_files import exported, kinds
from tb.host.models.operators.checks import check_module, check_sketch, normal
from tb.host.models.tflite_files import Sketch, load

pytestmark = pytest.mark.filterwarnings("ignore")
FORMATS = pytest.mark.parametrize("format", ["int8", "16x8", "int16"])
CHECKERED = torch.arange(30).reshape(5, 6) % 4 == 0
EVERY_PAIR = [
    np.arange(-128, 128, dtype=np.int8).reshape(shape) for shape in ((1, -1, 1), (1, 1, -1))
]


class Two(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, first, second):
        return self.function(first, second)


def grid(*shape):
    """Whole numbers, so that no comparison is close."""
    return np.rint(2 * normal(*shape))


MASKS = {
    "greater": lambda x, y: (x > y).float(),
    "less or equal": lambda x, y: (x <= y).float(),
    "equal": lambda x, y: (x == y).float(),
    "not equal": lambda x, y: (x != y).float(),
    "a constant on a code": lambda x, y: (x >= 1).float() - (y == -2).float(),
    "a constant for each column": lambda x, y: (x < torch.arange(6.0) - 2.5) * y,
    "and, or, not": lambda x, y: (((x > 0) & ~(y > 1)) | (y < -1)).float(),
    "xor": lambda x, y: ((x > 0) ^ (y > 0)).float(),
    "as a truth value": lambda x, y: x.bool().float() + y,
    "where": lambda x, y: torch.where(x > y, x, 2 * y),
    "where, one constant": lambda x, y: torch.where(y > 0, x, -1.5),
    "where, two constants": lambda x, y: torch.where(x > y, 3.0, -1.0),
    "where, a constant mask": lambda x, y: torch.where(CHECKERED, x, y),
    "masked fill": lambda x, y: x.masked_fill(y < 0, 0),
    "peaks": lambda x, y: x * (functional.max_pool2d(x, 3, 1, 1) == x) + y,
}


@FORMATS
@pytest.mark.parametrize("name", MASKS)
def test_masks(name, format):
    x, y = grid(3, 5, 6), grid(1, 5, 6)
    x[0, 0, 0, :2] = y[0, 0, 0, :2] = -8, 8  # equal values then have equal codes
    check_module(Two(MASKS[name]), x.clip(-8, 8), y.clip(-8, 8), format=format)


def test_a_mask_in_fixed_point():
    check_module(Two(MASKS["where"]), grid(3, 5, 6), grid(1, 5, 6), format="q7.8")


@pytest.mark.parametrize("dtype", [bool, np.int64])
def test_a_mask_as_an_input(dtype):
    module = Two(lambda x, mask: torch.where(mask.bool()[..., None], x, 1.0))
    check_module(module, normal(5, 6), (normal(5) > 0).astype(dtype))


def test_an_infinite_fill_is_refused():
    module = Apply(lambda x: x.masked_fill(x < 0, -torch.inf).amax(1))
    with pytest.raises(UnsupportedError, match="fills with infinity"):
        read_model(module, [(4, 3)])


@pytest.mark.parametrize("scales", [(0.05, 0.05), (0.05, 0.013), (0.001, 0.0007), (0.9, 0.11)])
@pytest.mark.parametrize(
    "kind", ["GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL", "EQUAL", "NOT_EQUAL"]
)
def test_comparisons_equal_tflite_micro_on_every_pair(kind, scales, tmp_path):
    s, shape = Sketch(), (1, 256, 256)
    x, y = s.input(1, 256, 1, scale=(scales[0], -3)), s.input(1, 1, 256, scale=(scales[1], 20))
    mask = s.add(kind, [x, y], shape, scale=None, dtype="bool")
    s.file.outputs = [s.add("SELECT_V2", [mask, x, y], shape), mask]
    check_sketch(s, tmp_path, EVERY_PAIR)


def test_logic_and_constants_equal_tflite_micro(tmp_path):
    s, shape, truth = Sketch(), (1, 4, 5, 6), {"scale": None, "dtype": "bool"}
    x = s.input(*shape)
    low, high = (
        s.add(k, [x, s.constant((6,), (0.02, 7))], shape, **truth) for k in ("LESS", "GREATER")
    )
    both = s.add("LOGICAL_AND", [low, s.add("LOGICAL_NOT", [high], shape, **truth)], shape, **truth)
    mask = s.add(
        "LOGICAL_OR", [both, s.add("EQUAL", [x, s.constant((1,))], shape, **truth)], shape, **truth
    )
    s.add("SELECT_V2", [mask, s.constant((5, 1)), x], shape)
    check_sketch(s, tmp_path)


def _channels(y):
    y[:, 2:] = torch.sigmoid(y[:, 2:])


def _box(y):
    y[:, 1, 1:4, 2:5] = y[:, 0, :3, :3]


def _strided_constant(y):
    y[..., 1:4, ::2] = 0.5


def _in_place_sum(y):
    y[:, :2] += y[:, 2:]
    y[:, 0] = y[:, 3]


def _listed(y):
    y[:, [3, 0]] = y[:, 1:3] * 2


def _diagonal(y):
    y[:, :, [0, 1, 2], [0, 1, 2]] = 0.0


def _into_zeros(y):
    out = torch.zeros(len(y), 6, 5, 6)
    out[:, 1:5] = y
    return out


def _assigning(assignment):
    def forward(conv, x):
        y = conv(x)
        return y if (result := assignment(y)) is None else result

    return Apply(forward, nn.Conv2d(2, 4, 1))


ASSIGNMENTS = [_channels, _box, _strided_constant, _in_place_sum, _listed, _diagonal, _into_zeros]


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_assignment(assignment):
    check_module(_assigning(assignment), normal(2, 5, 6))


@pytest.mark.parametrize("assignment", [_strided_constant, _in_place_sum])
def test_assignment_as_the_default_exporter_writes_it(assignment, tmp_path):
    module = _assigning(assignment)
    check_module(module, normal(2, 5, 6), path=exported(module, (2, 5, 6), tmp_path, dynamo=True))


def test_an_update_of_a_slice_equals_tflite_micro(tmp_path):
    s = Sketch()
    inputs = [s.input(1, 5, 6, 4), s.input(1, 2, 3, 4), s.integers([0, 1, 9, 0])]
    s.add("DYNAMIC_UPDATE_SLICE", inputs, (1, 5, 6, 4))
    check_sketch(s, tmp_path)


@FORMATS
@pytest.mark.parametrize("axes", [(1,), (2,), (3,), (1, 3), (2, 3), (1, 2, 3)], ids=str)
def test_sums(axes, format):
    module = Apply(lambda conv, x: conv(x).sum(axes), nn.Conv2d(2, 4, 1))
    assert "Mean" in kinds(check_module(module, normal(2, 5, 6), format=format))


@pytest.mark.parametrize("axes", [[1], [3], [1, 2], [-1, 1], [1, 2, 3]], ids=str)
def test_sums_equal_tflite_micro(axes, tmp_path):
    s, shape = Sketch(), np.array([1, 4, 5, 6])
    x = s.input(*shape.tolist())
    shape[axes] = 1
    s.add("SUM", [x, s.integers(axes)], shape.tolist(), scale=(0.37, 11), KeepDims=True)
    check_sketch(s, tmp_path)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: x / (y * y + 1),
        lambda x, y: (x.abs() + 1).sqrt() + (y.abs() + 1).rsqrt(),
        lambda x, y: x.abs() ** 1.5 + 1.3**y,
    ],
)
def test_powers_and_division(function):
    check_module(Two(function), normal(3, 5, 6), normal(1, 5, 6), least_db=25)


def test_a_batch_norm_without_running_statistics_is_refused_by_its_cause():
    with pytest.raises(UnsupportedError, match="track_running_stats=False"):
        read_model(nn.BatchNorm2d(3, track_running_stats=False), [(3, 4, 4)])


def _scale(rng, zero_point=None):
    zero_point = int(rng.integers(-128, 128)) if zero_point is None else zero_point
    return float(np.float32(2 ** rng.uniform(-7, -2))), zero_point


def test_squared_differences_and_learned_slopes_equal_tflite_micro_on_every_pair(tmp_path):
    rng, shape = np.random.default_rng(SEED), (1, 256, 256)
    for _ in range(count(4)):
        s = Sketch()
        x, y = s.input(1, 256, 1, scale=_scale(rng)), s.input(1, 1, 256, scale=_scale(rng))
        square = s.add("SQUARED_DIFFERENCE", [x, y], shape, scale=_scale(rng, -128))
        slopes = s.constant((1, 256), _scale(rng))
        s.file.outputs = [square, s.add("PRELU", [y, slopes], (1, 1, 256), scale=_scale(rng))]
        check_sketch(s, tmp_path, EVERY_PAIR)


def test_reciprocal_roots_equal_tflite_micro_on_every_code(tmp_path):
    rng = np.random.default_rng(SEED)
    for _ in range(count(20)):
        s = Sketch()
        x = s.input(1, 1, 256, scale=_scale(rng, -128))
        s.add("RSQRT", [x], (1, 1, 256), scale=_scale(rng, -128))
        check_sketch(s, tmp_path, EVERY_PAIR[1:])


def test_gelu_which_tflite_micro_lacks_is_compared_with_litert(tmp_path):
    s = Sketch()
    s.add("GELU", [s.input(1, 1, 256)], (1, 1, 256), scale=(0.03, -120), Approximate=False)
    model = load(tmp_path, s.content())
    agreement = compare(model.source, EVERY_PAIR[1:], model.graph)
    assert (agreement.framework, agreement.largest_steps) == ("LiteRT", 0)


def test_rearrangements_equal_tflite_micro(tmp_path):
    s = Sketch()
    x = s.add("SPACE_TO_DEPTH", [s.input(1, 4, 6, 3)], (1, 2, 3, 12), BlockSize=2)
    x = s.add("REVERSE_V2", [x, s.integers([2])], (1, 2, 3, 12))
    s.add("GATHER_ND", [x, s.integers([[[0, 1, 2], [0, 0, 0], [0, 1, 2]]])], (1, 3, 12))
    check_sketch(s, tmp_path)


def _anchor_boxes(x):
    """As YOLOv5 decodes its head, on five axes."""
    y = x.view(-1, 2, 2, 5, 6).permute(0, 1, 3, 4, 2).sigmoid()
    centres, sizes = y[..., :1] * 2 + torch.arange(6.0)[:, None], y[..., 1:] ** 2
    return torch.cat([centres, sizes * torch.tensor([3.0, 5]).view(2, 1, 1, 1)], 4).flatten(1, 3)


OTHERS = {
    "anchor boxes": _anchor_boxes,
    "a stack and its sum": lambda x: torch.stack([x, x.tanh()], 1).sum(1),
    "gated groups": lambda x: x.view(-1, 2, 2, 5, 6) * x[:, :2, None].sigmoid(),
    "patches": nn.Unfold(3),
    "maxout": lambda x: x.view(-1, 2, 2, 5, 6).amax(2),
    "a sum over a fourth axis": lambda x: x.view(-1, 2, 2, 5, 6).sum((1, 4)),
    "cumulative sum": lambda x: x.cumsum(3),
    "log of a sum of exponentials": lambda x: x.logsumexp(1),
    "lower triangle": lambda x: x.tril(1),
    "minimum": lambda x: x.amin((2, 3)),
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_everyday_operators(name):
    check_module(nn.Sequential(nn.Conv2d(2, 4, 1), Apply(OTHERS[name])), normal(2, 5, 6))
