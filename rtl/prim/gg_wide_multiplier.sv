// SPDX-License-Identifier: Apache-2.0
// `a * b + addend`, for a signed `a` of up to 49 bits and a signed `b` of 32, one in every cycle.
//
// `product` follows `a` and `b` by five cycles with `enable` high, and `addend` comes one cycle
// after them. Synthesis pipelines no multiplier wider than one DSP, so the operands are split by
// hand: `b` into 17 low bits and 15 high ones, and an `a` of over PORT_W bits into PORT_W - 1 low
// bits and the rest. That takes two DSPs, four if `a` is split, and six if the rest is still wider
// than PORT_W. A register's suffix is its stage.

`default_nettype none

module gg_wide_multiplier #(
    parameter int A_W = 32,  // bits in `a`, 2 to 49
`ifdef GG_ECP5
    parameter int PORT_W = 18,  // bits in the wider operand of a MULT18X18D
`else
    parameter int PORT_W = 25,  // bits in the wider operand of a DSP48E1
`endif
    localparam int PRODUCT_W = A_W + 32
) (
    input  wire                         clk,
    input  wire                         enable,
    input  wire  signed [      A_W-1:0] a,
    input  wire  signed [         31:0] b,
    input  wire  signed [         47:0] addend,  // at most 2^30 in magnitude
    output logic signed [PRODUCT_W-1:0] product
);
  localparam bit SPLIT = A_W > PORT_W;
  localparam int LOW_W = SPLIT ? PORT_W : A_W;
  localparam int UPPER_W = PRODUCT_W - 17;  // the last sum: at most 64 bits, which simulate fast

  logic signed [LOW_W-1:0] low, low_1, low_2;
  logic signed [17:0] fraction_1;  // the low bits of `b`
  logic signed [14:0] whole_1, whole_2;  // its high bits
  logic signed [47:0] addend_2;
  logic signed [LOW_W+17:0] low_fraction_2;
  logic signed [LOW_W+14:0] low_whole_3;
  logic signed [47:0] low_fraction_3;
  logic signed [LOW_W+15:0] low_upper_4;  // no wider than its value, or Yosys 0.69 maps it wrongly
  logic [16:0] low_lower_4, lower_5;
  logic signed [UPPER_W-1:0] top_product_4, upper_5;

  assign product = {upper_5, lower_5};

  gg_multiplier #(
      .A_W(LOW_W),
      .B_W(18)
  ) low_by_fraction (
      .clk,
      .enable,
      .a(low_1),
      .b(fraction_1),
      .product(low_fraction_2)
  );

  gg_multiplier #(
      .A_W(LOW_W),
      .B_W(15)
  ) low_by_whole (
      .clk,
      .enable,
      .a(low_2),
      .b(whole_2),
      .product(low_whole_3)
  );

  if (SPLIT) begin : g_split
    localparam int CUT = PORT_W - 1;
    localparam int TOP_W = A_W - CUT;
    localparam int TOP_SUM_W = TOP_W > 30 ? TOP_W + 18 : 48;

    logic signed [TOP_W-1:0] top_1, top_2;
    logic signed [TOP_W+17:0] top_fraction_2;
    logic signed [TOP_W+14:0] top_whole_3;
    logic signed [TOP_SUM_W-1:0] top_fraction_3, top_upper_4;
    logic [16:0] top_lower_4;
    logic unused_sign_bits;

    assign unused_sign_bits = ^top_upper_4;
    assign low = {1'b0, a[CUT-1:0]};
    assign top_product_4 = UPPER_W'(top_upper_4) << CUT | UPPER_W'(top_lower_4) << CUT - 17;

    gg_multiplier #(
        .A_W(TOP_W),
        .B_W(18)
    ) top_by_fraction (
        .clk,
        .enable,
        .a(top_1),
        .b(fraction_1),
        .product(top_fraction_2)
    );

    gg_multiplier #(
        .A_W(TOP_W),
        .B_W(15)
    ) top_by_whole (
        .clk,
        .enable,
        .a(top_2),
        .b(whole_2),
        .product(top_whole_3)
    );

    always_ff @(posedge clk) begin
      if (enable) begin
        top_1 <= a[A_W-1:CUT];
        top_2 <= top_1;
        top_fraction_3 <= TOP_SUM_W'(top_fraction_2);
        top_upper_4 <= TOP_SUM_W'(top_whole_3) + (top_fraction_3 >>> 17);
        top_lower_4 <= top_fraction_3[16:0];
      end
    end
  end else begin : g_narrow
    logic unused_upper;

    assign low = a;
    assign top_product_4 = '0;
    assign unused_upper = &{1'b0, low_upper_4};
  end

  always_ff @(posedge clk) begin
    if (enable) begin
      low_1 <= low;
      fraction_1 <= {1'b0, b[16:0]};
      whole_1 <= b[31:17];

      addend_2 <= addend;
      low_2 <= low_1;
      whole_2 <= whole_1;

      low_fraction_3 <= 48'(low_fraction_2) + addend_2;

      low_upper_4 <= (LOW_W + 16)'(48'(low_whole_3) + (low_fraction_3 >>> 17));
      low_lower_4 <= low_fraction_3[16:0];

      upper_5 <= UPPER_W'(low_upper_4) + top_product_4;
      lower_5 <= low_lower_4;
    end
  end
endmodule

`default_nettype wire
