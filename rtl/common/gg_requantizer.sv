// One lane of `value * multiplier / 2**shift`, rounded and saturated to RESULT_W bits.
//
// `shift` is 1 to 63: 31 minus the golden model's. Ties go up, or with `double_rounding` as in
// TFLite Micro, which rounds at bit 31 and again, away from zero, at the last bit. The multiplier
// may be negative only without `double_rounding`. `gg_offset_clamp` adds the zero point and clamps.
//
// `result` follows the inputs by eight cycles with `enable` high; otherwise everything holds. The
// product is split by hand over four DSP48E1, because synthesis pipelines no wider multiplier.
// A VALUE_W of 25 or less takes two.
module gg_requantizer #(
    parameter int VALUE_W  = 32,
    parameter int RESULT_W = 32
) (
    input  logic                       clk,
    input  logic                       enable,
    input  logic signed [ VALUE_W-1:0] value,
    input  logic signed [        31:0] multiplier,
    input  logic        [         5:0] shift,
    input  logic                       double_rounding,
    output logic signed [RESULT_W-1:0] result
);
  if (VALUE_W < 2 || VALUE_W > 49 || RESULT_W < 2 || RESULT_W > 32) begin : g_illegal
    $error("gg_requantizer: VALUE_W must be 2 to 49, and RESULT_W 2 to 32");
  end

  localparam bit WIDE = VALUE_W > 25;
  localparam int LOW_W = WIDE ? 25 : VALUE_W;
  localparam int PRODUCT_W = VALUE_W + 32;
  localparam int COARSE_W = RESULT_W + 8;
  localparam int FINE_W = RESULT_W + 1;
  localparam logic signed [47:0] FIRST_HALF = 48'sd1 <<< 30;

  // Products, and `low_upper_4`, are no wider than their values: Yosys miscompiles wider ones.
  logic signed [LOW_W-1:0] low, low_1, low_2;
  logic signed [17:0] fraction_1;
  logic signed [14:0] whole_1, whole_2;
  logic nudges_1, negative_1;
  logic signed [47:0] nudge_2;
  logic signed [LOW_W+17:0] low_fraction_2;
  logic signed [LOW_W+14:0] low_whole_3;
  logic signed [47:0] low_fraction_3;
  logic signed [LOW_W+15:0] low_upper_4;
  logic [16:0] low_lower_4;
  logic signed [PRODUCT_W-1:0] top_product_4, product_5;
  logic [29:0] kept_shifts;  // `shift - 1` for stages 1 to 5: the last bit is kept for rounding
  logic [2:0] fine_shift_6;
  logic signed [COARSE_W-1:0] coarse_6;
  logic signed [FINE_W-1:0] fine_7;
  logic negative_6, negative_7, overflow_6, overflow_7;

  logic [5:0] coarse_shift;
  logic [PRODUCT_W-1:0] magnitude_5;
  logic [COARSE_W-1:0] magnitude_6;

  assign coarse_shift = {kept_shifts[29:27], 3'b000};
  assign magnitude_5  = product_5 ^ {PRODUCT_W{product_5[PRODUCT_W-1]}};
  assign magnitude_6  = coarse_6 ^ {COARSE_W{negative_6}};

  if (WIDE) begin : g_wide
    localparam int TOP_W = VALUE_W - 24;

    logic signed [TOP_W-1:0] top_1, top_2;
    logic signed [TOP_W+17:0] top_fraction_2;
    logic signed [TOP_W+14:0] top_whole_3;
    logic signed [47:0] top_fraction_3, top_upper_4;
    logic [16:0] top_lower_4;

    assign low = {1'b0, value[23:0]};
    assign negative_1 = top_1[TOP_W-1];
    assign top_product_4 = PRODUCT_W'(top_upper_4) << 41 | PRODUCT_W'(top_lower_4) << 24;

    always_ff @(posedge clk) begin
      if (enable) begin
        top_1 <= value[VALUE_W-1:24];
        top_fraction_2 <= top_1 * fraction_1;
        top_2 <= top_1;
        top_fraction_3 <= 48'(top_fraction_2);
        top_whole_3 <= top_2 * whole_2;
        top_upper_4 <= 48'(top_whole_3) + (top_fraction_3 >>> 17);
        top_lower_4 <= top_fraction_3[16:0];
      end
    end
  end else begin : g_narrow
    logic unused_upper;

    assign {low, negative_1, top_product_4} = {value, low_1[LOW_W-1], PRODUCT_W'(0)};
    assign unused_upper = &{1'b0, low_upper_4};
  end

  always_ff @(posedge clk) begin
    if (enable) begin
      low_1 <= low;
      fraction_1 <= {1'b0, multiplier[16:0]};
      whole_1 <= multiplier[31:17];
      nudges_1 <= double_rounding && shift[5];
      kept_shifts <= {kept_shifts[23:0], shift - 6'd1};

      // Both roundings of TFLite Micro come to one, after this nudge away from zero.
      nudge_2 <= !nudges_1 ? '0 : negative_1 ? -FIRST_HALF : FIRST_HALF;
      low_fraction_2 <= low_1 * fraction_1;
      low_2 <= low_1;
      whole_2 <= whole_1;

      low_fraction_3 <= 48'(low_fraction_2) + nudge_2;
      low_whole_3 <= low_2 * whole_2;

      low_upper_4 <= (LOW_W + 16)'(48'(low_whole_3) + (low_fraction_3 >>> 17));
      low_lower_4 <= low_fraction_3[16:0];

      product_5 <= (PRODUCT_W'(low_upper_4) << 17 | PRODUCT_W'(low_lower_4)) + top_product_4;

      coarse_6 <= COARSE_W'(product_5 >>> coarse_shift);
      overflow_6 <= (magnitude_5 & ({PRODUCT_W{1'b1}} << (COARSE_W - 1) << coarse_shift)) != '0;
      negative_6 <= product_5[PRODUCT_W-1];
      fine_shift_6 <= kept_shifts[26:24];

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
