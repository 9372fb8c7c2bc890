"""A 64b/66b peer for the raw transceiver port, bit by bit and independent of the RTL."""

import zlib
from collections import Counter, deque
from dataclasses import dataclass

import cocotb
from cocotb.triggers import ClockCycles, Event, RisingEdge
from cocotb_bus.drivers import BusDriver
from cocotb_bus.monitors import BusMonitor

DATA, CONTROL = 0b01, 0b10
IDLE, COMPENSATION, NOT_READY = ((CONTROL, 0x78 << 56 | flag) for flag in (0, 1 << 55, 1 << 53))
HELLO, GREETED, CONNECTED, DATA_FRAME = range(4)
BEAT_BYTES = 16


class Scrambler:
    """x^58 + x^39 + 1, highest bit first."""

    def __init__(self, inverse=False):
        self.inverse, self.history = inverse, (1 << 58) - 1

    def __call__(self, word):
        result, history = 0, self.history
        for place in range(63, -1, -1):
            bit = word >> place & 1
            changed = bit ^ (history >> 38 ^ history >> 57) & 1
            history = history << 1 | (bit if self.inverse else changed)
            result = result << 1 | changed
        self.history = history & (1 << 58) - 1
        return result


def blocks_of(frame):
    """A frame's octets as data blocks and a separator."""
    whole = len(frame) // 8 * 8
    tail = int.from_bytes(frame[whole:])
    octets = len(frame) - whole
    separator = 0xE1 << 56 | tail if octets == 7 else 0x1E << 56 | octets << 48 | tail
    data = [(DATA, int.from_bytes(frame[at : at + 8])) for at in range(0, whole, 8)]
    return [*data, (CONTROL, separator)]


class LineDriver(BusDriver):
    """Sends lists of (header, payload) blocks on `<name>_data`, and `filler` between them."""

    _signals = ("data",)

    def __init__(self, dut, name, clock):
        super().__init__(dut, name, clock)
        self.filler = IDLE
        self._blocks, self._drained = deque(), Event()
        self._bits = self._count = 0
        self.bus.data.value = 0
        cocotb.start_soon(self._serialize())

    def slip(self, bits=1):
        self._bits <<= bits
        self._count += bits

    async def _driver_send(self, transaction, sync=True):
        self._drained.clear()
        self._blocks.extend(transaction)
        await self._drained.wait()

    async def _serialize(self):
        scramble, edge = Scrambler(), RisingEdge(self.clock)
        while True:
            await edge
            if self._count < 64:
                header, payload = self._blocks.popleft() if self._blocks else self.filler
                self._bits = self._bits << 66 | header << 64 | scramble(payload)
                self._count += 66
            self._count -= 64
            self.bus.data.value = self._bits >> self._count
            self._bits &= (1 << self._count) - 1
            if not self._blocks:
                self._drained.set()


class LineMonitor(BusMonitor):
    """Gives the frames on `<name>_data`. Once it has found the blocks, any bad one fails."""

    _signals = ("data",)

    def __init__(self, dut, name, clock, callback=None):
        self.idles = Counter()
        self.blocks = 0
        super().__init__(dut, name, clock, callback=callback)

    async def _monitor_recv(self):
        descramble, edge = Scrambler(inverse=True), RisingEdge(self.clock)
        bits = count = good = 0
        frame = b""
        while True:
            await edge
            word = self.bus.data.value
            if good < 24 and not word.is_resolvable:
                continue
            bits, count = bits << 64 | int(word), count + 64
            if count < 67:
                continue
            count -= 66
            header, payload = bits >> count + 64 & 3, descramble(bits >> count & (1 << 64) - 1)
            if good < 24:
                good = good + 1 if header in (DATA, CONTROL) else 0
                count -= good == 0
            else:
                frame = self._take(header, payload, frame)
            bits &= (1 << count) - 1

    def _take(self, header, payload, frame):
        self.blocks += 1
        octets = payload.to_bytes(8)
        if header == DATA:
            return frame + octets
        assert header == CONTROL, f"a block has header {header:02b}"
        if (header, payload) in (IDLE, COMPENSATION, NOT_READY):
            self.idles[header, payload] += 1
            return frame
        assert octets[0] == 0xE1 or (octets[0] == 0x1E and octets[1] < 7), octets.hex()
        self._recv(frame + octets[8 - (7 if octets[0] == 0xE1 else octets[1]) :])
        return b""


