"""The series reader finds the right column, and marks its gaps."""

import os
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from goldgate.apps.train.dataset import read_labelled
from goldgate.data import read_samples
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


def gaps(series):
    return np.flatnonzero(np.isnan(*series.runs)).tolist()


def test_a_straight_line_is_a_series_too(read):
    assert read("t,wear", rows("{day},{day}.5")).name == "wear"


def test_a_row_counter_does_not_hide_a_gap_and_midnight_is_none(read):
    lines = rows("{day}0,{value}", [day for day in DAYS if day != 5])
    assert gaps(read("sample,time,volts", [f"{n},{line}" for n, line in enumerate(lines)])) == [4]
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
    assert gaps(read(*table)) == [4] and "before line 6" in read(*table).notes[0]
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
    assert gaps(read(header, lines)) == [4]
    assert re.search("on line 6|before line 7", read(header, lines).notes[0])


def test_a_long_gap_and_a_damaged_value_stop(read):
    with pytest.raises(InputError, match="line 15: there is a gap before it"):
        read("t,volts", [*rows("{day},{value}")[:-1], "9e15,1"])
    for cell in ("inf", "3..5"):
        with pytest.raises(InputError, match="line 16, 'volts'"):
            read("t,volts", [*rows("{day},{value}"), f"15,{cell}"])


def test_features_follow_the_series_in_order_and_in_their_gaps(read):
    lines = rows("{day},{big},{value},-{big}", [day for day in DAYS[::-1] if day != 3])
    series = read("t,amps,volts,watts", lines, features="Watts,amps")
    assert series.columns == ("volts", "watts", "amps") and gaps(series) == [2]
    assert series.tables[0][[1, 3]].tolist() == [[3.25, -4, 4], [2.5, -16, 16]]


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
    assert gaps(read(f"{header},v", lines[:40] + lines[40 + missing :])) == [
        *range(40, 40 + missing)
    ]


def test_sensors_that_take_turns_are_refused_and_a_coarse_clock_is_not(read):
    with pytest.raises(InputError, match="line 3: rows with another 'sensor' share one time"):
        read("t,sensor,v", [f"{n // 2},{'ab'[n % 2]},{np.sin(n)}" for n in range(60)])
    assert read("t,state,v", [f"{n // 3},{'ab'[n // 40]},{np.sin(n)}" for n in range(60)]).runs


def test_an_array_is_a_series_if_it_is_flat_and_has_no_infinity():
    assert read_series(np.array(VALUES)[:, None]).runs[0].tolist() == VALUES
    with pytest.raises(InputError, match="value 1 of the series is inf"):
        read_series([1, np.inf])
    with pytest.raises(InputError, match="one dimension"):
        read_series(np.ones((3, 2)))


FADE = np.round(np.linspace(2, 1, 60) + np.random.default_rng(0).normal(0, 0.02, 60), 3)
NOISE = np.random.default_rng(1).uniform(30, 90, 60).round(1)


def dated(pattern, step="D", start="2019-12-01"):
    dates = pd.date_range(start, periods=60, freq=step)
    return [date.strftime(pattern).format(q=date.quarter) for date in dates]


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("date", dated("%Y-%m-%d 09:30 EST")),
        ("date", dated("%m/%d/%Y %I:%M %p CET", "h")),
        ("date", dated("%Y-%m-%dT%H:%M:%S+02:00", "min")),
        ("when", dated("%d %b %Y")),
        ("when", dated('"%B %d, %Y"', start="2020-05-01")),
        ("when", dated("%d.%m.%y")),
        ("when", dated("%m/%Y", "MS")),
        ("when", dated("%d/%m/%Y", "MS")),
        ("when", dated("%YM%m", "MS")),
        ("when", dated("%G-W%V", "W")),
        ("when", dated("%Y Q{q}", "QS")),
        ("when", dated("Q{q} %Y", "QS")),
        ("time", dated("%Y-%m-%d_%H-%M-%S", "h")),
        ("clock", dated("%I:%M %p", "30min")),
        ("year,quarter", dated("%Y,{q}", "QS")),
        ("Year,Quarter", dated("%Y,Q{q}", "QS")),
        ("year,month", dated("%Y,%b", "MS")),
        ("date,hour", dated("%d/%m/%Y,%H", "h")),
        ("year,month,day,hour", dated("%Y,%m,%d,%H", "h")),
        ("date,day,month", dated("%Y-%m-%d,%d,%m")),
        ("day", [f"Day {n}" for n in range(60)]),
        ("T (s)", range(60)),
        ("time_s", range(60)),
        ("index", range(60)),
        ("time", [f"{n}:00:00" for n in range(60)]),
    ],
    ids=lambda value: value if isinstance(value, str) else str(value[1]),
)
def test_time_in_any_form_gives_the_order_and_shows_a_gap(csv, header, times):
    lines = [f"{time},{value}" for time, value in zip(times, FADE, strict=True)]
    for ordered in (lines, lines[::-1]):
        np.testing.assert_array_equal(*read_series(csv(f"{header},v", ordered)).runs, FADE)
    assert gaps(read_series(csv(f"{header},v", lines[:40] + lines[41:]))) == [40]
    with pytest.raises(InputError, match="--ignore-time"):
        read_series(csv(f"{header},v", np.random.default_rng(0).permutation(lines)), "v")


@pytest.mark.parametrize("header", ["date,0", "date,2024", ",0"])
def test_a_series_may_have_a_number_for_its_name(csv, header):
    lines = [f"{day},{value}" for day, value in zip(dated("%F"), FADE, strict=True)]
    np.testing.assert_array_equal(*read_series(csv(header, lines)).runs, FADE)


