"""`--config auto` gives hardware that fits the device and meets the time asked for."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import goldgate
from goldgate.cli import main
from goldgate.engines import registry
from goldgate.errors import InputError
from goldgate.runs.sizing import Sizing
from goldgate.runs.target import Target
from goldgate.targets.area import Area
from goldgate.targets.boards import COLORLIGHT_I9, ECP5_SYSTEM_AREA
from goldgate.targets.devices import DEFAULT_DEVICE, DEVICES, ECP5_45F, device_named
from tb.bench import SIM
from tb.networks import Network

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


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_sweep_keeps_the_configurations_names_beside_changed_hardware(tmp_path):
    params = {"ROWS": 4, "COLS": 4, "MIXED": 0, "MATMUL": 0, "SUM_DEPTH": 64, "PROGRAM_DEPTH": 64}
    rows = estimate(sweep=True, params=params, out=tmp_path)["sweep"]
    assert {"small", "default", "large", "4x4"} <= {row["name"] for row in rows}


@pytest.mark.parametrize("device", DEVICES.values(), ids=DEVICES)
def test_auto_fits_every_device(device):
    report = estimate(config="auto", engine="array", device=device.name)
    assert report["device"] == device.name and device.fits(Area(**report["area"]))
    assert ("goldgate build aims for" in report["clock_source"]) == (device.family == "ecp5")


def test_auto_leaves_room_for_the_ecp5_estimates_error():
    network = Network()
    network.conv(network.input((8, 8, 16)), 16)

    def chosen(device):
        return Sizing(network.graph(), device, {}, None).choose("array", None)

    roomy = chosen(ECP5_45F)
    just_enough = replace(ECP5_45F.resources, lut=int(roomy.area.lut * 1.01))
    tight = chosen(replace(ECP5_45F, resources=just_enough, usable_luts=1))
    assert tight.area.lut * 1.08 <= just_enough.lut


def test_auto_switches_on_what_an_ecp5_usually_leaves_out():
    options = {"format": "16x8", "engine": "array", "device": "ecp5-45f"}
    with pytest.raises(InputError, match=r"To include them: --param MIXED=1"):
        estimate(**options)
    report = estimate(config="auto", **options)
    assert report["fits"] and (report["parameters"]["MIXED"], report["parameters"]["MATMUL"]) == (
        1,
        0,
    )


def test_a_loose_target_gets_few_multipliers_on_the_streaming_engine():
    reader = EXAMPLES / "mnist_minimal_average.onnx"
    tight, loose = (goldgate.estimate(reader, target_ms=ms).area["dsp"] for ms in (0.02, 1))
    assert 16 < loose < 32 < tight  # between two of the swept budgets


def test_a_board_adds_its_system_and_its_slower_memory():
    small = {"config": "small", "params": {"PROGRAM_DEPTH": 64}}
    alone, on_board = estimate(device="ecp5-85f", **small), estimate(board="ulx3s-85f", **small)
    assert Area(**on_board["area"]) == Area(**alone["area"]) + ECP5_SYSTEM_AREA
    assert on_board["cycles"]["latency"] > 1.2 * alone["cycles"]["latency"]


def test_a_model_that_the_boards_memory_cannot_hold_is_refused():
    network, engine = Network(), registry.hardware("array")
    network.conv(network.input((256, 256, 16)), 8, kernel=1)
    graph, codes = network.graph(), [np.zeros((1, 256, 256, 16), np.int8)]
    board = replace(COLORLIGHT_I9, sdram=replace(COLORLIGHT_I9.sdram, row_bits=8))
    Target.on(graph, codes, engine, engine.configure(platform=COLORLIGHT_I9))
    with pytest.raises(InputError, match=r"needs 1\.6 MiB of memory, and the .* i9 has 1 MiB"):
        Target.on(graph, codes, engine, engine.configure(platform=board))
