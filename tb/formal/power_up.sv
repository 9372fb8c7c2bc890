// SPDX-License-Identifier: Apache-2.0
// Assumes a reset in the first cycle. Later ones come at will. `started` is high after that cycle.

`default_nettype none

module power_up (
    input  wire  clk,
    input  wire  rst,
    output logic started = 1'b0
);
  always @(posedge clk) started <= 1'b1;
  always_comb assume (started || rst);
endmodule

`default_nettype wire
