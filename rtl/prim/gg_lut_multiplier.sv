// SPDX-License-Identifier: Apache-2.0
// An 8 x 8 signed product in LUTs. It follows `activation` by three cycles and `weight` by two.
//
// Each two-bit digit of the weight picks a multiple of the activation. Columns that share an
// activation share those multiples after synthesis.

`default_nettype none

module gg_lut_multiplier (
    input  wire                clk,
    input  wire  signed [ 7:0] activation,
    input  wire  signed [ 7:0] weight,
    output logic signed [15:0] product
);
  logic signed [9:0] once, thrice, negated, top;
  logic signed [11:0] low, high;

  function automatic logic signed [9:0] times(input logic [1:0] digit, input logic signed [9:0] one,
                                              input logic signed [9:0] three);
    return digit[1] ? (digit[0] ? three : one <<< 1) : (digit[0] ? one : '0);
  endfunction

  // The top digit is signed: 0, 1, -2 or -1.
  assign top = weight[7] ? (weight[6] ? negated : negated <<< 1) : (weight[6] ? once : '0);

  always_ff @(posedge clk) begin
    once <= 10'(activation);
    thrice <= 10'(activation) + (10'(activation) <<< 1);
    negated <= -(10'(activation));
    low <= 12'(times(weight[1:0], once, thrice)) + (12'(times(weight[3:2], once, thrice)) <<< 2);
    high <= 12'(times(weight[5:4], once, thrice)) + (12'(top) <<< 2);
    product <= {high + (low >>> 4), low[3:0]};
  end
endmodule

`default_nettype wire
