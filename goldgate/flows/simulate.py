"""Runs a graph's samples on the RTL, compares them, and explains a failure."""

from __future__ import annotations

import contextlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from goldgate import golden
from goldgate.diagnose.locate import Finding, first_sample, locate
from goldgate.diagnose.replay import REPLAY_FILE
from goldgate.diagnose.shrink import Case, smallest_on_rtl
from goldgate.errors import InputError
from goldgate.golden.graph import Integers
from goldgate.report.progress import Progress
from goldgate.sim.job import Job
from goldgate.sim.measure import Measurement, Plan, measure
from goldgate.sim.scoreboard import Difference
from goldgate.sim.session import HangError, build_harness

from .debug import record
from .prepare import Target

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Simulation:
    """`values` are the RTL's codes by tensor name, with the host layers' outputs added.

    `report` has the keys that `run` and `forecast` share, and `figures` those of a failure.
    """

    values: dict[str, Integers]
    report: dict[str, Any]
    figures: dict[str, Figure | None] = field(default_factory=dict)


def simulate(
    target: Target,
    progress: Progress,
    *,
    sim: str = "verilator",
    rtl: Path | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    waves: bool = False,
    out: Path | None = None,
) -> Simulation:
    """A failure's replay and waves go to `out`, as do the first sample's with `waves`."""
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs is {jobs}: it must be at least 1")
    if waves and out is None:
        raise InputError("waves need a folder: give `out`")
    graph, codes, engine, config = target.graph, target.codes, target.engine, target.config
    progress.stage("Compiling")
    job = Job.compile(engine, config, graph, sim, rtl)
    plan = Plan.of(job, len(codes[0]))
    if not cluster:
        building = f"Building {job.design.top} for {sim}, once for this hardware"
        build_harness(job.design, sim, job.stream_bytes, False, lambda: progress.announce(building))
    progress.stage("Simulating", plan.expected_cycles)
    with ThreadPoolExecutor(1) as background:
        if out:  # the page's libraries load while the simulator works
            background.submit(import_module, "goldgate.report.figures")
        measured = measure(
            job, codes, plan, jobs, cluster, progress.advance, out and out / ".resume"
        )
    report = _report(target, job, measured)
    values = golden.finish_on_host(graph, measured.outputs) if measured.outputs else {}
    simulation = Simulation(values, report)
    if out:
        for stale in (REPLAY_FILE, "outputs.npy", "outputs.npz"):
            (out / stale).unlink(missing_ok=True)
        report["out"] = out
    if measured.failure:
        progress.announce("The RTL failed: finding where")
        finding = locate(job, codes, measured.failure)
        _explain(finding, simulation, progress, out)
        if isinstance(finding.cause, Difference) and (
            case := smallest_on_rtl(job, codes, finding.cause)
        ):
            report["mismatch"]["smallest"] = _keep(case, out)
    elif waves and out:
        replay = first_sample(job, codes)
        replay.save(out)
        report["waves"] = record(replay, out, progress).path
    return simulation


def _report(target: Target, job: Job, measured: Measurement) -> dict[str, Any]:
    multipliers = job.engine.macs_per_cycle(job.config, job.program)
    layers = target.layer_rows({name: c["cycles"] for name, c in measured.layers.items()})
    for row in layers:
        if row["macs"] and row["cycles"]:
            row["utilization"] = row["macs"] / multipliers / row["cycles"]
        counters = measured.layers.get(row["name"], {})
        if split := {name: count for name, count in counters.items() if name != "cycles"}:
            row |= {"split": split, "bottleneck": max(split, key=split.__getitem__)}
    values = sum(codes.size for codes in measured.outputs.values())
    verdict = f"Bit-exact: the RTL equals the golden model on all {values:,} output values"
    verdict += f" of {measured.samples:,} sample{'s' * (measured.samples != 1)}"
    return {
        **target.describe(),
        "bit_exact": measured.failure is None,
        "samples": measured.samples,
        "macs_per_cycle": multipliers,
        "cycles": measured.cycles,
        "layers": layers,
        "sim": {
            "simulator": job.simulator,
            "cycles": measured.simulated_cycles,
            "seconds": round(measured.seconds, 3),
        },
        "verdicts": {"rtl": verdict},
    }


def _keep(case: Case, out: Path | None) -> str:
    """Describe the case, and leave it as files that `goldgate run` takes if it can be exported."""
    from goldgate.models.tflite_export import export_tflite

    if out:
        with contextlib.suppress(InputError):
            (out / "smallest.tflite").write_bytes(export_tflite(case.graph))
            np.savez(out / "smallest.npz", *case.inputs)
            return f"{case}, in {out / 'smallest.tflite'} with inputs in smallest.npz"
    return str(case)


def _explain(
    finding: Finding, simulation: Simulation, progress: Progress, out: Path | None
) -> None:
    from goldgate.report import figures

    cause, report = finding.cause, simulation.report
    details: dict[str, Any] = {"message": str(cause), "cycle": finding.cycle}
    if isinstance(cause, Difference):
        report["verdicts"]["rtl"] = f"The RTL differs from the golden model in layer {cause.layer}"
        report["mismatch"] = details
        details |= {"layer": cause.layer, "sample": cause.sample, "index": cause.index}
        details |= {"expected": cause.expected[cause.index], "actual": cause.actual[cause.index]}
        simulation.figures["Differences"] = figures.difference_map(cause.expected, cause.actual)
    else:
        hung = isinstance(cause, HangError)
        report["verdicts"]["rtl"] = "The RTL hung" if hung else "The RTL failed"
        report["fault"] = details
    if finding.replay is None:
        details["message"] += " (it did not happen again on a fresh simulator)"
    elif out:
        finding.replay.save(out)
        recorded, cycle = record(finding.replay, out, progress), finding.replay.cycle
        report["waves"] = recorded.path
        if not isinstance(cause, Difference):
            details |= recorded.standstill(cycle)
        diagram = figures.timing_diagram(recorded.around(cycle), cycle)
        simulation.figures["The ports around the failure"] = diagram
