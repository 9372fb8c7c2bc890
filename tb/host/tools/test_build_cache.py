"""A stale simulator is never run, and builds at once do not collide."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from goldgate.errors import InputError, ToolError
from goldgate.tools import cache, programs
from goldgate.tools.simulators import build
from goldgate.tools.sources import Design

FILES = {
    "top.sv": """// unused u (); is only a comment
module top #(parameter int N = 1) ();
  `include "words.svh"
  leaf #(.VALUE(N + numbers_pkg::BASE + EXTRA)) leaf ();
endmodule""",
    "parts/leaf.sv": """module leaf #(parameter int VALUE = 0) ();
  initial begin $display("value %0d", VALUE); $finish; end
endmodule""",
    "parts/numbers_pkg.sv": "package numbers_pkg; localparam int BASE = 10; endpackage",
    "words.svh": "localparam int EXTRA = 100;",
    "unused.sv": "not Verilog at all",
}


@pytest.fixture
def design(tmp_path):
    root = tmp_path / "my rtl"
    (root / "parts").mkdir(parents=True)
    for name, text in FILES.items():
        (root / name).write_text(text)
    return Design("top", roots=(root,))


def edit(design, name, old, new):
    """Keeps the file's size and time, as a checkout of another commit may."""
    path = design.roots[0] / name
    stat = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def value_of(design):
    vvp, *_, image, _ = build(design, "icarus").command
    return int(subprocess.run([vvp, image], capture_output=True).stdout.split()[1])


def test_sources_are_found_from_the_top_with_packages_first(design):
    names = [name.rpartition("/")[2] for name in design.files()]
    assert names == ["words.svh", "leaf.sv", "numbers_pkg.sv", "top.sv"]
    assert design.snapshot().files() == design.files()
    with pytest.raises(InputError, match=r"no missing\.sv"):
        replace(design, top="missing").files()


def test_every_edit_and_parameter_reaches_the_simulator(design):
    assert value_of(design) == 111
    edit(design, "parts/numbers_pkg.sv", "10", "20")
    assert value_of(design) == 121
    edit(design, "words.svh", "100", "300")
    assert value_of(design) == 321
    assert value_of(replace(design, parameters={"N": 2})) == 322


def test_verilator_builds_once_for_each_content(design, monkeypatch):
    first = build(design, "verilator")
    edit(design, "unused.sv", "not", "now")
    assert build(design, "verilator", on_build=pytest.fail) == first

    def rebuilds(design, **options):
        def stop():
            raise InterruptedError

        with pytest.raises(InterruptedError):
            build(design, "verilator", on_build=stop, **options)

    rebuilds(design, waves=True)
    rebuilds(design, public=None)
    rebuilds(replace(design, parameters={"N": 2}))
    with monkeypatch.context() as patch:
        patch.setattr(programs, "version_of", lambda name, path: "99.0")
        rebuilds(design)
    edit(design, "parts/leaf.sv", "value", "VALUE")
    rebuilds(design)


@pytest.mark.parametrize("simulator", ["verilator", "icarus"])
def test_a_broken_source_or_unknown_parameter_fails_every_time(design, simulator):
    with pytest.raises((ToolError, InputError), match="NOPE"):
        build(replace(design, parameters={"NOPE": 2}), simulator)
    edit(design, "parts/leaf.sv", "initial", "initail")
    for _ in range(2):
        with pytest.raises(ToolError, match=r"leaf\.sv:2"):
            build(design, simulator)


def test_a_name_that_icarus_takes_for_a_new_wire_is_an_error(design):
    edit(design, "parts/leaf.sv", "= 0) ()", "= 0) (input wire a)")
    edit(design, "top.sv", "leaf ()", "leaf (misspelt)")
    with pytest.raises(ToolError, match="misspelt"):
        build(design, "icarus")


def test_processes_that_want_one_entry_make_it_once(tmp_path):
    script = """
import sys, time
from pathlib import Path
from goldgate.tools.cache import cached
def make(entry):
    print("made")
    time.sleep(0.5)
    (entry / "product").write_text("whole")
print((cached(Path(sys.argv[1]), make) / "product").read_text())
"""
    command = [sys.executable, "-c", script, tmp_path / "entry"]
    with ThreadPoolExecutor() as pool:
        printed = b"".join(pool.map(subprocess.check_output, [command] * 3))
    assert sorted(printed.split()) == [b"made", b"whole", b"whole", b"whole"]


def test_an_interrupted_entry_is_made_again_from_nothing(tmp_path):
    def half(entry):
        (entry / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.cached(tmp_path / "entry", half)
    entry = cache.cached(tmp_path / "entry", lambda entry: (entry / "whole").touch())
    assert [path.name for path in entry.glob("[!.]*")] == ["whole"]


@pytest.mark.parametrize(("version", "used"), [("5.006", False), ("5.060", True)])
def test_a_tool_on_path_is_used_only_if_recent(tmp_path, monkeypatch, version, used):
    tool = tmp_path / "verilator"
    tool.write_text(f"#!/bin/sh\necho Verilator {version} 2026-01-01\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("GOLDGATE_CACHE", str(tmp_path / "cache"))
    assert programs.find("verilator") == (programs.Executable(tool, version) if used else None)
    with pytest.raises(ToolError, match=r"apt install g\+\+"):
        programs.require("g++")
