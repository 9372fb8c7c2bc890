"""One lane against a bit-level peer on its transceiver port."""

import random

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge

from goldgate.verify import send, until
from tb.bench import count, start, within
from tb.link import line


class Lane:
    """The DUT with a driver and a monitor on the line, and its received frames."""

    def __init__(self, dut):
        self.dut, self.clk = dut, dut.tx_clk
        self.sent, self.received, self.errors = [], [], 0
        self.driver = line.LineDriver(dut, "rx", dut.rx_clk)

    async def start(self, loopback=False, rx_period_ps=6398):
        self.dut.s_valid.value, self.dut.loopback.value = 0, loopback
        if not loopback:
            Clock(self.dut.rx_clk, rx_period_ps, "ps").start(start_high=False)
        await start(self.dut, self.clk, period_ns=6.4)
        self.monitor = line.LineMonitor(self.dut, "tx", self.clk, self.sent.append)
        cocotb.start_soon(self._collect())
        return self

    async def up(self):
        await until(self.dut, lambda: self.dut.channel_up.value, 1000)

    async def send(self, frames):
        words = []
        for frame in frames:
            for at in range(0, len(frame) + 1, 8):
                part = frame[at : at + 8]
                data, octets = int.from_bytes(part), len(part)
                words.append({"data": data, "last": octets < 8, "octets": octets % 8})
        await send(self.dut, "s_", words)

    async def _collect(self):
        dut, frame = self.dut, b""
        while True:
            await RisingEdge(self.clk)
            self.errors += int(dut.block_error.value)
            if dut.m_valid.value:
                octets = int(dut.m_data.value).to_bytes(8)
                frame += octets[8 - int(dut.m_octets.value) :] if dut.m_last.value else octets
                if dut.m_last.value:
                    self.received.append(frame)
                    frame = b""


def some_frames(longer):
    """One of each length up to two blocks and an octet, and so many of any length."""
    return [random.randbytes(n) for n in [*range(18), *random.choices(range(200), k=longer)]]


@within(20)
@cocotb.parametrize(rx_period_ps=[6398, 6402])
async def carries_frames_of_every_length_both_ways(dut, rx_period_ps):
    lane = await Lane(dut).start(rx_period_ps=rx_period_ps)
    await lane.up()
    inward, outward = some_frames(count(20)), some_frames(count(20))
    for frame in inward:
        blocks = line.blocks_of(frame)
        blocks.insert(random.randrange(len(blocks)), random.choice([line.IDLE, line.COMPENSATION]))
        lane.driver.append(blocks)
    await lane.send(outward)
    await until(dut, lambda: (lane.received, lane.sent) == (inward, outward), 20_000)
    assert lane.errors == 0


@within(300)
async def locks_again_at_every_bit_offset(dut):
    lane = await Lane(dut).start()
    await lane.up()
    for bits in random.sample(range(1, 66), count(65, nightly=65)):
        lane.driver.slip(bits)
        await until(dut, lambda: not dut.lane_up.value, 200)
        await lane.up()
        await lane.driver.send(line.blocks_of(b"") + line.blocks_of(bytes([bits]) * 11))
        await ClockCycles(lane.clk, 12)
        assert lane.received[-1] == bytes([bits]) * 11


@within(20)
async def keeps_its_lock_through_15_bad_headers_and_counts_bad_blocks(dut):
    lane = await Lane(dut).start()
    await lane.up()
    unknown_type, long_separator = (line.CONTROL, 0x55 << 56), (line.CONTROL, 0x1E07 << 48)
    await lane.driver.send([(0, 0), (3, 0)] * 7 + [(0, 0), unknown_type, long_separator])
    for _ in range(140):
        await RisingEdge(lane.clk)
        assert dut.channel_up.value
    assert (lane.errors, lane.received) == (17, [])
    await lane.driver.send([(0, 0)] * 31)
    await until(dut, lambda: not dut.lane_up.value, 12)


@within(20)
async def the_header_decides_what_a_payload_means(dut):
    lane = await Lane(dut).start()
    await lane.up()
    controls = [line.NOT_READY[1], 0x1E03 << 48, 0xE1 << 56, 1 << 53]
    frames = [payload.to_bytes(8) * 20 for payload in controls]
    for frame in frames:
        await lane.driver.send(line.blocks_of(frame))
        assert dut.channel_up.value
    await lane.driver.send([(0, payload) for payload in controls] + [line.IDLE] * 12)
    assert (lane.received, lane.errors) == (frames, len(controls))


@within(40)
@cocotb.parametrize(block=[(line.DATA, 0), (line.CONTROL, 0x55 << 56)])
async def one_cycle_of_reset_takes_it_down(dut, block):
    lane = Lane(dut)
    lane.driver.filler = block
    await lane.start()
    await lane.up()
    dut.rst.value = 1
    await RisingEdge(lane.clk)
    dut.rst.value = 0
    await RisingEdge(lane.clk)
    assert not any(dut[name].value for name in ("lane_up", "channel_up", "m_valid", "block_error"))


@within(20)
async def is_up_only_while_both_ends_are_ready(dut):
    lane = Lane(dut)
    lane.driver.filler = (0, 0)
    await lane.start()
    cocotb.start_soon(lane.send([b"early"]))
    await ClockCycles(lane.clk, 300)
    assert not dut.lane_up.value and lane.monitor.idles[line.IDLE] == 0
    assert lane.monitor.idles[line.NOT_READY] > 50
    lane.driver.filler = line.NOT_READY
    await until(dut, lambda: dut.lane_up.value, 1000)
    await ClockCycles(lane.clk, 50)
    assert lane.monitor.idles[line.IDLE] > 40
    assert not dut.channel_up.value and not dut.s_ready.value and lane.sent == []
    lane.driver.filler = line.IDLE
    await lane.up()
    await lane.driver.send([line.NOT_READY] * 15 + [line.IDLE] * 12)
    assert dut.channel_up.value and lane.sent == [b"early"]
    await lane.driver.send([line.NOT_READY] * 16 + [line.IDLE] * 12)
    assert dut.lane_up.value and not dut.channel_up.value


@within(80)
async def loops_back_with_no_receive_clock_and_keeps_compensating(dut):
    lane = await Lane(dut).start(loopback=True)
    await lane.up()
    await ClockCycles(lane.clk, 5050)  # so that the frames meet the clock compensation
    before = lane.monitor.idles[line.COMPENSATION]
    frames = some_frames(count(20, nightly=20)) * 2  # which end before the next one
    await lane.send(frames)
    await ClockCycles(lane.clk, 100)
    assert (lane.received, lane.sent) == (frames, [])
    assert lane.monitor.idles[line.COMPENSATION] - before == 8
    assert lane.monitor.idles[line.IDLE] == 0


def test_lane(bench):
    bench("gg_link_lane")
