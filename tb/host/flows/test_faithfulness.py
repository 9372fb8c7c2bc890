"""Outputs that are exact but wrong exit 4 with a cause and a remedy, and good ones never do."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import goldgate
from goldgate import cli
from goldgate.errors import InputError
from goldgate.flows.remedies import MOST_SAMPLES
from goldgate.models.quantization import channel_scaling
from tb.bench import SIM, count
from tb.host.flows.judging import judged
from tb.host.flows.test_wrong_imports import dense_with_relu6
from tb.host.models.onnx_files import exported
from tb.host.models.test_quantizer import Wrapped
from tb.host.models.torch_networks import RandomNetwork

EXAMPLES = Path(__file__).parents[3] / "examples"
MNIST, DIGITS = EXAMPLES / "mnist_int8.onnx", np.load(EXAMPLES / "mnist_500.npz")["x"]

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def _plain_int8(monkeypatch):
    """Equalizing and widening would mend the models here that are meant to fail."""
    monkeypatch.setattr("goldgate.models.quantization.quantizer.equalize", lambda *arguments: None)
    monkeypatch.setattr("goldgate.models.Model.misses", lambda *arguments: False)


@pytest.fixture
def one_scale_a_tensor(monkeypatch):
    """The quantizer mends most outputs of unlike size. The verdict must not depend on that."""
    monkeypatch.setattr(channel_scaling, "_choose", lambda *arguments: None)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def uniform(*shape):
    return np.random.default_rng(0).uniform(0, 1, shape).astype(np.float32)


def dense(inputs, gains, bias=None):
    layer = nn.Linear(inputs, len(gains))
    layer.weight.data *= torch.tensor(gains)[:, None]
    layer.bias.data = layer.bias.data * torch.tensor(gains) if bias is None else torch.tensor(bias)
    return layer


def adder():
    layer = dense(2, [1.0], [0.0])
    layer.weight.data[:] = 1
    return layer


def lopsided(gain=2000.0):
    """The middle layer has one huge channel, which the last ignores."""
    torch.manual_seed(0)
    middle = dense(8, [gain] + [1.0] * 7)
    middle.bias.data[0] = gain
    last = dense(8, [1.0] * 4, [0.01, 0.02, 0.03, 0.04])
    last.weight.data[:, 0] = 0
    return nn.Sequential(nn.Linear(8, 8), nn.Tanh(), middle, nn.ReLU(), last)


def promised(result):
    return float(re.search(r"that gives (\S+) dB", result.verdicts["quantization"])[1])


HIDDEN = {
    "a column": (lambda: dense(4, [1e3, 1.0, 1e3]), "value [1] of output"),
    "most of many columns": (lambda: dense(4, [3e3] + [1.0] * 63), "of output"),
    "a branch": (
        lambda: Wrapped(
            lambda a, b, x: torch.cat([a(x), b(x).sigmoid()], 1),
            dense(4, [500.0] * 4),
            nn.Linear(4, 2),
        ),
        "of output",
    ),
    "a second output": (
        lambda: Wrapped(lambda a, x: (x.tanh(), a(x)), dense(4, [1e3, 1.0])),
        "value [1] of output",
    ),
    "a variation": (lambda: dense(4, [1.0], [1e3]), "the variation of output"),
}


@pytest.mark.parametrize("case", HIDDEN)
def test_a_large_value_hides_no_dead_one(case, one_scale_a_tensor):
    make, words = HIDDEN[case]
    module, samples = make(), normal(32, 4)
    result = judged(module, samples)
    assert result.quantization["output_snr_db"] > 30
    assert (result.faithful, result.exit_status) == (False, 4)
    assert words in result.quantization["weakest_part"] in result.verdicts["quantization"]
    assert judged(module, samples, format=result.quantization["better_format"]).faithful


def test_a_regression_that_is_stuck_at_its_mean_is_not_faithful():
    module = lopsided()
    module[4].bias.data[:] = torch.tensor([1.0, 2, 1.5, 1])
    result = judged(module, normal(32, 8))
    assert result.quantization["output_snr_db"] > 15
    assert "variation" in result.quantization["weakest_part"] and "in 2/Gemm" in result.cause


def test_a_dead_branch_shows_in_one_sample(one_scale_a_tensor):
    assert "the branch" in judged(HIDDEN["a branch"][0](), normal(1, 4)).verdicts["quantization"]


def test_outputs_of_unlike_size_that_the_quantizer_keeps_are_faithful():
    result = judged(HIDDEN["a column"][0](), normal(32, 4))
    assert result.faithful and result.quantization["weakest_snr_db"] > 30


GOOD = {
    "softmax tails": lambda: nn.Sequential(dense(4, [1.0] * 3, [9.0, 0, -9]), nn.Softmax(1)),
    "a certain log-softmax": lambda: nn.Sequential(
        dense(4, [1.0] * 3, [9.0, 0, -4]), nn.LogSoftmax(1)
    ),
    "sigmoid tails": lambda: nn.Sequential(dense(4, [3.0] * 3, [0.0, -12, 12]), nn.Sigmoid()),
    "dead ReLUs": lambda: nn.Sequential(dense(4, [1.0] * 4, [1.0, -50, -1.2, -1.0]), nn.ReLU()),
    "all zero": lambda: nn.Sequential(dense(4, [1.0] * 2, [-50.0, -50]), nn.ReLU()),
    "a constant": lambda: dense(4, [0.0], [0.7]),
    "a constant column": lambda: dense(4, [1.0, 0.0, 0.0], [0.0, 0.3, 0.0]),
    "one value": lambda: dense(4, [1.0], [0.0]),
    "a class": lambda: Wrapped(lambda a, x: a(x).argmax(1), nn.Linear(4, 5)),
}


@pytest.mark.parametrize("case", GOOD)
def test_ordinary_outputs_raise_no_alarm(case):
    module, calibration = GOOD[case](), normal(64, 4)
    for samples in (normal(40, 4, seed=1), normal(1, 4, seed=2), normal(1, 4) / 500):
        result = judged(module, samples, calibrate=calibration)
        assert result.faithful, result.verdicts["quantization"]


@pytest.mark.parametrize("format", ["int8", "q23.8"])
def test_an_untrained_network_that_its_biases_rule_raises_no_alarm(format):
    layers = [part for _ in range(5) for part in (nn.Conv2d(4, 4, 3, padding=1), nn.ReLU())]
    module = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 3))
    assert judged(module, uniform(16, 4, 6, 6), format=format).faithful


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.onnx")), ids=lambda path: path.stem)
def test_no_trained_model_trips_it(path):
    for samples in (DIGITS[:1], DIGITS[[7] * 8], DIGITS[:60], None):
        result = judged(path, samples, calibrate=DIGITS[300:400])
        assert result.faithful and result.quantization["top1_agreement"] > 0.9


@pytest.mark.parametrize(
    ("model", "samples"),
    [
        ("kws_ref_model", "kws01_1000"),
        ("pretrainedResnet_quant", "cifar10_100"),
        ("vww_96_int8", "cfu_vww_4"),
        ("ad01_int8", "cfu_ad_6"),
    ],
)
def test_no_mlperf_tiny_model_trips_it(model, samples, data_dir):
    folder = data_dir / "mlperf-tiny"
    path, rows = folder / f"{model}.tflite", np.load(folder / f"{samples}.npz")["x"][:20]
    result = judged(path, rows[0] if model == "ad01_int8" else rows)
    assert result.faithful and "exactly" in result.verdicts["import"]


def test_under_two_percent_of_random_networks_trip_it():
    networks, tripped = count(40, icarus=4, nightly=1000), {}
    for seed in range(networks):
        network = RandomNetwork(seed)
        samples = tuple(normal(16, *shape, seed=seed + n) for n, shape in enumerate(network.shapes))
        result = judged(network, samples)
        assert result.checks["import"]["passed"], seed
        if not result.faithful:
            tripped[seed] = result.verdicts["quantization"]
    print(len(tripped), "of", networks, *tripped.items(), sep="\n")
    assert len(tripped) < max(0.02 * networks, 2)


def test_top_1_agreement_needs_no_labels():
    module, samples = dense(4, [1.0] * 5, [0.0] * 5), normal(200, 4)
    result = goldgate.run(module, samples[: count(200, icarus=20)], sim=SIM, jobs=1)
    wanted = module(torch.tensor(samples[: result.samples])).argmax(1).numpy()
    assert result.quantization["top1_agreement"] == np.mean(result.outputs.argmax(1) == wanted)
    assert judged(module, samples, format="q5.2").quantization["top1_agreement"] < 0.9
    assert judged(adder(), uniform(9, 2)).quantization["top1_agreement"] is None


def test_the_layer_blamed_is_where_the_signal_is_first_lost():
    """That layer's own SNR is high, and only the next one's is low."""
    result = judged(lopsided(), normal(32, 8))
    noise = {layer["name"]: layer["snr_db"] for layer in result.layers}
    assert noise["2/Gemm"] > 30 and noise["4/Gemm"] < 10
    assert result.quantization["worst_layer"] == "2/Gemm" and "lost in 2/Gemm" in result.cause


@pytest.mark.parametrize(("gain", "faithful"), [(2000.0, False), (10.0, True)])
def test_a_format_that_is_advised_gives_what_was_promised(gain, faithful):
    module, samples, calibration = lopsided(gain), normal(32, 8), normal(200, 8, seed=1)
    result = judged(module, samples, calibrate=calibration)
    assert (result.faithful, result.quantization["better_format"]) == (faithful, "int16")
    followed = judged(module, samples, calibrate=calibration, format="int16")
    assert followed.quantization["weakest_snr_db"] == pytest.approx(promised(result), abs=0.05)


def test_saturation_is_named_with_the_bits_that_end_it():
    module = nn.Sequential(dense(8, [1.0] * 8, [7.5] * 8), nn.ReLU(), nn.Linear(8, 4))
    module[0].weight.data *= 12
    result = judged(module, normal(32, 8), format="q3.12")
    assert re.search(r"lost in 0/Gemm, where \S+% of the values are outside", result.cause)
    assert judged(module, normal(32, 8), format=result.quantization["better_format"]).faithful


def test_no_format_is_advised_that_the_engine_refuses():
    module, samples = lopsided(3e5), normal(32, 8)
    module[1] = nn.ReLU()
    module[2].weight.data[1:] /= 100
    module[2].bias.data[1:] /= 100
    anywhere = judged(module, samples)
    assert "runs on the stream engine" in anywhere.remedy
    assert judged(module, samples, format=anywhere.quantization["better_format"]).faithful
    on_array = judged(module, samples, engine="array")
    assert on_array.quantization["better_format"] is None
    floor = float(re.search(r"--min-snr (\S+)\.", on_array.remedy)[1])
    assert judged(module, samples, engine="array", min_snr=floor).faithful


@pytest.mark.parametrize("gain", [255, 1 / 5000])
def test_inputs_unlike_the_calibration_are_blamed_and_not_the_format(gain):
    samples = DIGITS[:10].astype(np.float32) / 255 * gain
    module = nn.Sequential(nn.Flatten(), nn.Linear(784, 10, bias=False))
    result = judged(module, samples, calibrate=DIGITS[100:200])
    assert result.quantization["worst_layer"] == "input" and not result.faithful
    assert result.quantization["better_format"] is None and "--calibrate" in result.remedy
    assert ("255 became 1" in result.cause) == (gain > 1)
    followed = judged(module, samples).quantization["weakest_snr_db"]
    assert followed == pytest.approx(promised(result), abs=0.05)


def test_one_clipped_sample_is_found_among_more_than_are_compared():
    samples = uniform(20 * MOST_SAMPLES, 2)
    samples[1234] = 3, 4
    result = judged(adder(), samples, calibrate=samples[:1000])
    assert result.quantization["samples"] == MOST_SAMPLES
    assert result.clipping["input"] == {"values": 2, "samples": 1, "samples_below_floor": 1}
    assert result.exit_status == 4 and "in sample 1234, 4 became" in result.cause


def test_clipping_that_no_output_shows_is_only_counted():
    module, samples = adder(), uniform(50, 2)
    module.weight.data[0, 1] = 0
    result = judged(module, samples + np.float32([0, 100]), calibrate=samples)
    assert result.faithful and result.clipping["input"]["samples_below_floor"] == 50


def test_the_hardwares_own_input_range_counts_too():
    options = {"engine": "stream", "format": "q7.8", "params": {"INPUT_RANGE": "0:1"}}
    result = judged(adder(), 9 * uniform(20, 2), **options)
    assert not result.faithful and result.remedy.startswith("Leave out --param INPUT_RANGE:")
    assert judged(adder(), 9 * uniform(20, 2), **options | {"params": {}}).faithful


@pytest.mark.parametrize("kind", ["QDQ", "int8 TFLite"])
def test_a_quantized_model_counts_what_its_own_runtime_clips_too(kind, tmp_path):
    model, samples = dense_with_relu6(kind, tmp_path), uniform(8, 4)
    samples[2, 0] = 7
    slightly, badly = judged(model, samples), judged(model, 100 * samples)
    assert [counts["values"] for counts in slightly.clipping.values()] == [1]
    assert (slightly.exit_status, badly.exit_status) == (0, 4)
    assert badly.checks["import"]["passed"] and "quantize the model again" in badly.remedy


def test_a_bundle_counts_inputs_outside_its_range(tmp_path):
    goldgate.compile(adder(), calibrate=uniform(50, 2), out=tmp_path)

    def run(sample, **options):
        return goldgate.run(tmp_path, np.float32([[0.2, 0.3], sample]), sim=SIM, jobs=1, **options)

    assert (run([0.5, 0.5]).clipping, run([0.5, 1.1]).exit_status) == ({}, 0)
    result = run([3, 4])
    assert (result.bit_exact, result.faithful, result.exit_status) == (True, False, 4)
    assert any("2 of the 4 values" in note for note in result.notes)
    assert run([0.5, 1.1], min_snr=30).exit_status == 4


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a verb on a model that int8 ruins, and gives its status and last line."""
    monkeypatch.chdir(tmp_path)
    model = exported(lopsided(), (8,), tmp_path)
    np.save("x.npy", normal(8, 8))

    def run(verb, *words):
        status = cli.main([verb, str(model), "--inputs", "x.npy", *words])
        return status, capsys.readouterr().out.splitlines()[-1]

    return run


