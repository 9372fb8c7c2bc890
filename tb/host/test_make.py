"""`make` and both installs, as a newcomer meets them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from goldgate.diagnose.waves import Waves
from scripts import bench as benchmarks
from tb.bench import NIGHTLY, SIM
from tb.host.environment import users_environment

ROOT = Path(__file__).parents[2]


def call(*command, cwd=ROOT, check=True):
    return subprocess.run(command, cwd=cwd, env=users_environment(), check=check).returncode


def make_on_runner_tests(*settings):
    only = "PYTEST_ADDOPTS=tb/host/verify/test_bench_runner.py"
    return call("make", "--assume-old=setup", "JOBS=0", only, *settings, check=False)


def test_a_name_that_matches_no_test_fails():
    assert make_on_runner_tests("TEST=misspelt") != 0


@pytest.mark.parametrize("setting", ["SIM=icarus", "ALL=1", "NIGHTLY=1", "TEST=fifo", "SINCE=main"])
def test_only_a_plain_make_leaves_out_the_long_tests(setting):
    command = ["make", "--dry-run", "--assume-old=setup", setting]
    printed = subprocess.check_output(command, cwd=ROOT, env=users_environment(), text=True)
    assert ('-m "not long"' in printed) == (setting == "SIM=icarus")


def test_options_reach_a_folder_whose_conftest_imports_the_benches():
    options = [
        "--rtl-sim",
        "icarus",
        "--rtl-seed=7",
        "tb/firmware",
        "--fixtures",
        "--ignore-glob=*",
    ]
    program = "import pytest; pytest.main(); from tb import bench; print(bench.SIM, bench.SEED)"
    command = [sys.executable, "-c", program, *options]
    done = subprocess.run(
        command, cwd=ROOT, env=users_environment(), capture_output=True, text=True
    )
    assert done.stdout.endswith("icarus 7\n")
    assert "PytestAssertRewriteWarning" not in done.stdout + done.stderr


def test_a_benchmark_that_is_not_ready_leaves_the_others_to_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ci.report.ROOT", tmp_path)
    monkeypatch.setattr("scripts.benchmarks.engines.board.main", lambda data: "its figures")
    monkeypatch.setattr("sys.argv", ["bench", "selection", "board"])
    assert benchmarks.main() == 0
    printed = capsys.readouterr()
    assert "its figures" in printed.out and "selection was not run: " in printed.err


def test_each_long_test_still_has_its_file_and_its_name():
    for listed in re.findall(r"(?m)^[^#\n].*", (ROOT / "tb/long_tests.txt").read_text()):
        file, _, name = listed.partition("[")[0].partition("::")
        assert f"\ndef {name}" in (ROOT / file).read_text(), listed


def test_waves_leave_an_fst_with_its_layouts():
    simulator = SIM if NIGHTLY else "icarus"
    assert make_on_runner_tests("TEST=a_good_bench", "WAVES=1", f"SIM={simulator}") == 0
    [fst] = (ROOT / "build" / simulator).glob("tb_*a_good_bench*/waves.fst")
    assert Waves(fst, "echo_register").value("echo_register.q", 40_000) == 8
    assert "echo_register.q[7:0]" in fst.with_suffix(".gtkw").read_text()


@pytest.mark.parametrize(
    ("failing", "tried"),
    [
        ("nothing", ["--no-index"]),
        ("--no-index", ["--no-index", "--index-url"]),
        ("--no-deps", ["--no-index", "--index-url"]),
    ],
    ids=["a_wheel_at_hand", "the_cpu_index", "only_pypi"],
)
def test_set_up_prefers_pytorch_for_the_cpu_and_goes_on_without_it(tmp_path, failing, tried):
    """A script stands in for pip, and fails whenever it is given the option `failing`."""
    for name in ("Makefile", "pyproject.toml", "requirements.txt"):
        (tmp_path / name).symlink_to(ROOT / name)
    (python := tmp_path / ".venv/bin/python").parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\necho "$*" >> calls\ncase "$*" in *{failing}*) exit 1;; esac\n')
    python.chmod(0o755)
    call("make", "setup", cwd=tmp_path)
    *torch, rest, compiling = (tmp_path / "calls").read_text().splitlines()
    assert "--requirement requirements.txt" in rest and "compileall" in compiling
    for line, option in zip(torch, tried, strict=True):
        assert " torch==" in line and option in line
        assert option == "--no-index" or "/whl/cpu --retries 0" in line


@pytest.fixture
def clone(tmp_path):
    call("git", "clone", "--quiet", ROOT, tmp_path / "my clone")
    return tmp_path / "my clone"


@pytest.mark.nightly
def test_a_fresh_clone_runs_the_example_without_pytorch(clone):
    call("make", "run", f"PYTHON={sys.executable}", cwd=clone)
    assert json.loads((clone / "out/report.json").read_text())["bit_exact"]
    assert call(clone / ".venv/bin/python", "-c", "import torch", check=False) != 0


@pytest.mark.nightly
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_outside_the_checkout(clone, tmp_path, source):
    home, pip = tmp_path / "my work", [sys.executable, "-m", "pip", "--quiet"]
    package = f"git+{clone.as_uri()}"
    if source == "wheel":
        call(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, clone)
        [package] = tmp_path.glob("*.whl")
    call(sys.executable, "-m", "venv", tmp_path / "my venv")
    call(tmp_path / "my venv/bin/python", *pip[1:], "install", package)
    home.mkdir()
    (clone / "examples/mnist_int8.onnx").rename(home / "my model.onnx")
    clone.rename(tmp_path / "gone")
    call(tmp_path / "my venv/bin/goldgate", "run", "my model.onnx", cwd=home)
    assert json.loads((home / "out/report.json").read_text())["bit_exact"]
    assert sorted(path.name for path in home.iterdir()) == ["my model.onnx", "out"]
    assert list((tmp_path / "my venv").rglob("goldgate/py.typed"))
    assert list((tmp_path / "my venv").rglob("goldgate/firmware/zynq/start.S"))
