"""A failed assertion is the headline of a testbench and of a session, and marks the waves."""

import json
import re
from types import SimpleNamespace

import cocotb
import numpy as np
import pytest
from cocotb.triggers import ClockCycles

from goldgate.diagnose.simulate import simulate
from goldgate.diagnose.waves import PERIOD_PS, Waves
from goldgate.engines.bus import HardwareError
from goldgate.engines.lstm.engine import ENGINE as LSTM
from goldgate.report.progress import Progress
from goldgate.runs.job import Job
from goldgate.runs.target import Target
from goldgate.runs.worker import run_batches, run_driver
from goldgate.sim.assertions import RtlAssertionError
from goldgate.sim.session import Session
from goldgate.synthesis.yosys import elaborate
from goldgate.tools.sources import RTL, Design
from tb.bench import start
from tb.host.sim.copy_engine import FOLDER
from tb.host.verify.user_project import CORRECT, TEST, pytest_in, write
from tb.lstm.networks import Network

CHECKED = """`include "gg_assert.svh"
module checked (input wire clk, rst, input wire [7:0] n, broken);
  `GG_ASSERT(is_small, n != 50 || broken != 0)
  `GG_ASSUME(on_two_lines, n != 50
             || broken != 1)
  `GG_ASSERT_NEXT(follows, n == 49 && broken == 2, n == 0)
  `GG_ASSERT_STABLE(is_held, n >= 49 && broken == 3, 1'b0, {n, broken})
  `GG_ASSUME_NO_RESET(after_power_up, n != 5 && (n != 50 || broken != 4))
  always @(posedge clk) if (!rst && broken == 5) plain : assert (n != 50);
  `GG_ASSERT(not_in_its_reset, n != 9, clk, rst || n == 9)
endmodule
"""
COUNTER = """module counter (input wire clk, rst, output logic [7:0] n = 0);
  logic [7:0] broken;
  initial if (!$value$plusargs("broken=%d", broken)) broken = 9;
  always @(posedge clk) n <= rst ? 0 : n + 1;
  checked inner (.*);
endmodule
"""
OVERFLOW = ["result_valid", "has_room"]
FILES = {"checked.sv": CHECKED, "counter.sv": COUNTER}


@cocotb.test()
async def counts(dut):
    await start(dut, watch=False, period_ns=4)
    await ClockCycles(dut.clk, 100)


@pytest.mark.parametrize(
    ("broken", "name", "line"),
    [
        (0, "is_small", 3),
        (1, "on_two_lines", 4),
        (2, "follows", 6),
        (3, "is_held", 7),
        (4, "after_power_up", 8),
        (5, "plain", 9),
    ],
)
def test_each_kind_gives_its_name_place_and_cycle(bench, broken, name, line):
    with pytest.raises(pytest.fail.Exception) as failure:
        bench("counter", generated=FILES, plusargs=[f"+broken={broken}"])
    assert str(failure.value).splitlines()[0] == (  # four cycles of reset come first
        f"checked.sv:{line}: assertion {name} failed in counter.inner "
        "(instantiated at counter.sv:5), in cycle 54"
    )


def test_none_fails_without_cause(bench):
    bench("counter", generated=FILES)


def test_synthesis_keeps_nothing_of_the_macros(tmp_path):
    only_macros = re.sub(r".*plain.*", "", CHECKED)
    design = Design("checked", generated={"checked.sv": only_macros})
    elaborate(design, "select -assert-none t:*\n", tmp_path)


