"""The GPIO's registers, at the AXI GPIO core's own offsets."""

import random

from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiLiteBus, AxiLiteMaster

from tb.bench import count, settings, stall, start, within

DATA, TRI, GIER, ISR, IER = 0x000, 0x004, 0x11C, 0x120, 0x128
ALL = (1 << 64) - 1


async def begin(dut):
    master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
    stall(master)
    dut.pins_in.value = 0
    await start(dut)
    return master


@within(100)
async def pins_follow_their_directions(dut):
    master, inputs, outputs = await begin(dut), settings()["INPUTS"], settings()["OUTPUTS"]
    registers = {DATA: bytearray(8), TRI: bytearray(b"\xff" * 8)}
    for _ in range(count(100)):
        dut.pins_in.value = pins = random.getrandbits(64)
        written, wanted = (int.from_bytes(registers[name], "little") for name in (DATA, TRI))
        is_input = ALL ^ outputs | inputs & wanted
        levels = pins & inputs & is_input | written & outputs & ~is_input
        for offset, expected in ((DATA, levels), (TRI, is_input)):
            low, high = await master.read_dword(offset), await master.read_dword(offset + 8)
            assert high << 32 | low == expected
        assert (dut.pins_out.value, dut.is_input.value) == (written & outputs, is_input)
        offset, channel, first = (
            random.choice([DATA, TRI]),
            random.randrange(2),
            random.randrange(4),
        )
        data = random.randbytes(random.randint(1, 4 - first))
        registers[offset][4 * channel + first : 4 * channel + first + len(data)] = data
        await master.write(offset + 8 * channel + first, data)
    assert await master.read_dword(0x10) == 0


@within(20)
async def a_changed_input_interrupts_only_when_enabled(dut):
    master = await begin(dut)

    async def state():
        await ClockCycles(dut.clk, 2)
        return await master.read_dword(ISR), int(dut.irq.value)

    dut.pins_in.value = ALL ^ settings()["INPUTS"]
    assert await state() == (0, 0)
    for channel in range(2):
        dut.pins_in.value = 1 << 32 * channel | 1
        assert await state() == (1 << channel, 0)
        for enabled, on, irq in ((1 << channel, 0, 0), (2 >> channel, 1, 0), (1 << channel, 1, 1)):
            await master.write_dword(IER, enabled)
            await master.write_dword(GIER, on << 31)
            assert await state() == (1 << channel, irq)
            for at in (IER + 1, GIER, ISR + 1):  # bytes that hold no field
                await master.write(at, b"\xff")
            assert await state() == (1 << channel, irq)
            assert [await master.read_dword(at) for at in (IER, GIER)] == [enabled, on << 31]
        for expected in ((0, 0), (1 << channel, 1), (0, 0)):
            await master.write_dword(ISR, 1 << channel)
            assert await state() == expected


def test_gpio(bench):
    bench("gg_axil_gpio", {"INPUTS": 0xFF00_FFFF_0FFF_00FF, "OUTPUTS": 0xFFFF_FF00_00FF_FFF0})
