"""Arrays in memory, or in .npy, .npz and IDX files. Only the rows that are asked for are read."""

import re
import struct
import zipfile
from collections.abc import Callable, Collection, Mapping
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from goldgate.errors import InputError

from .files import first_bytes, is_workbook, open_data
from .layout import LABEL_NAMES

Rows = tuple[NDArray[Any], int]  # an array's first rows, and how many it has in all
# The inputs by name, all the labels, and the names of any further arrays.
Arrays = tuple[dict[str, Rows], NDArray[Any] | None, tuple[str, ...]]

_MAGIC = re.compile(rb"(?s)\x93NUMPY|PK[\3\5]|\x80|\0\0[\x08\x09\x0b-\x0e].")
_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_LABEL_ARRAYS = ("y", "y_test", *LABEL_NAMES, "Y", "Y_test")
_CHUNK_BYTES = 1 << 16  # small, as each is in memory twice


def holds_arrays(path: Path) -> bool:
    """Any other file is read as a table."""
    return bool(_MAGIC.match(first_bytes(path))) and not is_workbook(path)


def read_arrays(source: Any, origin: str, limit: int | None) -> Arrays:
    """From a file that `holds_arrays`, an array, or a tuple or mapping of arrays."""
    if isinstance(source, tuple):
        source = {f"x{index}": array for index, array in enumerate(source)}
    if not isinstance(source, Path):
        given = source if isinstance(source, Mapping) else {"x": source}
        return _choose(given, lambda name, _: _in_memory(given[name], origin), limit)
    if (start := first_bytes(source)).startswith(b"\x80"):
        raise InputError(f"{source} is a pickle, which is never loaded: save it with np.save")
    with open_data(source) as file:
        if not start.startswith(b"PK"):
            return {"x": (_read_npy if start[0] else _read_idx)(file, origin, limit)}, None, ()
        archive = zipfile.ZipFile(file)
        if not (names := [name[:-4] for name in archive.namelist() if name.endswith(".npy")]):
            raise InputError(f"{source} holds no numpy arrays: save the data as .npy, .npz or CSV")
        return _choose(
            names, lambda n, rows: _read_npy(archive.open(f"{n}.npy"), origin, rows), limit
        )


def _choose(names: Collection[str], read: Callable[..., Rows], limit: int | None) -> Arrays:
    label = next((name for name in _LABEL_ARRAYS if name in names), "")
    inputs = [name for name in ("x", "X", "x_test", "X_test") if name in names][:1] or names
    arrays = {name: read(name, limit) for name in inputs if name != label}
    unread = tuple(name for name in names if name not in (*inputs, label))
    return arrays, read(label, None)[0] if label else None, unread


def _in_memory(given: Any, origin: str) -> Rows:
    try:
        values = np.asarray(given.detach().cpu() if hasattr(given, "detach") else given)
        return values, len(values)
    except (ValueError, TypeError) as error:
        raise InputError(f"{origin}: not one array with a row for each sample ({error})") from error


def _read_idx(file: IO[bytes], origin: str, limit: int | None) -> Rows:
    _, kind, axes = struct.unpack(">HBB", file.read(4))
    shape = _read_rows(file, (axes,), np.dtype(">u4"), origin, None)[0].tolist()
    return _read_rows(file, shape, np.dtype(_IDX_TYPES[kind]), origin, limit)


def _read_npy(file: IO[bytes], origin: str, limit: int | None) -> Rows:
    header = npy.read_array_header_1_0 if npy.read_magic(file)[0] < 2 else npy.read_array_header_2_0
    shape, column_major, dtype = header(file)
    if dtype.hasobject:
        raise InputError(f"{origin} holds pickled objects, which are never loaded: save numbers")
    if column_major:
        values = _read_rows(file, shape[::-1], dtype, origin, None)[0].T
        return np.ascontiguousarray(values[:limit]), len(values)
    return _read_rows(file, shape, dtype, origin, limit)


def _read_rows(file: IO[bytes], shape: Any, dtype: Any, origin: str, limit: int | None) -> Rows:
    """In chunks, so that a damaged header cannot claim more memory than the file fills."""
    if not shape:
        raise InputError(f"{origin} is a single number: it needs one sample for each row")
    kept, data = (min(shape[0], limit or shape[0]), *shape[1:]), bytearray()
    while missing := prod(kept) * dtype.itemsize - len(data):
        if not (chunk := file.read(min(missing, _CHUNK_BYTES))):
            raise InputError(f"{origin} is cut short by {missing:,} bytes. Copy or save it again")
        data += chunk
    values = np.frombuffer(data, dtype).reshape(kept)
    return values.astype(dtype.newbyteorder("="), copy=False), shape[0]
