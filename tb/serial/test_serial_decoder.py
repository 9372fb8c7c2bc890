"""The board's address map, and its own registers."""

import random

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteSlave

from goldgate.engines.registers import board_registers as shell
from goldgate.engines.registers import serial_registers as own
from goldgate.engines.registers.serial_registers import BOARD_BASE, MEMORY_BASE, SERIAL_BASE
from tb.bench import count, stall
from tb.ports import begin, bounded_test, drive, reset, tick
from tb.serial.accesses import access

PARAMETERS = {"BOARD_ID": 0xB0A2_D123, "ENGINE_ID": 0xE461_4E45, "MEMORY_ADDRESS_W": 23}
REFUSED = 0xFFC  # by the engine
INPUTS = "clock_unit_tick irq request write address write_data mover_beats mover_status"
INPUTS += " memory_initialized memory_done memory_word"


class Engine:
    def __init__(self):
        self.words = {}

    async def read(self, address, length):
        return self.words[address]

    async def write(self, address, data):
        if address == REFUSED:
            raise KeyError(address)
        self.words[address] = bytes(data)


async def attach(dut):
    engine = Engine()
    slave = AxiLiteSlave(AxiLiteBus.from_prefix(dut, "m_axil"), dut.clk, dut.rst, engine)
    stall(slave.write_if.aw_channel, slave.write_if.w_channel, slave.read_if.ar_channel)
    await begin(dut, **dict.fromkeys(INPUTS.split(), 0))
    return engine


@bounded_test
async def the_engine_gets_its_own_addresses(dut):
    engine = await attach(dut)
    for _ in range(count(40)):
        address, word = 4 * random.randrange(1023), random.getrandbits(32)
        assert await access(dut, address, word) == (False, [])
        assert engine.words[address] == word.to_bytes(4, "little")
        assert await access(dut, address) == (word, [])
    before = dict(engine.words)
    assert await access(dut, REFUSED, 1) == ("failed", [])
    assert await access(dut, address) == (word, [])
    assert await access(dut, REFUSED) == ("failed", [])
    assert await access(dut, address, word) == (False, [])
    assert await access(dut, BOARD_BASE + 0x20, 1) == (False, ["mover_write"])
    assert await access(dut, SERIAL_BASE, 1) == (False, [])
    assert await access(dut, MEMORY_BASE + 2**23 - 4, 1) == (False, ["memory_request"])
    for address in (0x1000, BOARD_BASE + 64, SERIAL_BASE + 64, MEMORY_BASE + 2**23, 2**31):
        assert await access(dut, address, 1) == await access(dut, address) == ("failed", [])
    assert engine.words == before


@bounded_test
async def the_registers_read_as_their_maps_say(dut):
    await attach(dut)
    for _ in range(8):
        irq, ready, status, beats, word = (random.getrandbits(n) for n in (1, 1, 3, 32, 32))
        drive(dut, irq=irq, memory_initialized=ready, mover_status=status, mover_beats=beats)
        dut.memory_word.value = word
        memory = own.MEMORY.pack(address_bits=23, data_bits=16, initialized=ready)
        for address, expected in {
            BOARD_BASE + shell.IDENTITY.address: shell.IDENTITY.reset,
            BOARD_BASE + shell.ENGINE_IRQ.address: irq,
            BOARD_BASE + shell.BEATS.address: beats,
            BOARD_BASE + shell.STATUS.address: status,
            BOARD_BASE + 60: 0,
            SERIAL_BASE + own.IDENTITY.address: own.IDENTITY.reset,
            SERIAL_BASE + own.BOARD_ID.address: PARAMETERS["BOARD_ID"],
            SERIAL_BASE + own.ENGINE_ID.address: PARAMETERS["ENGINE_ID"],
            SERIAL_BASE + own.MEMORY.address: memory,
            SERIAL_BASE + 60: 0,
        }.items():
            assert await access(dut, address) == (expected, [])
        assert await access(dut, MEMORY_BASE) == (word, ["memory_request"])


@bounded_test
async def counts_its_cycles_and_measures_its_clock(dut):
    await attach(dut)
    for period in (37, 1000):
        await reset(dut)
        await ClockCycles(dut.clk, 100)
        assert await access(dut, SERIAL_BASE + own.CYCLES.address) == (102, [])
        for expected in (0, period):
            await tick(dut, clock_unit_tick=1)
            dut.clock_unit_tick.value = 0
            reading = cocotb.start_soon(access(dut, SERIAL_BASE + own.CLOCK.address))
            await ClockCycles(dut.clk, period - 1)
            assert await reading == (expected, [])


@bounded_test
async def a_reset_drops_a_request(dut):
    await attach(dut)
    for address, write in ((0, 0), (0, 1), (BOARD_BASE, 1), (MEMORY_BASE, 0)):
        await tick(dut, address=address, write=write)
        await reset(dut, request=1)
        dut.request.value = 0
        await RisingEdge(dut.clk)
        outputs = "done mover_write memory_request m_axil_awvalid m_axil_wvalid m_axil_arvalid"
        assert not any(dut[name].value for name in outputs.split())


def test_serial_decoder(bench):
    bench("gg_serial_decoder", PARAMETERS)
