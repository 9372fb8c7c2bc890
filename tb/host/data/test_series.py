"""The series reader finds the right column, and names the row of a gap."""

import numpy as np
import pandas as pd
import pytest

from goldgate.data.series import read_series
from goldgate.errors import InputError

VALUES = [3.5, 3.25, 3.75, 2.5, 2.75, 2.0, 2.25, 1.5, 1.25, 1.75, 1.0, 0.5, 0.75, 0.25]
DAYS = range(1, len(VALUES) + 1)


@pytest.fixture
def read(tmp_path):
    def reader(header, rows, **options):
        (tmp_path / "series.csv").write_text("\n".join([header, *rows]) + "\n")
        return read_series(tmp_path / "series.csv", **options)

    return reader


def rows(pattern, days=DAYS):
    return [pattern.format(day=day, value=VALUES[day - 1], big=day**2) for day in days]


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("volts", "{value}"),
        ("Time (s),volts", "{day}.5,{value}"),
        ("discharge,volts", "{day},{value}"),
        ("timestamp,volts", "17000{day:02}.{big:04},{value}"),
        (",volts", "{day},{value}"),
        ("date,volts,device", "2024-03-{day:02},{value},7"),
        ("Datum;volts", "{day:02}.03.2024;{value}"),
        ("when,volts", "03/{day:02}/2024 10:00,{value}"),
        ("year,month,day,volts", "2024,3,{day},{value}"),
    ],
)
def test_a_time_or_an_index_is_not_the_series(read, header, pattern):
    series = read(header, rows(pattern))
    assert (series.name, [run.tolist() for run in series.runs]) == ("volts", [VALUES])


def test_a_straight_line_is_a_series_too(read):
    assert read("t,wear", rows("{day},{day}.5")).name == "wear"


def test_a_row_counter_does_not_hide_a_gap_and_midnight_is_none(read):
    lines = rows("{day}0,{value}", [day for day in DAYS if day != 5])
    with pytest.raises(InputError, match="line 6: there is a gap before this row, as 'time'"):
        read("sample,time,volts", [f"{number},{line}" for number, line in enumerate(lines)])
    lines = [f"{(day + 17) % 24}:00:00,{value}" for day, value in enumerate(VALUES)]
    assert read("time,volts", lines).runs[0].tolist() == VALUES


def test_several_candidates_are_listed_and_one_can_be_chosen(read):
    table = ("cycle,volts,amps", rows("{day},{value},{big}"))
    with pytest.raises(InputError, match=r"could be the series: volts, amps\. .*--column"):
        read(*table)
    assert read(*table, column="Amps").runs[0][:3].tolist() == [1, 4, 9]
    with pytest.raises(InputError, match="but for time or an index"):
        read("time", rows("{day}"))


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("t,volts", "{day},{value}"),
        ("date,volts", "{day}/3/2024,{value}"),
        (",volts", "2024-03-{day:02},{value}"),
        (",volts", "{day},{value}"),
        ("Date,Time,volts", "2024-03-01,09:{day:02}:30,{value}"),
        ("clock,volts", "{day}:15,{value}"),
    ],
)
def test_a_missing_row_is_named_unless_time_is_ignored(read, header, pattern):
    table = (header, rows(pattern, [day for day in DAYS if day != 5]))
    with pytest.raises(InputError, match="line 6: there is a gap before this row"):
        read(*table)
    assert read(*table, ignore_time=True).runs[0].tolist() == VALUES[:4] + VALUES[5:]


@pytest.mark.parametrize(
    ("header", "pattern", "hole"),
    [
        ("volts", "{value}", ""),
        ("volts", "{value}", '""'),
        ("volts", "{value}", "NaN"),
        ("t,volts", "{day},{value}", "5,"),
    ],
)
def test_a_missing_value_is_named(read, header, pattern, hole):
    lines = rows(pattern)
    lines[4] = hole
    with pytest.raises(InputError, match="line 6"):
        read(header, lines)


def test_rows_that_are_newest_first_are_reversed_and_unsorted_ones_refused(read):
    series = read("date,volts", rows("2024-03-{day:02},{value}", DAYS[::-1]))
    assert series.runs[0].tolist() == VALUES
    assert "reversed" in series.notes[0]
    with pytest.raises(InputError, match="line 4: 't' is out of order"):
        read("t,volts", rows("{day},{value}", [1, 3, 2, *DAYS[3:]]))


def test_several_devices_in_one_file_are_separate_runs(read):
    series = read("cell,discharge,volts", rows("A,{day},{value}") + rows("B,{day},{value}"))
    assert [run.tolist() for run in series.runs] == [VALUES, VALUES]


@pytest.mark.parametrize(
    ("header", "pattern", "step", "missing"),
    [
        ("Period", "%Y%m", "MS", 1),
        ("Date", "%Y%m%d", "D", 1),
        ("timestamp", "%Y%m%d%H", "h", 1),
        ("Month", "%b-%y", "MS", 1),
        ("Year,Month", "%Y,%m", "MS", 12),
        ("Day,Month,Year", "%d,%m,%Y", "D", 1),
        ("Date,Time", "%d/%m/%Y,%H:%M", "h", 24),
    ],
)
def test_a_date_in_digits_or_in_parts_shows_its_gaps_and_order(
    read, header, pattern, step, missing
):
    values = np.sin(np.arange(100)).round(3)
    dates = pd.date_range("2019-12-01", periods=100, freq=step).strftime(pattern)
    lines = [f"{date},{value}" for date, value in zip(dates, values, strict=True)]
    for ordered in (lines, lines[::-1]):
        np.testing.assert_array_equal(*read(f"{header},v", ordered).runs, values)
    with pytest.raises(InputError, match="line 42: there is a gap"):
        read(f"{header},v", lines[:40] + lines[40 + missing :])


def test_sensors_that_take_turns_are_refused_and_a_coarse_clock_is_not(read):
    with pytest.raises(InputError, match="line 3: rows with another 'sensor' share one time"):
        read("t,sensor,v", [f"{n // 2},{'ab'[n % 2]},{np.sin(n)}" for n in range(60)])
    assert read("t,state,v", [f"{n // 3},{'ab'[n // 40]},{np.sin(n)}" for n in range(60)]).runs


def test_an_array_is_a_series_if_it_is_flat_and_finite():
    assert read_series(np.array(VALUES)[:, None]).runs[0].tolist() == VALUES
    with pytest.raises(InputError, match="value 1 of the series is nan"):
        read_series([1, np.nan])
    with pytest.raises(InputError, match="one dimension"):
        read_series(np.ones((3, 2)))
