// SPDX-License-Identifier: Apache-2.0
// A `gg_ram` of any depth, with the same timing, built from equal banks of a power-of-two depth.
//
// Vivado rounds the depth of a 7-series RAM up to a power of two, so one RAM of 1,536 words would
// take as much block RAM as one of 2,048. Here it is three banks of 512.

`default_nettype none

`include "gg_assert.svh"

module gg_banked_ram #(
    parameter int WIDTH = 32,  // bits in a word
    parameter int DEPTH = 1536,  // words, at least 2
    localparam int ADDRESS_W = $clog2(DEPTH)
) (
    input  wire                  clk,
    input  wire                  write_enable,
    input  wire  [ADDRESS_W-1:0] write_address,
    input  wire  [    WIDTH-1:0] write_data,
    input  wire                  read_enable,
    input  wire  [ADDRESS_W-1:0] read_address,
    output logic [    WIDTH-1:0] read_data
);
  localparam int BLOCK_DEPTH = 512;  // of a block RAM at its widest, so a shallower bank saves none
  localparam int BLOCKS = (DEPTH + BLOCK_DEPTH - 1) / BLOCK_DEPTH;
  // `BLOCKS & -BLOCKS` is the largest power of two that divides BLOCKS.
  localparam int ROW_W = BLOCKS == 1 ? ADDRESS_W : $clog2(BLOCK_DEPTH * (BLOCKS & -BLOCKS));
  localparam int BANKS = BLOCKS / (BLOCKS & -BLOCKS);

  logic [WIDTH-1:0] bank_data[BANKS];

  for (genvar bank = 0; bank < BANKS; bank++) begin : g_bank
    gg_ram #(
        .WIDTH(WIDTH),
        .DEPTH(2 ** ROW_W)
    ) storage (
        .clk,
        .write_enable(write_enable && int'(write_address) >> ROW_W == bank),
        .write_address(write_address[ROW_W-1:0]),
        .write_data,
        .read_enable(read_enable && int'(read_address) >> ROW_W == bank),
        .read_address(read_address[ROW_W-1:0]),
        .read_data(bank_data[bank])
    );
  end

  if (BANKS == 1) begin : g_one_bank
    assign read_data = bank_data[0];
  end else begin : g_several_banks
    logic [ADDRESS_W-ROW_W-1:0] read_bank;

    assign read_data = bank_data[read_bank];

    always_ff @(posedge clk) if (read_enable) read_bank <= read_address[ADDRESS_W-1:ROW_W];
  end

  if (DEPTH != 2 ** ADDRESS_W) begin : g_unused_addresses
    `GG_ASSUME_NO_RESET(write_in_range, !write_enable || int'(write_address) < DEPTH)
  end
endmodule

`default_nettype wire
