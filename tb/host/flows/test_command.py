"""The user's contract: files, keys and exit statuses."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper

import goldgate
from goldgate import cli, golden
from goldgate.engines import registry
from goldgate.errors import UnsupportedError
from goldgate.flows.accuracy import class_scores
from goldgate.flows.prepare import prepare
from goldgate.models.tflite.export import export_tflite
from tb.bench import SIM, count
from tb.host.sim.copy_engine import CopyEngine
from tb.networks import Network

EXAMPLES = Path(__file__).parents[3] / "examples"
MODEL, DIGITS = EXAMPLES / "mnist_int8.onnx", EXAMPLES / "mnist_500.npz"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder of its own, and gives its status and what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        try:
            status = cli.main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run


def report():
    return json.loads(Path("out/report.json").read_text())


def test_the_bundled_example_runs_without_pytorch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples = count(20, icarus=2)
    script = "import sys; sys.modules['torch'] = None; from goldgate.cli import main; exit(main())"
    words = ["run", MODEL, "--inputs", DIGITS, "--calibrate", DIGITS, "--limit", str(samples)]
    printed = subprocess.check_output(
        [sys.executable, "-c", script, *words, "--sim", SIM], text=True
    )
    assert "Bit-exact" in printed.splitlines()[-1]

    found, outputs = report(), np.load("out/outputs.npy")
    assert (found["bit_exact"], found["samples"], found["macs_per_cycle"]) == (True, samples, 256)
    assert (outputs.shape, outputs.dtype) == ((samples, 10), np.float32)
    right = np.mean(outputs.argmax(axis=1) == np.load(DIGITS)["y"][:samples])
    assert found["accuracy"]["rtl"] == right >= 0.9 <= found["accuracy"]["float"]
    assert set(found["verdicts"]) == {"import", "quantization", "rtl"}
    cycles = found["cycles"]
    assert cycles["cold"] > cycles["latency"] >= found["macs"] / 256
    assert cycles["batch"] == pytest.approx(
        cycles["latency"] + (samples - 1) * cycles["interval"], rel=0.05
    )
    assert found["sim"]["cycles"] > cycles["batch"] + cycles["cold"]
    assert sum(layer["cycles"] for layer in found["layers"]) == pytest.approx(
        cycles["latency"], rel=0.2
    )
    for layer in found["layers"]:
        assert sum(layer["split"].values()) == layer["cycles"]
        assert not layer["macs"] or layer["split"]["compute"] == -(-layer["macs"] // 256)
    assert found["layers"][0]["bottleneck"] == "idle lanes"  # it has one input channel
    pools = sum(layer["cycles"] for layer in found["layers"] if layer["kind"] == "MaxPool")
    assert re.search(rf"MaxPool +2 +0 +{pools:,} ", printed)
    assert all(layer["where"] == "rtl" and layer["snr_db"] > 20 for layer in found["layers"])
    assert {path.name for path in Path("out").iterdir()} == {
        ".goldgate.json",
        "report.json",
        "report.html",
        "outputs.npy",
    }
    assert "Confusion matrix" in Path("out/report.html").read_text()


def test_random_samples_are_declared_and_get_no_accuracy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = goldgate.run(MODEL, limit=count(2, icarus=1), sim=SIM)
    assert (result.bit_exact, result.random_inputs) == (True, True)
    assert "accuracy" not in result.report
    assert sum("random" in note for note in result.notes) == 2
    assert not list(tmp_path.iterdir())


def test_a_further_call_reuses_a_model_only_while_its_file_and_calibration_stay(tmp_path):
    model, images = shutil.copy(MODEL, tmp_path), np.load(DIGITS)["x"]

    def graph(inputs, calibrate):
        return prepare(model, images[inputs], calibrate=images[calibrate]).target.graph

    first = graph([0], [2, 3])
    assert graph([1], [2, 3]) is first is not graph([1], [2, 4])
    shutil.copy(EXAMPLES / "mnist_minimal_flatten.onnx", model)
    assert graph([1], [2, 3]).macs != first.macs


def test_engines_that_are_equally_near_all_give_their_reasons(monkeypatch):
    first, second = CopyEngine(), CopyEngine()
    second.name = "other"
    monkeypatch.setattr(registry, "engines", lambda name, platform: [first, second])
    with pytest.raises(UnsupportedError, match=r"(?s)copy engine: conv1.*other engine: conv1"):
        goldgate.estimate(MODEL)


def test_every_unsupported_operator_is_listed(command):
    nodes = [
        helper.make_node("Hardmax", ["x"], ["a"], name="wobble"),
        helper.make_node("Relu", ["a"], ["b"]),
        helper.make_node("Shrink", ["b"], ["y"], name="bend"),
    ]
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 4]) for name in "xy")
    graph = helper.make_graph(nodes, "odd", [x], [y])
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]),
        "my.onnx",
    )
    status, printed = command("run", "my.onnx")
    assert status == 2
    assert all(word in printed for word in ("wobble", "Hardmax", "bend", "Shrink")), printed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "cut.onnx"], "cut.onnx"),
        (["run", "absent.tflite"], "No such file"),
        (
            ["run", MODEL, "--inputs", "small.npy"],
            "(1, 28, 28), but the samples in small.npy have shape (8, 8)",
        ),
        (["run", MODEL, "--labels", "small.npy"], "give --inputs too"),
        (["run", MODEL, "--limit", "0"], "at least 1"),
        (["run", MODEL, "--jobs", "0"], "at least 1"),
        (["run", MODEL, "--format", "int7"], "int8, 16x8, int16 or qM.N"),
        (["run", MODEL, "--engine", "abacus"], "choose from array"),
        (["run", MODEL, "--config", "huge"], "it has default"),
        (["run", MODEL, "--param", "ROWS"], "not NAME=VALUE"),
        (["run", MODEL, "--param", "ROWS=many"], "whole number"),
        (["run", MODEL, "--param", "ROWS=5"], "power of two"),
        (["run", MODEL, "--param", "COLOUR=1"], "it has ROWS"),
        (["run", MODEL, "--rtl", "nowhere"], "no .sv files"),
        (["run", MODEL, "--out", "cut.onnx"], "change --out"),
        (["compile", MODEL], "give --calibrate"),
        (["debug", "."], "replay.json"),
    ],
)
def test_bad_input_exits_2_with_its_cause(command, words, message):
    Path("cut.onnx").write_bytes(MODEL.read_bytes()[:9000])
    np.save("small.npy", np.zeros((3, 8, 8), np.float32))
    status, printed = command(*words)
    assert (status, message in printed) == (2, True), printed
    assert not Path("out/report.json").exists()


def test_rtl_that_does_not_build_exits_3(command):
    Path("mine").mkdir()
    Path("mine/gg_fifo.sv").write_text("module gg_fifo (;\n")
    status, printed = command("run", MODEL, "--rtl", "mine", "--sim", SIM)
    assert (status, "mine/gg_fifo.sv:1" in printed) == (3, True)


def test_doctor_names_what_is_missing(command, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("GOLDGATE_CACHE", str(tmp_path))
    monkeypatch.setattr("goldgate.tools.nextpnr.RELEASE", "0.0")  # pip installed the real one
    status, printed = command("doctor", "--out", "out")
    assert status == 3
    assert "goldgate doctor --install" in printed
    assert {tool["version"] for tool in report()["tools"]} == {"missing"}


def test_estimate_sweeps_with_no_simulator(command, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    status, printed = command("estimate", MODEL, "--sweep", "--param", "COLS=8")
    assert status == 0 and "array engine, default (COLS=8), int8" in printed
    found = report()
    assert found["parameters"]["ROWS"] == 16
    kinds = [layer["kind"] for layer in found["layers"] if layer["macs"]]
    assert kinds == ["Conv", "Conv", "Conv", "Linear"]
    assert found["cycles"]["latency"] > found["macs"] / 128
    assert all(layer["cycles"] for layer in found["layers"] if layer["macs"])
    assert found["sweep"][0]["latency"] > found["sweep"][-1]["latency"]


def test_a_compiled_tflite_file_is_a_model_again_and_a_cut_one_is_refused(command):
    assert command("compile", MODEL, "--calibrate", DIGITS, "--tflite", "--out", "my board")[0] == 0
    sources = Path("my board/hardware/files.f").read_text().split()
    assert "rtl/soc/gg_array_soc.sv" in sources
    assert all(
        Path("my board/hardware", name.removeprefix("+incdir+")).exists() for name in sources
    )
    exported = Path("my board/model.tflite")
    assert goldgate.estimate(exported).macs == goldgate.estimate(MODEL).macs
    assert command("compile", exported, "--tflite", "--out", "my board")[0] == 2
    exported.write_bytes(exported.read_bytes()[:5000])
    status, printed = command("run", exported)
    assert (status, "model.tflite" in printed) == (2, True)


def test_synth_reports_the_contract_keys(command, monkeypatch):
    monkeypatch.setattr(registry, "hardware", lambda name, platform: CopyEngine())
    status, printed = command("synth")
    found = report()
    assert (status, found["fits"], found["dsp"], found["bram36"]) == (0, True, 0, 0)
    assert found["lut"] == sum(block["lut"] for block in found["blocks"]) > 500 < found["ff"]
    assert f"{found['logic_delay_ns']:.2f} ns unrouted" in printed


def test_accuracy_needs_a_score_for_each_class():
    scores, labels = np.eye(3)[[0, 1, 1, 2]], np.array([0, 1, 2, 2])
    entries = class_scores({"rtl": scores}, labels, "logit")
    assert entries["accuracy"] == {"rtl": 0.75}
    assert entries["confusion"].tolist() == [[1, 0, 0], [0, 1, 0], [0, 1, 1]]
    assert entries["misread"] == [{"sample": 2, "label": 2, "read": 1}]
    assert class_scores({"rtl": labels[:, None]}, labels, "class")["accuracy"] == {"rtl": 1}
    assert "count as wrong" in class_scores({"rtl": scores}, labels + 1, "logit")["notes"][0]
    assert "accuracy" not in class_scores({"rtl": np.zeros((4, 5, 3))}, labels, "logit")


@pytest.mark.parametrize("squashed", [False, True])
def test_one_int8_output_is_scored_as_two_classes(tmp_path, squashed):
    net = Network(seed=3)
    logit = net.dense(net.input((1, 1, 8)), 1)
    graph = net.graph(net.lookup(logit, "sigmoid") if squashed else logit)
    (tmp_path / "binary.tflite").write_bytes(export_tflite(graph))
    samples = np.random.default_rng(3).integers(-128, 128, (12, 1, 1, 8), np.int8)
    codes = golden.run(net.graph(logit), [samples])[logit.name].ravel()
    labels = (codes > logit.zero_point).astype(int)
    assert 0 < labels.sum() < 12
    result = goldgate.run(tmp_path / "binary.tflite", samples, labels=labels, sim=SIM)
    assert result.accuracy["rtl"] == 1
    assert any("logit" in note for note in result.report["notes"]) != squashed


def test_hardware_with_no_multiplier_is_reported(command):
    net = Network()
    Path("pool.tflite").write_bytes(export_tflite(net.graph(net.max_pool(net.input((4, 4, 1))))))
    status, printed = command("run", "pool.tflite", "--engine", "stream", "--sim", "icarus")
    assert (status, report()["macs_per_cycle"]) == (0, 0)
    assert "Latency" in printed and "multipliers" not in printed


def test_a_logit_is_cut_at_zero_whatever_its_range_and_a_regression_is_not_scored():
    logits = np.array([[0.1], [0.9], [0.3]])
    assert class_scores({"rtl": logits}, np.array([1, 1, 1]), "logit")["accuracy"] == {"rtl": 1}
    assert "accuracy" not in class_scores({"rtl": logits}, np.array([0, 1, 2]), "logit")


def test_help_loads_nothing_heavy():
    script = "import sys, goldgate.cli as c; c.parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "rich", "cocotb"} & set(loaded)
