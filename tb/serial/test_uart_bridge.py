"""The UART bridge, from its pins to its accesses, on a line that is good and on one that is not."""

import random
import struct

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge, Timer
from cocotbext.uart import UartSink, UartSource

from goldgate.board.frames import FrameDecoder, encode
from goldgate.engines.registers.serial_registers import (
    ESCAPE,
    FLAG,
    LONGEST_FRAME,
    OUTCOME_BAD_ADDRESS,
    OUTCOME_DONE,
    OUTCOME_MALFORMED,
    OUTCOME_NO_ANSWER,
)
from tb.bench import count, within
from tb.ports import begin, drive, reset

BAUD = 12_500_000  # a tick in every cycle
BYTE_NS, BYTE_CYCLES = 800, 80
TIMEOUT_W = 11
FAILS, SILENT, SLOW = 0xBAD0_0000, 0xDEAD_0000, 0x5100_0000
REJECTION = b""
bounded_test = within(4000)


def reading(address, words=1):
    return struct.pack("<BI", words - 1, address)


def writing(address, *words):
    return struct.pack(f"<BI{len(words)}I", 0x80 | len(words) - 1, address, *words)


def reply(sequence, words=(), outcome=OUTCOME_DONE):
    return struct.pack(f"<B{len(words)}IB", sequence ^ 0xFF, *words, outcome)


def word_at(address, index):
    """A command's addresses wrap within their 4 KiB."""
    return address & ~0xFFF | (address + 4 * index) & 0xFFF


def awkward_word():
    """Half of its bytes need an escape, or are what one turns into."""
    special = [FLAG, ESCAPE, FLAG ^ 0x20, ESCAPE ^ 0x20]
    choices = [random.choice([*special, *random.randbytes(4)]) for _ in range(4)]
    return int.from_bytes(bytes(choices), "little")


class Line:
    """The host's end, and a slave in which every read gives a new word. `accesses` lists them."""

    def __init__(self, dut):
        self.dut, self.accesses, self._frames = dut, [], []
        self._decoder = FrameDecoder()

    async def start(self, baud=BAUD):
        dut = self.dut
        self.source = UartSource(dut.rx, baud)
        await begin(dut, watch=False, baud_tick=1, done=0, failed=0, read_word=0)
        self._sink = UartSink(dut.tx, BAUD)
        cocotb.start_soon(self._answer())
        await ClockCycles(dut.clk, 4)
        return self

    async def _answer(self):
        dut = self.dut
        while True:
            await RisingEdge(dut.request)
            await RisingEdge(dut.clk)
            address, writes = int(dut.address.value), bool(dut.write.value)
            word = int(dut.write_data.value) if writes else awkward_word()
            self.accesses.append((writes, address, word))
            delay = {SILENT: 2**TIMEOUT_W + 100, SLOW: 2**TIMEOUT_W - 8}.get(address)
            await ClockCycles(dut.clk, delay or random.randrange(6))
            drive(dut, done=1, failed=address == FAILS, read_word=word)
            await RisingEdge(dut.clk)
            drive(dut, done=0, failed=random.getrandbits(1), read_word=random.getrandbits(32))

    async def hear(self):
        while not self._frames:
            self._frames += self._decoder.feed(bytes(await self._sink.read()))
        return self._frames.pop(0)

    async def ask(self, sequence, commands=b""):
        return await self.send(encode(bytes([sequence]) + commands))

    async def send(self, data):
        self.accesses.clear()
        await self.source.write(data)
        return await self.hear()

    async def drain(self):
        """The frames that come until the line is quiet."""
        await self.source.wait()
        while True:
            await Timer(4 * BYTE_NS, "ns")
            if self._sink.empty():
                frames, self._frames = self._frames, []
                return frames
            self._frames += self._decoder.feed(bytes(self._sink.read_nowait()))

    def words_read(self):
        return [word for writes, _, word in self.accesses if not writes]


@bounded_test
async def carries_out_each_command_once_however_often_it_is_sent(dut):
    line = await Line(dut).start()
    for sequence in random.sample(range(256), count(12, icarus=3)):
        commands, expected = b"", []
        for _ in range(random.randrange(4)):
            address, writes = awkward_word() & ~3, random.random() < 0.5
            words = [awkward_word() for _ in range(random.randint(1, 3))]
            commands += writing(address, *words) if writes else reading(address, len(words))
            expected += [(writes, word_at(address, n), writes and w) for n, w in enumerate(words)]
        answer = await line.ask(sequence, commands)
        assert [(w, address, w and word) for w, address, word in line.accesses] == expected
        assert answer == reply(sequence, line.words_read())
        assert await line.ask(sequence, commands) == answer and not line.accesses
    assert await line.drain() == []


@bounded_test
async def addresses_carry_up_to_4_kib_and_no_further(dut):
    line = await Line(dut).start()
    await line.ask(1, writing(0x57FC, 1, 2) + reading(0x5FFC, 2))
    assert [address for _, address, _ in line.accesses] == [0x57FC, 0x5800, 0x5FFC, 0x5000]


@bounded_test
async def escapes_a_checksum_too(dut):
    line = await Line(dut).start()
    for sequence in [n for n in range(256) if len(encode(reply(n))) > 8][:6]:
        assert await line.ask(sequence) == reply(sequence)


