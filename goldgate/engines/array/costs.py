"""The cycles of one instruction, tile or fetch on its own. timing.py follows a whole program."""

from __future__ import annotations

from goldgate.engines.registers.array_isa import Opcode, TileSource
from goldgate.targets.sdram import Sdram

from .geometry import CHAIN, FETCH_CYCLES, WORD_BYTES, Geometry
from .instructions import Instruction

SDRAM_BUSY = 0.97  # the share of its cycles that refreshes and changes of row leave


def _turns(instruction: Instruction, *loops: str) -> int:
    """Of these nested loops, which are named by the fields that hold their last turns."""
    turns = 1
    for loop in loops:
        turns *= instruction.fields.get(loop, 0) + 1
    return turns


def pixel_count(instruction: Instruction) -> int:
    """The turns of a matrix or vector instruction's outer and inner loops together."""
    return _turns(instruction, "inner_last", "outer_last")


def pass_count(instruction: Instruction) -> int:
    """The passes of a matrix instruction."""
    return _turns(instruction, "segment_last", "kernel_column_last", "kernel_row_last")


def tile_form(instruction: Instruction) -> tuple[bool, bool]:
    """Whether its tiles are wide, and whether their weights are nibbles."""
    return bool(instruction.fields.get("wide")), bool(instruction.fields.get("nibbles"))


def pass_steps(instruction: Instruction) -> int:
    """The steps in each pass of a matrix instruction."""
    return pixel_count(instruction) + instruction.fields.get("centred", 0)


def tile_steps(instruction: Instruction) -> int:
    """The steps that a matrix instruction makes with each of its tiles."""
    passes = pass_count(instruction)
    return pass_steps(instruction) * (passes if instruction.fields.get("one_tile") else 1)


def tile_count(instruction: Instruction, geometry: Geometry) -> int:
    """The tiles in a matrix instruction's payload."""
    return len(instruction.payload) // WORD_BYTES // geometry.tile_words(*tile_form(instruction))


def fetch_delay(source: int, geometry: Geometry) -> int:
    """The fewest cycles from the start of a pass to the fetch of the next tile."""
    return 1 if source == TileSource.RESIDENT and geometry.tile_lines >= CHAIN else CHAIN - 1


def sdram_beat_rate(sdram: Sdram) -> float:
    """Beats of 8 bytes in each cycle, for all the array's ports together."""
    return SDRAM_BUSY * sdram.word_bytes / 8


def resident_cycles(steps: int, geometry: Geometry) -> int:
    """From one pass to the next, if their tiles are resident."""
    fetch_starts = max(steps, fetch_delay(TileSource.RESIDENT, geometry))
    return fetch_starts + geometry.tile_lines + geometry.pipelined


def matrix_cycles(instruction: Instruction, geometry: Geometry) -> int:
    """For which an instruction keeps the matrix unit, if it waits for nothing."""
    fields = instruction.fields
    if instruction.opcode != Opcode.MATRIX:
        return 0
    each = pass_steps(instruction)
    if not fields.get("one_tile"):
        resident = fields.get("tile_source")
        each = resident_cycles(each, geometry) if resident else max(each, geometry.tile_cycles())
    return each * pass_count(instruction)


def word_cycles(sdram: Sdram | None) -> float:
    """For the fetch of one word of the program."""
    return WORD_BYTES / 8 / sdram_beat_rate(sdram) if sdram else FETCH_CYCLES


def line_cycles(geometry: Geometry, sdram: Sdram | None) -> float:
    """For the load of one line of tiles."""
    beats = geometry.line_elements * geometry.element_bytes / 8
    return beats / (sdram_beat_rate(sdram) if sdram else geometry.load_ports)
