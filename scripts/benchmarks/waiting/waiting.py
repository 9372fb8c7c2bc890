"""How long a user waits for each verb, and its peak memory, with its builds in the cache.

The models are generated here, and the second of each pair of rows is ten times the first.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper, parser

import goldgate
from goldgate.models.tflite.export import export_tflite
from scripts.benchmarks import table
from tb.networks import Network

from ._float_models import FLOAT_MODELS, write_float_models

ROOT = Path(__file__).parents[3]
GOLDGATE = Path(sys.executable).with_name("goldgate")
DIGITS = ROOT / "examples/mnist_500.npz"
MODELS = {"array": "small.tflite", "stream": "small.tflite", "lstm": "lstm.onnx"}
SAMPLES, SHARED_SAMPLES, MANY = 200, 2000, (6000, 60000)
_LSTM = """<ir_version: 8, opset_import: ["": 17]>
lstm (float[N, 10, 3] x) => (float[N, 4] y) {
  steps = Transpose<perm = [1, 0, 2]>(x)
  all, last = LSTM<hidden_size = 24>(steps, W, R)
  state = Squeeze(last, first)
  y = MatMul(state, head)
}"""


def write_inputs(folder: Path) -> None:
    rng = np.random.default_rng(7)
    for name, channels in (("small", 6), ("large", 25)):
        net = Network(seed=7)
        x = net.max_pool(net.conv(net.input((16, 16, 3)), channels, relu=True))
        x = net.max_pool(net.conv(x, 2 * channels, relu=True))
        (folder / f"{name}.tflite").write_bytes(export_tflite(net.graph(net.dense(x, 7))))
    model = parser.parse_model(_LSTM)
    shapes = {"W": (1, 96, 3), "R": (1, 96, 24), "head": (24, 4)}
    arrays = {name: rng.normal(0, 0.3, shape).astype("f") for name, shape in shapes.items()}
    for name, values in {**arrays, "first": np.array([0])}.items():
        model.graph.initializer.append(numpy_helper.from_array(values, name))
    onnx.save(model, folder / "lstm.onnx")
    for count in sorted({2, SAMPLES, 10 * SAMPLES, SHARED_SAMPLES, *MANY}):
        np.save(folder / f"small{count}.npy", rng.integers(-128, 128, (count, 16, 16, 3), np.int8))
        np.save(folder / f"lstm{count}.npy", rng.normal(size=(count, 10, 3)).astype("f"))
    for count in (200, 2000):
        values = np.sin(np.arange(count) / 7) + rng.normal(0, 0.1, count)
        np.savetxt(folder / f"series{count}.csv", values, header="value", comments="")
    (folder / "cut.tflite").write_bytes((folder / "small.tflite").read_bytes()[:900])
    odd = "odd (float[1, 4] x) => (float[1, 4] y) { y = Asin(x) }"
    onnx.save(parser.parse_model(f"{_LSTM.splitlines()[0]} {odd}"), folder / "odd.onnx")


def timed(folder: Path, command: Sequence[object], status: int = 0) -> list[Any]:
    """Wall seconds, CPU seconds, and the largest process's peak memory."""
    # A child's peak starts from its parent's size, so a small process is the one that waits.
    waiter = (
        "import os, subprocess as s, sys, time; began = time.perf_counter(); "
        "_, code, used = os.wait4(s.Popen(sys.argv[1:], stdout=2).pid, 0); "
        "print(os.waitstatus_to_exitcode(code), time.perf_counter() - began, "
        "used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    words = [sys.executable, "-S", "-c", waiter, *map(str, command)]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    code, wall, cpu, kibibytes = map(float, done.stdout.split())
    assert code == status, f"{command}\n{done.stderr}"
    return [f"{wall:.2f}", f"{cpu:.2f}", int(kibibytes) // 1024]


def run_line(engine: str, count: int, verb: str = "run") -> str:
    model = MODELS[engine]
    return f"{verb} {model} --engine {engine} --inputs {Path(model).stem}{count}.npy"


def commands(folder: Path) -> Iterator[list[object]]:
    builds = [*(run_line(engine, 2) for engine in MODELS), "train xor --epochs 1"]
    builds.append(f"{run_line('stream', 2)} --waves --out kept")
    sweep = "sweep minimal.onnx --inputs digits.npz --limit 50 --fractions 8:8"
    builds += ["doctor --install", sweep, "synth small.tflite --engine stream"]
    (folder / "digits.npz").symlink_to(DIGITS)
    (folder / "minimal.onnx").symlink_to(ROOT / "examples/mnist_minimal_flatten.onnx")
    for line in builds:
        timed(folder, [GOLDGATE, *line.split()])
    lines = ["--help", "doctor"]
    for verb in ("estimate", "compile", "run"):
        lines += [f"{verb} {size}.tflite --inputs small2.npy" for size in ("small", "large")]
    for verb in ("estimate", "compile"):
        lines += [run_line(engine, 2, verb) for engine in ("stream", "lstm")]
    lines += ["estimate resnet18.onnx", "estimate small.tflite --config auto"]
    for name in FLOAT_MODELS:
        lines += [f"{verb} {name}.onnx --inputs {name}.npy" for verb in ("estimate", "run")]
    lines += [run_line(engine, n) for engine in MODELS for n in (SAMPLES, 10 * SAMPLES)]
    lines += [run_line("stream", count) for count in MANY]
    lines += [f"forecast series{count}.csv" for count in (200, 2000)]
    lines += [f"train digits --epochs {count}" for count in (1, 10)]
    lines += [sweep, sweep.replace("--limit 50", "--limit 500"), builds[-1], "debug kept --no-view"]
    refused = ["run cut.tflite", "run odd.onnx", "run small.tflite --inputs lstm2.npy"]
    for line in lines + refused:
        status = 2 * (line in refused)
        label = f"`goldgate {line}`" + ", refused" * bool(status)
        yield [label, *timed(folder, [GOLDGATE, *line.split()], status)]
    for target, out in (("run", folder / "made"), ("debug", folder / "kept")):
        make = ["env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", "make", target, f"OUT={out}"]
        make += ["-o", ".venv/.package", f"BIN={GOLDGATE.parent}", f"BENCH_FOLDER={folder}"]
        yield [f"`make {target}`", *timed(ROOT, make)]


def first_calls(folder: Path) -> Iterator[list[object]]:
    """Each verb in a new interpreter, on what `commands` has built."""
    calls = ["doctor()", "estimate('small.tflite')", "compile('small.tflite', out='bundle')"]
    for engine, name in MODELS.items():
        files = (f"{Path(name).stem}{count}.npy" for count in (SAMPLES, 10 * SAMPLES))
        calls += [f"run({name!r}, {file!r}, engine={engine!r})" for file in files]
    calls += [f"forecast('series{count}.csv')" for count in (200, 2000)]
    calls += [f"train('digits', epochs={count})" for count in (1, 10)]
    calls.append("sweep('minimal.onnx', 'digits.npz', limit=50, fractions=[8])")
    calls += ["synth('small.tflite', engine='stream')", "debug('kept')"]
    for call in calls:
        command = [sys.executable, "-c", f"import goldgate; goldgate.{call}"]
        yield [f"`goldgate.{call}`", *timed(folder, command)]


def further_calls(folder: Path) -> Iterator[list[object]]:
    """The median of nine, less the time in which the simulator worked."""
    for engine, name in MODELS.items():
        samples, beside = np.load(folder / f"{Path(name).stem}{SAMPLES}.npy"), []
        calibrate = samples if name.endswith(".onnx") else None
        for sample in samples[:10, None]:
            began, used = time.perf_counter(), time.thread_time()
            result = goldgate.run(folder / name, sample, engine=engine, calibrate=calibrate)
            wall = time.perf_counter() - began - result.sim["seconds"]
            beside.append((wall, time.thread_time() - used))
        label = f"a further `goldgate.run` of {name} on {engine}, beside its simulation"
        yield [label, *(f"{value:.3f}" for value in np.median(beside[1:], axis=0)), ""]


def workers(folder: Path) -> Iterator[list[object]]:
    """The best of three turns each, as a shared machine's speed wanders."""
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    line = f"run large.tflite --inputs small{SHARED_SAMPLES}.npy".split()
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        ways = {f"`--jobs {count}`": ["--jobs", count] for count in (1, 2)}
        ways["`--cluster`, two workers"] = ["--cluster", cluster.scheduler_address]
        turns = [
            [float(timed(folder, [GOLDGATE, *line, *way])[0]) for way in ways.values()]
            for _ in range(3)
        ]
    best, worst = np.min(turns, axis=0), np.max(turns, axis=0)
    for name, least, most in zip(ways, best, worst, strict=True):
        yield [name, f"{least:.1f}", f"{most:.1f}", f"{best[0] / least:.2f}"]


def main(data: Path | None) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder)
        write_float_models(folder)
        rows = [*commands(folder), *first_calls(folder), *further_calls(folder)]
        verbs = table(["what", "wall s", "CPU s", "peak MiB"], rows)
        headings = [f"{SHARED_SAMPLES:,} samples", "best s", "worst s", "times as fast"]
        return f"{verbs}\n\n{table(headings, workers(folder))}"
