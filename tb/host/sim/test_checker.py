"""The protocol checker names each broken rule, and lets legal oddities pass."""

import cocotb
import pytest
from cocotb.triggers import RisingEdge

from goldgate.tools.sources import Design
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
        AW | {"awlen": 1, "awaddr": 4092},
        {"awaddr": "X" * 32},
    ],
}

PAIR = """
module axi_pair (
    input logic clk, rst,
    input logic [1:0] s_axi_pair_arvalid, s_axi_pair_arready,
    input logic [1:0] s_axi_pair_rvalid, s_axi_pair_rready, s_axi_pair_rlast,
    input logic [31:0] s_axi_pair_araddr,
    input logic [15:0] s_axi_pair_arlen,
    output logic any
);
  assign any = ^{clk, rst, s_axi_pair_arvalid, s_axi_pair_arready, s_axi_pair_rvalid,
                 s_axi_pair_rready, s_axi_pair_rlast, s_axi_pair_araddr, s_axi_pair_arlen};
endmodule
"""
BOTH_ASK, BOTH_READ = ({f"{name}valid": 3, f"{name}ready": 3} for name in ("ar", "r"))
WITHDRAWN = [{"arvalid": 3}, {"arvalid": 1, "arready": 1}]
CROSSING = [BOTH_ASK | {"araddr": 4095 << 16, "arlen": 0x0101}]
SIDE_BY_SIDE = [
    ("[1]: arvalid fell before its transfer", "4 KiB", WITHDRAWN),
    ("[1]: a burst crosses a 4 KiB boundary", "withdrawal", CROSSING),
    ("[0]: araddr changed while stalled", "withdrawal", [{"arvalid": 3}, BOTH_ASK | {"araddr": 8}]),
    ("[0]: rlast is missing from the last beat of a burst", None, [BOTH_ASK, R | {"rlast": 2}]),
    ("[1]: arvalid is X", None, [{"arvalid": "X0"}]),
    (None, "withdrawal", WITHDRAWN),
    (None, "4 KiB", CROSSING),
    (None, None, [BOTH_ASK | {"arlen": 1}, BOTH_READ | {"rlast": 2}, R | {"rlast": 1}]),
    (None, None, [{"arvalid": 1}, AR | {"araddr": "X" * 16 + "0" * 16}]),
]


async def play(dut, cycles, prefix="s_axi_", **checks):
    signals = {name[len(prefix) :]: each for name, each in dut._items() if name.startswith(prefix)}
    for signal in signals.values():
        signal.value = 0
    await start(dut, **checks)
    for values in [*cycles, {}]:
        for name, signal in signals.items():
            signal.value = values.get(name, 0)
        await RisingEdge(dut.clk)


@cocotb.test()
@cocotb.parametrize(case=range(len(CASES)))
async def plays(dut, case):
    await play(dut, list(CASES.values())[case])


@cocotb.test()
@cocotb.parametrize(case=range(len(SIDE_BY_SIDE)))
async def slices(dut, case):
    _, waiver, cycles = SIDE_BY_SIDE[case]
    await play(dut, cycles, "s_axi_pair_", waived={"s_axi_pair": waiver or ()})


def errors_of(bench, design, tests):
    with pytest.raises(pytest.fail.Exception) as failure:
        bench(design, simulator="icarus", tests=tests)
    return [line.partition("ProtocolError: ")[2] for line in str(failure.value).splitlines()]


def test_each_port_of_a_vector_is_watched_and_a_waiver_lifts_one_rule(bench):
    reported = errors_of(bench, Design("axi_pair", generated={"axi_pair.sv": PAIR}), "slices")
    expected = [f"s_axi_pair{error}" for error, _, _ in SIDE_BY_SIDE if error]
    assert [line.partition(", at ")[0] for line in reported] == expected


def test_each_rule_is_named_with_its_port_and_time(bench):
    reported = errors_of(bench, "axi_probe", "plays")
    assert [line.partition(", at ")[0] for line in reported] == [f"s_axi: {r}" for r in CASES if r]
    assert reported[0].endswith("at 65 ns")
