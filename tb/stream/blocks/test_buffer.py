"""A buffer loses no beat of a source that learns of `room` late, and keeps up with every cycle."""

import random
from collections import deque

import pytest

from tb.bench import count, settings, start, within
from tb.player import chance
from tb.ports import drive, tick

MARGIN = 5


async def exchange(dut, cycles, ready_share):
    """The cycles from each beat's entry to its exit, and the most beats that were ever inside."""
    drive(dut, s_valid=0, s_data=0, m_ready=0)
    await start(dut)
    # With the register of `room` and that of the count, MARGIN beats can come too late.
    permits, inside, waits, most = deque([0] * (MARGIN - 2)), deque(), [], 0
    for cycle in range(cycles):
        valid, data = permits.popleft(), random.randrange(256)
        ready = chance(ready_share(cycle))
        await tick(dut, s_valid=valid, s_data=data, m_ready=ready)
        permits.append(int(dut.room.value))
        assert dut.s_ready.value == 1
        if valid:
            inside.append((data, cycle))
        if ready and dut.m_valid.value:
            data, entered = inside.popleft()
            assert dut.m_data.value == data
            waits.append(cycle - entered)
        most = max(most, len(inside))
    return waits, most


@within(100)
async def fills_up_and_loses_nothing(dut):
    depth = settings()["DEPTH"]
    cycles = 4 * depth * count(6, icarus=2)
    waits, most = await exchange(dut, cycles, lambda cycle: cycle // (2 * depth) % 2 * 0.9)
    assert most >= depth and len(waits) > cycles // 3


@within(100)
async def passes_a_beat_in_every_cycle(dut):
    latency = 4 if settings()["DEPTH"] > 64 else 2
    waits, _ = await exchange(dut, 40, lambda _: 1)
    assert waits == [latency] * (40 - latency - (MARGIN - 2))


@pytest.mark.parametrize("depth", [9, 70])
def test_buffer(bench, depth):
    bench("gg_stream_buffer", {"DEPTH": depth, "MARGIN": MARGIN})
