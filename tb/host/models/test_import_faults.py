"""The smallest model that shows each fault for which importers are known, with its right value."""

import numpy as np
import onnx
import pytest
import torch
from torch import nn

from goldgate.errors import InputError
from goldgate.models import quantize, read_model
from tb.host.models.onnx_files import Sketch, exported, kinds, load, snr

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def assert_gives(model, sample, wanted):
    """The float graph closely, and the integer graph within a few steps in each format."""
    samples, wanted = [np.float32(sample)[None]], np.float32(wanted)[None]
    source = read_model(model, [np.shape(sample)])
    np.testing.assert_allclose(source.run_float(samples)[0], wanted, rtol=1e-5, atol=1e-5)
    for format, share in (("int8", 2e-2), ("int16", 5e-4), ("q15.16", 5e-4)):
        (found,) = quantize(source, samples, format).run_golden(samples)
        np.testing.assert_allclose(found, wanted, rtol=0, atol=share * np.abs(wanted).max())


def filled(module, weight, bias=0.0):
    module.weight.data[:] = torch.as_tensor(weight).float()
    module.bias.data[:] = torch.as_tensor(bias)
    return module


def by_torch(module, sample):
    return module.eval()(torch.tensor(np.float32(sample)[None]))[0].detach().numpy()


RAMP = np.arange(16).reshape(1, 4, 4)


@pytest.mark.parametrize(
    ("padding", "wanted"),
    [
        ({"auto_pad": "SAME_UPPER"}, [[45, 39], [66, 50]]),
        ({"auto_pad": "SAME_LOWER"}, [[10, 24], [51, 90]]),
        ({"pads": [1, 1, 1, 1]}, [[10, 24], [51, 90]]),
        ({"pads": [0, 1, 1, 0]}, [[27, 54], [42, 72]]),
    ],
)
def test_uneven_padding_lies_on_the_right_side(padding, wanted, tmp_path):
    sketch = Sketch()
    sketch.add("Conv", sketch.input(1, 1, 4, 4), np.ones((1, 1, 3, 3)), strides=[2, 2], **padding)
    assert_gives(sketch.save(tmp_path), RAMP, [wanted])


class Extremum(nn.Module):
    def __init__(self, function, gain):
        super().__init__()
        self.function, self.side = function, filled(nn.Linear(4, 4), gain * torch.eye(4).flip(0))

    def forward(self, x):
        return self.function(x, self.side(x))


@pytest.mark.parametrize(
    ("function", "gain", "wanted"),
    [
        (torch.maximum, -1, [1, -2, 3, 4]),
        (torch.min, -1, [-4, -3, 2, -1]),
        (torch.max, 100, [400, 300, 3, 100]),
        (lambda x, side: side.abs().minimum(x.abs()), 100, [1, 2, 3, 4]),
    ],
)
def test_an_extremum_compares_values_and_not_codes(function, gain, wanted):
    source = read_model(Extremum(function, gain), [(4,)])
    samples = [np.float32([[1, -2, 3, 4]])]
    for format in ("int8", "int16"):
        (found,) = quantize(source, samples, format).run_golden(samples)
        np.testing.assert_allclose(found, [wanted], atol=0.01 * max(map(abs, wanted)))


def test_a_flatten_keeps_the_channels_first_order():
    dense = filled(nn.Linear(12, 2), torch.arange(24).reshape(2, 12))
    module = nn.Sequential(
        filled(nn.Conv2d(2, 2, 1), torch.eye(2)[..., None, None]), nn.Flatten(), dense
    )
    assert_gives(module, np.arange(12).reshape(2, 2, 3), [506, 1298])
    assert kinds(load(module, [(2, 2, 3)])) == ["Conv", "Conv"]


def test_dilation_spreads_the_kernel():
    conv = nn.Conv2d(1, 1, 3, padding="same", dilation=2)
    impulse, wanted = np.zeros((2, 1, 5, 5))
    impulse[0, 2, 2], wanted[0, ::2, ::2] = 1, np.arange(9, 0, -1).reshape(3, 3)
    assert_gives(filled(conv, torch.arange(1, 10).reshape(3, 3)), impulse, wanted)


