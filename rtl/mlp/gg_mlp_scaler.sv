// SPDX-License-Identifier: Apache-2.0
// A signed 29-bit value times an unsigned 16-bit factor, which is wider than one multiplier takes.
//
// `multiply` takes the operands, and `add`, a cycle later, makes `product`: theirs, plus OFFSET.

`default_nettype none

module gg_mlp_scaler #(
    parameter int OFFSET = 0  // a rounding half, below 2^16
) (
    input  wire                clk,
    input  wire                multiply,
    input  wire         [28:0] value,
    input  wire         [15:0] factor,
    input  wire                add,
    output logic signed [45:0] product
);
  logic signed [31:0] high;
  logic [29:0] low;

  gg_multiplier #(
      .A_W(15),
      .B_W(17)
  ) high_part (
      .clk,
      .enable(multiply),
      .a(value[28:14]),
      .b({1'b0, factor}),
      .product(high)
  );

  gg_multiplier #(
      .A_W(14),
      .B_W(16),
      .SIGNED(1'b0),
      .OFFSET(OFFSET)
  ) low_part (
      .clk,
      .enable(multiply),
      .a(value[13:0]),
      .b(factor),
      .product(low)
  );

  always_ff @(posedge clk) if (add) product <= (46'(high) <<< 14) + $signed(46'(low));
endmodule

`default_nettype wire