@bounded_test
async def a_damaged_request_does_nothing(dut):
    line = await Line(dut).start()
    for sequence in range(count(10, icarus=2)):
        commands = writing(0x40, awkward_word())
        frame = encode(bytes([sequence]) + commands)
        at = random.randrange(1, len(frame) - 1)
        damage = random.choice([b"", bytes([frame[at] ^ 1 << random.randrange(8)]), b"\x7e\x00"])
        assert await line.send(frame[:at] + damage + frame[at + 1 :]) == REJECTION
        assert set(await line.drain()) <= {REJECTION} and not line.accesses
        assert await line.send(frame) == reply(sequence) and len(line.accesses) == 1
    assert await line.send(encode(b"")) == REJECTION
    assert await line.ask(sequence, commands) == reply(sequence) and not line.accesses


@bounded_test
async def noise_and_a_break_leave_it_working(dut):
    line = await Line(dut).start()
    for sequence, noise in enumerate([random.randbytes(30), bytes([ESCAPE]), bytes([FLAG] * 3)]):
        await line.source.write(noise)
        await line.source.wait()
        dut.rx.value = 0
        await Timer(3 * BYTE_NS, "ns")
        dut.rx.value = 1
        await Timer(BYTE_NS, "ns")
        await line.source.write(encode(bytes([sequence])))
        *rejections, answer = await line.drain()
        assert answer == reply(sequence) and set(rejections) <= {REJECTION}
        assert bool(rejections) == (sequence == 0)


@bounded_test
async def a_fault_ends_the_request_and_is_reported(dut):
    line, after = await Line(dut).start(), writing(0x44, 1)
    requests = [
        (reading(FAILS, 2) + after, 1, OUTCOME_BAD_ADDRESS),
        (writing(FAILS, 1) + after, 1, OUTCOME_BAD_ADDRESS),
        (reading(SILENT) + after, 1, OUTCOME_NO_ANSWER),
        (writing(SLOW, 1) + after, 2, OUTCOME_DONE),
        (after[:1], 0, OUTCOME_MALFORMED),
        (after[:4], 0, OUTCOME_MALFORMED),
        (after[:-1], 0, OUTCOME_MALFORMED),
        (writing(0x44, 1, 2)[:-4], 1, OUTCOME_MALFORMED),
    ]
    for sequence, (commands, accesses, outcome) in enumerate(requests):
        assert await line.ask(sequence, commands) == reply(sequence, outcome=outcome)
        assert len(line.accesses) == accesses


@bounded_test
async def a_request_may_overlap_a_reply_but_not_another_request(dut):
    line = await Line(dut).start()
    await line.source.write(encode(b"\x01" + reading(0, 8)))
    await line.source.wait()
    await Timer(6 * BYTE_NS, "ns")
    first = reply(1, line.words_read())
    await line.source.write(encode(b"\x02" + writing(4, 5)))
    assert await line.drain() == [first, reply(2)]
    # The first of these is still waiting for its slave when all or part of the second arrives.
    for sequence, words in ((3, 1), (5, 8)):
        second = encode(bytes([sequence + 1]) + writing(8, *[6] * words))
        answer = await line.send(encode(bytes([sequence]) + writing(SLOW, 7)) + second)
        assert answer == reply(sequence)
        assert await line.drain() == [REJECTION] and len(line.accesses) == 1


@bounded_test
async def takes_the_longest_request_and_gives_the_longest_reply(dut):
    line = await Line(dut).start()
    commands = writing(0, *range(128)) + writing(0xE00, *range(119))
    commands += reading(0, 128) + reading(0, 126) + reading(0) + reading(0)
    assert 1 + len(commands) + 4 == LONGEST_FRAME
    answer = await line.ask(1, commands)
    assert len(line.accesses) == 247 + 255 and line.accesses[246] == (True, 0xFD8, 118)
    assert answer == reply(1, line.words_read(), OUTCOME_MALFORMED)
    frame = encode(b"\x02" + commands)
    assert await line.send(frame[:-1] + b"\x00" + frame[-1:]) == REJECTION and not line.accesses


@bounded_test
@cocotb.parametrize(error=[-0.025, 0.025])
async def tolerates_a_host_whose_rate_is_off(dut, error):
    line = await Line(dut).start(BAUD * (1 + error))
    assert await line.ask(0x55, writing(0, 0, 0xFFFF_FFFF, 0x5555_AAAA)) == reply(0x55)


@bounded_test
async def a_reset_at_any_time_forgets_the_last_request(dut):
    line = await Line(dut).start()
    frame = encode(b"\x07" + writing(0, 1))
    for trial in range(count(18, icarus=3)):
        await line.source.write(frame)
        if trial % 3 == 2:  # in the request, after its sequence number
            await ClockCycles(dut.clk, random.randrange(3 * BYTE_CYCLES, len(frame) * BYTE_CYCLES))
        else:
            await line.source.wait()
            await ClockCycles(dut.clk, random.randrange(1, random.choice([80, 700])))
        await reset(dut)
        await line.drain()
        line.accesses.clear()
        await line.source.write(frame)
        assert (await line.drain())[-1] == reply(7) and len(line.accesses) == 1
        await reset(dut)


def test_uart_bridge(bench):
    bench("gg_uart_bridge", {"TIMEOUT_W": TIMEOUT_W})
