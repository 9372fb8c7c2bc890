"""The memory port alone: whole beats each way, one transfer for each start, and a clean stop."""

import random
from itertools import pairwise

import cocotb
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiBus, AxiRam

from goldgate.verify import HandshakeMonitor, receive, send, until
from tb.bench import stall, start
from tb.mlp.beats import as_bytes
from tb.ports import bounded_test, drive, tick

PROGRAM, RESULTS, BEATS = 0x1000, 0x3000, 21


async def attach(dut, stall_share=0.3):
    memory = AxiRam(AxiBus.from_prefix(dut, "m_axi"), dut.clk, dut.rst, size=2**16)
    stall(memory, share=stall_share)
    drive(dut, start=0, stop=0, m_axis_tready=0, s_axis_tvalid=0, s_axis_tlast=0)
    drive(dut, program_address=PROGRAM, result_address=RESULTS)
    drive(dut, program_bytes=16 * BEATS, result_bytes=16 * BEATS)
    await start(dut, waived={"m_axis": "withdrawal", "s_axis": "withdrawal"})  # by `stop`
    return memory


async def launch(dut):
    await tick(dut, start=1)
    await tick(dut, start=0)


async def stop(dut):
    await tick(dut, stop=1, s_axis_tvalid=0)
    await tick(dut)
    await until(dut, lambda: dut.idle.value, 500)
    await tick(dut, stop=0)
    await ClockCycles(dut.clk, 3)
    flags = (dut.finished, dut.m_axis_tvalid, dut.bus_error, dut.size_error)
    assert dut.idle.value and not any(flag.value for flag in flags)


def results_of(beats, last):
    return [{"data": beat, "last": at == last} for at, beat in enumerate(beats)]


async def whole_job(dut, memory):
    program, results = ([random.getrandbits(128) for _ in range(BEATS)] for _ in range(2))
    memory.write(PROGRAM, as_bytes(program))
    await launch(dut)
    assert await receive(dut, "m_axis_t", BEATS, share=0.7) == program
    await send(dut, "s_axis_t", results_of(results, BEATS - 1)[:-1])
    await tick(dut, s_axis_tlast=1)  # it means nothing without `s_axis_tvalid`
    await ClockCycles(dut.clk, 40)
    assert not (dut.finished.value or dut.idle.value or dut.m_axis_tvalid.value)
    await send(dut, "s_axis_t", results_of(results, BEATS - 1)[-1:])
    await until(dut, lambda: dut.finished.value, 200)
    assert memory.read(RESULTS, 16 * BEATS) == as_bytes(results)
    assert dut.idle.value and not dut.size_error.value
    await stop(dut)


@bounded_test
async def a_stop_at_any_point_leaves_nothing_for_the_next_job(dut):
    memory = await attach(dut)
    for cycles in (0, 1, 2, 3, 5, 8, 13, 20, 21, 22, 23):
        await whole_job(dut, memory)
        await tick(dut, start=1, s_axis_tlast=0, s_axis_tvalid=1, m_axis_tready=cycles % 2)
        for _ in range(cycles):
            await tick(dut, start=0)
        drive(dut, start=0, m_axis_tready=0)
        await stop(dut)
    await whole_job(dut, memory)


@bounded_test
@cocotb.parametrize(last=[BEATS - 2, None])
async def results_of_another_length_are_an_error(dut, last):
    await attach(dut)
    await launch(dut)
    await send(dut, "s_axis_t", results_of(range(BEATS - 1 if last else BEATS), last))
    await until(dut, lambda: dut.size_error.value, 100)
    await ClockCycles(dut.clk, 60)
    assert not dut.idle.value  # the program has not been taken
    await stop(dut)


@bounded_test
async def gives_a_beat_every_other_cycle_and_fetches_ahead(dut):
    await attach(dut, stall_share=0)
    monitor = HandshakeMonitor(dut, "m_axis_t")
    await launch(dut)
    await ClockCycles(dut.clk, 60)
    await receive(dut, "m_axis_t", BEATS, share=0)
    gaps = [later - earlier for earlier, later in pairwise(monitor.cycles[:9])]
    assert gaps == [1] + [2] * 7


def test_memory_port(bench):
    bench("gg_mlp_memory_port")
