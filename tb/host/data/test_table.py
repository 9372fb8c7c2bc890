"""A table as people save it gives the clean file's numbers, or an error that names the line."""

import numpy as np
import pytest

from goldgate.data import read_table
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
        (CLEAN.replace("1200", '"1,200"'), "line 4: .* decimals or thousands"),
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
