"""A user's small block and its bench, for the tests of init, coverage and mutation."""

import subprocess
import sys

BLOCK = """`include "limits.vh"
// Adds to each byte. <b>Gr\udcfc\udcdfe</b>
module adder #(parameter SPARE = 0) (
    input aclk, aresetn, input bypass,
    input [7:0] in_r_TDATA, input in_r_TVALID, output in_r_TREADY,
    output reg [7:0] out_r_TDATA, output reg out_r_TVALID, input out_r_TREADY);
  assign in_r_TREADY = !out_r_TVALID || out_r_TREADY;
  always @(posedge aclk)
    if (!aresetn) out_r_TVALID <= 0;
    else if (in_r_TREADY) begin
      out_r_TVALID <= in_r_TVALID;
      if (bypass)
        out_r_TDATA <= in_r_TDATA;
      else
        out_r_TDATA <= in_r_TDATA + `STEP;
    end
  wire unused = bypass ^ aclk;
  if (SPARE) begin : spare
    wire never = ~bypass;
  end
endmodule
"""
BENCH = """import cocotb
import pytest
from goldgate.verify import receive, send, start

@cocotb.test(timeout_time=20, timeout_unit="us")
async def adds(dut):
    dut.bypass.value = 0
    await start(dut)
    cocotb.start_soon(send(dut, "in_r", range(100)))
    assert await receive(dut, "out_r", 100) == list(range(3, 103))

def test_adder(bench):
    bench("adder", sources="../my rtl/block.v", includes="../inc")
"""
ADDER = {"my rtl/block.v": BLOCK, "inc/limits.vh": "`define STEP 8'd3\n", "tests/test_a.py": BENCH}


def run_pytest(*arguments):
    """Its exit status and what it printed."""
    command = [sys.executable, "-m", "pytest", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return done.returncode, done.stdout + done.stderr
