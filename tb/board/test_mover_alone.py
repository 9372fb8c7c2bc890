"""The stream mover alone, cancelled or reset in every cycle of a job."""

import random

import cocotb
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiBus, AxiRam

from goldgate.engines.registers.board_registers import CONTROL, FRAMES, STATUS
from goldgate.verify import receive, send, until
from tb.bench import stall, within
from tb.ports import begin, reset, tick

INPUTS, RESULTS, BEATS, FRAME_COUNT = 0x100, 0x800, 5, 3
TOTAL = BEATS * FRAME_COUNT
SETTINGS = (FRAME_COUNT, BEATS, INPUTS, 2 * TOTAL, RESULTS, 2 * TOTAL)


async def write(dut, address, value):
    await tick(dut, write_enable=1, write_address=address, write_data=value)
    dut.write_enable.value = 0


async def configure(dut, values=SETTINGS):
    for number, value in enumerate(values):
        await write(dut, FRAMES.address + 4 * number, value)


async def attach(dut):
    memory = AxiRam(AxiBus.from_prefix(dut, "m_axi"), dut.clk, dut.rst, size=2**12)
    stall(memory)
    await begin(dut, watch=False, write_enable=0, m_axis_tready=0, s_axis_tvalid=0)
    await configure(dut)
    return memory


def status(dut):
    return {name for name, value in STATUS.unpack(int(dut.mover_status.value)).items() if value}


async def record_lasts(dut, lasts):
    """A cancel withdraws or changes a waiting beat, which a protocol monitor would refuse."""
    while True:
        await tick(dut)
        if dut.m_axis_tvalid.value and dut.m_axis_tready.value:
            lasts.append(int(dut.m_axis_tlast.value))


async def whole_job(dut, memory, meanwhile=None):
    inputs, results = ([random.getrandbits(16) for _ in range(TOTAL)] for _ in range(2))
    memory.write_words(INPUTS, inputs)
    await write(dut, CONTROL.address, CONTROL.pack(start=1))
    if meanwhile:
        await meanwhile
    assert await receive(dut, "m_axis_t", TOTAL) == inputs
    beats = [{"data": word, "last": at % BEATS == BEATS - 1} for at, word in enumerate(results)]
    await send(dut, "s_axis_t", beats)
    await until(dut, lambda: "busy" not in status(dut), 100)
    assert not status(dut) and memory.read_words(RESULTS, TOTAL) == results


@within(20)
async def settings_are_locked_during_a_job_and_stray_results_are_dropped(dut):
    memory = await attach(dut)
    await whole_job(dut, memory, configure(dut, [1] * len(SETTINGS)))
    await send(dut, "s_axis_t", [{"data": 1, "last": at % 2} for at in range(9)], share=0)
    await tick(dut, write_address=CONTROL.address, write_data=CONTROL.pack(start=1))
    await ClockCycles(dut.clk, 3)
    assert not status(dut)
    await whole_job(dut, memory)


@within(150)
@cocotb.parametrize(how=["cancel", "reset"])
async def a_stop_in_any_cycle_leaves_nothing_behind(dut, how):
    memory = await attach(dut)
    lasts = [1]
    cocotb.start_soon(record_lasts(dut, lasts))
    for cycles in range(25):
        await write(dut, CONTROL.address, CONTROL.pack(start=1))
        for _ in range(cycles):
            await tick(dut, m_axis_tready=random.random() < 0.7, s_axis_tvalid=1, s_axis_tlast=0)
        dut.s_axis_tvalid.value = 0
        if how == "cancel":
            await write(dut, CONTROL.address, CONTROL.pack(cancel=1))
            dut.m_axis_tready.value = 1
            await until(dut, lambda: "busy" not in status(dut), 100)
            assert lasts[-1], "a frame was left open"
        else:
            await reset(dut)
            await tick(dut)
            assert not (status(dut) or dut.m_axis_tvalid.value)
            await configure(dut)
        dut.m_axis_tready.value = 0
        await whole_job(dut, memory)


def test_mover_alone(bench):
    bench("gg_stream_mover", {"INPUT_BYTES": 2, "RESULT_BYTES": 2})
