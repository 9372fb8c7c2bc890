"""The UART at the UART Lite core's own offsets and bits, with cocotbext-uart on its pins."""

import logging
import random

import cocotb
import pytest
from cocotb.simtime import get_sim_time
from cocotb.triggers import FallingEdge, RisingEdge, Timer
from cocotbext.axi import AxiLiteBus, AxiLiteMaster
from cocotbext.uart import UartSink, UartSource

from tb.bench import settings, stall, start, within

RX, TX, STATUS, CONTROL = 0x0, 0x4, 0x8, 0xC
RX_VALID, RX_FULL, TX_EMPTY, TX_FULL, ENABLED, OVERRUN, FRAME_ERROR = (1 << n for n in range(7))
RESET_TX, RESET_RX = 1, 2


class Port:
    def __init__(self, dut):
        self.master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
        self.read, self.write = self.master.read_dword, self.master.write_dword
        self.baud = settings().get("BAUD", 115_200)
        self.source = UartSource(dut.rx, self.baud)
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)

    @classmethod
    async def begin(cls, dut, stalls=True):
        port = cls(dut)
        if stalls:
            stall(port.master)
        await start(dut)
        port.sink = UartSink(dut.tx, port.baud)
        return port

    def bits(self, count):
        return Timer(round(count * 1e9 / self.baud), "ns")

    async def hear(self, data, source=None):
        source = source or self.source
        source.write_nowait(data)
        await source.wait()

    async def drain(self):
        data = bytearray()
        while await self.read(STATUS) & RX_VALID:
            data.append(await self.read(RX))
        return data


@within(1000)
async def both_directions_at_once(dut):
    port, sent, heard = await Port.begin(dut, stalls=False), b"\x55\x00", b"\xff\xa3"
    assert await port.read(STATUS) == TX_EMPTY
    for character in sent:
        await port.write(TX, character)
    await port.hear(heard)
    assert (await port.drain(), port.sink.read_nowait()) == (heard, sent)


@within(1000)
async def each_fifo_holds_sixteen(dut):
    port, data = await Port.begin(dut), random.randbytes(18)
    port.source.write_nowait(data)
    for character in data:  # one goes straight to the line, and the last finds no room
        await port.write(TX, character)
    assert await port.read(STATUS) & (TX_FULL | TX_EMPTY) == TX_FULL
    await port.source.wait()
    await port.bits(5)
    assert port.sink.read_nowait() == data[:17]
    assert await port.read(STATUS) == RX_VALID | RX_FULL | TX_EMPTY | OVERRUN
    assert await port.read(STATUS) == RX_VALID | RX_FULL | TX_EMPTY
    assert (await port.drain(), await port.read(RX)) == (data[:16], 0)


@within(1000)
async def a_sender_may_be_three_percent_off(dut):
    port = await Port.begin(dut)
    for share in (0.97, 1.03):
        data = b"\x00\x80" + random.randbytes(2)
        await port.hear(data, UartSource(dut.rx, port.baud * share))
        assert await port.read(STATUS) == RX_VALID | TX_EMPTY
        assert await port.drain() == data


@within(1000)
async def a_glitch_is_ignored_and_a_break_is_an_error(dut):
    port = await Port.begin(dut)
    for low_bits, error in ((0.3, 0), (15, FRAME_ERROR)):
        for level, bits in ((0, low_bits), (1, 1)):
            dut.rx.value = level
            await port.bits(bits)
        await port.hear(b"k")
        assert await port.read(STATUS) == RX_VALID | TX_EMPTY | error
        assert (await port.drain(), await port.read(STATUS)) == (b"k", TX_EMPTY)


@within(1000)
async def control_empties_the_fifos_and_enables_the_interrupt(dut):
    port, pulses = await Port.begin(dut), []

    async def count_pulses():
        while True:
            pulses.append(await RisingEdge(dut.irq))

    cocotb.start_soon(count_pulses())
    await port.hear(b"a")
    for character in b"xyz":
        await port.write(TX, character)
    await port.write(CONTROL, RESET_TX)
    assert await port.read(STATUS) == RX_VALID | TX_EMPTY
    await port.write(CONTROL, RESET_RX | ENABLED)
    assert (await port.read(STATUS), len(pulses)) == (TX_EMPTY | ENABLED, 0)
    await port.hear(b"bc")
    assert len(pulses) == 1
    await port.write(TX, ord("!"))
    await port.bits(11)
    assert (len(pulses), port.sink.read_nowait(), await port.drain()) == (2, b"x!", b"bc")


@within(1000)
async def only_the_right_byte_of_the_right_register_acts(dut):
    port = await Port.begin(dut)
    await port.hear(b"a")
    await port.write(CONTROL, ENABLED)
    pulse = cocotb.start_soon(RisingEdge(dut.irq))
    await port.write(TX, ord("x"))
    await pulse  # it has left the FIFO for the line
    pulse = cocotb.start_soon(RisingEdge(dut.irq))
    await port.write(TX, ord("y"))
    await port.write(CONTROL, ENABLED)
    for register in (TX, CONTROL):
        await port.master.write(register + 1, b"\xff")
    assert [await port.read(at) for at in (TX, CONTROL, STATUS)] == [0, 0, RX_VALID | ENABLED]
    assert not pulse.done()
    await port.bits(32)
    assert port.sink.read_nowait() == b"xy"


@within(1000)
async def bits_have_their_exact_length_and_are_sampled_in_the_middle(dut):
    port = await Port.begin(dut)
    start_bit = cocotb.start_soon(FallingEdge(dut.tx))
    cocotb.start_soon(port.write(TX, 0))
    await start_bit
    began, bit_ns = get_sim_time("ns"), round(1e9 / port.baud)
    await RisingEdge(dut.tx)
    assert get_sim_time("ns") - began == 9 * bit_ns
    for low_ns, status in ((bit_ns // 2 - 10, 0), (bit_ns // 2 + 10, RX_VALID)):
        await FallingEdge(dut.clk)
        dut.rx.value = 0
        await Timer(low_ns, "ns")
        dut.rx.value = 1
        await port.bits(11)
        assert await port.read(STATUS) == TX_EMPTY | status


@pytest.mark.parametrize(
    ("parameters", "tests"),
    [({}, "both_directions"), ({"BAUD": 2_500_000}, "")],
    ids=["115200", "fast"],
)
def test_uart(bench, parameters, tests):
    bench("gg_axil_uart", parameters, tests=tests)
