"""The quantizer keeps a model's accuracy: by equalizing channels, and by widening layers."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

import goldgate
from goldgate.errors import InputError
from goldgate.golden.graph import INT8, INT16
from goldgate.golden.ops.convolution import Conv
from goldgate.models import quantize, read_model
from goldgate.models.model import widened
from goldgate.models.quantization.widening import MixedHardware, cheapest_choice
from tb.bench import SIM
from tb.host.flows.judging import judged
from tb.host.models.onnx_files import snr
from tb.host.models.test_channel_scaling import normal

SHAPE = (8, 6, 6)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


class Gate(nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = nn.Conv2d(8, 8, 1)

    def forward(self, x):
        return x * self.mix(x.mean((2, 3), keepdim=True)).sigmoid()


def unlike_channels(*between, factor=300):
    """One channel is huge between two layers, and the second one scales it down again."""
    first, depthwise = nn.Conv2d(8, 8, 1), nn.Conv2d(8, 8, 3, padding=1, groups=8)
    first.weight.data[0] *= factor
    depthwise.weight.data[0] /= factor
    depthwise.bias.data[:] = 0
    for gate in (x for x in between if isinstance(x, Gate)):
        gate.mix.weight.data[:, 0] /= factor
    last = nn.Conv2d(8, 8, 1, bias=False)
    return nn.Sequential(nn.Conv2d(8, 8, 3, padding=1), first, *between, depthwise, last).eval()


def quantized(module, format=None, count=32, **options):
    return quantize(read_model(module, [SHAPE]), [normal(count, *SHAPE)], format, **options)


def held_out_db(model, module):
    samples = normal(32, *SHAPE, seed=1)
    wanted = module(torch.tensor(samples)).detach().numpy()
    assert snr(model.source.run_float([samples])[0], wanted) > 80
    return snr(model.run_golden([samples])[0], wanted)


def twice_as_slow_when_wide(graph):
    layers = {x.name: x.macs * x.inputs[0].format.bits // 8 for x in graph.layers}
    return SimpleNamespace(latency=sum(layers.values()), layers=layers)


HARDWARE = MixedHardware(lambda graph: [], twice_as_slow_when_wide)


def wide_tensors(model):
    return [tensor.name for tensor in model.graph.tensors if tensor.format == INT16]


@pytest.mark.parametrize(
    "between",
    [
        lambda: [],
        lambda: [nn.ReLU(), nn.MaxPool2d(2)],
        lambda: [nn.LeakyReLU(0.2)],
        lambda: [nn.ReLU(), Gate()],
    ],
    ids=["linear", "pooled", "table", "gated"],
)
def test_equalized_channels_keep_their_signal_in_int8(between):
    module = unlike_channels(*between())
    plain, model = quantized(module, goal_db=-100), quantized(module)
    assert held_out_db(plain, module) < 12
    assert held_out_db(model, module) > 25
    assert not model.graph.mixed and len(model.graph.layers) == len(plain.graph.layers)


def test_a_model_that_int8_serves_is_left_alone():
    model = quantized(unlike_channels(nn.SiLU(), factor=1))
    assert not model.misses(20) and "equalized" not in " ".join(model.notes)


@pytest.mark.parametrize("count", [2, 32])
def test_only_the_tensors_that_lose_the_signal_are_widened(count):
    module = unlike_channels(nn.SiLU())
    narrow = quantized(module, count=count)
    model = widened(narrow, 20, HARDWARE)
    assert held_out_db(narrow, module) < 12 and narrow.misses(20)
    assert held_out_db(model, module) > 20 or count == 2
    assert wide_tensors(model) == ["1/Conv", "2/Mul stretched", "2/Mul"]
    assert model.graph.mixed and model.widening.snr_db > 20
    assert model.widening.cycles - model.widening.int8_cycles == 6 * 6 * 8 * 9


def test_a_higher_goal_widens_more_and_one_out_of_reach_stops_near_the_best():
    module = unlike_channels(nn.SiLU(), factor=30)
    narrow = quantized(module)
    usual, high, beyond = (widened(narrow, goal, HARDWARE) for goal in (20, 36, 90))
    assert usual.widening.cycles < high.widening.cycles <= beyond.widening.cycles
    assert high.widening.snr_db > 36 and held_out_db(high, module) > held_out_db(usual, module) + 6
    assert held_out_db(beyond, module) > held_out_db(quantized(module, "16x8"), module) - 3
    assert "come nearer to 90 dB" in str(beyond.widening)


def test_a_layer_that_the_hardware_refuses_wide_stays_narrow():
    def refusals(graph):
        return [f"{x.name}: no" for x in graph.layers[:1] if x.source.format == INT16]

    narrow = quantized(unlike_channels(nn.SiLU()))
    model = widened(narrow, 90, MixedHardware(refusals, twice_as_slow_when_wide))
    assert model.graph.input_format == INT8 and "2/Mul" in wide_tensors(model)
    refusing = MixedHardware(lambda graph: ["too large"], twice_as_slow_when_wide)
    assert widened(narrow, 20, refusing) is narrow


def test_16x8_has_symmetric_wide_tensors_and_narrow_weights():
    module = unlike_channels(nn.Hardswish())
    model = quantized(module, "16x8")
    assert {(t.format, t.zero_point) for t in model.graph.tensors} == {(INT16, 0)}
    convs = [x for x in model.graph.layers if isinstance(x, Conv)]
    assert {(x.weights.dtype.name, x.rescale.rounding) for x in convs} == {("int8", "single")}
    assert model.graph.hardware_format == INT8 and held_out_db(model, module) > 30
    with pytest.raises(InputError, match="use int8, 16x8, int16"):
        quantized(module, "8x16")


def test_the_choice_is_near_the_cheapest_of_all():
    rng = np.random.default_rng(0)
    subsets = np.array(list(product([False, True], repeat=8)))
    for _ in range(100):
        noises, costs = rng.lognormal(0, 2, (2, 8))
        allowed = rng.uniform(0, noises.sum())
        choice = cheapest_choice(noises, costs, allowed)
        assert noises[~choice].sum() <= allowed
        assert costs[choice].sum() <= 1.25 * (subsets @ costs)[~subsets @ noises <= allowed].min()


@pytest.mark.parametrize("format", [None, "16x8"])
def test_a_widened_model_runs_on_the_default_array(format):
    module, calibration = unlike_channels(nn.Hardswish(), Gate()), normal(32, *SHAPE)
    options = {"calibrate": calibration, "format": format}
    result = goldgate.run(module, calibration[:2], sim=SIM, jobs=1, **options)
    assert (result.exit_status, result.config, result.format) == (0, "default", format or "mixed")
    assert result.quantization["output_snr_db"] > 20
    if not format:
        wide = [layer["name"] for layer in result.layers if layer["format"] == "16x8"]
        assert wide == result.widening["layers"] and 0 < len(wide) < len(result.layers)
        narrow = goldgate.estimate(module, **options | {"format": "int8"})
        assert result.widening["int8_cycles"] == narrow.cycles["latency"]
        assert result.widening["cycles"] == pytest.approx(result.cycles["latency"], rel=0.05)


@pytest.mark.parametrize("options", [{"format": "int8"}, {"config": "large"}, {"engine": "stream"}])
def test_int8_throughout_where_it_is_asked_for_or_nothing_else_runs(options):
    result = judged(unlike_channels(nn.SiLU()), normal(16, *SHAPE), **options)
    assert {layer["format"] for layer in result.layers} == {"int8"} and not result.faithful


def test_an_export_to_tflite_stays_int8(tmp_path):
    module, samples = unlike_channels(nn.SiLU(), factor=30), normal(16, *SHAPE)
    assert goldgate.compile(module, samples, out=tmp_path / "a").format == "mixed"
    assert goldgate.run(tmp_path / "a", sim=SIM, jobs=1, limit=1).bit_exact
    assert goldgate.compile(module, samples, out=tmp_path / "b", tflite=True).format == "int8"


def test_the_streaming_engine_runs_16x8_throughout():
    module = nn.Sequential(nn.Conv2d(1, 2, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8, 3))
    options = {"format": "16x8", "engine": "stream", "sim": "icarus", "jobs": 1}
    result = goldgate.run(module, normal(2, 1, 4, 4), **options)
    assert (result.exit_status, result.format) == (0, "16x8")
