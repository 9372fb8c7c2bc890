// SPDX-License-Identifier: Apache-2.0
// 8 x 8 multipliers that take one tile in every cycle, and never stall.
//
//   FORWARD   sums[r] += tile[r][c] * activations[c], over c
//   BACKWARD  sums[c] += tile[r][c] * deltas[r], over r
//   GRADIENT  gradients[r][c] += round(deltas[r] * activations[c])
//
// `sums_valid` follows the `issue` that ends a sum by six cycles. The sums then hold half of the
// last bit that the neurons keep, so that they only have to cut: that bit is 2^-12 with `coarse`,
// and else 2^-13. `gradients_valid` follows by four, and the gradients stay until the next. `mode`
// and `coarse` may change only while `busy` is low.

`default_nettype none

`include "gg_assert.svh"

module gg_mlp_array (
    input  wire        clk,
    input  wire        rst,
    input  wire  [1:0] mode,
    input  wire        coarse,
    output logic       busy,

    input wire gg_mlp_pkg::issue_t issue,
    input wire [2047:0]            tile,
    input wire [127:0]             activations,
    input wire [127:0]             deltas,

    output logic [8*gg_mlp_pkg::SUM_W-1:0] sums,
    output logic                        sums_valid,
    output logic [              2047:0] gradients,
    output logic                        gradients_valid
);
  import gg_mlp_pkg::*;

  localparam int WORKING_LSB = WEIGHT_W - WORKING_W;

  logic [5:1] valid, last;  // by the cycles since `issue`
  logic [7:0] live;
  logic [127:0] values;
  logic [SUM_W-1:0] half;
  logic forward, backward, gradient, restart, capture, unused_bits;

  assign forward = mode == FORWARD;
  assign backward = mode == BACKWARD;
  assign gradient = mode == GRADIENT;
  assign half = SUM_W'(1) << (coarse ? FRACTION : FRACTION - 1);
  assign busy = issue.valid || valid != '0 || sums_valid;
  assign capture = gradient && valid[3] && last[3];
  assign unused_bits = ^tile;

  always_ff @(posedge clk) begin
    valid <= {valid[4:1], issue.valid};
    last <= {last[4:1], issue.last};
    if (gradient ? valid[2] : valid[5]) restart <= gradient ? last[2] : last[5];
    sums_valid <= !gradient && valid[5] && last[5];
    gradients_valid <= capture;
    if (rst) begin
      valid <= '0;
      restart <= 1'b1;
      sums_valid <= 1'b0;
      gradients_valid <= 1'b0;
    end
  end

  // Both factors of a lane past the vector's end are zero, since its memory was never written.
  for (genvar c = 0; c < 8; c++) begin : g_lane
    logic [15:0] value;

    assign live[c] = 4'(c) < issue.lanes + 4'(issue.bias);
    assign values[16*c+:16] = value;

    always_ff @(posedge clk) begin
      if (issue.valid) begin
        if (4'(c) >= issue.lanes) value <= live[c] ? ONE : '0;
        else value <= backward ? deltas[16*c+:16] : activations[16*c+:16];
      end
    end
  end

  for (genvar r = 0; r < 8; r++) begin : g_row
    logic signed [34:0] pair_0, pair_1, pair_2, pair_3;
    logic signed [35:0] low_four, high_four;
    logic signed [36:0] eight;
    logic signed [SUM_W-1:0] sum;

    assign sums[SUM_W*r+:SUM_W] = sum;

    for (genvar c = 0; c < 8; c++) begin : g_cell
      logic signed [33:0] product;

      gg_mlp_cell multiplier (
          .clk,
          .load(issue.valid),
          .coefficient(!live[c] ? '0
              : forward ? tile[32*(8*r+c)+WORKING_LSB+:WORKING_W]
              : backward ? tile[32*(8*c+r)+WORKING_LSB+:WORKING_W]
              : {{2{deltas[16*r+15]}}, deltas[16*r+:16]}),
          .multiply(valid[1]),
          .value(values[16*c+:16]),
          .product,
          .accumulate(gradient && valid[2]),
          .restart,
          .capture,
          .gradient(gradients[32*(8*r+c)+:32])
      );
    end

    always_ff @(posedge clk) begin
      if (!gradient && valid[5:2] != '0) begin
        if (valid[5]) sum <= (restart ? $signed(half) : sum) + SUM_W'(eight);
        eight <= 37'(low_four) + 37'(high_four);
        low_four <= 36'(pair_0) + 36'(pair_1);
        high_four <= 36'(pair_2) + 36'(pair_3);
        pair_0 <= 35'(g_cell[0].product) + 35'(g_cell[1].product);
        pair_1 <= 35'(g_cell[2].product) + 35'(g_cell[3].product);
        pair_2 <= 35'(g_cell[4].product) + 35'(g_cell[5].product);
        pair_3 <= 35'(g_cell[6].product) + 35'(g_cell[7].product);
      end
    end
  end

  `GG_ASSUME_STABLE(mode_holds, busy, 1'b0, {mode, coarse}, clk, rst || !busy)
endmodule

`default_nettype wire
