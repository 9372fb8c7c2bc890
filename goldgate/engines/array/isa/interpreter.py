"""Runs a program one whole instruction at a time. This is what the RTL's results must equal.

The RTL runs its units at the same time, so that holds only for a program with no hazard.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from goldgate.engines.array.driver import input_records, output_tensors
from goldgate.engines.array.program import Program
from goldgate.engines.registers.array_isa import Opcode, Region

from . import matrix, transfer, vector
from .decode import Decoded, ProgramError, decode, require
from .machine import Machine, Observer


def _finish(machine: Machine, instruction: Decoded) -> None:
    require(not machine.closed_sums, "leaves sums that no vector instruction took")
    machine.open_sums, machine.warm = None, True


EXECUTE: dict[Opcode, Callable[[Machine, Decoded], None]] = {
    Opcode.MATRIX: matrix.execute,
    Opcode.VECTOR: vector.execute,
    Opcode.LOAD: transfer.load,
    Opcode.STORE: transfer.store,
    Opcode.FINISH: _finish,
}


def issued(instructions: Sequence[Decoded]) -> Iterator[Decoded]:
    """The sequencer: a sample's instructions in the order in which the units get them."""
    finishes = [each.index for each in instructions if each.opcode == Opcode.FINISH]
    require(finishes == [len(instructions) - 1], "does not end in its only finish")
    yield from instructions


def execute(machine: Machine, instruction: Decoded) -> None:
    """Run one instruction. A `ProgramError` names it."""
    try:
        machine.observer.begins(instruction)
        EXECUTE[instruction.opcode](machine, instruction)
    except ProgramError as error:
        error.instruction = error.instruction or instruction
        raise


def interpret(
    program: Program, inputs: Sequence[NDArray[Any]], observer: Observer | None = None
) -> dict[str, NDArray[Any]]:
    """The outputs by name, as `ArrayDriver.run` gives them for the same inputs."""
    machine, instructions = Machine(program, observer), list(decode(program.code))
    outputs = bytearray()
    for record in input_records(program, inputs):
        machine.regions[Region.INPUTS].data[:] = record
        for instruction in issued(instructions):
            execute(machine, instruction)
        outputs += machine.regions[Region.OUTPUTS].data.tobytes()
    return output_tensors(program, bytes(outputs), len(inputs[0]))
