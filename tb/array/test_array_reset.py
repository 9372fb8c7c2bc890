"""The array's reset pin, pulled while each of its memory channels is moving, under stalls."""

from cocotb.triggers import ClockCycles, RisingEdge

from goldgate.engines.array.engine import ENGINE
from goldgate.engines.registers.array_registers import STATUS
from goldgate.sim.protocol_bus import ProtocolBus
from goldgate.sim.scoreboard import assert_matches
from tb.array.cases import BUILDS
from tb.array.test_array_soc import small_model
from tb.bench import count, rng, start, within

CONFIG = BUILDS["8x4-twin"]
CHANNELS = ("m1_axi_w", "m0_axi_r", "m1_axi_r")


async def beats_in_mid_burst(dut, channel, beats):
    valid, ready, last = (getattr(dut, channel + name) for name in ("valid", "ready", "last"))
    while beats:
        await RisingEdge(dut.clk)
        beats -= bool(valid.value and ready.value and not last.value)


@within(80)
async def a_reset_in_the_middle_of_a_burst_is_followed_by_a_right_run(dut):
    """The same driver goes on, though its program is no longer on chip."""
    bus, random = ProtocolBus(dut), rng()
    await start(dut)
    graph, program, codes = small_model(CONFIG)
    driver = await bus.drive(lambda: ENGINE.driver(bus, program))
    records = [bus.allocate(100 * size) for size in (program.input_bytes, program.output_bytes)]
    for channel in CHANNELS[: count(3, icarus=1)]:
        await bus.drive(driver.reset)  # so that the program is fetched too
        await bus.drive(lambda: driver.start(100, *records))
        await beats_in_mid_burst(dut, channel, int(random.integers(1, 6)))
        dut.rst.value = 1
        await ClockCycles(dut.clk, 2)
        dut.rst.value = 0
        await ClockCycles(dut.clk, 1)
        assert (await bus.registers.read(STATUS.address), dut.irq.value) == (0, 0)
        assert_matches(graph, codes, (await bus.drive(lambda: driver.run(codes))).outputs)


def test_a_reset_in_mid_transfer(bench):
    bench(ENGINE.design(CONFIG))
