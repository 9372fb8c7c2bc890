"""SINCE= and TEST= choose every test that can fail, and a pull request is told where one did."""

import subprocess
import sys

import pytest

from ci import annotations, changes, coverage, regression, report
from ci.selection import choose, python_files, rtl_files
from ci.selection.hook.sitecustomize import ANYTHING, PYTHON
from ci.selection.plugin import noting_reads
from ci.selection.records import Records
from goldgate.verify.coverage.counts import CoverPoint

QUEUES = "tb/common/test_queues.py"
LANE = "tb/link/test_lane.py"
COMMAND = "tb/host/flows/test_command.py"
SCRAMBLER = "rtl/link/gg_link_scrambler.sv"


@pytest.fixture
def records(tmp_path):
    return Records(tmp_path / "records.sqlite", 1)


def chosen(records, *files, status="M"):
    return choose.by_changes(dict.fromkeys(files, status), records).texts


def test_with_no_records_the_code_says_which_tests_can_simulate_a_module(records):
    files = chosen(records, SCRAMBLER)
    assert {LANE, "tb/mlp/test_ring.py", "tb/host/apps/test_train.py"} <= files.keys()
    assert not {QUEUES, "tb/host/data/test_table.py", "tb/axi/test_uart.py"} & files.keys()
    assert QUEUES in chosen(records, "rtl/include/gg_assert.svh")


def test_a_current_record_narrows_that_and_a_stale_one_does_not(records, tmp_path):
    reads = {"trains": {SCRAMBLER}, "runs": {"rtl/common/gg_fifo.sv"}, "spawns": {ANYTHING}}
    ids = [f"{COMMAND}::{name}" for name in (*reads, "never_passed")]
    records.note_collected({COMMAND: ids})
    for name, files in reads.items():
        records.note_passed(f"{COMMAND}::{name}", files, 1.0)
    assert chosen(records, SCRAMBLER)[COMMAND] == [ids[0], *ids[2:]]
    assert chosen(Records(tmp_path / "records.sqlite", 2), SCRAMBLER)[COMMAND] == ids


def test_what_a_python_program_reads_counts_for_the_test_that_starts_it(records):
    def reads_of(*command, **options):
        with noting_reads() as reads:
            subprocess.run(command, check=True, capture_output=True, **options)
        return reads

    opens = ("-c", f"open({str(report.ROOT / SCRAMBLER)!r})")
    assert reads_of(sys.executable, *opens) == {SCRAMBLER, PYTHON}
    assert reads_of(sys.executable, "-I", *opens) == {ANYTHING}
    assert reads_of(sys.executable, *opens, env={"HOME": "/"}) == {ANYTHING}
    assert reads_of("git", "--version", cwd=report.ROOT) == {ANYTHING}
    records.note_collected({QUEUES: [test := f"{QUEUES}::starts_python"]})
    records.note_passed(test, {PYTHON}, 1.0)
    assert QUEUES not in chosen(records, SCRAMBLER)
    assert chosen(records, "goldgate/data/clocks.py")[QUEUES] == [test]


def test_a_python_file_chooses_the_tests_that_can_import_it(records):
    files = chosen(records, "goldgate/data/clocks.py")
    assert {"tb/host/data/test_series.py", "tb/host/apps/test_forecast.py", COMMAND} <= files.keys()
    assert not {QUEUES, LANE} & files.keys()
    for dynamic in ("goldgate/models/ops/mean.py", "goldgate/engines/lstm/driver.py"):
        assert dynamic in python_files.closure([COMMAND])
    assert "goldgate/sim/checker.py" in python_files.closure([QUEUES])


def test_pages_choose_their_readers_and_doubt_chooses_all(records):
    assert "tb/host/manual/test_pages.py" in (files := chosen(records, "docs/reference/array.md"))
    assert QUEUES not in files
    everything = set(choose.test_files())
    for file in ("Makefile", "firmware/drivers/array.c", "tb/conftest.py", "goldgate/errors.py"):
        assert chosen(records, file).keys() == everything
    assert chosen(records, SCRAMBLER, status="D").keys() == everything
    assert not chosen(records)


def test_every_module_s_name_finds_a_bench(records):
    names = [name for name, file in rtl_files.hdl_files().items() if file.startswith("rtl/")]
    assert [name for name in names if not choose.by_text(name, records).texts] == []
    assert choose.by_text("gg_skid_buffer", records).texts == {QUEUES: [""]}
    assert choose.by_text("skid_buffer", records).has(f"{QUEUES}::test_fifo[2]")
    assert not choose.by_text("misspelt", records).has(f"{QUEUES}::test_fifo[2]")


def test_changes_count_from_where_the_branch_began(tmp_path, monkeypatch):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.check_output(["git", *identity, *words], cwd=tmp_path)

    def commit(**files):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        git("add", ".")
        git("commit", "-qm", "A change", "--no-gpg-sign")

    monkeypatch.setattr(report, "ROOT", tmp_path)
    git("init", "-qb", "main")
    commit(kept="1\n2\n3\n4\n", gone="")
    git("branch", "mine")
    commit(later="")
    git("checkout", "-q", "mine")
    commit(kept="1\nb\n3\n4\n")
    (tmp_path / "kept").write_text("1\nb\n3\n4\n5\n6\n")
    (tmp_path / "gone").rename(tmp_path / "new name")
    assert changes.changed_files("main") == {"kept": "M", "gone": "D", "new name": "A"}
    assert changes.changed_lines("main") == {"kept": {2, 5, 6}}
    with pytest.raises(SystemExit, match="Name a fetched branch"):
        changes.changed_files("--no-such-ref")


def test_a_failure_is_marked_in_the_rtl_or_else_in_its_test():
    trace = f"{report.ROOT}/{QUEUES}:40: in test_fifo\n.venv/lib/other.py:3: in helper"
    case = regression.Case(f"{QUEUES}::test_fifo", "failure", "no_overflow at gg_fifo.sv:88", trace)
    assert regression.mark_of(case)[:2] == ("rtl/common/gg_fifo.sv", 88)
    assert regression.mark_of(regression.Case(case.test, "failure", "", trace))[:2] == (QUEUES, 40)
    (mark,) = annotations.of_log("types", "ci/gate.py:7: error: 100%\nFound 1 error")
    line = annotations.command("error", *mark[:2], "a::b,c", "100%\n::stop")
    assert line == "::error file=ci/gate.py,line=7,title=a%3A%3Ab%2Cc::100%25%0A::stop"


def test_changed_lines_that_never_ran_are_listed_and_marked(monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    points = {CoverPoint("line", SCRAMBLER, line, ""): line % 2 for line in range(10, 20)}
    assert f"| {SCRAMBLER} | 2 of 3 | 12 |" in coverage.of_changed_lines(
        points, {SCRAMBLER: {1, 11, 12, 13}}
    )
    assert capsys.readouterr().out.startswith(f"::warning file={SCRAMBLER},line=12,")
