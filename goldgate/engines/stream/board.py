"""The digit reader's program as firmware/drivers/reader.h has it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from goldgate.golden.graph import Graph, Tensor

from ..board import Array, Board, Fields, Records, pieces
from ..engine import Config, Value
from ..mover import slot_bytes
from .compiler import Compiled
from .driver import StreamDriver
from .engine import ENGINE
from .program import Program, StreamPort, Table


class StreamBoard(Board[Compiled]):
    program, driver, firmware, c_driver = Program, StreamDriver, "digit_reader", "reader"

    def inputs(self, program: Compiled) -> Records:
        return _records(program.input, program.element_bytes)

    def outputs(self, program: Compiled, tensors: Sequence[Tensor]) -> Records:
        return _records(program.output, program.element_bytes)

    def c_fields(self, program: Compiled) -> Fields:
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

    def needs(self, program: Compiled, config: Config) -> Mapping[str, Value]:
        return {key: value for key, value in program.plan.config.values.items() if key != "BUILT"}

    def timing(self, program: Compiled) -> tuple[int, int]:
        return program.latency, program.interval

    def as_built(self, config: Config, folder: Path) -> Config:
        return ENGINE.configure(config.name, {**config.values, "BUILT": str(folder)}, config.format)

    def restore(self, stored: Program, graph: Graph, built: Config) -> Compiled:
        """The stages come from the blueprint, which holds only numbers, and from no planner."""
        stages = ENGINE.compile(graph, built)
        if _outline(stored) != _outline(stages):
            raise ValueError("its program is for other stages than those in its blueprint")
        return replace(stages, **vars(stored))

    def samples_built_in(self, program: Compiled) -> int:
        return program.pictures

    def parameters(self, values: Mapping[str, Value], folder: Path | None) -> Mapping[str, Value]:
        """The bundle has its own copy of the blueprint that BUILT named."""
        return {**values, "BUILT": str(folder or "")} if values.get("BUILT") else values


def _outline(program: Program) -> object:
    ports = [
        (port.tensor, port.shape, port.slots.shape) for port in (program.input, program.output)
    ]
    tables = [(table.bits, len(table.rows)) for table in program.tables]
    return program.signature, program.element_bytes, ports, tables


def _records(port: StreamPort, element_bytes: int) -> Records:
    beats, lanes = port.slots.shape
    room = slot_bytes(lanes * element_bytes)
    offsets = room * np.arange(beats)[:, None] + element_bytes * np.arange(lanes)
    used = port.slots >= 0
    return Records(beats * room, pieces(0, port.slots[used], offsets[used], element_bytes))


def _table(table: Table) -> Fields:
    shifts = range(0, table.bits, 32)[::-1]
    words = [row >> shift & 0xFFFF_FFFF for row in table.rows for shift in shifts]
    return {"words": Array("uint32_t", words), "rows": len(table.rows), "row_words": len(shifts)}


BOARD = StreamBoard()
