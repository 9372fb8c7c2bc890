"""The binary array formats: .npy, .npz and IDX. Only the rows that are asked for are read."""

from __future__ import annotations

import struct
from dataclasses import dataclass
from math import prod
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_CHUNK_BYTES = 1 << 16  # small, as each is in memory twice


@dataclass(frozen=True)
class Rows:
    """The first rows of an array that holds `total` in all."""

    values: NDArray[Any]
    total: int


def is_idx(start: bytes) -> bool:
    return len(start) >= 4 and start[:2] == b"\0\0" and start[2] in _IDX_TYPES


def read_idx(file: IO[bytes], origin: str, limit: int | None) -> Rows:
    _, kind, axes = struct.unpack(">HBB", file.read(4))
    shape = struct.unpack(f">{axes}I", _read_exactly(file, 4 * axes, origin))
    return _read_rows(file, shape, np.dtype(_IDX_TYPES[kind]), origin, limit)


def read_npy(file: IO[bytes], origin: str, limit: int | None) -> Rows:
    if np.lib.format.read_magic(file) == (1, 0):
        shape, column_major, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, column_major, dtype = np.lib.format.read_array_header_2_0(file)
    if dtype.hasobject:
        raise InputError(
            f"{origin} holds pickled Python objects, which are never loaded. "
            "Save a numeric array: np.save(path, np.stack(samples).astype('float32'))"
        )
    if column_major:
        values = _read_rows(file, shape[::-1], dtype, origin, None).values.T
        return Rows(np.ascontiguousarray(values[:limit]), len(values))
    return _read_rows(file, shape, dtype, origin, limit)


def _read_rows(
    file: IO[bytes], shape: tuple[int, ...], dtype: np.dtype[Any], origin: str, limit: int | None
) -> Rows:
    if not shape:
        raise InputError(f"{origin} is a single number: it needs one sample for each row")
    kept = (shape[0] if limit is None else min(shape[0], limit), *shape[1:])
    data = _read_exactly(file, prod(kept) * dtype.itemsize, origin)
    values = np.frombuffer(data, dtype).reshape(kept)
    return Rows(values.astype(dtype.newbyteorder("="), copy=False), shape[0])


def _read_exactly(file: IO[bytes], size: int, origin: str) -> bytearray:
    """In chunks, so that a damaged header cannot claim more memory than the file fills."""
    data = bytearray()
    while len(data) < size:
        chunk = file.read(min(size - len(data), _CHUNK_BYTES))
        if not chunk:
            raise InputError(
                f"{origin} is cut short: {len(data):,} of {size:,} bytes are there. "
                "Copy or save it again"
            )
        data += chunk
    return data
