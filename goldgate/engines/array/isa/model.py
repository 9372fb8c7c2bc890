"""The interpreter and its observers, as the flows use them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from goldgate.engines.array.program import Program
from goldgate.engines.instruction_model import IllegalProgramError, InstructionModel, Suspect
from goldgate.engines.registers.array_isa import Opcode, Region
from goldgate.golden.graph import Integers

from . import trace as tracing
from .decode import Decoded, ProgramError
from .hazards import HazardCheck
from .interpreter import interpret
from .listing import disassemble, listing
from .lockstep import Lockstep, WrongEffectError
from .machine import Machine
from .origins import Origins


class ArrayModel(InstructionModel[Program]):
    trace_plusarg, trace_file = tracing.PLUSARG, tracing.FILE

    def listing(self, program: Program) -> str:
        return listing(program)

    def run(self, program: Program, inputs: Sequence[Integers]) -> dict[str, Integers]:
        try:
            return interpret(program, inputs, HazardCheck())
        except ProgramError as error:
            raise IllegalProgramError(_suspect(program, error.instruction, str(error))) from None

    def origin(
        self,
        program: Program,
        inputs: Sequence[Integers],
        tensor: str,
        wrong: NDArray[np.bool_],
        *,
        computed: bool,
    ) -> Suspect:
        interpret(program, inputs, origins := Origins())
        [place] = [place for place in program.outputs if place.name == tensor]
        size = program.geometry.element_bytes * place.width
        addresses = place.offset + np.flatnonzero(wrong) * size
        outputs = Machine(program).regions[Region.OUTPUTS].name
        if (found := origins.first(outputs, addresses, computed=computed)) is None:
            return Suspect(f"never stores the wrong values of {tensor}")
        verb = "stores" if found.opcode == Opcode.STORE else "computes"
        action = f"{verb} the first wrong value of {tensor}"
        if matrix := origins.sums_from.get(found):
            action += f", from the sums of instruction {matrix.index}"
        return _suspect(program, found, action)

    def first_wrong_effect(
        self, program: Program, batches: Sequence[Sequence[Integers]], trace: Path
    ) -> Suspect | None:
        inputs = [np.concatenate(codes) for codes in zip(*batches, strict=True)]
        with trace.open() as lines:
            try:
                interpret(program, inputs, Lockstep(tracing.Trace(lines), program.geometry))
            except WrongEffectError as error:
                return _suspect(program, error.instruction, str(error))
        return None


def _suspect(program: Program, instruction: Decoded | None, action: str) -> Suspect:
    if instruction is None:
        return Suspect(action)
    layers = [layer for first, layer in program.origins if first <= instruction.index]
    layer = layers[-1] if layers and instruction.opcode != Opcode.FINISH else None
    # A loop's first steps may stand before it in the program, so its turns start from theirs.
    *_, first_turn = -1, *(turn for first, turn in program.turns if first <= instruction.index)
    if first_turn >= 0 or instruction.turn is not None:
        action += f", in step {max(first_turn, 0) + (instruction.turn or 0)} of its loop"
    return Suspect(action, instruction.index, layer, disassemble(instruction))
