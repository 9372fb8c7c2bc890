"""On Icarus, an X on an output fails the test. The protocol checker does this for AXI ports."""

import re

import cocotb
from cocotb.triggers import RisingEdge

from goldgate.sim.top import top_of

_CONTROL = re.compile(r"(\w+_)?(\w?valid|ready|irq|idle|busy|enable)|error\w*|\w+_error")


def watch_outputs(dut, clk, rst):
    """A control output is always known, and `x_data` or `x_last` whenever `x_valid` is high.

    Any other output means something only when its bench says so, and `int()` then refuses an X.
    """
    top = top_of(dut)
    names = [name for name, direction in top.directions.items() if direction == "output"]
    readies = {channel.ready for channel in top.channels() if channel.name}
    rules = []
    for name in names:
        valid = f"{name.rpartition('_')[0]}_valid"
        if _CONTROL.fullmatch(name) or name in readies:
            rules.append((name, getattr(dut, name), None))
        elif valid in names and len(getattr(dut, valid)) == 1:
            rules.append((name, getattr(dut, name), getattr(dut, valid)))
    if rules:
        cocotb.start_soon(_watch(rules, *(top.signals[name] for name in top.names([clk, rst]))))


async def _watch(rules, clk, rst):
    edge = RisingEdge(clk)
    while True:
        await edge
        if str(rst.value) == "0":
            for name, signal, valid in rules:
                if valid is None or str(valid.value) == "1":
                    assert not str(signal.value).strip("01"), f"the output {name} is {signal.value}"