def test_a_user_s_assert_marks_the_waves_and_its_signals_come_first(tmp_path):
    check = "  always @(posedge aclk) if (aresetn) no_end : assert (m_axis_tlast !== 1);\nendmodule"
    write(tmp_path, {"doubler.v": CORRECT.replace("endmodule", check), "test_it.py": TEST})
    printed = pytest_in(tmp_path, "--rtl-sim=icarus")
    headline = re.search(
        r"doubler.v:12: assertion no_end failed in doubler, in cycle (\d+)", printed
    )
    assert headline, printed
    [layout] = tmp_path.rglob("waves.gtkw")
    assert json.loads(layout.with_name("replay.json").read_text())["cycle"] == int(headline[1])
    assert re.search(rf"(?m)^\*\S+ {int(headline[1]) * 10_000} ", layout.read_text())
    shown = dict.fromkeys(re.findall(r"(?m)^doubler\.(\w+)", layout.read_text()))
    assert list(shown)[:3] == ["aclk", "aresetn", "m_axis_tlast"]


def test_a_session_raises_in_the_call_during_which_one_fails():
    fifo = (RTL / "common/gg_fifo.sv").read_text().replace("s_ready <= 1'b1;", "s_ready <= 1'b0;")
    design = Design("copy_soc", generated={"gg_fifo.sv": fifo}, roots=(FOLDER, RTL))
    headline = (
        r"gg_fifo.sv:\d+: assertion no_overflow failed in dut\.\w+\.open_bursts "
        r"\(instantiated at rtl/axi/gg_axi_dma_read.sv:\d+\), in cycle 17$"
    )
    with pytest.raises(RtlAssertionError, match=headline):
        Session(design, "icarus", stream_bytes=(3, 3))


def test_a_run_has_none_until_it_fails_and_then_reports_the_overflow(tmp_path, monkeypatch):
    """The sequencer has more credits than the result queue has room, so words are lost."""
    text = (RTL / "lstm/gg_lstm_engine.sv").read_text()
    planted = {"gg_lstm_engine.sv": text.replace(".DEPTH(RESULT_WORDS)", ".DEPTH(2)")}
    dma = (RTL / "axi/gg_axi_dma_write.sv").read_text()  # a slow one, so that the queue fills
    planted["gg_axi_dma_write.sv"] = dma.replace("MAX_OUTSTANDING = 8", "MAX_OUTSTANDING = 2")
    design = Design("gg_lstm_soc", {"BANKS": 1, "MAX_BURST": 2}, planted)
    monkeypatch.setattr(type(LSTM), "design", lambda *_: design)
    net = Network(1)
    net.cells(net.lstm(net.input(1, 2), 24))  # a stored state comes at a word a cycle
    target = Target.choose(net.graph(), net.samples(4), "lstm", params={"BANKS": 1})
    job = Job.compile(target.engine, target.config, target.graph, "icarus")
    [unaided] = run_batches(job, [target.codes], cold=True)
    assert unaided.failure and not isinstance(unaided.failure, RtlAssertionError)

    with Progress() as progress:
        report = simulate(target, progress, sim="icarus", jobs=1, out=tmp_path).report
    cycle = report["fault"]["cycle"]
    assert re.fullmatch(
        r"The RTL failed at \S*gg_lstm_engine.sv:\d+: assertion results_do_not_overflow failed "
        rf"in dut.engine \(instantiated at rtl/soc/gg_lstm_soc.sv:\d+\), in cycle {cycle:,}",
        report["verdicts"]["rtl"],
    )
    waves = Waves.of_harness(tmp_path / "waves.fst")
    lost = [waves.value(f"harness.dut.engine.{name}", cycle * PERIOD_PS) for name in OVERFLOW]
    assert lost == [1, 0]
    layout = (tmp_path / "waves.gtkw").read_text()
    assert re.findall(r"(?m)^harness\.dut\.engine\.(\w+)", layout)[:2] == OVERFLOW
    assert f" {cycle * PERIOD_PS} -1" in layout


def test_results_that_a_driver_cannot_read_are_a_fault_of_the_hardware():
    driver = SimpleNamespace(run=lambda inputs: np.zeros(5).reshape(2, 3))
    with pytest.raises(HardwareError, match="could not read the results: cannot reshape"):
        run_driver(driver, [])
