"""The LSTM system under cocotbext-axi, with random stalls on every channel, and its errors."""

import random
from contextlib import closing
from dataclasses import replace

import cocotb
import pytest
from cocotb.triggers import ClockCycles

from goldgate.engines.bus import HardwareError
from goldgate.engines.lstm.engine import ENGINE
from goldgate.engines.registers import lstm_registers as registers
from goldgate.sim.protocol_bus import ProtocolBus
from goldgate.sim.scoreboard import assert_matches
from goldgate.synthesis import gate_level, synthesize
from tb.bench import NIGHTLY, SEED, SIM, count, settings, start, within
from tb.lstm.networks import Network, forecaster, random_network
from tb.ports import reset


def compiled(graph):
    parameters = {name: settings()[name] for name in ("BANKS", "WEIGHT_DEPTH")}
    return ENGINE.compile(graph, ENGINE.configure(overrides=parameters))


async def begin(dut):
    bus = ProtocolBus(dut)
    # The streams inside are watched too, and an error clears them.
    inside = ("s_axis_weights", "s_axis_samples", "m_axis_results")
    await start(dut, waived=dict.fromkeys(inside, "withdrawal"))
    return bus


async def run(bus, program, codes):
    def work():
        with closing(ENGINE.driver(bus, program)) as driver:
            return driver.run(codes)

    return await bus.drive(work)


async def check(bus, net, samples, graph=None):
    graph, codes = graph or net.graph(), net.samples(samples)
    assert_matches(graph, codes, (await run(bus, compiled(graph), codes)).outputs)


async def fails(bus, net, cause, spoil):
    """The driver reports `cause` for the spoiled program, and the next run is right."""
    with pytest.raises(HardwareError, match=cause):
        await run(bus, spoil(compiled(net.graph())), net.samples(5))
    bus.failing = range(0)
    await check(bus, net, 2)


@within(600)
async def runs_random_networks(dut):
    bus = await begin(dut)
    for seed in range(count(12, icarus=3)):
        net, graph = random_network([SEED, settings()["BANKS"], seed], largest=6)
        await check(bus, net, 1 + seed % 6, graph)


@cocotb.test()
async def runs_every_size(dut):
    bus = await begin(dut)
    sizes = [(1, 1), (5, random.randint(2, 20))]
    if SIM == "verilator":
        sizes += [(1, 1000), (33, random.randint(1, 9)), (128, 2)]
        sizes += [(5, 1000), (33, 1000), (128, 1000)] * NIGHTLY
    for units, steps in sizes:
        net = Network(random.getrandbits(32))
        net.lstm(net.input(steps, random.randint(1, 9)), units)
        await check(bus, net, 1 if steps == 1000 else 3)


@within(60)
async def waits_for_a_memory_that_takes_no_results(dut):
    bus, net = await begin(dut), Network(SEED)
    net.cells(net.lstm(net.input(6, 1), 8))
    writes = bus.models["m1_axi_aw"].w_channel
    writes.set_pause_generator(cycle % 700 < 600 for cycle in range(10**9))
    await check(bus, net, 4, net.graph(*(layer.output for layer in net.layers)))


@within(40)
@cocotb.parametrize(page=[0, 1, 2])
async def reports_a_bus_error(dut, page):
    """The model, the samples and the results take the first three pages."""
    bus = await begin(dut)
    first = bus.allocate(1)
    bus.release(first)
    bus.failing = range(first + 4096 * page + 8, first + 4096 * (page + 1))
    await fails(bus, forecaster(SEED, 3, 2), "bad response", lambda program: program)


@within(250)
async def reports_frames_of_the_wrong_length_and_illegal_commands(dut):
    bus, net = await begin(dut), Network(SEED)
    net.linear(net.lstm(net.input(2, 1), 2, initial="constant"), 5)

    def image(**changes):
        def spoil(program):
            fields = {name: change(program.images[0]) for name, change in changes.items()}
            return replace(program, images=(replace(program.images[0], **fields),))

        return spoil

    def job(sizes=(), job=(), **fields):
        def spoil(program):
            (old,) = program.passes
            tables = {"sizes": old.sizes | dict(sizes), "job": old.job | dict(job)}
            return replace(program, passes=(replace(old, **tables, **fields),))

        return spoil

    for spoil in (
        image(frame=lambda old: old.frame[:-8]),
        job(sizes={"outputs": 4}),
        job(sizes={"outputs": 9}),
        job(sizes={"state_bytes": 16}),
        job(sizes={"state_bytes": 32}),
    ):
        await fails(bus, net, "ended early or late", spoil)
    for spoil in (
        image(groups=lambda old: 0),
        job(steps=0),
        job(horizon=2),
        job(sizes={"inputs": 0}),
        job(job={"first_stage": 3}),
    ):
        await fails(bus, net, "illegal", spoil)


