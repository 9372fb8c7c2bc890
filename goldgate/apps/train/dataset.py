"""Rows of features with a class or quantities each, from any source that `goldgate run` reads."""

from __future__ import annotations

import hashlib
import os
import zipfile
from dataclasses import dataclass, replace
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from goldgate import defaults
from goldgate.data import arrays, images
from goldgate.data import labels as labelling
from goldgate.data.files import first_bytes, open_data
from goldgate.data.samples import Source, read_samples
from goldgate.data.table import CsvTable, listed, read_table
from goldgate.data.trained import TrainedColumns, feature_names, feature_values
from goldgate.errors import InputError

from .categories import choose_columns

Reals = NDArray[np.float64]

CLASSIFICATION, REGRESSION = defaults.TRAIN_TASKS
_CLASS_NUMBERS = 100  # whole labels below this are their own class numbers
_FEW_VALUES = 20  # so many different whole numbers are classes, and more fractions a quantity
_SPLITS = ("x_train", "y_train", "x_test", "y_test")  # as Keras stores its data sets
TABLE_RULES = 3
"""How a table is read. A checkpoint resumes by the rules with which it began: under 1 the label is
the last column, and up to 2 a column with one text in every row is a feature."""
_REMEDY = "Name the column of labels with --label"


@dataclass(frozen=True)
class Labelled:
    """`labels` are class numbers or, if there are no `classes`, a row of quantities for each."""

    name: str
    features: Reals
    labels: NDArray[Any]
    classes: tuple[str, ...]
    columns: tuple[str, ...]  # the features' names, then the label's
    notes: tuple[str, ...] = ()
    pixels: bool = False  # the features were bytes
    held_out: int | None = None  # the last rows, if the source sets them apart

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.features.tobytes() + self.labels.tobytes()).hexdigest()


@dataclass(frozen=True)
class _Found:
    """A source's samples, before it is settled what their labels mean."""

    features: Any
    labels: Any
    columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    held_out: int | None = None
    classes: tuple[str, ...] | None = None  # if the labels are known to be class numbers


def read_labelled(
    source: Source,
    label: str | None = None,
    *,
    labels: Source | None = None,
    task: str | None = None,
    known: TrainedColumns | None = None,
    size: images.Size = None,
    table_rules: int = TABLE_RULES,
    **csv: Any,
) -> Labelled:
    """`known` are the columns and classes of a model to go on from. `csv` go to `read_table`."""
    named = isinstance(source, str | os.PathLike)
    name = str(source) if named else "the arrays"
    path = Path(name) if named else None
    is_pair = isinstance(source, tuple) and len(source) == 2
    if is_pair or (isinstance(source, str) and source in _BUILT_IN):
        if labels is not None or label is not None:
            raise InputError(f"the labels come with {name}: leave out --labels and --label")
        found = _Found(*cast(Any, source)) if is_pair else _BUILT_IN[name]()
    elif path and not path.exists():
        raise InputError(f"there is no file {path}: give xor, digits, a data file or a folder")
    elif path and not (path.is_dir() or images.is_picture(path) or arrays.holds_arrays(path)):
        found = _from_table(path, label, labels, known, table_rules, csv)
    elif path and labels is None and (splits := _from_splits(path)):
        found = splits
    else:
        samples = read_samples(source, labels, label=label, size=size, **csv)
        if samples.labels is None or len(samples.inputs) > 1:
            remedy = "give one array of features, and its labels with --labels or as the array 'y'"
            raise InputError(f"there are no labels, or several inputs, in {name}: {remedy}")
        in_folders = samples.pictures and labels is None
        classes = samples.classes if samples.classes or in_folders else None
        found = _Found(next(iter(samples.inputs.values())), samples.labels, classes=classes)
    return _settle(name, found, task, known)


def _xor() -> _Found:
    return _Found([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])


def _digits() -> _Found:
    """From scikit-learn's own file, as importing the package takes longer than an epoch."""
    file = distribution("scikit-learn").locate_file("sklearn/datasets/data/digits.csv.gz")
    rows = np.loadtxt(str(file), np.int64, delimiter=",")
    return _Found(rows[:, :-1], rows[:, -1])


_BUILT_IN = {"xor": _xor, "digits": _digits}


def _from_table(
    path: Path,
    label: str | None,
    labels: Source | None,
    known: TrainedColumns | None,
    rules: int,
    csv: Any,
) -> _Found:
    table = read_table(path, **csv)
    columns, own_label = known.find(table) if known else (None, None)
    if labels is not None:
        samples = read_samples(path, labels, label=label, **csv)
        values, classes = samples.labels, samples.classes or None
        targets = tuple(labelling.named_as_label(table))
    else:
        label = label or own_label or (table.names[-1] if rules == 1 else None)
        targets, classes = table.find_all(label) if label else (_find_label(table),), None
        values = table.numbers(targets) if targets[1:] else labelling.read_labels(table, targets[0])
    if not (names := [name for name in table.names if name not in targets]):
        raise InputError(f"{path} has one column: it needs features, and a label")
    columns, remarks = (
        (columns, []) if columns else choose_columns(table, names, 1 if rules <= 2 else 2)
    )
    for name in (name for name in targets if name in columns):
        raise InputError(f"{path}: '{name}' is one of the model's features. {_REMEDY}")
    notes = (*(f"Data: {note}." for note in table.notes), *remarks)
    notes += (f"The label is the column '{listed(targets)}'.",) * (labels is None)
    all_names = (*feature_names(columns), ",".join(targets) or "label")
    return _Found(feature_values(table, columns), values, all_names, notes, None, classes)


