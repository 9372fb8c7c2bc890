// SPDX-License-Identifier: Apache-2.0
// The dot product of TERMS values with a filter's weights, for multipliers that have no adder.
//
// Each multiplier has a register on both operands and on its product, and one tree adds them all.
// An operand of more than MULTIPLIER_W bits is cut into slices, and every pair of slices has its
// own multiplier. `sum` follows by 2 + clog2(multipliers) cycles with `enable`, and wraps at SUM_W
// bits.

`default_nettype none

module gg_stream_product_tree #(
    parameter int TERMS = 9,  // products in the sum
    parameter int DATA_W = 8,  // bits in a signed input value
    parameter int WEIGHT_W = 8,  // bits in a signed weight
    parameter int SUM_W = 20,  // bits in a sum
    parameter int MULTIPLIER_W = 18  // bits in the widest signed operand of one multiplier
) (
    input  wire                       clk,
    input  wire                       enable,
    input  wire  [  TERMS*DATA_W-1:0] values,
    input  wire  [TERMS*WEIGHT_W-1:0] weights,
    output logic [         SUM_W-1:0] sum
);
  localparam int SLICE_W = MULTIPLIER_W - 1;  // a lower slice is unsigned, and gets a sign of 0
  localparam int VALUE_SLICES = gg_stream_pkg::slices(DATA_W, MULTIPLIER_W);
  localparam int WEIGHT_SLICES = gg_stream_pkg::slices(WEIGHT_W, MULTIPLIER_W);
  localparam int PAIRS = VALUE_SLICES * WEIGHT_SLICES;
  localparam int PART_W = gg_stream_pkg::smaller(DATA_W + WEIGHT_W, SUM_W);

  logic [TERMS*PAIRS*PART_W-1:0] parts;

  for (genvar term = 0; term < TERMS; term++) begin : g_term
    logic signed [  DATA_W-1:0] value;
    logic signed [WEIGHT_W-1:0] weight;

    always_ff @(posedge clk) begin
      if (enable) begin
        value  <= values[term*DATA_W+:DATA_W];
        weight <= weights[term*WEIGHT_W+:WEIGHT_W];
      end
    end

    for (genvar pair = 0; pair < PAIRS; pair++) begin : g_pair
      localparam int A_LOW = pair % VALUE_SLICES * SLICE_W;
      localparam int B_LOW = pair / VALUE_SLICES * SLICE_W;
      localparam int A_W = gg_stream_pkg::smaller(DATA_W - A_LOW, MULTIPLIER_W);
      localparam int B_W = gg_stream_pkg::smaller(WEIGHT_W - B_LOW, MULTIPLIER_W);
      // The top bit is a sign only in an operand's highest slice.
      localparam logic [A_W-1:0] A_MASK = {A_LOW + A_W == DATA_W, {(A_W - 1) {1'b1}}};
      localparam logic [B_W-1:0] B_MASK = {B_LOW + B_W == WEIGHT_W, {(B_W - 1) {1'b1}}};

      logic signed [A_W+B_W-1:0] product;
      logic unused_high_bits;

      assign parts[(term*PAIRS+pair)*PART_W+:PART_W] = PART_W'(product) << (A_LOW + B_LOW);
      assign unused_high_bits = &{1'b0, product};

      gg_multiplier #(
          .A_W(A_W),
          .B_W(B_W)
      ) multiply (
          .clk,
          .enable,
          .a(value[A_LOW+:A_W] & A_MASK),
          .b(weight[B_LOW+:B_W] & B_MASK),
          .product(product)
      );
    end
  end

  gg_stream_tree #(
      .COUNT(TERMS * PAIRS),
      .VALUE_W(PART_W),
      .RESULT_W(SUM_W)
  ) tree (
      .clk,
      .enable,
      .values(parts),
      .result(sum)
  );
endmodule

`default_nettype wire
