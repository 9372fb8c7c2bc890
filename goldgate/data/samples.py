"""Samples and labels from any supported source, as they are stored."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate.errors import InputError

from . import arrays, images
from . import labels as labelling
from .labels import Keys
from .table import CsvTable, listed, read_table
from .trained import TrainedColumns, feature_names, feature_values

Source = str | os.PathLike[str] | ArrayLike | tuple[ArrayLike, ...] | Mapping[str, ArrayLike]
"""A file, a folder of pictures, an array, or a tuple or mapping with an array for each input."""


@dataclass(frozen=True)
class Samples:
    """One array for each input, with one sample in each row. `notes` say what was applied."""

    origin: str
    inputs: dict[str, NDArray[Any]]
    labels: NDArray[Any] | None = None  # int64 class numbers, or else quantities, rows or masks
    classes: tuple[str, ...] = ()  # names by class number, where the source has names
    pictures: bool = False  # height x width x channels, whatever the model's layout
    notes: tuple[str, ...] = ()
    unlimited: Callable[[], Samples] | None = None  # reads the source again, without the limit
    columns: Sequence[str] = ()  # the features, if they come from a table
    unread: Sequence[str] = ()  # the source's further arrays, which `x` takes the place of

    def __len__(self) -> int:
        return len(next(iter(self.inputs.values())))


@dataclass
class _Stored:
    """What one source holds. Labels are whole, so that `limit` cannot renumber the classes."""

    arrays: dict[str, arrays.Rows]
    labels: NDArray[Any] | None = None
    notes: tuple[str, ...] = ()
    keys: Keys = ()
    label_rows: NDArray[np.intp] | None = None  # each picture's, as a limit skips some
    classes: tuple[str, ...] = ()
    names: Sequence[str] = ()  # of a table's features
    unread: Sequence[str] = ()


def read_samples(
    source: Source,
    labels: Source | None = None,
    limit: int | None = None,
    *,
    label: str | None = None,
    trained: TrainedColumns | None = None,
    size: images.Size = None,
    **csv: Any,
) -> Samples:
    """The first `limit` samples. `labels` replace their own, and `csv` go to `read_table`."""
    if limit is not None and limit < 1:
        raise InputError(f"the limit is {limit}: it must be at least 1")
    path, origin = _path(source), str(_path(source) or "the inputs")
    if path and (path.is_dir() or images.is_picture(path)):
        stored = _read_pictures(path, limit, size)
    elif path and not arrays.holds_arrays(path):
        table = read_table(path, limit, **csv)
        if len(table) == limit and (labels is not None or table.cells.to_numpy().dtype.kind == "O"):
            table = read_table(path, None, **csv)  # to count the labels, and find every class
        stored = _from_table(table, label if labels is None else None, trained)
    else:
        found, stored_labels, unread = arrays.read_arrays(path or source, origin, limit)
        stored = _Stored(found, stored_labels, unread=unread)
    inputs = {name: values[:limit] for name, (values, _) in stored.arrays.items()}
    total = _check_inputs(inputs, {name: n for name, (_, n) in stored.arrays.items()}, origin)
    again = limit and partial(read_samples, source, labels, label=label, trained=trained, **csv)
    pictures = stored.label_rows is not None
    samples = Samples(
        origin, inputs, None, (), pictures, stored.notes, again or None, stored.names, stored.unread
    )
    if labels is not None:
        origin, stored.classes = str(_path(labels) or "the labels"), ()
        stored.labels = _read_labels(labels, origin, stored.keys, label, size, csv)
    if stored.labels is None:
        return samples
    if len(stored.labels) != total:
        counts = f"{len(stored.labels):,} labels in {origin} but {total:,} samples"
        raise InputError(f"there are {counts} in {samples.origin}: give one for each sample")
    numbers, classes = labelling.class_numbers(stored.labels, origin, (trained or stored).classes)
    numbers = numbers if stored.label_rows is None else numbers[stored.label_rows]
    if numbered := listed([f"{number} {name}" for number, name in enumerate(classes)]):
        stored.notes += (f"the classes are numbered {numbered}",)
    return replace(samples, labels=numbers[:limit], classes=classes, notes=stored.notes)


def _path(source: Source) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) else None


def _read_pictures(path: Path, limit: int | None, size: images.Size) -> _Stored:
    by_class = images.find_pictures(path) if path.is_dir() else {"": [path]}
    paths = list(chain(*by_class.values()))
    in_turn = set(islice(filter(None, chain(*zip_longest(*by_class.values()))), limit))
    rows = [row for row, each in enumerate(paths) if each in in_turn]
    pixels, frames = images.read_pictures([paths[row] for row in rows], size)
    if not path.is_dir():  # each frame has a label, where in a folder each file has
        keys = [path.name] * (len(pixels) == 1)
        return _Stored({"x": (pixels, len(pixels))}, keys=keys, label_rows=np.arange(len(pixels)))
    keys = [each.relative_to(path).as_posix() for each in paths]
    stored = _Stored({"x": (pixels, len(paths))}, keys=keys, label_rows=np.repeat(rows, frames))
    if "" not in by_class:
        folders = np.array(list(by_class), object)
        stored.labels = folders.repeat([len(each) for each in by_class.values()])
        stored.classes = labelling.class_numbers(folders, str(path))[1]
    return stored


def _from_table(table: CsvTable, label: str | None, trained: TrainedColumns | None) -> _Stored:
    numeric = dict.fromkeys(table.numeric_names, ())
    features, own_label = trained.find(table) if trained else (numeric, None)
    label = label or (own_label if trained else labelling.find_label(table))
    labels, notes, named = None, table.notes, table.find_all(label) if label else ()
    if named:
        labels = table.numbers(named) if named[1:] else labelling.read_labels(table, named[0])
        labels = labelling.as_names(labels) if trained and trained.classes else labels
        notes += (f"labels taken from the column '{listed(named)}'",)
    if text := sorted({*table.names} - {*numeric, *features, *named}):
        notes += (f"text left out: {listed([repr(name) for name in text])}",)
    features = {name: categories for name, categories in features.items() if name not in named}
    values = feature_values(table, features)
    whole = (values == np.floor(values)).all() and np.abs(values).max() < 2**31
    rows = (values.astype(np.int32) if whole else values), len(table)
    return _Stored({"x": rows}, labels, notes, table, names=feature_names(features))


def _read_labels(source: Source, origin: str, keys: Keys, label: Any, size: Any, csv: Any) -> Any:
    if (path := _path(source)) and path.is_dir() and isinstance(keys, list) and keys:
        return images.read_pictures(images.find_masks(path, keys), size, masks=True)[0]
    if path and not arrays.holds_arrays(path):
        return labelling.pair_labels(read_table(path, **csv), keys, label)
    labelling.check_order(keys, origin)
    given = list(source) if isinstance(source, tuple) else path or source
    others, labels, _ = arrays.read_arrays(given, origin, None)
    if labels is None and len(others) != 1:
        raise InputError(f"{origin} holds {', '.join(others)}: name the labels 'y'")
    return others.popitem()[1][0] if labels is None else labels


def _check_inputs(inputs: dict[str, NDArray[Any]], totals: dict[str, int], origin: str) -> int:
    """Returns how many samples the source holds."""
    if not inputs or any(values.size == 0 for values in inputs.values()):
        raise InputError(f"there are no samples in {origin}")
    if len(set(totals.values())) > 1:
        counts = ", ".join(f"'{name}' has {total:,} samples" for name, total in totals.items())
        raise InputError(f"in {origin}, {counts}. Name the inputs 'x' and the labels 'y'")
    for values in inputs.values():
        if values.dtype.kind not in "biuf":
            raise InputError(f"{origin}: samples must be real numbers, not {values.dtype}")
        if values.dtype.kind == "f" and not np.isfinite([values.min(), values.max()]).all():
            first = np.unravel_index(np.argmin(np.isfinite(values)), values.shape)
            kind = "NaN" if np.isnan(values[first]) else "infinity"
            raise InputError(f"{origin}: sample {first[0]} holds {kind}. Remove or fill it")
    return max(totals.values())
