"""A user that breaks a rule in a module's header fails that module's assertion."""

import cocotb
import pytest
from cocotb.triggers import ClockCycles

from tb.bench import settings, start

RESCALE = {"valid": 1, "multiplier": 1, "shift": 1}
LOAD = {"load": 1, "enable": 0, "row": 0}
REQUEST = {"start": 1, "request_length": 100, "read_data": 0, "done": 0, "failed": 0}
USER = """`include "gg_requantizer.svh"
module requantizer_user (input wire clk, valid, input wire [31:0] multiplier,
                         input wire [5:0] shift);
  `GG_ASSERT_RESCALE(valid, multiplier, shift, 1'b1)
endmodule
"""
DESIGNS = {
    "requantizer_user": ({}, RESCALE),
    "gg_stream_table": ({"REGISTERED": 1}, LOAD),
    "gg_request_executor": ({}, REQUEST),
}


@cocotb.test()
async def alternates(dut):
    """The wrong inputs come in two of every three cycles."""
    legal, wrong = settings()["legal"], settings()["wrong"]
    for name, value in legal.items():
        dut[name].value = value
    await start(dut, watch=False)
    for cycle in range(300):
        for name, value in (legal | wrong if cycle % 3 else legal).items():
            dut[name].value = value
        await ClockCycles(dut.clk, 1)


def run(bench, top, wrong):
    parameters, legal = DESIGNS[top]
    files = {"requantizer_user.sv": USER}
    bench(top, parameters, generated=files, settings={"legal": legal, "wrong": wrong})


@pytest.mark.parametrize(
    ("top", "wrong", "assertion"),
    [
        ("requantizer_user", {"shift": 0}, "rescale_is_in_range"),
        ("requantizer_user", {"multiplier": -1}, "rescale_is_in_range"),
        ("gg_stream_table", {"load": 1 << 32}, "data_stays_for_a_cycle"),
        ("gg_request_executor", {"done": 1}, "done_comes_after_the_request"),
        ("gg_request_executor", {"read_data": 1}, "read_data_has_arrived"),
    ],
)
def test_a_broken_rule_is_named(bench, top, wrong, assertion):
    with pytest.raises(pytest.fail.Exception, match=f"assertion {assertion} failed"):
        run(bench, top, wrong)


def test_a_rescale_that_is_not_valid_may_be_anything(bench):
    run(bench, "requantizer_user", {"valid": 0, "shift": 0})
