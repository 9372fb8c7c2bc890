// SPDX-License-Identifier: Apache-2.0
// The word clocks of a ring's even and odd boards, at 156.25 MHz. For simulation only.
//
// With +drift_ps=N the odd boards' period is that much longer. It is no parameter, so that one
// build serves every drift.

`default_nettype none

/* verilator lint_off PROCASSINIT */  // they run through every reset
module word_clocks (
    output bit even_clk = 0,
    output bit odd_clk = 0
);
  localparam real HALF_PERIOD_NS = 3.2;

  int drift_ps;

  initial forever #(HALF_PERIOD_NS) even_clk = !even_clk;

  initial begin
    if (!$value$plusargs("drift_ps=%d", drift_ps)) drift_ps = 0;
    forever begin
      /* verilator lint_off ZERODLY */  // a drift is at most 1% of the period
      #(HALF_PERIOD_NS + drift_ps / 1000.0) odd_clk = 1'b1;
      /* verilator lint_on ZERODLY */
      #(HALF_PERIOD_NS) odd_clk = 1'b0;
    end
  end
endmodule

`default_nettype wire
