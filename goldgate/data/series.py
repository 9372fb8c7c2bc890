"""One series from a table: which column it is, and whether its rows are evenly spaced in time."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate.errors import InputError

from .table import Table, read_table

Reals = NDArray[np.float64]

_TIME_NAME = re.compile(
    r"((unix|epoch|elapsed|run|test|sample) ?)?"
    r"(t|n|i|no|nr|id|idx|index|row|(time ?)?step|sample|cycle|epoch|elapsed|"
    r"(date ?)?time( ?stamp)?|ts|date|zeit|year|quarter|month|week|day|hour|minute|second|milli)s?"
    r"( (no|nr|number|index|count|ms|us|ns|s|sec|min|h|utc))?"
)
_DAY_SECONDS = 86_400
_GAP = 1.75  # times the usual step
_IRREGULAR = 0.1  # with gaps after this share of the rows, there is no usual step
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
    table = read_table(source, keep_row_numbers=True)
    times = [name for name in table.numeric_names if _counts_time(table, name)]
    name = _only_candidate(table, times) if column is None else table.find(column)
    values = table.numbers([name])[:, 0]
    if ignore_time:
        return Series(name, [values], table.notes)

    clocks = [*_dates(table), *((n, _column(table, n)) for n in times if n != name)]
    clocks = [(n, clock) for n, clock in clocks if np.isfinite(clock).all() and len(clock) > 2]
    clocks.sort(key=lambda each: bool((np.abs(np.diff(each[1])) == 1).all()))  # counters hide gaps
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
    """By its name without any unit, or because nearly all its steps are the same."""
    if _is_named_as_time(name) or (name == table.row_numbers and len(table.numeric_names) > 1):
        return True
    steps = np.diff(_column(table, name))
    if len(table.numeric_names) == 1 or not len(steps) or not (usual := np.median(steps)):
        return False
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


def _dates(table: Table) -> Iterator[tuple[str, Reals]]:
    """Each column of dates or times, in seconds. Of day first and month first, the more even."""
    import pandas as pd

    for name, cells in _texts(table):
        if re.fullmatch(r"\d\d?:\d\d(:\d\d(\.\d+)?)?", cells[0]):
            full = cells if cells[0].count(":") == 2 else np.char.add(cells, ":00")
            seconds = np.asarray(pd.to_timedelta(full, errors="coerce").total_seconds())
            yield name, np.unwrap(seconds, period=_DAY_SECONDS)
            continue
        if not re.search(r"\d{4}|\d+[-/.]\w+[-/.]\d+", cells[0]):
            continue
        readings = []
        for options in ({"format": "ISO8601"}, {"dayfirst": False}, {"dayfirst": True}):
            with warnings.catch_warnings(action="ignore"):
                dates = pd.to_datetime(cells, errors="coerce", utc=True, **options)
            if not dates.hasnans:
                readings.append(np.asarray((dates - dates[0]).total_seconds()))
                if "format" in options:
                    break
        if readings:
            yield name, min(readings, key=lambda seconds: int(_uneven(np.diff(seconds)).sum()))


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