def test_the_last_line_and_the_page_carry_all_three_verdicts(command):
    status, last = command("run", "--sim", SIM, "--jobs", "1")
    assert status == 4 and Path("out/outputs.npy").exists()
    assert re.match("Import matches ONNX Runtime. NOT FAITHFUL: .* in 2/Gemm.* Bit-exact", last)
    page = Path("out/report.html").read_text()
    assert re.findall(r'<span class="(\w+)">', page) == ["good", "bad", "good"]
    assert re.findall(r'<tr class="bad"><td[^>]*>([^<]*)', page) == ["2/Gemm", "4/Gemm"]
    assert "DSP" in page and "fits the Zynq-7020" in page
    assert command("run", "--sim", SIM, "--jobs", "1", "--min-snr=-20")[0] == 0


def test_compile_writes_no_bundle_that_is_not_faithful(command):
    status, last = command("compile")
    assert (status, last.endswith("No bundle was written")) == (4, True)
    assert [path.name for path in Path("out").glob("[!.]*")] == ["report.json"]
    assert json.loads(Path("out/report.json").read_text())["faithful"] is False
    assert command("compile", "--format", "int16")[0] == 0 and Path("out/bundle.json").exists()
    report = json.loads(Path("out/report.json").read_text())
    assert report["faithful"] and {layer["format"] for layer in report["layers"]} == {"int16"}