@within(250)
async def reports_a_window_or_a_model_that_it_cannot_hold(dut):
    bus, net = await begin(dut), Network(SEED)
    net.rollout(net.input(2, 64), [1], 2, "slide")

    def longer(program):
        (old,) = program.passes
        job = replace(old, steps=10, samples=replace(old.samples, stride=0))
        return replace(program, passes=(job,))

    def larger(program):
        (old,) = program.images
        frame = old.frame + bytes(128 * settings()["BANKS"] * settings()["WEIGHT_DEPTH"])
        return replace(program, images=(replace(old, frame=frame, cycles=len(frame)),))

    await fails(bus, net, "too large", longer)
    await fails(bus, net, "ended early or late", larger)


@within(250)
@cocotb.parametrize(how=["cancel", "reset"])
async def recovers_from_a_stop_in_the_middle(dut, how):
    bus, net = await begin(dut), Network(SEED)
    net.lstm(net.input(5, 3), 4)
    driver = await bus.drive(lambda: ENGINE.driver(bus, compiled(net.graph())))
    for _ in range(count(4, icarus=1)):
        await bus.drive(lambda: driver.run(net.samples(6)))
        pages = [bus.allocate(1) for _ in range(2)]  # where that job's registers still point
        await bus.registers.write(registers.CONTROL.address, registers.CONTROL.pack(run=1))
        await bus.registers.write(registers.STEPS.address, 99)
        assert await bus.registers.read(registers.STEPS.address) == 5
        await ClockCycles(dut.clk, random.randrange(60))
        if how == "cancel":
            await bus.registers.write(registers.CONTROL.address, registers.CONTROL.pack(cancel=1))
            await bus.drive(lambda: bus.wait_for_interrupt(200))
        else:
            await reset(dut)
            await ClockCycles(dut.clk, 1)
        status = await bus.registers.read(registers.STATUS.address)
        assert status == registers.STATUS.pack(done=how == "cancel")
        for page in pages:
            bus.release(page)
        codes = net.samples(5)
        batch = await bus.drive(lambda codes=codes: driver.run(codes))
        assert_matches(net.graph(), codes, batch.outputs)


@within(20)
async def registers_keep_each_byte_that_is_written(dut):
    bus = await begin(dut)
    first, size = registers.MODEL.address, registers.STAGE_STORAGE.at(7) + 4
    expected = bytearray(size - first)
    for _ in range(40):
        data = random.randbytes(random.randint(1, 6))
        offset = random.randrange(len(expected) - len(data) + 1)
        expected[offset : offset + len(data)] = data
        await bus.registers.master.write(first + offset, data)
    assert (await bus.registers.master.read(first, 256 - first)).data == expected.ljust(192, b"\0")


def test_default(bench):
    bench(ENGINE.design(ENGINE.configure()), tests="runs_")


def test_small(bench):
    design = ENGINE.design(ENGINE.configure("small", {"WEIGHT_DEPTH": 64}))
    bench(design, tests="random|waits|reports|recovers|registers")


@pytest.mark.nightly
@pytest.mark.parametrize("banks", [2, 4])
def test_other_widths(bench, banks):
    bench(ENGINE.design(ENGINE.configure(overrides={"BANKS": banks})), tests="random")


@pytest.mark.nightly
def test_netlist(bench):
    design = ENGINE.design(ENGINE.configure())
    result = synthesize(design)
    assert result.fits and result.meets_timing
    gates = gate_level(design, compacted=True)
    bench(gates, tests="netlist", settings=design.parameters, simulator="icarus")


@cocotb.test()
async def matches_as_a_netlist(dut):
    """Short, as gates are slow. Every multiplier and every mode takes part."""
    bus = ProtocolBus(dut, stall_share=0)
    await start(dut)
    for extremes in (False, True):
        net = Network(SEED, extremes)
        hidden = net.lstm(net.input(2, 8), 4, initial="input", hidden_bits=extremes)
        head = net.linear(net.linear(net.step(hidden), 4, "tanh"), 3, "relu")
        await check(bus, net, 2, net.graph(head, net.cells(hidden)))
    net = Network(SEED)
    net.rollout(net.input(3, 2), [3], 3, "rebase")
    await check(bus, net, 2)
