"""The one reader of CSV and other text tables."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError

from .files import open_data
from .layout import SPREADSHEET_ERROR, WHITESPACE, Layout, find_layout, split

_HEAD_LINES = 64
_ROW_NUMBERS = ("", "unnamed: 0", "id", "index")
_SUMMARIES = re.compile(r"\W*((grand |sub)?totals?|sum|mean|average)\b", re.IGNORECASE)
_DECIMAL_COMMA = r"-?\d+(,\d+([eE][-+]?\d+)?)?"
_GROUPED = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


@dataclass(frozen=True)
class Table:
    """Named columns. Without a header row they are "column 1", "column 2" and so on."""

    path: Path
    names: tuple[str, ...]
    numeric_names: tuple[str, ...]
    notes: tuple[str, ...]
    _cells: Any  # a pandas DataFrame whose index is the line number
    _decimal_comma: bool
    row_numbers: str | None = None  # the column that numbers the rows, if it was kept

    def __len__(self) -> int:
        return len(self._cells)

    @property
    def lines(self) -> NDArray[np.int64]:
        """Each row's line in the file."""
        return np.asarray(self._cells.index)

    def find(self, name: str) -> str:
        """The column with this name, in any case, or with this number counted from 1."""
        if name in self.names:
            return name
        for number, known in enumerate(self.names, 1):
            if name.strip().lower() in (known.lower(), str(number)):
                return known
        raise InputError(f"{self.path} has no column '{name}'. It has: {', '.join(self.names)}")

    def text(self, name: str) -> NDArray[np.str_]:
        cells = self._cells[self.find(name)]
        if cells.isna().any():
            raise self._fault(cells.isna().idxmax(), cells.name, "the cell is empty")
        return np.array(cells.astype(str).str.strip().tolist(), dtype=str)

    def numbers(self, names: Sequence[str], allow_empty: bool = False) -> NDArray[np.float64]:
        """Rows x columns, all finite. With `allow_empty`, an empty cell is NaN and no error."""
        if not names:
            raise InputError(f"{self.path} has no column of numbers")
        return np.column_stack([self._numbers(self.find(name), allow_empty) for name in names])

    def _numbers(self, name: str, allow_empty: bool) -> NDArray[np.float64]:
        cells = self._cells[name]
        values = np.asarray(cells, np.float64) if cells.dtype.kind in "biuf" else self._parse(cells)
        wrong = ~np.isfinite(values)
        if allow_empty:
            wrong &= cells.notna().to_numpy()
        if wrong.any():
            line = cells.index[wrong.argmax()]
            if cells.isna()[line]:
                raise self._fault(line, name, "the cell is empty. Fill it or remove the row")
            raise self._fault(
                line, name, f"'{cells[line]}' is not a plain finite number, such as -1234.5"
            )
        return values

    def _parse(self, cells: Any) -> NDArray[np.float64]:
        import pandas as pd

        text = cells.astype(str).str.strip().str.replace("\u2212", "-")
        if self._decimal_comma:
            text = text.mask(text.str.contains(".", regex=False)).str.replace(",", ".")
        valid = pd.to_numeric(text, errors="coerce").notna()
        return np.array(text.where(valid, "nan").tolist(), dtype=np.float64)

    def _fault(self, line: int, name: str, problem: str) -> InputError:
        return InputError(f"{self.path}, line {line}, '{name}': {problem}")


def read_table(
    path: str | os.PathLike[str], limit: int | None = None, keep_row_numbers: bool = False
) -> Table:
    """The first `limit` rows of a table, without titles, comments, blank rows or row numbers."""
    path = Path(path)
    with open_data(path) as file:
        numbered = _content_lines(file, path)
        lines = dict(islice(numbered, _HEAD_LINES))
        if not lines:
            raise InputError(f"{path} is empty")
        head = list(lines.values())
        layout = find_layout(head)
        lines.update(islice(numbered, limit))
        rows = dict(islice(lines.items(), layout.start, limit and layout.start + limit))
        comma = _has_decimal_comma(path, head, rows, layout)
        cells = _parse_rows(path, rows, layout, comma)
    return _name_columns(path, cells, layout, comma, keep_row_numbers)


