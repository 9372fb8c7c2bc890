"""Random programs on the RTL, compared with the interpreter after every instruction."""

from itertools import count as count_from
from pathlib import Path

import cocotb
import numpy as np
import pytest

from goldgate.engines.array.engine import ENGINE, geometry_of
from goldgate.engines.array.isa import trace
from goldgate.engines.array.isa.decode import decode
from goldgate.engines.array.isa.interpreter import interpret
from goldgate.engines.array.isa.listing import disassemble
from goldgate.engines.array.isa.lockstep import Lockstep, WrongEffectError
from goldgate.engines.bus import HardwareError
from goldgate.engines.registers.array_isa import HEADER, Opcode, VectorKind
from goldgate.sim.protocol_bus import ProtocolBus
from goldgate.sim.session import Session
from tb.array.cases import BUILDS
from tb.array.isa.cover_groups import Coverage
from tb.array.isa.random_programs import random_program
from tb.bench import NIGHTLY, SEED, SIM, count, settings, start

USUAL = ("default", "4x4", "8x16-int16", "8x4-twin", "8x4-ecp5")
MOST_PROGRAMS = 150  # in which the coverage must close


def run_program(bus, config, seed, effects):
    """Gives the cycles in which the RTL worked on each instruction of the second sample."""
    geometry = geometry_of(config)
    program, inputs = random_program(geometry, seed)
    driver, lockstep = ENGINE.driver(bus, program), Lockstep(effects, geometry)
    try:
        outputs, fault = driver.run(inputs).outputs, None
    except HardwareError as error:
        outputs, fault = None, error
    try:
        expected = interpret(program, inputs, lockstep)
    except WrongEffectError as error:
        wrong = error.instruction
        message = f"program {seed}: instruction {wrong.index} {error}\n{disassemble(wrong)}"
        raise fault or AssertionError(message) from (error if fault else None)
    if fault:
        raise fault
    np.testing.assert_equal(outputs, expected, f"program {seed}")
    driver.close()
    return lockstep.cycles


def run_until_covered(bus, build, folder, slow=False):
    """On Icarus there is time for one program. On a `slow` bus, coverage closes only at night."""
    config, least = BUILDS[build], count(6 if slow else 20, icarus=1, nightly=200)
    must_close = SIM != "icarus" and (NIGHTLY or not slow)
    coverage = Coverage(build, geometry_of(config))
    with (folder / trace.FILE).open() as file:
        effects = trace.Trace(file)
        for number in count_from(1):
            coverage.sample(run_program(bus, config, 10_000 * SEED + number, effects))
            if number >= least and not (must_close and coverage.holes):
                break
            assert number < max(least, MOST_PROGRAMS), "\n".join(["not reached:", *coverage.holes])
    print(
        f"{number} programs reached {coverage.bins - len(coverage.holes)} of {coverage.bins} bins"
    )


def on(usual, nightly):
    builds = [*usual, *(pytest.param(name, marks=pytest.mark.nightly) for name in nightly)]
    return pytest.mark.parametrize("build", builds)


@on(USUAL, [name for name in BUILDS if name not in USUAL])
def test_programs_match(build, tmp_path):
    options = {"seed": SEED, "directory": tmp_path, "plusargs": [trace.PLUSARG]}
    with Session(ENGINE.design(BUILDS[build]), SIM, **options) as bus:
        run_until_covered(bus, build, tmp_path)


@cocotb.test(timeout_time=200, timeout_unit="ms")
async def programs_match_under_stalls(dut):
    """Every channel stalls on its own, singly and for up to 40 cycles, so each latency varies."""
    bus = ProtocolBus(dut)
    await start(dut)
    await bus.drive(lambda: run_until_covered(bus, settings()["build"], Path(), slow=True))


@on(["8x4-twin"], ["default", "8x16-int16"])
def test_programs_match_under_stalls(bench, build):
    bench(ENGINE.design(BUILDS[build]), settings={"build": build}, plusargs=[trace.PLUSARG])


def test_every_field_and_kind_is_drawn():
    """An addition to array_isa.rdl needs its lines in random_programs.py and cover_groups.py."""
    drawn = [
        instruction
        for build in ("default", "8x4-twin")
        for seed in range(6)
        for instruction in decode(random_program(geometry_of(BUILDS[build]), seed)[0].code)
    ]
    assert {each.opcode for each in drawn} == set(Opcode)
    assert {each["kind"] for each in drawn if each.opcode == Opcode.VECTOR} == set(VectorKind)
    fields = [(each.opcode, *item) for each in drawn for item in each.fields.items()]
    unused = {(opcode, name) for opcode, name, _ in fields if opcode != Opcode.FINISH}
    unused -= {(opcode, name) for opcode, name, value in fields if value}
    unused -= {(Opcode.STEP, name) for name in HEADER.fields} | {(Opcode.LOOP, "mark")}
    assert unused == {(Opcode.LOAD, "words"), (Opcode.STORE, "words")}