def _find_label(table: CsvTable) -> str:
    """The last column, or one whose name says so. If either could be it, the user chooses."""
    varying = (name for name in table.names[::-1] if _may_be_label(table, name))
    last, names = next(varying, table.names[-1]), labelling.named_as_label(table)
    measured = last in table.numeric_names and (table.column(last) % 1 > 0).any()
    texts = [n for n in table.names if n not in table.numeric_names and _may_be_label(table, n)]
    if len(texts) == 1 and texts[0] in names:
        names = [name for name in names if name in texts or name.lower() == "label"]
    elif not (names and measured):
        names = list(dict.fromkeys([last, *names]))
    return labelling.find_label(table, names) or last


def _may_be_label(table: CsvTable, name: str) -> bool:
    """Not a remark that is the same in every row."""
    return name in table.numeric_names or len({*table.text(name)}) > 1


def _from_splits(path: Path) -> _Found | None:
    """An .npz that has its own training and test sets, of which `run` takes the second."""
    if path.is_dir() or not first_bytes(path).startswith(b"PK"):
        return None
    with open_data(path) as file:
        names = {name.lower(): name for name in zipfile.ZipFile(file).namelist()}
        stored = [names[key] for name in _SPLITS if (key := f"{name}.npy") in names]
        if len(stored) < len(_SPLITS):
            return None
        archive = np.lib.npyio.NpzFile(file)
        x, y, test_x, test_y = (archive[name] for name in stored)
        return _Found(np.concatenate([x, test_x]), np.concatenate([y, test_y]), (), (), len(test_x))


def _settle(name: str, found: _Found, task: str | None, known: TrainedColumns | None) -> Labelled:
    rows, given = np.asarray(found.features), np.asarray(found.labels)
    if rows.ndim < 2 or not rows.size or rows.dtype.kind not in "biuf":
        raise InputError(f"{name}: the features must be numbers, with a row for each sample")
    if given.shape[:1] != rows.shape[:1] or not given.size:
        raise InputError(f"{name}: give one label for each of the {len(rows):,} samples")
    features = rows.reshape(len(rows), -1).astype(np.float64)
    _check_finite(name, "feature", features)
    count = features.shape[1]
    columns = found.columns or tuple(f"column {number + 1}" for number in range(count + 1))
    if known and len(known.names) == len(columns):
        columns = known.names
    given = given.reshape(len(given), -1)
    if found.classes:
        given = np.array(found.classes, object)[given]
    elif given.dtype.kind in "biuf":
        _check_finite(name, "label", given)
        if task != REGRESSION and given.shape[1] > 1 and _is_one_hot(given):
            given, task = given.argmax(axis=1)[:, None], CLASSIFICATION
    if (given == given[0]).all():
        raise InputError(f"{name}: every sample has the same label. {_REMEDY}")
    pixels = rows.dtype == np.uint8
    data = Labelled(name, features, given, (), columns, found.notes, pixels, found.held_out)
    if (task or _task_of(name, given, found.classes is not None)) == REGRESSION:
        if given.dtype.kind not in "biuf":
            raise InputError(f"{name}: regression needs numbers, not '{given[0, 0]}'. {_REMEDY}")
        return replace(data, labels=given.astype(np.float64))
    if given.shape[1] > 1:
        raise InputError(f"{name}: give one class for each sample, or --task {REGRESSION}")
    numbers, classes = _number_classes(name, given[:, 0], known, found.classes)
    return replace(data, labels=numbers.astype(np.int64), classes=classes)


def _check_finite(name: str, what: str, values: NDArray[Any]) -> None:
    if (wrong := ~(np.abs(values) <= np.finfo(np.float32).max)).any():
        sample, place = np.argwhere(wrong)[0] + 1
        raise InputError(f"{name}: {what} {place} of sample {sample} is not a finite float32")


def _is_one_hot(rows: NDArray[Any]) -> bool:
    return bool(np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all())


def _task_of(name: str, labels: NDArray[Any], are_classes: bool) -> str:
    if are_classes or labels.dtype.kind not in "iuf":
        return CLASSIFICATION
    values = np.unique(labels)
    whole, few = (values % 1 == 0).all(), len(values) <= _FEW_VALUES
    if whole and few and labels.shape[1] == 1:
        return CLASSIFICATION
    if not whole and not few:
        return REGRESSION
    raise InputError(
        f"{name}: the labels are {len(values):,} different {'whole ' * whole.item()}numbers, which "
        f"could be classes or a quantity. Give --task {CLASSIFICATION} or --task {REGRESSION}"
    )


def _number_classes(
    name: str, labels: NDArray[Any], known: TrainedColumns | None, listed_as: tuple[str, ...] | None
) -> labelling.Classes:
    if labels.dtype.kind == "b":
        labels = labels.astype(np.int64)
    if order := (known.classes if known else listed_as):
        return labelling.class_numbers(labelling.as_names(labels), name, order)
    if labels.dtype.kind not in "iuf":
        numbers, classes = labelling.number_names(labelling.as_names(labels), name)
    elif labels.min() >= 0 and labels.max() < _CLASS_NUMBERS and (labels % 1 == 0).all():
        numbers, classes = labels, tuple(map(str, range(int(labels.max()) + 1)))
    else:
        values, numbers = np.unique(labels, return_inverse=True)
        classes = tuple(labelling.as_names(values))
    if (count := len(np.unique(numbers))) > max(len(labels) // 2, 10):
        raise InputError(
            f"{name}: {len(labels):,} samples have {count:,} different labels. {_REMEDY}"
        )
    return numbers, classes
