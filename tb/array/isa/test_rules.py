"""Small programs written by hand: each hazard and each broken rule is found, and nothing else."""

import re
from dataclasses import replace

import numpy as np
import pytest

from goldgate.engines.array.assembly.assembler import assemble
from goldgate.engines.array.assembly.loops import rolled
from goldgate.engines.array.engine import ENGINE, geometry_of
from goldgate.engines.array.instructions import UNITS, Instruction
from goldgate.engines.array.isa import trace
from goldgate.engines.instruction_model import IllegalProgramError
from goldgate.engines.registers.array_isa import Opcode, Region, VectorKind
from tb.array.cases import BUILDS
from tb.array.isa.random_programs import Generator

MODEL = ENGINE.instruction_model
SURROUNDINGS = Generator(geometry_of(BUILDS["4x4"]), 0)
PARAMETERS = SURROUNDINGS.lane_parameters(1)


def make(opcode, fields, changes, payload=b""):
    waits = [changes.pop(f"after_{unit.name.lower()}", 0) for unit in UNITS]
    payload = changes.pop("payload", payload)
    return Instruction(opcode, "", fields | changes, payload, waits=waits)


def load(at=0, **changes):
    return make(Opcode.LOAD, {"local_address": at, "rows": 1, "row_bytes": 4}, changes)


def store(at=0, **changes):
    fields = {"local_address": at, "rows": 1, "row_bytes": 4, "region": Region.OUTPUTS}
    return make(Opcode.STORE, fields, changes)


def matrix(at=0, **changes):
    fields = {"base": at, "opens": 1, "closes": 1, "results": 1, "last_lanes": 4}
    return make(Opcode.MATRIX, fields | {"row_limit": 1, "column_limit": 4}, changes, bytes(32))


def vector(at, **changes):
    fields = {"output_start": at, "lanes": 4, "left_shift": 31, "right_shift": 31}
    return make(Opcode.VECTOR, fields, changes, PARAMETERS)


def add(at, **changes):
    return vector(at, kind=VectorKind.ADD, **changes)


def program_of(*instructions):
    return replace(SURROUNDINGS.program(), code=assemble(instructions))


def run(*instructions):
    MODEL.run(program_of(*instructions), SURROUNDINGS.inputs)


# The last instruction of each lacks this wait.
HAZARDS = {
    "read after write": ([load(), matrix(closes=0)], "after_load=1"),
    "write after read": ([load(), store(after_load=1), load(3)], "after_store=1"),
    "write after write": ([load(), load(8), add(11, after_load=1)], "after_load=2"),
    "around the memory's end": ([load(), load(1021 + 4096), store(after_load=1)], "after_load=2"),
    "a load of what was stored": (
        [load(), store(after_load=1), load(8, region=Region.OUTPUTS, offset=3)],
        "after_store=1",
    ),
    "a store over what was loaded": (
        [load(), load(8, region=Region.OUTPUTS, offset=3), store(after_load=1)],
        "after_load=2",
    ),
    "sums over their own input": ([load(), matrix(after_load=1), vector(0)], "after_matrix=1"),
}
SAFE = {
    "neighbouring elements": [load(), load(4), store(after_load=1)],
    "neighbouring bytes": [load(), store(after_load=1), load(8, region=Region.OUTPUTS, offset=4)],
    "lanes that read as padding": [load(), load(3), matrix(after_load=1, last_lanes=3, closes=0)],
    "an earlier wait of the unit": [load(), store(after_load=1), store()],
    "a chain of waits": [load(), add(8, after_load=1), store(after_vector=1)],
    "sums come after their matrix instruction's waits": [
        *(load(), load(8), matrix(after_load=2), vector(8))
    ],
}
BROKEN = {
    "reads address 4 .* nothing has written": [load(), store(1, after_load=1)],
    "waits for 2 load instructions": [load(), store(after_load=2)],
    "makes 2 sums in a pass, and says 1": [matrix(inner_last=1)],
    "not followed by 2 weight tiles": [matrix(segment_last=1)],
    "is wide, which needs MIXED": [matrix(wide=1)],
    "closes only some": [matrix(last_lanes=0, inner_last=4, results=5, closes=0), matrix(opens=0)],
    "too soon": [
        matrix(last_lanes=0, inner_last=1, results=2, closes=0),
        matrix(opens=0, closes=0),
    ],
    "no room": [matrix(last_lanes=0)] * 17,
    "takes 1 sums, and 0 are there": [vector(0)],
    "reads what it has itself written": [
        *(load(row_bytes=16), add(4, inner_last=1, left_inner=4, after_load=1))
    ],
    "table before it is filled": [matrix(last_lanes=0), vector(0, table_mode=1)],
    "rescale that is not set": [matrix(last_lanes=0), vector(0, payload=b"")],
    "rounds twice with a negative": [
        *(matrix(last_lanes=0), vector(0, double_rounding=1, payload=b"\xff" * len(PARAMETERS)))
    ],
    "moves 0 elements": [load(rows=0)],
    "names no region": [load(region=3)],
}


@pytest.mark.parametrize("name", HAZARDS)
def test_a_hazard_is_found_and_its_wait_mends_it(name):
    (*earlier, last), wait = HAZARDS[name]
    with pytest.raises(IllegalProgramError, match=f"instruction {len(earlier)} .* needs {wait}$"):
        run(*earlier, last)
    unit, count = wait.removeprefix("after_").split("=")
    waits = list(last.waits)
    waits[UNITS.index(Opcode[unit.upper()])] = int(count)
    run(*earlier, replace(last, waits=waits))


@pytest.mark.parametrize("name", SAFE)
def test_a_safe_program_passes(name):
    run(*SAFE[name])


@pytest.mark.parametrize("said", BROKEN)
def test_a_broken_rule_is_found(said):
    with pytest.raises(IllegalProgramError, match=f"instruction {len(BROKEN[said]) - 1} .*{said}"):
        run(*BROKEN[said])


def test_a_lasting_load_brings_only_its_first_row_to_later_samples():
    """So a program that overwrites the rest goes wrong from its second sample on."""
    program = program_of(
        load(region=Region.INPUTS, rows=2, stride=4, lasting=1), store(row_bytes=8, after_load=1)
    )
    program = replace(program, geometry=replace(program.geometry, resident=1))
    first, second = SURROUNDINGS.inputs[0].reshape(2, -1)
    outputs = MODEL.run(program, SURROUNDINGS.inputs)["outputs"].reshape(2, -1)
    np.testing.assert_equal(outputs[:, :8], [first[:8], [*second[:4], *first[4:8]]])


def test_the_listing_counts_every_turn_of_a_loop():
    turns = [replace(load(4 * turn), turn=turn) for turn in range(9)]
    text = MODEL.listing(program_of(*rolled([*turns, load(40)], SURROUNDINGS.geometry)))
    assert re.findall(r"(\S+)  (loop|load)", text)[::2] == [("-", "loop"), ("10", "load")]


@pytest.mark.parametrize("at", [0, -32])
def test_a_word_that_is_no_instruction_is_found(at):
    program = program_of(load())
    code = bytearray(program.code)
    code[at // 2 % (len(code) // 2)] = 0
    with pytest.raises(IllegalProgramError, match="the program has an unknown opcode"):
        MODEL.run(replace(program, code=bytes(code)), SURROUNDINGS.inputs)


def test_a_trace_has_signed_numbers_from_the_low_end_and_unknown_bits():
    np.testing.assert_equal(trace.numbers(["7f80", "x1ff"], 8), [-128, 127, -1, trace.UNKNOWN])
