// SPDX-License-Identifier: Apache-2.0
// Counts a harness's cycles, and with +record_from=CYCLE records waves from that one to the end.
//
// +failure_cycle, +expected and +actual put what the scoreboard found beside the RTL's signals.

`default_nettype none

/* verilator lint_off PROCASSINIT */  // it runs through every reset
module recorder (
    input  wire         clk,
    output logic [63:0] cycle = 0
);
  longint record_from, failure_cycle;
  logic signed [63:0] expected, actual;
  wire failure = cycle == failure_cycle;
  wire unused_but_in_the_waves = ^{failure, expected, actual};

  initial begin
    if (!$value$plusargs("record_from=%d", record_from)) record_from = -1;
    if (!$value$plusargs("failure_cycle=%d", failure_cycle)) failure_cycle = -1;
    if (!$value$plusargs("expected=%d", expected)) expected = 0;
    if (!$value$plusargs("actual=%d", actual)) actual = 0;
  end

  always @(posedge clk) begin
    cycle <= cycle + 1;
    if (cycle == record_from) begin
      $dumpfile("waves.fst");
      $dumpvars;
    end
  end
endmodule

`default_nettype wire
