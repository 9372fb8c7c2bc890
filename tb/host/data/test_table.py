"""A table as people save it gives the clean file's numbers, or an error that names the line."""

import numpy as np
import pandas as pd
import pytest

from goldgate.apps.train.dataset import read_labelled
from goldgate.data import read_samples, read_table
from goldgate.data.series import read_series
from goldgate.errors import InputError

CLEAN = "time,level\n1,0.5\n2,-1.25\n3,1200\n4,0.75\n"
NUMBERS = [[1, 0.5], [2, -1.25], [3, 1200], [4, 0.75]]


def table(folder, text, limit=None):
    path = folder / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, limit)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", ",,\n") + ",,,\n",
        CLEAN.replace("\n", "\n\n").replace("-", "\u2212"),
        "Run 7 of the test rig,\n# exported today\n\n" + CLEAN,
        CLEAN.replace("level\n", "level\ns,V\n"),
        '"time","level"\n"1","0,5"\n"2","-1,25"\n"3","1200"\n"4","0,75"\n',
        ",time,level\n0,1,0.5\n1,2,-1.25\n2,3,1.2e3\n3,4,.75\n",
    ],
)
def test_a_saved_form_gives_the_clean_numbers(tmp_path, text):
    read = table(tmp_path, text)
    assert read.names == read.numeric_names == ("time", "level")
    assert read.numbers(read.names).tolist() == NUMBERS


