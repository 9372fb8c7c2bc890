"""The read DMA against slices of a memory: data, bursts, rate, errors and abort."""

import random
from collections import deque
from itertools import cycle, product

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge
from cocotbext.axi import AxiRamRead, AxiReadBus, AxiStreamBus, AxiStreamSink

from goldgate.verify import HandshakeMonitor, until
from tb.axi import dma
from tb.axi.dma import Command, bounded_test
from tb.bench import count, settings, stall

LATENCY = 32


class Memory(AxiRamRead):
    async def _read(self, address, length):
        if address >= dma.BAD_PAGE:
            raise OSError("no memory here")
        return await super()._read(address, length)


class Reader:
    @classmethod
    async def start(cls, dut, share=0.3):
        self = cls()
        self.dut, self.contents = dut, random.randbytes(dma.MEMORY_BYTES)
        bus = AxiReadBus.from_prefix(dut, "m_axi")
        self.memory = Memory(bus, dut.clk, dut.rst, size=dma.MEMORY_BYTES)
        self.memory.write(0, self.contents)
        self.memory.ar_channel.queue_occupancy_limit = 64
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk, dut.rst)
        stall(self.memory, self.sink, share=share)
        await dma.begin(dut)
        self.requests = HandshakeMonitor(dut, "m_axi_ar", dma.BURST_FIELDS)
        self.stream = HandshakeMonitor(dut, "m_axis_t", ["data", "keep", "last"], excused=dut.abort)
        return self

    def beats(self, command):
        pieces = [
            self.contents[address : address + command.row_bytes][start : start + 8]
            for address in command.row_addresses
            for start in range(0, command.row_bytes, 8)
        ]
        return [
            (int.from_bytes(piece, "little"), 2 ** len(piece) - 1, index == len(pieces) - 1)
            for index, piece in enumerate(pieces)
        ]

    async def check(self, commands, share=0.0):
        self.requests.transfers.clear()
        self.stream.transfers.clear()
        await dma.issue(self.dut, commands, share)
        await dma.finish(self.dut)
        assert self.stream.transfers == [beat for c in commands for beat in self.beats(c)]
        dma.assert_bursts(self.requests, commands)
        assert not self.dut.error_bus.value


@bounded_test
async def reads_corners_and_every_alignment(dut):
    reader = await Reader.start(dut)
    await reader.check(dma.CORNERS + dma.EVERY_ALIGNMENT)
    if settings()["MAX_BURST"] == 16:
        assert [burst[:2] for burst in reader.requests.transfers[:2]] == [(0xFF8, 0), (0x1000, 6)]


@bounded_test
@cocotb.parametrize(share=[0, 0.5])
async def reads_random_commands(dut, share):
    reader = await Reader.start(dut, share)
    await reader.check([dma.random_command() for _ in range(count(60))], share)


@bounded_test
async def a_bus_error_is_sticky_and_the_stream_still_ends(dut):
    reader = await Reader.start(dut)
    await dma.issue(dut, [Command(dma.BAD_PAGE - 20, 40), Command(0, 8)])
    await dma.finish(dut)
    assert dut.error_bus.value
    assert [last for _, _, last in reader.stream.transfers] == [0, 0, 0, 0, 1, 1]
    await dma.abort(dut)
    await reader.check([dma.random_command()])


@bounded_test
async def abort_drains_the_bus_and_the_next_job_is_exact(dut):
    reader = await Reader.start(dut)
    responses = HandshakeMonitor(dut, "m_axi_r", ["last"])
    for trial in range(count(24, icarus=6)):
        await dma.issue(dut, [Command(random.randrange(16), 30, 2, 64), Command(3, 9000, 2**31, 0)])
        await ClockCycles(dut.clk, random.randrange(1, 30))
        await dma.abort(dut, held=trial % 2)
        assert sum(last for (last,) in responses.transfers) == len(reader.requests.cycles)
        await reader.check([dma.random_command()])


@bounded_test
async def an_abort_starts_no_further_burst(dut):
    reader = await Reader.start(dut, share=0)
    for cycles, row_bytes in product(range(1, 5), (8, 9000)):
        await dma.issue(dut, [Command(0, row_bytes, 30, 8)])
        await ClockCycles(dut.clk, cycles)
        aborted = cocotb.start_soon(dma.abort(dut))
        await RisingEdge(dut.clk)
        await FallingEdge(dut.clk)
        allowed = len(reader.requests.cycles) + int(dut.m_axi_arvalid.value)
        await aborted
        assert len(reader.requests.cycles) == allowed


