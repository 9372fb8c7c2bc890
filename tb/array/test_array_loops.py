"""Loops and indexed loads, on a gather that is written out step by step and then rolled."""

from dataclasses import replace

import numpy as np
import pytest

from goldgate.engines.array.assembly.assembler import assemble
from goldgate.engines.array.assembly.hazards import add_waits
from goldgate.engines.array.assembly.loops import longest_body, rolled
from goldgate.engines.array.engine import ENGINE, geometry_of
from goldgate.engines.array.instructions import transfers
from goldgate.engines.array.program import Place, Program
from goldgate.engines.array.timing import predict
from goldgate.engines.array.views import Footprint
from goldgate.engines.instruction_model import IllegalProgramError
from goldgate.engines.registers.array_isa import Opcode, Region
from goldgate.sim.session import Session
from tb.array.cases import BUILDS
from tb.bench import SEED, SIM, count, rng

CONFIG = BUILDS["4x4"]
GEOMETRY = geometry_of(CONFIG)
ROWS, ROW_BYTES, BUFFER = 300, 6, 512
TABLE = np.random.default_rng(0).integers(-128, 128, (ROWS, ROW_BYTES), np.int8)


def run_of(address, size):
    return Footprint(address, (1, 1, size), (0, 0, 1))


def copy(opcode, region, offset, local, size):
    (instruction,) = transfers(opcode, "gather", region, run_of(offset, size), local, 1)
    return instruction


def gather(turns, before=0, idle=0, geometry=GEOMETRY):
    """Each turn brings a row and stores it. Needless loads come `before` the loop and in it."""
    instructions = [copy(Opcode.LOAD, Region.INPUTS, 0, 0, 4 * turns) for _ in range(1 + before)]
    for turn in range(turns):
        load = copy(Opcode.LOAD, Region.WORK, 0, BUFFER, ROW_BYTES)
        load.fields |= {"indexed": 1, "index_address": 4 * turn, "rows": ROWS, "stride": ROW_BYTES}
        load.reads = [run_of(4 * turn, 4)]
        step = [load, copy(Opcode.STORE, Region.OUTPUTS, turn * ROW_BYTES, BUFFER, ROW_BYTES)]
        for each in step + [
            copy(Opcode.LOAD, Region.WORK, 0, 2 * BUFFER - 1, 1) for _ in range(idle)
        ]:
            each.turn = turn
            instructions.append(each)
    sizes = {Region.WORK: TABLE.size, Region.INPUTS: 4 * turns, Region.OUTPUTS: turns * ROW_BYTES}
    add_waits(instructions, sizes, geometry)
    return rolled(instructions, geometry)


def program_of(instructions, turns, geometry=GEOMETRY):
    return Program(
        geometry,
        code=assemble(instructions),
        constants=((0, TABLE.tobytes()),),
        work_bytes=TABLE.size,
        inputs=(Place("indices", (1, 1, turns), 0, 4),),
        input_bytes=4 * turns,
        outputs=(Place("rows", (1, turns, ROW_BYTES), 0),),
        output_bytes=turns * ROW_BYTES,
        layers=("gather",),
        cycles=predict(instructions, ["gather"], geometry).latency,
    )


def test_a_program_does_not_grow_with_its_turns():
    short, long = (assemble(gather(turns)) for turns in (10, 100))
    assert len(short) == len(long)


@pytest.mark.parametrize(("extra", "loops"), [(0, 1), (1, 0)])
def test_a_body_that_the_ring_cannot_hold_stays_unrolled(extra, loops):
    instructions = gather(6, idle=longest_body(GEOMETRY) - 4 + extra)
    assert sum(each.opcode == Opcode.LOOP for each in instructions) == loops


@pytest.mark.parametrize("build", ["4x4", "8x4-ecp5"])
def test_loops_run_wherever_they_are_in_the_program_memory(build):
    """In the part that is kept, across its end, and around the ring with the longest body."""
    geometry = geometry_of(BUILDS[build])
    generator, longest = rng(), longest_body(geometry) - 4
    kept = geometry.program_depth - geometry.ring_words
    cases = [(100, 0, 0), (9, kept - 10, 0)]
    cases += [(5, before, longest) for before in (kept + 8, kept + 33, 3)]
    with Session(ENGINE.design(BUILDS[build]), SIM, seed=SEED) as bus:
        for turns, before, idle in cases[-count(5, icarus=1, nightly=5) :]:
            indices = generator.integers(0, ROWS, (3, 1, 1, turns), np.int32)
            indices[0, 0, 0, :4] = ROWS - 1, ROWS, -1, 1 << 20
            expected = TABLE[np.minimum(indices.view(np.uint32), ROWS - 1)][:, 0]
            program = program_of(gather(turns, before, idle, geometry), turns, geometry)
            np.testing.assert_equal(
                ENGINE.instruction_model.run(program, [indices])["rows"], expected
            )
            driver = ENGINE.driver(bus, program)
            batch = driver.run([indices])
            np.testing.assert_equal(batch.outputs["rows"], expected)
            if turns == 100:  # transfers of a few bytes are where the estimate is least exact
                assert batch.layers["gather"]["cycles"] == pytest.approx(program.cycles, rel=0.1)
            driver.close()


def test_a_fault_inside_a_loop_names_its_step():
    instructions = gather(10)
    program = program_of(instructions, 10)
    instructions[-1].fields["offset"] += 3 * ROW_BYTES
    program = replace(program, code=assemble(instructions))
    with pytest.raises(IllegalProgramError, match=r"goes past .* in step \d of its loop"):
        ENGINE.instruction_model.run(program, [np.zeros((1, 1, 1, 10), np.int32)])
