"""On Icarus, an X on an output fails the test. The protocol checker does this for AXI ports."""

import re

import cocotb
from cocotb.triggers import RisingEdge

from goldgate.sim.ports import axi_channels

_CONTROL = re.compile(r"(\w+_)?(\w?valid|ready|irq|idle|busy|enable)|error\w*|\w+_error")


def outputs_of(design):
    return [port.name for port in design.ports() if port.direction == "output"]


def watch_outputs(dut, names, clk, rst):
    """A control output is always known, and `x_data` or `x_last` whenever `x_valid` is high.

    Any other output means something only when its bench says so, and `int()` then refuses an X.
    """
    on_axi = tuple(f"{port}_{channel}" for port, channel in axi_channels(dict(dut._items())))
    rules = []
    for name in names:
        valid = f"{name.rpartition('_')[0]}_valid"
        if _CONTROL.fullmatch(name) or (name.startswith(on_axi) and name.endswith("ready")):
            rules.append((name, getattr(dut, name), None))
        elif valid in names and len(getattr(dut, valid)) == 1:
            rules.append((name, getattr(dut, name), getattr(dut, valid)))
    if rules:
        cocotb.start_soon(_watch(rules, clk, rst))


async def _watch(rules, clk, rst):
    edge = RisingEdge(clk)
    while True:
        await edge
        if str(rst.value) == "0":
            for name, signal, valid in rules:
                if valid is None or str(valid.value) == "1":
                    assert not str(signal.value).strip("01"), f"the output {name} is {signal.value}"
