"""How long a failure five million cycles into a batch takes to give its waves."""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from uuid import uuid4

import goldgate
from goldgate.diagnose.explain import explain
from goldgate.report.progress import Progress
from goldgate.runs.job import Job
from goldgate.runs.measure import BatchPlan, measure
from goldgate.runs.target import Target
from goldgate.runs.worker import stop_idle_simulators
from goldgate.tools.sources import RTL
from scripts.benchmarks import table
from tb.networks import Network, random_codes

CYCLES = 5_000_000
# Reads the code -128 as 0. Only the last sample holds that code.
RIGHT = "? read_data[lane*DATA_W+:DATA_W] :"
PLANTED = "? (read_data[lane*DATA_W+:DATA_W] == 'h80 ? '0 : read_data[lane*DATA_W+:DATA_W]) :"


def timed(work: Callable[[], Any]) -> tuple[Any, str, str]:
    began, used = time.perf_counter(), sum(os.times()[:4])
    return work(), f"{time.perf_counter() - began:.1f}", f"{sum(os.times()[:4]) - used:.1f}"


def main(data: Path | None) -> str:
    net = Network(seed=1)
    graph = net.graph(net.conv(net.input((32, 32, 16)), 16))
    target = Target.choose(graph, random_codes(graph, 1), "array")
    count = CYCLES // target.engine.estimate(graph, target.config).latency + 64
    codes = random_codes(graph, count)[0].clip(-127)
    codes[-1, 20, 20] = -128
    with tempfile.TemporaryDirectory() as name, Progress() as progress:
        folder = Path(name)
        [source] = RTL.rglob("gg_array_operand_reader.sv")
        assert RIGHT in source.read_text(), f"{source} has changed: plant the bug anew"
        # A new comment, so that the time includes building the simulator with waves.
        planted = source.read_text().replace(RIGHT, PLANTED) + f"// {uuid4()}\n"
        (folder / source.name).write_text(planted)
        job = Job.compile(target.engine, target.config, graph, rtl=folder)
        measured = measure(job, [codes], BatchPlan.of(job, count))
        failure = measured.failure
        assert failure and measured.simulated_cycles > CYCLES
        stop_idle_simulators()  # or their CPU time could count below
        found, *locating = timed(lambda: explain(job, [codes], failure, progress, folder))
        assert found.report["mismatch"]["sample"] == count - 1
        _, *again = timed(lambda: goldgate.debug(folder))
        size = f"{(folder / 'waves.fst').stat().st_size / 1e6:.1f} MB"
    rows = [["locate, shrink, build and record", *locating], ["`goldgate debug` again", *again]]
    heading = f"a failure after {measured.simulated_cycles:,} cycles; its FST has {size}"
    return table([heading, "wall s", "CPU s"], rows)
