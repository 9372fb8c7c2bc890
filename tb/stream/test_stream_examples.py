"""The bundled MNIST networks on the streaming engine, through the commands."""

import json
from pathlib import Path

import numpy as np
import pytest

import goldgate
from goldgate.cli import main
from goldgate.engines.stream.engine import ENGINE
from goldgate.flows.prepare import prepare
from goldgate.synthesis import synthesize
from scripts.benchmarks.engines.stream_area import checked_synthesis
from tb.bench import NIGHTLY, SIM

EXAMPLES = Path(__file__).parents[2] / "examples"
DIGITS = EXAMPLES / "mnist_500.npz"
# Format, pixels a beat; then the most latency and LUTs, and the least accuracy on the digits.
TARGETS = {
    "int8": ("int8", 1, 1200, 16_700, 0.98),
    "minimal_flatten": ("q23.8", 1, 850, 8000, 0.96),
    "minimal_average": ("q23.8", 1, 850, 8000, 0.45),
    "minimal_flatten-double": ("q23.8", 2, 850, 8000, 0.96),
}
WORTH_A_BUILD = ("int8", "minimal_flatten")


def arguments(case):
    format, pixels, *_ = TARGETS[case]
    options = {"engine": "stream", "format": format, "params": {"PIXELS": pixels}}
    model = EXAMPLES / f"mnist_{case.split('-')[0]}.onnx"
    return {"model": model, "inputs": DIGITS, "calibrate": DIGITS, **options}


@pytest.mark.parametrize("case", TARGETS)
def test_example_meets_its_cycle_targets(case):
    _, pixels, latency, _, accuracy = TARGETS[case]
    sim = SIM if NIGHTLY or case in WORTH_A_BUILD else "icarus"
    samples = 2 if sim == "icarus" else 500
    result = goldgate.run(**arguments(case), limit=samples, sim=sim, jobs=1)
    assert result.bit_exact
    assert result.cycles["interval"] == 784 // pixels
    assert result.cycles["latency"] <= latency
    assert result.cycles["latency"] == goldgate.estimate(**arguments(case)).cycles["latency"]
    assert result.accuracy["rtl"] >= accuracy or sim == "icarus"


@pytest.mark.nightly
@pytest.mark.parametrize("case", TARGETS)
def test_example_fits_and_its_netlist_is_bit_exact(case):
    target = prepare(**arguments(case)).target
    found, estimated = checked_synthesis(target), ENGINE.estimate(target.graph, target.config).area
    assert found.fits
    assert found.area.lut <= TARGETS[case][3]
    assert found.area.dsp == estimated.dsp
    assert found.area.lut == pytest.approx(estimated.lut, rel=0.25)
    assert found.meets_timing


@pytest.mark.nightly
@pytest.mark.parametrize(
    ("case", "device"), [("int8", "ecp5-85f"), ("minimal_flatten", "ecp5-25f")]
)
def test_example_fits_an_ecp5_as_its_estimate_says(case, device):
    target = prepare(**arguments(case), device=device).target
    design = ENGINE.compile(target.graph, target.config).design
    found = synthesize(design, device=target.config.device)
    estimated = ENGINE.estimate(target.graph, target.config).area
    assert found.fits
    assert found.area.dsp == estimated.dsp
    assert found.area.bram36 == pytest.approx(estimated.bram36, abs=1)
    assert found.area.lut == pytest.approx(estimated.lut, rel=0.15)
    assert found.area.ff == pytest.approx(estimated.ff, rel=0.15)


def test_sweep_gives_a_table_and_a_plot(tmp_path, capsys):
    model = str(EXAMPLES / "mnist_minimal_average.onnx")
    options = ["--inputs", str(DIGITS), "--engine", "stream", "--out", str(tmp_path)]
    options += ["--limit", "1", "--sim", "icarus"]
    assert main(["sweep", model, *options, "--fractions", "4:5"]) == 0
    assert "q26.5" in capsys.readouterr().out
    coarse, fine = json.loads((tmp_path / "report.json").read_text())["formats"]
    assert coarse["output_snr_db"] < fine["output_snr_db"]
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")
    assert main(["sweep", model, *options, "--fractions", "9:40"]) == 2


def test_a_bad_budget_is_named_with_no_engine_given(tmp_path, capsys):
    model = str(EXAMPLES / "mnist_minimal_average.onnx")
    assert main(["estimate", model, "--dsp", "0", "--out", str(tmp_path)]) == 2
    assert "DSP is 0" in capsys.readouterr().err


GREY = np.full((1, 1, 28, 28), 128, np.uint8)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"mean": 0.5, "std": 0.25}, "-2.0:2.0"),
        ({"inputs": GREY, "mean": 0.5}, "-0.5:1.0"),
        ({"inputs": GREY, "mean": 0.5, "params": {"CAMERA": 1}}, "-0.5:0.5"),
        ({"inputs": GREY, "calibrate": np.r_[GREY / -64, GREY / 32]}, "-2.0:4.0"),
        ({"mean": 0.5, "params": {"INPUT_RANGE": "0:2"}}, "0:2"),
        ({}, "auto"),
    ],
)
def test_the_input_range_covers_what_a_board_will_be_given(options, expected):
    arguments = {"inputs": None, "engine": "stream", "format": "q23.8", **options}
    target = prepare(EXAMPLES / "mnist_minimal_average.onnx", **arguments).target
    assert target.config.values["INPUT_RANGE"] == expected


def test_compile_puts_pictures_in_the_rom(tmp_path):
    from PIL import Image

    digit = np.load(DIGITS)["x"][0]
    Image.fromarray(digit).save(tmp_path / "seven.png")
    model = str(EXAMPLES / "mnist_minimal_flatten.onnx")
    options = ["--inputs", str(tmp_path / "seven.png"), "--format", "q23.8", "--out", str(tmp_path)]
    options += ["--engine", "stream", "--param", "PICTURES=1", "--dsp", "80"]
    assert main(["compile", model, *options]) == 0
    assert json.loads((tmp_path / "report.json").read_text())["parameters"]["DSP"] == 80
    for image in ("pictures.mem", "hardware/pictures.mem"):
        codes = [int(word, 16) for word in (tmp_path / image).read_text().split()]
        assert codes == np.rint(digit.ravel() / 255 * 256).tolist()
