"""What the RTL's assertions would cost a passing run, in the simulator's CPU time. Linux only."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ci.workloads import TARGETS
from goldgate.runs.job import Job
from goldgate.sim.session import Session
from scripts.benchmarks import table

WORKLOADS = ("array resnet", "lstm 32 units", "stream int8")
CYCLES, REPEATS = 50_000, 7


def cpu_seconds(session: Session) -> float:
    return int(Path(f"/proc/{session._remote.process.pid}/schedstat").read_text().split()[0]) / 1e9


def main(data: Path | None) -> str:
    rows = []
    for name in WORKLOADS:
        target = TARGETS[name]()
        job = Job.compile(target.engine, target.config, target.graph)
        count = CYCLES // job.estimate().latency + 1
        codes = [np.resize(each, (int(count), *each.shape[1:])) for each in target.codes]
        best = [0.0, 0.0]
        with ExitStack() as stack:
            sessions = [stack.enter_context(job.session(fast)) for fast in (False, True)]
            drivers = [job.engine.driver(session, job.program) for session in sessions]
            for index in [0, 1] * REPEATS:  # in turn, so that both meet the same load
                began = cpu_seconds(sessions[index])
                cycles = drivers[index].run(codes).cycles
                best[index] = max(best[index], cycles / (cpu_seconds(sessions[index]) - began))
        rows.append([name, *map(round, best), f"{best[0] / best[1]:.0%}"])
    return table(["workload", "cycles/s with assertions", "without", "speed kept"], rows)
