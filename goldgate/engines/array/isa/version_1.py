"""Translates a program of instruction set 1, as old replays hold it.

Each instruction becomes one instruction, so the waits between the units stay as they are.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import accumulate

import numpy as np

from goldgate.engines.array.assembly.assembler import (
    HEADER_BITS,
    WAITS,
    assemble,
    drop_unchanged_parameters,
    join_halves,
)
from goldgate.engines.array.geometry import CHAIN, RESCALE_BYTES, WORD_BYTES, Geometry
from goldgate.engines.array.instructions import Instruction
from goldgate.engines.array.matrix.tiles import payload
from goldgate.engines.registers import array_isa as isa
from goldgate.engines.registers.array_isa import Headroom, Opcode, TableMode, VectorKind
from goldgate.engines.registers.layout import Field, Register
from goldgate.golden.graph import Integers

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
    if opcode not in _FIELDS:
        return isa.TRANSFER
    words = _FIELDS[opcode].split()
    widths = [int(width) for width in words[1::2]]
    places = zip(words[::2], accumulate(map(abs, widths), initial=0), widths, strict=False)
    return Register("", 0, 512, {name: Field(lsb, abs(w), w < 0) for name, lsb, w in places})


def _old_instructions(code: bytes) -> Iterator[Instruction]:
    """With their old fields and payloads, up to the finish."""
    words, start = join_halves(code), 0
    while start < len(words):
        header = isa.HEADER.unpack(int.from_bytes(words[start : start + WORD_BYTES], "little"))
        if (opcode := Opcode(header["opcode"])) == Opcode.FINISH:
            return
        record, end = _old_record(opcode), start + (1 + header["words"]) * WORD_BYTES
        body = start + record.bits // 8
        fields = record.unpack(int.from_bytes(words[start:body], "little") >> HEADER_BITS)
        waits, mark = [header[name] for name in WAITS], bool(header["mark"])
        yield Instruction(opcode, "replay", fields, words[body:end], waits=waits, mark=mark)
        start = end


def _tap_by_tap(fields: dict[str, int], tiles: Integers) -> Integers:
    """Gives a sliding instruction a plain pass for each of its taps, and returns their tiles.

    A former sliding pass filtered each lane along the inner loop, and started a sum at every
    `gap + 1`th step. Today's sliding passes have no such gap.
    """
    _, rows, cols = tiles.shape
    lead, stride, unit = fields["lead"], fields["gap"] + 1, fields["inner_step"]
    taps, lanes = lead + 1 + fields["tail"], np.arange(fields["last_lanes"])
    ages, positions = np.divmod(np.arange(taps)[:, None] - lead, CHAIN)
    weights = tiles[:, positions * (rows // CHAIN) + lanes % 2 - 2 * ages, lanes]
    weights = weights.reshape(fields["kernel_row_last"] + 1, -1, taps, len(lanes))
    weights = weights.swapaxes(1, 2) if fields["inner_is_row"] else weights

    kernel, segments = "kernel_row" if fields["inner_is_row"] else "kernel_column", lanes // rows
    fields |= dict.fromkeys(("sliding", "one_tile", "lead", "tail"), 0) | {
        "inner_last": (fields["inner_last"] + 1 - taps) // stride,
        "inner_step": unit * stride * (fields["inner_last"] >= taps),
        f"{kernel}_last": (fields[f"{kernel}_last"] + 1) * taps - 1,
        f"{kernel}_step": unit,
        "segment_last": int(segments[-1]),
        "last_lanes": int(lanes[-1] % rows) + 1,
    }
    diagonal = np.zeros((weights[..., 0].size, segments[-1] + 1, rows, cols), tiles.dtype)
    diagonal[:, segments, lanes % rows, lanes] = weights.reshape(-1, len(lanes))
    return diagonal.reshape(-1, rows, cols)


def _translate_matrix(instruction: Instruction, geometry: Geometry) -> None:
    """Tiles were stored row by row, each in whole words."""
    fields, size = instruction.fields, geometry.rows * geometry.cols
    if instruction.payload:
        weights = np.frombuffer(instruction.payload, geometry.dtype)
        weights = weights.reshape(-1, max(size, WORD_BYTES // geometry.element_bytes))
        tiles: Integers = weights[:, :size].reshape(-1, geometry.rows, geometry.cols)
        tiles = _tap_by_tap(fields, tiles) if fields["sliding"] else tiles
        form, instruction.payload = payload(tiles, geometry)
        fields |= form
    del fields["gap"]


def _translate_vector_fields(fields: dict[str, int], geometry: Geometry) -> None:
    """In version 1, the build's width decides the kind of table and the operands' headroom."""
    wide = geometry.data_bits == 16
    if fields.pop("uses_table"):
        fields["table_mode"] = TableMode.INTERPOLATED if wide else TableMode.DIRECT
    if fields["kind"] == VectorKind.FILL_TABLE:
        fields["wide_output"] = wide
    elif fields["kind"] != VectorKind.SUMS:
        fields["headroom"] = Headroom.BITS_15 if wide else Headroom.BITS_20


def _lane_parameters(old: bytes, geometry: Geometry) -> bytes:
    """The same biases, and each rescale with its shift where it is now."""
    translated, first = bytearray(old), geometry.cols * geometry.sum_bits // 8
    for at in range(first, first + geometry.cols * RESCALE_BYTES, RESCALE_BYTES):
        rescale = int.from_bytes(old[at : at + RESCALE_BYTES], "little")
        shift, multiplier = divmod(rescale, 1 << _MULTIPLIER_BITS)
        new = isa.RESCALE.pack(multiplier=multiplier, shift=shift)
        translated[at : at + RESCALE_BYTES] = new.to_bytes(RESCALE_BYTES, "little")
    return bytes(translated)


def translate(code: bytes, geometry: Geometry) -> bytes:
    """A program with the same results. With a depthwise layer it is longer, and slower."""
    instructions, held = list(_old_instructions(code)), b""
    for instruction in instructions:
        if instruction.opcode == Opcode.MATRIX:
            _translate_matrix(instruction, geometry)
        elif instruction.opcode == Opcode.VECTOR:
            _translate_vector_fields(instruction.fields, geometry)
            if instruction.fields["kind"] != VectorKind.FILL_TABLE:
                held = instruction.payload + held[len(instruction.payload) :]
                instruction.payload = _lane_parameters(held, geometry)
    drop_unchanged_parameters(instructions)
    return assemble(instructions)