@pytest.mark.parametrize(("groups", "wanted"), [(2, [10, 11, 3, 4]), (4, [10, 2, 3, 4])])
def test_groups_do_not_mix(groups, wanted):
    sample = np.zeros((4, 3, 3))
    sample[0] = 1
    conv = filled(nn.Conv2d(4, 4, 3, groups=groups), 1, [1, 2, 3, 4])
    assert_gives(conv, sample, np.reshape(wanted, (4, 1, 1)))


def test_a_depth_multiplier_repeats_each_input_channel():
    conv = filled(nn.Conv2d(2, 4, 3, groups=2), torch.arange(1, 5).reshape(4, 1, 1, 1))
    assert_gives(
        conv, np.ones((2, 3, 3)) * [[[1]], [[-1]]], np.reshape([9, 18, -27, -36], (4, 1, 1))
    )


@pytest.mark.parametrize("pool", [nn.AvgPool2d, nn.MaxPool2d])
def test_ceil_mode_keeps_the_last_row_and_its_divisor(pool):
    assert_gives(pool(2, 2, ceil_mode=True), np.ones((1, 5, 5)), np.ones((1, 3, 3)))


@pytest.mark.parametrize("dynamo", [False, True])
def test_ceil_mode_drops_a_window_that_would_start_in_the_padding(dynamo, tmp_path):
    pool = nn.AvgPool2d(2, 2, 1, ceil_mode=True)
    module = nn.Sequential(pool, nn.Flatten(), filled(nn.Linear(4, 1), 1))
    assert_gives(module, np.ones((1, 3, 3)), [2.25])
    assert_gives(exported(module, (1, 3, 3), tmp_path, dynamo=dynamo), np.ones((1, 3, 3)), [2.25])


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
def test_nearest_on_the_boundary_between_two_pixels(mode):
    module, sample = nn.Upsample((16, 8), mode=mode), np.arange(84).reshape(1, 14, 6)
    assert_gives(module, sample, by_torch(module, sample))
    assert kinds(load(module, [sample.shape])) == ["Upsample"]


@pytest.mark.parametrize(
    ("pool", "value", "wanted"),
    [
        (nn.AvgPool2d(3, 1, 1, count_include_pad=True), 1, 4 / 9),
        (nn.AvgPool2d(3, 1, 1, count_include_pad=False), 1, 1),
        (nn.MaxPool2d(3, 1, 1), -5, -5),
        (nn.Sequential(nn.ZeroPad2d(1), nn.MaxPool2d(3, 1)), -5, 0),
    ],
)
def test_pools_treat_their_padding_as_told(pool, value, wanted):
    assert_gives(pool, np.full((1, 2, 2), value), np.full((1, 2, 2), wanted))


def test_batch_norm_gives_a_bias_to_a_layer_without_one():
    norm = filled(nn.BatchNorm1d(2, eps=1e-12), 1, [0.5, -0.5])
    norm.running_mean[:] = torch.tensor([3, -3])
    module = nn.Sequential(nn.Linear(2, 2, bias=False), norm)
    assert_gives(module, [0, 0], [-2.5, 2.5])
    assert kinds(load(module, [(2,)])) == ["Conv"]


def shifted(norm):
    norm.running_mean += torch.tensor([1.0, -2.0, 0.5])
    norm.running_var *= torch.tensor([4.0, 0.25, 2.0])
    return norm


def test_batch_norm_after_a_relu_folds_forward_unless_padding_follows():
    torch.manual_seed(0)
    norms = (shifted(norm(3, affine=False)) for norm in (nn.BatchNorm1d, nn.BatchNorm2d))
    dense = nn.Sequential(nn.Linear(4, 3), nn.ReLU(), next(norms), nn.Linear(3, 2))
    padded = nn.Sequential(
        nn.Conv2d(1, 3, 1), nn.ReLU(), next(norms), nn.Conv2d(3, 2, 3, padding=1)
    )
    for module, sample, count in ((dense, np.array([1, -2, 3, 0.5]), 2), (padded, RAMP / 8, 3)):
        assert_gives(module, sample, by_torch(module, sample))
        assert kinds(load(module, [sample.shape])) == ["Conv"] * count
        assert module[2].weight is None


