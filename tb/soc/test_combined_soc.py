"""The array and the LSTM engine behind one crossbar, each under its own unchanged driver."""

import random
from contextlib import closing

import cocotb
import pytest
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, FallingEdge, First, RisingEdge, Timer, gather

from goldgate.engines.array.engine import ENGINE as ARRAY
from goldgate.engines.bus import HardwareError
from goldgate.engines.lstm.engine import ENGINE as LSTM
from goldgate.sim.protocol_bus import ProtocolBus
from goldgate.sim.scoreboard import assert_matches
from goldgate.synthesis import gate_level, synthesize
from goldgate.tools.sources import Design
from goldgate.verify import until
from tb import networks
from tb.bench import SEED, SIM, count, start, within
from tb.lstm import networks as recurrent
from tb.ports import reset


class Share:
    """One engine's view of the system: its registers, its interrupt, and the common memory."""

    def __init__(self, bus, engine, base, irq):
        self.bus, self.engine, self.base, self.irq = bus, engine, base, irq
        self.allocate, self.release = bus.allocate, bus.release
        self.store, self.load = bus.store, bus.load
        self.waiting = False

    def read(self, address):
        return self.bus.read(self.base + address)

    def write(self, address, value):
        self.bus.write(self.base + address, value)

    @resume
    async def wait_for_interrupt(self, cycles):
        dut = self.bus.dut
        await RisingEdge(dut.clk)
        self.waiting = True
        if not self.irq.value:
            await First(RisingEdge(self.irq), FallingEdge(dut.rst), Timer(10 * int(cycles), "ns"))
        self.waiting = False
        await RisingEdge(dut.clk)
        if not self.irq.value:
            raise HardwareError("no interrupt")

    @bridge
    def check(self, graph, codes):
        """Gives the cycles of the run."""
        program = self.engine.compile(graph, self.engine.configure("small"))
        with closing(self.engine.driver(self, program)) as driver:
            batch = driver.run(codes)
        assert_matches(graph, codes, batch.outputs)
        return batch.cycles


async def begin(dut, stall_share=0.3):
    bus = ProtocolBus(dut, stall_share)
    await start(dut)
    return Share(bus, ARRAY, 0, dut.array_irq), Share(bus, LSTM, 0x1000, dut.lstm_irq)


def array_job(seed, samples):
    net = networks.Network(seed)
    graph = net.graph(net.conv(net.input((4, 5, 9)), 10, (1, 2)))
    return graph, networks.random_codes(graph, samples)


def lstm_job(seed, samples, steps=3, features=9):
    """It uses all three DMAs."""
    net = recurrent.Network(seed)
    net.lstm(net.input(steps, features), 9, initial="input")
    return net.graph(), net.samples(samples)


@within(150)
async def both_run_at_once_under_stalls(dut):
    array, lstm = await begin(dut)
    samples = count(6, icarus=1)
    await gather(array.check(*array_job(SEED, samples)), lstm.check(*lstm_job(SEED, 3 * samples)))
    with pytest.raises(HardwareError, match="DECERR"):
        await array.bus.registers.read(0x1100)


@within(150)
async def an_engine_that_stalls_its_ports_does_not_slow_the_other(dut):
    """The LSTM takes its samples and gives its results far more slowly than the bus could."""
    array, lstm = await begin(dut, stall_share=0)
    job = array_job(SEED, 2)
    alone = await array.check(*job)
    refusal = cocotb.start_soon(FallingEdge(dut.m1_axi_rready))
    slow = cocotb.start_soon(lstm.check(*lstm_job(SEED, 4, steps=8, features=40)))
    await RisingEdge(dut.m1_axi_awvalid)
    assert await array.check(*job) < 1.25 * alone
    assert not slow.done()
    await slow
    assert not refusal.done(), "the memory had to wait with read data"


@within(150)
async def a_reset_in_the_middle_of_a_transfer_is_followed_by_a_correct_run(dut):
    array, lstm = await begin(dut)

    async def cut_short(share, job):
        with pytest.raises(HardwareError, match="no interrupt"):
            await share.check(*job)

    for moving in (dut.m1_axi_wvalid, dut.m0_axi_rvalid)[: count(2, icarus=1)]:
        jobs = [cocotb.start_soon(cut_short(lstm, lstm_job(SEED, 200)))]
        await RisingEdge(dut.m1_axi_awvalid)
        jobs.append(cocotb.start_soon(cut_short(array, array_job(SEED, 50))))
        await until(dut, lambda: array.waiting, 1000)
        await ClockCycles(dut.clk, random.randrange(count(500)))
        await until(dut, lambda moving=moving: moving.value, 1000)
        await reset(dut)
        await gather(*jobs)
        await gather(array.check(*array_job(SEED, 1)), lstm.check(*lstm_job(SEED, 2)))


def test_combined_soc(bench):
    bench("gg_combined_soc", tests="at_once|reset" if SIM == "icarus" else "")


@pytest.mark.nightly
def test_it_fits_and_its_netlist_runs(bench):
    result = synthesize(Design("gg_combined_soc"))
    assert result.fits and result.meets_timing
    bench(
        gate_level(Design("gg_combined_soc"), compacted=True), tests="at_once", simulator="icarus"
    )
