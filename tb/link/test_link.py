"""One end of the link, with cocotbext-axi on its streams and a bit-level peer on its line."""

import random

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource

from goldgate.verify import until
from tb.bench import count, stall, start, within
from tb.link import line
from tb.ports import tick

TIMEOUT_CYCLES = 600


def message(beats):
    return random.randbytes(line.BEAT_BYTES * beats)


class End:
    async def start(self, dut, stalls=0.3, loopback=False):
        self.dut = dut
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), dut.clk, dut.rst)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk, dut.rst)
        stall(self.source, self.sink, share=stalls)
        dut.loopback.value, dut.timeout_cycles.value, dut.rst.value = loopback, TIMEOUT_CYCLES, 1
        dut.flush.value = 0
        self.rx_clock = Clock(dut.rx_clk, 6402, "ps")
        self.rx_clock.start(start_high=False)
        Clock(dut.tx_clk, 6400, "ps").start(start_high=False)
        await start(dut)
        await ClockCycles(dut.clk, 4)
        self.peer = line.Peer(dut)
        await until(dut, lambda: dut.connected.value, TIMEOUT_CYCLES)
        await ClockCycles(dut.clk, 60)
        return self

    async def receive(self):
        return bytes((await self.sink.recv()).tdata)

    @property
    def counters(self):
        return [int(n.value) for n in (self.dut.frame_errors, self.dut.retransmits)]


@within(120)
async def carries_messages_both_ways(dut):
    end = await End().start(dut)
    assert dut.lane_up.value and dut.channel_up.value
    outward = [message(n) for n in (1, 32, 33, 200, *random.choices(range(1, 70), k=count(30)))]
    for data in outward:
        end.source.send_nowait(data)
    for _ in range(count(40)):
        parts = [message(random.randint(1, 32)) for _ in range(random.randint(1, 3))]
        for part in parts:
            await end.peer.driver.send(end.peer.frame(part, ends_message=part is parts[-1]))
        assert await end.receive() == b"".join(parts)
    await until(dut, lambda: end.peer.messages == outward, 10_000)
    assert max(len(frame.payload) for frame in end.peer.frames) <= 32 * line.BEAT_BYTES
    assert end.counters == [0, 0] and dut.block_errors.value == 0


@within(40)
async def counts_each_damaged_frame_and_delivers_only_its_repeat(dut):
    end = await End().start(dut)
    peer = end.peer
    for damaged in (1, 2):
        data, position = message(3), peer.position
        blocks = peer.frame(data)
        blocks[damaged] = (line.DATA, blocks[damaged][1] ^ 1 << random.randrange(64))
        await peer.driver.send(blocks + peer.frame(message(2)) + peer.frame(message(1)))
        await ClockCycles(dut.clk, 40)
        assert end.sink.empty() and end.counters == [damaged, 0]
        assert (peer.status.position, peer.status.round) == (position, damaged % 2)
        peer.position = position
        await peer.driver.send(peer.frame(data))
        assert await end.receive() == data
    await peer.driver.send([(0b11, 0)])
    await ClockCycles(dut.clk, 20)
    assert dut.block_errors.value == 1


@within(40)
async def an_endless_frame_does_not_overwrite_what_waits(dut):
    end = await End().start(dut, stalls=0)
    end.sink.pause = True
    waiting = message(32)
    await end.peer.driver.send(end.peer.frame(waiting))
    await end.peer.driver.send(line.blocks_of(message(300) + bytes(7)))
    end.sink.pause = False
    assert await end.receive() == waiting


@within(40)
async def keeps_within_its_credit_and_repeats_in_growing_frames(dut):
    end = await End().start(dut, stalls=0)
    peer, data = end.peer, message(150)
    peer.limit = 20
    await ClockCycles(dut.clk, 40)
    end.source.send_nowait(data)
    await until(dut, lambda: peer.expects == 20, 100)
    peer.reject_from(0)
    await ClockCycles(dut.clk, 200)
    assert peer.expects == 20 and end.counters == [0, 1]
    beats = [len(frame.payload) // line.BEAT_BYTES for frame in peer.frames]
    assert beats[-5:] == [2, 3, 4, 5, 6]
    peer.limit = None
    await until(dut, lambda: peer.messages == [data], 1000)


@within(40)
async def times_out_when_the_recovered_clock_stops_and_then_recovers(dut):
    end = await End().start(dut)
    end.rx_clock.stop()
    end.source.send_nowait(data := message(5))
    await until(dut, lambda: not dut.connected.value, 700)
    assert await until(dut, lambda: dut.timeout.value, 700) == TIMEOUT_CYCLES + 1
    end.rx_clock.start()
    await until(dut, lambda: dut.connected.value and not dut.timeout.value, 100)
    assert end.peer.messages == [data]


@within(40)
@cocotb.parametrize(cause=["flush", "loopback", "rst"])
async def restarts_at_once_and_only_a_reset_clears_its_counters(dut, cause):
    end = await End().start(dut)
    await end.peer.driver.send([(0b11, 0)] * 3)
    await ClockCycles(dut.clk, 20)
    end.peer.monitor.kill()  # a restart breaks the blocks on the line
    await tick(dut, **{cause: 1})
    for _ in range(30):
        await tick(dut, **{cause: cause == "loopback"})
        assert not dut.connected.value and dut.block_errors.value == 3 * (cause != "rst")
        if dut.lane_up.value:
            break


@within(40)
async def talks_to_itself_in_loopback(dut):
    end = await End().start(dut, loopback=True)
    for beats in (1, 100, 7):
        end.source.send_nowait(data := message(beats))
        assert await end.receive() == data
    assert end.peer.frames == [] and end.peer.state == line.HELLO


def test_link(bench):
    bench("gg_link")
