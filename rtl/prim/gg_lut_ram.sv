// SPDX-License-Identifier: Apache-2.0
// Distributed (LUT) RAM: one synchronous write port and one asynchronous read port.
//
// `read_data` is the addressed word in the same cycle. A write takes effect at the clock edge. The
// contents start undefined.

`default_nettype none

`include "gg_assert.svh"

module gg_lut_ram #(
    parameter int WIDTH = 8,  // bits in a word
    parameter int DEPTH = 32,  // words
    localparam int ADDRESS_W = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
    input  wire                  clk,
    input  wire                  write_enable,
    input  wire  [ADDRESS_W-1:0] write_address,
    input  wire  [    WIDTH-1:0] write_data,
    input  wire  [ADDRESS_W-1:0] read_address,
    output logic [    WIDTH-1:0] read_data
);
  (* ram_style = "distributed" *) logic [WIDTH-1:0] words[DEPTH];

  assign read_data = words[read_address];

  always_ff @(posedge clk) if (write_enable) words[write_address] <= write_data;

  if (DEPTH != 2 ** ADDRESS_W) begin : g_unused_addresses
    `GG_ASSUME_NO_RESET(write_in_range, !write_enable || int'(write_address) < DEPTH)
  end
endmodule

`default_nettype wire
