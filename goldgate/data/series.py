"""One series from a table: which column it is, and whether its rows are evenly spaced in time."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate.errors import InputError

from .samples import holds_table
from .table import Table, read_table

Reals = NDArray[np.float64]

_TIME_NAME = re.compile(
    r"((unix|epoch|elapsed|run|test|sample) ?)?"
    r"(t|n|i|no|nr|id|idx|index|row|(time ?)?step|sample|cycle|epoch|elapsed|"
    r"(date ?)?time( ?stamp)?|ts|date|zeit|year|quarter|month|week|day|hour|minute|second|milli)s?"
    r"( (no|nr|number|index|count|ms|us|ns|s|sec|min|h|utc))?"
)
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?")
_DATE = re.compile(r"\d{4}|\d+[-/.]\w+[-/.]\d+|^[A-Za-z]{3}-\d\d$")
_DIGITS_OF_DATE = re.compile(r"(19|20)\d\d(\d\d){1,5}")  # 202403 to 20240315093000
_DAY_SECONDS = 86_400
_GAP = 1.75  # times the usual step
_IRREGULAR = 0.1  # with gaps after this share of the rows, there is no usual step
_SHARED_TIMES = 0.4  # of the rows, when two sensors take turns
_REMEDY = "or give --ignore-time to take the rows as they are"


@dataclass(frozen=True, eq=False)
class Series:
    """`runs` are separate stretches of one quantity, such as one for each device in the file."""

    name: str
    runs: list[Reals]
    notes: tuple[str, ...] = ()


def read_series(
    source: str | os.PathLike[str] | ArrayLike, column: str | None = None, ignore_time: bool = False
) -> Series:
    """From a text table, or from an array of one dimension."""
    if not isinstance(source, str | os.PathLike):
        return Series("series", [_from_array(source)])
    if not holds_table(source):
        raise InputError(f"{source} is no CSV file: save the series as a column of one")
    table = read_table(source, keep_row_numbers=True)
    times = [name for name in table.numeric_names if _counts_time(table, name)]
    name = _only_candidate(table, times) if column is None else table.find(column)
    values = table.numbers([name])[:, 0]
    if ignore_time:
        return Series(name, [values], table.notes)

    clocks, parts = _clocks(table, [n for n in times if n != name])
    clocks = [(n, clock) for n, clock in clocks if np.isfinite(clock).all() and len(clock) > 2]
    clocks.sort(key=lambda each: bool((np.abs(np.diff(each[1])) == 1).all()))  # counters hide gaps
    _check_one_source(table, clocks, {name, *parts})
    starts, notes = _run_starts(table, clocks), list(table.notes)
    if len(starts):
        notes.append(
            f"{len(starts) + 1} runs, as time starts again on line {table.lines[starts[0]]}"
        )
    backwards = _check_spacing(table, clocks, starts, notes)
    runs = [run[::-1] if backwards else run for run in np.split(values, starts)]
    return Series(name, runs, tuple(notes))


def _from_array(source: ArrayLike) -> Reals:
    try:
        values = np.asarray(source, np.float64).squeeze()
    except (TypeError, ValueError):
        raise InputError("a series is a file or an array of numbers") from None
    if values.ndim != 1:
        raise InputError(f"a series has one dimension, not shape {values.shape}: give one column")
    if not np.isfinite(values).all():
        place = np.isfinite(values).argmin()
        raise InputError(f"value {place} of the series is {values[place]}: fill or remove it")
    return values


def _column(table: Table, name: str) -> Reals:
    """All NaN if a cell is no plain number, which matters only in the series itself."""
    try:
        return table.numbers([name], allow_empty=True)[:, 0]
    except InputError:
        return np.full(len(table), np.nan)


def _is_named_as_time(name: str) -> bool:
    words = " ".join(re.findall(r"[a-z0-9]+", re.sub(r"[(\[].*", "", name.lower())))
    return bool(_TIME_NAME.fullmatch(words))


def _counts_time(table: Table, name: str) -> bool:
    """By its name without any unit, as dates in digits, or as nearly all its steps are alike."""
    if _is_named_as_time(name) or (name == table.row_numbers and len(table.numeric_names) > 1):
        return True
    steps = np.diff(_column(table, name))
    if len(table.numeric_names) == 1 or not len(steps) or not (usual := np.median(steps)):
        return False
    if (digits := _date_digits(table, name)) is not None and _seconds(digits) is not None:
        return True
    return bool(np.isclose(steps, usual, rtol=1e-3, atol=0).mean() >= 1 - _IRREGULAR)


def _only_candidate(table: Table, times: list[str]) -> str:
    names = [name for name in table.numeric_names if name not in times]
    names = names or [name for name in times[1:] if not _is_named_as_time(name)]
    names = [name for name in names if np.ptp(_column(table, name)) != 0] or names
    if len(names) > 1:
        raise InputError(
            f"{table.path} has several columns that could be the series: {', '.join(names)}. "
            "Choose one with --column"
        )
    if not names:
        raise InputError(
            f"{table.path} has no column of numbers but for time or an index. "
            f"Choose one with --column: {', '.join(table.names)}"
        )
    return names[0]


def _texts(table: Table) -> Iterator[tuple[str, NDArray[np.str_]]]:
    for name in table.names:
        if name not in table.numeric_names:
            try:
                yield name, table.text(name)
            except InputError:  # a column of remarks, with empty cells
                continue


def _clocks(table: Table, times: list[str]) -> tuple[list[tuple[str, Reals]], set[str]]:
    """Every way to tell a row's time, and the columns that they use. Dates are in seconds."""
    clocks, used = [], set[str]()
    for names, cells in _possible_dates(table, times):
        if used.isdisjoint(names) and (seconds := _seconds(cells)) is not None:
            clocks.append((" ".join(names), seconds))
            used.update(names)
    return clocks + [(n, _column(table, n)) for n in times if n not in used], used | {*times}


