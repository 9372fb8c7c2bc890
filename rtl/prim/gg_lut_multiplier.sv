// SPDX-License-Identifier: Apache-2.0
// An 8 x 8 signed product in LUTs, as `product + carry`. The adder that follows has a carry input
// to spare. Both follow `activation` by three cycles and `weight` by two.
//
// The weight is e + 2 d1 + 8 d2 + 32 d3, where each digit comes from two of its bits: e is -2, -1,
// 0 or 1, and each d is -3, -1, 1 or 3. A bit of any of those multiples of the activation is then a
// function of four bits, which is one LUT4. A negative multiple is an inversion and a carry.
// Columns that share an activation share `once` and `thrice` after synthesis.

`default_nettype none

module gg_lut_multiplier (
    input  wire                clk,
    input  wire  signed [ 7:0] activation,
    input  wire  signed [ 7:0] weight,
    output logic signed [15:0] product,
    output logic               carry
);
  logic [7:0] digits;  // the weight plus 128; a digit is negative if its upper bit is 0
  logic signed [9:0] once, thrice, times_e, times_d1, times_d2, times_d3;
  logic signed [10:0] low;  // of e and d1, short of e's carry
  logic signed [11:0] high;  // of d2 and d3, in eights, short of d2's carry
  logic e_carry, d2_carry;

  function automatic logic signed [9:0] odd_multiple(
      input logic [1:0] digit, input logic signed [9:0] one, input logic signed [9:0] three);
    return (digit[1] == digit[0] ? three : one) ^ {10{!digit[1]}};
  endfunction

  assign digits = {!weight[7], weight[6:0]};
  assign times_e = digits[1] ? (digits[0] ? once : '0) : ~(digits[0] ? once : once <<< 1);
  assign times_d1 = odd_multiple(digits[3:2], once, thrice);
  assign times_d2 = odd_multiple(digits[5:4], once, thrice);
  assign times_d3 = odd_multiple(digits[7:6], once, thrice);

  always_ff @(posedge clk) begin
    once <= 10'(activation);
    thrice <= 10'(activation) + (10'(activation) <<< 1);

    low <= {{times_e[9], times_e[9:1]} + times_d1 + 10'(!digits[3]), times_e[0]};
    high <= {{{2{times_d2[9]}}, times_d2[9:2]} + times_d3 + 10'(!digits[7]), times_d2[1:0]};
    e_carry <= !digits[1];
    d2_carry <= !digits[5];

    product <= {{{5{low[10]}}, low[10:3]} + {high[11], high} + 13'(d2_carry), low[2:0]};
    carry <= e_carry;
  end
endmodule

`default_nettype wire
