// SPDX-License-Identifier: Apache-2.0
// Simple dual-port RAM whose write port and read port have unrelated clocks.
//
// `read_data` is the addressed word one cycle of `read_clk` after `read_enable`, and holds until
// the next read. It is undefined if that word was being written, which `gg_async_fifo` asserts
// never happens outside its reset. The contents start undefined.

`default_nettype none

module gg_dual_clock_ram #(
    parameter int WIDTH = 8,  // bits in a word
    parameter int DEPTH = 16,  // words, at least 2
    localparam int ADDRESS_W = $clog2(DEPTH)
) (
    input wire                 write_clk,
    input wire                 write_enable,
    input wire [ADDRESS_W-1:0] write_address,
    input wire [    WIDTH-1:0] write_data,

    input  wire                  read_clk,
    input  wire                  read_enable,
    input  wire  [ADDRESS_W-1:0] read_address,
    output logic [    WIDTH-1:0] read_data
);
  logic [WIDTH-1:0] words[DEPTH];

  always_ff @(posedge write_clk) if (write_enable) words[write_address] <= write_data;

  always_ff @(posedge read_clk) if (read_enable) read_data <= words[read_address];
endmodule

`default_nettype wire
