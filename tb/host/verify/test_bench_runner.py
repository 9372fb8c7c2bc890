"""The runner passes a bench only if tests ran, all passed, and the simulator ended well."""

import os

import cocotb
import pytest
from cocotb.triggers import ClockCycles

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