@dataclass(frozen=True)
class Frame:
    """A frame of the reliable transport. `payload` is in the byte order of AXI-Stream."""

    kind: int
    position: int = 0
    credit: int = 0
    round: int = 0
    ends_message: bool = False
    payload: bytes = b""

    def encode(self):
        fields = self.kind << 22 | self.ends_message << 21 | self.round << 20
        fields = (fields | self.position % 1024 << 10 | self.credit % 1024).to_bytes(3)
        body = _mirrored(self.payload)
        return body + fields + _checksum(body, fields)

    def words(self):
        """Eight octets each, but for the last."""
        octets = self.encode()
        return [int.from_bytes(octets[at:][:8]) for at in range(0, len(octets), 8)]

    @classmethod
    def decode(cls, octets):
        body, fields, checksum = octets[:-7], octets[-7:-4], octets[-4:]
        assert checksum == _checksum(body, fields), "the CRC is not zlib's"
        word = int.from_bytes(fields)
        flags = (word >> 20 & 1, bool(word >> 21 & 1))
        return cls(word >> 22, word >> 10 & 1023, word & 1023, *flags, _mirrored(body))


def _mirrored(octets):
    return b"".join(octets[at : at + 8][::-1] for at in range(0, len(octets), 8))


def _checksum(body, fields):
    return zlib.crc32(body + b"\0" + fields + bytes(4)).to_bytes(4)


class Peer:
    """The far end of a clean link: it greets, acknowledges, gives credit and sends messages."""

    def __init__(self, dut, prefix=""):
        self.driver = LineDriver(dut, f"{prefix}rx", getattr(dut, f"{prefix}rx_clk"))
        clock = getattr(dut, f"{prefix}tx_clk")
        self.monitor = LineMonitor(dut, f"{prefix}tx", clock, self._hear)
        self.state, self.round = HELLO, 0
        self.limit = None  # a fixed credit, as from a receiver that has stalled
        self.expects = self.position = 0
        self.status = Frame(HELLO)  # the last that the RTL sent
        self.frames, self.messages, self._partial = [], [], b""
        cocotb.start_soon(self._report())

    def frame(self, payload, ends_message=True):
        """The next data frame's blocks."""
        self.position += len(payload) // BEAT_BYTES
        frame = Frame(DATA_FRAME, self.position, 0, self.status.round, ends_message, payload)
        return blocks_of(frame.encode())

    def reject_from(self, position):
        """Act as if every frame since beat `position`, a message's first, had been lost."""
        self.expects, self.round, self._partial = position, 1 - self.round, b""

    def _hear(self, octets):
        frame = Frame.decode(octets)
        if frame.kind != DATA_FRAME:
            self.status = frame
            self.state = max(self.state, min(frame.kind + 1, CONNECTED))
        elif frame.round == self.round:
            self.expects += len(frame.payload) // BEAT_BYTES
            assert frame.position == self.expects % 1024
            self.frames += [frame] * bool(frame.payload)
            self._partial += frame.payload
            if frame.ends_message:
                self.messages.append(self._partial)
                self._partial = b""

    async def _report(self):
        while True:
            credit = self.expects + 256 if self.limit is None else self.limit
            status = Frame(self.state, self.expects, credit, self.round)
            self.driver.append(blocks_of(status.encode()))
            await ClockCycles(self.driver.clock, 24)
