"""Two ends over a modelled cable: rate, faults, drift and resets."""

import random

import cocotb

from tb.bench import count
from tb.link.pair import Pair


@cocotb.test()
async def long_messages_carry_93_percent_of_the_line_rate(dut):
    pair = Pair(dut)
    assert await pair.payload_share(count(20_000, icarus=1500)) >= 0.93
    assert pair["retransmits"] == pair["frame_errors"] == pair["block_errors"] == [0, 0]


@cocotb.test()
async def keeps_moving_at_one_error_in_a_thousand_bits(dut):
    assert await Pair(dut).payload_share(count(10_000), error_rate=1e-3) > 0.02


@cocotb.test()
@cocotb.parametrize(ppm=[-200, 200])
async def drifting_clocks_cost_no_frame(dut, ppm):
    pair = Pair(dut, ppm)
    await pair.start()
    await pair.run(count(70_000, icarus=500))
    await pair.drain()
    assert pair["retransmits"] == pair["frame_errors"] == [0, 0]


@cocotb.test()
async def a_soak_under_faults_loses_repeats_and_reorders_nothing(dut):
    frames = count(50_000, icarus=1000, nightly=1_000_000)
    totals = await Pair(dut, ppm=200).soak(frames, random.getrandbits(31))
    assert totals["retransmits"] > 0


@cocotb.test()
async def a_pulled_cable_times_out_and_then_loses_nothing(dut):
    pair = Pair(dut)
    await pair.start(ends=10)
    await pair.run(100)
    pair.cables.set_faults(pulled=1)
    await pair.until(lambda: dut.timeout.value == 0b11)
    pair.cables.set_faults()
    await pair.drain()
    assert dut.timeout.value == 0 and min(pair["retransmits"]) > 0


@cocotb.test()
async def ends_leave_reset_in_any_order(dut):
    pair = Pair(dut)
    await pair.start(ends=30)
    for _ in range(count(20)):
        dut.rst.value, dut.sending.value = 0b11, 1
        await pair.run(20)
        dut.rst.value = random.choice([0b01, 0b10])
        await pair.run(random.choice([1, 10, 100, 700]) + random.randrange(50))
        dut.rst.value = 0
        await pair.until(lambda: min(pair["received"]) > 100)
        await pair.drain()
        assert pair["restarts"] == [0, 0]


@cocotb.test()
async def the_reset_of_one_end_restarts_the_other_once(dut):
    pair = Pair(dut)
    await pair.start(ends=30)
    for _ in range(count(20)):
        end = random.randrange(2)
        dut.sending.value = 1
        await pair.run(random.randrange(100, 400))
        before = pair["restarts"][1 - end]
        dut.rst.value = 1 << end
        await pair.run(random.choice([1, 5, 300]))
        dut.rst.value = 0
        await pair.until(lambda end=end: pair["received"][end] > 100)
        await pair.drain()
        assert pair["restarts"][1 - end] == before + 1 and pair["restarts"][end] == 0


def test_link_pair(bench):
    bench("link_pair_bench")
