"""A compiled model as plain data. Needs numpy alone: it ships to boards."""

from __future__ import annotations

from dataclasses import dataclass

from goldgate.golden.schema import stored

from .geometry import Geometry

INSTRUCTION_SET = 2  # raise it when the RTL can no longer run the programs stored before


@stored("array.place", "name shape offset width")
@dataclass(frozen=True)
class Place:
    """A tensor's codes, channels last with no gaps, at a byte offset in each sample's record."""

    name: str
    shape: tuple[int, int, int]
    offset: int
    width: int = 1  # the array's elements in each code


@stored(
    "array.program",
    "geometry code constants work_bytes inputs input_bytes outputs output_bytes layers cycles "
    "origins turns states state_positions",
)
@dataclass(frozen=True)
class Program:
    geometry: Geometry
    code: bytes  # instructions and weights
    constants: tuple[tuple[int, bytes], ...]  # by byte offset in the work region
    work_bytes: int
    inputs: tuple[Place, ...]
    input_bytes: int
    outputs: tuple[Place, ...]
    output_bytes: int
    layers: tuple[str, ...]  # for each set of cycle counters
    cycles: int  # estimated, for one sample
    origins: tuple[tuple[int, str], ...] = ()  # each instruction at which the layer changes
    turns: tuple[tuple[int, int], ...] = ()  # each at which a loop's step does; -1 is outside one
    states: tuple[Place, ...] = ()  # inputs that it keeps in the work region between samples
    state_positions: tuple[int, ...] = ()  # of those, among all the inputs of the graph
