"""`start` finds what it can, takes names for the rest, and never passes with nothing checked."""

import cocotb
import pytest
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, Timer, gather
from cocotbext.axi import AxiStreamBus, AxiStreamSink

from goldgate.tools.launch import launch
from goldgate.tools.simulators import build
from goldgate.tools.sources import Design
from goldgate.verify import HandshakeMonitor, Scoreboard, receive, send, start, until, watch_ports

# Two registers, each with a clock and a reset of its own. Inside are signals that look like ports.
TWO_DOMAINS = """
module two_domains (
    input s_aclk, s_aresetn, m_clk, m_rst, clk_en,
    input s_valid, m_ready, s_axis_tvalid, input [7:0] s_data,
    output s_ready, s_axis_tready, output reg m_valid, output reg [7:0] m_data, s_total);
  wire clk = s_aclk, rst = !s_aresetn, q_valid = m_data[0], q_ready = 0;
  assign {s_ready, s_axis_tready} = 2'b11;
  always @(posedge clk) s_total <= rst ? 0 : s_total + (s_valid ? s_data : 0) + s_axis_tvalid;
  always @(posedge m_clk) {m_valid, m_data} <= m_rst ? 0 : {1'b1, m_data + 8'(m_valid & m_ready)};
endmodule
"""
ODD_NAMES = """
module odd_names (input tick, run, push, pop, input [7:0] word, output room, hint,
                  output reg full, output reg [7:0] held, output reg [3:0] age);
  assign {room, hint} = {!full, 1'bx};
  always @(posedge tick) begin
    age <= run ? age + 1 : 0;
    if (!run) full <= 0;
    else if (room) {full, held} <= {push, word};
    else if (pop) full <= 0;
  end
endmodule
"""
NAMED = {"clk": "tick", "rst": "run", "active_low": True}
PORTS = {
    "in": {"valid": "push", "ready": "room", "data": "word"},
    "out": {"valid": "full", "ready": "pop", "data": "held", "age": "age"},
}
UNKNOWN_AT_FIRST = """
module unknown_at_first (input clk, rst, m_axis_tready, output reg m_axis_tvalid,
                         output reg [7:0] m_axis_tdata);
  always @(posedge clk) {m_axis_tvalid, m_axis_tdata} <= {!rst, 7'd0, m_axis_tready & rst};
endmodule
"""
SIDEBANDS = """
module sidebands (input clk, rst, s_tvalid, s_tlast, m_tready, input [15:0] s_tdata,
    input [1:0] s_tkeep, s_tstrb, s_tuser, output s_tready, m_tvalid, output [22:0] m_tdata);
  assign {m_tvalid, s_tready} = {s_tvalid, m_tready};
  assign m_tdata = {s_tkeep, s_tstrb, s_tuser, s_tlast, s_tdata};
endmodule
"""
UNRELATED_CLOCKS = """
module unrelated (input fast_clk, slow_clk, s_valid, output s_ready);
  assign s_ready = fast_clk | slow_clk | s_valid;
endmodule
"""


@cocotb.test(timeout_time=20, timeout_unit="us")
async def domains_run_on_their_own_clocks(dut):
    leaving = HandshakeMonitor(dut, "m_")
    checker = await start(dut, period_ns={"M_CLK": 33})
    assert (dut.s_aresetn.value, dut.m_rst.value) == (1, 0)
    _, counted = await gather(send(dut, "s_", range(10)), receive(dut, "m_", 20, share=0))
    began = get_sim_time("ns")
    await ClockCycles(dut.m_clk, 3)
    assert get_sim_time("ns") - began == pytest.approx(99)
    assert counted == list(range(20)) == [data for (data,) in leaving.transfers]
    assert leaving.gapless and checker.transfers == {"m": 20, "s": 10, "s_axis_t": 0}
    assert dut.s_total.value == sum(range(10))  # so the port that nothing drives was idle


@cocotb.test(timeout_time=20, timeout_unit="us")
async def named_signals_are_watched_and_driven(dut):
    checker = await start(dut, **NAMED, ports=PORTS, ignore=["age"])
    _, words = await gather(send(dut, "in", [3, 1, 4]), receive(dut, "out", 3))
    await until(dut, lambda: not dut.full.value, 3)
    assert words == [3, 1, 4] and checker.transfers == {"in": 3, "out": 3}


@cocotb.test(timeout_time=20, timeout_unit="us")
async def stream_ends_in_mid_frame(dut):
    await start(dut)
    cocotb.start_soon(send(dut, "s", [{"data": 7, "last": 1, "keep": 1}], share=0))
    await ClockCycles(dut.clk, 3)


