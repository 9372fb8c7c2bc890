"""A series from a table: which column it is, the order of its rows in time, and its gaps."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate.errors import InputError

from . import clocks
from .clocks import Clock, judge_steps
from .table import CsvTable, File, listed, read_table

Reals = NDArray[np.float64]
_SOURCE = re.compile(r"(?i)(sensor|site|station|device|machine|cell)(.?(id|no|name))?")
_UNIX_TIME = 1e9  # in seconds, since 2001
_MOST_FEATURES = 63
_MOST_MISSING = 0.5  # for each row that is there
_REMEDY = "choose the time with --time, or give --ignore-time to take the rows as they are"


@dataclass(frozen=True, eq=False)
class Series:
    """`tables` are separate stretches, such as one for each device in the file.

    Each is steps x columns, with NaN in a gap. The first column is the series, and the others are
    its features.
    """

    columns: tuple[str, ...]
    tables: list[Reals]
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """Of the series' own column."""
        return self.columns[0]

    @property
    def runs(self) -> list[Reals]:
        """The series alone, from each stretch."""
        return [table[:, 0] for table in self.tables]


class _Arrangement(NamedTuple):
    starts: list[int]  # the rows where runs start
    backwards: bool  # whether the newest row comes first
    missing: NDArray[np.int64]  # how many rows are missing after each but the last
    notes: list[str]


def read_series(
    source: File | ArrayLike,
    column: str | None = None,
    ignore_time: bool = False,
    features: str | Sequence[str] | None = None,
    **options: Any,
) -> Series:
    """From a table or a flat array. `options` are `read_table`'s, and `time` as in `--time`."""
    if not isinstance(source, str | os.PathLike):
        if features:
            raise InputError("features are columns of a table: give the series as a file")
        return Series(("series",), [_from_array(source)[:, None]])
    time, table = options.pop("time", None), read_table(source, **options)
    chosen = time and table.find_all(time)
    others = (
        table.find_all(features)
        if isinstance(features, str)
        else [*map(table.find, features or ())]
    )
    name = table.find(column) if column else _only_candidate(table, (*(chosen or ()), *others))
    if len(columns := tuple(dict.fromkeys([name, *others]))) > 1 + _MOST_FEATURES:
        raise InputError(
            f"--features names {len(columns) - 1} columns: give up to {_MOST_FEATURES}"
        )
    values = table.numbers(columns, allow_empty=True)
    empty = table.cells.index[np.isnan(values).any(axis=1)]
    notes = [f"{len(empty):,} of its rows lacking a value, first on line {n}" for n in empty[:1]]
    if ignore_time or len(values) < 3:
        return Series(columns, [values], tuple(notes))
    ranks = [[chosen]] if chosen else clocks.find_clocks(table, name)
    found = next(filter(None, ranks), [()])
    labels = [n for n in table.cells if n not in columns and not any(n in clock for clock in found)]
    for label in labels if not any(ranks[:2]) else ():
        cells = table.column(label)
        timed = re.search(r"(?i)time|date|zeit", label) or clocks.looks_dated(table, label)
        counts_down = _counts_down(table, label) or cells[0] > cells[1] > _UNIX_TIME
        if (counts_down and not ranks[2]) or (timed and not (np.diff(cells) >= 0).all()):
            raise _stop(table, 0, f"'{label}' may be the time, and does not rise. Remove it")
    starts, backwards, missing, further = _arrange(table, found[0], labels)
    for other in found[1:]:
        if _arrange(table, other, labels)[:2] != (starts, backwards):
            raise _stop(table, 0, f"'{found[0][0]}' and '{other[0]}' disagree. Remove one")
    places = np.r_[0, np.cumsum(1 + missing)]
    steps = np.full((places[-1] + 1, len(columns)), np.nan)
    steps[places] = values
    runs = [run[::-1] if backwards else run for run in np.split(steps, places[starts])]
    return Series(columns, runs, (*notes, *further))


def _from_array(source: ArrayLike) -> Reals:
    try:
        values = np.asarray(source, np.float64).squeeze()
    except (TypeError, ValueError):
        raise InputError("a series is a file or an array of numbers") from None
    if values.ndim != 1:
        raise InputError(f"a series has one dimension, not shape {values.shape}: give one column")
    for place in np.flatnonzero(np.isinf(values)):
        raise InputError(
            f"value {place} of the series is {values[place]}: correct it, or mark a gap with NaN"
        )
    return values


