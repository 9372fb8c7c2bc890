"""From a CSV file of three sensors to a bundle, whose firmware forecasts as the command does."""

import sys
from pathlib import Path

import numpy as np
import pytest

import goldgate
from goldgate.cli import main
from tb.bench import SIM, rng
from tb.board.processor import Processor, serve
from tb.firmware.building import for_host
from tb.firmware.buses import Terminal

ROWS, WINDOW, HORIZON, LIVE = (200, 4, 3, 9) if SIM == "verilator" else (50, 2, 2, 5)
STAND_INS = Path(__file__).parents[1] / "host/bundle/stand_ins"
ON_PYNQ = """from goldgate.bundle.runner import Accelerator
with Accelerator("board", loaded=True) as board:
    print(board.run("window.npy")[0, 0], board.forecast("window.npy")[0].tolist())"""


def pump():
    """The flow follows the speed and the valve a step late. At the end the speed's sensor fails."""
    speed, valve = 1450 + 30 * rng().normal(size=(2, ROWS)) * [[1], [0.001]]
    valve = valve - 1449.5
    flow = 0.05 * np.roll(speed, 1) + 20 * np.roll(valve, 1) + 0.1 * np.sin(np.arange(ROWS) ** 2)
    speed[-1] = 0
    return [f"{a:.4f},{b:.1f},{c:.5e}" for a, b, c in zip(flow, speed, valve, strict=True)]


def test_three_sensors_from_a_file_to_live_forecasts(tmp_path, boards):
    lines, path, out, board = pump(), tmp_path / "pump.csv", tmp_path / "out", tmp_path / "board"
    path.write_text("t,flow,speed,valve\n" + "".join(f"{n},{x}\n" for n, x in enumerate(lines)))
    options = {"window": WINDOW, "horizon": HORIZON, "hidden": 4, "config": "small", "sim": SIM}
    result = goldgate.forecast(path, features="speed,valve", out=out, **options)
    assert result.exit_status == 0
    assert result.rmse_by_step["rtl"][0] < 0.1 * result.rmse_by_step["persistence"][0]
    command = ["compile", str(out / "model.onnx"), "--config", "small", "--out", str(board)]
    assert main(command) == 0

    spoilt = ["1,2", "1,2,3,4", "1,2,3x", "", "1e999,2,3", "1,2,\0 3" + " " * 16]
    typed = [lines[0], *spoilt, *lines[-LIVE:-1], lines[-1].replace(",", " ; "), "q"]
    terminal = Terminal(Processor(boards("lstm")), "\r\n".join(typed) + "\r")
    assert serve((for_host(board), terminal)) == [(0, "")]
    printed = terminal.text.splitlines()
    waits = [f"waiting for {count}" for count in range(WINDOW - 1, 0, -1)]
    assert printed[: 4 + len(spoilt) + len(waits)] == [
        *("model.onnx", "ok", "send lines of flow, speed, valve, or q", waits[0]),
        *[f"gap, waiting for {WINDOW}"] * len(spoilt),
        *waits,
    ]
    live = np.array([line.split()[1:] for line in printed[WINDOW - LIVE - 1 :]], float)
    tested = live[:-HORIZON]  # for the later windows, the file has no values to compare with
    assert tested == pytest.approx(result.outputs[-len(tested) :], rel=1e-6)
    assert live[-1] == pytest.approx(result.next_values, rel=1e-6)

    window = np.loadtxt(lines[-WINDOW:], delimiter=",")[None]
    assert goldgate.run(board, window, sim=SIM).outputs[0, 0] == result.next_values[0]

    np.save(tmp_path / "window.npy", window)
    paths = [board / "python", STAND_INS, Path(np.__file__).parents[1]]
    environment = {"PYTHONPATH": ":".join(map(str, paths)), "XILINX_XRT": "/usr"}
    job = [sys.executable, "-S", "-B", "-c", ON_PYNQ], Processor(boards("lstm"))
    expected = f"{result.next_values[0]} {result.next_values}\n"
    assert serve(job, cwd=tmp_path, env=environment) == [(0, expected)]
