// SPDX-License-Identifier: Apache-2.0
// One multiplier of the array, with the sum of one weight's gradient.
//
// `product` follows `load` by two cycles. With `accumulate` it is rounded to 18 fraction bits and
// added to the sum, which `restart` begins afresh. `capture` copies the sum to `gradient`.

`default_nettype none

module gg_mlp_cell (
    input  wire                clk,
    input  wire                load,
    input  wire  signed [17:0] coefficient,
    input  wire                multiply,
    input  wire  signed [15:0] value,        // a cycle later than `coefficient`
    output logic signed [33:0] product,
    input  wire                accumulate,
    input  wire                restart,
    input  wire                capture,
    output logic        [31:0] gradient
);
  logic signed [17:0] factor;
  logic signed [31:0] sum;

  always_ff @(posedge clk) begin
    if (capture) gradient <= sum;
    if (load) factor <= coefficient;
  end

  gg_mac #(
      .A_W  (18),
      .B_W  (16),
      .SUM_W(32),
      .DROP (8)
  ) multiply_add (
      .clk,
      .multiply,
      .a(factor),
      .b(value),
      .product,
      .add(accumulate),
      .carried(restart ? '0 : sum),
      .sum
  );
endmodule

`default_nettype wire
