"""The one reader of tables: CSV and other text, .xlsx and Parquet."""

import io
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError

from .files import first_bytes, is_workbook, open_data
from .layout import MISSING, WHITESPACE, Layout, Lines, find_decimal_mark, find_layout, split

File = str | os.PathLike[str]
_HEAD_LINES, _HEAD_CHARACTERS = 64, 1 << 20
_SUMMARY = re.compile(r"(?i)\W*((grand |sub)?totals?|sum|summe|gesamt|mean|average)\b")


@dataclass(frozen=True, eq=False)
class CsvTable:
    """Named columns. Without a header row they are "column 1", "column 2" and so on."""

    path: Path
    cells: Any  # a pandas DataFrame whose index is the line number
    names: tuple[str, ...]  # of all its columns but a first one of row numbers, or an index
    numeric_names: tuple[str, ...]
    decimal: str
    grouped: bool  # whether the other mark may group thousands
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.cells)

    def find(self, name: str) -> str:
        """The column with this name, in any case, or with this number counted from 1."""
        if name in self.cells:
            return name
        for number, known in enumerate(self.cells, 1):
            if name.strip().lower() in (known.lower(), str(number)):
                return str(known)
        raise InputError(f"{self.path} has no column '{name}'. It has: {listed(self.names)}")

    def find_all(self, names: str) -> tuple[str, ...]:
        """One column, or several with commas between."""
        return tuple(map(self.find, [names] if names in self.cells else names.split(",")))

    def text(self, name: str, rows: int | None = None) -> NDArray[np.object_]:
        """A column's first `rows` as strings, with "" for an empty cell."""
        cells = self.cells[self.find(name)].iloc[:rows].astype(object).fillna("").astype(str)
        return np.array(cells.str.strip().str.normalize("NFC"), object)

    def column(self, name: str) -> NDArray[np.float64]:
        """A column with NaN for each cell that is no plain number."""
        import pandas as pd

        if self.cells[name].dtype.kind in "iuf":
            return np.asarray(self.cells[name], np.float64)
        text, other = pd.Series(self.text(name)), ",."[self.decimal == ","]
        if self.grouped:
            valid = text.str.fullmatch(rf"\W?\d{{1,3}}([{other}'\s]\d{{3}})+(\{self.decimal}\d+)?")
            text = text.mask(valid, text.str.replace(rf"[{other}'\s]", "", regex=True))
        text = text.mask(text.str.contains(other, regex=False), "")
        text = text.str.replace("\u2212", "-").str.replace(",", ".")
        return np.array(text.where(pd.to_numeric(text, errors="coerce").notna(), "nan"), np.float64)

    def numbers(self, names: Sequence[str], allow_empty: bool = False) -> NDArray[np.float64]:
        """Rows x columns, all finite. With `allow_empty`, an empty cell or `NA` is NaN."""
        if not names:
            raise InputError(f"{self.path} has no column of numbers")
        chosen = self.cells[[self.find(name) for name in names]]
        if (values := np.ascontiguousarray(chosen)).dtype.kind not in "iuf":
            values = np.column_stack([self.column(name) for name in chosen])
        if (wrong := ~np.isfinite(values)).any() and allow_empty:
            empty = [[*map(MISSING.fullmatch, self.text(name))] for name in chosen]
            wrong &= np.isinf(values) | ~np.array(empty, bool).T
        for row, column in np.argwhere(wrong)[:1]:
            problem = "is no plain number. Correct it, or give its decimal mark with --decimal"
            if (name := chosen.columns[column]) in {*self.names} - {*self.numeric_names}:
                problem = "is text, as most of its column is. Choose a column of numbers"
            raise self.fault(row, name, problem)
        return np.asarray(values, np.float64)

    def fault(self, row: int, name: str, problem: str) -> InputError:
        """An error that names a cell by its line and its value."""
        cell = self.text(name)[row][:60]
        what = f"'{cell}' {problem}" if cell else "the cell is empty. Fill it or remove the row"
        return InputError(f"{self.path}, line {self.cells.index[row]}, '{name}': {what}")


def listed(names: Sequence[str]) -> str:
    """The first ten, for a message."""
    return ", ".join(name[:60] for name in names[:10]) + ", ..." * (len(names) > 10)


def read_table(
    path: File, limit: int | None = None, header: bool | None = None, decimal: str | None = None
) -> CsvTable:
    """The first `limit` rows of a table, without titles, comments, blank rows or row numbers."""
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal is {decimal!r}: it must be . or ,")
    with open_data(path := Path(path)) as file:
        parquet, sheets, indices = first_bytes(path).startswith(b"PAR1"), list[str](), 0
        if typed := parquet or is_workbook(path):
            file, sheets, indices = _as_text(file, path, parquet, decimal)
            header = True if parquet and header is None else header
        content = _content_lines(file)
        try:
            layout = find_layout(head := dict(_head(content)), header, decimal)
            rows = ((n, line) for n, line in chain(head.items(), content) if layout.is_row(n, line))
            lines = dict(islice(rows, limit and limit + _HEAD_LINES))
            mark = decimal or ("." if typed else find_decimal_mark(lines, layout))
            cells, numeric = _parse(lines, limit, layout, mark)
        except InputError as error:
            raise InputError(f"{path}, {error}") from None
    notes = ("the first column left out, as it numbers the rows",) * _numbers_rows(cells, layout)
    names = tuple(cells)[indices or len(notes) :]
    notes = (f"the index left out: {listed(tuple(cells)[:indices])}",) if indices else notes
    notes += (f"rows read from line {layout.first_line}",) * (layout.first_line > 2)
    notes += tuple(f"only the sheet '{sheets[0]}' read, and not '{other}'" for other in sheets[1:2])
    numbers = tuple(name for name in names if name in numeric)
    return CsvTable(path, cells, names, numbers, mark, bool(decimal), notes)


