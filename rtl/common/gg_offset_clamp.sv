// SPDX-License-Identifier: Apache-2.0
// One lane of `min(max(value + zero_point, lowest), highest)`, which ends a requantization.
//
// `code` follows the inputs by two cycles with `enable` high; otherwise everything holds.

`default_nettype none

module gg_offset_clamp #(
    parameter int VALUE_W = 32,  // bits in `value`, more than CODE_W
    parameter int CODE_W = 8  // bits in an output code
) (
    input  wire                       clk,
    input  wire                       enable,
    input  wire  signed [VALUE_W-1:0] value,
    input  wire  signed [ CODE_W-1:0] zero_point,
    input  wire  signed [ CODE_W-1:0] lowest,
    input  wire  signed [ CODE_W-1:0] highest,
    output logic signed [ CODE_W-1:0] code
);
  if (VALUE_W <= CODE_W) begin : g_illegal
    $error("gg_offset_clamp: VALUE_W must exceed CODE_W");
  end

  localparam int SUM_W = CODE_W + 2;

  logic signed [SUM_W-1:0] sum;
  logic signed [CODE_W-1:0] lowest_1, highest_1;
  logic far, negative;  // a far value is outside the codes' range whatever the zero point

  always_ff @(posedge clk) begin
    if (enable) begin
      sum <= SUM_W'(signed'(value[CODE_W:0])) + SUM_W'(zero_point);
      far <= value[VALUE_W-1:CODE_W] != '0 && value[VALUE_W-1:CODE_W] != '1;
      negative <= value[VALUE_W-1];
      lowest_1 <= lowest;
      highest_1 <= highest;

      if (far ? negative : sum < SUM_W'(lowest_1)) code <= lowest_1;
      else if (far || sum > SUM_W'(highest_1)) code <= highest_1;
      else code <= sum[CODE_W-1:0];
    end
  end
endmodule

`default_nettype wire
