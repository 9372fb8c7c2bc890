"""Inputs, outputs and joined branches of unlike size each keep their precision."""

import numpy as np
import pytest
import torch
from torch import nn

import goldgate
from goldgate.models import assess, quantize, read_model
from tb.bench import SIM
from tb.host.models.onnx_files import snr
from tb.host.models.oracle import assert_export_matches
from tb.host.models.test_quantizer import Wrapped, digits


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def quantized(module, samples, format="int8"):
    """The model, and its first output from the golden model and from PyTorch."""
    model = quantize(read_model(module.eval(), [x.shape[1:] for x in samples]), samples, format)
    wanted = module(*map(torch.tensor, samples))
    wanted = (wanted[0] if isinstance(wanted, tuple) else wanted).detach().numpy()
    assert snr(model.source.run_float(samples)[0], wanted) > 90
    if format == "int8":
        assert_export_matches(model.graph, [x[:2] for x in samples])
    return model, model.run_golden(samples)[0], wanted


def worst_column(found, wanted):
    """The least signal-to-noise ratio of a column's variation."""
    mean = wanted.mean(axis=0)
    return min(snr(a, b) for a, b in zip((found - mean).T, (wanted - mean).T, strict=True))


def table_in_unlike_units(count, seed):
    """A dense layer trained on such columns has weights as unlike."""
    units = np.float32([1e-3, 0.05, 1, 30, 2000, 0])
    dense = nn.Linear(6, 16)
    dense.weight.data /= torch.tensor(units).clamp(min=1e-3)
    rows = (np.random.default_rng(seed).normal(3, 1, (count, 6)) * units).astype(np.float32)
    return nn.Sequential(dense, nn.ReLU(), nn.Linear(16, 3)), rows


@pytest.mark.parametrize(("format", "least"), [("int8", 32), ("int16", 65)])
@pytest.mark.parametrize("count", [4, 100])
def test_columns_in_unlike_units_each_get_a_scale(format, least, count):
    module, rows = table_in_unlike_units(count, 0)
    model = quantize(read_model(module, [(6,)]), [rows], format)
    assert any("has its own scale" in note for note in model.notes)
    assert snr(model.run_golden([rows])[0], module(torch.tensor(rows)).detach()) > least
    assert assess(model, [rows]).output_snr_db > least
    if format == "int8":
        assert_export_matches(model.graph, [rows[:4]])


def test_sensors_in_unlike_units_before_a_padded_convolution():
    units = np.float32([[0.01], [1], [300]])
    conv = nn.Conv1d(3, 4, 3, padding=1)
    conv.weight.data /= torch.tensor(units)
    series = np.random.default_rng(0).standard_normal((20, 3, 9), np.float32) * units + units
    model = quantize(read_model(conv, [(3, 9)]), [series])
    assert snr(model.run_golden([series])[0], conv(torch.tensor(series)).detach()) > 28
    assert_export_matches(model.graph, [series[:2]])


def test_flat_pictures_keep_one_scale():
    rows = digits().reshape(-1, 784)
    source = read_model(nn.Linear(784, 10), [(784,)])
    for count in (1, 8, 500):
        assert quantize(source, [rows[:count]]).graph.inputs[0].channel_scaling is None


def detector(pixels):
    def forward(conv, head, x):
        y = torch.sigmoid(head(torch.relu(conv(x))) * 8).flatten(2)
        return torch.cat([y[:, :4] * pixels, y[:, 4:]], 1)

    return Wrapped(forward, nn.Conv2d(1, 4, 3), nn.Conv2d(4, 6, 1))


@pytest.mark.parametrize("pixels", [20, 640])
def test_scores_beside_boxes_in_one_output(pixels):
    module, samples = detector(pixels), [normal(32, 1, 5, 5)]
    _, found, wanted = quantized(module, samples)
    errors = np.abs(found - wanted)
    assert errors[:, 4:].max() < 0.02 and errors[:, :4].max() < 0.025 * pixels
    _, found, wanted = quantized(module, samples, "int16")
    errors = np.abs(found - wanted)
    assert errors[:, 4:].max() < 3e-4 and errors[:, :4].max() < 3e-4 * pixels


def test_the_rtl_gives_each_part_in_its_own_units():
    module, samples = detector(320), normal(8, 1, 5, 5)
    result = goldgate.run(module, samples, sim=SIM, jobs=1)
    wanted = module(torch.tensor(samples)).detach().numpy()
    assert result.bit_exact and np.abs(result.outputs - wanted)[:, 4:].max() < 0.02


@pytest.mark.parametrize("count", [3, 50])
@pytest.mark.parametrize("last", [nn.Identity, nn.ReLU])
def test_a_small_regression_column(count, last):
    head = nn.Linear(16, 3)
    head.bias.data[:] = 1
    for parameter in (head.weight, head.bias[:, None]):
        parameter.data *= torch.tensor([[1e4], [1], [1e-3]])
    module = nn.Sequential(nn.Linear(4, 16), nn.ReLU(), head, last())
    _, found, wanted = quantized(module, [normal(count, 4)])
    assert min(snr(a, b) for a, b in zip(found.T, wanted.T, strict=True)) > 35


def test_an_output_that_varies_little_about_a_large_mean():
    dense = nn.Linear(4, 1)
    dense.bias.data[:] = 1013
    assert worst_column(*quantized(dense, [normal(50, 4)])[1:]) > 30


def test_columns_in_unlike_units_from_the_input_to_the_output():
    units = torch.tensor([1e3, 1, 1e-3])
    dense = nn.Linear(3, 3, bias=False)
    dense.weight.data = torch.eye(3) + 0.2 * dense.weight.data * units[:, None] / units
    assert worst_column(*quantized(dense, [normal(50, 3) * units.numpy()])[1:]) > 28


