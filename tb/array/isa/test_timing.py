"""The array's cycles on fixed programs, which no change to the compiler moves, and its watchdog."""

from dataclasses import replace

import pytest

from goldgate.engines.array.assembly.assembler import assemble
from goldgate.engines.array.assembly.loops import LOOP_WORDS
from goldgate.engines.array.driver import SPLIT
from goldgate.engines.array.engine import ENGINE, geometry_of
from goldgate.engines.array.geometry import WORD_BYTES
from goldgate.engines.array.instructions import Instruction
from goldgate.engines.registers.array_isa import Opcode
from goldgate.engines.registers.array_registers import WATCHDOG_CYCLES
from goldgate.sim.session import Session
from tb.array.cases import BUILDS
from tb.array.isa.random_programs import Generator
from tb.bench import SIM

pytestmark = [pytest.mark.nightly] * (SIM == "icarus")

# Of all the programs together: the cycles of both samples, the second sample's cycles by cause
# (compute, weights, activations, drain), and its cycles in every other layer.
CYCLES = {
    "default": [77822, 17149, 3278, 3894, 14153, 22908],
    "8x4-twin": [57248, 11951, 2029, 1450, 12884, 13099],
    "8x4-ecp5": [54680, 15046, 1672, 1899, 8342, 11859],
    "8x16-int16": [98264, 22912, 3230, 3066, 18849, 25377],
}


@pytest.mark.parametrize("build", CYCLES)
def test_random_programs_take_their_usual_cycles(build):
    """A needless wait gives right results, so only a count shows it.

    After a deliberate change to the RTL's timing or to the programs, copy the new counts in.
    """
    config, total, layers = BUILDS[build], 0, []
    with Session(ENGINE.design(config), SIM) as bus:
        for seed in range(8):
            generator = Generator(geometry_of(config), seed)
            program, inputs = generator.generate(60)
            marks = sum(
                each.mark for each in generator.instructions if each.opcode == Opcode.MATRIX
            )
            driver = ENGINE.driver(bus, replace(program, layers=tuple(map(str, range(marks + 1)))))
            batch = driver.run(inputs)
            driver.close()
            total, layers = total + batch.cycles, [*layers, *batch.layers.values()]
    by_cause = [sum(layer[cause] for layer in layers) for cause in SPLIT]
    counts = [total, *by_cause, sum(layer["cycles"] for layer in layers[::2])]
    assert counts == CYCLES[build], f"the counts are now {counts}"


LONG = WATCHDOG_CYCLES + 1000
ROWS = {"row_bytes": 8, "rows": LONG}
PASSES = {"one_tile": 1, "opens": 1, "results": 1, "segment_last": 1, "kernel_row_last": LONG // 2}
TURNS = {"turn_last": LONG // 2, "body_last": 1}
ONE_KIND_OF_WORK = {
    "steps": [Instruction(Opcode.MATRIX, "", PASSES, bytes(WORD_BYTES))],
    "writes": [Instruction(Opcode.LOAD, "", ROWS)],
    "reads": [Instruction(Opcode.STORE, "", ROWS)],
    "program words": [
        Instruction(Opcode.LOOP, "", TURNS, bytes((LOOP_WORDS - 1) * WORD_BYTES)),
        *[Instruction(Opcode.STEP, "", {})] * 2,
    ],
}


@pytest.mark.parametrize("work", ONE_KIND_OF_WORK)
def test_any_one_kind_of_work_keeps_the_watchdog_quiet(work):
    config = BUILDS["4x4"]
    empty = Generator(geometry_of(config), 0)
    program = replace(empty.program(), code=assemble(ONE_KIND_OF_WORK[work]), cycles=10 * LONG)
    with Session(ENGINE.design(config), SIM) as bus:
        assert ENGINE.driver(bus, program).run([empty.inputs[0][:1]]).cycles > LONG
