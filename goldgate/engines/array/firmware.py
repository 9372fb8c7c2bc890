"""The array's program as firmware/drivers/array.h has it."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from goldgate.engines.firmware import Array, DmaBuffer, Fields, Firmware, Piece, SampleLayout
from goldgate.engines.registers.array_registers import DEPTHS, FEATURES, GEOMETRY
from goldgate.golden.graph import Tensor

from .geometry import WORD_BYTES
from .program import Place, Program


def firmware(program: Program, results: Sequence[Tensor]) -> Firmware:
    """`results` are the tensors that the engine returns."""
    places = {place.name: place for place in program.outputs}
    inputs = SampleLayout(program.input_bytes, _pieces(program, program.inputs))
    outputs = SampleLayout(
        program.output_bytes, _pieces(program, [places[t.name] for t in results])
    )
    return Firmware("array_model", "array", inputs, outputs, _fields(program))


def _fields(program: Program) -> Fields:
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
            ring_halvings=geometry.ring_halvings,
        ),
        "features": FEATURES.pack(quads=geometry.quads),
        "code": DmaBuffer(program.code),
        "code_bytes": len(program.code),
        "code_words": len(program.code) // WORD_BYTES,
        "work": DmaBuffer(max(program.work_bytes, 1)),
        "work_bytes": program.work_bytes,
        "constants": Array("array_constant_t", constants),
        "constant_count": len(constants),
        "cycles": min(program.cycles, 2**32 - 1),
    }


def _pieces(program: Program, places: Sequence[Place]) -> list[Piece]:
    size = program.geometry.element_bytes
    return [
        Piece(at, 0, prod(place.shape), place.offset, size * place.width)
        for at, place in enumerate(places)
    ]
