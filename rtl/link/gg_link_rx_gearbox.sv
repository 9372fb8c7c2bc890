// SPDX-License-Identifier: Apache-2.0
// Cuts the transceiver's 64-bit words into 66-bit blocks, first bit highest.
//
// A block comes one cycle after the word that completes it. A pulse on `slip` drops one bit, so 66
// of them try every alignment. At most three more blocks come at the old one.

`default_nettype none

`include "gg_assert.svh"

module gg_link_rx_gearbox (
    input  wire         clk,
    input  wire         rst,
    input  wire  [63:0] word,
    input  wire         slip,
    output logic [65:0] block,
    output logic        valid
);
  logic [  6:0] held;  // bits of `history` not yet given out: 0 to 65
  logic [ 64:0] history;
  logic [128:0] window;
  logic slip_due, complete, slipping;

  assign window   = {history, word};
  assign complete = held >= 7'd2;
  assign slipping = slip_due && held != 7'd2;

  always_ff @(posedge clk) begin
    history <= window[64:0];
    block <= window[{2'b00, held[5:0]-6'd2}+:66];
    valid <= complete;
    held <= (complete ? held - 7'd2 : held + 7'd64) - 7'(slipping);
    slip_due <= slip || (slip_due && !slipping);
    if (rst) begin
      held <= '0;
      valid <= 1'b0;
      slip_due <= 1'b0;
    end
  end

  `GG_ASSERT(history_does_not_overflow, held <= 7'd65)
endmodule

`default_nettype wire