@pytest.mark.parametrize("header", ["", "0,1\n"])
def test_unnamed_columns_lose_no_row_and_gain_none(tmp_path, header):
    read = table(tmp_path, header + CLEAN.partition("\n")[2])
    assert read.numbers(read.names).tolist() == NUMBERS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-1.25", "NaN"), "line 3, 'level': 'NaN'"),
        (CLEAN.replace("0.5", "inf"), "line 2, 'level': 'inf'"),
        (CLEAN.replace("0.5", "oops"), "line 2, 'level': 'oops'"),
        (CLEAN.replace("1,0.5", "#DIV/0!,0.5"), "line 2, 'time': '#DIV/0!'"),
        (CLEAN.replace("1200", ""), "line 4, 'level': the cell is empty"),
        (CLEAN.replace("1200", "1,200"), "line 4 has 3 cells"),
        (CLEAN.replace("1200", '"1,200"'), "line 4, .* decimal mark with --decimal"),
        (CLEAN + "Total,1200\n", "line 6: this row sums up"),
        ("level\n0,5\n1,25\n3,5\n", "line 2: .* decimal comma"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("time,level\n", "no rows"),
        ("\n", "is empty"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read = table(tmp_path, text)
        read.numbers(read.names)


def test_columns_by_name_or_number_with_text_and_gaps(tmp_path):
    read = table(tmp_path, "Day,Level\n2024-01-01,1.5\n2024-01-02,\n2024-01-03,2\n")
    assert read.numeric_names == ("Level",)
    assert read.text("1")[-1] == "2024-01-03"
    np.testing.assert_array_equal(read.numbers(["level"], allow_empty=True)[:, 0], [1.5, np.nan, 2])
    with pytest.raises(InputError, match="It has: Day, Level"):
        read.find("depth")


def test_a_gap_in_the_first_dated_row_is_not_taken_for_a_title(tmp_path):
    read = table(tmp_path, "day,level\n01.01.2024,\n02.01.2024,1\n03.01.2024,2\n")
    with pytest.raises(InputError, match="line 2, 'level': the cell is empty"):
        read.numbers(read.numeric_names)


def test_a_limit_stops_before_a_later_fault(tmp_path):
    read = table(tmp_path, CLEAN + "5,1\n" * 100 + "6,1,1\n", limit=2)
    assert read.numbers(read.names).tolist() == NUMBERS[:2]


RNG = np.random.default_rng(0)
A, B = RNG.uniform(1, 2, 60).round(2), RNG.uniform(30, 90, 60).round(1)


def rows(pattern, *cycle):
    words = [cycle[n % len(cycle)] if cycle else "" for n in range(60)]
    return [pattern.format(n=n, a=A[n], b=B[n], w=words[n], k=n % 2) for n in range(60)]


@pytest.mark.parametrize(
    ("delimiter", "cells", "values"),
    [
        (";", ["987", "1.023", "950"], [987, 1023, 950]),
        (";", ["1.987", "1.023", "2.950"], [1987, 1023, 2950]),
        (",", ["987", "1.023", "950"], [987, 1023, 950]),
        (";", ["1.234,5", "7,25", "1 000"], [1234.5, 7.25, 1000]),
    ],
)
def test_points_that_may_group_thousands_need_the_decimal_mark(csv, delimiter, cells, values):
    path = csv(f"Datum{delimiter}n", rows("01.02.2024" + delimiter + "{w}", *cells))
    with pytest.raises(InputError, match=r"line \d.*--decimal"):
        read_table(path).numbers(["n"])
    assert read_table(path, decimal=",").numbers(["n"])[:3, 0].tolist() == values


def test_three_decimals_are_decimals(csv):
    path = csv("a;b", ["1.500;0", "2.000;3.125"])
    assert read_table(path).numbers(["a", "b"]).tolist() == [[1.5, 0], [2, 3.125]]


@pytest.mark.parametrize(
    ("header", "pattern", "columns"),
    [
        ("400,410,species", "{a},{b},{w}", ("400", "410", "species")),
        ("400.5,410.5,species", "{a},{b},{w}", ("400.5", "410.5", "species")),
        ("0,1,label", "{a},{b},{k}", ("0", "1", "label")),
        ("", "{a},{b},{w}", ("column 1", "column 2", "column 3")),
        ("# label,a,b", "{k},{a},{n}", ("a", "b", "label")),
        ("label,age,children", "{k},{n},{k}", ("age", "children", "label")),
        ("class,a,b", "{w},{a},{n}", ("a", "b", "class")),
        ("target,a,b", "{k},{a},{b}", ("a", "b", "target")),
        ("Id,Vds,state", "{a},{b},{w}", ("Id", "Vds", "state")),
        ("Id,Vds,state", "{k},{b},{w}", ("Id", "Vds", "state")),
        ("Id,Vds,state", "{n},{b},{w}", ("Vds", "state")),
        ("#,Vds,state", "{n},{b},{w}", ("Vds", "state")),
    ],
)
def test_a_labelled_table_keeps_its_rows_and_finds_its_label(csv, header, pattern, columns):
    data = read_labelled(csv(header, rows(pattern, "cat", "dog")))
    assert (data.columns, data.labels.tolist()) == (columns, [0, 1] * 30)


@pytest.mark.parametrize("header", ["1.5,60,species", "400,410,420"])
def test_a_first_row_that_may_be_a_header_needs_the_option(csv, header):
    path = csv(header, rows("{a},{b},{w}", "cat" if "s" in header else "1"))
    with pytest.raises(InputError, match="line 1 could be the header or a row: give --header"):
        read_table(path)
    assert [len(read_table(path, header=given)) for given in (True, False)] == [60, 61]


def test_two_columns_that_could_be_the_label_need_the_option(csv):
    path = csv("class,age,survived", rows("{w},{a},{k}", 1, 2, 3))
    with pytest.raises(InputError, match=r"survived, class\. Choose one with --label"):
        read_labelled(path)
    assert read_labelled(path, label="Class").labels[:4].tolist() == [1, 2, 3, 1]
    with pytest.raises(InputError, match=r"pet, class\. Choose one"):  # either may be a feature
        read_labelled(csv("a,class,pet", rows("{a},{k},{w}", "cat", "dog")))


@pytest.mark.parametrize(
    "classes",
    [
        ("none", "none", "leak"),
        ("NA", "EU", "NA"),
        ("<18", "18-65", ">65"),
        ("1", "2", "3+"),
        ("5%", "10%", "20%"),
        ("good", "poor", "average"),
        ("#1", "#2", "#3"),
        ("True", "False", "True"),
    ],
)
@pytest.mark.parametrize("columns", [("a,label", "{a},{w}"), ("label,a", "{w},{a}")])
def test_any_word_is_a_class(csv, classes, columns):
    path = csv(columns[0], rows(columns[1], *classes))
    for data in (read_labelled(path), read_samples(path), read_samples(path, limit=3)):
        assert tuple(data.classes[number] for number in data.labels[:3]) == classes
    assert len(read_samples(path)) == 60


def test_a_name_with_a_hash_is_a_row_and_a_comment_is_not(csv):
    lines = [*rows("{w},{a},{k}", "#12", "A7", "B9"), "# A7,1.0,1", "#checked"]
    assert len(read_samples(csv("part,a,label", lines))) == 60
    assert len(read_table(csv("a,b", ["#1,2", *rows("{a},{b}"), "#3,4"]))) == 60


@pytest.mark.parametrize("first", ["A7,", "A7,oops"])
def test_a_bad_first_row_is_not_taken_for_units(csv, first):
    with pytest.raises(InputError, match="line 2, 'a'"):
        read_samples(csv("part,a", [first, *rows("{w},{a}", "A7", "B9")]))


def test_a_bad_first_value_is_not_taken_for_the_header(csv):
    with pytest.raises(InputError, match=r"line 2, 'volts': 'about 3\.2'"):
        read_samples(csv("volts", ["about 3.2", *rows("{a}")]))


def test_a_number_is_not_taken_for_a_year_and_a_month(csv):
    assert len(read_table(csv("day,v", ["1 Mar,2012.11", "2 Mar,1252.44", *rows("x,{a}")]))) == 62


def test_a_header_with_a_name_missing_is_refused(csv):
    with pytest.raises(InputError, match="rows have 3 cells and the header 2"):
        read_table(csv("a,b", rows("{n},{a},{b}")))


@pytest.mark.parametrize("form", ["%.18e", '"%.18e"'])
def test_a_row_of_any_width_is_read(tmp_path, form):
    np.savetxt(tmp_path / "wide.csv", values := RNG.random((3, 96 * 96)), form, ",")
    np.testing.assert_allclose(read_samples(tmp_path / "wide.csv").inputs["x"], values)


@pytest.mark.parametrize("kind", ["xlsx", "parquet"])
def test_a_workbook_or_a_parquet_file_reads_as_its_csv_does(tmp_path, kind):
    days = pd.date_range("2024-03-01", periods=3, name="day")
    columns = {"flow\nrate": [1.023, 987, 2.5], "count": [1, 2, 3], "label": ["NA", "b, c", "d"]}
    frame, path = pd.DataFrame(columns, days), tmp_path / "table"
    frame.to_parquet(path) if kind == "parquet" else frame.to_excel(path, engine="openpyxl")
    samples = read_samples(path, decimal=",")
    assert samples.inputs["x"].tolist() == [[1.023, 1], [987, 2], [2.5, 3]]
    assert (samples.columns, samples.classes) == (["flow rate", "count"], ("NA", "b, c", "d"))
    assert read_series(path, "count").runs[0].tolist() == [1, 2, 3]
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="is damaged"):
        read_samples(path)


def test_a_workbook_may_have_titles_and_other_sheets(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame().to_excel(book, sheet_name="blank")
        pd.DataFrame(["Report"]).to_excel(book, sheet_name="cover", header=False, index=False)
        rows = [["Pump 7", None], [None, None], ["a", "b"], [1, 2.5], [3, "#DIV/0!"], ["5", "6,5"]]
        pd.DataFrame(rows).to_excel(book, sheet_name="log", header=False, index=False, startcol=1)
        pd.DataFrame([1]).to_excel(book, sheet_name="old")
    table = read_table(path)
    assert table.numbers(["a"])[:, 0].tolist() == [1, 3, 5]
    assert "only the sheet 'log' read, and not 'old'" in table.notes
    with pytest.raises(InputError, match="line 5, 'b'"):
        table.numbers(["b"])
    np.testing.assert_array_equal(read_table(path, decimal=",").column("b"), [2.5, np.nan, 6.5])


@pytest.mark.parametrize(
    "index",
    [pd.Index([5, 3, 9], name="part"), pd.MultiIndex.from_product([[7], [1, 2, 3]])],
    ids=["named", "two_levels"],
)
def test_the_index_of_a_parquet_file_is_no_feature(tmp_path, index):
    pd.DataFrame({"a": [1, 2, 4], "label": [0, 1, 0]}, index).to_parquet(tmp_path / "t.parquet")
    assert read_samples(tmp_path / "t.parquet").inputs["x"].tolist() == [[1], [2], [4]]


def test_an_index_that_counts_down_reverses_a_series(tmp_path):
    values = [3.5, 1.25, 4.0, 1.5, 9.0]
    pd.DataFrame({"v": values}).rename_axis("t")[::-1].to_parquet(tmp_path / "t.parquet")
    assert read_series(tmp_path / "t.parquet").runs[0].tolist() == values


def test_a_parquet_column_of_lists_gives_a_feature_for_each_place(tmp_path):
    rows = [[0.5, 2, 3], [4, 5, 6]]
    pd.DataFrame({"x": rows, "label": [1, 0]}).to_parquet(tmp_path / "t.parquet")
    samples = read_samples(tmp_path / "t.parquet")
    assert (samples.inputs["x"].tolist(), samples.labels.tolist()) == (rows, [1, 0])


def test_a_column_of_text_is_not_blamed_on_the_decimal_mark(csv):
    with pytest.raises(InputError, match=r"line 2, 'mode': 'auto' is text"):
        read_table(csv("level,mode", ["1.5,auto", "2.5,off"])).numbers(["level", "mode"])