def test_a_dropped_window_changes_the_sizes_that_later_layers_see():
    pool = nn.AvgPool2d(1, 3, ceil_mode=True)
    module = nn.Sequential(
        nn.Flatten(), nn.Unflatten(1, (1, 5, 5)), pool, filled(nn.Linear(2, 1), 1)
    )
    assert_gives(module, np.ones((1, 5, 5)), np.full((1, 2, 1), 2))


class Viewed(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.dense = nn.Conv2d(1, 2, 3), nn.Linear(8, 2)

    def forward(self, x):
        x = self.conv(x)
        return self.dense(x.view(x.size(0), -1))


@pytest.mark.parametrize("options", [{"dynamic_axes": {"x": {0: "batch"}}}, {"batch": 4}])
def test_a_flatten_made_of_shape_operators_is_folded(options, tmp_path):
    module = Viewed()
    path = exported(module, (1, 4, 4), tmp_path, **options)
    assert_gives(path, RAMP, by_torch(module, RAMP))
    model = load(path)
    assert kinds(model) == ["Conv", "Conv"]
    assert any("batch axis is fixed at 1" in note for note in model.notes)


@pytest.mark.parametrize("dynamo", [False, True])
def test_both_exporters_and_weights_in_a_second_file(dynamo, tmp_path, monkeypatch):
    torch.manual_seed(0)
    pooled = nn.Conv2d(3, 64, 3), nn.BatchNorm2d(64), nn.AdaptiveAvgPool2d(1), nn.Flatten()
    module = nn.Sequential(*pooled, nn.Linear(64, 64))
    path = exported(module, (3, 6, 6), tmp_path, dynamo=dynamo)
    monkeypatch.chdir(tmp_path.parent)
    model = load(path)
    (samples,) = model.source.random_samples(4)
    wanted = module(torch.tensor(samples)).detach().numpy()
    assert snr(model.source.run_float([samples])[0], wanted) > 100
    assert kinds(model) == ["Conv", "Mean", "Conv"]
    if dynamo:
        weights = tmp_path / "module.onnx.data"
        for damage in (lambda: weights.write_bytes(weights.read_bytes()[:100]), weights.unlink):
            damage()
            with pytest.raises(InputError, match=r"module\.onnx\.data"):
                read_model(path)


def test_an_output_may_have_any_name_and_a_trailing_identity(tmp_path):
    sketch = Sketch()
    product = sketch.add("MatMul", sketch.input("unk__1", 4), np.arange(8.0).reshape(4, 2))
    sketch.add("Identity", sketch.add("Add", product, [1.0, -1.0]))
    assert_gives(sketch.save(tmp_path), [1, 0, 0, 1], [7, 7])
    model = load(sketch.save(tmp_path))
    assert (kinds(model), model.graph.outputs[0].name) == (["Conv"], "identity2/out:0")


def test_a_channel_with_next_to_no_weights_keeps_its_bias():
    conv = filled(nn.Conv2d(1, 3, 1), torch.tensor([1, 0, 1e-8]).reshape(3, 1, 1, 1), 1.0)
    sample = np.array([[[-2.55, 2.55]]])
    assert_gives(conv, sample, [[[-1.55, 3.55]], [[1, 1]], [[1, 1]]])


def test_a_large_global_average_does_not_overflow():
    assert_gives(nn.AdaptiveAvgPool2d(1), np.ones((1, 17, 17)), [[[1]]])
    assert_gives(filled(nn.Linear(512, 1), -1), -np.ones(512), [512])


@pytest.mark.parametrize(
    ("opset", "node"),
    [(7, "Upsample<scales = [2.0, 2.0]>(r)"), (9, "Upsample(r, k)"), (13, "Resize(r, , k)")],
)
def test_too_few_scales_for_a_tensor_of_unknown_rank_do_not_abort(opset, node, tmp_path):
    model = onnx.parser.parse_model(f"""<ir_version: 7, opset_import: ["" : {opset}]>
    g (float[1,2,4,4] x) => (float[?,?,?,?] y) <float[2] k = {{2, 2}}> {{
      s = Shape(x)  f = Cast<to = 1>(s)  i = Cast<to = 7>(f)  r = Reshape(x, i)  y = {node} }}""")
    onnx.save(model, tmp_path / "model.onnx")
    with pytest.raises(InputError, match="scale"):
        read_model(tmp_path / "model.onnx")
