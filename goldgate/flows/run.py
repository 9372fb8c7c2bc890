"""`goldgate run`."""

from __future__ import annotations

import contextlib
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from goldgate import data, defaults, golden
from goldgate.diagnose.reproduce import command_line
from goldgate.diagnose.simulate import Simulation, simulate
from goldgate.errors import InputError
from goldgate.models.other_files import refuse_saved_model
from goldgate.report.progress import Progress
from goldgate.report.result import Result
from goldgate.runs.output import RUN_FILES, Folder, output_folder

from .accuracy import meaning_of
from .faithfulness import add_faithfulness
from .open_bundle import Opened, open_bundle
from .options import Options, check_options
from .prepare import Prepared, prepare
from .scores import Task, scores, task_of

if TYPE_CHECKING:
    from goldgate.board.serial_bus import SerialBus
    from goldgate.runs.loading import ModelSource


def run(
    model: ModelSource,
    inputs: data.Source | None = None,
    *,
    sim: str = defaults.SIMULATOR,
    rtl: Folder | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    waves: bool = False,
    port: str | os.PathLike[str] | None = None,
    out: Folder | None = None,
    **options: Unpack[Options],
) -> Result:
    """Compile a model, run its samples on the RTL, and check the import, the outputs and the RTL.

        result = goldgate.run("digits.onnx", images, labels=labels)
        assert result.bit_exact and result.faithful
        print(result.accuracy["rtl"], result.cycles["latency"], result.outputs.shape)

    The model may be the folder of a bundle. With `port`, the board on that serial port runs it.
    Without `out`, nothing is written. Bad input raises `InputError`. RTL that differs does not,
    and nor do outputs that are not faithful to the model.
    """
    simulator = {"rtl": rtl, "jobs": jobs, "cluster": cluster, "waves": waves}
    check_options(inputs, options, sim=sim, port=port, out=out, **simulator)
    with (
        _connect(port, {"sim": sim != defaults.SIMULATOR, **simulator}) as bus,
        output_folder(out, RUN_FILES, [model, inputs, *options.values()]) as folder,
        Progress() as progress,
    ):
        progress.stage("Reading the model")
        prepared: Prepared | Opened
        if isinstance(model, str | os.PathLike) and Path(model).is_dir():
            refuse_saved_model(Path(model))
            prepared = open_bundle(Path(model), inputs, stock_rtl=not (bus or rtl), **options)
        else:
            prepared = prepare(model, inputs, **_with_hardware_of(bus, options))
        task = task_of(prepared)
        if bus:
            from goldgate.diagnose.on_board import run_on_board

            built_mhz = prepared.describe().get("clock_mhz")
            simulation = run_on_board(prepared.target, bus, progress, built_mhz)
        else:
            simulation = simulate(
                prepared.target,
                progress,
                sim=sim,
                rtl=None if rtl is None else Path(rtl),
                jobs=jobs,
                cluster=cluster,
                waves=waves,
                out=folder,
            )
        outputs = _outputs(prepared, simulation)
        report = _describe(prepared, simulation)
        progress.stage("Comparing with the model")
        add_faithfulness(report, prepared)
        if not report["bit_exact"] or "blame" in report:
            arguments = {"model": model, "inputs": inputs, **options, "sim": sim, "rtl": rtl}
            if bus:
                arguments |= {"sim": None, "port": port}
            report["reproduce"] = command_line("run", arguments | {"out": out})
            blames_hardware = bus or report.get("blame", {}).get("culprit") == "rtl"
            if isinstance(prepared, Opened) and not blames_hardware:
                report["notes"].append(
                    "This was the bundle's stored program. If the model itself runs bit-exact, "
                    "the fault is in that program: compile the model again."
                )
        elif task and prepared.given and prepared.given.labels is not None:
            _add_scores(report, task, prepared, prepared.given, simulation)
        progress.stage("Writing the report")
        result = Result.of("run", report, folder, outputs)
        if folder:
            _write_page(result.report, prepared, simulation, folder)
        return result


def _connect(
    port: str | os.PathLike[str] | None, simulator_options: dict[str, object]
) -> contextlib.AbstractContextManager[SerialBus | None]:
    """The board comes first, so that a wrong port is refused before any long work."""
    if port is None:
        return contextlib.nullcontext()
    if given := [f"--{name}" for name, value in simulator_options.items() if value]:
        raise InputError(f"--port runs no simulator: leave out {' and '.join(given)}")
    from goldgate.board.serial_bus import SerialBus

    return SerialBus(port)


def _with_hardware_of(bus: SerialBus | None, options: Options) -> Options:
    """A model is compiled for the board and the engine that are on the port."""
    if not bus:
        return options
    return options | {
        "board": options.get("board") or bus.identity.board.name,
        "engine": options.get("engine") or bus.identity.engine,
    }


def _outputs(prepared: Prepared | Opened, simulation: Simulation) -> dict[str, NDArray[Any]]:
    """By name, in the model's own types and layouts. There are none if no sample finished."""
    if not simulation.values:
        return {}
    ports = prepared.target.graph.outputs
    outputs = {p.name: golden.decode(p, simulation.values[p.tensor.name]) for p in ports}
    return prepared.forecast.outputs(*outputs.values()) if prepared.forecast else outputs


def _describe(prepared: Prepared | Opened, simulation: Simulation) -> dict[str, Any]:
    report = {**prepared.describe(), **simulation.report, **prepared.target.fit()}
    report["notes"] = [*prepared.notes, *simulation.report.get("notes", ())]
    report["random_inputs"] = prepared.given is None and isinstance(prepared, Prepared)
    if report["random_inputs"]:
        report["notes"].append("The samples are random, so there is no accuracy: give --inputs.")
    return report


def _add_scores(
    report: dict[str, Any],
    task: Task,
    prepared: Prepared | Opened,
    given: data.Samples,
    simulation: Simulation,
) -> None:
    graph = prepared.target.graph
    port, meaning = graph.outputs[0], meaning_of(graph)
    codes = simulation.values[port.tensor.name]
    rtl = golden.decode(port if meaning == "class" else replace(port, dtype="float32"), codes)
    outputs = {"golden": rtl, "rtl": rtl}  # they were just shown to be equal
    if isinstance(prepared, Prepared) and prepared.model.source.has_float:
        outputs["float"] = prepared.model.source.run_float(prepared.samples)[0]
    if run := prepared.forecast:
        outputs = {name: run.outputs(changes)["forecast"] for name, changes in outputs.items()}
    entries = scores(task, outputs, np.asarray(given.labels), meaning)
    report["notes"] += entries.pop("notes")
    report |= entries | {"classes": given.classes}


def _write_page(
    report: dict[str, Any], prepared: Prepared | Opened, simulation: Simulation, folder: Path
) -> None:
    from goldgate.report import figures
    from goldgate.report.page import write_page

    drawn = {
        **simulation.figures,
        "Timeline": figures.timeline(report),
        "Quantization noise": figures.noise(report),
        "Confusion matrix": figures.confusion(report),
        "Misread samples": figures.misread(report, prepared.target.codes[0]),
    }
    write_page(report, drawn, folder)