def test_a_change_to_summer_time_is_no_gap(csv):
    hours = pd.date_range("2024-03-09", periods=60, freq="h", tz="America/New_York")
    lines = [f"{hour:%Y-%m-%d %H:%M %Z},{v}" for hour, v in zip(hours, FADE, strict=True)]
    np.testing.assert_array_equal(*read_series(csv("time,v", lines)).runs, FADE)


def test_a_falling_column_reverses_nothing_unless_it_is_the_time(csv):
    lines = [f"{n},{100 - n / 2},{value}" for n, value in enumerate(FADE)]
    np.testing.assert_array_equal(*read_series(csv("time_s,soc,v", lines), "v").runs, FADE)
    path = csv("soc,v", [line.partition(",")[2] for line in lines])
    with pytest.raises(InputError, match=r"'soc' may be the time.*--time"):
        read_series(path, "v")
    np.testing.assert_array_equal(*read_series(path, time="soc").runs, FADE[::-1])


def test_dates_outrank_row_numbers_and_clocks_that_disagree_stop(csv):
    rows = list(enumerate(zip(dated("%F")[::-1], FADE[::-1], strict=True)))
    path = csv("id,date,v", [f"{n},{day},{value}" for n, (day, value) in rows])
    np.testing.assert_array_equal(*read_series(path).runs, FADE)
    path = csv("time,cycles,v", [f"{n},{60 - n},{value}" for n, value in enumerate(FADE)])
    with pytest.raises(InputError, match=r"'time' and 'cycles' disagree.*--time"):
        read_series(path)
    np.testing.assert_array_equal(*read_series(path, time="time").runs, FADE)


@pytest.mark.parametrize(
    ("header", "times", "message"),
    [
        ("date", [*dated("%F")[:20], "", *dated("%F")[21:]], "line 22, 'date': the cell is empty"),
        ("when", [*dated("%F")[:20], "soon", *dated("%F")[21:]], "line 22, 'when': 'soon'"),
        ("date", [*dated("%F")[:20], *dated("%F")[19:59]], "line 22: 'date' repeats"),
        ("Monat", dated("Mois%m de %Y", "MS")[::-1], "'Monat' may be the time"),
        ("date,site", [f"{dated('%F')[n // 8]},s{n % 8}" for n in range(60)], "another 'site'"),
        ("date,k", [f"{dated('%F')[n // 20]},k{n % 20}" for n in range(60)], "another 'k'"),
        ("t,sensor", [f"{n},{'ab'[n % 2]}" for n in range(60)], "another 'sensor'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_time_that_is_in_doubt_stops(csv, header, times, message):
    path = csv(f"{header},v", [f"{time},{v}" for time, v in zip(times, FADE, strict=True)])
    with pytest.raises(InputError, match=message):
        read_series(path)
    np.testing.assert_array_equal(*read_series(path, ignore_time=True).runs, FADE)


def test_devices_that_follow_each_other_in_time_are_separate_runs(csv):
    path = csv("t,device,v", [f"{n},{'ab'[n // 30]},{value}" for n, value in enumerate(FADE)])
    assert [len(run) for run in read_series(path).runs] == [30, 30]


@pytest.mark.parametrize("names", ["T,RH", "I (A),V (V)", "NO,NO2", "Index,Volume", "day,night"])
def test_a_measurement_is_not_taken_for_time_by_its_name(csv, names):
    rows = zip(dated("%F"), NOISE, FADE, strict=True)
    with pytest.raises(InputError, match="several columns that could be the series"):
        read_series(csv(f"date,{names}", [",".join(map(str, row)) for row in rows]))


def test_one_long_cell_costs_only_its_own_length(csv):
    notes = ["x" * 200_000, *["fine"] * 1999]
    path = csv("t,note,v", [f"{n},{note},{np.sin(n)}" for n, note in enumerate(notes)])
    tracemalloc.start()
    try:
        assert len(read_series(path).runs[0]) == 2000
        assert tracemalloc.get_traced_memory()[1] < 30 * path.stat().st_size
    finally:
        tracemalloc.stop()


def test_a_pipe_is_refused_unread(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for reader in (read_series, read_labelled, read_samples):
        with pytest.raises(InputError, match="is a pipe"):
            reader(tmp_path / "pipe")


@pytest.mark.parametrize("time", ["FY19{day:02}", "Mar {day:02} 10:00:00", "{day}-Feb", "{big}"])
def test_a_column_of_no_known_kind_that_counts_down_is_not_passed_over(read, time):
    pattern = time + ",{value}"
    assert read("at,volts", rows(pattern), column="volts").runs[0].tolist() == VALUES
    with pytest.raises(InputError, match=r"'at' may be the time.*--time"):
        read("at,volts", rows(pattern, DAYS[::-1]), column="volts")


@pytest.mark.parametrize(
    "time", ["2024年3月{day}日", "2024:03:{day:02} 10:00:00", "{day} days 06:00:00"]
)
def test_more_ways_to_write_a_time(read, time):
    assert read("time,volts", rows(time + ",{value}", DAYS[::-1])).runs[0].tolist() == VALUES


@pytest.mark.parametrize("name", ["t", "Period", "Step"])
def test_a_measurement_that_drifts_is_no_time_whatever_its_name(read, name):
    lines = [f"2024-03-{day:02},{day + 0.5 - 2 * (day % 5 == 0)},{VALUES[day - 1]}" for day in DAYS]
    with pytest.raises(InputError, match=f"could be the series: {name}, volts"):
        read(f"date,{name},volts", lines)
