"""How an engine describes a program to its C driver in firmware/drivers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Fields = Mapping[str, object]
"""A C struct. A value is a number, a text, `Fields`, or one of the classes below."""


@dataclass(frozen=True)
class Array:
    """A pointer to items of a C type: numbers, or `Fields`."""

    type: str
    items: Sequence[Any] | NDArray[Any]
    writable: bool = False

    @classmethod
    def zeros(cls, type: str, count: int) -> Array:
        """Room that the firmware writes in."""
        return cls(type, np.zeros(count, int), writable=True)


@dataclass(frozen=True)
class DmaBuffer:
    """A pointer to memory that the hardware reaches: its contents, or a C expression of a size."""

    content: bytes | int | str


@dataclass(frozen=True)
class Piece:
    """Codes of one tensor that are stored side by side in a record, from a byte `offset`."""

    tensor: int
    first: int
    count: int
    offset: int
    bytes: int
    shift: int = 0


@dataclass(frozen=True)
class SampleLayout:
    """How the engine wants one sample's inputs in memory, or leaves its outputs there."""

    size: int
    pieces: Sequence[Piece]
    constants: bytes | None = None


@dataclass(frozen=True)
class Firmware:
    """`main` names a file in firmware/programs. `driver`.h declares the struct `driver`_program."""

    main: str
    driver: str
    inputs: SampleLayout
    outputs: SampleLayout
    fields: Fields  # of that struct, apart from its model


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
