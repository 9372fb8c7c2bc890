// SPDX-License-Identifier: Apache-2.0
// A harness's clock, and the signal on which Python sleeps while it runs. For simulation only.
//
// Cycle n ends with the falling edge at 10 n ns. `wake` changes only at those times. Its bits are
// the two `reasons`, and above them whether `cycle` has reached `run_until`.
//
// Each time step costs Verilator and cocotb as much as a small design's cycle does. So with
// RUNS_AHEAD, and until there is a cause to wake, one time step holds a burst of cycles. The clock
// then rests until their time has passed. Python sees no difference, but the design must not depend
// on the time, and waves would show only the end of each burst.

`default_nettype none

/* verilator lint_off PROCASSINIT */  // it runs through every reset
module harness_clock #(
    parameter bit RUNS_AHEAD = 0
) (
    output wire        clk,
    input  wire [63:0] cycle,
    input  wire [63:0] run_until,
    input  wire [ 1:0] reasons,
    output bit  [ 2:0] wake = 0
);
  localparam logic [63:0] BURST = 32;  // a simulator takes a much longer one for an oscillation

  bit timed = 0;
  bit [63:0] timed_cycles = 0;  // whose time has come

  initial begin
    forever begin
      #5 timed = !timed;
      timed_cycles += 1;
      #5;
      if (RUNS_AHEAD && cycle != timed_cycles) begin
        #(10 * (cycle - timed_cycles)) timed_cycles = cycle;
      end
      wake = {cycle == run_until, reasons};  // first, since Python reads it on the falling edge
      if (clk) timed = !timed;
    end
  end

  if (RUNS_AHEAD) begin : g_bursts
    bit untimed = 0, fell_early = 0;

    assign clk = timed ^ untimed;

    always @(posedge clk, negedge clk) begin
      if (clk ? cycle < run_until
              : fell_early && reasons == 0 && cycle < run_until && cycle % BURST != 0) begin
        untimed <= !untimed;
      end
      fell_early <= clk && cycle < run_until;
    end
  end else begin : g_steady
    assign clk = timed;
  end
endmodule

`default_nettype wire
