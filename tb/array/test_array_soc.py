"""The array on cocotbext-axi with random stalls on every channel: layers, faults and resets."""

from dataclasses import replace

import numpy as np
import pytest
from cocotb.task import resume
from cocotb.triggers import ClockCycles

from goldgate.engines.array.engine import ENGINE
from goldgate.engines.bus import HardwareError
from goldgate.engines.registers import array_isa as isa
from goldgate.engines.registers import array_registers as registers
from goldgate.engines.registers.array_registers import CONTROL, STATUS, Fault
from goldgate.sim.protocol_bus import ProtocolBus
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from tb.array.cases import BUILDS, check, corner, random_layer
from tb.bench import SEED, SIM, count, rng, settings, start, within
from tb.networks import Network, random_codes


async def drive(dut, work):
    bus = ProtocolBus(dut)
    await start(dut)
    await bus.drive(lambda: work(bus, BUILDS[settings()["build"]]))


def small_model(config):
    net = Network(3, config.format)
    graph = net.graph(net.conv(net.input((4, 5, 6)), 7, (1, 2)))
    return graph, ENGINE.compile(graph, config), random_codes(graph, 2)


def status(bus):
    return STATUS.unpack(bus.read(STATUS.address))


def with_header(program, word, **fields):
    """The program with these fields of one word changed."""
    at = 16 * (word % (len(program.code) // 32))
    old = int.from_bytes(program.code[at : at + 16], "little")
    mask = sum(isa.HEADER.fields[name].mask for name in fields)
    new = (old & ~mask | isa.HEADER.pack(**fields)).to_bytes(16, "little")
    return replace(program, code=program.code[:at] + new + program.code[at + 16 :])


@within(200)
async def layers_match_under_stalls(dut):
    def work(bus, config):
        for seed in range(100 * SEED, 100 * SEED + count(7, icarus=2)):
            check(bus, config, random_layer(seed, config.format, largest=5), extremes=seed % 3 == 0)
        outputs = check(bus, config, corner("tables in turn", config.format), 1).outputs
        np.savez("outputs.npz", **outputs)

    await drive(dut, work)


@within(80)
async def faults_of_the_bus_end_in_a_status(dut):
    def work(bus, config):
        graph, program, codes = small_model(config)
        driver = ENGINE.driver(bus, program)
        inputs = bus.allocate(1)  # where the driver will put them, and its outputs after them
        bus.release(inputs)
        high_half = driver.code_address + len(program.code) // 2
        for address in (driver.code_address + 32, high_half + 32, inputs + 8, inputs + 4096 + 8):
            driver.reset()
            bus.failing = range(address, address + 8)
            with pytest.raises(HardwareError, match="bad response"):
                driver.run(codes)
        bus.failing = range(0)
        assert_matches(graph, codes, driver.run(codes).outputs)

    await drive(dut, work)


@within(80)
async def faults_of_the_program_end_in_a_status(dut):
    def work(bus, config):
        graph, program, codes = small_model(config)
        for damaged in (
            with_header(program, 0, opcode=0),
            with_header(program, 0, opcode=7),
            with_header(program, 0, opcode=isa.Opcode.FINISH),
            with_header(program, 0, words=1),
            with_header(program, -1, opcode=isa.Opcode.LOAD),
        ):
            with pytest.raises(HardwareError, match="illegal instruction"):
                ENGINE.driver(bus, damaged).run(codes)
        driver = ENGINE.driver(bus, program)
        driver.start(0, 0, 0)
        bus.wait_for_interrupt(10)
        assert status(bus) == {"busy": 0, "done": 0, "fault": Fault.SETUP}
        assert_matches(graph, codes, driver.run(codes).outputs)

    await drive(dut, work)


@within(200)
async def soft_reset_at_any_moment_is_followed_by_a_right_run(dut):
    random = rng()

    async def pause(cycles):
        await ClockCycles(dut.clk, cycles)

    def work(bus, config):
        graph, program, codes = small_model(config)
        driver = ENGINE.driver(bus, program)
        length = driver.run(codes).cycles
        records = [bus.allocate(100 * size) for size in (program.input_bytes, program.output_bytes)]
        for _ in range(count(5, icarus=1)):
            driver.start(100, *records)
            resume(pause)(int(random.integers(1, length)))
            assert status(bus)["busy"]
            driver.reset()
            assert status(bus) == {"busy": 0, "done": 0, "fault": Fault.NONE}
            assert_matches(graph, codes, driver.run(codes).outputs)

    await drive(dut, work)


@within(80)
async def a_batch_gives_one_interrupt_and_shields_its_registers(dut):
    def work(bus, config):
        _, program, _ = small_model(config)
        records = [bus.allocate(3 * size) for size in (program.input_bytes, program.output_bytes)]
        ENGINE.driver(bus, program).start(3, *records)
        bus.write(registers.SAMPLES.address, 1)
        bus.write(CONTROL.address, CONTROL.pack(start=1))
        bus.wait_for_interrupt(10 * program.cycles)
        assert bus.read(registers.SAMPLES_DONE.address) == bus.read(registers.SAMPLES.address) == 3
        assert status(bus) == {"busy": 0, "done": 1, "fault": Fault.NONE}
        bus.write(CONTROL.address, CONTROL.pack(acknowledge=1))
        with pytest.raises(HardwareError, match="interrupt did not come"):
            bus.wait_for_interrupt(10)

    await drive(dut, work)


@pytest.mark.parametrize("build", ["default", "8x4-twin"])
def test_layers_under_stalls_equal_a_throughput_run(bench, build):
    config = BUILDS[build]
    directory = bench(ENGINE.design(config), tests="layers_", settings={"build": build})
    with Session(ENGINE.design(config), SIM) as bus:
        outputs = check(bus, config, corner("tables in turn"), 1).outputs
    np.testing.assert_equal(dict(np.load(directory / "outputs.npz")), outputs)


@pytest.mark.parametrize("build", ["8x4-twin", pytest.param("8x4-ecp5", marks=pytest.mark.nightly)])
def test_faults_and_resets(bench, build):
    design = ENGINE.design(BUILDS[build])
    bench(design, tests="faults_|soft_reset|a_batch", settings={"build": build})


@pytest.mark.parametrize(
    "build", [pytest.param("4x4", marks=[pytest.mark.nightly] * (SIM == "icarus"))]
)
def test_a_wait_that_is_never_met_ends_in_a_status(build):
    config = BUILDS[build]
    graph, program, codes = small_model(config)
    with Session(ENGINE.design(config), SIM) as bus:
        with pytest.raises(HardwareError, match="nothing moved"):
            ENGINE.driver(bus, with_header(program, 0, after_store=1000)).run(codes)
        check(bus, config, graph)
