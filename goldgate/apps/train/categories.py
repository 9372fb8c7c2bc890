"""Which of a training table's columns of text hold categories, and which categories."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from goldgate.data.labels import number_names
from goldgate.data.table import CsvTable, listed
from goldgate.data.trained import Columns

_MOST_CATEGORIES = 100


def choose_columns(table: CsvTable, names: Sequence[str], fewest: int) -> tuple[Columns, list[str]]:
    """Those of `names` that give features, and a note on each one of text.

    A column with under `fewest` different texts is left out.
    """
    columns, notes = dict[str, Sequence[str]](), []
    for name in names:
        if name in table.numeric_names:
            columns[name] = ()
            continue
        cells = table.text(name)
        if (count := len({*cells})) > min(max(len(cells) // 2, 10), _MOST_CATEGORIES):
            notes.append(f"The column '{name}' is left out: it has {count:,} different texts.")
        elif count < fewest:
            notes.append(f"The column '{name}' is left out: it is the same in every row.")
        elif (plain := np.isfinite(table.column(name))).mean() > 0.5 and count > 10:
            problem = "is no number, as most of its column are. Correct it"
            raise table.fault(int(plain.argmin()), name, problem)
        else:
            columns[name] = found = number_names(cells, f"the column '{name}' of {table.path}")[1]
            notes.append(f"The column '{name}' gives a feature for each of: {listed(found)}.")
    return columns, notes
