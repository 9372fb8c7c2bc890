"""The protocol checker names each broken rule, and lets legal oddities pass."""

import cocotb
import pytest
from cocotb.triggers import RisingEdge

from tb.bench import start

AW, W, AR, R = ({f"{name}valid": 1, f"{name}ready": 1} for name in ("aw", "w", "ar", "r"))
HALF_X = "X" * 8 + "0" * 8
CASES = {
    "awvalid fell before its transfer": [{"awvalid": 1}, {}],
    "awaddr changed while stalled": [{"awvalid": 1}, {"awvalid": 1, "awaddr": 8}],
    "a burst crosses a 4 KiB boundary": [AR | {"araddr": 4095, "arlen": 1}],
    "wlast came on beat 1 of a burst of 2": [W | {"wlast": 1}, AW | {"awlen": 1}],
    "wlast is missing from the last beat of a burst": [AW, W],
    "rlast came on beat 1, which is not the burst's last": [AR | {"arlen": 1}, R | {"rlast": 1}],
    "wdata has X bits while valid": [W | {"wdata": HALF_X, "wstrb": 3}],
    "arvalid is X": [{"arvalid": "X"}],
    None: [
        W | {"wdata": HALF_X, "wstrb": 1},
        W | {"wlast": 1},
        AW | {"awlen": 1, "awaddr": 4094},
        {"awaddr": "X" * 32},
    ],
}


async def play(dut, cycles):
    signals = {name[6:]: signal for name, signal in dut._items() if name.startswith("s_axi_")}
    for signal in signals.values():
        signal.value = 0
    await start(dut)
    for values in [*cycles, {}]:
        for name, signal in signals.items():
            signal.value = values.get(name, 0)
        await RisingEdge(dut.clk)


@cocotb.test()
@cocotb.parametrize(case=range(len(CASES)))
async def plays(dut, case):
    await play(dut, list(CASES.values())[case])


def test_each_rule_is_named_with_its_port_and_time(bench):
    with pytest.raises(pytest.fail.Exception) as failure:
        bench("axi_probe", simulator="icarus")
    reported = [line.partition("ProtocolError: ")[2] for line in str(failure.value).splitlines()]
    assert [line.partition(", at ")[0] for line in reported] == [f"s_axi: {r}" for r in CASES if r]
    assert reported[0].endswith("at 65 ns")
