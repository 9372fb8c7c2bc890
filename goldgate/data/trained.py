"""Reading a table for a model from `goldgate train`, which knows its columns and categories."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError

from .labels import places_among
from .table import CsvTable, listed

Columns = Mapping[str, Sequence[str]]
"""Each column of features, with its categories. A column of numbers has none."""

_UNNAMED = re.compile(r"column (\d+)")


class FoundColumns(NamedTuple):
    """Under the table's own names. Several columns of labels have commas between them."""

    features: Columns
    label: str | None


@dataclass(frozen=True)
class TrainedColumns:
    """A model's features, then its label, and its classes. `colour=red` is a category's feature."""

    names: tuple[str, ...]
    classes: tuple[str, ...]

    def find(self, table: CsvTable) -> FoundColumns:
        """The columns in the model's order. They go by place only if either side has no header."""
        wanted, label = self._source_columns(table), self.names[-1]
        count, unnamed = len(wanted), all(map(_UNNAMED.fullmatch, wanted))
        places = [int(n[1]) for name in (*wanted, label) if (n := _UNNAMED.fullmatch(name))]
        if len(places) > count and max(places) == len(table.names):  # laid out as in training
            *found, label = (table.names[place - 1] for place in places)
            return FoundColumns(dict(zip(found, wanted.values(), strict=True)), label)
        if (unnamed or _has_no_header(table)) and len(table.names) - count in (0, 1):
            features = dict(zip(table.names, wanted.values(), strict=False))
            return FoundColumns(features, next(iter(table.names[count:]), None))
        own_name = _name_finder(table)
        features = {own: wanted[name] for name in wanted if (own := own_name(name))}
        if len(features) < count or unnamed:
            lacking = [f"no column '{name}' among its " for name in wanted if not own_name(name)]
            raise InputError(
                f"{table.path} has {''.join(lacking[:1])}{len(table.names):,} columns, and the "
                f"model takes {count:,}: {listed([*wanted])}. Name them so, or put them in that "
                "order and give --header no"
            )
        others = [name for name in table.names if name not in features]
        for parts in ([label], label.split(",")):
            if {*(labels := [own_name(part) for part in parts])} <= {*others}:
                return FoundColumns(features, ",".join(map(str, labels)))
        return FoundColumns(features, others[0] if others == [table.names[-1]] else None)

    def _source_columns(self, table: CsvTable) -> Columns:
        """A table may also have a category's feature as a column of its own, of 0 and 1."""
        features = self.names[:-1]
        if _has_no_header(table) and len(table.numeric_names) >= len(features):
            return dict.fromkeys(features, ())
        own_name, spelled = _name_finder(table), {name.casefold() for name in table.cells}
        columns: dict[str, list[str]] = {}
        for feature in features:
            marks = [at for at, letter in enumerate(feature) if letter == "="]
            if not marks or feature.casefold() in spelled:
                columns[feature] = []
            else:  # the name of a column may have the mark too
                at = next((at for at in marks if own_name(feature[:at])), marks[0])
                columns.setdefault(feature[:at], []).append(feature[at + 1 :])
        return columns


def feature_names(columns: Columns) -> list[str]:
    """A name for each column of `feature_values`."""
    return [
        feature
        for name, categories in columns.items()
        for feature in [f"{name}={category}" for category in categories] or [name]
    ]


def feature_values(table: CsvTable, columns: Columns) -> NDArray[np.float64]:
    """Rows x features. A column of categories gives a feature of 0 or 1 for each of them."""
    if not any(columns.values()):
        return table.numbers([*columns])
    parts = []
    for name, categories in columns.items():
        if not categories:
            parts.append(table.numbers([name]))
            continue
        if (places := places_among(table.text(name), categories)).min() < 0:
            problem = f"is no category that the model was trained on. Use: {listed(categories)}"
            raise table.fault(int(places.argmin()), name, problem)
        parts.append(np.eye(len(categories))[places])
    return np.hstack(parts)


def _has_no_header(table: CsvTable) -> bool:
    return table.names[0] == "column 1"


def _name_finder(table: CsvTable) -> Callable[[str], str | None]:
    """Gives the table's own spelling of a name, which may differ in case and punctuation."""
    similar = {_letters(name): name for name in table.cells}
    return lambda name: name if name in table.cells else similar.get(_letters(name))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