def _possible_dates(table: Table, times: list[str]) -> Iterator[tuple[list[str], NDArray[np.str_]]]:
    """A date that is spread over columns comes first, as no one part shows every gap."""
    texts = dict(_texts(table))
    for day, hour in pairwise(table.names):
        if day in texts and hour in texts and _TIME_OF_DAY.fullmatch(texts[hour][0]):
            yield [day, hour], np.char.add(np.char.add(texts[day], " "), texts[hour])
    named = {name.lower(): name for name in times}
    if "year" in named and "month" in named:
        parts = [named[part] for part in ("year", "month", "day") if part in named]
        rows = zip(*(_column(table, part) for part in parts), strict=True)
        yield parts, np.array(["".join(f"{value:02.0f}" for value in row) for row in rows])
    yield from (([name], cells) for name, cells in texts.items())
    for name in times:
        if (digits := _date_digits(table, name)) is not None:
            yield [name], digits


def _date_digits(table: Table, name: str) -> NDArray[np.str_] | None:
    values = _column(table, name)
    return np.char.mod("%.15g", values) if _DIGITS_OF_DATE.fullmatch(f"{values[0]:.15g}") else None


def _seconds(cells: NDArray[np.str_]) -> Reals | None:
    """None if they are no dates or times. Of day first and month first, the more even."""
    import pandas as pd

    if _TIME_OF_DAY.fullmatch(cells[0]):
        full = cells if cells[0].count(":") == 2 else np.char.add(cells, ":00")
        seconds = np.asarray(pd.to_timedelta(full, errors="coerce").total_seconds())
        return np.unwrap(seconds, period=_DAY_SECONDS)
    if not _DATE.search(cells[0]):
        return None
    ways: list[dict[str, Any]]
    ways = [{"format": "ISO8601"}, {"format": "%b-%y"}, {"dayfirst": False}, {"dayfirst": True}]
    if _DIGITS_OF_DATE.fullmatch(cells[0]):
        ways = [{"format": "%Y%m%d%H%M%S"[: len(cells[0]) - 2]}]
    readings = []
    for options in ways:
        with warnings.catch_warnings(action="ignore"):
            dates = pd.to_datetime(cells, errors="coerce", utc=True, **options)
        if not dates.hasnans:
            readings.append(np.asarray((dates - dates[0]).total_seconds()))
            if "format" in options:
                break
    return min(readings, key=lambda seconds: int(_uneven(np.diff(seconds)).sum()), default=None)


