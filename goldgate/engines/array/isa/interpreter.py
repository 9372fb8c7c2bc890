"""Runs a program one whole instruction at a time. This is what the RTL's results must equal.

The RTL runs its units at the same time, so that holds only for a program with no hazard.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from numpy.typing import NDArray

from goldgate.engines.array.assembly.assembler import RECORDS, WAITS
from goldgate.engines.array.assembly.loops import LOOP_WORDS, MOST_STEPS, STEPPED
from goldgate.engines.array.driver import input_records, output_tensors, split_states
from goldgate.engines.array.geometry import WORD_BYTES
from goldgate.engines.array.program import Program
from goldgate.engines.registers.array_isa import STEP, TRANSFER, Opcode, Region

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
    rest = iter(instructions)
    for instruction in rest:
        if instruction.opcode == Opcode.LOOP:
            require(len(instruction.payload) == 2 * WORD_BYTES, "has a loop of a wrong length")
            end = instruction.word + LOOP_WORDS + instruction["body_last"] + 1
            body: list[Decoded] = []
            while instructions[instruction.index + len(body) + 1].word < end:
                body.append(next(rest))
                require(
                    body[-1].opcode not in (Opcode.LOOP, Opcode.FINISH),
                    "has a loop that holds another, or the finish",
                )
            whole = instructions[body[-1].index + 1].word == end
            require(whole, "has a loop that ends inside an instruction")
            steps = sum(each.opcode == Opcode.STEP for each in body)
            require(
                steps <= MOST_STEPS and body[-1].opcode != Opcode.STEP,
                "has a loop with too many steps, or one at its end",
            )
            for turn in range(instruction["turn_last"] + 1):
                yield from _in_turn(instruction, body, turn)
        else:
            require(instruction.opcode != Opcode.STEP, "has a step outside a loop")
            yield instruction


def _in_turn(loop: Decoded, body: Sequence[Decoded], turn: int) -> Iterator[Decoded]:
    for before, each in pairwise([loop, *body]):
        if each.opcode == Opcode.STEP:
            continue
        fields = {name: each[name] and each[name] + turn * loop[name] for name in WAITS}
        if before.opcode == Opcode.STEP:
            record = RECORDS.get(each.opcode, TRANSFER)
            for name, step in zip(STEPPED[each.opcode], STEP.fields, strict=False):
                fields[name] = (each[name] + turn * before[step]) & record.fields[name].highest
        yield replace(
            each, fields={**each.fields, **fields, "mark": each["mark"] and not turn}, turn=turn
        )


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
    frames, states = split_states(program, inputs)
    for offset, data in states:
        machine.regions[Region.WORK].data[offset : offset + len(data)] = memoryview(data)
    for record in input_records(program, frames):
        machine.regions[Region.INPUTS].data[:] = record
        for instruction in issued(instructions):
            execute(machine, instruction)
        outputs += machine.regions[Region.OUTPUTS].data.tobytes()
    return output_tensors(program, bytes(outputs), len(inputs[0]))
