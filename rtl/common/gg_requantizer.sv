// SPDX-License-Identifier: Apache-2.0
// One lane of `value * multiplier / 2**shift`, rounded and saturated to RESULT_W bits.
//
// `shift` is 1 to 63: 31 minus the golden model's. Ties go up, or with `double_rounding` as in
// TFLite Micro, which rounds at bit 31 and again, away from zero, at the last bit. The multiplier
// may be negative only without `double_rounding`. A user asserts both rules with the macro of
// gg_requantizer.svh. `gg_offset_clamp` adds the zero point and clamps.
//
// `result` follows the inputs by eight cycles with `enable` high; otherwise everything holds. A
// register's suffix is its stage:
//
//   Stage  What it holds
//   1      the operands, the value's sign, and whether there is a first rounding to make
//   2-4    partial products and their sums, with the `nudge` of that first rounding
//   5      the whole product
//   6      the product shifted by a multiple of 8, and whether that lost high bits
//   7      that shifted by 0 to 7 more, with one extra low bit to round by
//   8      `result`: rounded by that bit, or saturated
//
// Stages 1 to 5 are `gg_wide_multiplier`: two, four or six DSPs, by VALUE_W and the FPGA family.

`default_nettype none

module gg_requantizer #(
    parameter int VALUE_W = 32,  // bits in `value`, 2 to 49
    parameter int RESULT_W = 32  // bits in `result`, 2 to 32
) (
    input  wire                        clk,
    input  wire                        enable,
    input  wire  signed [ VALUE_W-1:0] value,
    input  wire  signed [        31:0] multiplier,
    input  wire         [         5:0] shift,
    input  wire                        double_rounding,
    output logic signed [RESULT_W-1:0] result
);
  if (VALUE_W < 2 || VALUE_W > 49 || RESULT_W < 2 || RESULT_W > 32) begin : g_illegal
    $error("gg_requantizer: VALUE_W must be 2 to 49, and RESULT_W 2 to 32");
  end

  localparam int PRODUCT_W = VALUE_W + 32;
  localparam int COARSE_W = RESULT_W + 8;
  localparam int FINE_W = RESULT_W + 1;
  localparam int WINDOW_W = COARSE_W + 24;
  localparam int HIGH_W = PRODUCT_W > COARSE_W ? PRODUCT_W - COARSE_W : 1;
  localparam logic signed [47:0] FIRST_HALF = 48'sd1 <<< 30;

  logic nudges_1, negative_1;
  logic signed [47:0] nudge;
  logic signed [PRODUCT_W-1:0] product_5;
  logic [5:0] shift_5;  // `shift - 1`: the last bit is kept for rounding
  logic [2:0] fine_shift_6;
  logic signed [COARSE_W-1:0] coarse_6;
  logic signed [FINE_W-1:0] fine_7;
  logic negative_6, negative_7, overflow_6, overflow_7;

  // The product is used in pieces of at most 64 bits, which simulate much faster than the whole.
  logic [WINDOW_W-1:0] window_5;  // after the shift by 32 or by nothing
  logic [HIGH_W-1:0] high_5;  // the magnitude's bits that an unshifted `coarse_6` has no room for
  logic [COARSE_W-1:0] magnitude_6;
  logic negative_5;

  assign negative_5 = product_5[PRODUCT_W-1];
  assign window_5 = shift_5[5] ? WINDOW_W'(signed'(product_5[PRODUCT_W-1:32])) : WINDOW_W'(product_5);
  assign high_5 = PRODUCT_W > COARSE_W ? product_5[PRODUCT_W-2-:HIGH_W] ^ {HIGH_W{negative_5}} : '0;
  assign magnitude_6 = coarse_6 ^ {COARSE_W{negative_6}};

  // Both roundings of TFLite Micro come to one, after this nudge away from zero.
  assign nudge = !nudges_1 ? '0 : negative_1 ? -FIRST_HALF : FIRST_HALF;

  gg_wide_multiplier #(
      .A_W(VALUE_W)
  ) multiply (
      .clk,
      .enable,
      .a(value),
      .b(multiplier),
      .addend(nudge),
      .product(product_5)
  );

  gg_delay_line #(6, 5) beside_multiplier (
      .clk,
      .enable,
      .data(shift - 6'd1),
      .delayed(shift_5)
  );

  always_ff @(posedge clk) begin
    if (enable) begin
      negative_1 <= value[VALUE_W-1];
      nudges_1 <= double_rounding && shift[5];

      coarse_6 <= COARSE_W'(window_5 >> {shift_5[4:3], 3'b000});
      overflow_6 <= (high_5 & ({HIGH_W{1'b1}} << {shift_5[5:3], 3'b000})) != '0;
      negative_6 <= negative_5;
      fine_shift_6 <= shift_5[2:0];

      fine_7 <= FINE_W'(coarse_6 >>> fine_shift_6);
      overflow_7 <= overflow_6
          || (magnitude_6 & ({COARSE_W{1'b1}} << (FINE_W - 1) << fine_shift_6)) != '0;
      negative_7 <= negative_6;

      if (overflow_7 || fine_7 == {1'b0, {RESULT_W{1'b1}}}) begin
        result <= {negative_7, {(RESULT_W - 1) {!negative_7}}};
      end else begin
        result <= fine_7[RESULT_W:1] + RESULT_W'(fine_7[0]);
      end
    end
  end
endmodule

`default_nettype wire
