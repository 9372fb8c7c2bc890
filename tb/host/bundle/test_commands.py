"""`goldgate compile` and `goldgate run DIR`, as a user types them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import goldgate
from goldgate.bundle.manifest import FILE, Manifest
from goldgate.bundle.model import Bundle
from goldgate.cli import main
from goldgate.engines import registry
from goldgate.errors import InputError
from goldgate.flows.open_bundle import open_bundle
from goldgate.golden.graph import Format
from tb.bench import SIM
from tb.board import cases
from tb.host.bundle.test_format import seal
from tb.networks import Network

EXAMPLES = Path(__file__).parents[3] / "examples"
DIGITS = str(EXAMPLES / "mnist_500.npz")


def test_a_bundle_runs_as_its_model_does(tmp_path, capsys):
    name = 'it\'s "my" [model] $1 <b>.onnx'
    model, out = shutil.copy(EXAMPLES / "mnist_int8.onnx", tmp_path / name), tmp_path / "a bundle"
    digits = dict(np.load(DIGITS))
    np.savez(tmp_path / "few.npz", x=digits["x"][:12])
    options = {"calibrate": str(tmp_path / "few.npz"), "mean": 0.01, "std": 0.9}
    words = [f"--{key}={value}" for key, value in options.items()]
    assert main(["compile", str(model), "--out", str(out), *words]) == 0
    assert "data/, firmware/, hardware/, program.txt, python/" in capsys.readouterr().out
    known = Bundle.read(out).contents.samples[0]
    assert np.corrcoef(known.ravel(), digits["x"][:4].ravel())[0, 1] > 0.999
    if SIM == "icarus":
        return
    expected = goldgate.run(model, DIGITS, limit=3, **options)
    Path(model).unlink()
    assert main(["run", str(out), "--inputs", DIGITS, "--limit", "3", "--out", str(out)]) == 0
    report = json.loads((out / "report.json").read_text())
    assert (report["model"], report["cycles"]) == (name, expected.cycles)
    assert report["accuracy"]["rtl"] == expected.accuracy["rtl"]
    assert np.array_equal(np.load(out / "outputs.npy"), expected.outputs)
    assert "<b>" not in (out / "report.html").read_text()
    alone = goldgate.run(out)
    assert (alone.bit_exact, alone.samples, alone.random_inputs) == (True, 4, False)


@pytest.mark.parametrize("engine", ["stream", pytest.param("lstm", marks=pytest.mark.nightly)])
def test_the_self_test_runs_and_nothing_in_the_folder_does(bundles, tmp_path, engine):
    folder = shutil.copytree(bundles(engine)[1], tmp_path / "copy")
    for path in [*folder.rglob("*.py"), *folder.rglob("*.sv"), *folder.rglob("*.v")]:
        path.write_text("this is no code")
    seal(folder)
    result = goldgate.run(folder, sim="icarus", limit=1)
    assert result.bit_exact and "from another version" in result.notes[0]


def test_hardware_with_the_old_names_must_be_converted_before_it_is_simulated(copy):
    folder = copy("lstm")
    (folder / "hardware/pins.xdc").write_text("another version's")
    seal(folder)
    assert f"give --rtl {folder}" in open_bundle(folder, None).notes[0]
    assert not any("--rtl" in note for note in open_bundle(folder, None, stock_rtl=False).notes)
    shutil.rmtree(folder / "hardware/rtl")
    seal(folder, files=[name for name in Manifest.read(folder).files if "/rtl/" not in name])
    assert "run python -m goldgate.tools.prefix_rtl" in open_bundle(folder, None).notes[0]


def test_samples_are_clamped_to_the_built_range(tmp_path):
    net = Network(1, Format(32, 8))
    graph = net.graph(net.conv(net.input((2, 2, 1)), 2, kernel=1))
    config = registry.hardware("stream").configure(format=graph.input_format)
    bundle = cases.bundle_of("stream", config, graph, [np.zeros((1, 2, 2, 1), np.int32)])
    opened = open_bundle(cases.write(bundle, tmp_path), np.full((1, 2, 2, 1), 3.0))
    assert opened.target.config == config and (opened.target.codes[0] == 256).all()
    assert any("clamped" in note for note in opened.notes)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--param", "ROWS=8"], "for hardware with ROWS=4, not ROWS=8"),
        (["--config", "small"], "for hardware with ROWS=4, COLS=4"),
        (["--engine", "lstm"], "engine is array, not lstm"),
        (["--format", "int16"], "format is int8, not int16"),
        (["--calibrate", DIGITS], "keeps its scales"),
        (["--labels", DIGITS], "give --inputs too"),
        (["--inputs", DIGITS], "the model takes"),
        (["--limit", "0"], "at least 1"),
    ],
)
def test_options_that_do_not_suit_the_bundle_exit_2(bundles, tmp_path, capsys, words, cause):
    assert main(["run", str(bundles("array")[1]), "--out", str(tmp_path / "out"), *words]) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_bundle_has_the_format_that_it_was_compiled_with(tmp_path):
    model = EXAMPLES / "mnist_minimal_average.onnx"
    goldgate.compile(model, DIGITS, limit=2, format="16x8", out=tmp_path)
    assert open_bundle(tmp_path, None, format="16x8").describe()["format"] == "16x8"
    with pytest.raises(InputError, match="format is 16x8, not int8"):
        open_bundle(tmp_path, None, format="int8")


def test_a_parameter_that_the_program_does_not_depend_on_may_change(bundles):
    opened = open_bundle(bundles("array")[1], None, params={"MAX_BURST": 8})
    assert (opened.target.config["MAX_BURST"], opened.target.config["ROWS"]) == (8, 4)


def test_a_random_calibration_writes_nothing(tmp_path, capsys):
    assert main(["compile", str(EXAMPLES / "mnist_int8.onnx"), "--out", str(tmp_path)]) == 2
    assert "give --calibrate" in capsys.readouterr().err and not (tmp_path / FILE).exists()
