"""The plug-in as a user meets it: under plain pytest, in a folder with no set-up file."""

import json
import re
import shlex
import shutil
import tomllib

import pytest

from goldgate.diagnose.waves import PERIOD_PS, Waves
from tb.bench import NIGHTLY, SIM
from tb.host.verify.user_project import (
    CORRECT,
    FAULTY,
    ROOT,
    TEST,
    TUTORIAL,
    pytest_in,
    run,
    write,
)

ICARUS = "--rtl-sim=icarus"
WAVE_FILES = {"waves.fst", "waves.gtkw", "waves.sucl", "axi.log"}


def fact(printed, label):
    return re.search(rf"(?m)^{label}: (.*)", printed)[1]


def with_bench(call):
    """The tutorial's test, with another call of `bench`."""
    return TEST.replace('bench("doubler", sources="doubler.v")', call)


def test_the_tutorial(tmp_path):
    """Verilator's waves need a runtime of their own, so by day this runs on Icarus."""
    verilator = NIGHTLY and SIM == "verilator"
    options = [] if verilator else [ICARUS]
    write(tmp_path, {"doubler.v": FAULTY, "test_doubler.py": TEST})
    printed = pytest_in(tmp_path, *options)
    for line in re.findall(r"(?s)```text\n(.*?)```", TUTORIAL)[0].splitlines():
        assert (
            line.strip("-").replace("verilator", "verilator" if verilator else "icarus") in printed
        )
    folder = tmp_path / shlex.split(fact(printed, "Debug"))[-1]
    assert {*WAVE_FILES, "replay.json", "simulator.log"} <= {p.name for p in folder.iterdir()}
    assert re.search(r"ns  cycle +\d+  s_axis T  data=0x", (folder / "axi.log").read_text())
    assert "doubler.aresetn\n" in (folder / "waves.gtkw").read_text()

    assert "Recorded the waves" in run(tmp_path, *shlex.split(fact(printed, "Debug")))
    marker = int(re.search(r"(?m)^\*\S+ (\d+)", (folder / "debug/waves.gtkw").read_text())[1])
    waves = Waves(folder / "debug/waves.fst", "doubler")
    before, at = (
        [waves.value(f"doubler.m_axis_t{name}", time) for name in ("data", "valid", "ready")]
        for time in (marker - PERIOD_PS, marker)
    )
    assert before[1:] == [1, 0] and at[0] != before[0]

    write(tmp_path, {"doubler.v": CORRECT})
    assert "1 passed" in pytest_in(tmp_path, *options)
    assert not (folder / "replay.json").exists()


def test_the_example_in_the_readme(tmp_path):
    example = re.findall(r"(?s)```python\n(import cocotb.*?)```", (ROOT / "README.md").read_text())
    fifo = CORRECT.replace("doubler (", "my_fifo #(parameter DEPTH = 1) (").replace(" * 2", "")
    fifo = fifo.replace(", s_axis_tlast", "").replace(", m_axis_tlast", "")
    write(tmp_path, {"test_fifo.py": example[0], "my_fifo.v": fifo, "lib/unused.v": CORRECT})
    assert "1 passed" in pytest_in(tmp_path, ICARUS)


SPLIT = {
    "hw/my core/doubler.v": '`include "gain.vh"\n' + CORRECT.replace("* 2", "* `GAIN + `OFFSET"),
    "hw/include/gain.vh": "`define GAIN 2\n",
    "hw/all.f": '+incdir+include\n+define+OFFSET=0\n"my core/doubler.v"\n',
}
LISTED = with_bench('bench("doubler", sources="../hw/all.f")')
GLOBBED = with_bench(
    'bench("doubler", sources=["../hw/*/*.v"], includes=["../hw/include"], defines={"OFFSET": 0})'
)