def test_a_compile_that_is_not_faithful_leaves_an_earlier_bundle_as_it_was(command):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path("out").rglob("*")}

    assert command("compile", "--format", "int16")[0] == 0
    before = files()
    status, last = command("compile", "--format", "int16", "--min-snr", "90")
    assert (status, last.endswith("out is left with the earlier one")) == (4, True)
    assert files() == before


def test_compile_says_whether_the_hardware_fits(command):
    assert "Fits the Zynq-7020" in command("compile", "--min-snr=-20")[1]
    status, last = command("compile", "--min-snr=-20", "--param", "ROWS=32", "--param", "COLS=32")
    assert status == 0 and re.search(r"does not fit the Zynq-7020: [\d,]+ \w+ of at most", last)
    assert json.loads(Path("out/report.json").read_text())["fits"] is False


def test_a_floor_must_be_a_number():
    with pytest.raises(InputError, match="--min-snr must be a number of decibels"):
        judged(adder(), uniform(4, 2), min_snr=float("nan"))


def test_inputs_and_calibration_samples_must_have_one_order_of_columns(tmp_path):
    def table(header):
        rows = np.c_[uniform(9, 2), np.zeros(9)][:, np.argsort(np.argsort([*header.split(",")]))]
        np.savetxt(path := tmp_path / f"{header}.csv", rows, "%g", ",", header=header, comments="")
        return path

    assert judged(adder(), table("label,a,b"), calibrate=table("a,b,label")).faithful
    with pytest.raises(InputError, match=r"the column 'b' where .* has 'a'"):
        judged(adder(), table("b,a,label"), calibrate=table("a,b,label"))
