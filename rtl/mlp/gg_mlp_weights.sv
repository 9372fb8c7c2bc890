// SPDX-License-Identifier: Apache-2.0
// The master weights, in sixteen banks: a whole tile is read at once, and written a beat at a time.
//
// Each weight's velocity is at the same place in a memory of its own, a beat wide.
//
// One cycle after `read`, `tile` holds the tile, `beat` its `read_bank`, and `velocities` those of
// that beat. All hold until the next read.

`default_nettype none

module gg_mlp_weights #(
    parameter int TILES = 512,  // tiles of 8 x 8 weights in the weight memory
    localparam int TILE_W = $clog2(TILES)
) (
    input wire clk,

    input wire              write,
    input wire [TILE_W-1:0] write_tile,
    input wire [       3:0] write_bank,
    input wire [     127:0] write_beat,
    input wire              write_velocities,
    input wire [     115:0] new_velocities,

    input  wire               read,
    input  wire  [TILE_W-1:0] read_tile,
    input  wire  [       3:0] read_bank,
    output logic [    2047:0] tile,
    output logic [     127:0] beat,
    output logic [     115:0] velocities
);
  logic [3:0] selected;

  assign beat = tile[{selected, 7'd0}+:128];

  always_ff @(posedge clk) if (read) selected <= read_bank;

  for (genvar bank = 0; bank < 16; bank++) begin : g_bank
    gg_ram #(
        .WIDTH(128),
        .DEPTH(TILES)
    ) storage (
        .clk,
        .write_enable(write && write_bank == 4'(bank)),
        .write_address(write_tile),
        .write_data(write_beat),
        .read_enable(read),
        .read_address(read_tile),
        .read_data(tile[128*bank+:128])
    );
  end

  gg_ram #(
      .WIDTH(4 * gg_mlp_pkg::WEIGHT_W),
      .DEPTH(16 * TILES)
  ) velocity_memory (
      .clk,
      .write_enable(write_velocities),
      .write_address({write_tile, write_bank}),
      .write_data(new_velocities),
      .read_enable(read),
      .read_address({read_tile, read_bank}),
      .read_data(velocities)
  );
endmodule

`default_nettype wire
