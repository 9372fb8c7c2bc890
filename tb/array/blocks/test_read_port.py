"""Fetches and loads share a stalling AXI port, and each beat goes to its owner."""

import random
from dataclasses import asdict

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge, gather
from cocotbext.axi import AxiReadBus, AxiSlaveRead, AxiStreamBus, AxiStreamSink, MemoryRegion

from goldgate.verify import send, until
from tb.array.blocks.surroundings import LOCAL_BITS
from tb.axi.dma import MEMORY_BYTES, Command, random_command
from tb.bench import count, stall, start
from tb.ports import bounded_test, drive, tick

MOST_OPEN = 5


class Port:
    """Memory ends at MEMORY_BYTES. Beyond it, reads get SLVERR."""

    def __init__(self, dut):
        self.dut, self.contents = dut, random.randbytes(MEMORY_BYTES)
        region = MemoryRegion(MEMORY_BYTES)
        region[:] = self.contents
        memory = AxiSlaveRead(AxiReadBus.from_prefix(dut, "m_axi"), dut.clk, dut.rst, region)
        memory.ar_channel.queue_occupancy_limit = 16
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk, dut.core_rst)
        stall(memory, self.sink)
        self.fetched, self.most_open = bytearray(), 0

    async def start(self):
        idle = {"fetch_valid": 0, "load_valid": 0, "load_stride": 0, "load_tag": 0}
        drive(self.dut, core_rst=1, dma_abort=1, **idle)
        await start(self.dut, waived={"m_axis": "withdrawal"})  # by an abort
        await tick(self.dut, core_rst=0, dma_abort=0)
        cocotb.start_soon(self._watch())
        return self

    async def _watch(self):
        dut, now_open = self.dut, 0
        while True:
            await RisingEdge(dut.clk)
            loads = bool(dut.load_valid.value and dut.load_ready.value)
            fetches = bool(dut.fetch_valid.value and dut.fetch_ready.value)
            assert not (fetches and dut.load_valid.value), "a fetch went ahead of a load"
            if dut.fetch_beat.value:
                self.fetched += int(dut.m_axis_tdata.value).to_bytes(8, "little")
            leaves = dut.fetch_beat.value or (dut.m_axis_tvalid.value and dut.m_axis_tready.value)
            now_open += loads + fetches - bool(leaves and dut.m_axis_tlast.value)
            now_open *= not dut.core_rst.value
            self.most_open = max(self.most_open, now_open)

    def _bytes(self, command):
        return b"".join(self.contents[at : at + command.row_bytes] for at in command.row_addresses)

    async def issue(self, loads, fetches):
        """Gives the tag of each load."""
        tags = [random.getrandbits(LOCAL_BITS) for _ in loads]
        tagged = [asdict(load) | {"tag": tag} for load, tag in zip(loads, tags, strict=True)]
        ranges = [{"address": each.address, "bytes": each.row_bytes} for each in fetches]
        await gather(send(self.dut, "load_", tagged, 0.9), send(self.dut, "fetch_", ranges))
        return tags

    async def check(self, commands):
        self.fetched.clear()
        self.sink.clear()
        loads = [random_command() for _ in range(commands)]
        fetches = [
            Command(random_command().address & ~15, 16 * random.randint(1, 8)) for _ in loads
        ]
        tags = await self.issue(loads, fetches)
        await ClockCycles(self.dut.clk, 2)
        await until(self.dut, lambda: self.dut.idle.value, 10_000)
        for load, tag in zip(loads, tags, strict=True):
            frame = self.sink.recv_nowait()
            assert (frame.tdata, frame.tuser) == (self._bytes(load), tag)
        assert self.sink.empty()
        assert self.fetched == b"".join(map(self._bytes, fetches))
        assert not self.dut.error_bus.value


@bounded_test
async def routes_each_beat_to_its_owner(dut):
    port = await Port(dut).start()
    await port.check(count(40, icarus=10))
    assert port.most_open == MOST_OPEN


@bounded_test
async def recovers_from_a_bad_response_with_commands_open(dut):
    port, bad, long = await Port(dut).start(), Command(MEMORY_BYTES, 16), Command(0, 128)
    for loads, fetches in (([bad], [long] * 3), ([long] * 3, [bad])):
        await port.issue(loads, fetches)
        await until(dut, lambda: dut.error_bus.value, 10_000)
        await port.issue([long], [long])
        await tick(dut, core_rst=1, dma_abort=1)
        await until(dut, lambda: dut.idle.value, 10_000)
        await tick(dut, core_rst=0, dma_abort=0)
        await port.check(3)


def test_read_port(bench):
    bench("gg_array_read_port", {"MAX_BURST": 4})
