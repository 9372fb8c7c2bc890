"""`goldgate forecast`, and `goldgate run` on an LSTM, from the user's input to the files."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from torch import nn

import goldgate
from goldgate.apps.forecast import flow
from goldgate.apps.forecast.faithfulness import add_faithfulness
from goldgate.apps.forecast.network import Network
from goldgate.cli import main
from goldgate.errors import InputError
from goldgate.runs.forecaster import read_forecaster
from tb.bench import SEED, SIM, rng

HIDDEN, LENGTH = (8, 300) if SIM == "verilator" else (2, 40)


def degrading(length):
    """It leaves the range of its earlier part, and has a ripple that can be learnt."""
    time = np.arange(length)
    return 500 + 0.05 * time + np.sin(time * np.pi / 2.5) + 0.02 * rng().standard_normal(length)


def test_forecast_from_a_file(tmp_path, capsys):
    series, path = degrading(LENGTH), tmp_path / "peak voltage.csv"
    path.write_text("cycle,<b>peak</b>\n" + "".join(f"{n},{v}\n" for n, v in enumerate(series)))
    options = ["--hidden", str(HIDDEN), "--window", "6", "--sim", SIM, "--out", str(tmp_path)]
    assert main(["forecast", str(path), *options]) == 0

    report = json.loads((tmp_path / "report.json").read_text())
    predicted, later = np.load(tmp_path / "outputs.npy"), series[int(0.7 * LENGTH) - 1 :]
    rmse = report["rmse"]
    assert (report["bit_exact"], report["engine"]) == (True, "lstm")
    assert predicted.shape == (report["samples"], 1) == (len(later) - 1, 1)
    assert rmse["rtl"] == pytest.approx(np.sqrt(np.square(predicted[:, 0] - later[1:]).mean()))
    assert rmse["persistence"] == pytest.approx(np.sqrt(np.square(np.diff(later)).mean()))
    assert rmse["rtl"] == pytest.approx(rmse["float"], rel=0.005)
    assert max(rmse["rtl"], rmse["linear"]) < 0.5 * rmse["persistence"]
    assert report["largest_difference_from_float"] < 1e-3
    assert report["faithful"] and report["quantization"]["weakest_snr_db"] > 50
    assert set(report["verdicts"]) == {"import", "quantization", "rtl"} and report["fits"]
    assert np.loadtxt(tmp_path / "forecast.csv", delimiter=",", skiprows=1)[:, 2] == pytest.approx(
        later[1:]
    )
    assert (tmp_path / "forecast.png").stat().st_size > 10_000
    assert "<b>peak" not in (tmp_path / "report.html").read_text()
    assert "linear fit" in capsys.readouterr().out


def test_a_horizon_follows_the_float_roll_out_and_learns_nothing_from_the_later_part():
    series = degrading(LENGTH + 3)
    options = {"window": 6, "horizon": 3, "hidden": HIDDEN, "sim": SIM}
    result = goldgate.forecast(series[:-3], **options)
    assert result.bit_exact
    assert result.outputs.shape[1] == len(result.rmse_by_step["rtl"]) == 3
    assert result.largest_difference_from_float < 1e-3
    assert result.next_values == pytest.approx(series[-3:], abs=0.3 if SIM == "verilator" else 1.5)

    series[-4] += 1000  # no window of the later part ends with it
    changed = goldgate.forecast(series[:-3], **options)
    np.testing.assert_array_equal(changed.outputs, result.outputs)


def test_a_spike_in_training_and_a_sudden_failure_after_it_cost_no_accuracy():
    series = degrading(LENGTH)
    series[10] += 60
    series[-5:] -= 300
    result = goldgate.forecast(series, window=6, horizon=2, hidden=HIDDEN, sim=SIM)
    assert result.bit_exact and result.faithful
    assert result.samples == len(result.outputs)
    assert result.largest_difference_from_float < 1e-3
    if SIM == "verilator":  # the other is given too little to learn from
        truth = series[int(0.7 * LENGTH) : -6]
        assert np.abs(result.outputs[: len(truth), 0] - truth).mean() < 0.2


def test_a_forecast_that_is_not_the_float_models_exits_4_however_large_its_level(monkeypatch):
    def with_a_wrong_sum(*arguments, right=flow.quantize):
        model = right(*arguments)
        model.graph.layers[-1].weights[...] //= -2
        return model

    monkeypatch.setattr(flow, "quantize", with_a_wrong_sum)
    result = goldgate.forecast(degrading(LENGTH), window=6, hidden=HIDDEN, sim=SIM)
    assert (result.bit_exact, result.faithful, result.exit_status) == (True, False, 4)
    assert "--min-snr" in result.remedy


def test_windows_that_touch_a_gap_are_left_out_and_counted(tmp_path):
    series, path = degrading(100), tmp_path / "gaps.csv"
    cells = {n: "" if n == 85 else value for n, value in enumerate(series) if n not in (20, 21)}
    path.write_text("t,v\n" + "".join(f"{n},{value}\n" for n, value in cells.items()))
    result = goldgate.forecast(path, window=4, hidden=2, sim=SIM, out=tmp_path / "out")
    assert (result.windows_left_out, result.training_windows, result.samples) == (11, 60, 25)
    assert any("6 from the training and 5 from the test" in note for note in result.notes)
    table = np.loadtxt(tmp_path / "out/forecast.csv", delimiter=",", skiprows=1)
    assert table[:, 0].tolist() == [*range(70, 85), *range(90, 100)]
    assert table[:, 2] == pytest.approx(series[table[:, 0].astype(int)])
    assert table[:, 3] == pytest.approx(table[:, 2], abs=0.5)


def test_devices_that_each_give_one_training_window_are_enough(tmp_path):
    rows = (f"{n // 8},{n % 8},{value}\n" for n, value in enumerate(degrading(80)))
    (path := tmp_path / "devices.csv").write_text("device,t,v\n" + "".join(rows))
    result = goldgate.forecast(path, column="v", window=4, hidden=2, sim=SIM)
    assert (result.training_windows, result.samples, result.exit_status) == (10, 30, 0)


def test_the_model_gives_the_commands_forecasts_in_any_runtime(tmp_path):
    series, out = degrading(LENGTH), tmp_path / "out"
    series[-3:] -= 300
    out.mkdir()
    np.savez(out / "checkpoint.npz", header=0)
    result = goldgate.forecast(series, window=6, hidden=HIDDEN, sim=SIM, out=out)
    held_out, in_float = np.load(out / "held_out.npz"), out / "forecast.csv"
    assert held_out["y"][:, 0] == pytest.approx(series[int(0.7 * LENGTH) :])
    [found] = onnxruntime.InferenceSession(out / "model.onnx").run(None, {"window": held_out["x"]})
    assert found[:, 0] == pytest.approx(
        np.loadtxt(in_float, delimiter=",", skiprows=1)[:, 4], abs=1e-3
    )

    again = goldgate.run(out / "model.onnx", out / "held_out.npz", sim=SIM, out=out)
    assert again.exit_status == 0 and again.rmse["rtl"] == pytest.approx(result.rmse["rtl"], 1e-3)
    assert again.outputs[:-2] == pytest.approx(result.outputs[:-2], abs=0.01)
    assert goldgate.run(out / "model.onnx", sim=SIM, out=out).exit_status == 0
    assert (out / "held_out.npz").exists() and (out / "checkpoint.npz").exists()
    with pytest.raises(InputError, match=r"windows of shape \(6, 1\)"):
        goldgate.run(out / "model.onnx", np.ones((2, 5)))

    edited = onnx.load(out / "model.onnx")
    next(node for node in edited.graph.node if node.name == "frame/next").op_type = "Sub"
    onnx.save(edited, tmp_path / "edited.onnx")
    assert read_forecaster(out / "model.onnx") and not read_forecaster(tmp_path / "edited.onnx")


@pytest.mark.skipif(SIM != "verilator", reason="it is about the training, and needs many windows")
def test_the_lstm_learns_what_no_linear_fit_can():
    series = [0.3]
    for _ in range(600):
        series.append(3.9 * series[-1] * (1 - series[-1]))
    rmse = goldgate.forecast(series, window=3).rmse
    assert rmse["rtl"] < 0.4 * rmse["linear"]


def test_the_gradients_are_pytorchs():
    gates, head = rng().normal(size=(12, 6)).astype("f"), rng().normal(size=(2, 3)).astype("f")
    x, y = rng().normal(size=(5, 4, 2)).astype("f"), 3 * rng().normal(size=(5, 2)).astype("f")
    wanted = [torch.tensor(each, requires_grad=True) for each in (gates, head)]
    rows = wanted[0].reshape(4, 3, 6)[[0, 2, 3, 1]].reshape(12, 6)
    own = {"weight_ih_l0": rows[:, :2], "weight_hh_l0": rows[:, 2:5], "bias_ih_l0": rows[:, 5]}
    own["bias_hh_l0"], lstm = torch.zeros(12), nn.LSTM(2, 3, batch_first=True)
    outputs = torch.func.functional_call(lstm, own, torch.tensor(x))[0][:, -1] @ wanted[1].T
    (2 * nn.HuberLoss(delta=2)(outputs, torch.tensor(y))).backward()
    for found, tensor in zip(Network(gates, head).gradients(x, y), wanted, strict=True):
        np.testing.assert_allclose(found, tensor.grad, atol=1e-5)


def test_a_shorter_horizon_is_advised_if_its_steps_pass():
    past, wanted = np.ones((5, 4)), np.ones((5, 3))
    predictions, report = {"float": wanted, "rtl": wanted + np.array([0.001, 0.01, 1])}, {}
    add_faithfulness(report, None, past, predictions, 1.0, floor=10)
    assert report["remedy"].startswith("Use --horizon 2, which has 40.0 dB")


@pytest.mark.parametrize(
    ("series", "options", "message"),
    [
        (np.arange(20.0), {}, "has 20 values, and a window of 12 with a horizon of 1 needs 29"),
        (np.ones(100), {}, "never changes"),
        (np.arange(100.0), {"window": 0}, "--window must be a whole number from 2"),
        (np.arange(100.0), {"hidden": 400}, "weights after padding"),
        (np.where(np.arange(99) % 9, np.arange(99), np.nan), {}, "the gaps in 'series' leave 0"),
        (np.arange(100.0), {"features": "a"}, "give the series as a file"),
    ],
)
def test_a_forecast_that_cannot_work_is_refused(series, options, message):
    with pytest.raises(InputError, match=message):
        goldgate.forecast(series, **options)


def test_run_picks_this_engine_and_gives_every_output_of_an_lstm():
    torch.manual_seed(SEED)
    lstm = nn.LSTM(2, 3, num_layers=2, bidirectional=True, batch_first=True)
    x = torch.randn(3, 3, 2)
    result = goldgate.run(lstm, x.numpy(), sim=SIM)
    assert (result.engine, result.bit_exact) == ("lstm", True)
    outputs, states = lstm(x)
    expected = [outputs, *(state.transpose(0, 1) for state in states)]
    for found, wanted in zip(result.all_outputs.values(), expected, strict=True):
        np.testing.assert_allclose(found, wanted.detach(), atol=1e-3)