@pytest.mark.parametrize("mode", ["prepend", "append", "importlib"])
def test_any_layout_works_under_any_import_mode(tmp_path, mode):
    tests = {
        "test/test_listed.py": LISTED,  # Python has a package of this name
        "odd-folder.v2/globbed_test.py": GLOBBED,
        "package/__init__.py": "",
        "package/gain.py": "GAIN = 2\n",
        "package/test_relative.py": "from .gain import GAIN\n" + LISTED.replace("2 *", "GAIN *"),
        "pytest.ini": "[pytest]\npythonpath = .\n" * (mode == "importlib"),
    }
    write(tmp_path / "my project", SPLIT | tests)
    printed = pytest_in(tmp_path, "my project", ICARUS, f"--import-mode={mode}")
    assert "3 passed" in printed, printed


def test_seeds_differ_and_each_failure_can_be_repeated_alone(tmp_path):
    write(tmp_path, {"doubler.v": FAULTY, "test_doubler.py": TEST})
    options = [ICARUS, "--rtl-seed=7", "--rtl-seeds=3", "--rtl-window=0"]
    printed = pytest_in(tmp_path, *options, "-p", "xdist.plugin", "-n2")
    assert "3 failed" in printed and not list(tmp_path.rglob("*.fst")), printed
    reports = re.findall(
        r"(?ms)^(doubler.v: doubles_each_byte: .*?$).*?^Reproduce: (.*?)$", printed
    )
    assert len({error for error, _ in reports}) > 1
    assert {re.search(r"seed=(\d)", command)[1] for _, command in reports} == {"7", "8", "9"}
    for error, command in sorted(reports)[:2]:
        assert error in pytest_in(tmp_path, *shlex.split(command)[1:], "--import-mode=importlib")


def test_waves_of_a_green_test_start_at_its_first_cycle(tmp_path):
    write(tmp_path, {"doubler.v": CORRECT, "test_doubler.py": with_bench('bench("doubler")')})
    assert "1 passed" in pytest_in(tmp_path, ICARUS, "--rtl-waves", "--rtl-out=kept")
    [log] = tmp_path.glob("kept/icarus/*/axi.log")
    assert log.read_text().count("m_axis T") == 20 * 16
    assert Waves(log.with_name("waves.fst"), "doubler").value("doubler.aresetn", 1) == 0


HANGS = CORRECT.replace("m_axis_tready || !m_axis_tvalid", "!m_axis_tvalid && !aresetn")


def test_a_time_out_names_the_stalled_handshake(tmp_path):
    test = TEST.replace('1, timeout_unit="ms"', '3, timeout_unit="us"')
    endless = TEST.replace('timeout_time=1, timeout_unit="ms"', "")
    write(tmp_path, {"doubler.v": HANGS, "test_bounded.py": test, "test_endless.py": endless})
    printed = pytest_in(tmp_path, ICARUS, "test_bounded.py")
    assert "doubles_each_byte: SimTimeoutError: at 3000 ns" in printed
    assert fact(printed, "Stalled") == "s_axis_tvalid"
    assert fact(printed, "Transfers") == "m_axis_t 0, s_axis_t 0"
    printed = pytest_in(tmp_path, ICARUS, "test_endless.py", "--rtl-timeout=1")
    assert "still running after 1 s" in printed


GENERATES = with_bench(
    '(tmp_path / "made.v").write_text(open(__file__ + ".txt").read())\n'
    '    bench("doubler", sources=tmp_path / "made.v")'
).replace("(bench)", "(bench, tmp_path)")


