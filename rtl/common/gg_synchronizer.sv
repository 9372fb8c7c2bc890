// SPDX-License-Identifier: Apache-2.0
// Brings a signal from another clock domain into that of `clk`, two or three cycles later.
//
// `source` must come straight from a register. Each bit crosses alone, so a vector must be
// independent levels or change by one bit at a time. Constrain the path into `metastable` to one
// period of the faster clock, data path only. Both stages power up at zero and need no reset.

`default_nettype none

module gg_synchronizer #(
    parameter int WIDTH = 1  // bits, each of which crosses alone
) (
    input  wire              clk,
    input  wire  [WIDTH-1:0] source,
    output logic [WIDTH-1:0] synchronized
);
  // A power-up value is what keeps the output known while either clock is absent.
  // verilator lint_off PROCASSINIT
  (* ASYNC_REG = "TRUE" *) logic [WIDTH-1:0] metastable = '0;
  (* ASYNC_REG = "TRUE" *) logic [WIDTH-1:0] settled = '0;
  // verilator lint_on PROCASSINIT

  assign synchronized = settled;

  always_ff @(posedge clk) begin
    metastable <= source;
    settled <= metastable;
  end
endmodule

`default_nettype wire
