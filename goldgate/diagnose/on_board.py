"""Runs a graph's samples on a real board, compares them, and describes a failure."""

from __future__ import annotations

from typing import Any

from goldgate import golden
from goldgate.board.self_test import is_same_clock
from goldgate.board.serial_bus import SerialBus
from goldgate.report.progress import Progress
from goldgate.runs.job import Job
from goldgate.runs.measure import BatchPlan, Failure, measure
from goldgate.runs.on_board import BoardRunner, check_hardware
from goldgate.runs.target import Target

from .explain import described
from .locate import LocatedFailure, renumbered
from .simulate import Simulation, measurement_report

_NEXT_STEP = (
    "Run the same command without --port. If that is bit-exact, the fault is in the board or its "
    "timing: see docs/how-to/first-light.md."
)


def run_on_board(
    target: Target, bus: SerialBus, progress: Progress, built_mhz: float | None = None
) -> Simulation:
    """What `simulate` gives, from the board on `bus`. `built_mhz` is the bundle's own clock."""
    check_hardware(bus, target.engine.name, target.config)
    progress.stage("Compiling")
    job = Job.compile(target.engine, target.config, target.graph, stored=target.stored)
    plan, runner = BatchPlan.of(job, len(target.codes[0])), BoardRunner(bus)
    progress.stage(f"Running on {bus.link.name}", plan.expected_cycles)
    measured = measure(job, target.codes, plan, 1, on_cycles=progress.advance, run=runner.run)
    report = measurement_report(target, job, measured, "board") | runner.describe()
    report |= {"sim": None, "notes": []}
    if mhz := runner.clock_mhz:
        if built_mhz and is_same_clock(mhz, built_mhz):
            mhz = built_mhz
        elif built_mhz:
            report["notes"].append(
                f"The board runs at {mhz:.4g} MHz, and the bundle's bitstream at {built_mhz:.4g}. "
                "So it holds another build of the same hardware."
            )
        report["clock_mhz"] = mhz
    if measured.failure:
        report |= _failure_report(measured.failure)
        report["notes"].append(_NEXT_STEP)
    values = golden.finish_on_host(target.graph, measured.outputs) if measured.outputs else {}
    return Simulation(values, report)


def _failure_report(failure: Failure) -> dict[str, Any]:
    entries = described(LocatedFailure(renumbered(failure))).report
    verdict = "The board failed"
    if "mismatch" in entries:
        verdict = f"The board differs from the golden model in layer {entries['mismatch']['layer']}"
    return entries | {"verdicts": {"rtl": verdict}}
