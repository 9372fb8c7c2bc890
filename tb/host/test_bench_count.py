"""The gate counts a cocotb test however it is declared."""

from types import ModuleType

from ci.benches import count_tests

BENCH = """
import cocotb

bounded = cocotb.test(timeout_time=1, timeout_unit="ms")

@cocotb.test()
async def plain(dut): ...

@bounded
async def through_an_alias(dut): ...

@cocotb.parametrize(depth=[1, 2])
async def parametrized(dut, depth): ...

async def helper(dut): ...

by_a_call = bounded(helper)

def test_block(bench): ...
"""


def test_no_way_of_declaring_a_test_escapes():
    module = ModuleType("bench")
    exec(BENCH, vars(module))
    assert count_tests(module) == 5
