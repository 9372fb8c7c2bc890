"""The columns of a table that tell its rows' time, and that time as numbers."""

import re
import warnings
from collections.abc import Iterable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .table import CsvTable

Reals = NDArray[np.float64]
Clock = tuple[str, ...]  # its columns, the coarsest first
CALENDAR = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
IRREGULAR = 0.1  # with gaps after this share of the rows, there is no usual step
_GAP = 1.75  # times the usual step
_TIME = (
    r"(?i:((unix|epoch|elapsed|run|test|sample) ?)?((date ?)?time( ?stamp)?|(time ?)?step|cycle|"
    rf"epoch|elapsed|ts|date|datum|zeit|jahr|period|milli|{'|'.join(CALENDAR)})s?( ?[(\[].*)?"
    r"( (no|nr|number|index|count|utc|[mun]?s|sec|min|h))?|t ?[(\[]?([mun]?s|h)[)\]]?)|t"
)
_INDEX = r"(?i)n|i|no\.?|nr\.?|id|idx|index|row|sample|column 1|#|unnamed: 0"
_TIME_OF_DAY = r"(?i)\d+:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?"
_DATE = r".{0,30}(\b(1[6-9]|20)\d\d|\d[-/.]\w+[-/.]\d|^[A-Za-z]{3}.\d\d$).{0,40}"
# Forms that pandas does not read. Of a zone's name, only a change to summer time matters here.
_REWRITES = {
    r" \(?([A-Z]{1,2}DT|[CEW]EST|MESZ|BST)\)?$": "+01:00",
    r"(?<=:\d\d)( [AP]M)? \(?([A-Z]{2,3}T|UTC|MEZ)\)?$": r"\1+00:00",
    r"^(\d{4})[:年](\d\d?)[:月](\d\d?)日?": r"\1-\2-\3",
    r"_(\d\d)\W(\d\d)\W(\d\d)$": r" \1:\2:\3",
    r"^Q([1-4])\W?(\d{4})$": r"\2Q\1",
    r"^(\d{4})\WQ": r"\1Q",
    r"^(\d{4})\W?M?(\d\d)$": r"\1-\2",
    r"^(\d{4})\W?W(\d\d)$": r"\1-W\2-1",
}
_FORMATS = ("ISO8601", "%b-%y", "%G-W%V-%u", None, "mixed")  # None has pandas infer one


def find_clocks(table: CsvTable, series: str | None) -> list[list[Clock]]:
    """The clocks by rank: dates, columns named as time, and counters."""
    names = [name for name in table.cells if name != series and table.cells[name].nunique() > 1]
    parts = {part: name for part in CALENDAR for name in names if name.lower() == part}
    hours = [name for name in names if _mostly(table, name, _TIME_OF_DAY)]
    dates: list[Clock] = [(n,) for n in names if n not in hours and _holds_dates(table, n)]
    named = [name for name in names if re.fullmatch(_TIME, name.replace("_", " "))]
    if len(dates) == 1 and not table.cells[dates[0][0]].is_unique:  # a day, and the time in it
        dates[0] += tuple(hours[:1] or (parts[part] for part in CALENDAR[5:] if part in parts))
    if len(parts) > 1:
        finer = {"quarter", "week"} if "month" in parts else ()
        spread = (*(name for part, name in parts.items() if part not in finer), *hours[:1])
        dates, named = dates or [spread], [name for name in named if name not in parts.values()]
    numbers = {name: table.column(name) for name in names if table.cells[name].dtype.kind in "if"}
    indices = [name for name in numbers if re.fullmatch(_INDEX, name)]
    indices = [name for name in indices if np.median(np.diff(np.sort(numbers[name]))) == 1]
    counters = [name for name in numbers if name in indices or even_step(numbers[name]) > 0]
    return [dates, [(n,) for n in dict.fromkeys([*hours, *named])], [(n,) for n in counters]]


def read_clock(table: CsvTable, names: Clock) -> Reals:
    """The time of each row."""
    parts = {name.lower(): name for name in names}
    used = [parts[part] for part in ("year", "month", "day") if part in parts]
    if not {"year", "month"} <= parts.keys():
        dated = len(names) > 1 and _holds_dates(table, names[0])
        used = list(names[: 1 + (dated and _mostly(table, names[1], _TIME_OF_DAY))])
    clock = _read_columns(table, used, "-" if used[0].lower() == "year" else " ")
    for name in (name for name in names if name not in used):
        fine = _read_columns(table, [name])
        span = np.ptp(fine) + _least_step(fine)
        clock = (clock - clock.min()) / _least_step(clock) * span + fine
    if len(names) == 1 and _mostly(table, names[0], _TIME_OF_DAY):
        return np.unwrap(clock, period=24 * 3600)  # past midnight
    return clock


