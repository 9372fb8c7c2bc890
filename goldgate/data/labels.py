"""Each sample's class: which column holds it, which row is the sample's, and its number."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError

from .images import SUFFIX
from .layout import LABEL_NAMES, MISSING
from .table import CsvTable, listed

Keys = CsvTable | Sequence[str]  # the samples' own table, or the paths of their pictures
Classes = tuple[NDArray[Any], tuple[str, ...]]  # each sample's number, and the names if any


def find_label(table: CsvTable, names: Sequence[str] | None = None) -> str | None:
    """The column called `label`, or the only one of `names`: by default, of those named alike."""
    names = named_as_label(table) if names is None else names
    names = [name for name in names if name.lower() in LABEL_NAMES[:2]] or names
    if len(names) > 1:
        several = f"several columns that could be the label: {listed(names)}"
        raise InputError(f"{table.path} has {several}. Choose one with --label")
    return names[0] if names else None


def named_as_label(table: CsvTable) -> list[str]:
    """The columns whose names say that they hold labels. Beside an `x`, `y` is a coordinate."""
    names = [name for name in table.names if name.lower() in LABEL_NAMES]
    return names or ["y"] * ("y" in table.names and "x" not in table.names)


def read_labels(table: CsvTable, name: str) -> NDArray[Any]:
    """Numbers if every cell is one, and else names. A stray word among numbers is an error."""
    if (plain := np.isfinite(values := table.column(name))).all():
        return values
    names = table.text(name)
    words = names[~plain]
    stray = plain.mean() > 0.5 and (len(words) == 1 or any(map(MISSING.fullmatch, words)))
    if (wrong := ~plain if stray else names == "").any():
        raise table.fault(int(wrong.argmax()), name, "is no class number, as the others are")
    return names


def pair_labels(table: CsvTable, keys: Keys, label: str | None) -> Any:
    """The table's labels, in the order of the samples."""
    named = [*table.find_all(label)] if label else named_as_label(table)
    key, rows = _find_rows(table, keys, named)
    if key is None:
        check_order(keys, str(table.path))
        first = table.cells.iloc[:, 0]
        row_numbers = first.name not in table.names and first.dtype.kind == "i"
        if row_numbers and not first.is_monotonic_increasing:
            remedy = "sort the rows by it, or remove it if they are in the order of the samples"
            raise InputError(f"the first column of {table.path} is out of order: {remedy}")
    others = named or [name for name in table.names if name != key]
    if len(others) > 1 and (label or not named) and {*others} <= {*table.numeric_names}:
        return table.numbers(others)[rows]  # one-hot rows, several labels, or quantities
    return read_labels(table, find_label(table, others) or table.names[0])[rows]


def check_order(keys: Keys, origin: str) -> None:
    """Labels that go by order need one order. Does img10 come before img2?"""
    paths = [] if isinstance(keys, CsvTable) else list(keys)
    padded = [re.sub(r"\d+", lambda number: number[0].zfill(20), p).split("/") for p in paths]
    for at in range(1, len(paths)):
        if padded[at] < padded[at - 1]:
            doubt = f"{paths[at]} could come before or after {paths[at - 1]} in {origin}"
            raise InputError(f"{doubt}: give --labels a CSV file with filename and label columns")


def _find_rows(table: CsvTable, keys: Keys, labels: list[str]) -> tuple[str | None, Any]:
    """The column that names the samples, if there is one, and the row of each."""
    for name in (name for name in table.cells if name not in labels and table.cells.shape[1] > 1):
        cells = table.text(name).tolist()
        if isinstance(keys, CsvTable):
            shared = name in keys.cells and name not in keys.numeric_names
            wanted = keys.text(name).tolist() if shared else []
            if wanted == cells:
                return name, slice(None)
            certain = shared and name != "column 1" and len({*wanted}) == len(wanted)
        else:
            wanted, certain = list(keys), bool(keys and SUFFIX.search(cells[0]))
        rows: dict[str, set[int]] = {}
        for row, cell in enumerate(cells):
            for spelling in _spellings(cell):
                rows.setdefault(spelling, set()).add(row)
        found = [next((rows[s] for s in _spellings(key) if s in rows), ()) for key in wanted]
        uses = Counter(chain(*found))
        lost = [k for k, at in zip(wanted, found, strict=True) if sum(uses[n] for n in at) != 1]
        if wanted and not lost:
            # A first column of numbers with no name may be ids, or only count one file's rows.
            if isinstance(keys, CsvTable) and not certain and table.cells[name].dtype.kind in "iuf":
                raise InputError(
                    f"the first columns of {keys.path} and {table.path} have the same numbers in "
                    "different orders. Name both 'id' to pair the rows by them, or remove that of "
                    "the labels to go by order"
                )
            return name, [min(each) for each in found]
        if certain or (any(found) and name in {*table.names} - {*table.numeric_names}):
            raise InputError(f"{table.path} must have one row whose '{name}' is {lost[0]}")
    return None, slice(None)