def _as_text(
    file: IO[bytes], path: Path, parquet: bool, decimal: str | None
) -> tuple[IO[bytes], list[str], int]:
    """A line for each row of the first sheet with numbers, the sheets' names from it on, and how
    many of the first columns are a Parquet file's index."""
    import pandas as pd

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles, which do not matter here
            sheets = (
                {"": _with_lists_spread(pd.read_parquet(file))}
                if parquet
                else pd.read_excel(file, None, header=None, dtype=object, na_filter=False)
            )
    except Exception as error:  # the libraries raise many kinds, and the cause is the file
        raise InputError(f"{path} is damaged ({error}). Copy or save it again") from error
    filled = [name for name, sheet in sheets.items() if sheet.size]
    if len(filled) > 1:  # pass over a cover sheet
        filled.sort(key=lambda name: {int, float}.isdisjoint(map(type, sheets[name].values.flat)))
    frame = sheets[filled[0]].replace(r"\s", " ", regex=True) if filled else pd.DataFrame()
    frame = frame.rename(columns=lambda name: " ".join(str(name).split()))
    if decimal == ",":  # it is for cells of text, and the others must be written to match
        frame = frame.map(lambda c: str(c).replace(".", ",") if isinstance(c, float) else c)
    counts_up = isinstance(frame.index, pd.RangeIndex) and frame.index.step > 0
    indices = 0 if counts_up else frame.index.nlevels
    text = frame.to_csv(sep="\t", header=parquet, index=indices > 0)
    return io.BytesIO(text.encode()), filled, indices


def _with_lists_spread(frame: Any) -> Any:
    """A column that holds a list in each row gives a column for each place, as in `x[0]`."""
    import pandas as pd

    def spread(name: object, cells: Any) -> Any:
        if not len(cells) or not isinstance(cells.iloc[0], np.ndarray):
            return cells
        places = pd.DataFrame([np.ravel(cell) for cell in cells], cells.index)
        return places.rename(columns=lambda place: f"{name}[{place}]")

    return pd.concat([spread(name, cells) for name, cells in frame.items()], axis=1)


def _content_lines(file: IO[bytes]) -> Iterator[tuple[int, str]]:
    text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="backslashreplace")
    for number, line in enumerate(text, 1):
        if "\0" in line or line.startswith("PK\x03\x04"):
            raise InputError(f"line {number}: this is no CSV file, or not UTF-8. Save it as one")
        if line.strip(' \t\n,;|"\x1a') and not line.startswith(("sep=", "```")):
            yield number, line.rstrip("\n")


def _head(content: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Enough lines to find the layout by."""
    count = characters = 0
    for number, line in content:
        yield number, line
        count, characters = count + (not line.startswith("#")), characters + len(line)
        if count == _HEAD_LINES or (count > 8 and characters > _HEAD_CHARACTERS):
            return


def _parse(lines: Lines, limit: int | None, layout: Layout, decimal: str) -> tuple[Any, set[str]]:
    """The named cells, and the names of the columns of numbers."""
    import pandas as pd

    if not lines:
        raise InputError(f"line {layout.first_line}: there is a header but no rows")
    rows, width = dict(islice(lines.items(), limit)), len(layout.numeric)
    for number, line in rows.items():
        if line.count(layout.delimiter) != width - 1 or '"' in line:
            _check_row(number, line, layout)
    for number in list(rows)[1:][-3:] if any(layout.numeric) and len(rows) == len(lines) else ():
        word = _SUMMARY.match(lines[number])
        if word and sum(line.startswith(word[0]) for line in lines.values()) == 1:
            raise InputError(f"line {number}: this row sums up the others. Remove it")
    cells = pd.read_csv(
        io.BytesIO("\n".join(rows.values()).encode()),
        sep=r"\s+" if layout.delimiter == WHITESPACE else layout.delimiter,
        names=range(width),
        usecols=range(width),
        dtype={column: object for column in range(width) if not layout.numeric[column]},
        decimal=decimal,
        skipinitialspace=True,
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    places: dict[str, int] = {}
    for index, (given, filled) in enumerate(zip_longest(layout.header[:width], cells.count())):
        name = given or f"column {len(places) + 1}"
        if given or filled:
            places[f"{name} ({len(places) + 1})" if name in places else name] = index
    named = cells[list(places.values())].set_axis(list(places), axis=1).set_axis(list(rows), axis=0)
    return named, {name for name, index in places.items() if layout.numeric[index]}


def _check_row(number: int, line: str, layout: Layout) -> None:
    cells, width = split(line, layout.delimiter), len(layout.numeric)
    if line.count('"') % 2:
        raise InputError(f"line {number}: a quote is not closed. Keep a row on one line")
    if any(cells[width:]) or any(layout.numeric[len(cells) :]):
        counts = f"{len(cells)} cells where the other rows have {width}"
        raise InputError(f"line {number} has {counts}: '{line[:60]}'. Complete or remove it")


def _numbers_rows(cells: Any, layout: Layout) -> bool:
    """A first column called `Id` may as well be a drain current, with fractions or repeats."""
    name, first = cells.columns[0].lower(), cells.iloc[:, 0]
    fractions = first.dtype.kind == "f" and (first % 1).any()
    identifies = name in ("id", "index") and first.is_unique and not fractions
    unnamed = layout.header and name in ("column 1", "#", "unnamed: 0")
    return bool(cells.shape[1] > 1 and (identifies or unnamed))
