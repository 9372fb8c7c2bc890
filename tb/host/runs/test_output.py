"""An output folder loses nothing of the user's, and never holds parts of two runs."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import goldgate
from goldgate.cli import main
from goldgate.errors import InputError
from goldgate.runs.output import RUN_FILES, OutputFolder, output_folder, published

ROOT = Path(__file__).parents[3]
MODEL, DIGITS = ROOT / "examples/mnist_int8.onnx", ROOT / "examples/mnist_500.npz"
FIRST = {"report.json": "1", "report.html": "1", "outputs.npy": "1", "waves.fst": "1"}
SECOND = {"report.json": "2", "outputs.npy": "2", "replay.json": "2"}


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="latin-1")


def command(out, files, **options):
    with output_folder(out, ["report.json", *files], **options) as folder:
        put(folder, files)


def visible(folder):
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    shown = {name: path for name, path in paths.items() if path.is_file() and name[0] != "."}
    return {name: path.read_text(encoding="latin-1") for name, path in shown.items()}


def test_a_run_replaces_all_earlier_results_and_leaves_the_users_files(tmp_path):
    command(tmp_path, FIRST)
    command(tmp_path / "debug", {"report.json": '{"command": "debug"}', "waves.fst": "1"})
    mine = {"notes.txt": "mine", "waves.fst": "edited", "debug/mine.txt": "mine"}
    put(tmp_path, mine)
    command(tmp_path, SECOND)
    assert visible(tmp_path) == SECOND | mine
    assert [path.name for path in tmp_path.rglob(".*")] == [".goldgate.json"]


def test_a_product_outlasts_other_commands_and_is_replaced_whole(tmp_path):
    command(tmp_path, {"report.json": "0", "a/b": "0", "c": "0"}, product="bundle")
    command(tmp_path, SECOND)
    assert visible(tmp_path) == SECOND | {"a/b": "0", "c": "0"}
    with pytest.raises(InputError, match=r"overwritten \(c\)"):
        command(tmp_path, {"c": "3"}, product="another")
    command(tmp_path, {"report.json": "3", "c": "3"}, product="bundle")
    assert visible(tmp_path) == {"report.json": "3", "c": "3"} and not (tmp_path / "a").exists()


@pytest.mark.parametrize(
    "make",
    [
        lambda path: path.write_text("edited"),
        lambda path: (path.unlink(), path.mkdir()),
        lambda path: path.symlink_to(path.rename(path.with_name("kept"))),
        lambda path: (path.unlink(), path.symlink_to("nowhere")),
    ],
)
def test_a_changed_file_is_refused_before_the_work(tmp_path, make):
    command(tmp_path, FIRST)
    make(tmp_path / "outputs.npy")
    before = visible(tmp_path)
    with pytest.raises(InputError, match=r"overwritten \(outputs.npy\)"):
        output_folder(tmp_path, RUN_FILES).__enter__()
    assert visible(tmp_path) == before


def test_a_file_that_appears_during_the_run_is_kept(tmp_path):
    with pytest.raises(InputError, match=r"outputs\.npy"), output_folder(tmp_path) as folder:
        put(folder, SECOND)
        put(tmp_path, {"outputs.npy": "mine"})
    assert visible(tmp_path) == {"outputs.npy": "mine"}


def test_an_input_is_neither_replaced_nor_removed(tmp_path):
    out, link = tmp_path / "out", tmp_path / "link"
    command(out, FIRST)
    link.symlink_to(out / "outputs.npy")
    with pytest.raises(InputError, match="link is an input"):
        command(out, SECOND, inputs=[np.zeros(3), link])
    command(out, {"report.json": "2"}, inputs=[link])
    assert visible(out) == {"report.json": "2", "outputs.npy": "1"}


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError, InputError])
def test_a_run_that_stops_changes_nothing(tmp_path, error):
    command(tmp_path, FIRST)
    for out in (tmp_path, tmp_path / "new/folder"):
        with pytest.raises(error), output_folder(out) as folder:
            put(folder, SECOND)
            raise error
    assert {path.name for path in tmp_path.iterdir()} == {*FIRST, ".goldgate.json"}
    assert visible(tmp_path) == FIRST


@pytest.mark.parametrize("moves", range(5))
@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit])
def test_a_run_that_stops_among_its_moves_mixes_nothing(tmp_path, monkeypatch, moves, error):
    """SystemExit stands for a kill. Ctrl-C is not lost, and leaves one whole run."""
    command(tmp_path, FIRST)
    replace, calls = Path.replace, iter(range(100))

    def failing(path, target):
        if next(calls) == moves:
            raise error
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(error):
        command(tmp_path, SECOND)
    left = visible(tmp_path)
    assert left in (FIRST, SECOND) or (error is SystemExit and "report.json" not in left)
    assert len(set(left.values())) <= 1
    command(tmp_path, FIRST)
    assert visible(tmp_path) == FIRST


def test_a_second_command_is_refused_and_a_killed_one_blocks_nothing(tmp_path):
    script = (
        "import sys; from goldgate.runs.output import output_folder\n"
        "with output_folder(sys.argv[1]) as folder:\n"
        "    (folder / 'outputs.npz').touch(); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], cwd=ROOT, **pipes) as other:
        other.stdout.readline()
        with pytest.raises(InputError, match="another goldgate command is writing"):
            command(tmp_path, FIRST)
        other.send_signal(signal.SIGKILL)
    command(tmp_path, FIRST)
    assert visible(tmp_path) == FIRST


def test_a_record_cannot_reach_outside_its_folder(tmp_path):
    command(out := tmp_path / "out", FIRST)
    record = json.loads((out / ".goldgate.json").read_text())
    put(tmp_path, {"mine": "1"})
    for name in ("../mine", str(tmp_path / "mine")):
        record["files"][name] = record["files"]["report.json"]
    (out / ".goldgate.json").write_text(json.dumps(record))
    command(out, SECOND)
    assert visible(tmp_path)["mine"] == "1"


def test_paths_are_shown_where_they_will_be():
    for out in ("out", ".", "/a b"):
        staging = OutputFolder(out, ()).staging
        assert published(staging) == out
        assert published(f"in {staging / 'x'}.") == f"in {Path(out, 'x')}."


def first_release_folder(folder, verb="run"):
    report = json.dumps({"command": verb, "format_version": 1, "samples": 2}, indent=2)
    np.save(folder / "outputs.npy", np.zeros(2))
    put(folder, {"forecast.csv": "position,steps_ahead,truth,rtl\n", "report.json": report})
    put(folder, {"report.html": f"<!DOCTYPE html>\n<html>\n<title>goldgate {verb}</title>"})


def test_a_folder_of_the_first_release_is_reused(tmp_path):
    shutil.copytree(ROOT / "tb/host/bundle/version_1/lstm", tmp_path, dirs_exist_ok=True)
    bundle = visible(tmp_path)
    first_release_folder(tmp_path)
    command(tmp_path, SECOND)
    assert visible(tmp_path) == bundle | SECOND
    command(tmp_path, {"bundle.json": "new"}, product="bundle")
    assert visible(tmp_path) == {"bundle.json": "new"}


@pytest.mark.parametrize(
    ("name", "verb", "start"),
    [
        ("replay.json", "run", '{"version": 2, "kind": "replay.session"'),
        ("sweep.png", "estimate", "\x89PNG Matplotlib"),
    ],
)
def test_a_copy_of_a_folder_without_its_record_is_reused(tmp_path, name, verb, start):
    put(tmp_path, {name: start})
    first_release_folder(tmp_path, verb)
    command(tmp_path, {name: "new"})
    assert visible(tmp_path)[name] == "new"


@pytest.mark.parametrize(
    ("name", "verb", "change"),
    [
        ("outputs.npy", "estimate", lambda path: None),
        ("outputs.npy", "run", lambda path: os.utime(path, (0, path.stat().st_mtime + 60))),
        ("forecast.csv", "forecast", lambda path: path.write_text("v\n1\n")),
        ("report.json", "run", lambda path: path.write_text('{"command": "make"}')),
    ],
)
def test_the_users_files_in_such_a_folder_are_not(tmp_path, name, verb, change):
    first_release_folder(tmp_path, verb)
    change(tmp_path / name)
    with pytest.raises(InputError, match=name):
        command(tmp_path, {name: "new"})


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["run", MODEL], "outputs.npz"),
        (["estimate", MODEL], "report.json"),
        (["compile", MODEL, "--calibrate", DIGITS, "--tflite"], "model.tflite"),
        (["sweep", MODEL, "--inputs", DIGITS], "sweep.png"),
        (["forecast", "series.csv"], "forecast.csv"),
        (["train", "xor"], "model.onnx"),
        (["synth"], "report.json"),
        (["doctor"], "report.json"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_every_command_refuses_to_replace_a_users_file(tmp_path, monkeypatch, capsys, words, name):
    monkeypatch.chdir(tmp_path)
    files = {name: "mine", "series.csv": "\n".join(map(str, np.sin(np.arange(60))))}
    put(tmp_path, files)
    assert main([*map(str, words), "--out", "."]) == 2
    assert f"({name})" in capsys.readouterr().err
    assert visible(tmp_path) == files and not [*tmp_path.glob(".*")]


def test_a_command_refuses_to_replace_its_own_input(tmp_path):
    with output_folder(tmp_path) as folder:
        np.save(folder / "outputs.npy", np.load(DIGITS)["x"][:2])
    with pytest.raises(InputError, match="is an input"):
        goldgate.run(MODEL, calibrate=tmp_path / "outputs.npy", out=tmp_path)
