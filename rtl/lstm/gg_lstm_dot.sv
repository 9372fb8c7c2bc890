// SPDX-License-Identifier: Apache-2.0
// One row of the matrix-vector product: 4 x BANKS multipliers, an adder tree and an accumulator.
//
// The operands of a cycle with `valid[0]` are in `sum` three cycles later. `valid[n]` is `valid[0]`
// from n cycles before, and `restart` comes with `valid[2]` on a row's first operands.

`default_nettype none

module gg_lstm_dot #(
    parameter int BANKS = 3  // words of four values that are multiplied in each cycle
) (
    input  wire                               clk,
    input  wire         [                2:0] valid,
    input  wire                               restart,
    input  wire         [       64*BANKS-1:0] weights,
    input  wire         [       64*BANKS-1:0] values,
    output logic signed [gg_lstm_pkg::SUM_W-1:0] sum
);
  localparam int SUM_W = gg_lstm_pkg::SUM_W;
  localparam int PAIRS = 2 * BANKS;

  // A pair is two DSPs, one of which adds the other's product.
  for (genvar pair = 0; pair < PAIRS; pair++) begin : g_pair
    logic signed [31:0] even, unused_odd;
    logic signed [32:0] both;
    logic signed [SUM_W-1:0] running;

    gg_multiplier #(
        .A_W(16),
        .B_W(16)
    ) even_product (
        .clk,
        .enable(valid[0]),
        .a(weights[32*pair+:16]),
        .b(values[32*pair+:16]),
        .product(even)
    );

    gg_mac #(
        .A_W  (16),
        .B_W  (16),
        .SUM_W(33)
    ) odd (
        .clk,
        .multiply(valid[0]),
        .a(weights[32*pair+16+:16]),
        .b(values[32*pair+16+:16]),
        .product(unused_odd),
        .add(valid[1]),
        .carried(33'(even)),
        .sum(both)
    );

    if (pair == 0) begin : g_first
      assign running = SUM_W'(both);
    end else begin : g_later
      assign running = g_pair[pair-1].running + SUM_W'(both);
    end
  end

  always_ff @(posedge clk) begin
    if (valid[2]) sum <= (restart ? SUM_W'(0) : sum) + g_pair[PAIRS-1].running;
  end
endmodule

`default_nettype wire
