"""A 4 x 4 crossbar under random traffic. The masters, slaves and scoreboard are in soak/."""

import random

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles, RisingEdge, with_timeout

from tb.bench import count, start
from tb.ports import reset

SCATTERED, STRAIGHT, CROWDED = range(3)
REQUESTERS = 8  # each master reads and writes


async def restart(dut, transactions, aim, len_mask=0, stalls=False):
    dut.seed.value = random.getrandbits(32)
    dut.quota.value = transactions // REQUESTERS
    dut.aim.value, dut.len_mask.value, dut.stalls.value = aim, len_mask, stalls
    await reset(dut)


async def run(dut, transactions, *traffic, **options):
    await restart(dut, transactions, *traffic, **options)
    await with_timeout(RisingEdge(dut.done), 10 * (20 * transactions + 5000), "ns")
    assert counters(dut.served).sum() + counters(dut.unmapped).sum() == transactions
    return counters(dut.finished_at)


async def begin(dut):
    dut.quota.value = dut.seed.value = dut.aim.value = dut.len_mask.value = dut.stalls.value = 0
    # A burst's shape is random bits, so that the crossbar must carry them all. The HDL checks every
    # cycle; Python, which is far slower, joins it for the first ones.
    random_shapes = dict.fromkeys(("s_axi", "m_axi"), ("4 KiB", "burst"))
    await start(dut, waived=random_shapes, cycles=count(1000, icarus=300))


def counters(signal):
    return np.frombuffer(signal.value.to_bytes(byteorder="little"), "<u4").astype(int)


@cocotb.test()
async def random_traffic_under_stalls_starves_nobody(dut):
    await begin(dut)
    transactions = count(100_000, icarus=800)
    finished = await run(dut, transactions, SCATTERED, 255, stalls=True)
    wait = counters(dut.longest_wait).max()
    dut._log.info(f"{transactions:,} in {finished.max():,} cycles; the longest took {wait:,}")
    assert counters(dut.unmapped).min() > 0 and counters(dut.overtakes).min() > 0
    # Two of the longest bursts, at the pace of a port that is nearly stuck.
    assert wait < 2 * 256 * 8


@cocotb.test()
async def a_reset_in_the_middle_leaves_nothing_behind(dut):
    await begin(dut)
    for _ in range(count(20, icarus=1)):
        await restart(dut, 8000, SCATTERED, 15, stalls=True)
        await ClockCycles(dut.clk, random.randint(5, 100))
        await run(dut, 80, SCATTERED, 15, stalls=True)


@cocotb.test()
async def paths_that_do_not_conflict_carry_a_beat_a_cycle(dut):
    await begin(dut)
    each = count(1000, icarus=60)
    finished = await run(dut, each * REQUESTERS, STRAIGHT)
    assert finished.max() <= each + 5
    finished = await run(dut, each * REQUESTERS, STRAIGHT, 7)
    # Master m aims at slave m + 1, whose count is of both directions.
    assert (finished[:4] + finished[4:] <= np.roll(counters(dut.beats), -1) + 10).all()


@cocotb.test()
async def masters_share_one_slave_equally_and_keep_it_busy(dut):
    await begin(dut)
    each = count(1000, icarus=30)
    finished = await run(dut, each * REQUESTERS, CROWDED)
    assert 4 * each <= finished.min() and finished.max() <= 4 * each + 5


def test_crossbar_soak(bench):
    bench("crossbar_soak")
