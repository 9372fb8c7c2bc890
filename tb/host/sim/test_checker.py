"""The protocol checker names each broken rule, and lets legal oddities pass.

The probes have only inputs, so that a test can play both sides of a port.
"""

import cocotb
import pytest
from cocotb.triggers import ClockCycles

from goldgate.sim.rules import RULES
from goldgate.verify import settings, start

WIDTHS = {
    "axi": "awvalid awready awaddr:32 awlen:8 awsize:3 awburst:2 awid:2 awprot:3 "
    "wvalid wready wdata:16 wstrb:2 wlast bvalid bready bid:2 "
    "arvalid arready araddr:32 arlen:8 arburst:2 arid:2 rvalid rready rlast rid:2",
    "lite": "awvalid awready wvalid wready bvalid bready arvalid arready rvalid rready rdata:32",
    "stream": "tvalid tready tdata:16 tkeep:2 tstrb:2 tdest:2",
    "plain": "valid ready data:8",
}
STYLES = {  # the clock, the reset when active high and when low, and the four ports
    "plain": ("clk", "rst", "rst_n", "s_axi s_axil s_axis in"),
    "vivado": ("S_AXI_ACLK", "S_AXI_ARESET", "S_AXI_ARESETN", "M00_AXI S_AXI S00_AXIS DIN"),
    "hls": ("ap_clk", "ap_rst", "ap_rst_n", "m_axi_gmem s_axi_control in_r x_ap"),
}
HLS_PLAIN = {"valid": "x_ap_vld", "ready": "x_ap_ack", "data": "x"}

AW, W, B, AR, R, T = (
    {f"{name}valid": 1, f"{name}ready": 1} for name in ("aw", "w", "b", "ar", "r", "t")
)
AW_INCR, AR_INCR, W_LAST = AW | {"awburst": 1}, AR | {"arburst": 1}, W | {"wlast": 1}
HALF_X = "X" * 8 + "0" * 8
BAD_WRAP = "a WRAP burst is not aligned, or not of 2, 4, 8 or 16 beats"
NO_WRITE = "a write response came with no complete write to answer"
NO_READ = "read data came with no read to answer"
BROKEN = [  # the port, the rule, its message, and the values in each cycle
    ("axi", "withdrawal", "awvalid fell before its transfer", [{"awvalid": 1}]),
    ("axi", "stability", "awaddr changed while stalled", [{"awvalid": 1}, AW | {"awaddr": 8}]),
    ("axi", "stability", "awprot changed while stalled", [{"awvalid": 1}, AW | {"awprot": 1}]),
    ("axi", "X", "wdata has X bits while valid", [W | {"wdata": HALF_X, "wstrb": 3}]),
    ("axi", "X", "arvalid is X", [{"arvalid": "X"}]),
    ("axi", "X", "arready is X while valid", [AR | {"arready": "X"}, AR]),
    ("axi", "4 KiB", "a burst crosses a 4 KiB boundary", [AR_INCR | {"araddr": 4095, "arlen": 1}]),
    ("axi", "burst", "awsize is wider than the data bus", [AW | {"awsize": 2}]),
    ("axi", "burst", "arburst has the reserved value 3", [AR | {"arburst": 3}]),
    ("axi", "burst", "a FIXED burst has more than 16 beats", [AR | {"arlen": 16}]),
    ("axi", "burst", BAD_WRAP, [AR | {"arburst": 2, "arlen": 2}]),
    ("axi", "burst", BAD_WRAP, [AW | {"awburst": 2, "awlen": 1, "awsize": 1, "awaddr": 1}]),
    ("axi", "last", "wlast came on beat 1 of a burst of 2", [W_LAST, AW | {"awlen": 1}]),
    ("axi", "last", "wlast is missing from the last beat of a burst", [AW, W]),
    ("axi", "last", "wlast is missing from the last beat of a burst", [W, AW]),
    ("axi", "last", "rlast is missing from the last beat of a burst", [AR, R]),
    (
        "axi",
        "last",
        "rlast came on beat 1, which is not the burst's last",
        [AR | {"arlen": 1}, R | {"rlast": 1}],
    ),
    ("axi", "response", NO_WRITE, [AW | W_LAST, B | {"bid": 1}]),
    ("axi", "response", NO_READ, [AR, R | {"rlast": 1, "rid": 1}]),
    ("lite", "withdrawal", "bvalid fell before its transfer", [AW | W, {"bvalid": 1}]),
    ("lite", "stability", "rdata changed while stalled", [AR, {"rvalid": 1}, R | {"rdata": 1}]),
    ("lite", "response", NO_WRITE, [AW | W, B, B]),
    ("lite", "response", NO_WRITE, [AW, B]),
    ("lite", "response", NO_READ, [AR | R]),
    ("stream", "withdrawal", "tvalid fell before its transfer", [{"tvalid": 1}]),
    ("stream", "stability", "tdest changed while stalled", [{"tvalid": 1}, T | {"tdest": 1}]),
    ("stream", "X", "tdata has X bits while valid", [T | {"tdata": HALF_X, "tkeep": 2}]),
    ("plain", "withdrawal", "valid fell before its transfer", [{"valid": 1}]),
    (
        "plain",
        "stability",
        "data changed while stalled",
        [{"valid": 1}, {"valid": 1, "ready": 1, "data": 1}],
    ),
    ("plain", "X", "valid is X", [{"valid": "X"}]),
]
LEGAL = [
    ("axi", [W | {"wdata": HALF_X, "wstrb": 1}, W_LAST, AW_INCR | {"awlen": 1, "awaddr": 4094}, B]),
    ("axi", [{"awaddr": "X" * 32}, AR | {"arburst": 2, "arlen": 3, "araddr": 4094}]),
    ("axi", [AR | {"arlen": 1}, AR | {"arid": 1}, R, R | {"rid": 1, "rlast": 1}, R | {"rlast": 1}]),
    ("axi", [AW | W_LAST, AW | W_LAST | {"awid": 1}, B | {"bid": 1}, B]),
    ("lite", [W, AW, B | AR, R]),
    ("stream", [T | {"tdata": HALF_X, "tkeep": 1, "tstrb": "ZZ"}]),
    ("stream", [{"tvalid": 1}, {"in reset": 1}, {"in reset": 1, "tvalid": "X"}]),
]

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
    ("[0]: rlast is missing from the last beat of a burst", (), [BOTH_ASK, R | {"rlast": 2}]),
    ("[1]: arvalid is X", (), [{"arvalid": "X0"}]),
    (None, "withdrawal", WITHDRAWN),
    (None, "4 KiB", CROSSING),
    (None, (), [BOTH_ASK | {"arlen": 1}, BOTH_READ | {"rlast": 2}, R | {"rlast": 1}]),
    (None, (), [{"arvalid": 1}, AR | {"araddr": "X" * 16 + "0" * 16}]),
]


