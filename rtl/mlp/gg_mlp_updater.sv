// SPDX-License-Identifier: Apache-2.0
// Applies a stream of gradient sums to the weights, or with `replace` writes the stream itself.
//
//   change   = round(velocity * momentum / 2^16) + round(sum * multiplier / 2^shift)
//   weight   = saturate(weight - change)
//   velocity = saturate(change)
//
// A stream that replaces the weights clears the velocities. With `of_velocities` it replaces those
// alone. It takes a beat in every cycle but one between layers, and writes it seven cycles later.
// The settings must hold while `busy`.

`default_nettype none

`include "gg_assert.svh"

module gg_mlp_updater #(
    parameter int TILE_W = 9  // bits in a tile's address
) (
    input  wire         clk,
    input  wire         rst,
    input  wire         start,
    input  wire         replace,
    input  wire         of_velocities,
    input  wire  [15:0] momentum,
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
    input  wire  [     115:0] velocities,

    output logic              write,
    output logic [TILE_W-1:0] write_tile,
    output logic [       3:0] write_bank,
    output logic [     127:0] write_beat,
    output logic              write_velocities,
    output logic [     115:0] new_velocities
);
  import gg_mlp_pkg::*;

  localparam logic [31:0] HIGHEST = (32'd1 << (WEIGHT_W - 1)) - 32'd1;

  function automatic logic [31:0] saturated(input logic [45:0] wide);
    if (wide[45:WEIGHT_W-1] == '0 || wide[45:WEIGHT_W-1] == '1) return wide[31:0];
    return wide[45] ? ~HIGHEST : HIGHEST;
  endfunction

  logic [7:1] valid;  // by the cycles since a beat was taken
  logic [5:0] shift_to_half;
  logic [15:0] rate;
  logic step, unused_tile_ends, unused_walk_ends;

  assign step = s_valid && s_ready;
  assign read = step && !replace;
  assign write = valid[7] && !(replace && of_velocities);
  assign write_velocities = valid[7];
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
      .CYCLES(7)
  ) place (
      .clk,
      .enable(1'b1),
      .data({tile, bank}),
      .delayed({write_tile, write_bank})
  );

  always_ff @(posedge clk) begin
    rate <= replace ? '0 : multiplier;
    shift_to_half <= shift - 1'b1;
    valid <= rst ? '0 : {valid[6:1], step};
  end

  for (genvar lane = 0; lane < 4; lane++) begin : g_lane
    logic signed [WEIGHT_W-1:0] given, velocity, velocity_at_difference, new_velocity;
    logic signed [WEIGHT_W-1:0] old_at_shift, old_at_descent, old_at_change, old_at_difference;
    logic signed [45:0] product, halves, descent, decayed, carried, change, difference;
    logic [31:0] result;
    logic [2:0] unused_bits;

    assign unused_bits = s_data[32*lane+29+:3] ^ weights[32*lane+29+:3];
    assign write_beat[32*lane+:32] = result;
    assign new_velocities[WEIGHT_W*lane+:WEIGHT_W] = new_velocity;
    assign carried = !replace ? decayed >>> 16 : of_velocities ? 46'(old_at_change) : 46'sd0;

    gg_mlp_scaler by_rate (
        .clk,
        .multiply(step),
        .value(s_data[32*lane+:GRADIENT_W]),
        .factor(rate),
        .add(valid[1]),
        .product
    );

    gg_mlp_scaler #(
        .OFFSET(1 << 15)
    ) by_momentum (
        .clk,
        .multiply(valid[2]),
        .value(velocity),
        .factor(momentum),
        .add(valid[3]),
        .product(decayed)
    );

    always_ff @(posedge clk) begin
      if (valid[6]) begin
        result <= saturated(difference);
        new_velocity <= velocity_at_difference;
      end
      if (valid[5]) begin
        difference <= 46'(old_at_difference) - change;
        velocity_at_difference <= WEIGHT_W'(saturated(change));
      end
      if (valid[4]) begin
        change <= descent + carried;
        old_at_difference <= old_at_change;
      end
      if (valid[3]) begin
        descent <= (halves >>> 1) + $signed(46'(halves[0]));
        old_at_change <= old_at_descent;
      end
      if (valid[2]) begin
        halves <= product >>> shift_to_half;
        old_at_descent <= old_at_shift;
      end
      if (valid[1]) begin
        old_at_shift <= replace ? given : weights[32*lane+:WEIGHT_W];
        velocity <= velocities[WEIGHT_W*lane+:WEIGHT_W];
      end
      if (step) given <= s_data[32*lane+:WEIGHT_W];
    end
  end

  `GG_ASSUME_STABLE(settings_hold, busy, 1'b0,
                    {replace, of_velocities, momentum, multiplier, shift}, clk, rst || !busy)
endmodule

`default_nettype wire
