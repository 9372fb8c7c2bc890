"""The write DMA against a copy of the whole memory: data, bursts, rate, errors and abort."""

import random

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiRamWrite, AxiStreamBus, AxiStreamFrame, AxiStreamSource, AxiWriteBus

from goldgate.verify import HandshakeMonitor, send, until
from tb.axi import dma
from tb.axi.dma import Command, bounded_test
from tb.bench import count, settings, stall
from tb.ports import tick


class Memory(AxiRamWrite):
    async def _write(self, address, data):
        if address >= dma.BAD_PAGE:
            raise OSError("no memory here")
        await super()._write(address, data)


class Writer:
    @classmethod
    async def start(cls, dut, share=0.3):
        self = cls()
        self.dut, self.expected = dut, bytearray(random.randbytes(dma.MEMORY_BYTES))
        bus = AxiWriteBus.from_prefix(dut, "m_axi")
        self.memory = Memory(bus, dut.clk, dut.rst, size=dma.MEMORY_BYTES)
        self.memory.write(0, self.expected)
        self.memory.b_channel.queue_occupancy_limit = 64
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), dut.clk, dut.rst)
        stall(self.memory, self.source, share=share)
        await dma.begin(dut)
        self.taken = HandshakeMonitor(dut, "cmd_", [])
        self.requests = HandshakeMonitor(dut, "m_axi_aw", dma.BURST_FIELDS)
        self.beats = HandshakeMonitor(dut, "m_axi_w", ["data", "strb", "last"])
        self.responses = HandshakeMonitor(dut, "m_axi_b", [])
        return self

    @property
    def errors(self):
        kinds = ("bus", "early", "late")
        return {kind for kind in kinds if getattr(self.dut, f"error_{kind}").value}

    def send(self, command):
        """Queue random data for a command. The bytes past a row's end are kept or not at random."""
        data, keep = bytearray(), []
        for address in command.row_addresses:
            row, spare = random.randbytes(command.row_bytes), -command.row_bytes % 8
            self.expected[address : address + len(row)] = row
            data += row + random.randbytes(spare)
            keep += [1] * len(row) + [random.getrandbits(1)] * spare
        if data:
            self.source.send_nowait(AxiStreamFrame(data, tkeep=keep))

    async def check(self, commands, share=0.0, errors=frozenset()):
        self.requests.transfers.clear()
        for command in commands:
            self.send(command)
        await dma.issue(self.dut, commands, share)
        await dma.finish(self.dut)
        assert len(self.responses.cycles) == len(self.requests.cycles)
        assert self.memory.read(0, dma.MEMORY_BYTES) == self.expected
        dma.assert_bursts(self.requests, commands)
        assert self.errors == errors
        for data, strobes, _ in self.beats.transfers:
            lanes = data.to_bytes(8, "little")
            assert not any(byte for at, byte in enumerate(lanes) if not strobes >> at & 1)
        self.beats.transfers.clear()


@bounded_test
async def writes_corners_and_every_alignment(dut):
    writer = await Writer.start(dut)
    await writer.check(dma.CORNERS)
    await writer.check(dma.EVERY_ALIGNMENT)


@bounded_test
@cocotb.parametrize(share=[0, 0.5])
async def writes_random_commands(dut, share):
    writer = await Writer.start(dut, share)
    for _ in range(count(12)):
        await writer.check([dma.random_command() for _ in range(5)], share)


@bounded_test
@cocotb.parametrize(
    commands=[[Command(0xF03, 4096)], [Command(0, 32, 30, 64)], [Command(8, 48)] * 20]
)
async def writes_a_beat_every_cycle(dut, commands):
    writer = await Writer.start(dut, share=0)
    await writer.check(commands)
    assert writer.beats.gapless
    assert writer.requests.cycles[0] - writer.taken.cycles[0] == 2
    assert writer.beats.cycles[0] - writer.taken.cycles[0] == 4


@bounded_test
async def serves_a_memory_that_waits_for_both_valids(dut):
    writer = await Writer.start(dut, share=0)
    writer.memory.aw_channel.pause = writer.memory.w_channel.pause = True
    await ClockCycles(dut.clk, 2)
    job = cocotb.start_soon(writer.check([Command(0x20, 8)]))
    await until(dut, lambda: dut.m_axi_awvalid.value and dut.m_axi_wvalid.value, 20)
    writer.memory.aw_channel.pause = writer.memory.w_channel.pause = False
    await job


@bounded_test
async def waits_for_responses_at_its_limit_of_open_bursts(dut):
    writer = await Writer.start(dut, share=0)
    writer.memory.b_channel.pause = True
    job = cocotb.start_soon(writer.check([Command(0, 8, 20, 8)]))
    await ClockCycles(dut.clk, 60)
    assert len(writer.requests.cycles) == settings()["MAX_OUTSTANDING"]
    assert not dut.idle.value
    writer.memory.b_channel.pause = False
    await job


