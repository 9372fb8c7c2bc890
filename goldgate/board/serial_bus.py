"""A driver's `Bus` on a board that is reached through a serial port."""

from __future__ import annotations

import os
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from goldgate.engines import mover, registry
from goldgate.engines.bus import Bus, HardwareError
from goldgate.engines.control import ControlPort
from goldgate.engines.registers import array_registers, board_registers
from goldgate.engines.registers import serial_registers as registers
from goldgate.sim.allocator import Allocator
from goldgate.targets.boards import ECP5_BOARDS, Ecp5Board

from .design import name_id
from .frames import CHECKSUM_BYTES
from .link import PortError, SerialLink

_WORD = 4
_HEADER = struct.Struct("<BI")  # the direction and the count of words, then their address
_WRITES = 0x80
_WORDS_IN_A_COMMAND = 128
_PAGE = 4096  # no command crosses one
_COMMAND_BYTES = registers.LONGEST_FRAME - 1 - CHECKSUM_BYTES  # beside the sequence number
_WORDS_IN_A_REPLY = (registers.LONGEST_FRAME - 2) // _WORD  # beside that and the outcome
_OUTCOMES = {
    registers.OUTCOME_BAD_ADDRESS: "has nothing at an address that the driver used",
    registers.OUTCOME_NO_ANSWER: "has a block that does not answer",
    registers.OUTCOME_MALFORMED: "could not read a request",
}


@dataclass(frozen=True)
class BoardIdentity:
    """What the bitstream says of itself. The engine's own registers give its sizes."""

    board: Ecp5Board
    engine: str
    memory_bytes: int


