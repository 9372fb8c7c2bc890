"""Runs a graph's samples on the RTL, compares them, and explains a failure."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goldgate import defaults, golden
from goldgate.golden.graph import Integers
from goldgate.report.progress import Progress
from goldgate.report.verdicts import compiler_is_wrong
from goldgate.report.wording import counted
from goldgate.runs.job import Job
from goldgate.runs.measure import BatchPlan, Measurement, measure
from goldgate.runs.output import published
from goldgate.runs.target import Target
from goldgate.runs.worker import is_running
from goldgate.sim.session import build_harness
from goldgate.tools.rtl_copy import describe_copy

from .blame import check_compiler
from .explain import explain, record
from .locate import first_sample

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
    sim: str = defaults.SIMULATOR,
    rtl: Path | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    waves: bool = False,
    out: Path | None = None,
) -> Simulation:
    """A failure's replay and waves go to `out`, as do the first sample's with `waves`."""
    graph, codes, engine, config = target.graph, target.codes, target.engine, target.config
    progress.stage("Compiling")
    job = Job.compile(engine, config, graph, sim, rtl, stored=target.stored)
    rtl_files = describe_copy(engine.design(config, job.program), rtl)
    plan = BatchPlan.of(job, len(codes[0]))
    if not cluster and not is_running(job):
        building = f"Building {job.design.top} for {sim}, once for this hardware"
        announce = partial(progress.announce, building)
        build_harness(job.fast_design, sim, job.stream_bytes, False, announce)
    progress.stage("Simulating", plan.expected_cycles)
    with ThreadPoolExecutor(1) as background:
        if out:  # the page's libraries load while the simulator works
            background.submit(import_module, "goldgate.report.figures")
        # A hazard can spoil a result on a board although the simulated memory's timing hides it.
        first = [values[:1] for values in codes]
        checked = background.submit(check_compiler, engine, config, graph, job.program, first)
        resume = out and Path(published(out), ".resume")
        measured = measure(job, codes, plan, jobs, cluster, progress.advance, resume)
    report = measurement_report(target, job, measured) | rtl_files
    values = golden.finish_on_host(graph, measured.outputs) if measured.outputs else {}
    simulation = Simulation(values, report)
    if out:
        report["out"] = out
    if measured.failure:
        found = explain(job, codes, measured.failure, progress, out)
        report |= found.report
        report["verdicts"]["rtl"] = _failed(report)
        simulation.figures.update(found.figures)
    elif latent := checked.result():
        report["blame"] = latent.report(engine, out)
        report["verdicts"]["rtl"] = "The compiler is wrong, although this simulation was bit-exact"
    elif waves and out:
        replay = first_sample(job, codes)
        replay.save(out)
        report["waves"] = record(replay, out, progress).path
    return simulation


def _failed(report: dict[str, Any]) -> str:
    if compiler_is_wrong(report):
        return "The compiler is wrong, and not the RTL"
    if "mismatch" in report:
        return f"The RTL differs from the golden model in layer {report['mismatch']['layer']}"
    if "assertion" in report["fault"]:
        return f"The RTL failed at {report['fault']['message']}"
    return "The RTL hung" if report["fault"]["hung"] else "The RTL failed"


def measurement_report(
    target: Target, job: Job, measured: Measurement, source: str = "RTL"
) -> dict[str, Any]:
    """The report's entries on cycles and layers, and the verdict on the outputs of `source`."""
    multipliers = job.engine.macs_per_cycle(job.config, job.program)
    layers = target.layer_rows({name: c["cycles"] for name, c in measured.layers.items()})
    for layer, row in zip(target.graph.layers, layers, strict=True):
        if row["macs"] and row["cycles"]:
            row["utilization"] = row["macs"] / multipliers / row["cycles"]
        counters = measured.layers.get(row["name"], {})
        if split := {name: count for name, count in counters.items() if name != "cycles"}:
            if row["macs"] and "compute" in split:
                # A code that is wider than the hardware's format takes two multipliers.
                each = -(-layer.inputs[0].format.bits // job.config.format.bits)
                useful = min(-(-row["macs"] * each // multipliers), split["compute"])
                split |= {"compute": useful, "idle lanes": split["compute"] - useful}
            row |= {"split": split, "bottleneck": max(split, key=split.__getitem__)}
    values = sum(codes.size for codes in measured.outputs.values())
    verdict = f"Bit-exact: the {source} equals the golden model on all {values:,} output values"
    verdict += f" of {counted(measured.samples, 'sample')}"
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
