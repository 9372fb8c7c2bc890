"""From scheduled instructions to the words that the sequencer reads."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from goldgate.engines.registers import array_isa as isa
from goldgate.engines.registers.array_isa import Opcode
from goldgate.errors import UnsupportedError

from ..geometry import WORD_BYTES
from ..instructions import Instruction
from ..vector.tables import is_fill

HEADER_BITS = max(field.lsb + field.width for field in isa.HEADER.fields.values())
MOST_WORDS = (1 << 24) - 1
FARTHEST = isa.MATRIX.fields["inner_start"].highest
WAITS = ("after_matrix", "after_vector", "after_load", "after_store")
_HALF_WORD = np.dtype(f"c{WORD_BYTES // 2}")  # numpy moves complex numbers faster than raw bytes
RECORDS = {
    Opcode.MATRIX: isa.MATRIX,
    Opcode.VECTOR: isa.VECTOR,
    Opcode.LOOP: isa.LOOP,
    Opcode.STEP: isa.STEP,
}


def drop_unchanged_parameters(instructions: Sequence[Instruction]) -> None:
    """The lanes keep the parameters that a shorter payload leaves out."""
    held, loop, words_left = b"", {}, 0
    for instruction in instructions:
        in_body, words_left = words_left > 0, words_left - instruction.words
        if instruction.opcode == Opcode.LOOP:
            held = b""  # a later turn finds what the body left
            loop, words_left = instruction.fields, instruction.fields["body_last"] + 1
        elif instruction.opcode == Opcode.VECTOR and not is_fill(instruction):
            payload, end = instruction.payload, len(instruction.payload)
            while end and payload[end - WORD_BYTES : end] == held[end - WORD_BYTES : end]:
                end -= WORD_BYTES
            instruction.payload, held = payload[:end], payload
            if in_body:
                loop["body_last"] -= (len(payload) - end) // WORD_BYTES


def _check_coordinates(fields: Mapping[str, int]) -> None:
    """A coordinate that wrapped would read the image in place of far padding."""

    def travel(loop: str) -> int:
        return fields[f"{loop}_last"] * fields[f"{loop}_step"]

    loops = ("inner", "outer") if fields["inner_is_row"] else ("outer", "inner")
    for axis, loop in zip(("row", "column"), loops, strict=True):
        farthest = fields[f"{loop}_start"] + travel(loop) + travel(f"kernel_{axis}")
        farthest += fields[f"twin_{axis}"]
        if farthest > FARTHEST:
            raise ValueError(f"its window reaches {farthest:,} elements, past {FARTHEST:,}")


@lru_cache(maxsize=1024)
def _record(opcode: Opcode, names: tuple[str, ...], values: tuple[int, ...]) -> int:
    """The strips of a layer differ only in their payloads, so most records come again."""
    fields = dict(zip(names, values, strict=True))
    if opcode == Opcode.MATRIX:
        _check_coordinates(defaultdict(int, fields))
    return RECORDS.get(opcode, isa.TRANSFER).pack(**fields)


def encode(instruction: Instruction) -> bytes:
    """An instruction's words, followed by its payload."""
    fields = instruction.fields
    try:
        record = _record(instruction.opcode, tuple(fields), tuple(fields.values()))
        header = isa.HEADER.pack(
            opcode=instruction.opcode,
            mark=instruction.mark and instruction.counted,
            words=instruction.words - 1,
            **dict(zip(WAITS, instruction.waits, strict=True)),
        )
    except ValueError as error:
        reason = f"it is too large for the array's instructions ({error}); make it smaller"
        raise UnsupportedError([f"{instruction.layer}: {reason}"]) from None
    size = instruction.record_words * WORD_BYTES
    return (header | record << HEADER_BITS).to_bytes(size, "little") + instruction.payload


def split_halves(words: bytes) -> bytes:
    """A program's order in memory: the low half of every word, then the high half."""
    return np.frombuffer(words, _HALF_WORD).reshape(-1, 2).T.copy().tobytes()


def join_halves(code: bytes) -> bytes:
    """The inverse of `split_halves`."""
    return np.frombuffer(code, _HALF_WORD).reshape(2, -1).T.copy().tobytes()


def encode_all(instructions: Sequence[Instruction]) -> list[bytes]:
    """The words of each instruction, and of the `finish` that ends a program."""
    if (count := sum(each.words for each in instructions)) >= MOST_WORDS:
        reason = f"its program has {count:,} words, and the array's limit is {MOST_WORDS:,}"
        raise UnsupportedError([f"{reason}; use a smaller model or input"])
    return [*map(encode, instructions), encode(Instruction(Opcode.FINISH, "", {}))]


def assemble(instructions: Sequence[Instruction]) -> bytes:
    """The program as it is stored in memory."""
    return split_halves(b"".join(encode_all(instructions)))
