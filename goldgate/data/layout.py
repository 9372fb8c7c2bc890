"""Finding a text table's delimiter, decimal mark, header and first row, from its first lines."""

from __future__ import annotations

import csv
import re
from collections import Counter
from dataclasses import dataclass

WHITESPACE = " "
_NUMBER = re.compile(r"[-+\u2212(]?\W?(\d[\d.,' \u00a0\u202f]*|[.,]\d+)([eE][-+]?\d+)?\s?[%)-]?")
_STAMP = re.compile(r"\d+[-/.:]\d+[-/.:]\d+|\d+:\d\d|\d{4}-\w\d")
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d+|\d{4}\.\d\d\.\d\d")
_NO_VALUE = {"nan", "inf", "-inf", "infinity", "-infinity", "na", "n/a", "null", "none"}
SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z]+[!?]|DIV/0!)")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    width: int
    header: list[str] | None
    start: int  # how many of the lines come before the data
    numeric: list[bool]  # for each column


def split(line: str, delimiter: str) -> list[str]:
    if delimiter == WHITESPACE:
        return line.split()
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def find_layout(lines: list[str]) -> Layout:
    """`lines` are the file's first ones, without blank lines and comments."""
    delimiter = _find_delimiter(lines)
    rows = [split(line, delimiter) for line in lines]
    body = rows[len(rows) // 2 :]
    width = Counter(map(len, body)).most_common(1)[0][0]
    columns = list(zip(*(row for row in body if len(row) == width), strict=True))
    numeric = [2 * sum(map(_is_value, cells)) > sum(map(bool, cells)) for cells in columns]
    if not any(numeric):
        named = width > 1 or _names_labels(rows[0])
        return Layout(delimiter, width, rows[0] if named else None, int(named), numeric)
    start = next(index for index, row in enumerate(rows) if _is_data(row, numeric) or row in body)
    named = start > 0 and _filled(rows[start - 1]) >= width
    if not named and start + 1 < len(rows) and _numbers_columns(rows[start], rows[start + 1]):
        start += 1
    above = [row for row in rows[:start] if width == 1 or sum(map(bool, row)) > 1 or not row[0]]
    header = max(above[::-1] if width == 1 else above, key=_filled, default=None)
    return Layout(delimiter, width, header, start, numeric)


def _find_delimiter(lines: list[str]) -> str:
    body = lines[len(lines) // 2 :]
    for delimiter in "\t;|,":
        if 2 * sum(len(split(line, delimiter)) > 1 for line in body) > len(body):
            return delimiter
    spaced = sum(len(line.split()) > 1 and _is_value(line.split()[-1]) for line in body)
    return WHITESPACE if 2 * spaced > len(body) else "\t"


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _is_value(cell: str) -> bool:
    if cell.lower() in _NO_VALUE or SPREADSHEET_ERROR.fullmatch(cell):
        return True
    return bool(_NUMBER.fullmatch(cell)) and not _DOTTED_DATE.match(cell)


def _is_data(row: list[str], numeric: list[bool]) -> bool:
    """A row with a number where the columns have them, or that opens with a date or a time."""
    if len(row) == len(numeric) and _STAMP.match(row[0]):
        return True
    cells = [cell for cell, wanted in zip(row, numeric, strict=False) if wanted and cell]
    values = sum(map(_is_value, cells))
    if values == len(cells):
        return values > 0
    return len(row) == len(numeric) and values > 0


def _numbers_columns(row: list[str], following: list[str]) -> bool:
    """Whether `row` is the header 0, 1, 2, ... that pandas writes for unnamed columns."""
    digits = [cell for cell in row if _is_value(cell)]
    if digits != [str(index) for index in range(len(digits))] or len(digits) < len(row) - 2:
        return False
    fractions = any(not cell.isdecimal() for cell in following)
    return len(digits) > 4 or (len(digits) > 1 and (len(digits) < len(row) or fractions))


def _names_labels(row: list[str]) -> bool:
    return row[0].lower() in ("y", "label", "labels", "class", "target", "name")
