"""Simulated cycles a CPU second for each engine, beside the same RTL driven in two other ways.

The baselines' builds go into the cache. The first time, they take over five CPU minutes.
"""

import base64
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import cloudpickle
import numpy as np
import psutil
from cocotb_tools.runner import get_runner

from goldgate.diagnose.transcript import Call, Recorder
from goldgate.flows.prepare import prepare
from goldgate.runs.job import Job
from goldgate.runs.target import Target
from goldgate.sim.allocator import BASE, Allocator
from goldgate.sim.harness import HDL, in_harness
from goldgate.sim.ring import RingSession
from goldgate.sim.session import Session
from goldgate.tools import programs
from goldgate.tools.cache import cached, entry_path
from goldgate.tools.sources import Design, overrides
from scripts.benchmarks import table
from scripts.benchmarks.waiting import _usual_way, _workloads
from tb.lstm.networks import forecaster
from tb.mlp.cases import NODE

CYCLES, USUAL_CYCLES = 500_000, 20_000
MAKE_VARIABLES = "CXX=g++ LINK=g++ AR=ar"
_CLAIM, _STORE, _WRITE, _READ, _WAIT, _STREAM = 1, 2, 5, 6, 7, 8
_STREAM_PORTS = ".stream_frames(a), .stream_frame_beats(b),"
_RING_PORTS = ".board('0), .held('0),"

Work = Callable[..., Callable[[], None]]  # runs a job on a bus, and gives its check


def engines() -> Iterator[tuple[str, Work, Design, tuple[Design, str], Callable[[], Session]]]:
    """Each one's name, its work, its top, its harness with the ports that differ, its session."""
    digits = partial(prepare, "examples/mnist_int8.onnx", "examples/mnist_500.npz")
    network = forecaster(1)
    targets = [digits(engine=name).target for name in ("array", "stream")]
    for target in [*targets, Target.choose(network.graph(), network.samples(100), "lstm")]:
        job = Job.compile(target.engine, target.config, target.graph)
        work = partial(_workloads.infer, job, target.codes)
        harness = in_harness(job.design, job.stream_bytes)
        yield job.engine.name, work, job.design, (harness, _STREAM_PORTS), job.session
    ring = Design("ring_harness", {**NODE.parameters, "BOARDS": 1}, {}, (*NODE.roots, HDL))
    session = partial(RingSession, NODE, 1)
    yield "mlp, one board", _workloads.train, NODE, (ring, _RING_PORTS), session


def in_session(work: Work, session: Session) -> tuple[float, int, list[Call]]:
    recorder, simulator = Recorder(session), psutil.Process(session._remote.process.pid)

    def spent() -> float:
        return float(sum(simulator.cpu_times()[:2])) + time.process_time()

    work(recorder.bus)  # tracing where each byte came from is no part of a run, so it is not timed
    cycles = session.cycle
    session.reset()
    began, seconds = session.cycle, spent()
    check = work(session)
    rate = (session.cycle - began) / (spent() - seconds)
    check()
    return rate, cycles, recorder.calls


def built(kind: str, design: Design, make: Callable[[Path], None]) -> Path:
    key = [design.sources(), design.literals(), programs.require("verilator").version]
    return cached(entry_path("builds", f"{kind}-{design.top}", key), make)


def with_bus_models(work: Work, design: Design, folder: Path) -> float:
    """cocotb's runner with its default flags, every signal public, and cocotbext-axi."""
    runner, files = get_runner("verilator"), design.file_set()

    def make(entry: Path) -> None:
        files.stage(entry)
        runner.build(
            sources=[entry / name for name in files.units],
            includes=[entry / name for name in files.include_folders],
            hdl_toplevel=design.top,
            parameters=design.literals(),
            build_args=["-Wno-fatal", "-Wno-lint"],
            timescale=("1ns", "1ps"),
            build_dir=entry,
            log_file=entry / "build.log",
        )

    design.file_set().stage(folder)
    (folder / "work.pickle").write_bytes(cloudpickle.dumps(work))
    build_dir = built("usual", design, make)
    log = folder / "test.log"
    runner.test(
        _usual_way.__name__,
        design.top,
        hdl_toplevel_lang="verilog",
        build_dir=build_dir,
        test_dir=folder,
        log_file=log,
    )
    assert "FAIL=0" in log.read_text(), log.read_text()
    return float((folder / "rate.txt").read_text())


