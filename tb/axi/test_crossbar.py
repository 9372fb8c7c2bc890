"""Both crossbars between cocotbext-axi's masters and memories, under the protocol checker."""

import random

import cocotb
import pytest
from cocotb.triggers import gather
from cocotbext import axi

from goldgate.tools.sources import Design
from tb.bench import count, settings, stall, start, within

MASTERS, WINDOW_BITS = 2, 13
BASES = [0x0000_2000, 0x0000_4000, 0xFFFF_E000]
WINDOW = 1 << WINDOW_BITS


def with_named_ports(crossbar):
    """The crossbar with its vectors split into s0_axi, s1_axi, m0_axi and so on."""
    sizes = {"MASTERS": MASTERS, "SLAVES": len(BASES)}
    sizes["ADDRESS_BITS"] = "24'h" + f"{WINDOW_BITS:02x}" * len(BASES)
    sizes["BASES"] = "96'h" + "".join(f"{base:08x}" for base in reversed(BASES))
    ports, joins, ties = ["input clk, rst"], [".clk, .rst"], ""
    if crossbar == "gg_axi_crossbar":  # cocotbext-axi's memory wants IDs, and so is given 0
        sizes |= {"ID_W": 4, "DATA_W": 32}
        for port in (f"m{index}_axi" for index in range(len(BASES))):
            ports += [f"output {port}_awid, {port}_arid", f"input {port}_bid, {port}_rid"]
            ties += f"assign {{{port}_awid, {port}_arid}} = '0;\n"
    for port in Design(crossbar, sizes).ports():
        side, _, signal = port.name.partition("_")
        if number := {"s": MASTERS, "m": len(BASES)}.get(side):
            names = ", ".join(f"{side}{index}_{signal}" for index in reversed(range(number)))
            ports.append(f"{port.direction} [{port.bits // number - 1}:0] {names}")
            joins.append(f".{port.name}({{{names}}})")
    values = ", ".join(f".{name}({value})" for name, value in sizes.items())
    text = (
        f"module named_ports ({', '.join(ports)});\n"
        f"{ties}{crossbar} #({values}) crossbar ({', '.join(joins)});\nendmodule\n"
    )
    return Design("named_ports", generated={"named_ports.sv": text})


async def begin(dut, share=0.3):
    kind, bus, master, memory = ("axi", axi.AxiBus, axi.AxiMaster, axi.AxiRam)
    if settings()["lite"]:
        kind, bus, master, memory = ("axil", axi.AxiLiteBus, axi.AxiLiteMaster, axi.AxiLiteRam)
    masters = [
        master(bus.from_prefix(dut, f"s{m}_{kind}"), dut.clk, dut.rst) for m in range(MASTERS)
    ]
    memories = [
        memory(bus.from_prefix(dut, f"m{s}_{kind}"), dut.clk, dut.rst, size=WINDOW)
        for s in range(len(BASES))
    ]
    stall(*masters, *memories, share=share)
    await start(dut)
    return masters, memories


@within(50)
async def each_write_lands_in_its_slave_and_reads_back(dut):
    masters, memories = await begin(dut)
    expected = [bytearray(WINDOW) for _ in BASES]

    async def work(master, region):
        for _ in range(count(8, icarus=2)):
            slave = random.randrange(len(BASES))
            data = random.randbytes(random.randint(1, 16 if settings()["lite"] else 40))
            offset = region * 1024 + random.choice([0, 1024 - len(data), random.randrange(900)])
            options = {} if settings()["lite"] else {"size": random.randrange(3)}
            expected[slave][offset : offset + len(data)] = data
            assert not (await master.write(BASES[slave] + offset, data, **options)).resp
            assert (await master.read(BASES[slave] + offset, len(data), **options)).data == data

    await gather(*(work(masters[region % MASTERS], region) for region in range(8)))
    assert [memory.read(0, WINDOW) for memory in memories] == expected


@within(10)
async def an_unmapped_address_gives_decerr_and_touches_nothing(dut):
    masters, memories = await begin(dut)

    async def work(master):
        for address in (BASES[0] - 12, BASES[1] + WINDOW, BASES[2] - 12, 0x8000_2000):
            assert (await master.write(address, b"\xff" * 12)).resp == axi.AxiResp.DECERR
            assert (await master.read(address, 12)).resp == axi.AxiResp.DECERR
        assert (await master.read(BASES[0], 4)).resp == axi.AxiResp.OKAY

    await gather(*map(work, masters))
    assert not any(any(memory.read(0, WINDOW)) for memory in memories)


@within(10)
async def a_stuck_slave_holds_up_only_the_id_that_waits_for_it(dut):
    (master, other), memories = await begin(dut, share=0)
    memories[0].read_if.r_channel.pause = True

    def read(slave, arid):
        options = {} if settings()["lite"] else {"arid": arid}
        return cocotb.start_soon(master.read(BASES[slave], 4, **options))

    stuck = read(0, 0)
    if not settings()["lite"]:
        await read(1, 1)
    behind = read(1, 0)
    await master.write(BASES[1], bytes(8))
    await other.read(BASES[1], 40)
    assert not stuck.done() and not behind.done()
    memories[0].read_if.r_channel.pause = False
    await behind
    assert stuck.done()


@pytest.mark.parametrize("crossbar", ["gg_axi_crossbar", "gg_axil_crossbar"])
def test_crossbar(bench, crossbar):
    bench(with_named_ports(crossbar), settings={"lite": crossbar == "gg_axil_crossbar"})