@cocotb.test(timeout_time=20, timeout_unit="us")
async def stream_has_only_its_data_driven(dut):
    await start(dut)
    assert dut.s_tvalid.value == 0
    cocotb.start_soon(send(dut, "s", [5]))
    assert await receive(dut, "m", 1) == [0b11_11_00_0 << 16 | 5]


@cocotb.test(timeout_time=20, timeout_unit="us")
async def domains_run_a_scoreboard_of_unsigned_bytes(dut):
    await start(dut, period_ns={"m_clk": 33})
    dut.m_ready.value = 1
    await Scoreboard(range(200)).watch(dut.m_data, dut.m_valid, dut.m_ready)


@cocotb.test()
async def leaves_a_scoreboard_waiting(dut):
    await start(dut)
    cocotb.start_soon(Scoreboard([0, 1]).watch(dut.m_data, dut.m_valid, dut.m_ready))
    await ClockCycles(dut.m_clk, 3)


@cocotb.test()
async def ends_with_a_wrong_part_of_a_sample(dut):
    Scoreboard([1, 2, 3]).add([9])


@cocotb.test()
async def misspells_a_domain(dut):
    await start(dut, domains={"m_axis": "m_clk"})


@cocotb.test()
async def named_signals_can_be_left_unwatched(dut):
    await start(dut, dut.tick, dut.run, active_low=True, watch=False)


@cocotb.test()
async def has_a_model_and_is_already_in_reset(dut):
    dut.rst.value = 1  # as a random initial value may have it
    await Timer(1, "ns")
    AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk, dut.rst)
    await start(dut)


@cocotb.test()
async def told_its_clock(dut):
    await start(dut, domains={"s": "slow_clk"})


@cocotb.test()
async def told_its_inputs(dut):
    dut.s_axis_tvalid.value = 0
    await start(dut, ["s_aclk", "m_clk"], ["s_aresetn", "m_rst"])


@cocotb.test()
async def ends_at_once(dut):
    await start(dut)


@cocotb.test()
async def breaks_a_named_port(dut):
    await start(dut, **NAMED, ports=PORTS)
    await send(dut, "in", [1])
    await ClockCycles(dut.tick, 4)


@cocotb.test()
async def breaks_what_a_monitor_watches(dut):
    await start(dut, **NAMED, ports=PORTS, ignore=["out"])
    HandshakeMonitor(dut, "out", ["age"])
    await send(dut, "in", [1])
    await ClockCycles(dut.tick, 4)


@cocotb.test()
async def records_an_unknown_field(dut):
    await start(dut, **NAMED, ports={"in": PORTS["in"] | {"hint": "hint"}})
    HandshakeMonitor(dut, "in", ["hint"])
    await send(dut, "in", [1])
    await ClockCycles(dut.tick, 4)


@cocotb.test()
async def has_no_port(dut):
    await start(dut, **NAMED)


@cocotb.test()
async def misspells_a_signal(dut):
    await start(dut, clk="tock")


@cocotb.test()
async def misspells_a_rule(dut):
    await start(dut, waived={"s": "4k"})


@cocotb.test(timeout_time=1, timeout_unit="us")
async def misspells_a_field(dut):
    await send(dut, "s_", [{"tdata": 1}])


@cocotb.test(timeout_time=1, timeout_unit="us")
async def sends_to_an_output(dut):
    await send(dut, "m_", [1])


@cocotb.test(timeout_time=1, timeout_unit="us")
async def receives_from_an_input(dut):
    await receive(dut, "s_", 1)


@cocotb.test(timeout_time=1, timeout_unit="us")
async def sends_a_fraction(dut):
    await send(dut, "s_", [1.5], share=0)


@cocotb.test(timeout_time=1, timeout_unit="us")
async def gives_a_percentage(dut):
    await send(dut, "s_", [1], share=30)


@cocotb.test(timeout_time=20, timeout_unit="us")
async def stream_is_named_in_any_way(dut):
    leaving = HandshakeMonitor(dut, "m_", "data")
    await start(dut)
    assert not leaving.gapless
    await gather(send(dut, "s_", [2.0]), receive(dut, "m_t", 1))
    assert leaving.gapless and leaving.transfers[0][0] % 2**16 == 2


@cocotb.test()
async def stays_in_reset(dut):
    await start(dut, period_ns={"m_clk": 33})
    dut.s_aresetn.value = 0
    await ClockCycles(dut.s_aclk, 20)


@cocotb.test()
async def is_watched_in_reset(dut):
    dut.s_aresetn.value = 0
    Clock(dut.s_aclk, 10, "ns").start()
    watch_ports(dut, ignore=["m"])
    await ClockCycles(dut.s_aclk, 20)