def _content_lines(file: IO[bytes], path: Path) -> Iterator[tuple[int, str]]:
    text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="backslashreplace")
    for number, line in enumerate(text, 1):
        if "\0" in line or line.startswith("PK\x03\x04"):
            raise InputError(
                f"{path} is not UTF-8 text or a known array format. "
                "Save it as 'CSV UTF-8', .npy, .npz or IDX"
            )
        comment = line.startswith("#") and not SPREADSHEET_ERROR.match(line)
        if line.strip(' \t\n,;|"\x1a') and not comment and not line.startswith("sep="):
            yield number, line.rstrip("\n")


def _has_decimal_comma(path: Path, head: list[str], rows: dict[int, str], layout: Layout) -> bool:
    """Whether commas inside numbers are decimal marks. Stops where they could be read two ways."""
    one_name = layout.width == 2 and layout.start and not layout.header
    if one_name and all(re.fullmatch(_DECIMAL_COMMA, line) for line in rows.values()):
        raise InputError(
            f"{path}, line {next(iter(rows))}: '{head[layout.start]}' could be two numbers or "
            "one with a decimal comma. Name both columns, or use decimal points"
        )
    marked = {
        cell: number
        for number, line in rows.items()
        if ('"' if layout.delimiter == "," else ",") in line
        for cell, numeric in zip(split(line, layout.delimiter), layout.numeric, strict=False)
        if numeric and "," in cell
    }
    if marked and all(re.fullmatch(_GROUPED, cell) for cell in marked):
        cell, number = next(iter(marked.items()))
        raise InputError(
            f"{path}, line {number}: the comma in '{cell}' could mark decimals or thousands. "
            "Save numbers with a decimal point and no grouping"
        )
    return any("." not in cell and not re.fullmatch(_GROUPED, cell) for cell in marked)


def _parse_rows(path: Path, rows: dict[int, str], layout: Layout, decimal_comma: bool) -> Any:
    import pandas as pd

    if not rows:
        raise InputError(f"{path} has a header but no rows")
    for number, line in rows.items():
        if line.count(layout.delimiter) != layout.width - 1 or '"' in line:
            _check_row(path, number, line, layout)
    number, line = next(reversed(rows.items()))
    if len(rows) > 1 and any(layout.numeric) and _SUMMARIES.match(line):
        raise InputError(f"{path}, line {number}: this row sums up the others. Remove it")
    cells = pd.read_csv(
        io.StringIO("\n".join(rows.values())),
        sep=r"\s+" if layout.delimiter == WHITESPACE else layout.delimiter,
        names=range(layout.width),
        usecols=range(layout.width),
        decimal="," if decimal_comma else ".",
        skipinitialspace=True,
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    return cells.set_axis(list(rows))


def _check_row(path: Path, number: int, line: str, layout: Layout) -> None:
    cells = split(line, layout.delimiter)
    if line.count('"') % 2:
        raise InputError(f"{path}, line {number}: a quote is not closed. Keep a row on one line")
    if any(cells[layout.width :]) or any(layout.numeric[len(cells) :]):
        raise InputError(
            f"{path}, line {number} has {len(cells)} cells where the other rows have "
            f"{layout.width}: '{line[:60]}'. Complete or remove it"
        )


def _name_columns(
    path: Path, cells: Any, layout: Layout, decimal_comma: bool, keep_row_numbers: bool
) -> Table:
    header = layout.header or []
    if any(header[layout.width :]):
        raise InputError(
            f"{path}: the header names {len(header)} columns but the rows have {layout.width}"
        )
    given = header + [""] * (layout.width - len(header))
    filled = cells.notna().any()
    kept = [index for index in range(layout.width) if given[index] or filled[index]]
    notes = []
    if layout.start > bool(header):
        notes.append(f"rows read from line {cells.index[0]}, below the titles")
    numbered = header and len(kept) > 1 and given[kept[0]].lower() in _ROW_NUMBERS
    if numbered and not keep_row_numbers:
        notes.append("the first column left out, as it numbers the rows")
        kept.pop(0)
    names: dict[str, int] = {}
    for index in kept:
        name = given[index] or f"column {len(names) + 1}"
        names[f"{name} ({len(names) + 1})" if name in names else name] = index
    numeric = tuple(name for name, index in names.items() if layout.numeric[index])
    cells = cells[kept].set_axis(list(names), axis=1)
    first = next(iter(names)) if numbered and keep_row_numbers else None
    return Table(path, tuple(names), numeric, tuple(notes), cells, decimal_comma, first)