def test_a_replay_from_ci_opens_in_another_checkout(tmp_path):
    files = {
        "rtl/doubler.v": FAULTY,
        "sim/helper.py": "",
        "sim/test_doubler.py": "import helper\n" + with_bench('bench("doubler", sources="../rtl")'),
        "sim/test_generated.py": GENERATES,
        "sim/test_generated.py.txt": FAULTY,
    }
    runner, laptop = (write(tmp_path / name, files) for name in ("ci/work/job", "laptop/clone"))
    printed = pytest_in(runner / "sim", ICARUS, f"--basetemp={tmp_path / 'ci/tmp'}")
    assert "2 failed" in printed, printed
    shutil.move(runner / "sim/sim_build/icarus", tmp_path / "artifact")
    shutil.rmtree(tmp_path / "ci")
    listed, generated = sorted((tmp_path / "artifact").iterdir())

    assert "run goldgate debug from a checkout" in run(tmp_path, "goldgate", "debug", listed)
    for folder in (listed, generated):
        assert "Recorded the waves" in run(laptop, "goldgate", "debug", folder)
        assert (folder / "debug/axi.log").read_text() == (folder / "axi.log").read_text() != ""
    write(laptop, {"rtl/doubler.v": CORRECT})
    run(laptop / "rtl", "goldgate", "debug", listed)
    assert (listed / "debug/axi.log").read_text() != (listed / "axi.log").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sources": "missing.v"}, "there is no file .*missing.v"),
        ({"top": "tripler"}, "no module tripler: they define doubler"),
        ({"simulator": "isim"}, "unknown simulator 'isim': choose one of verilator, icarus"),
        ({"settings": {"model": object()}}, "cannot be passed to a simulator"),
    ],
)
def test_a_mistake_in_the_call_gets_a_plain_message(bench, tmp_path, arguments, message):
    write(tmp_path, {"doubler.v": CORRECT})
    with pytest.raises(pytest.fail.Exception, match=message):
        bench(**{"top": "doubler", "sources": tmp_path, "simulator": "icarus"} | arguments)


def test_a_skip_passes_and_an_error_in_the_hdl_does_not(tmp_path):
    skips = TEST + "\n@cocotb.test(skip=True)\nasync def later(dut):\n    pass\n"
    check = '  always @(posedge aclk) if (m_axis_tlast) $error("a last beat");\nendmodule'
    files = {"a/doubler.v": CORRECT, "b/doubler.v": CORRECT.replace("endmodule", check)}
    write(tmp_path, files | {"a/test_skips.py": skips, "b/test_asserts.py": TEST})
    printed = pytest_in(tmp_path, ICARUS)
    assert "1 failed, 1 passed" in printed and "doubler.v:12: a last beat" in printed, printed
    folder = (tmp_path / fact(printed, "Waves").partition(",")[0]).parent
    first_last = re.search(r"cycle +(\d+)  m_axis .*last=0x1", (folder / "axi.log").read_text())
    assert 0 <= int(first_last[1]) - json.loads((folder / "replay.json").read_text())["cycle"] < 40


UNRELATED = """
import os, sys

def test_own_fixture(bench):
    assert bench == "their own"

def test_nothing_else_is_loaded():
    loaded = {name for name in sys.modules if name.startswith(("goldgate", "cocotb", "numpy"))}
    assert loaded <= {"goldgate", "goldgate.verify", "goldgate.verify.plugin"}
    assert "ORT_DISABLE_TELEMETRY" not in os.environ

def test_fails():
    assert 0
"""
THEIR_FIXTURE = 'import pytest\n@pytest.fixture\ndef bench():\n    return "their own"\n'


@pytest.mark.parametrize("owner", ["conftest", "their_plugin"])
def test_an_unrelated_project_does_not_notice_the_plug_in(tmp_path, owner):
    write(tmp_path, {"test_unrelated.py": UNRELATED, f"{owner}.py": THEIR_FIXTURE})
    theirs = ["-m", "pytest", *["-ptheir_plugin"] * (owner != "conftest"), "-pno:cacheprovider"]
    outputs = [
        re.sub(r" in [\d.]+s.*", "", run(tmp_path, "python", "-B", *theirs, *ours))
        for ours in ([], ["-pgoldgate.verify.plugin"])
    ]
    assert outputs[0] == outputs[1] and "1 failed, 2 passed" in outputs[1], outputs[1]
    assert len(list(tmp_path.rglob("*"))) == 2


def test_pip_installs_the_plug_in_and_pytest():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["entry-points"]["pytest11"] == {"goldgate": "goldgate.verify.plugin"}
    assert any(re.match(r"pytest\b(?!-)", name) for name in project["dependencies"])
