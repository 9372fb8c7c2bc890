// SPDX-License-Identifier: Apache-2.0
// Packs 66-bit blocks into the transceiver's 64-bit words, first bit highest.
//
// It takes a block in 32 cycles of every 33, when `ready` is high. `word` is a register.

`default_nettype none

module gg_link_tx_gearbox (
    input  wire         clk,
    input  wire         rst,
    input  wire  [65:0] block,
    output logic        ready,
    output logic [63:0] word
);
  logic [  5:0] taken;  // since the last pause; twice as many bits are left over
  logic [ 63:0] previous;
  logic [127:0] window;

  assign ready  = !taken[5];
  assign window = {previous, block[65:2]};

  always_ff @(posedge clk) begin
    word <= window[{taken, 1'b0}+:64];
    previous <= block[63:0];
    taken <= ready ? taken + 1'b1 : '0;
    if (rst) begin
      word  <= '0;
      taken <= '0;
    end
  end
endmodule

`default_nettype wire
