"""A compiled model for the LSTM engine, as plain data. Needs numpy alone: it ships to boards.

Each sequence has two records of 16-bit values in memory: one that the host writes, with its inputs
and initial states, and one that the engine writes. Offsets and strides count those values.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.schema import stored

INSTRUCTION_SET = 1  # raise it when the RTL can no longer run the programs stored before

Offsets = NDArray[np.int64]


@stored("lstm.image", "frame groups stages cycles")
@dataclass(frozen=True)
class Image:
    """What the engine holds at one time: the model's frame, and two registers for each stage."""

    frame: bytes
    groups: int
    stages: tuple[tuple[int, int], ...]
    cycles: int  # an estimate, to load it


@stored("lstm.steps", "offset stride")
@dataclass(frozen=True)
class Walk:
    """Where a pass's first step is in a record, and how far on each next one is."""

    offset: int
    stride: int


@stored(
    "lstm.pass",
    "image job sizes steps horizon reads_results samples results initial_state final_state "
    "layers cycles layer_cycles interval layer_macs",
)
@dataclass(frozen=True)
class Pass:
    """One job: a chain of stages over every sequence of a batch."""

    image: int
    job: Mapping[str, int]  # the fields of that register
    sizes: Mapping[str, int]  # likewise
    steps: int
    horizon: int
    reads_results: bool  # its samples are in the engine's record, not the host's
    samples: Walk
    results: Walk
    initial_state: int  # in the host's record
    final_state: int  # in the engine's
    layers: tuple[str, ...]  # the layer of each stage
    # Estimates: for one sequence alone, in all and by stage, and for each sequence of a batch.
    cycles: int
    layer_cycles: tuple[int, ...]
    interval: int
    layer_macs: tuple[int, ...] = ()  # by stage, for one sequence


@stored("lstm.placement", "input elements offsets cell_shift")
@dataclass(frozen=True, eq=False)
class Placement:
    """Elements of a graph input, and their places in the host's record."""

    input: int
    elements: Offsets
    offsets: Offsets
    cell_shift: int | None = None  # if set, each is shifted left and takes 32 bits


@stored("lstm.output", "offsets is_cells")
@dataclass(frozen=True, eq=False)
class Output:
    """A tensor's places in the engine's record, as height x width x channels."""

    offsets: Offsets
    is_cells: bool = False  # each takes 32 bits


@stored(
    "lstm.program",
    "banks weight_depth images passes constants placements result_size outputs keeps_state",
)
@dataclass(frozen=True, eq=False)
class Program:
    banks: int
    weight_depth: int
    images: tuple[Image, ...]
    passes: tuple[Pass, ...]
    constants: NDArray[np.int16]  # the host's record before the inputs are placed in it
    placements: tuple[Placement, ...]
    result_size: int  # of the engine's record
    outputs: Mapping[str, Output]
    keeps_state: bool  # a run leaves on chip the state after each sequence's last step