def _spellings(path: str) -> list[str]:
    """From the fullest to the shortest: `cats/007.png`, `007.png`, `cats/007`, `007`, `7`."""
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", path))[-4:]
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    stems = [SUFFIX.sub("", tail).casefold() for tail in tails]
    return [*tails, *stems, stems[-1].lstrip("0") or "0"]


def number_names(labels: NDArray[Any], origin: str) -> Classes:
    """Number names in sorted order. A class spelled in two ways would shift all that follow it."""
    names, numbers = np.unique(labels, return_inverse=True)
    seen: dict[str, str] = {}
    for name in names.tolist():
        if (other := seen.setdefault(_plain(name), name)) != name:
            both = f"{other[:60]!r} and {name[:60]!r}, which look like one"
            raise InputError(f"{origin} has {both}: spell them alike")
    return numbers.astype(np.int64), tuple(names.tolist())


def class_numbers(labels: NDArray[Any], origin: str, known: Sequence[str] = ()) -> Classes:
    """From class numbers, one-hot rows or names. `known` are the model's own classes, if any.

    Other numbers, such as quantities and masks, stay as they are.
    """
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
        labels = labels.argmax(axis=1)
    if labels.dtype.kind not in ("biufSUO" if labels.ndim == 1 else "" if known else "biuf"):
        kind = f"labels of type {labels.dtype} and shape {labels.shape}"
        raise InputError(f"{origin} has {kind}: give a class or a one-hot row for each sample")
    words = labels.dtype.kind in "SUO"
    if known and (words or not np.isin(labels, range(len(known))).all()):
        return _known_numbers(as_names(labels), origin, known), tuple(known)
    if words and not all(re.fullmatch(r"\d{1,9}", name) for name in as_names(labels)):
        return number_names(as_names(labels), origin)
    values = labels.astype(np.float64) if labels.ndim == 1 else labels
    for place in np.argwhere(~np.isfinite(values))[:1]:
        raise InputError(f"{origin}: sample {place[0]} has the label {values[*place]}. Remove it")
    whole = labels.ndim == 1 and ((values >= 0) & (values < 2**31) & (values % 1 == 0)).all()
    return values.astype(np.int64) if whole else values, ()


def as_names(labels: NDArray[Any]) -> NDArray[np.object_]:
    """Strings, each only as long as itself."""
    cells = (labels.astype(str) if labels.dtype.kind == "S" else labels).tolist()
    return np.array([f"{c:.17g}" if isinstance(c, float) else str(c) for c in cells], object)


def places_among(names: NDArray[Any], known: Sequence[str]) -> NDArray[np.int64]:
    """Each name's place, or -1. It may be spelled otherwise, as a spreadsheet saves `TRUE`."""
    exact = {name: place for place, name in enumerate(known)}
    similar = {_plain(name): place for name, place in exact.items()}
    places = {name: exact.get(name, similar.get(_plain(name), -1)) for name in {*names}}
    return np.array([places[name] for name in names], np.int64)


def _plain(name: str) -> str:
    """What all spellings of a name share. Single letters differ by case, as in an alphabet."""
    plain = unicodedata.normalize("NFKC", name).strip().rstrip(".") or name
    plain = re.sub(r"^0+(?=\d+$)", "", plain)
    return plain.casefold() if len(plain) > 1 else plain


def _known_numbers(names: NDArray[Any], origin: str, known: Sequence[str]) -> NDArray[np.int64]:
    found = places_among(names, known)
    if found.min() < 0:
        unknown = f"the model was not trained on the label '{names[found.argmin()][:60]}'"
        raise InputError(f"{unknown} of {origin}. Use only its classes: {listed(known)}")
    return found
