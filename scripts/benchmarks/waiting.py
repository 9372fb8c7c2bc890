"""How long a user waits for each verb, with the simulator already built."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import goldgate
from scripts.benchmarks import table

MODEL, DIGITS = (
    Path("examples/mnist_int8.onnx").absolute(),
    Path("examples/mnist_500.npz").absolute(),
)


def timed(folder, *words, status=0):
    """Wall seconds, CPU seconds, and the largest process's peak memory."""
    command = [Path(sys.executable).with_name("goldgate"), *map(str, words)]
    began = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, code, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(code) == status, words
    seconds = (time.perf_counter() - began, usage.ru_utime + usage.ru_stime)
    return [*(f"{value:.2f}" for value in seconds), usage.ru_maxrss // 1024]


def further_call(folder):
    model, image = folder / "board/model.tflite", np.load(DIGITS)["x"][:1]
    goldgate.run(model, image)
    beside = []
    for _ in range(9):
        began, used = time.perf_counter(), time.thread_time()
        result = goldgate.run(model, image)
        beside.append(
            (time.perf_counter() - began - result.sim["seconds"], time.thread_time() - used)
        )
    return [*(f"{value:.3f}" for value in np.median(beside, axis=0)), ""]


def main(data):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        digits = np.load(DIGITS)
        np.savez(folder / "many.npz", x=digits["x"].repeat(10, axis=0), y=digits["y"].repeat(10))
        np.save(folder / "small.npy", np.zeros((3, 8, 8), np.float32))
        (folder / "cut.onnx").write_bytes(MODEL.read_bytes()[:9000])
        run = ["run", MODEL, "--inputs"]
        timed(folder, *run, DIGITS, "--limit", 2)
        commands = {
            "`--help`": (["--help"], 0),
            "`doctor`": (["doctor"], 0),
            "`estimate`": (["estimate", MODEL], 0),
            "`compile --tflite`": (
                ["compile", MODEL, "--calibrate", DIGITS, "--tflite", "--out", "board"],
                0,
            ),
            "`run`, a truncated model": (["run", "cut.onnx"], 2),
            "`run`, inputs of the wrong shape": ([*run, "small.npy"], 2),
            "`run`, 10 digits": ([*run, DIGITS, "--limit", 10], 0),
            "`run`, 500 digits": ([*run, DIGITS], 0),
            "`run`, 5,000 digits, `--jobs 1`": ([*run, "many.npz", "--jobs", 1], 0),
            "`run`, 5,000 digits, `--jobs 2`": ([*run, "many.npz", "--jobs", 2], 0),
        }
        rows = [
            [what, *timed(folder, *words, status=status)]
            for what, (words, status) in commands.items()
        ]
        rows.append(["a further `goldgate.run`, beside its simulation", *further_call(folder)])
    return table(["command", "wall s", "CPU s", "peak MiB"], rows)
