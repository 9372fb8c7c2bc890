"""Finding a text table's delimiter, header, first row and decimal mark."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from goldgate.errors import InputError

Lines = dict[int, str]  # by line number

WHITESPACE = " "
LABEL_NAMES = ("label", "labels", "class", "target", "targets", "digit")
MISSING = re.compile(r"(?i)|-?inf(inity)?|nan|n/?a|null|none|#(N/A|[A-Z]+[!?]|DIV/0!)")
DATE_OR_TIME = re.compile(r"\d+[-/:]\d+[-/:]\d+|\d+\.\d\d?\.\d+|\d{4}-\w\d|\d+:\d\d")
# What people write for a number. Forms that are not plain are refused later, and not passed over.
_NUMBER = re.compile(r"[-+\u2212($€£]{0,2}(\d[\d.,'\s]*|[.,]\d+)([eE][-+]?\d+)?[%)€-]?")
_HAS_VALUE = re.compile(r"\d\W\d")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    numeric: list[bool]  # for each column
    header: list[str]  # empty if there is none
    first_line: int

    def is_row(self, number: int, line: str) -> bool:
        """A line that starts with # is one if it is whole, and that is a name such as `#12`."""
        if number < self.first_line or not line.startswith("#"):
            return number >= self.first_line
        cells, numeric = split(line, self.delimiter), self.numeric
        named = not numeric[0] and re.match(r"#\w", line) and not DATE_OR_TIME.search(cells[0])
        whole = len(cells) == len(numeric) and _is_data(cells, numeric)
        return bool(MISSING.fullmatch(cells[0]) or (named and whole))


def split(line: str, delimiter: str) -> list[str]:
    """One line's cells, for a look at them. pandas parses the table."""
    if '"' in line:
        cell = rf'(?:^|\{delimiter}) *("[^"]*(?:""[^"]*)*"|[^\{delimiter}]*)'
        return [found.strip('"').strip() for found in re.findall(cell, f" {line}".rstrip(" "))]
    return line.split() if delimiter == WHITESPACE else [c.strip() for c in line.split(delimiter)]


