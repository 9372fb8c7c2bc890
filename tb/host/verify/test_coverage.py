"""`pytest --rtl-coverage` on a user's own files."""

import json
import re
from pathlib import Path

from tb.host.verify.adder_project import ADDER, BENCH, run_pytest


def line_counts():
    tracefile = Path("rtl_coverage/lcov.info").read_text()
    assert re.findall(r"SF:(.*)", tracefile) == ["my rtl/block.v"]
    return {int(line): int(count) for line, count in re.findall(r"(?m)^DA:(\d+),(\d+)", tracefile)}


def test_the_lines_that_never_ran_are_shown_and_workers_are_merged(project):
    project(ADDER)
    status, printed = run_pytest("--rtl-coverage")
    assert status == 0, printed
    assert re.search(r"my rtl/block\.v +\d+(\.\d+)?%", printed)
    alone = line_counts()
    assert [line for line, count in alone.items() if not count] == [12, 13]
    assert alone[15] >= 100
    page = Path("rtl_coverage/index.html").read_text()
    assert re.search(r'"missed">.*>13<.*out_r_TDATA &lt;= in_r_TDATA;', page)
    assert re.search(r'"partial">.*>4<.*edges never seen: .*bypass', page)
    assert "&lt;b&gt;" in page and "<b>" not in page

    bypassing = BENCH.replace("bypass.value = 0", "bypass.value = 1").replace("3, 103", "100")
    project({"tests/test_b.py": bypassing})
    assert run_pytest("--rtl-coverage", "-n", "2")[0] == 0
    both = line_counts()
    assert both[15] == alone[15] and both[13] >= 100
    assert json.loads(Path("rtl_coverage/report.json").read_text())["line"]["percent"] == 100

    assert "There is none" in run_pytest("--rtl-coverage", "-k", "no_such_test")[1]
    assert not Path("rtl_coverage/lcov.info").exists()


def test_another_simulator_or_a_users_file_in_the_way_is_refused(project):
    project({"rtl_coverage/index.html": "mine"})
    assert "needs Verilator" in run_pytest("--rtl-coverage", "--rtl-sim=icarus")[1]
    assert "change --rtl-coverage-out" in run_pytest("--rtl-coverage")[1]
    assert Path("rtl_coverage/index.html").read_text() == "mine"


WIDE = """module wide (input clk, output reg [95:0] bits = 0, output [31:0] constant);
  assign constant = 32'h0f0f_0f0f;
  always @(posedge clk) bits <= bits ^ {32'h0, 32'h2, 32'h1};
endmodule
"""
TICKS = """import cocotb
from goldgate.verify import start

@cocotb.test()
async def ticks(dut):
    await start(dut, watch=False)

def test_wide(bench):
    bench("wide")
"""


def test_only_the_bits_that_moved_count_as_toggled(project):
    """Verilator by itself also counts bits 32, 64 and 65, and half of the constant's."""
    project({"wide.sv": WIDE, "test_wide.py": TICKS})
    status, printed = run_pytest("--rtl-coverage")
    assert status == 0, printed
    toggles = json.loads(Path("rtl_coverage/report.json").read_text())["toggle"]
    assert (toggles["hit"], toggles["total"]) == (2 * 3, 2 * (1 + 96 + 32))
