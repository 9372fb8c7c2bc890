// SPDX-License-Identifier: Apache-2.0
// A signed multiply and an add, each with its register, as in one DSP48E1. Every engine's sums of
// products are built from it.
//
// `multiply` takes `a` and `b` into `product`. `add` takes `carried` and that product, less its
// DROP low bits and rounded half up, into `sum`. Sums wrap at SUM_W bits.

`default_nettype none

module gg_mac #(
    parameter int A_W = 16,  // bits in `a`
    parameter int B_W = 16,  // bits in `b`
    parameter int SUM_W = 33,  // bits in `carried` and `sum`
    parameter int DROP = 0,  // low bits of the product that are rounded away before the add
    // Never wider than the true product: Yosys 0.69 maps a wider register wrongly.
    localparam int PRODUCT_W = A_W + B_W < SUM_W + DROP ? A_W + B_W : SUM_W + DROP
) (
    input  wire                         clk,
    input  wire                         multiply,
    input  wire  signed [      A_W-1:0] a,
    input  wire  signed [      B_W-1:0] b,
    output logic signed [PRODUCT_W-1:0] product,
    input  wire                         add,
    input  wire  signed [    SUM_W-1:0] carried,
    output logic signed [    SUM_W-1:0] sum
);
  always_ff @(posedge clk) if (multiply) product <= PRODUCT_W'(a) * PRODUCT_W'(b);

  if (DROP == 0) begin : g_whole
    always_ff @(posedge clk) if (add) sum <= carried + SUM_W'(product);
  end else begin : g_rounded
    logic signed [PRODUCT_W-DROP-1:0] kept;

    assign kept = product[PRODUCT_W-1:DROP];

    always_ff @(posedge clk) if (add) sum <= carried + SUM_W'(kept) + SUM_W'(product[DROP-1]);
  end
endmodule

`default_nettype wire
