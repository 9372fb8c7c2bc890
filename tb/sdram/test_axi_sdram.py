"""The SDRAM controller behind its ports, against a chip model that checks every command."""

import random
from dataclasses import replace

import cocotb
import pytest
from cocotb.triggers import ClockCycles, RisingEdge, gather
from cocotbext.axi import AxiMasterRead, AxiMasterWrite, AxiReadBus, AxiResp, AxiWriteBus

from goldgate.sim.allocator import BASE
from goldgate.sim.host import current_cycle
from goldgate.sim.sdram import SDRAM_HDL, model_parameters
from goldgate.targets.sdram import M12L64322A, MT48LC16M16
from goldgate.tools.sources import overrides
from tb.bench import count, settings, stall, within
from tb.ports import begin, drive, reset

USED_BYTES = 1 << 16
ROW_BYTES = 1024
bounded_test = within(400)


class Ports:
    def __init__(self, dut, max_burst=16):
        self.dut = dut
        self.readers = [
            AxiMasterRead(bus, dut.clk, dut.rst, max_burst_len=max_burst)
            for bus in (AxiReadBus.from_prefix(dut, name) for name in ("a_axi", "b_axi"))
        ]
        bus = AxiWriteBus.from_prefix(dut, "b_axi")
        self.writer = AxiMasterWrite(bus, dut.clk, dut.rst, max_burst_len=max_burst)

    async def start(self, wait=True):
        await begin(self.dut, host_request=0, host_write=0, host_address=0, host_write_data=0)
        await ClockCycles(self.dut.clk, 2)
        if wait:
            await RisingEdge(self.dut.initialized)
        return self

    async def read(self, port, offset, size):
        answer = await self.readers[port].read(BASE + offset, size, arid=0)
        assert answer.resp == AxiResp.OKAY
        return answer.data

    async def write(self, offset, data):
        assert (await self.writer.write(BASE + offset, data, awid=0)).resp == AxiResp.OKAY

    async def host(self, offset, value=None):
        dut = self.dut
        drive(dut, host_write=value is not None, host_address=offset, host_write_data=value or 0)
        dut.host_request.value = 1
        await RisingEdge(dut.clk)
        dut.host_request.value = 0
        while not dut.host_done.value:
            await RisingEdge(dut.clk)
        return int(dut.host_read_data.value) if value is None else None


async def cycles_of(*transfers):
    began = current_cycle()
    await gather(*transfers)
    return current_cycle() - began


@bounded_test
async def a_request_during_the_power_up_waits_for_its_end(dut):
    ports = await Ports(dut).start(wait=False)
    await ports.host(ROW_BYTES + 4, 0x1234_5678)
    assert await ports.host(ROW_BYTES + 4) == 0x1234_5678
    assert dut.initialized.value


@bounded_test
async def every_port_at_once_sees_what_was_last_written(dut):
    ports = await Ports(dut).start()
    stall(*(reader.r_channel for reader in ports.readers), ports.writer.w_channel)
    stall(ports.writer.aw_channel, ports.writer.b_channel)

    async def patch_and_read(port, start):
        expected = bytearray(random.randbytes(400))
        await ports.write(start, expected)
        for _ in range(count(25, icarus=5)):
            at = random.randrange(len(expected))
            data = random.randbytes(random.choice([1, 3, 8, 20, 150]))[: len(expected) - at]
            await ports.write(start + at, data)
            expected[at : at + len(data)] = data
            first = random.randint(max(at - 100, 0), at)
            found = await ports.read(port, start + first, min(200, len(expected) - first))
            assert found == expected[first : first + 200]

    async def host_words():
        for _ in range(count(30, icarus=6)):
            at, words = 0x8000 + 8 * random.randrange(1024), [random.getrandbits(32) for _ in "ab"]
            for half in random.sample(range(2), 2):
                await ports.host(at + 4 * half, words[half])
            assert [await ports.host(at), await ports.host(at + 4)] == words
            both = await ports.read(0, at, 8)
            assert int.from_bytes(both, "little") == words[1] << 32 | words[0]

    # Across a row, and across a page into another row of the same bank.
    await gather(patch_and_read(0, ROW_BYTES - 203), patch_and_read(1, 8192 - 99), host_words())


@bounded_test
async def takes_the_longest_bursts_of_axi4(dut):
    ports, data = await Ports(dut, max_burst=256).start(), random.randbytes(256 * 8)
    await ports.write(ROW_BYTES + 8, data)
    assert await ports.read(0, ROW_BYTES + 8, len(data)) == data


@bounded_test
async def a_write_right_behind_a_read_of_its_row_waits_for_the_data_pins(dut):
    ports, data = await Ports(dut).start(), random.randbytes(64)
    await ports.write(ROW_BYTES - 64, data)
    for port in range(2):  # the read ends its row, so the turn passes with no pause
        written = random.randbytes(16)
        reading = cocotb.start_soon(ports.read(port, ROW_BYTES - 64, 64))
        await ClockCycles(dut.clk, 6)
        await ports.write(0, written)
        assert await reading == data and await ports.read(port, 0, 16) == written


