"""Simulated cycles a CPU second for each engine, beside the same RTL driven in two other ways."""

import base64
import os
import pickle
import re
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cocotb
import numpy as np
import psutil
from cocotb_tools.runner import get_runner

from goldgate.diagnose.transcript import Recorder
from goldgate.flows.prepare import Target, prepare
from goldgate.sim.allocator import BASE, Allocator
from goldgate.sim.harness import in_harness
from goldgate.sim.host import current_cycle
from goldgate.sim.job import Job
from goldgate.sim.protocol_bus import ProtocolBus
from goldgate.sim.scoreboard import assert_matches
from goldgate.tools import programs
from goldgate.tools.sources import stage
from scripts.benchmarks import table
from tb.bench import start
from tb.lstm.networks import forecaster

JOB_CYCLES = 500_000
MAKE_VARIABLES = "CXX=g++ LINK=g++ AR=ar"
_CLAIM, _STORE, _WRITE, _READ, _WAIT, _STREAM = 1, 2, 5, 6, 7, 8


def targets():
    for engine in ("array", "stream"):
        yield prepare("examples/mnist_int8.onnx", "examples/mnist_500.npz", engine=engine).target
    network = forecaster(1)
    yield Target.choose(network.graph(), network.samples(2000), "lstm")


def in_session(job, codes):
    with job.session() as session:
        recorder, simulator = Recorder(session), psutil.Process(session._remote.process.pid)
        driver = job.engine.driver(recorder.bus, job.program)
        cycle, seconds = session.cycle, sum(simulator.cpu_times()[:2]) + time.process_time()
        batch = driver.run(codes)
        seconds = sum(simulator.cpu_times()[:2]) + time.process_time() - seconds
        assert_matches(job.graph, codes, batch.outputs)
        return (session.cycle - cycle) / seconds, session.cycle, recorder.calls


@cocotb.test()
async def usual_way(dut):
    job, codes = pickle.loads(Path("job.pickle").read_bytes())  # written by `with_bus_models`
    bus = ProtocolBus(dut, stall_share=0)
    await start(dut, unchecked=("s_axil", "m0_axi", "m1_axi", "s_axis", "m_axis"))
    driver = await bus.drive(lambda: job.engine.driver(bus, job.program))
    cycle, seconds = current_cycle(), time.process_time()
    batch = await bus.drive(lambda: driver.run(codes))
    rate = (current_cycle() - cycle) / (time.process_time() - seconds)
    assert_matches(job.graph, codes, batch.outputs)
    Path("rate.txt").write_text(str(rate))


def with_bus_models(job, codes, folder):
    """cocotb's runner with its default flags, every signal public, and cocotbext-axi."""
    sources = [folder / name for name in stage(job.design.files(), folder)]
    (folder / "job.pickle").write_bytes(pickle.dumps((job, codes)))
    runner, top = get_runner("verilator"), job.design.top
    runner.build(
        sources=sources,
        hdl_toplevel=top,
        parameters=job.design.literals(),
        build_args=["-Wno-fatal", "-Wno-lint"],
        timescale=("1ns", "1ps"),
        build_dir=folder / "build",
        log_file=folder / "build.log",
    )
    runner.test(__name__, top, test_dir=folder, log_file=folder / "test.log")
    return float((folder / "rate.txt").read_text())


def write_script(job, calls, folder):
    """The driver's calls for `_script_player`. All that it stored is loaded at the start."""
    allocator, memory, lines = Allocator(), bytearray(), []
    for method, *arguments in calls:
        if method == "allocate":
            end = allocator.allocate(*arguments) + arguments[0] - BASE
            memory += bytes(max(end - len(memory) + -end % 4096, 0))
        elif method == "store":
            at, data = arguments[0] - BASE, base64.b64decode(arguments[1])
            memory[at : at + len(data)] = data
        elif method == "stream":
            data, width = base64.b64decode(arguments[0]), job.stream_bytes[0]
            np.frombuffer(data, np.uint8).reshape(-1, width)[:, ::-1].tofile(
                folder / "stream_in.bin"
            )
            lines.append((_STREAM, len(data) // arguments[1], arguments[1] // width))
        elif operation := {"write": _WRITE, "read": _READ, "wait_for_interrupt": _WAIT}.get(method):
            lines.append((operation, *arguments, 0)[:3])
    np.frombuffer(memory, "<u8").astype(">u8").tofile(folder / "memory.bin")
    lines[:0] = [(operation, 0, len(memory) // 8) for operation in (_CLAIM, _STORE)]
    (folder / "script.txt").write_text("".join("{:x} {:x} {:x}\n".format(*line) for line in lines))


def with_no_python(job, calls, cycles, folder):
    """`verilator --binary` at the optimization of goldgate's own builds."""
    design = in_harness(job.design, job.stream_bytes)
    design = replace(design, top="_script_player", roots=(*design.roots, Path(__file__).parent))
    command = [
        "verilator",
        "--binary",
        "-O3",
        "--x-assign",
        "fast",
        "--x-initial",
        "fast",
        "-Wno-fatal",
    ]
    command += ["-MAKEFLAGS", f"{MAKE_VARIABLES} OPT_FAST=-O1 OPT_GLOBAL=-O1 VM_PARALLEL_BUILDS=0"]
    command += ["--top-module", design.top, "-o", "player"]
    command += [f"-G{name}={value}" for name, value in design.literals().items()]
    programs.run([*command, *stage(design.files(), folder)], folder, "building the baseline")
    write_script(job, calls, folder)
    before = sum(os.times()[2:4])
    printed = programs.run([folder / "obj_dir/player"], folder, "the baseline")
    played = int(re.search(r"cycles (\d+)", printed).group(1))
    assert abs(played - cycles) < cycles / 10, "the baseline did another job"
    return played / (sum(os.times()[2:4]) - before)


def main(data):
    verilator = programs.require("verilator").path.parent
    os.environ |= {
        "PATH": f"{verilator}{os.pathsep}{os.environ['PATH']}",
        "MAKEFLAGS": MAKE_VARIABLES,
    }
    os.environ.pop("WAVES", None)
    rows = []
    for target in targets():
        job = Job.compile(target.engine, target.config, target.graph)
        count = JOB_CYCLES // (job.estimate().interval or job.estimate().latency)
        ours, cycles, calls = in_session(job, [codes[:count] for codes in target.codes])
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            usual = with_bus_models(
                job, [codes[: count // 10] for codes in target.codes], Path(one)
            )
            binary = with_no_python(job, calls, cycles, Path(other))
        rates = [int(round(rate, -2)) for rate in (ours, usual, binary)]
        rows.append([target.engine.name, *rates, f"{ours / usual:.1f}", f"{ours / binary:.0%}"])
    headings = ["engine", "goldgate", "usual cocotb", "verilator --binary"]
    return table([*headings, "times the usual", "share of --binary"], rows)