@bounded_test
@cocotb.parametrize(address=[0x100, 0x107], sent=[8, 24, 25, 26, 33, 64])
async def a_stream_of_the_wrong_length_is_flagged_and_the_next_is_right(dut, address, sent):
    writer = await Writer.start(dut)
    data = random.randbytes(sent)
    writer.source.send_nowait(data)
    writer.expected[address : address + min(sent, 26)] = data[:26]
    await dma.issue(dut, [Command(address, 26)])
    await dma.finish(dut)
    errors = {"early"} if sent < 26 else {"late"} if sent > 32 else set()
    await writer.check([Command(0x203, 25)], errors=errors)
    await dma.abort(dut)
    await writer.check([Command(0x303, 25)])


@bounded_test
async def a_stream_with_no_end_is_flagged_and_abort_recovers(dut):
    writer = await Writer.start(dut, share=0)
    await ClockCycles(dut.clk, 2)  # the idle source now leaves its signals alone
    dut.s_axis_tdata.value, dut.s_axis_tkeep.value, dut.s_axis_tvalid.value = 0, 0xFF, 1
    writer.expected[:25] = bytes(25)
    await dma.issue(dut, [Command(0, 25)])
    await dma.finish(dut)
    dut.s_axis_tvalid.value = 0
    assert writer.errors == {"late"}
    await dma.abort(dut)
    await writer.check([Command(0x40, 25)])


@bounded_test
async def what_has_no_valid_means_nothing(dut):
    """A late frame is dropped up to a real `tlast`, and the next command waits for that."""
    writer = await Writer.start(dut, share=0)
    await ClockCycles(dut.clk, 2)  # the idle models now leave their signals alone
    await tick(dut, m_axi_bresp=2)
    await tick(dut, m_axi_bresp=0)
    await dma.issue(dut, [Command(0, 8), Command(8, 8)])
    for word, last in ((1, 0), (2, 0), (3, 1), (4, 1)):
        await send(dut, "s_axis_t", [{"data": word, "keep": 0xFF, "last": last}], share=0)
        await tick(dut, s_axis_tlast=1)
    await dma.finish(dut)
    assert writer.memory.read_qwords(0, 2) == [1, 4] and writer.errors == {"late"}


@bounded_test
@cocotb.parametrize(sent=[0, 8])
async def an_abort_needs_no_stream_and_forgets_its_end(dut, sent):
    writer = await Writer.start(dut, share=0)
    if sent:
        writer.source.send_nowait(writer.expected[:sent])
    await dma.issue(dut, [Command(0, 4000)])
    await ClockCycles(dut.clk, 10)
    await dma.abort(dut)
    await writer.check([Command(0x40, 25)])


@bounded_test
async def a_bus_error_is_sticky(dut):
    writer = await Writer.start(dut)
    writer.source.send_nowait(bytes(16))
    await dma.issue(dut, [Command(dma.BAD_PAGE, 16)])
    await dma.finish(dut)
    await writer.check([Command(0, 9)], errors={"bus"})
    await dma.abort(dut)
    await writer.check([Command(0, 9)])


@bounded_test
async def abort_finishes_open_bursts_and_writes_nothing_false(dut):
    writer = await Writer.start(dut)
    for trial in range(count(24, icarus=6)):
        address, data = random.randrange(0x1000), random.randbytes(2000)
        writer.source.send_nowait(data)
        target = len(writer.beats.cycles) + (3 if trial < 2 else random.randrange(20))
        await dma.issue(dut, [Command(address, len(data)), Command(0x8000, 8, 2**31, 0)])
        while len(writer.beats.cycles) < target:
            await RisingEdge(dut.clk)
        await dma.abort(dut, held=trial % 2)
        writer.source.assert_reset()
        found = writer.memory.read(address, len(data))
        written = next(i for i, (a, b) in enumerate(zip(found, data, strict=True)) if a != b)
        writer.expected[address : address + written] = data[:written]
        await writer.check([dma.random_command()])


@bounded_test
async def a_reset_of_one_cycle_forgets_everything(dut):
    writer = await Writer.start(dut)
    outputs = dut.m_axi_awvalid, dut.m_axi_wvalid, dut.s_axis_tready
    for _ in range(count(30, icarus=6)):
        writer.source.send_nowait(bytes(random.choice([8, 24, 200])))  # too short, or too long
        await dma.issue(dut, [Command(dma.BAD_PAGE, 16), Command(dma.BAD_PAGE, 8, 30, 0)])
        await dma.reset_after(dut, random.randrange(1, 25), *outputs)
        assert not writer.errors
        writer.source.clear()
        writer.responses.cycles.clear()
        writer.requests.cycles.clear()
        await writer.check([Command(random.randrange(16), 20)])


@dma.at_both_sizes
def test_axi_dma_write(bench, parameters, tests):
    bench("gg_axi_dma_write", parameters, tests=tests)
