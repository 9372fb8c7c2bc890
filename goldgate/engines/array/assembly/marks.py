"""Marks in a program, by which the hardware's counters tell one layer's cycles from the next's."""

from __future__ import annotations

from collections.abc import Sequence

from goldgate.engines.registers.array_isa import Opcode
from goldgate.engines.registers.array_registers import LAYER

from ..instructions import Instruction

COUNTED_LAYERS = LAYER.fields["value"].highest + 1


def _is_elementwise(instruction: Instruction) -> bool:
    return instruction.opcode == Opcode.VECTOR and bool(instruction.reads)


def mark_layers(instructions: Sequence[Instruction]) -> tuple[list[Instruction], list[str]]:
    """Mark where each layer starts, and name the stretches between the marks.

    Marks pass through the matrix unit, so a layer of the vector unit's gets an empty matrix
    instruction. A fused one starts after its producer's last pass: only those cycles are its own.
    """
    last_passes = {each.layer: each for each in instructions if each.opcode == Opcode.MATRIX}
    marked: list[Instruction] = []
    names: list[str] = []
    vectors, producing = 0, False
    for instruction in instructions:
        is_matrix = instruction.opcode == Opcode.MATRIX
        begins = is_matrix or (_is_elementwise(instruction) and not producing)
        if begins and instruction.layer not in names[-1:]:
            if is_matrix:
                instruction.mark = bool(names)
            elif names:
                waits = [0, vectors, 0, 0]
                marked.append(
                    Instruction(
                        Opcode.MATRIX, instruction.layer, {"skip": 1}, waits=waits, mark=True
                    )
                )
            names.append(instruction.layer)
        if is_matrix:
            producing = instruction is not last_passes[instruction.layer]
        vectors += instruction.opcode == Opcode.VECTOR
        marked.append(instruction)
    return marked, names


def assign_counters(instructions: Sequence[Instruction], names: Sequence[str]) -> list[str]:
    """Choose the marks that start a set of the hardware's counters, and name the sets.

    If there are too few sets, layers that take turns in stripes are counted as the first of them.
    Any layers that still have no set share the last.
    """
    if len(names) <= COUNTED_LAYERS:
        return list(names)
    last_turns = {name: index for index, name in enumerate(names)}
    counted, shared_until = [names[0]], last_turns[names[0]]
    for index, marked in enumerate((each for each in instructions if each.mark), 1):
        marked.counted = index > shared_until and len(counted) < COUNTED_LAYERS
        counted += [names[index]] * marked.counted
        shared_until = max(shared_until, last_turns[names[index]])
    return counted
