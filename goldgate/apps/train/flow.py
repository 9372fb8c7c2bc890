"""`goldgate train`."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from goldgate import defaults
from goldgate.data.classification import Labelled, LabelledSource, read_labelled
from goldgate.diagnose.reproduce import command_line
from goldgate.engines.bus import HardwareError
from goldgate.engines.engine import Value
from goldgate.engines.mlp.checkpoint import Checkpoint
from goldgate.engines.mlp.driver import Ring
from goldgate.engines.mlp.engine import ENGINE, MOST_BOARDS
from goldgate.engines.mlp.program import flatten
from goldgate.engines.mlp.recipe import TrainingPlan
from goldgate.errors import InputError, ToolError
from goldgate.golden import mlp
from goldgate.report.progress import Progress
from goldgate.report.result import Result
from goldgate.runs.output import Folder
from goldgate.sim.ring import RingSession, timeout_for

from .failure import SimulatedBoards, explain
from .folder import TrainingFolder, write_model
from .run import DifferenceError, TrainingRun

HIGHEST_ERROR_RATE = 1e-3
_LARGEST_PPM = 10_000
_CLASSES_SHOWN = 10


def train(
    data: LabelledSource,
    *,
    label: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    boards: int = defaults.TRAIN_BOARDS,
    hidden: int | Sequence[int] | None = None,
    epochs: int | None = None,
    batch: int | None = None,
    lr: float | None = None,
    seed: int | None = None,
    resume: Folder | None = None,
    bit_error_rate: float = 0.0,
    clock_ppm: float = 0.0,
    params: Mapping[str, Value] | None = None,
    sim: str = defaults.SIMULATOR,
    rtl: Folder | None = None,
    out: Folder | None = None,
) -> Result:
    """Train a perceptron on simulated linked boards, and compare every step with the golden model.

        result = goldgate.train("digits", boards=4, out="trained")
        print(result.accuracy["rtl"], result.speed_up)

    `data` is "xor", "digits", a CSV file with a column of labels, or (features, labels).
    With `resume`, `epochs` counts those already done, and defaults to what that run was asked for.
    Without `out`, nothing is written.
    """
    arguments = dict(locals())
    _check(boards, epochs, bit_error_rate, clock_ppm)
    config = ENGINE.configure(None, params)
    given = {"hidden": hidden, "batch": batch, "lr": lr, "seed": seed}
    earlier = None if resume is None else Checkpoint.load(Path(resume))
    plan = _plan(read_labelled(data, label, header=header, decimal=decimal), given, earlier)
    program = ENGINE.compile(plan.sizes, config)
    state = earlier or _first_state(plan)
    if [layer.shape for layer in (*state.weights, *state.float_weights)] != 2 * program.shapes:
        raise InputError(f"the weights in {resume} do not suit its network: train again")
    state.recipe, state.epochs = plan.recipe, epochs or state.epochs
    first_step, end_step = state.steps, state.epochs * plan.steps_an_epoch
    if first_step >= end_step:
        done = first_step // plan.steps_an_epoch
        raise InputError(f"{resume} already has {done:,} epochs: give more with --epochs")
    if find_spec("torch") is None:
        raise ToolError('train compares with PyTorch: in a clone, run pip install ".[torch]"')
    bench = SimulatedBoards(
        ENGINE.design(config), boards, sim, clock_ppm, None if rtl is None else Path(rtl)
    )
    report: dict[str, Any] = {
        "data": plan.data.name,
        "classes": plan.data.classes,
        "samples": {"training": len(plan.training), "held_out": len(plan.held_out)},
        "layers": plan.sizes,
        **asdict(plan.recipe),
        "epochs": state.epochs,
        "first_step": first_step,
        "boards": boards,
        "parameters": config.values,
        "bit_error_rate": bit_error_rate,
        "clock_ppm": clock_ppm,
        **bench.rtl_files,
        "notes": [*plan.data.notes, *_notes(plan, batch)],
    }
    output = None if out is None else TrainingFolder(out, data, resume)
    with output or nullcontext() as folder, Progress() as progress:

        def after_job(steps: int) -> None:
            if output and state.steps < end_step:  # the last is saved with the model
                output.keep(state)
            progress.advance(steps)

        def on_build() -> None:
            progress.announce(f"Building {boards} board{'s' * (boards > 1)} for {sim}, once")

        with bench.session(on_build, fast=True) as session:
            session.set_faults(error_rate=bit_error_rate, seed=plan.recipe.seed)
            progress.stage("Training", end_step - first_step, "steps")
            began = time.perf_counter()
            run = TrainingRun(plan, program, state)
            report |= _outcome(run, session, end_step, after_job)
            seconds = time.perf_counter() - began
            report["sim"] = {"simulator": sim, "cycles": session.cycle, "seconds": seconds}
        figures = explain(report, run, bench, progress, folder) if run.under_way else {}
        if not report["bit_exact"]:
            arguments = {"data": data} | arguments | asdict(plan.recipe)
            report["reproduce"] = command_line("train", arguments)
        report |= {"steps": state.steps, "loss": _epoch_losses(plan, state)}
        if folder and report["bit_exact"]:
            report["files"] = write_model(plan, state, folder)
        result = Result.of("train", report, folder)
        if folder:
            from .report import write_training_page

            write_training_page(result.report, figures, folder)
        return result


def _check(boards: int, epochs: int | None, bit_error_rate: float, clock_ppm: float) -> None:
    if not 1 <= boards <= MOST_BOARDS:
        raise InputError(f"--boards must be 1 to {MOST_BOARDS}, not {boards}")
    if epochs is not None and epochs < 1:
        raise InputError(f"--epochs must be at least 1, not {epochs}")
    if not 0 <= bit_error_rate <= HIGHEST_ERROR_RATE:
        raise InputError(
            f"--bit-error-rate must be 0 to {HIGHEST_ERROR_RATE}, not {bit_error_rate}"
        )
    if not abs(clock_ppm) <= _LARGEST_PPM:
        raise InputError(f"--clock-ppm must be within {_LARGEST_PPM:,} of 0, not {clock_ppm}")


def _plan(data: Labelled, given: Mapping[str, Any], earlier: Checkpoint | None) -> TrainingPlan:
    """A resumed run keeps its checkpoint's recipe, of which only the rate may change."""
    chosen = {name: value for name, value in given.items() if value is not None}
    if earlier is None:
        return TrainingPlan(data, **chosen)
    plan = TrainingPlan(data, **asdict(earlier.recipe) | chosen)
    if plan.fingerprint != earlier.fingerprint:
        raise InputError(f"the checkpoint was trained on other data than {data.name}")
    for name in ("hidden", "batch", "seed"):
        if getattr(plan.recipe, name) != (kept := getattr(earlier.recipe, name)):
            shown = ",".join(map(str, np.ravel(kept)))
            raise InputError(f"the checkpoint has --{name} {shown}: leave --{name} out to resume")
    return plan