def port_name(style, kind):
    return dict(zip(WIDTHS, STYLES[style][3].split(), strict=True))[kind]


def signals_of(style, kind):
    """The name and the bits of each signal of a port, by its field."""
    signals = {}
    for field, _, bits in (entry.partition(":") for entry in WIDTHS[kind].split()):
        name = f"{port_name(style, kind)}_{field if style == 'plain' else field.upper()}"
        signals[field] = HLS_PLAIN[field] if name.startswith("x_ap") else name, int(bits or 1)
    return signals


def probe(style, active_low):
    inputs = {STYLES[style][0]: 1, STYLES[style][1 + active_low]: 1}
    inputs |= {name: bits for kind in WIDTHS for name, bits in signals_of(style, kind).values()}
    ports = "".join(f"input [{bits - 1}:0] {name}, " for name, bits in inputs.items())
    return f"module probe ({ports}output any);\nassign any = ^{{{', '.join(inputs)}}};\nendmodule\n"


async def play(dut, signals, cycles, clock="clk", reset="rst", **options):
    for signal in signals.values():
        signal.value = 0
    await start(dut, **options)
    for values in [{}, *cycles, {}]:
        dut[reset].value = ("in reset" in values) != reset.lower().endswith("n")
        for field, signal in signals.items():
            signal.value = values.get(field, 0)
        await ClockCycles(dut[clock], 1)


async def play_on(dut, kind, cycles, waived=()):
    style, active_low = settings()["style"], settings()["active_low"]
    for other in WIDTHS:  # as an earlier test may have left them
        for name, _ in signals_of(style, other).values():
            dut[name].value = 0
    signals = {field: dut[name] for field, (name, _) in signals_of(style, kind).items()}
    clock, reset = STYLES[style][0], STYLES[style][1 + active_low]
    await play(dut, signals, cycles, clock, reset, waived={port_name(style, kind): waived})


@cocotb.test()
@cocotb.parametrize(case=range(len(BROKEN)))
async def breaks_a_rule_that_is_not_waived(dut, case):
    kind, rule, _, cycles = BROKEN[case]
    await play_on(dut, kind, cycles, set(RULES) - {rule})


@cocotb.test()
@cocotb.parametrize(case=range(len(BROKEN)))
async def breaks_a_waived_rule(dut, case):
    kind, rule, _, cycles = BROKEN[case]
    await play_on(dut, kind, cycles, rule)


@cocotb.test()
@cocotb.parametrize(case=range(len(LEGAL)))
async def breaks_nothing(dut, case):
    await play_on(dut, *LEGAL[case])


@cocotb.test()
@cocotb.parametrize(case=range(len(SIDE_BY_SIDE)))
async def slices(dut, case):
    _, waiver, cycles = SIDE_BY_SIDE[case]
    prefix = "s_axi_pair_"
    signals = {name[len(prefix) :]: each for name, each in dut._items() if name.startswith(prefix)}
    await play(dut, signals, cycles, waived={"s_axi_pair": waiver})


def errors_of(bench, top, text, **options):
    with pytest.raises(pytest.fail.Exception) as failure:
        bench(top, generated={f"{top}.sv": text}, simulator="icarus", **options)
    return [line.partition("ProtocolError: ")[2] for line in str(failure.value).splitlines()]


@pytest.mark.parametrize("active_low", [False, True], ids=["active_high", "active_low"])
@pytest.mark.parametrize("style", STYLES)
def test_each_rule_is_named_with_its_port_and_time(bench, style, active_low):
    assert {rule for _, rule, _, _ in BROKEN} == set(RULES)
    given = {"style": style, "active_low": active_low}
    reported = errors_of(bench, "probe", probe(style, active_low), tests="breaks", settings=given)
    expected = [f"{port_name(style, kind)}: {message}" for kind, _, message, _ in BROKEN]
    assert [line.partition(", at ")[0] for line in reported] == expected
    assert reported[0].endswith("at 75 ns")


def test_each_port_of_a_vector_is_watched_and_a_waiver_lifts_one_rule(bench):
    reported = errors_of(bench, "axi_pair", PAIR, tests="slices")
    expected = [f"s_axi_pair{error}" for error, _, _ in SIDE_BY_SIDE if error]
    assert [line.partition(", at ")[0] for line in reported] == expected
