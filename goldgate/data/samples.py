"""Samples and labels from any supported source, as they are stored."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate.errors import InputError

from . import images
from .arrays import Rows, is_idx, read_idx, read_npy
from .files import open_data
from .labels import NAMES as LABEL_NAMES
from .labels import class_numbers
from .table import Table, read_table

_INPUT_NAMES: tuple[str, ...] = ("x", "X", "x_test", "X_test")
_NPY, _ZIP, _PICKLE = b"\x93NUMPY", b"PK", b"\x80"

Source = str | os.PathLike[str] | ArrayLike | tuple[ArrayLike, ...] | Mapping[str, ArrayLike]
"""A file, a folder of pictures, an array, or a tuple or mapping with an array for each input."""


@dataclass(frozen=True)
class Samples:
    """One array for each input, with one sample in each row. `notes` say what was applied."""

    origin: str
    inputs: dict[str, NDArray[Any]]
    labels: NDArray[np.int64] | None = None
    classes: tuple[str, ...] = ()  # names by class number, where the source has names
    pictures: bool = False  # height x width x channels, whatever the model's layout
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(next(iter(self.inputs.values())))


@dataclass
class _Contents:
    """What one source holds. Labels are whole, so that `limit` cannot renumber the classes."""

    arrays: dict[str, Rows] = field(default_factory=dict)
    labels: NDArray[Any] | None = None
    notes: tuple[str, ...] = ()
    counted: bool = True  # whether the totals are the source's own and not cut by a limit


def read_samples(source: Source, labels: Source | None = None, limit: int | None = None) -> Samples:
    """The first `limit` samples. `labels` replaces any that come with the samples."""
    if limit is not None and limit < 1:
        raise InputError(f"the limit is {limit}: it must be at least 1")
    origin = _origin(source, "the inputs")
    if isinstance(source, str | os.PathLike) and _holds_pictures(Path(source)):
        return _read_pictures(Path(source), labels, limit)
    contents = _read(source, origin, limit)
    total = _check_arrays(contents.arrays, origin)
    inputs = {name: rows.values for name, rows in contents.arrays.items()}
    samples = Samples(origin, inputs, notes=contents.notes)
    if labels is not None:
        contents.labels, origin = _read_labels(labels)
    if contents.labels is None:
        return samples
    if contents.counted or len(contents.labels) < total:
        _check_count(contents.labels, origin, total, samples.origin)
    numbers, classes = class_numbers(contents.labels, origin)
    return _labelled(samples, numbers[: len(samples)], classes)


def holds_table(source: Source) -> bool:
    if not isinstance(source, str | os.PathLike) or _holds_pictures(Path(source)):
        return False
    with open_data(Path(source)) as file:
        start = file.read(6)
    return not (is_idx(start) or start.startswith((_NPY, _ZIP, _PICKLE)))


def _origin(source: Source, otherwise: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else otherwise


def _holds_pictures(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in images.SUFFIXES


def _labelled(samples: Samples, numbers: NDArray[np.int64], classes: tuple[str, ...]) -> Samples:
    notes = samples.notes
    if classes:
        shown = ", ".join(f"{number} {name}" for number, name in enumerate(classes[:10]))
        notes += (f"classes numbered in order of name: {shown}{', ...' * (len(classes) > 10)}",)
    return replace(samples, labels=numbers, classes=classes, notes=notes)


def _read_pictures(path: Path, labels: Source | None, limit: int | None) -> Samples:
    by_class = images.find_pictures(path) if path.is_dir() else {"": [path]}
    paths = [picture for pictures in by_class.values() for picture in pictures]
    taken = images.take_in_turn(by_class, limit)
    rows = [row for row, picture in enumerate(paths) if picture in taken]
    pixels = images.read_pictures([paths[row] for row in rows])
    samples = Samples(str(path), {"x": pixels}, pictures=True)
    if labels is not None:
        values, origin = _read_labels(labels)
        _check_count(values, origin, len(paths), str(path))
        numbers, classes = class_numbers(values, origin)
    elif "" in by_class:
        return samples
    else:
        numbers, classes = class_numbers(np.array(list(by_class)), str(path))
        numbers = numbers.repeat([len(pictures) for pictures in by_class.values()])
    return _labelled(samples, numbers[rows], classes)


def _read(source: Source, origin: str, limit: int | None) -> _Contents:
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source), limit)
    if isinstance(source, tuple):
        source = {f"x{index}": array for index, array in enumerate(source)}
    given = source if isinstance(source, Mapping) else {"x": source}
    contents = _Contents()
    input_names, label_name = _choose_arrays(list(given))
    for name in input_names:
        values = _as_array(given[name], origin)
        contents.arrays[name] = Rows(values[:limit], len(values))
    if label_name:
        contents.labels = _as_array(given[label_name], origin)
    return contents


def _as_array(given: Any, origin: str) -> NDArray[Any]:
    try:
        values = np.asarray(given.detach().cpu() if hasattr(given, "detach") else given)
    except (ValueError, TypeError) as error:
        raise InputError(f"{origin}: not one array of numbers ({error})") from error
    if values.ndim == 0:
        raise InputError(f"{origin}: give an array with one sample for each row, or a file name")
    return values


def _choose_arrays(names: list[str]) -> tuple[list[str], str | None]:
    """Which named arrays are inputs, and which one holds the labels."""
    label = next((name for name in LABEL_NAMES if name in names), None)
    main = [name for name in _INPUT_NAMES if name in names][:1]
    return main or [name for name in names if name != label], label


def _read_file(path: Path, limit: int | None) -> _Contents:
    with open_data(path) as file:
        start = file.read(6)
        file.seek(0)
        if start == _NPY:
            return _Contents({"x": read_npy(file, str(path), limit)})
        if is_idx(start):
            return _Contents({"x": read_idx(file, str(path), limit)})
        if start.startswith(_ZIP):
            return _read_npz(file, path, limit)
        if start.startswith(_PICKLE):
            raise InputError(f"{path} is a pickle, which is never loaded: save it with np.save")
    return _read_csv(path, limit)


def _read_npz(file: IO[bytes], path: Path, limit: int | None) -> _Contents:
    archive = zipfile.ZipFile(file)
    names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
    if not names:
        raise InputError(f"{path} holds no numpy arrays: save the data as .npy, .npz or CSV")

    def member(name: str, rows: int | None) -> Rows:
        with archive.open(f"{name}.npy") as stream:
            return read_npy(stream, f"'{name}' in {path}", rows)

    input_names, label_name = _choose_arrays(names)
    arrays = {name: member(name, limit) for name in input_names}
    return _Contents(arrays, member(label_name, None).values if label_name else None)


def _read_csv(path: Path, limit: int | None) -> _Contents:
    table = read_table(path, limit)
    label = next((name for name in table.names if name.lower() in LABEL_NAMES[2:]), None)
    if label is None and "y" in table.names and "x" not in table.names:
        label = "y"
    contents = _Contents(counted=limit is None or len(table) < limit, notes=table.notes)
    features = [name for name in table.names if name != label]
    if label:
        named = label not in table.numeric_names
        contents.labels = _column(read_table(path) if named and limit else table, label)
        contents.notes += (f"labels taken from the column '{label}'",)
    if table.numeric_names and (text := [n for n in features if n not in table.numeric_names]):
        features = [name for name in features if name not in text]
        hint = "" if label else " (a column named 'label' gives the classes)"
        contents.notes += (f"text left out: {', '.join(map(repr, text))}{hint}",)
    if len(table.names) == 1 and features:
        contents.arrays["x"] = Rows(_column(table, features[0])[:, None], len(table))
    elif features:
        contents.arrays["x"] = Rows(_keep_whole(table.numbers(features)), len(table))
    return contents


def _column(table: Table, name: str) -> NDArray[Any]:
    if name in table.numeric_names:
        return _keep_whole(table.numbers([name])[:, 0])
    return table.text(name)


def _keep_whole(values: NDArray[np.float64]) -> NDArray[Any]:
    whole = (values == np.floor(values)).all() and np.abs(values).max() < 2**31
    return values.astype(np.int32) if whole else values


def _read_labels(source: Source) -> tuple[NDArray[Any], str]:
    origin = _origin(source, "the labels")
    if isinstance(source, tuple):
        source = np.asarray(source)
    contents = _read(source, origin, None)
    if contents.labels is not None:
        return contents.labels, origin
    if len(contents.arrays) != 1:
        raise InputError(f"{origin} holds {', '.join(contents.arrays)}: name the labels 'y'")
    return next(iter(contents.arrays.values())).values, origin


def _check_count(labels: NDArray[Any], origin: str, total: int, samples_origin: str) -> None:
    if len(labels) != total:
        raise InputError(
            f"there are {len(labels):,} labels in {origin} "
            f"but {total:,} samples in {samples_origin}: give one label for each sample"
        )


def _check_arrays(arrays: dict[str, Rows], origin: str) -> int:
    """Returns how many samples the source holds."""
    if not arrays or any(rows.values.size == 0 for rows in arrays.values()):
        raise InputError(f"there are no samples in {origin}")
    if len({rows.total for rows in arrays.values()}) > 1:
        counts = ", ".join(f"'{name}' has {rows.total:,}" for name, rows in arrays.items())
        raise InputError(
            f"{origin}: the arrays differ in their number of samples ({counts}). "
            "Name the inputs 'x' and the labels 'y'"
        )
    for rows in arrays.values():
        values = rows.values
        if values.dtype.kind not in "biuf":
            raise InputError(f"{origin}: samples must be real numbers, not {values.dtype}")
        if values.dtype.kind == "f" and not np.isfinite([values.min(), values.max()]).all():
            first = np.unravel_index(np.argmin(np.isfinite(values)), values.shape)
            kind = "NaN" if np.isnan(values[first]) else "infinity"
            raise InputError(f"{origin}: sample {first[0]} holds {kind}. Remove or fill it")
    return next(iter(arrays.values())).total
