"""The register port with a memory behind it, under an AXI-Lite master that stalls."""

import itertools
import random

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp

from goldgate.verify import HandshakeMonitor
from tb.bench import count, stall, start

SIZE = 64


async def serve(dut, memory, strobes):
    """A RAM whose output is right only in the cycle after a read."""
    while True:
        await RisingEdge(dut.clk)
        word = random.getrandbits(32)
        if dut.read_enable.value:
            address = int(dut.read_address.value)
            word = int.from_bytes(memory[address : address + 4], "little")
            strobes.append("read")
        dut.read_data.value = word
        if dut.write_enable.value:
            strobes.append("write")
            for lane, byte in enumerate(int(dut.write_data.value).to_bytes(4, "little")):
                if int(dut.write_strobes.value) >> lane & 1:
                    memory[int(dut.write_address.value) + lane] = byte


async def begin(dut, share):
    master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
    stall(master, share=share)
    await start(dut)
    memory, strobes = bytearray(SIZE), []
    cocotb.start_soon(serve(dut, memory, strobes))
    HandshakeMonitor(dut, "s_axil_r", ["data", "resp"])
    HandshakeMonitor(dut, "s_axil_b", ["resp"])
    return master, memory, strobes


@cocotb.test(timeout_time=50, timeout_unit="ms")
async def each_transaction_is_one_strobe(dut):
    master, memory, strobes = await begin(dut, 0.4)
    expected = bytearray(SIZE)

    async def use(base):
        words = 0
        for _ in range(count(60)):
            address, data = base + random.randrange(20), random.randbytes(random.randint(1, 12))
            assert (await master.write(address, data)).resp == AxiResp.OKAY
            expected[address : address + len(data)] = data
            answer = await master.read(address, len(data))
            assert (answer.data, answer.resp) == (data, AxiResp.OKAY)
            words += (address % 4 + len(data) + 3) // 4
        return words

    words = sum(await cocotb.triggers.gather(use(0), use(32)))
    assert memory == expected
    assert strobes.count("write") == strobes.count("read") == words


@cocotb.test(timeout_time=1, timeout_unit="ms")
@cocotb.parametrize(late=["aw", "w", "b"])
async def a_late_channel_delays_the_write(dut, late):
    master, memory, strobes = await begin(dut, 0)
    channel = getattr(master.write_if, f"{late}_channel")
    channel.set_pause_generator(itertools.chain([True] * 14, itertools.repeat(False)))
    write = cocotb.start_soon(master.write(8, b"12345678"))
    await ClockCycles(dut.clk, 12)
    assert len(strobes) == (late == "b")
    await write
    assert memory[8:16] == b"12345678"


def test_axil_register_port(bench):
    bench("gg_axil_register_port", {"ADDRESS_W": 6})
