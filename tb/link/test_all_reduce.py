"""The ring's sum and broadcast, over real links."""

import cocotb
import numpy as np
import pytest

from tb.bench import count, rng, settings
from tb.link.reducers import Reducers

LIMIT = 1 << 28


@cocotb.test()
async def thirteen_parameters_take_half_a_microsecond(dut):
    assert await Reducers(dut).slowest_exchange(13, count(200, icarus=5)) <= 50


@cocotb.test()
async def sums_saturate_only_at_the_end_whatever_the_timing(dut):
    ring, boards, generator = Reducers(dut), settings()["BOARDS"], rng()
    await ring.start()
    ring.cables.set_faults(error_rate=1e-4)
    for beats in (1, count(700), 3):
        values = generator.integers(-LIMIT, LIMIT, (boards, 4 * beats))
        corners = generator.choice([-LIMIT, LIMIT - 1, -1, 0, 1], values.shape)
        values = np.where(generator.random(values.shape) < 0.5, values, corners)
        results, _ = await ring.exchange(values, stalls=0.4)
        assert (results == np.clip(values.sum(axis=0), -LIMIT, LIMIT - 1)).all()
    assert ring.mismatches == 0


@cocotb.test()
async def any_board_broadcasts_all_32_bits(dut):
    ring, boards, generator = Reducers(dut), settings()["BOARDS"], rng()
    await ring.start()
    for root in range(boards):
        dut.broadcast.value, dut.root.value = 1, 1 << root
        values = generator.integers(-(2**31), 2**31, (boards, 40))
        results, _ = await ring.exchange(values, stalls=0.3)
        assert (results == values[root]).all()


@cocotb.test()
async def a_ring_works_without_any_one_cable(dut):
    ring, boards = Reducers(dut), settings()["BOARDS"]
    for cable in range(count(boards, nightly=boards)):
        ring.cables.set_faults(pulled=1 << cable)
        await ring.start(first=(cable + 1) % boards)
        values = rng().integers(-1000, 1000, (boards, 20))
        assert ((await ring.exchange(values))[0] == values.sum(axis=0)).all()


@cocotb.test()
async def a_message_of_another_length_is_reported(dut):
    ring = Reducers(dut)
    await ring.start()
    await ring.exchange(np.zeros((settings()["BOARDS"], 8)), early_end=0)
    assert ring.mismatches == 0b11


def test_two_boards(bench):
    bench("all_reduce_bench", {"BOARDS": 2}, tests="thirteen|sums")


@pytest.mark.parametrize("boards", [3, pytest.param(8, marks=pytest.mark.nightly)])
def test_ring_with_short_buffers(bench, boards):
    bench("all_reduce_bench", {"BOARDS": boards, "DEPTH": 8}, tests="sums|any_|another_length")
