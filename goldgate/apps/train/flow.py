"""`goldgate train`."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from goldgate import defaults
from goldgate.data.samples import Source
from goldgate.data.trained import TrainedColumns
from goldgate.diagnose.reproduce import command_line
from goldgate.engines.bus import HardwareError
from goldgate.engines.engine import Config
from goldgate.engines.mlp.driver import Ring
from goldgate.engines.mlp.engine import ENGINE
from goldgate.engines.mlp.program import Program, flatten
from goldgate.errors import InputError, ToolError
from goldgate.golden import mlp
from goldgate.report.progress import Progress
from goldgate.report.result import Result
from goldgate.report.wording import counted
from goldgate.runs.option_rules import without_none
from goldgate.runs.resizing import picture_size
from goldgate.sim.ring import RingSession, timeout_for

from .checkpoint import Checkpoint
from .dataset import TABLE_RULES, Labelled, read_labelled
from .failure import SimulatedBoards, explain
from .folder import TrainingFolder, write_model
from .options import TrainOptions
from .recipe import TrainingPlan, choose_recipe
from .run import DifferenceError, TrainingRun
from .scores import score
from .start import StartModel, read_start

_CLASSES_SHOWN = 10


def train(data: Source, **options: Any) -> Result:
    """Train a perceptron on simulated linked boards, and compare every step with the golden model.

        result = goldgate.train("digits", boards=4, out="trained")
        print(result.accuracy["rtl"], result.speed_up)

    `data` is "xor", "digits", (features, labels), or whatever `run` takes as inputs with labels.
    The options are the command's, as in `TrainOptions`. With `resume`, `epochs` counts those
    already done, and defaults to what that run was asked for. Without `out`, nothing is written.
    """
    given = TrainOptions(**without_none(options))
    config = ENGINE.configure(None, given.params)
    plan, program, state = _starting_point(data, given, config)
    if find_spec("torch") is None:
        raise ToolError('train compares with PyTorch: in a clone, run pip install ".[torch]"')
    rtl = None if given.rtl is None else Path(given.rtl)
    bench = SimulatedBoards(ENGINE.design(config), given.boards, given.sim, given.clock_ppm, rtl)
    report = _description(plan, state, given, config) | bench.rtl_files
    end_step = state.epochs * plan.steps_an_epoch
    inputs = [data, given.labels, given.start]
    output = None if given.out is None else TrainingFolder(given.out, inputs, given.resume)
    with output or nullcontext() as folder, Progress() as progress:

        def after_job(steps: int) -> None:
            if output and state.steps < end_step:  # the last is saved with the model
                output.keep(state)
            progress.advance(steps)

        building = f"Building {counted(given.boards, 'board')} for {given.sim}, once"
        with bench.session(partial(progress.announce, building), fast=True) as session:
            session.set_faults(error_rate=given.bit_error_rate, seed=plan.recipe.seed)
            progress.stage("Training", end_step - state.steps, "steps")
            run, began = TrainingRun(plan, program, state), time.perf_counter()
            report |= _outcome(run, session, end_step, after_job)
            seconds = time.perf_counter() - began
            report["sim"] = {"simulator": given.sim, "cycles": session.cycle, "seconds": seconds}
        figures = explain(report, run, bench, progress, folder) if run.under_way else {}
        if not report["bit_exact"]:
            recipe = plan.recipe
            chosen = replace(given, batch=recipe.batch, lr=recipe.lr, seed=recipe.seed)
            report["reproduce"] = command_line("train", {"data": data} | vars(chosen))
        report |= {"steps": state.steps, "loss": _epoch_losses(plan, state)}
        if folder and report["bit_exact"]:
            report["files"] = write_model(plan, state, folder)
        result = Result.of("train", report, folder)
        if folder:
            from .report import write_training_page

            write_training_page(result.report, figures, folder)
        return result


def _starting_point(
    data: Source, options: TrainOptions, config: Config
) -> tuple[TrainingPlan, Program, Checkpoint]:
    """From seeded weights, the model of --start, or the checkpoint of --resume."""
    resume = options.resume
    earlier = None if resume is None else Checkpoint.load(Path(resume))
    start = None if options.start is None else read_start(Path(options.start))
    plan = _resumed_plan(data, options, earlier) if earlier else _new_plan(data, options, start)
    program = ENGINE.compile(plan.sizes, config, plan.recipe.functions)
    state = earlier or _first_state(plan, start)
    layers = (*state.weights, *state.float_weights, *state.velocities, *state.float_velocities)
    if [layer.shape for layer in layers] not in (2 * program.shapes, 4 * program.shapes):
        raise InputError(f"the weights in {resume} do not suit its network: train again")
    state.recipe, state.epochs = plan.recipe, int(options.epochs or state.epochs)
    if (done := state.steps // plan.steps_an_epoch) >= state.epochs:
        raise InputError(f"{resume} already has {done:,} epochs: give more with --epochs")
    return plan, program, state


def _description(
    plan: TrainingPlan, state: Checkpoint, options: TrainOptions, config: Config
) -> dict[str, Any]:
    """The report's entries that are known before the training."""
    return {
        "data": plan.data.name,
        "classes": plan.data.classes,
        "samples": {"training": len(plan.training), "held_out": len(plan.held_out)},
        "layers": plan.sizes,
        **asdict(plan.recipe),
        "task": plan.recipe.task,
        "loss_function": plan.recipe.loss,
        "epochs": state.epochs,
        "first_step": state.steps,
        "boards": options.boards,
        "parameters": config.values,
        "bit_error_rate": options.bit_error_rate,
        "clock_ppm": options.clock_ppm,
        "notes": [*plan.data.notes, *_notes(plan, options.batch)],
    }