def test_parts_joined_along_a_sequence_and_sliced_from_one_layer():
    def joined(first, second, x):
        return torch.cat([first(x) * 500, torch.tanh(second(x))], 2)

    _, found, wanted = quantized(
        Wrapped(joined, nn.Conv1d(2, 3, 3), nn.Conv1d(2, 3, 1)), [normal(20, 2, 6)]
    )
    assert min(snr(found[part], wanted[part]) for part in (np.s_[..., :4], np.s_[..., 4:])) > 30

    dense = nn.Linear(4, 4)
    dense.weight.data[2:] *= 1000
    sliced = Wrapped(lambda head, x: ((y := head(x))[:, :2], torch.tanh(y[:, 2:] / 1000)), dense)
    model, found, wanted = quantized(sliced, samples := [normal(40, 4)])
    assert worst_column(found, wanted) > 28
    assert snr(model.run_golden(samples)[1], sliced(torch.tensor(samples[0]))[1].detach()) > 28


def test_inputs_in_unlike_units_that_are_joined():
    dense = nn.Linear(6, 2)
    dense.weight.data *= torch.tensor([100.0] * 3 + [0.002] * 3)
    module = Wrapped(lambda layer, a, b: layer(torch.cat([a, b], 1)), dense)
    _, found, wanted = quantized(module, [normal(32, 3) * 0.01, normal(32, 3, seed=1) * 500])
    assert snr(found, wanted) > 30


@pytest.mark.parametrize("activation", [torch.relu, torch.tanh])
def test_a_table_of_large_numbers_joined_to_a_picture_s_features(activation):
    def forward(conv, dense, picture, table):
        return dense(torch.cat([activation(conv(picture)).flatten(1), table], 1))

    dense = nn.Linear(20, 2)
    dense.weight.data[:, 18:] /= 3000
    samples = [normal(40, 1, 5, 5), normal(40, 2) * 3000 + 5000]
    _, found, wanted = quantized(Wrapped(forward, nn.Conv2d(1, 2, 3), dense), samples)
    assert worst_column(found, wanted) > 25


def test_branches_of_unlike_size_inside_a_network():
    def forward(first, second, last, x):
        return last(torch.cat([torch.sigmoid(first(x)), torch.relu(second(x)) * 300], 1))

    last = nn.Conv2d(8, 4, 3, padding=1)
    last.weight.data[:, 4:] /= 300
    module = Wrapped(forward, nn.Conv2d(2, 4, 1), nn.Conv2d(2, 4, 1), last)
    assert snr(*quantized(module, [normal(16, 2, 4, 4)])[1:]) > 30


def test_int16_keeps_a_tensor_s_precision_where_a_concat_also_reads_it():
    def forward(first, second, x):
        small = torch.tanh(first(x))
        return second(small), torch.cat([small, x * x * 1e4, x], 1).clamp(max=3e4).tanh()

    module = Wrapped(forward, nn.Linear(4, 4), nn.Linear(4, 2))
    assert snr(*quantized(module, [normal(40, 4)], "int16")[1:]) > 65


def test_a_classifier_keeps_one_scale_however_few_the_samples():
    source = read_model(nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 100)), [(8,)])
    for count in (1, 2, 8, 100):
        assert quantize(source, [normal(count, 8)]).graph.outputs[0].channel_scaling is None


UNITS, MEANS = torch.tensor([1e3, 1, 1e-2, 50]), torch.tensor([101325.0, 20, 0, -300])


def scaled(dense, gains):
    for parameter in (dense.weight, dense.bias[:, None]):
        parameter.data *= torch.as_tensor(gains)[:, None]
    return dense


def beside(*parts):
    return torch.cat(parts, 1)


HEADS = {
    "two tables": lambda a, b, x: beside(torch.tanh(b(x)) * 500, torch.sigmoid(b(-x))),
    "a sigmoid of a slice": lambda a, b, x: beside((y := a(x))[:, :1], y[:, 1:2].sigmoid()),
    "a leaky ReLU": lambda a, b, x: nn.functional.leaky_relu(a(x), 0.3),
    "a sum": lambda a, b, x: a(x) + b(x.relu()) * UNITS,
    "a ReLU of a difference": lambda a, b, x: (a(x) - b(x.relu()) * UNITS).relu(),
    "a second reader": lambda a, b, x: beside(y := a(x), b(y.relu() / UNITS)),
}


@pytest.mark.parametrize("head", HEADS)
def test_columns_of_unlike_size_stay_apart_through(head):
    module = Wrapped(HEADS[head], scaled(nn.Linear(4, 4), UNITS), nn.Linear(4, 4))
    assert worst_column(*quantized(module, [normal(60, 4)])[1:]) > 25


@pytest.mark.parametrize("order", [1, -1])
def test_a_state_in_unlike_units_plus_its_predicted_change(order):
    def forward(first, second, x):
        return torch.add(*(x, second(first((x - MEANS) / UNITS).relu()) * UNITS / 10)[::order])

    states = normal(60, 4) * UNITS.numpy() + MEANS.numpy()
    module = Wrapped(forward, nn.Linear(4, 16), nn.Linear(16, 4))
    assert worst_column(*quantized(module, [states])[1:]) > 30


def test_a_window_of_sensors_that_is_standardized_and_flattened():
    module = Wrapped(lambda dense, x: dense(((x - MEANS) / UNITS).flatten(1)), nn.Linear(20, 3))
    windows = normal(60, 5, 4) * UNITS.numpy() + MEANS.numpy()
    assert worst_column(*quantized(module, [windows])[1:]) > 30