def _only_candidate(table: CsvTable, taken: Sequence[str]) -> str:
    """A column is taken for time only if it also moves as time does."""
    dates, named, counters = ({*sum(rank, ())} for rank in clocks.find_clocks(table, None))
    named |= {name for name in table.numeric_names if name.lower() in clocks.CALENDAR}
    steady = {name for name in named | counters if _moves_as_time(table.column(name))}
    names = [name for name in table.numeric_names if name not in {*taken, *dates, *named & steady}]
    names = [name for name in names if np.ptp(table.column(name)) != 0] or names
    only_counters = len(names) == len(table.cells.columns) > 1  # then the first is the time
    names = [name for name in names if name not in steady] or names[only_counters:]
    if len(names) != 1:
        several = f"several columns that could be the series: {listed(names)}"
        none = f"no column of numbers but for time or an index: {listed(table.names)}"
        raise InputError(f"{table.path} has {several if names else none}. Choose one with --column")
    return names[0]


def _moves_as_time(values: Reals) -> bool:
    """Whole numbers, such as quarters, may start again often."""
    return bool(judge_steps(np.diff(values))[1].mean() < (0.05 if (values % 1).any() else 0.3))


def _counts_down(table: CsvTable, name: str) -> bool:
    """Whether it falls evenly, or has whole numbers that nearly always fall, as `FY1999` may."""
    keys = [[*map(int, re.findall(r"^-\d{1,19}|\d{1,19}", cell))] for cell in table.text(name, 64)]
    falls, values = np.mean([*map(list.__gt__, keys, keys[1:])]) > 0.8, table.column(name)
    return bool(clocks.even_step(values) < 0 or (falls and not (values % 1 > 0).any()))


def _arrange(table: CsvTable, clock: Clock, labels: list[str]) -> _Arrangement:
    """Stops at rows out of order, and at gaps too long to be ordinary."""
    lines, name, notes = np.asarray(table.cells.index), " ".join(clock), []
    times = clocks.read_clock(table, clock) if clock else lines * 1.0  # an empty line is then a gap
    steps = np.diff(times)
    usual, back, gaps = judge_steps(steps)
    within = ~_run_starts(table, labels, times, back)
    if len(starts := np.flatnonzero(~within) + 1):
        notes.append(f"{len(starts) + 1} runs, the second from line {lines[starts[0]]}")
    back, gaps, repeats = back & within, gaps & within, (steps == 0) & within
    if back.any():
        raise _stop(table, back.argmax() + 1, f"'{name}' is out of order. Sort the rows")
    missing = np.where(gaps, np.rint(steps / usual) - 1, 0)
    if clock and gaps.mean() > clocks.IRREGULAR:
        missing[:] = 0
        notes.append(f"'{name}' has uneven steps, first on line {lines[gaps.argmax() + 1]}")
    elif missing.sum() > _MOST_MISSING * len(lines):
        moves = f"'{name}' moves {missing.max() + 1:.3g} times as far as usual"
        cause = moves if clock else f"line {lines[missing.argmax()] + 1} has no value"
        problem = f"there is a gap before it, as {cause}, and over a third of the rows are missing"
        raise _stop(
            table, missing.argmax() + 1, f"{problem}. Fill it, or keep the rows on one side"
        )
    elif 0 < repeats.mean() < clocks.IRREGULAR:
        raise _stop(table, repeats.argmax() + 1, f"'{name}' repeats. Remove one of the rows")
    if missing.any():
        first = lines[gaps.argmax() + 1]
        notes.append(f"{missing.sum():,.0f} of its rows missing, the first before line {first}")
    if usual < 0:
        notes.append(f"the rows reversed, as '{name}' falls")
    return _Arrangement(starts.tolist(), usual < 0, missing.astype(np.int64), notes)


def _run_starts(table: CsvTable, labels: list[str], times: Reals, back: Any) -> Any:
    """Where another device's rows begin. Stops if devices take turns."""
    starts, ties = np.zeros_like(back), np.diff(times) == 0
    for label in labels:
        codes = table.cells[label].factorize(use_na_sentinel=False)[0]
        changes, kinds, named = np.diff(codes) != 0, codes.max() + 1, _SOURCE.fullmatch(label)
        is_source = named and (named[2] or label not in table.numeric_names)
        tells_apart = ties.mean() > clocks.IRREGULAR and changes[ties].all()
        in_blocks = changes.sum() + 1 == kinds <= len(codes) / 2
        if in_blocks and (is_source or np.array_equal(changes, back)):
            starts |= changes
        elif (is_source or tells_apart) and 2 * kinds <= len(codes):
            problem = f"rows with another '{label}' share one time or take turns"
            raise _stop(table, changes.argmax() + 1, f"{problem}. Keep the rows of one")
    return starts


def _stop(table: CsvTable, row: int | np.intp, problem: str) -> InputError:
    return InputError(f"{table.path}, line {table.cells.index[row]}: {problem}, {_REMEDY}")
