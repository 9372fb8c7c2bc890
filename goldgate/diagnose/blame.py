"""Decides whether the compiler or the RTL is wrong, on an engine with an instruction model.

If the model finds the program legal and gives the golden model's values, the RTL is wrong.
Otherwise the compiler is.
"""

from __future__ import annotations

import contextlib
import tempfile
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from goldgate.engines.bus import HardwareError
from goldgate.engines.engine import Config, Engine
from goldgate.engines.instruction_model import IllegalProgramError, InstructionModel, Suspect
from goldgate.errors import InputError
from goldgate.golden.graph import Graph, Integers
from goldgate.golden.ops.scan import with_every_state
from goldgate.golden.partition import partition
from goldgate.runs.job import Job
from goldgate.runs.measure import Failure
from goldgate.runs.output import BLAMED_PROGRAM_FILE
from goldgate.runs.worker import run_driver
from goldgate.sim.scoreboard import Difference, first_difference

from .locate import failed_sample, histories, take_rows


@dataclass(frozen=True)
class Blame:
    """`suspect` is an instruction of `program`, if one was found."""

    culprit: Literal["compiler", "rtl"]
    program: Any
    suspect: Suspect | None
    difference: Difference | None = None  # between the model and the golden model

    def report(self, engine: Engine[Any], out: Path | None) -> dict[str, Any]:
        """The report's `blame`. The listing that its instruction is in goes to `out`."""
        entry: dict[str, Any] = {"culprit": self.culprit}
        if self.suspect:
            entry |= {"message": str(self.suspect), "instruction": asdict(self.suspect)}
        if out and engine.instruction_model and self.suspect and self.suspect.index is not None:
            entry["listing"] = out / BLAMED_PROGRAM_FILE
            entry["listing"].write_text(engine.instruction_model.listing(self.program), "utf-8")
        return entry


def check_compiler(
    engine: Engine[Any], config: Config, graph: Graph, program: Any, inputs: Sequence[Integers]
) -> Blame | None:
    """What is wrong with the program on these samples, if anything. It needs no simulator."""
    if (model := engine.instruction_model) is None:
        return None
    try:
        if (difference := first_difference(graph, inputs, model.run(program, inputs))) is None:
            return None
    except IllegalProgramError as error:
        return Blame("compiler", program, error.suspect)
    inputs = [codes[: difference.sample + 1] for codes in inputs]
    graph = with_every_state(graph)
    tensors = [layer.output for layer in partition(graph).on_engine]
    found = {len(tensors): (program, difference)}

    def still_wrong(first: int) -> bool:
        """With the tensors from `first` on exposed. That moves them, and so may hide the fault."""
        with contextlib.suppress(InputError, IllegalProgramError):
            exposed = engine.compile(graph, config, tensors[first:])
            if earlier := first_difference(graph, inputs, model.run(exposed, inputs)):
                found[first] = exposed, earlier
        return first in found

    if not still_wrong(0):
        bisect_left(range(len(tensors)), True, lo=1, key=still_wrong)
    program, difference = found[min(found)]
    suspect = _origin(model, program, inputs, difference, computed=True)
    return Blame("compiler", program, suspect, difference)


def blame(job: Job, inputs: Sequence[Integers], failure: Failure) -> Blame | None:
    """The cause of a failed run, or None on an engine with no instruction model."""
    if (model := job.engine.instruction_model) is None:
        return None
    sample = failed_sample(failure)
    # A program can spoil its constants for the samples after its first.
    twice = [codes[[sample] * (1 if job.graph.states else 2)] for codes in inputs]
    if found := check_compiler(job.engine, job.config, job.graph, job.program, twice):
        difference = found.difference and replace(found.difference, sample=sample)
        return replace(found, difference=difference)
    for history in histories(failure):
        batches = [take_rows(inputs, rows) for rows in history]
        if suspect := _first_wrong_effect(job, model, batches):
            return Blame("rtl", job.program, suspect)
    return Blame("rtl", job.program, None)


def _first_wrong_effect(
    job: Job, model: InstructionModel[Any], batches: Sequence[Sequence[Integers]]
) -> Suspect | None:
    """Run the RTL with its trace on. A value that goes wrong off chip is laid to its store."""
    difference = None
    with tempfile.TemporaryDirectory(prefix="goldgate-") as name:
        with (
            job.session(directory=Path(name), plusargs=[model.trace_plusarg]) as session,
            contextlib.suppress(HardwareError),
        ):
            driver = job.engine.driver(session, job.program)
            outputs = [run_driver(driver, inputs) for inputs in batches][-1].outputs
            difference = first_difference(job.graph, batches[-1], outputs)
        if not (trace := Path(name, model.trace_file)).exists():  # a user's RTL may write none
            return None
        suspect = model.first_wrong_effect(job.program, batches, trace)
    if difference and not suspect:
        return _origin(model, job.program, batches[-1], difference, computed=False)
    return suspect


def _origin(
    model: InstructionModel[Any],
    program: Any,
    inputs: Sequence[Integers],
    difference: Difference,
    *,
    computed: bool,
) -> Suspect:
    inputs = [codes[: difference.sample + 1] for codes in inputs]
    wrong = difference.expected != difference.actual
    return model.origin(program, inputs, difference.tensor, wrong, computed=computed)