class SerialBus(Bus):
    """Opening one finds the board, reads its `identity`, and stops what an earlier host left.

        with SerialBus("/dev/ttyUSB0") as bus:
            batch = engine.driver(bus, program).run(inputs)

    A wrong port or bitstream raises `PortError`, and a pulled cable `LinkLostError`. Writes are
    sent in order with the next read, so that one's call raises their errors.
    """

    def __init__(self, port: str | os.PathLike[str]) -> None:
        rates = sorted({board.baud_rate for board in ECP5_BOARDS}, reverse=True)
        self.link = SerialLink(port, rates)
        self._unsent = bytearray()
        try:
            self.identity = self._identify()
            self._stop_engine()
        except BaseException as error:
            self.link.close()
            if isinstance(error, HardwareError):
                raise PortError(f"{error}. Load a bitstream from goldgate build") from None
            raise
        self._allocator = Allocator(self.identity.memory_bytes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure:
            self._unsent.clear()
        self.close()

    def close(self) -> None:
        """Send any writes that still wait, and release the port."""
        try:
            if self._unsent:
                self._send(0)
        finally:
            self.link.close()

    def clock_mhz(self) -> float:
        """The engine's clock, as the board measures it against its oscillator. At first it is 0."""
        units = self.read(registers.SERIAL_BASE + registers.CLOCK.address)
        return units * registers.CLOCK_UNIT_HZ / 1e6

    def read(self, address: int) -> int:
        return self.read_each([address])[0]

    def read_each(self, addresses: Sequence[int]) -> list[int]:
        """The word at each address, in as few requests as hold them."""
        data, words = b"", 0
        for address in addresses:
            if self._room() < 0:
                data, words = data + self._send(words), 0
            self._unsent += _HEADER.pack(0, int(address))
            words += 1
        return list(struct.unpack(f"<{len(addresses)}I", data + self._send(words)))

    def write(self, address: int, value: int) -> None:
        self._write_words(int(address), struct.pack("<I", int(value) & 0xFFFF_FFFF))

    def allocate(self, size: int) -> int:
        return self._allocator.allocate(int(size))

    def release(self, address: int) -> None:
        self._allocator.release(address)

    def store(self, address: int, data: bytes) -> None:
        self._allocator.check(address, len(data))
        start, end = int(address) & -_WORD, int(address) + len(data)
        whole = self.load(start, address - start) + bytes(data) + self._load(end, -end % _WORD)
        self._write_words(start, whole)

    def load(self, address: int, size: int) -> bytes:
        self._allocator.check(address, size)
        return self._load(int(address), int(size))

    def wait_for_interrupt(self, cycles: int) -> None:
        """Polls. The limit is in the board's own cycles, so a slow link does not shorten it."""
        counter = registers.SERIAL_BASE + registers.CYCLES.address
        level = registers.BOARD_BASE + board_registers.ENGINE_IRQ.address
        before, high = self.read_each([counter, level])
        passed = 0
        while not high:
            if passed > cycles:
                raise HardwareError(f"the interrupt did not come within {cycles:,} cycles")
            now, high = self.read_each([counter, level])
            passed, before = passed + (now - before) % 2**32, now

    def stream(self, data: bytes, frame_bytes: int, result_bytes: int, cycles: int) -> bytes:
        return mover.move(self, data, frame_bytes, result_bytes, cycles)

    def _identify(self) -> BoardIdentity:
        wanted = (registers.IDENTITY, registers.BOARD_ID, registers.ENGINE_ID, registers.MEMORY)
        addresses = [registers.SERIAL_BASE + register.address for register in wanted]
        identity, board_id, engine_id, memory = self.read_each(addresses)
        board = next((each for each in ECP5_BOARDS if name_id(each.name) == board_id), None)
        engine = next((name for name in registry.names() if name_id(name) == engine_id), None)
        if identity != registers.IDENTITY.reset or not board or not engine:
            raise PortError(
                f"the bitstream on {self.link.name} is from another version of goldgate (its "
                f"identity is {identity:#010x}): run goldgate build, and load what it writes"
            )
        return BoardIdentity(board, engine, 1 << registers.MEMORY.unpack(memory)["address_bits"])

    def _stop_engine(self) -> None:
        """A host that was killed may have left it writing to memory that this one will hand out."""
        control = mover.control_port(self)
        if self.identity.engine == "array":
            command, status = array_registers.CONTROL, array_registers.STATUS
            control = ControlPort(self, "the array", command, status, cancel_field="soft_reset")
        control.cancel_if_busy()

    def _room(self) -> int:
        """The bytes of data that one more command could carry in the next request."""
        return _COMMAND_BYTES - len(self._unsent) - _HEADER.size

    def _write_words(self, address: int, data: bytes) -> None:
        done = 0
        while done < len(data):
            if self._room() < _WORD:
                self._send(0)
            words = _command_words(address + done, min(len(data) - done, self._room()) // _WORD)
            self._unsent += _HEADER.pack(_WRITES | words - 1, address + done)
            self._unsent += data[done : done + words * _WORD]
            done += words * _WORD

    def _load(self, address: int, size: int) -> bytes:
        if not size:
            return b""
        at, end = address & -_WORD, address + size
        parts, asked = [], 0
        while at < end:
            if self._room() < 0 or asked == _WORDS_IN_A_REPLY:
                parts.append(self._send(asked))
                asked = 0
            words = _command_words(at, min(-((at - end) // _WORD), _WORDS_IN_A_REPLY - asked))
            self._unsent += _HEADER.pack(words - 1, at)
            at, asked = at + words * _WORD, asked + words
        return b"".join([*parts, self._send(asked)])[address % _WORD :][:size]

    def _send(self, words: int) -> bytes:
        """Send the commands that wait, which read so many words, and give those."""
        commands = bytes(self._unsent)
        self._unsent.clear()
        reply = self.link.exchange(commands, words * _WORD + 1)
        if reply[-1:] != bytes([registers.OUTCOME_DONE]) or len(reply) != words * _WORD + 1:
            fault = _OUTCOMES.get(reply[-1] if reply else -1, "gave a reply of the wrong length")
            raise HardwareError(f"the board on {self.link.name} {fault}")
        return reply[:-1]


def _command_words(address: int, wanted: int) -> int:
    return min(wanted, _WORDS_IN_A_COMMAND, (_PAGE - address % _PAGE) // _WORD)