@bounded_test
async def a_reset_of_one_cycle_forgets_everything(dut):
    reader = await Reader.start(dut)
    for _ in range(count(20, icarus=6)):
        await dma.issue(dut, [Command(dma.BAD_PAGE - 16, 40, 30, 0)])
        await dma.reset_after(
            dut, random.randrange(1, 25), dut.m_axi_arvalid, dut.m_axis_tvalid, dut.error_bus
        )
        await reader.check([Command(random.randrange(16), 20)])


@bounded_test
async def an_aligned_beat_does_not_wait_for_the_next_burst(dut):
    """The queue of open bursts is empty meanwhile, and still holds the rows that spilled."""
    reader = await Reader.start(dut, share=0)
    await reader.check([Command(7, 2, 20, 8)])
    reader.memory.ar_channel.set_pause_generator(cycle([True] * 30 + [False]))
    responses = HandshakeMonitor(dut, "m_axi_r", [])
    reader.stream.cycles.clear()
    await reader.check([Command(0, 403)])
    assert np.diff(reader.stream.cycles).tolist() == np.diff(responses.cycles).tolist()


@bounded_test
async def holds_three_beats_for_a_stalled_stream(dut):
    reader = await Reader.start(dut, share=0)
    reader.sink.pause, responses = True, HandshakeMonitor(dut, "m_axi_r", [])
    await dma.issue(dut, [Command(0, 16)])
    await ClockCycles(dut.clk, 20)
    await dma.issue(dut, [Command(0, 80)])
    await ClockCycles(dut.clk, 20)
    assert len(responses.cycles) == 3


async def slow_memory(dut):
    """Answers each burst LATENCY cycles after its request, at one beat a cycle."""
    beats, now = deque(), 0
    dut.m_axi_arready.value = dut.m_axis_tready.value = 1
    dut.m_axi_rdata.value = dut.m_axi_rresp.value = 0
    while True:
        due = bool(beats) and beats[0][0] <= now + 1
        dut.m_axi_rvalid.value = due
        dut.m_axi_rlast.value = due and beats[0][1]
        await RisingEdge(dut.clk)
        now += 1
        if due and dut.m_axi_rready.value:
            beats.popleft()
        if dut.m_axi_arvalid.value == 1:
            last = int(dut.m_axi_arlen.value)
            beats.extend((now + LATENCY, beat == last) for beat in range(last + 1))


@bounded_test
@cocotb.parametrize(
    commands=[
        [Command(0xF00, 4096)],
        [Command(0xF03, 4096)],
        [Command(0, 40, 30, 64)],
        [Command(3, 35, 10, 65)],
        [Command(64 * index, 48) for index in range(30)],
        [Command(0, 8, 4, 64), *[Command(8, 8)] * 4],
    ]
)
async def pays_the_latency_once(dut, commands):
    cocotb.start_soon(slow_memory(dut))
    await dma.begin(dut)
    taken, requests = HandshakeMonitor(dut, "cmd_", []), HandshakeMonitor(dut, "m_axi_ar", [])
    responses, stream = (
        HandshakeMonitor(dut, "m_axi_r", ["last"]),
        HandshakeMonitor(dut, "m_axis_t", []),
    )
    await dma.issue(dut, commands)
    await dma.finish(dut)
    assert responses.gapless
    assert requests.cycles[0] - taken.cycles[0] == 2
    assert stream.cycles[0] - responses.cycles[0] == 2
    assert stream.cycles[-1] - responses.cycles[-1] <= 2
    assert len(stream.cycles) == sum(command.stream_beats for command in commands)


@bounded_test
async def keeps_to_its_limit_of_open_bursts(dut):
    reader = await Reader.start(dut, share=0)
    reader.memory.r_channel.pause = True
    await dma.issue(dut, [Command(0, 8, 40, 8)])
    await until(dut, lambda: len(reader.requests.cycles) == settings()["MAX_OUTSTANDING"], 40)
    await ClockCycles(dut.clk, 20)
    assert len(reader.requests.cycles) == settings()["MAX_OUTSTANDING"]


@dma.at_both_sizes
def test_axi_dma_read(bench, parameters, tests):
    bench("gg_axi_dma_read", parameters, tests=tests)
