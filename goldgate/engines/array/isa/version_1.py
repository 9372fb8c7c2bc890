"""Translates a program of instruction set 1, as old replays hold it, word for word."""

from __future__ import annotations

from functools import cache
from itertools import accumulate

import numpy as np

from goldgate.engines.array.assembler import HEADER_BITS, RECORDS, join_halves, split_halves
from goldgate.engines.array.geometry import RESCALE_BYTES, WORD_BYTES
from goldgate.engines.registers import array_isa as isa
from goldgate.engines.registers.array_isa import Headroom, Opcode, TableMode, VectorKind
from goldgate.engines.registers.layout import Field, Register

from .decode import require

# Each field's name and width, from bit 0 on. A negative width is a signed field's.
_FIELDS = {
    Opcode.MATRIX: """skip 1 opens 1 closes 1 maximum 1
        one_tile 1 sliding 1 inner_is_row 1 results 13 base 20
        inner_start -22 outer_start -22 row_limit 21 column_limit 21 inner_last 16 inner_step 20
        outer_last 13 outer_step 20 segment_last 16 last_lanes 7 kernel_column_last 16
        kernel_column_step 20 kernel_row_last 16 kernel_row_step 20 lead 3 gap 4 tail 2 pad -16
        twin_row 20 twin_column 20""",
    Opcode.VECTOR: """kind 3 twin 1 uses_table 1 double_rounding 1 lanes 7 zero_point -16
        lowest -16 highest -16 inner_last 16 outer_last 13 output_start 20 output_inner 20
        output_outer 20 output_twin 20 left_start 20 left_inner 20 left_outer 20 right_start 20
        right_inner 20 right_outer 20 left_zero_point -16 right_zero_point -16 left_multiplier 31
        left_shift 6 right_multiplier 31 right_shift 6""",
}
_MULTIPLIER_BITS = 31  # of a lane's rescale, below its shift


@cache
def _old_record(opcode: Opcode) -> Register:
    words = _FIELDS[opcode].split()
    widths = [int(width) for width in words[1::2]]
    places = zip(words[::2], accumulate(map(abs, widths), initial=0), widths, strict=False)
    return Register("", 0, 512, {name: Field(lsb, abs(w), w < 0) for name, lsb, w in places})


def _lane_parameters(held: bytes, bias_bytes: int) -> bytes:
    """The same biases, and each rescale with its shift where it is now."""
    translated = bytearray(held)
    for at in range(bias_bytes, len(held) - RESCALE_BYTES + 1, RESCALE_BYTES):
        old = int.from_bytes(held[at : at + RESCALE_BYTES], "little")
        shift, multiplier = divmod(old, 1 << _MULTIPLIER_BITS)
        new = isa.RESCALE.pack(multiplier=multiplier, shift=shift)
        translated[at : at + RESCALE_BYTES] = new.to_bytes(RESCALE_BYTES, "little")
    return bytes(translated)


def _paired(tiles: bytes, rows: int, cols: int, data_bits: int) -> bytes:
    """Tiles were stored row by row, and are now stored by pairs of rows."""
    weights = np.frombuffer(tiles, f"<i{data_bits // 8}")
    weights = weights.reshape(-1, max(rows * cols, WORD_BYTES // weights.itemsize)).copy()
    pairs = weights[:, : rows * cols].reshape(-1, rows // 2, 2, cols).swapaxes(2, 3)
    weights[:, : rows * cols] = pairs.reshape(-1, rows * cols)
    return weights.tobytes()


def translate(code: bytes, rows: int, cols: int, data_bits: int) -> bytes:
    """Raises `ProgramError` at an instruction that has no equal of the same length."""
    words = bytearray(join_halves(code))
    start, held, bias_bytes = 0, b"", cols * (4 if data_bits == 8 else 6)
    while start < len(words):
        payload = start + 2 * WORD_BYTES
        record, header = divmod(int.from_bytes(words[start:payload], "little"), 1 << HEADER_BITS)
        opcode, more_words = map(isa.HEADER.unpack(header).__getitem__, ("opcode", "words"))
        end = start + (1 + more_words) * WORD_BYTES
        if opcode in _FIELDS:
            fields = _old_record(Opcode(opcode)).unpack(record)
            require(not fields.get("sliding"), "has a depthwise layer of the former kind")
            fields.pop("gap", None)
            if fields.pop("uses_table", False):
                require(data_bits == 8, "has a 16-bit table of the former kind")
                fields["table_mode"] = TableMode.DIRECT
            if fields.get("kind") in (VectorKind.ADD, VectorKind.SUBTRACT, VectorKind.MULTIPLY):
                fields["headroom"] = Headroom.BITS_20 if data_bits == 8 else Headroom.BITS_15
            record = RECORDS[Opcode(opcode)].pack(**fields)
            words[start:payload] = (header | record << HEADER_BITS).to_bytes(
                2 * WORD_BYTES, "little"
            )
            if opcode == Opcode.MATRIX:
                words[payload:end] = _paired(bytes(words[payload:end]), rows, cols, data_bits)
            elif fields["kind"] != VectorKind.FILL_TABLE:
                size = end - payload
                kept = _lane_parameters(held, bias_bytes)[size:]
                held = bytes(words[payload:end]) + held[size:]
                new = _lane_parameters(held, bias_bytes)
                require(new[size:] == kept, "sets only a part of a rescale")
                words[payload:end] = new[:size]
        start = end
    return split_halves(bytes(words))