def _read(
    data: Source,
    options: TrainOptions,
    task: str | None,
    known: TrainedColumns | None,
    table_rules: int = TABLE_RULES,
) -> Labelled:
    reading = {name: getattr(options, name) for name in ("label", "labels", "header", "decimal")}
    size = picture_size(options.resize)
    return read_labelled(
        data, task=task, known=known, size=size, table_rules=table_rules, **reading
    )


def _new_plan(source: Source, options: TrainOptions, start: StartModel | None) -> TrainingPlan:
    if start:
        data = start.fit(_read(source, options, options.task or start.task, start.known))
    else:
        data = _read(source, options, options.task, None)
    return TrainingPlan(data, choose_recipe(data, options, start))


def _resumed_plan(source: Source, options: TrainOptions, earlier: Checkpoint) -> TrainingPlan:
    data = _read(source, options, earlier.recipe.task, earlier.known, earlier.table_rules)
    if data.fingerprint != earlier.fingerprint:
        raise InputError(
            f"the checkpoint was trained on other data than {data.name}: give the same data and "
            "the same options for reading it, such as --label, or fine-tune its model with --start"
        )
    return TrainingPlan(data, earlier.recipe.resumed(options, len(data.labels)))


def _first_state(plan: TrainingPlan, start: StartModel | None) -> Checkpoint:
    weights, data = start.weights(plan) if start else plan.first_weights(), plan.data
    floats = [layer / 2**mlp.WEIGHT_FRACTION_BITS for layer in weights]
    epochs = -(-defaults.TRAIN_STEPS // plan.steps_an_epoch)
    known = TrainedColumns(data.columns, data.classes) if start else None
    return Checkpoint(plan.recipe, data.fingerprint, epochs, weights, floats, known=known)


def _notes(plan: TrainingPlan, batch: int | None) -> list[str]:
    notes, classes = [], plan.data.classes
    if classes != tuple(map(str, range(len(classes)))):
        shown = ", ".join(classes[:_CLASSES_SHOWN]) + ", ..." * (len(classes) > _CLASSES_SHOWN)
        notes.append(f"The classes are numbered from 0 in this order: {shown}.")
    if batch and batch > plan.recipe.batch:
        notes.append(f"The batch is cut to the {plan.recipe.batch:,} samples that train.")
    if not len(plan.held_out):
        notes.append("There are too few samples to hold any out: the score is on those that train.")
    return notes


def _outcome(
    run: TrainingRun, session: RingSession, end_step: int, after_job: Callable[[int], object]
) -> dict[str, Any]:
    """The report's entries that come from the RTL."""
    timeout, alone = timeout_for(run.program), None
    try:
        ring = Ring(session.buses, run.program, timeout)
        scores = {}
        if run.plan.recipe.start_outputs and not run.state.steps:
            ring.load(run.state.weights)
            scores["score_at_start"] = score(run.plan, run.outputs(ring, "before training"))
        run.train(ring, end_step, after_job)
        scores |= run.scores(ring)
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
        **scores,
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
