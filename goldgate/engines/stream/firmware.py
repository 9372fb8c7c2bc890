"""The digit reader's program as firmware/drivers/reader.h has it."""

from __future__ import annotations

import numpy as np

from ..firmware import Array, Fields, Firmware, SampleLayout, pieces
from ..mover import slot_bytes
from .compiler import CompiledStream
from .program import MemoryTable, StreamPort


def firmware(program: CompiledStream) -> Firmware:
    """The reader has one input and one output."""
    inputs = _records(program.input, program.element_bytes)
    outputs = _records(program.output, program.element_bytes)
    return Firmware("digit_reader", "reader", inputs, outputs, _fields(program))


def _fields(program: CompiledStream) -> Fields:
    return {
        "signature": program.signature,
        "checksum": program.checksum,
        "tables": Array("reader_table_t", [_table(table) for table in program.tables]),
        "table_count": len(program.tables),
        "frame_beats": len(program.input.slots),
        "classes": program.classes,
        "score_classes": Array("uint32_t", program.output.slots[: program.classes, 0]),
        "pictures": program.pictures,
        "has_camera": bool(program.plan.config["CAMERA"]),
        "latency": program.latency,
        "interval": program.interval,
    }


def _records(port: StreamPort, element_bytes: int) -> SampleLayout:
    beats, lanes = port.slots.shape
    room = slot_bytes(lanes * element_bytes)
    offsets = room * np.arange(beats)[:, None] + element_bytes * np.arange(lanes)
    used = port.slots >= 0
    return SampleLayout(beats * room, pieces(0, port.slots[used], offsets[used], element_bytes))


def _table(table: MemoryTable) -> Fields:
    shifts = range(0, table.bits, 32)[::-1]
    words = [row >> shift & 0xFFFF_FFFF for row in table.rows for shift in shifts]
    return {"words": Array("uint32_t", words), "rows": len(table.rows), "row_words": len(shifts)}
