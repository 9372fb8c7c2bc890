"""Rolls the equal steps of a recurrent layer or a gather into the program's loops.

Kernels emit every step and number its instructions' `turn`, so the passes before this one see a
plain list. Steps that differ in more than their addresses stay as they are.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from goldgate.engines.registers.array_isa import HEADER, LOOP, STEP, Opcode
from goldgate.golden.graph import Wide

from ..geometry import WORD_BYTES, Geometry
from ..instructions import UNITS, Instruction

_TRANSFER_ADDRESSES = ("offset", "local_address", "index_address")
# The fields that a step's first, second and third move.
STEPPED = {
    Opcode.MATRIX: ("base",),
    Opcode.VECTOR: ("output_start", "left_start", "right_start"),
    Opcode.LOAD: _TRANSFER_ADDRESSES,
    Opcode.STORE: _TRANSFER_ADDRESSES,
}
LOOP_WORDS = 3
MOST_STEPS = 128  # in one body
MOST_TURNS = LOOP.fields["turn_last"].highest + 1
FETCH_WORDS = 8  # the ring needs room for one fetch beside a body
PEELED_WORDS = 256  # a body this short is worth a copy, if that frees the others of a wait

Turn = Sequence[Instruction]


def longest_body(geometry: Geometry) -> int:
    """The most words in a loop's body, in a program that does not fit on chip."""
    return geometry.ring_words - FETCH_WORDS


def _addresses(turn: Turn) -> Wide:
    addresses = np.zeros((len(turn), len(STEP.fields)), np.int64)
    for row, each in zip(addresses, turn, strict=True):
        names = STEPPED[each.opcode]
        row[: len(names)] = [each.fields.get(name, 0) for name in names]
    return addresses


def _is_repeat(first: Turn, later: Turn) -> bool:
    """Whether a loop could make `later` of `first`."""
    return len(first) == len(later) and all(
        (one.opcode, one.layer, one.payload) == (other.opcode, other.layer, other.payload)
        and not other.mark
        and {name for name, _ in one.fields.items() ^ other.fields.items()}
        <= set(STEPPED[one.opcode])
        for one, other in zip(first, later, strict=True)
    )


def _run_length(turns: Sequence[Turn], first: int) -> int:
    """How many turns from this one repeat it with steady steps."""
    start, count = _addresses(turns[first]), 1
    while first + count < len(turns) and count < MOST_TURNS:
        if not _is_repeat(turns[first], later := turns[first + count]):
            break
        if count == 1:
            steps = _addresses(later) - start
        elif not np.array_equal(_addresses(later), start + count * steps):
            break
        count += 1
    return count


def _loop(turns: Sequence[Turn], geometry: Geometry) -> list[Instruction] | None:
    """The loop for these turns, unless the first of them should stay outside."""
    first, counts = turns[0], Counter(each.opcode for each in turns[0])
    growth = [counts[unit] for unit in UNITS]
    steps = _addresses(turns[1]) - _addresses(first)
    words = sum(each.words for each in first) + int(steps.any(axis=1).sum())
    if words > longest_body(geometry) or steps.any(axis=1).sum() > MOST_STEPS:
        return None

    # Each turn's waits, as the first turn's that would grow to them. The largest serves all.
    wanted = np.array([[each.waits for each in turn] for turn in turns])
    needed = np.where(wanted, wanted - np.multiply.outer(range(len(turns)), [growth]), 0)
    waits = needed.max(axis=0)
    if (wanted.any(axis=0) & (waits <= 0)).any():
        return None  # a wait of zero does not grow
    if words <= PEELED_WORDS and ((waits > needed[1:].max(axis=0)) * growth).any():
        return None

    body = []
    for each, moves, own in zip(first, steps.tolist(), waits.tolist(), strict=True):
        if any(moves):
            fields = {
                name: move % (field.highest + 1)
                for (name, field), move in zip(STEP.fields.items(), moves, strict=True)
            }
            body.append(Instruction(Opcode.STEP, each.layer, fields))
        body.append(replace(each, waits=own))
    fields = {"turn_last": len(turns) - 1, "body_last": words - 1}
    padding = bytes((LOOP_WORDS - 1) * WORD_BYTES)
    return [Instruction(Opcode.LOOP, first[0].layer, fields, padding, waits=growth), *body]


def _drop_implied_waits(instructions: Sequence[Instruction]) -> None:
    """In a loop a wait grows, so one that the unit has already seen met would hold it up."""
    seen = {unit: [0] * len(UNITS) for unit in UNITS}
    for each in instructions:
        pairs = list(zip(each.waits, seen[each.opcode], strict=True))
        seen[each.opcode] = list(map(max, pairs))
        if each.turn is not None:
            each.waits = [wait * (wait > met) for wait, met in pairs]


def rolled(instructions: Sequence[Instruction], geometry: Geometry) -> list[Instruction]:
    """The instructions as they are stored. They must have their waits."""
    counts = Counter(each.opcode for each in instructions)
    too_many = max(counts.values(), default=0) > HEADER.fields["after_matrix"].highest
    if too_many or all(each.turn is None for each in instructions):
        return list(instructions)  # the assembler refuses what the counters cannot follow
    _drop_implied_waits(instructions)
    turns = [list(group) for _, group in groupby(instructions, lambda each: each.turn)]
    stored: list[Instruction] = []
    at = 0
    while at < len(turns):
        count = 1 if turns[at][0].turn is None else _run_length(turns, at)
        # Only the first few turns can differ in their waits.
        for peeled in range(min(count - 1, 3)):
            if loop := _loop(turns[at + peeled : at + count], geometry):
                break
        else:
            peeled, loop = count, []
        stored += [each for turn in turns[at : at + peeled] for each in turn] + loop
        at += count
    return stored


def unrolled(instructions: Sequence[Instruction]) -> Iterator[tuple[Instruction, bool]]:
    """Each instruction with its turn's waits, and whether the sequencer has read it before."""
    rest = iter(instructions)
    for instruction in rest:
        yield instruction, False
        if instruction.opcode == Opcode.LOOP:
            body, words = [], 0
            while words <= instruction.fields["body_last"]:
                body.append(next(rest))
                words += body[-1].words
            for turn in range(instruction.fields["turn_last"] + 1):
                for each in body:
                    pairs = zip(each.waits, instruction.waits, strict=True)
                    waits = [wait and wait + turn * growth for wait, growth in pairs]
                    yield replace(each, waits=waits, mark=each.mark and not turn), turn > 0