@cocotb.test()
async def is_watched_without_a_clock(dut):
    watch_ports(dut, ignore=["m"])
    await Timer(100, "ns")


DESIGNS = {"two_domains": TWO_DOMAINS, "odd_names": ODD_NAMES, "unrelated": UNRELATED_CLOCKS}
DESIGNS |= {"unknown_at_first": UNKNOWN_AT_FIRST, "sidebands": SIDEBANDS}


def run(bench, top, tests, **options):
    bench(top, generated={f"{top}.sv": DESIGNS[top]}, tests=tests, **options)


def test_clocks_resets_and_ports_are_found_and_logged(bench, capsys):
    run(bench, "two_domains", "domains_run|ends_at_once")
    log = capsys.readouterr().out
    assert "Watching m (valid/ready with m_data) on m_clk, reset by m_rst (active high)" in log
    assert "s_axis (AXI-Stream with no payload) on s_aclk, reset by s_aresetn (active low)" in log
    assert "Watching q" not in log and log.count("No port made a transfer") == 1


def test_under_another_runner_only_what_is_doubtful_must_be_named(tmp_path):
    """Without `bench` the simulator is not told which signals are ports."""
    built = build(Design("two_domains", generated={"two_domains.sv": TWO_DOMAINS}), "icarus")
    only = {"COCOTB_TEST_FILTER": "ends_at_once|told_its_inputs"}
    with (tmp_path / "log").open("wb") as log:
        launch(built, __name__, tmp_path, log=log, variables=only).wait()
    printed = (tmp_path / "log").read_text()
    assert "cannot tell which of clk, m_clk, s_aclk are inputs of two_domains" in printed
    assert "Watching s_axis (AXI-Stream with no payload) on s_aclk, reset by s_aresetn" in printed
    assert "PASS=1 FAIL=1" in printed


def test_a_bus_model_never_samples_the_design_before_its_reset(bench):
    run(bench, "unknown_at_first", "already_in_reset", simulator="icarus")


def test_undriven_inputs_are_idle_whatever_the_test_before_left(bench):
    run(bench, "sidebands", "stream_has_only", simulator="icarus")
    run(bench, "sidebands", "stream_has_only")
    run(bench, "sidebands", "stream_", simulator="icarus")
    run(bench, "sidebands", "stream_")


def test_names_that_follow_no_convention_can_be_given(bench):
    run(bench, "odd_names", "named_signals", simulator="icarus")
    run(bench, "unrelated", "told_its_clock", simulator="icarus")


def test_a_recorded_field_with_unknown_bits_is_named(bench):
    with pytest.raises(pytest.fail.Exception, match="in: hint has X bits in a transfer"):
        run(bench, "odd_names", "records_an_unknown_field", simulator="icarus")


FAILURES = {
    "odd_names": {
        "ends_at_once": 'found no clock in odd_names: name it, as in start(dut, clk="tick")',
        "breaks_a_named_port": "out: age changed while stalled",
        "breaks_what_a_monitor_watches": "out: age changed while stalled",
        "has_no_port": "found no port to watch in odd_names. Name the signals",
        "misspells_a_signal": "odd_names has no signal named tock",
    },
    "two_domains": {
        "leaves_a_scoreboard_waiting": "output: 0 of 2 values came",
        "ends_with_a_wrong_part_of_a_sample": "expected 1, got 9",
        "misspells_a_domain": "domains= names m_axis, but the ports of two_domains are m, s",
        "misspells_a_rule": "there is no rule '4k'",
        "misspells_a_field": "s has no field tdata: it has data",
        "sends_to_an_output": "m_valid is an output of two_domains: use receive",
        "receives_from_an_input": "s_ready is an output of two_domains: use send",
        "sends_a_fraction": "1.5 is not a whole number",
        "gives_a_percentage": "from 0 to 1, and not 30",
        "stays_in_reset": "s, s_axis: nothing was checked, because the design never left reset",
        "is_watched_in_reset": "never left reset: see s_aresetn (active low)",
        "is_watched_without_a_clock": "the clock s_aclk never rose",
    },
    "unrelated": {"ends_at_once": "cannot tell which of fast_clk, slow_clk is the clock of s"},
}


@pytest.mark.parametrize("top", FAILURES)
def test_a_test_that_could_check_nothing_fails_with_the_remedy(bench, top):
    with pytest.raises(pytest.fail.Exception) as failure:
        run(bench, top, "|".join(FAILURES[top]), simulator="icarus")
    report = str(failure.value).removeprefix(f"{top}.sv: ")
    lines = dict(line.split(": ", 1) for line in report.splitlines())
    assert lines.keys() == FAILURES[top].keys()
    for test, message in FAILURES[top].items():
        assert message in lines[test]
