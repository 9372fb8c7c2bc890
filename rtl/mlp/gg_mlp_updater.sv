// SPDX-License-Identifier: Apache-2.0
// Applies a stream of gradient sums to the weights, or with `replace` writes the stream itself.
//
// A weight becomes saturate(weight - round(sum * multiplier / 2^shift)). It takes a beat in every
// cycle but one between layers, and writes it five cycles later. The settings must hold while
// `busy`.

`default_nettype none

`include "gg_assert.svh"

module gg_mlp_updater #(
    parameter int TILE_W = 9  // bits in a tile's address
) (
    input  wire         clk,
    input  wire         rst,
    input  wire         start,
    input  wire         replace,
    input  wire  [15:0] multiplier,
    input  wire  [ 5:0] shift,
    output logic        busy,
    output logic        receiving,

    input wire [gg_mlp_pkg::LAYERS*$bits(gg_mlp_pkg::layer_t)-1:0] layers,
    input wire [                                        1:0] last_layer,

    input  wire  [127:0] s_data,
    input  wire          s_valid,
    output logic         s_ready,

    output logic              read,
    output logic [TILE_W-1:0] tile,
    output logic [       3:0] bank,
    input  wire  [     127:0] weights,

    output logic              write,
    output logic [TILE_W-1:0] write_tile,
    output logic [       3:0] write_bank,
    output logic [     127:0] write_beat
);
  import gg_mlp_pkg::*;

  localparam logic [31:0] HIGHEST = (32'd1 << (WEIGHT_W - 1)) - 32'd1;

  logic [5:1] valid;  // by the cycles since a beat was taken
  logic [5:0] shift_to_half;
  logic [15:0] rate;
  logic step, unused_tile_ends, unused_walk_ends;

  assign step = s_valid && s_ready;
  assign read = step && !replace;
  assign write = valid[5];
  assign busy = receiving || valid != '0;

  gg_mlp_walker #(
      .TILE_W(TILE_W)
  ) walker (
      .clk,
      .rst,
      .start,
      .step,
      .busy(receiving),
      .ready(s_ready),
      .layers,
      .last_layer,
      .tile,
      .bank,
      .tile_ends(unused_tile_ends),
      .walk_ends(unused_walk_ends)
  );

  gg_delay_line #(
      .WIDTH (TILE_W + 4),
      .CYCLES(5)
  ) place (
      .clk,
      .enable(1'b1),
      .data({tile, bank}),
      .delayed({write_tile, write_bank})
  );

  always_ff @(posedge clk) begin
    rate <= replace ? '0 : multiplier;
    shift_to_half <= shift - 1'b1;
    valid <= rst ? '0 : {valid[4:1], step};
  end

  for (genvar lane = 0; lane < 4; lane++) begin : g_lane
    logic signed [WEIGHT_W-1:0] given, old_at_product, old_at_shift;
    logic signed [31:0] high, result;
    logic [29:0] low;
    logic signed [45:0] product, halves, difference;
    logic [2:0] unused_bits;

    assign unused_bits = s_data[32*lane+29+:3] ^ weights[32*lane+29+:3];
    assign write_beat[32*lane+:32] = result;

    // A sum is wider than one multiplier takes.
    gg_multiplier #(
        .A_W(GRADIENT_W - 14),
        .B_W(17)
    ) high_part (
        .clk,
        .enable(step),
        .a(s_data[32*lane+14+:GRADIENT_W-14]),
        .b({1'b0, rate}),
        .product(high)
    );

    gg_multiplier #(
        .A_W(14),
        .B_W(16),
        .SIGNED(1'b0)
    ) low_part (
        .clk,
        .enable(step),
        .a(s_data[32*lane+:14]),
        .b(rate),
        .product(low)
    );

    always_ff @(posedge clk) begin
      if (valid[4]) begin
        if (difference[45:WEIGHT_W-1] == '0 || difference[45:WEIGHT_W-1] == '1) begin
          result <= difference[31:0];
        end else begin
          result <= difference[45] ? ~HIGHEST : HIGHEST;
        end
      end
      if (valid[3]) difference <= 46'(old_at_shift) + ~(halves >>> 1) + $signed(46'(!halves[0]));
      if (valid[2]) begin
        halves <= product >>> shift_to_half;
        old_at_shift <= old_at_product;
      end
      if (valid[1]) begin
        product <= (46'(high) <<< 14) + $signed(46'(low));
        old_at_product <= replace ? given : weights[32*lane+:WEIGHT_W];
      end
      if (step) given <= s_data[32*lane+:WEIGHT_W];
    end
  end

  `GG_ASSUME_STABLE(settings_hold, busy, 1'b0, {replace, multiplier, shift}, clk, rst || !busy)
endmodule

`default_nettype wire
