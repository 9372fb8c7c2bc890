// SPDX-License-Identifier: Apache-2.0
// A multiplier with its output register, for operands that fit one DSP48E1: 25 by 18 bits, signed.
//
// `product` is `a * b + OFFSET` one cycle after `enable`, and holds until the next.

`default_nettype none

module gg_multiplier #(
    parameter int A_W = 16,  // bits in `a`
    parameter int B_W = 16,  // bits in `b`
    parameter bit SIGNED = 1'b1,  // both operands are two's complement, or else both unsigned
    parameter int OFFSET = 0,  // a constant for the DSP's own adder, such as a rounding half
    // Never wider than the true product: Yosys 0.69 maps a wider register wrongly.
    localparam int PRODUCT_W = A_W + B_W
) (
    input  wire                  clk,
    input  wire                  enable,
    input  wire  [      A_W-1:0] a,
    input  wire  [      B_W-1:0] b,
    output logic [PRODUCT_W-1:0] product
);
  localparam logic signed [PRODUCT_W-1:0] ADDEND = PRODUCT_W'(OFFSET);

  if (SIGNED) begin : g_signed
    always_ff @(posedge clk) if (enable) product <= signed'(a) * signed'(b) + ADDEND;
  end else begin : g_unsigned
    always_ff @(posedge clk) if (enable) product <= a * b + ADDEND;
  end
endmodule

`default_nettype wire
