// SPDX-License-Identifier: Apache-2.0
// Visits every beat that holds a weight, in the one order in which weights and gradients travel:
// layer, row of tiles, tile, row, half. Beats that are only padding are passed over.
//
// `ready` rises two cycles after `start`. The walk then moves on at each `step`, with a gap of one
// cycle between layers, in which `ready` is low.

`default_nettype none

module gg_mlp_walker #(
    parameter int TILE_W = 9  // bits in a tile's address
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  start,
    input  wire  step,
    output logic busy,
    output logic ready,

    input wire [gg_mlp_pkg::LAYERS*$bits(gg_mlp_pkg::layer_t)-1:0] layers,
    input wire [                                        1:0] last_layer,

    output logic [TILE_W-1:0] tile,
    output logic [       3:0] bank,
    output logic              tile_ends,
    output logic              walk_ends
);
  gg_mlp_pkg::layer_t layer;
  logic [11:2] inputs;
  logic [11:0] later_units;  // than this tile's first
  logic [8:0] later_columns;
  logic [1:0] index;
  logic row_ends, columns_end, layer_ends, unused_fields;

  assign layer = layers[$bits(layer)*index+:$bits(layer)];
  assign unused_fields = ^{layer.inputs[1:0], layer.input_base, layer.delta_base};
  assign row_ends = bank[0] || (later_columns == '0 && !inputs[2]);
  assign tile_ends = row_ends && bank[3:1] == (later_units < 12'd8 ? later_units[2:0] : 3'd7);
  assign columns_end = tile_ends && later_columns == '0;
  assign layer_ends = columns_end && later_units < 12'd8;
  assign walk_ends = layer_ends && index == last_layer;

  always_ff @(posedge clk) begin
    if (start) begin
      busy  <= 1'b1;
      index <= '0;
      tile  <= '0;
      bank  <= '0;
    end else if (busy && !ready) begin
      inputs <= layer.inputs[11:2];
      later_columns <= layer.inputs[11:3];
      later_units <= layer.outputs - 1'b1;
      ready <= 1'b1;
    end else if (step) begin
      bank <= tile_ends ? '0 : (bank | 4'(row_ends)) + 1'b1;
      if (tile_ends) begin
        tile <= tile + 1'b1;
        later_columns <= columns_end ? inputs[11:3] : later_columns - 1'b1;
      end
      if (columns_end) later_units <= later_units - 12'd8;
      if (layer_ends) begin
        index <= index + 1'b1;
        ready <= 1'b0;
      end
      if (walk_ends) busy <= 1'b0;
    end
    if (rst) begin
      busy  <= 1'b0;
      ready <= 1'b0;
    end
  end
endmodule

`default_nettype wire
