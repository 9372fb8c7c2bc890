"""Status 1 means that the RTL failed, and nothing else gives it."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

import goldgate
from goldgate.cli import main

ROOT = Path(__file__).parents[2]
# A command that prints a long result with rich, as all do, and has the status that it is given.
COMMAND = """
import sys, types, goldgate, rich.console
from goldgate.cli import main
show = lambda: rich.console.Console().print("line\\n" * 100)
goldgate.doctor = lambda out: {}
sys.argv[1:] = ["doctor"]
sys.exit(main())
"""
RESULT = "types.SimpleNamespace(show=show, exit_status={})"


def status_of(result, **streams):
    script = COMMAND.format(result)
    return subprocess.run([sys.executable, "-c", script], cwd=ROOT, **streams).returncode


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (KeyError("x"), "unexpected KeyError('x') at "),
        (SystemExit(1), "unexpected SystemExit(1)"),
        (MemoryError(), "out of memory"),
        (OSError(28, "No space left on device"), "No space left"),
    ],
)
def test_any_other_failure_is_status_3_and_one_line(monkeypatch, capsys, error, message):
    def fail(**options):
        raise error

    monkeypatch.setitem(vars(goldgate), "doctor", fail)
    assert main(["doctor"]) == 3
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize("status", [0, 1])
def test_a_closed_pipe_leaves_the_status_as_it_is(status):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as closed:
        assert status_of(RESULT.format(status), stdout=closed, stderr=closed) == status


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_behind_both_streams_is_status_3():
    with Path("/dev/full").open("wb") as full:
        assert status_of(RESULT.format(0), stdout=full, stderr=full) == 3


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs its exit handlers")
def test_a_native_library_that_exits_with_1_gives_status_3():
    assert status_of("__import__('ctypes').CDLL(None).exit(1)") == 3
