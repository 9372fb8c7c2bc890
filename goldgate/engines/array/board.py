"""The array's program as firmware/drivers/array.h has it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod

from goldgate.engines.board import Array, Board, Buffer, Fields, Piece, Records
from goldgate.engines.engine import Config
from goldgate.engines.registers.array_registers import DEPTHS, GEOMETRY
from goldgate.golden.graph import Graph, Tensor

from .driver import ArrayDriver
from .geometry import WORD_BYTES
from .program import Place, Program


class ArrayBoard(Board[Program]):
    program, driver, firmware, c_driver = Program, ArrayDriver, "array_model", "array"

    def inputs(self, program: Program) -> Records:
        return Records(program.input_bytes, _pieces(program, program.inputs))

    def outputs(self, program: Program, tensors: Sequence[Tensor]) -> Records:
        places = {place.name: place for place in program.outputs}
        return Records(program.output_bytes, _pieces(program, [places[t.name] for t in tensors]))

    def c_fields(self, program: Program) -> Fields:
        geometry = program.geometry
        constants = [
            {"offset": offset, "bytes": len(data), "data": Array("uint8_t", data)}
            for offset, data in program.constants
        ]
        return {
            "geometry": GEOMETRY.pack(**{key: getattr(geometry, key) for key in GEOMETRY.fields}),
            "depths": DEPTHS.pack(
                activations=geometry.activation_depth.bit_length() - 1,
                sums=geometry.sum_depth.bit_length() - 1,
                program_words=geometry.program_depth.bit_length() - 1,
            ),
            "code": Buffer(program.code),
            "code_bytes": len(program.code),
            "code_words": len(program.code) // WORD_BYTES,
            "work": Buffer(max(program.work_bytes, 1)),
            "work_bytes": program.work_bytes,
            "constants": Array("array_constant_t", constants),
            "constant_count": len(constants),
            "cycles": min(program.cycles, 2**32 - 1),
        }

    def needs(self, program: Program, config: Config) -> Mapping[str, int]:
        names = ("ROWS", "COLS", "PIXELS", "ACTIVATION_DEPTH", "SUM_DEPTH", "PROGRAM_DEPTH")
        return {name: getattr(program.geometry, name.lower()) for name in names}

    def restore(self, stored: Program, graph: Graph, built: Config) -> Program:
        if not all(0 <= at <= stored.work_bytes - len(data) for at, data in stored.constants):
            raise ValueError("a constant lies outside its program's memory")
        return stored

    def timing(self, program: Program) -> tuple[int, int]:
        return program.cycles, program.cycles


def _pieces(program: Program, places: Sequence[Place]) -> list[Piece]:
    size = program.geometry.element_bytes
    return [Piece(at, 0, prod(place.shape), place.offset, size) for at, place in enumerate(places)]


BOARD = ArrayBoard()
