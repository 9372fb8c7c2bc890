"""The register port with a memory behind it, under an AXI-Lite master that stalls."""

import itertools
import random

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp

from goldgate.verify import HandshakeMonitor
from tb.bench import count, stall, start, within
from tb.player import chance, follow, handshake, together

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


@within(80)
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


@within(20)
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


def writes():
    quiet = {"s_axil_awready": 0, "s_axil_wready": 0, "write_enable": 0, "s_axil_bvalid": 0}
    while True:
        given = {"s_axil_awaddr": random.randrange(SIZE), "s_axil_wdata": 1, "s_axil_wstrb": 1}
        given |= {"s_axil_awvalid": 0, "s_axil_wvalid": 0}
        while not (given["s_axil_awvalid"] and given["s_axil_wvalid"]):
            given |= {valid: 1 for valid in ("s_axil_awvalid", "s_axil_wvalid") if chance(0.6)}
            yield dict(given), quiet
        yield given, quiet | {"s_axil_awready": 1, "s_axil_wready": 1, "write_enable": 1}
        given |= {"s_axil_awvalid": 0, "s_axil_wvalid": 0}
        yield from handshake("s_axil_bready", given, quiet | {"s_axil_bvalid": 1})


def reads():
    quiet = {"s_axil_arready": 0, "read_enable": 0, "s_axil_rvalid": 0}
    while True:
        while chance(0.4):
            yield {"s_axil_arvalid": 0}, quiet | {"s_axil_arready": 1}
        yield {"s_axil_arvalid": 1}, quiet | {"s_axil_arready": 1, "read_enable": 1}
        yield {"s_axil_arvalid": 0, "read_data": (word := random.getrandbits(32))}, quiet
        answer = quiet | {"s_axil_rvalid": 1, "s_axil_rdata": word}
        yield from handshake("s_axil_rready", {"s_axil_arvalid": 0}, answer)


@cocotb.test()
async def takes_three_cycles_each_way_and_one_of_reset(dut):
    noisy = "s_axil_araddr read_data s_axil_bready s_axil_rready"
    await follow(dut, lambda: together(writes(), reads()), noisy, cycles=600, life=8)


def test_axil_register_port(bench):
    bench("gg_axil_register_port", {"ADDRESS_W": 6})
