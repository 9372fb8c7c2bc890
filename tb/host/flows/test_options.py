"""Options that are wrong, or that do not go together, are refused before any long work."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import goldgate
from goldgate.apps.forecast import flow as forecast_flow
from goldgate.diagnose.reproduce import command_line
from goldgate.errors import InputError
from goldgate.flows.prepare import prepare
from goldgate.models.tflite.export import export_tflite
from tb.bench import SIM
from tb.networks import Network

EXAMPLES = Path(__file__).parents[3] / "examples"
MODEL, DIGITS = EXAMPLES / "mnist_int8.onnx", EXAMPLES / "mnist_500.npz"
SERIES = np.sin(np.arange(200) / 5)


@pytest.mark.parametrize(
    ("verb", "subject", "options", "message"),
    [
        ("run", MODEL, {"header": "no"}, "--header must be True or False, not 'no'"),
        ("run", MODEL, {"limit": 2.0}, "--limit must be a whole number"),
        ("run", MODEL, {"jobs": "2"}, "--jobs must be a whole number"),
        ("run", MODEL, {"params": ["ROWS=8"]}, "--params must be a dictionary"),
        ("run", MODEL, {"waves": True}, "waves need a folder"),
        ("estimate", MODEL, {"target_ms": "1"}, "--target-ms must be a positive time"),
        ("estimate", MODEL, {"format": 8}, "--format must be text"),
        ("estimate", MODEL, {"mean": "0.5,0.5"}, "--mean must be a number"),
        ("estimate", MODEL, {"outputs": [3]}, "--outputs must be text"),
        ("estimate", EXAMPLES, {}, "is a folder: give an .onnx or .tflite file"),
        ("compile", MODEL, {"out": None}, "a bundle needs a folder"),
        ("sweep", MODEL, {"fractions": "4:8"}, r"range\(4, 9\)"),
        ("sweep", MODEL, {"fractions": 8}, r"range\(4, 9\)"),
        ("sweep", MODEL, {"bits": 100}, "--bits must be a whole number from 2 to 32"),
        ("synth", None, {"inputs": DIGITS}, "there is no model: give one, or leave out --inputs"),
        ("synth", "a.sv", {"top": "a", "pixel_max": 1}, "--pixel-max does not go with --top"),
        ("forecast", SERIES, {"window": 5.5}, "--window must be a whole number"),
        ("train", "xor", {"hidden": "32,16"}, "--hidden must be a whole number"),
        ("debug", ".", {"window": 0}, "--window must be a whole number of at least 1"),
    ],
)
def test_a_wrong_value_is_refused_by_its_name(verb, subject, options, message):
    with pytest.raises(InputError, match=message):
        getattr(goldgate, verb)(subject, **options)


def test_an_unclosed_quote_among_pytests_arguments_is_refused(tmp_path):
    (tmp_path / "a.sv").write_text("module a; endmodule\n")
    with pytest.raises(InputError, match="--pytest-args cannot be split"):
        goldgate.mutate(tmp_path / "a.sv", pytest_args="-k 'fifo")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"jobs": 0}, "--jobs"), ({"sim": "vcs"}, "--sim"), ({"rtl": "nowhere"}, "no .sv files")],
)
def test_a_forecast_is_refused_before_its_training(monkeypatch, options, message):
    monkeypatch.delattr(forecast_flow, "with_trained_lstm")
    with pytest.raises(InputError, match=message):
        goldgate.forecast(SERIES, window=None, **options)


def test_a_bundle_in_a_model_files_place_is_named_as_one(tmp_path):
    bundle = tmp_path / "my bundle"
    goldgate.compile(MODEL, calibrate=np.load(DIGITS)["x"][:4], out=bundle)
    for call in (
        lambda: goldgate.estimate(bundle),
        lambda: goldgate.compile(bundle, out=tmp_path / "other"),
        lambda: goldgate.sweep(bundle, DIGITS),
        lambda: goldgate.synth(bundle),
        lambda: goldgate.train("xor", start=bundle),
        lambda: goldgate.run(bundle / "bundle.json"),
    ):
        with pytest.raises(InputError, match=r"is a bundle: .* goldgate run '.*my bundle'$"):
            call()


def test_a_sweep_asks_for_the_float_model(tmp_path):
    network = Network()
    network.dense(network.input((1, 1, 8)), 3)
    (tmp_path / "int8.tflite").write_bytes(export_tflite(network.graph()))
    with pytest.raises(InputError, match="a sweep needs the float model"):
        goldgate.sweep(tmp_path / "int8.tflite", np.zeros((2, 1, 1, 8), np.int8), labels=[0, 1])


def test_a_sweep_says_where_a_format_that_cannot_run_came_from():
    with pytest.raises(InputError, match=r"in q27\.4, from --bits and --fractions, this model"):
        goldgate.sweep(MODEL, DIGITS, limit=1, engine="lstm")


def test_hardware_that_does_not_fit_comes_with_a_remedy():
    assert not any("--config auto" in note for note in goldgate.estimate(MODEL).notes)
    assert "--config auto" in goldgate.estimate(MODEL, device="artix-7-35t").notes[-1]


def test_a_forecaster_names_the_options_that_it_has_no_use_for(tmp_path):
    goldgate.forecast(SERIES, hidden=4, window=4, sim=SIM, out=tmp_path)
    for engine in (None, "array"):  # as --port fills it in
        with pytest.raises(InputError, match="ULX3S 85F does not take: simulate it with no board"):
            goldgate.estimate(tmp_path / "model.onnx", board="ulx3s-85f", engine=engine)
    notes = prepare(tmp_path / "model.onnx", None, calibrate=tmp_path / "held_out.npz").notes
    assert any("--calibrate was not needed" in note for note in notes)


def test_a_suggested_command_has_only_what_the_user_gave():
    with pytest.raises(InputError, match="goldgate build") as refusal:
        goldgate.estimate(MODEL, format="16x8", engine="array", board="colorlight-i9")
    assert "--limit" not in str(refusal.value)


def test_lists_and_numpy_numbers_can_be_repeated_on_the_command_line():
    options = {"outputs": ["a", "b"], "resize": (8, 6), "limit": np.int64(2)}
    line = command_line("run", {"model": "m.onnx", **options})
    assert line == "goldgate run m.onnx --outputs=a,b --resize=8,6 --limit 2"


def test_the_package_runs_as_a_module_and_has_its_errors_at_hand():
    printed = subprocess.check_output([sys.executable, "-m", "goldgate", "--help"], text=True)
    assert printed.startswith("usage: goldgate")
    subprocess.run([sys.executable, "-c", "import goldgate; goldgate.errors.ToolError"], check=True)