def even_step(values: Reals) -> float:
    """The step that nearly all rows take, or 0."""
    steps = np.diff(values)
    usual = float(np.median(steps)) if len(steps) else 0.0
    return usual if usual and np.isclose(steps, usual, 1e-3, 0).mean() >= 1 - IRREGULAR else 0.0


def judge_steps(steps: Reals) -> tuple[float, NDArray[np.bool_], NDArray[np.bool_]]:
    """The usual step, where time goes the other way, and where it jumps."""
    moving = np.sort(steps[steps != 0])
    usual = float(moving[(len(moving) - 1) // 2]) if len(moving) else 1.0
    return usual, steps * usual < 0, np.abs(steps) > _GAP * abs(usual)


def _least_step(values: Reals) -> float:
    return float(min(np.diff(np.unique(values)), default=1))


def _mostly(table: CsvTable, name: str, pattern: str) -> bool:
    cells = table.text(name, 64)
    return 2 * sum(bool(re.fullmatch(pattern, cell)) for cell in cells) > len(cells)


def looks_dated(table: CsvTable, name: str) -> bool:
    """Whether the cells look like dates, be they readable or not."""
    digits = r"(19|20)\d\d(0[1-9]|1[0-2])(\d\d){0,4}(\.0)?"
    return _mostly(table, name, digits if name in table.numeric_names else _DATE)


def _holds_dates(table: CsvTable, name: str) -> bool:
    return looks_dated(table, name) and np.isfinite(_read_dates(table.text(name, 64))).mean() > 0.5


def _read_columns(table: CsvTable, names: list[str], between: str = " ") -> Reals:
    """One column of any kind of time, or several that make up a date."""
    import pandas as pd

    name, rows = names[-1], zip(*map(table.text, names), strict=True)
    if len(names) == 1 and _mostly(table, name, r"(\d+ days?,? )?\d+:\d\d[\d:.]*"):  # a duration
        spans = [cell + ":00" * (cell.count(":") == 1) for cell in table.text(name)]
        values = np.asarray(pd.to_timedelta(spans, errors="coerce").total_seconds())
    elif len(names) > 1 or _mostly(table, name, _TIME_OF_DAY) or _holds_dates(table, name):
        values = _read_dates([between.join(row) if all(row) else "" for row in rows])
    elif np.isnan(values := table.column(name)).all():  # such as "Q3" or "week 12"
        values = np.asarray(table.cells[name].str.extract(r"^\D*(\d{1,15})\D*$")[0], np.float64)
    if (wrong := ~np.isfinite(values)).any():
        remedy = "Correct it, choose another column with --time, or give --ignore-time"
        raise table.fault(int(wrong.argmax()), name, f"is no date or time. {remedy}")
    return values


def _read_dates(cells: Iterable[str]) -> Reals:
    """Seconds, or NaN. Of month first and day first, the reading with the more even steps."""
    import pandas as pd

    codes, texts = pd.factorize(pd.Series(cells).str.removesuffix(".0").str.slice(0, 80))
    for pattern, rewritten in _REWRITES.items() if re.search("|".join(_REWRITES), texts[0]) else ():
        texts = texts.str.replace(pattern, rewritten, regex=True)
    readings, few = [np.full(len(codes), np.nan)], texts[:: len(texts) // 64 + 1]
    for format in ["%Y%m%d%H%M%S"[: len(texts[0]) - 2]] if texts[0].isdecimal() else _FORMATS:
        for dayfirst in (False, True) if format in (None, "mixed") else (False,):
            with warnings.catch_warnings(action="ignore"):
                parse = partial(pd.to_datetime, dayfirst=dayfirst, utc=True, format=format)
                if parse(few, "coerce").isna().mean() > 0.5:  # which saves a slow pass over all
                    continue
                dates = parse(texts, "coerce")
            readings.append(np.asarray((dates - dates.min()).total_seconds())[codes])
        if any(np.isfinite(seconds).all() for seconds in readings):
            break
    judged = [judge_steps(np.diff(seconds[np.isfinite(seconds)])) for seconds in readings]
    faults = [(-len(gaps), (back | gaps).sum(), abs(usual)) for usual, back, gaps in judged]
    return readings[faults.index(min(faults))]