def write_script(calls: list[Call], beat_bytes: int, folder: Path) -> None:
    """The driver's calls for `_script_player`. All that it stored is loaded at the start."""
    allocator, memory, lines = Allocator(), bytearray(), list[tuple[int, ...]]()
    for method, *arguments in calls:
        if method == "allocate":
            end = allocator.allocate(*arguments) + arguments[0] - BASE
            memory += bytes(max(end - len(memory) + -end % 4096, 0))
        elif method == "release":
            allocator.release(*arguments)
        elif method == "store":
            at, data = arguments[0] - BASE, base64.b64decode(arguments[1])
            memory[at : at + len(data)] = data
        elif method == "stream":
            beats = np.frombuffer(base64.b64decode(arguments[0]), np.uint8).reshape(-1, beat_bytes)
            beats[:, ::-1].tofile(folder / "stream_in.bin")
            lines.append((_STREAM, beats.size // arguments[1], arguments[1] // beat_bytes))
        elif operation := {"write": _WRITE, "read": _READ, "wait_for_interrupt": _WAIT}.get(method):
            lines.append((operation, *arguments, 0)[:3])
    np.frombuffer(memory, "<u8").astype(">u8").tofile(folder / "memory.bin")
    lines[:0] = [(operation, 0, len(memory) // 8) for operation in (_CLAIM, _STORE)]
    (folder / "script.txt").write_text("".join("{:x} {:x} {:x}\n".format(*line) for line in lines))


def with_no_python(
    harness: Design, ports: str, calls: list[Call], cycles: int, folder: Path
) -> float:
    """Stock `verilator --binary`, at the optimization level of goldgate's own builds."""
    parameters = overrides(harness.parameters)
    design = replace(
        harness,
        top="_script_player",
        parameters={},
        generated={
            **harness.generated,
            "played.svh": f"{harness.top} #({parameters}) played (\n{ports}\n",
        },
        roots=(*harness.roots, Path(__file__).parent),
    )

    def make(entry: Path) -> None:
        command = ["verilator", "--binary", "-O3", "-Wno-fatal", "-j", "2", "-o", "player"]
        command += ["--x-assign", "fast", "--x-initial", "fast", "--timescale", "1ns/1ps"]
        command += ["-MAKEFLAGS", f"{MAKE_VARIABLES} OPT_FAST=-O1 OPT_GLOBAL=-O1"]
        command += ["-MAKEFLAGS", "VM_PARALLEL_BUILDS=0", "--top-module", design.top]
        programs.run([*command, *design.file_set().stage(entry)], entry, "building the baseline")

    player = built("binary", design, make) / "obj_dir/player"
    design.file_set().stage(folder)
    write_script(calls, int(harness.parameters.get("IN_BYTES", 0)), folder)
    before = sum(os.times()[2:4])
    printed = programs.run([player], folder, "the baseline")
    played = int(re.findall(r"cycles (\d+)", printed)[0])
    assert abs(played - cycles) < cycles / 100, "the baseline did another job"
    return played / (sum(os.times()[2:4]) - before)


def main(data: Path | None) -> str:
    path = f"{programs.require('verilator').path.parent}{os.pathsep}{os.environ['PATH']}"
    variables = {"PATH": path, "MAKEFLAGS": f"{MAKE_VARIABLES} VM_PARALLEL_BUILDS=0", "WAVES": ""}
    rows = []
    for name, work, design, harness, new_session in engines():
        with new_session() as session:
            ours, cycles, calls = in_session(partial(work, CYCLES), session)
        with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, variables):
            binary = with_no_python(*harness, calls, cycles, Path(folder))
            usual = with_bus_models(partial(work, USUAL_CYCLES), design, Path(folder))
        rates = [int(round(rate, -2)) for rate in (ours, usual, binary)]
        rows.append([name, *rates, f"{ours / usual:.1f}", f"{ours / binary:.0%}"])
        print(*rows[-1], flush=True)
    headings = ["engine", "goldgate", "usual cocotb", "verilator --binary"]
    return table([*headings, "times the usual", "share of --binary"], rows)
