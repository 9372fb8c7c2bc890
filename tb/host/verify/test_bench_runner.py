"""The runner passes a bench only if tests ran, all passed, and the simulator ended well."""

import os
from pathlib import Path

import cocotb
import pytest
from cocotb.triggers import ClockCycles, Timer

from goldgate.errors import InputError
from goldgate.tools import coverage
from goldgate.tools.sources import Design
from tb.bench import SIM, settings, start


async def echo(dut, value):
    dut.crash.value = 0
    dut.d.value = value
    await start(dut, watch=False)
    return int(dut.q.value)


@cocotb.test()
async def adds_its_step(dut):
    assert await echo(dut, 5) == 5 + settings()["STEP"]
    assert str(dut.never_reset.value) not in ("0" * 32, "1" * 32)
    assert dut.never_reset.value.is_resolvable == (SIM == "verilator")


@cocotb.test()
async def expects_the_wrong_value(dut):
    assert await echo(dut, 5) == 0


@cocotb.test()
async def stops_in_hdl(dut):
    await echo(dut, 5)
    dut.crash.value = 1
    await ClockCycles(dut.clk, 3)


@cocotb.test()
async def dies(dut):
    os._exit(0)


@cocotb.test()
async def skips_itself(dut):
    pytest.skip("not today")


def test_a_good_bench_passes_and_starts_from_unknown_state(bench):
    bench("echo_register", {"STEP": 3}, tests="adds_its_step")


@pytest.mark.parametrize(
    ("tests", "message"),
    [
        (
            "expects_the_wrong_value",
            "^tb/host/echo_register.sv: expects_the_wrong_value: .*assert 8 == 0",
        ),
        ("stops_in_hdl", "echo_register.sv:19: asked to crash"),
        ("dies", "left no results"),
        ("adds_its_step|skips_itself", "skips_itself: .*skipped"),
        ("no_such_test", "no cocotb test ran|left no results"),
    ],
)
def test_a_bad_bench_fails_with_its_cause(bench, tests, message):
    with pytest.raises(pytest.fail.Exception, match=message):
        bench("echo_register", {"STEP": 3}, tests=tests)


SHOWS = """module shows #(parameter longint WIDE = 0, parameter real RATE = 0.0) (input a);
  initial $display("%0d %0.0f %0d %0d", WIDE, RATE, `FAST, $test$plusargs("loud"));
endmodule
"""


@cocotb.test()
async def waits(dut):
    await Timer(1, "ns")


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_numbers_of_any_size_and_options_in_one_string_reach_the_design(bench, capsys, simulator):
    bench(
        Design("shows", {"WIDE": -(2**40), "RATE": 5e9}, {"shows.sv": SHOWS}),
        tests="waits",
        simulator=simulator,
        build_args="-DSLOW=0 -DFAST=7",
        plusargs="+loud",
    )
    assert f"{-(2**40)} 5000000000 7 1" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"parameters": {"STEP": None}}, "the parameter STEP is None: give a number or a string"),
        ({"parameters": {"STEP": '"up"'}}, "the parameter STEP has a quotation mark"),
        ({"parameters": ["echo_register.sv"]}, "give files as sources="),
        ({"tests": "*step"}, "is no regular expression"),
    ],
)
def test_a_bad_argument_is_named(bench, arguments, message):
    with pytest.raises(pytest.fail.Exception, match=message):
        bench("echo_register", simulator="icarus", **arguments)


def test_a_missing_folder_for_coverage_is_made(tmp_path, monkeypatch):
    """Verilator hangs at its end if it cannot write its counts."""
    monkeypatch.setenv(coverage.VARIABLE, str(tmp_path / "new"))
    [argument] = coverage.plusargs()
    assert Path(argument.removeprefix("+verilator+coverage+file+")).is_file()
    (tmp_path / "file").touch()
    monkeypatch.setenv(coverage.VARIABLE, str(tmp_path / "file"))
    with pytest.raises(InputError, match="GOLDGATE_COVERAGE"):
        coverage.plusargs()
