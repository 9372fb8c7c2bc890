"""The register bank: strobes, the lock, reset values, reserved bits and reads of every address."""

import random

import cocotb
import pytest
from cocotb.triggers import RisingEdge

from tb.bench import count, start

MAP_BYTES, SETTINGS = 32, (8, 12, 16)
RESET, RESERVED = {8: 0x1234_5678, 16: 0x0000_00A5}, {12: 0xFFFF_F000, 16: 0x00FF_0000}


def laid_out(words):
    return sum(word << 8 * address for address, word in words.items())


def any_address(dut):
    """One in the map, or the same with one higher bit set."""
    higher_bit = 1 << random.choice([5, len(dut.read_address) - 1])
    return random.randrange(0, MAP_BYTES, 4) | random.choice([0, higher_bit])


@cocotb.test()
async def stores_the_settings_and_reads_every_address(dut):
    dut.write_enable.value = dut.read_enable.value = 0
    await start(dut, watch=False)
    words, expected = {address: RESET.get(address, 0) for address in SETTINGS}, None
    for _ in range(count(2000, icarus=500)):
        others = {address: random.getrandbits(32) for address in range(0, MAP_BYTES, 4)}
        dut.others.value = laid_out(others)
        dut.locked.value = locked = random.random() < 0.2
        dut.write_enable.value = writes = random.random() < 0.7
        dut.write_address.value = written = any_address(dut)
        dut.write_data.value = word = random.getrandbits(32)
        dut.write_strobes.value = strobes = random.getrandbits(4)
        dut.read_enable.value = reads = random.random() < 0.7
        dut.read_address.value = read = any_address(dut)
        await RisingEdge(dut.clk)
        assert dut.settings.value == laid_out(words) >> 8 * SETTINGS[0]
        assert expected is None or dut.read_data.value == expected
        if reads:
            expected = (others | words).get(read, 0)
        if writes and not locked and written in words:
            mask = sum(0xFF << 8 * lane for lane in range(4) if strobes >> lane & 1)
            mask &= ~RESERVED.get(written, 0)
            words[written] = words[written] & ~mask | word & mask


@pytest.mark.parametrize("address_bits", [6, 32])
def test_register_bank(bench, address_bits):
    sizes = {"ADDRESS_W": address_bits, "MAP_W": 5}
    sizes |= {"FIRST_SETTING": SETTINGS[0], "LAST_SETTING": SETTINGS[-1]}
    masks = {"RESET": f"256'h{laid_out(RESET):x}", "RESERVED": f"256'h{laid_out(RESERVED):x}"}
    bench("gg_register_bank", sizes | masks)
