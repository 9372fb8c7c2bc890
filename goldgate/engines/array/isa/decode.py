"""From a program's bytes to its instructions, by the layouts in array_isa.rdl."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from goldgate.engines.array.assembly.assembler import HEADER_BITS, RECORDS, join_halves
from goldgate.engines.array.geometry import WORD_BYTES
from goldgate.engines.registers import array_isa as isa
from goldgate.engines.registers.array_isa import Opcode


class ProgramError(Exception):
    """A program does something whose result the instruction set does not define."""

    def __init__(self, reason: str, instruction: Decoded | None = None) -> None:
        super().__init__(reason)
        self.instruction = instruction


def require(condition: object, reason: str) -> None:
    """State a rule of the instruction set. `reason` says what breaks it, starting with a verb."""
    if not condition:
        raise ProgramError(reason)


@dataclass(frozen=True, eq=False)
class Decoded:
    """One instruction. `instruction["base"]` is a field of its header or of its record."""

    index: int  # among the program's instructions
    word: int  # where it starts in the program
    opcode: Opcode
    fields: Mapping[str, int]
    payload: bytes
    turn: int | None = None  # of its loop, from 0, once the sequencer has issued it

    def __getitem__(self, name: str) -> int:
        return self.fields[name]


def decode(code: bytes) -> Iterator[Decoded]:
    """The instructions of `Program.code`, in the order in which they are stored."""
    words = join_halves(code)
    start = index = 0
    while start < len(words):
        word = start // WORD_BYTES
        header = isa.HEADER.unpack(int.from_bytes(words[start : start + WORD_BYTES], "little"))
        require(header["opcode"] in list(Opcode), f"has an unknown opcode in word {word}")
        opcode = Opcode(header["opcode"])
        record = RECORDS.get(opcode, isa.TRANSFER)
        payload, end = start + record.bits // 8, start + (1 + header["words"]) * WORD_BYTES
        require(payload <= end <= len(words), f"has a wrong length in word {word}")
        fields = record.unpack(int.from_bytes(words[start:payload], "little") >> HEADER_BITS)
        yield Decoded(index, word, opcode, header | fields, words[payload:end])
        start, index = end, index + 1