def _first_state(plan: TrainingPlan) -> Checkpoint:
    weights = plan.first_weights()
    floats = [layer / 2**mlp.WEIGHT_FRACTION_BITS for layer in weights]
    epochs = -(-defaults.TRAIN_STEPS // plan.steps_an_epoch)
    return Checkpoint(plan.recipe, plan.fingerprint, epochs, weights, floats)


def _notes(plan: TrainingPlan, batch: int | None) -> list[str]:
    notes, classes = [], plan.data.classes
    if classes != tuple(map(str, range(len(classes)))):
        shown = ", ".join(classes[:_CLASSES_SHOWN]) + ", ..." * (len(classes) > _CLASSES_SHOWN)
        notes.append(f"The classes are numbered from 0 in this order: {shown}.")
    if batch and batch > plan.recipe.batch:
        notes.append(f"The batch is cut to the {plan.recipe.batch:,} samples that train.")
    if not len(plan.held_out):
        notes.append("There are too few samples to hold any out: accuracy is on those that train.")
    return notes


def _outcome(
    run: TrainingRun, session: RingSession, end_step: int, after_job: Callable[[int], object]
) -> dict[str, Any]:
    """The report's entries that come from the RTL."""
    timeout, alone = timeout_for(run.program), None
    try:
        ring = Ring(session.buses, run.program, timeout)
        run.train(ring, end_step, after_job)
        accuracy = run.accuracy(ring)
        counters = [node.counters() for node in ring.nodes]
        if len(ring.nodes) > 1:
            alone = run.step_on_one_board(Ring(session.buses[:1], run.program, timeout))
    except DifferenceError as difference:
        return {"bit_exact": False, "mismatch": difference.where}
    except HardwareError as error:
        return {"bit_exact": False, "fault": {"message": str(error)}}
    phases = run.timings.mean_step()
    step = phases.pop("step", None)
    return {
        "bit_exact": True,
        "accuracy": accuracy,
        "cycles": {
            "total": run.timings.total,
            "step": step,
            "allreduce": phases.get("all_reduce"),
            "step_on_one_board": alone or step,
            "phases": phases,
        },
        "speed_up": step and (alone or step) / step,
        "weights_sha256": [
            hashlib.sha256(flatten(weights).astype("<i4").tobytes()).hexdigest()
            for weights in run.board_weights
        ],
        "link": {name: sum(counts[name] for counts in counters) for name in counters[0]},
    }


def _epoch_losses(plan: TrainingPlan, state: Checkpoint) -> dict[str, list[float]]:
    """The mean over each whole epoch's samples."""
    steps, batch = plan.steps_an_epoch, plan.recipe.batch
    losses = np.reshape(state.losses[: state.steps // steps * steps], (-1, steps, 2))
    sizes = np.minimum(batch, len(plan.training) - batch * np.arange(steps))
    ours, theirs = (sizes @ losses / sizes.sum()).T.tolist()
    return {"rtl": ours, "float": theirs}
