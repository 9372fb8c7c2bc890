"""What a bundle asks of an engine. `engines/<name>/board.py` gives one as its `BOARD`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate.golden.graph import Graph, Tensor

from .engine import Config, Program, Value

Fields = Mapping[str, object]
"""A C struct. A value is a number, a text, `Fields`, or one of the classes below."""


@dataclass(frozen=True)
class Array:
    """A pointer to items of a C type: numbers, or `Fields`."""

    type: str
    items: Sequence[Any] | NDArray[Any]
    writable: bool = False


@dataclass(frozen=True)
class Buffer:
    """A pointer to memory that the hardware reaches: its contents, or a C expression of a size."""

    content: bytes | int | str


@dataclass(frozen=True)
class Piece:
    """Codes of one tensor that lie side by side in a record, from a byte `offset`."""

    tensor: int
    first: int
    count: int
    offset: int
    bytes: int
    shift: int = 0


@dataclass(frozen=True)
class Records:
    """How the engine wants one sample's inputs in memory, or leaves its outputs there."""

    size: int
    pieces: Sequence[Piece]
    constants: bytes | None = None


class Board(ABC, Generic[Program]):
    program: type
    """The plain data that `driver` needs. Both ship, with all that they import."""
    driver: type
    firmware: str
    """The program in firmware/programs."""
    c_driver: str
    """NAME.h in firmware/drivers declares `NAME_program`."""

    @abstractmethod
    def inputs(self, program: Program) -> Records: ...

    @abstractmethod
    def outputs(self, program: Program, tensors: Sequence[Tensor]) -> Records: ...

    @abstractmethod
    def c_fields(self, program: Program) -> Fields:
        """Those of `NAME_program` but its model."""

    @abstractmethod
    def needs(self, program: Program, config: Config) -> Mapping[str, Value]:
        """The parameters that it depends on, each as near to `config` as it allows."""

    @abstractmethod
    def timing(self, program: Program) -> tuple[int, int]:
        """The latency and the interval that its compiler expected."""

    def as_built(self, config: Config, folder: Path) -> Config:
        """With whatever else the bundle in `folder` has settled about its hardware."""
        return config

    def restore(self, stored: Any, graph: Graph, built: Config) -> Program:
        """A stored `program`, with what the engine needs beside it to build its hardware."""
        program: Program = stored
        return program

    def samples_built_in(self, program: Program) -> int:
        """How many of its samples `Engine.for_board` takes."""
        return 0

    def parameters(self, values: Mapping[str, Value], folder: Path | None) -> Mapping[str, Value]:
        """The parameters of a bundle that is now in `folder`, or with none, of new hardware."""
        return values


def pieces(
    tensor: int, elements: ArrayLike, offsets: ArrayLike, size: int, shift: int = 0
) -> list[Piece]:
    """From the byte offset of each of a tensor's `elements`, which take `size` bytes each."""
    index, offset = np.ravel(elements), np.ravel(offsets)
    starts = np.flatnonzero(
        (np.diff(index, prepend=-2) != 1) | (np.diff(offset, prepend=0) != size)
    )
    counts = np.diff(starts, append=len(index))
    runs = zip(index[starts].tolist(), counts.tolist(), offset[starts].tolist(), strict=True)
    return [Piece(tensor, first, count, at, size, shift) for first, count, at in runs]