def find_layout(lines: Lines, has_header: bool | None, decimal: str | None) -> Layout:
    """From a file's first lines that are not blank. An error starts with the line's number."""
    texts = [line for line in lines.values() if not line.startswith("#")]
    if len(texts) < 2 and not (texts := [t for t in lines.values() if not re.match(r"#\W|#$", t)]):
        raise InputError("line 1: the file is empty")
    delimiter = _find_delimiter(texts[len(texts) // 2 :], decimal)
    body = [split(line, delimiter) for line in texts[len(texts) // 2 :]]
    width = Counter(map(len, body)).most_common(1)[0][0]
    columns = list(zip(*(row for row in body if len(row) == width), strict=True))
    numeric = [_holds_numbers(cells) for cells in columns]
    layout = Layout(delimiter, numeric, [], 0)
    numbers = [n for n, line in lines.items() if layout.is_row(n, line)] or list(lines)
    rows = [split(lines[number], delimiter) for number in numbers]
    start = next((at for at, row in enumerate(rows) if _is_data(row, numeric) or row in body), 0)
    above = [row for row in rows[:start] if width == 1 or len({*row} - {""}) > 1 or not row[0]]
    if width == 1:  # a title is as wide as the header, which is the last line that has no value
        above = [row for row in above if not _HAS_VALUE.search(row[0])][-1:] or above
    header = max(above, key=lambda row: len({*row, ""}), default=[])
    comment = split(lines.get(numbers[start] - 1, "").lstrip("# "), delimiter)
    if header:  # only a row of units may follow it
        below = range(rows.index(header) + 1, start)
        start = next((at for at in below if not _are_units(rows[at], numeric, columns)), start)
    elif has_header or (has_header is None and _is_header(rows[start:], numeric, numbers[start])):
        header, start = rows[start], start + 1
    elif start and (width, delimiter) == (2, ",") and all(map(str.isdecimal, rows[start][1:])):
        header = rows[start - 1]  # one name above numbers such as 0,5 is refused below
    elif len(comment) == width > 1 and delimiter != WHITESPACE:  # as numpy writes a header
        header = comment
    header, first_line = [] if has_header is False else header, [*numbers, max(lines) + 1][start]
    if header and (any(header[width:]) or any(numeric[len(header) :])):
        problem = f"line {first_line}: rows have {width} cells and the header {len(header)}"
        raise InputError(f"{problem}. Give --decimal , for a decimal comma, or else --header no")
    return Layout(delimiter, numeric, header, first_line)


def find_decimal_mark(lines: Lines, layout: Layout) -> str:
    """The first number that can be read in only one way decides."""
    doubtful: dict[int, tuple[int, str]] = {}  # each column's first number such as 1.023
    comma = '"' if layout.delimiter == "," else ","
    marked = {number: line for number, line in lines.items() if "." in line or comma in line}
    for number, column, cell in _number_cells(marked, layout):
        if _GROUPED.fullmatch(cell):
            doubtful.setdefault(column, (number, cell))
        elif marks := re.findall("[.,]", cell):
            return str(marks[-1])
    # A point is for decimals, unless dates have points too, or the column also has 987 or so.
    dotted = layout.delimiter == ";" and re.search(r"\d\.\d\d\.\d", next(iter(lines.values()), ""))
    cells = _number_cells(lines if doubtful else {}, layout)
    mixed = {column for _, column, cell in cells if re.fullmatch(r"-?[1-9]\d{0,2}", cell)}
    for column, (number, cell) in doubtful.items():
        if "," in cell or dotted or column in mixed:
            problem = f"the mark in '{cell}' could be for decimals or thousands"
            raise InputError(f"line {number}: {problem}. Give --decimal . or --decimal ,")
    return "."


def _number_cells(lines: Lines, layout: Layout) -> Iterator[tuple[int, int, str]]:
    for number, line in lines.items():
        for column, cell in enumerate(split(line, layout.delimiter)[: len(layout.numeric)]):
            if layout.numeric[column] and _is_number(cell):
                yield number, column, cell


def _find_delimiter(body: list[str], decimal: str | None) -> str:
    one_column = decimal == "," and all(re.fullmatch(r"-?[\d.]+(,\d+)?", line) for line in body)
    for delimiter in "" if one_column else "\t;|,":
        if 2 * sum(len(split(line, delimiter)) > 1 for line in body) > len(body):
            return delimiter
    words = [line.split() for line in body]
    spaced = sum(len(row) > 1 and (_is_number(row[-1]) or _is_number(row[0])) for row in words)
    return WHITESPACE if 2 * spaced > len(body) else "\t"


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and not DATE_OR_TIME.match(cell)


def _holds_numbers(cells: tuple[str, ...]) -> bool:
    given = [cell for cell in cells if not MISSING.fullmatch(cell)]
    return 2 * sum(map(_is_number, given)) > len(given) if given else any(cells)


def _is_data(row: list[str], numeric: list[bool]) -> bool:
    """A row with a number where the columns have them, or that opens with a date or a time."""
    cells = [cell for cell, wanted in zip(row, numeric, strict=False) if wanted and cell]
    values = [_is_number(cell) or bool(MISSING.fullmatch(cell)) for cell in cells]
    if len(row) != len(numeric):
        return any(values) and all(values)
    return any(values) or not any(numeric) or bool(DATE_OR_TIME.match(row[0]))


def _are_units(row: list[str], numeric: list[bool], columns: list[tuple[str, ...]]) -> bool:
    cells = list(zip(row, numeric, columns, strict=False))
    known = any(cell in {*column} - {""} or _HAS_VALUE.search(cell) for cell, _, column in cells)
    return not known and (len(row) < len(numeric) or any(c and number for c, number, _ in cells))


def _is_header(rows: list[list[str]], numeric: list[bool], line: int) -> bool:
    """Whether a first row that could be data names the columns, as `400,410,species` does."""
    first, rest = rows[0], [row for row in rows[1:] if len(row) == len(numeric)]
    columns = list(zip(first, zip(*rest or [["0"] * len(first)], strict=True), strict=False))
    # Words that do not occur again, each with the values below it.
    words = {c: {*below} for c, below in columns if not _is_number(c) and c not in below}
    dated = any(w.isalpha() and all(map(DATE_OR_TIME.match, below)) for w, below in words.items())
    if dated or first == ["", "0"] or {*map(str.lower, words)} & {*LABEL_NAMES, "y", "name"}:
        return True
    if not any(numeric):  # a file's name is data
        return len(words) == len(first) > 1 and not re.search(r"\.\w{3,4}$", first[0])
    numbers = [(cell, *below) for cell, below in columns if re.fullmatch(r"[\d.]+", cell)]
    if len(numbers) > 1 and all(cells[0] == str(at) for at, cells in enumerate(numbers)):  # pandas
        return len(numbers) > 4 or bool(words) or not all(c[1].isdecimal() for c in numbers)
    values = np.array([[_value(cell) for cell in cells] for cells in numbers]).T
    unlike = numbers and (abs(values[0] - values[1]) > 2 * np.ptp(values[1:], axis=0)).all()
    classes = (below for word, below in words.items() if word and not any(map(_is_number, below)))
    odd_word = any(8 * len(below) <= len(rest) for below in classes)
    odd_numbers = unlike and len(rest) > 7 and (np.diff(values[0]) > 0).all()
    if odd_word != bool(odd_numbers and (odd_word or len(numbers) > 1)):
        raise InputError(f"line {line} could be the header or a row: give --header yes or no")
    return odd_word


def _value(cell: str) -> float:
    return float(cell.replace(",", ".")) if re.fullmatch(r"-?\d+([.,]\d+)?", cell) else 0.0