@bounded_test
async def an_address_outside_gets_decerr_and_changes_nothing(dut):
    ports = await Ports(dut).start()
    await ports.write(0, b"original" * 4)
    for outside in (0, BASE + settings()["bytes"], BASE + 2**31):
        assert (await ports.writer.write(outside, bytes(32), awid=0)).resp == AxiResp.DECERR
        assert (await ports.readers[0].read(outside, 32, arid=0)).resp == AxiResp.DECERR
    assert await ports.read(1, 0, 32) == b"original" * 4


@bounded_test
async def a_stalled_master_delays_no_other(dut):
    ports = await Ports(dut).start()
    data = random.randbytes(512)
    await ports.write(0, data)
    ports.readers[0].r_channel.pause = ports.writer.w_channel.pause = True
    stalled = [cocotb.start_soon(each) for each in (ports.read(0, 0, 512), ports.write(512, data))]
    await ClockCycles(dut.clk, 200)
    assert await ports.read(1, 0, 512) == data
    assert await ports.host(0) == int.from_bytes(data[:4], "little")
    ports.writer.w_channel.pause, ports.writer.b_channel.pause = False, True
    await ClockCycles(dut.clk, 400)
    ports.readers[0].r_channel.pause = ports.writer.b_channel.pause = False
    assert (await gather(*stalled))[0] == data
    assert await ports.read(0, 512, 512) == data


@bounded_test
async def sequential_bursts_keep_the_data_pins_busy(dut):
    ports, size = await Ports(dut).start(), 4096
    best = size // settings()["word_bytes"]
    alone = await cycles_of(ports.read(0, 0, size))
    # The two streams are always in different rows of one bank.
    together = await cycles_of(ports.read(0, 0, size), ports.read(1, 4 * size, size))
    written = await cycles_of(ports.write(0, bytes(size)))
    shares = best / alone, 2 * best / together, best / written
    dut._log.info("busy: %s; one beat: %d cycles", shares, await cycles_of(ports.read(0, 0, 8)))
    assert min(shares) > settings()["busy"]


@bounded_test
async def no_port_waits_for_more_than_a_row_of_another(dut):
    ports = await Ports(dut).start()
    row_cycles = ROW_BYTES // settings()["word_bytes"]
    # These never reach the end of their row, so only their count can end the turn.
    greedy = [cocotb.start_soon(ports.read(0, 0, 128)) for _ in range(24)]
    await ClockCycles(dut.clk, 20)
    assert 0.8 * row_cycles < await cycles_of(ports.host(4096)) < row_cycles + 60
    await gather(*greedy)
    long = cocotb.start_soon(ports.read(0, ROW_BYTES * 3 // 4, 2 * ROW_BYTES))
    await ClockCycles(dut.clk, 20)
    assert await cycles_of(ports.host(4096)) < row_cycles // 4 + 60
    await long


@bounded_test
async def a_reset_of_one_cycle_ends_any_transfer(dut):
    ports = await Ports(dut).start()
    for _ in range(count(8, icarus=2)):
        ports.readers[0].init_read(BASE, 256, arid=0)
        ports.readers[1].init_read(BASE + 4096, 16, arid=0)
        ports.writer.init_write(BASE + 8193, bytes(40), awid=0)
        drive(dut, host_write=0, host_request=1)
        await RisingEdge(dut.clk)
        dut.host_request.value = 0
        await ClockCycles(dut.clk, random.randrange(1, 220))
        await reset(dut)
        await RisingEdge(dut.clk)
        while not dut.initialized.value:
            assert not (dut.host_done.value or dut.a_axi_rvalid.value or dut.b_axi_bvalid.value)
            await RisingEdge(dut.clk)
        data = random.randbytes(21)
        await ports.write(3, data)
        assert await ports.read(0, 3, 21) == data


FAST_GRADE = replace(MT48LC16M16, timing=replace(MT48LC16M16.timing, cas_latency=2))


@pytest.mark.parametrize(
    ("sdram", "mhz", "busy"),
    [(MT48LC16M16, 100, 0.95), (M12L64322A, 100, 0.95), (FAST_GRADE, 133, 0.94)],
    ids=["x16", "x32-no-masks", "x16-latency-2"],
)
def test_axi_sdram(bench, sdram, mhz, busy):
    controller = sdram.controller_parameters(mhz)
    constants = {name: controller[name] for name in ("DATA_W", "ROW_W", "COLUMN_W", "BYTE_MASKS")}
    constants |= {"REFRESH_CYCLES": int(mhz * 1e6 / sdram.refresh_hz), "USED_BYTES": USED_BYTES}
    wait_us = (controller["POWER_UP_TICKS"] - 1) * 20 // mhz
    chip = model_parameters(sdram, mhz) | {"POWER_UP_US": wait_us}
    lines = [f"localparam int {name} = {value:d};" for name, value in constants.items()]
    lines.append(f"`define SDRAM_CONTROLLER_PARAMETERS {overrides(controller)}")
    lines.append(f"`define SDRAM_CHIP_PARAMETERS {overrides(chip)}\n")
    bench.roots = (*bench.roots, SDRAM_HDL)
    bench(
        "sdram_bench",
        generated={"sdram_settings.svh": "\n".join(lines)},
        settings={"bytes": sdram.capacity_bytes, "word_bytes": sdram.word_bytes, "busy": busy},
    )
