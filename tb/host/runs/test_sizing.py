"""`--config auto` gives hardware that fits the device and meets the time asked for."""

from pathlib import Path

import pytest

import goldgate
from goldgate.cli import main
from goldgate.errors import InputError
from goldgate.targets.area import Area
from goldgate.targets.devices import DEFAULT_DEVICE, device_named
from tb.bench import SIM

EXAMPLES = Path(__file__).parents[3] / "examples"
MODEL, DIGITS = EXAMPLES / "mnist_int8.onnx", EXAMPLES / "mnist_500.npz"


def estimate(**options):
    return goldgate.estimate(MODEL, DIGITS, limit=8, calibrate=DIGITS, **options).report


def test_auto_takes_the_fastest_engine_and_size_that_fit():
    fastest, array = estimate(config="auto"), estimate(config="auto", engine="array")
    assert fastest["engine"] == "stream" and fastest["fits"] and array["fits"]
    sizes = [row["latency"] for row in estimate(sweep=True)["sweep"] if row["fits"]]
    assert fastest["cycles"]["latency"] < array["cycles"]["latency"] <= min(sizes)


def test_a_smaller_device_gets_smaller_hardware():
    assert not estimate(device="Artix-7 35T")["fits"]
    report = estimate(config="auto", engine="array", device="artix7-35t")
    assert report["device"] == "Artix-7 35T"
    assert device_named("artix-7-35t").fits(Area(**report["area"]))


def test_a_target_gets_the_smallest_hardware_and_the_rtl_meets_it():
    options = {"engine": "array", "target_ms": 0.25}
    report, small = estimate(**options), estimate(config="small")
    assert report["area"]["bram36"] < small["area"]["bram36"] / 2
    assert report["area"]["dsp"] <= small["area"]["dsp"]
    result = goldgate.run(MODEL, DIGITS, limit=2, calibrate=DIGITS, sim=SIM, jobs=1, **options)
    assert result.bit_exact and result.parameters == report["parameters"]
    assert DEFAULT_DEVICE.milliseconds(result.cycles["latency"]) <= 0.25


def test_a_parameter_that_is_given_stays_and_a_target_out_of_reach_is_named():
    report = estimate(target_ms=0.001, params={"ACTIVATION_DEPTH": 2**15})
    assert report["parameters"]["ACTIVATION_DEPTH"] == 2**15
    assert any("The best is" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"device": "virtex"}, "choose from zynq-7020"),
        ({"target_ms": -1}, "a positive time"),
        ({"target_ms": 1, "config": "small"}, "leave --config out"),
        ({"config": "auto", "device": "artix-7-35t", "params": {"ROWS": 64, "COLS": 64}}, "larger"),
    ],
)
def test_bad_choices_name_the_remedy(options, remedy):
    with pytest.raises(InputError, match=remedy):
        estimate(**options)


def test_estimate_gives_milliseconds_and_plots_a_sweep(tmp_path, capsys):
    assert main(["estimate", str(MODEL), "--sweep", "--out", str(tmp_path)]) == 0
    assert "ms at 100 MHz, a clock that is assumed" in " ".join(capsys.readouterr().out.split())
    assert (tmp_path / "sweep.png").stat().st_size and (tmp_path / "report.html").exists()