def _check_one_source(table: Table, clocks: list[tuple[str, Reals]], known: set[str]) -> None:
    """Stops if time stands still while a label changes: several sensors take turns."""
    if not clocks or (still := np.diff(clocks[0][1]) == 0).mean() < _SHARED_TIMES:
        return
    for name, cells in (*_texts(table), *((n, _column(table, n)) for n in table.numeric_names)):
        turns = (cells[1:] != cells[:-1])[still].all()
        if name not in known and turns and len(set(cells.tolist())) <= len(cells) // 10:
            raise InputError(
                f"{table.path}, line {table.lines[still.argmax() + 1]}: rows with another '{name}' "
                f"share one time, so there are several series. Keep the rows of one, {_REMEDY}"
            )


def _uneven(steps: Reals) -> NDArray[np.bool_]:
    usual = np.median(steps) if len(steps) else 0
    return (steps * usual < 0) | (np.abs(steps) > _GAP * abs(usual))


def _run_starts(table: Table, clocks: list[tuple[str, Reals]]) -> NDArray[np.intp]:
    """The rows where a label changes, if time starts again at each of them and nowhere else."""
    for _, clock in clocks:
        steps = np.diff(clock)
        restarts = np.flatnonzero(steps * np.median(steps) < 0) + 1
        labels = (cells for _, cells in _texts(table))
        numbers = (_column(table, name) for name in table.numeric_names)
        if len(restarts) and any(
            np.array_equal(np.flatnonzero(cells[1:] != cells[:-1]) + 1, restarts)
            and len(set(cells.tolist())) == len(restarts) + 1
            and (cells.dtype.kind == "U" or len(clocks) == 1)  # a year is no label
            for cells in (*labels, *numbers)
        ):
            return restarts
    return np.empty(0, np.intp)


def _check_spacing(
    table: Table, clocks: list[tuple[str, Reals]], starts: NDArray[np.intp], notes: list[str]
) -> bool:
    """Stops at a gap, and gives whether the newest row comes first."""
    lines = np.delete(table.lines[1:], starts - 1)
    for name, clock in clocks:
        steps = np.delete(np.diff(clock), starts - 1)
        usual = np.median(steps)
        back, uneven = steps * usual < 0, _uneven(steps)
        if not usual or (back.any() and len(clocks) > 1):  # one part of a date, such as the month
            continue
        if back.any():
            raise InputError(
                f"{table.path}, line {lines[back.argmax()]}: '{name}' is out of order. "
                f"Sort the rows, {_REMEDY}"
            )
        if uneven.mean() > _IRREGULAR:
            notes.append(f"'{name}' has uneven steps, first on line {lines[uneven.argmax()]}")
        elif uneven.any():
            raise InputError(
                f"{table.path}, line {lines[uneven.argmax()]}: there is a gap before this row, as "
                f"'{name}' moves {steps[uneven.argmax()] / usual:.3g} times as far as usual. "
                f"Fill it, {_REMEDY}"
            )
        if usual < 0:
            notes.append(f"the rows reversed, as '{name}' falls")
        return bool(usual < 0)

    # With nothing to tell the time by, an empty row may be a value that is missing.
    spacing = np.diff(table.lines)
    if len(spacing) and (skipped := spacing > spacing.min()).any():
        raise InputError(
            f"{table.path}, line {table.lines[skipped.argmax()] + 1}: there is a gap, as this row "
            f"has no value. Fill or remove it, {_REMEDY}"
        )
    return False
