// SPDX-License-Identifier: Apache-2.0
// One column's arithmetic in the vector unit: adder, requantizer, clamp and table.
//
// Every value takes its turn through the one requantizer. An add takes three: the left operand,
// the right operand, and later the sum of their results. A multiplication sends the left operand
// with the right one as its multiplier, and later that product. A subtraction only inverts, so its
// bias is 1. `gg_array_vector_unit` gives every control in the cycle in which it acts.

`default_nettype none

`include "gg_requantizer.svh"

module gg_array_vector_lane
  import gg_array_isa_pkg::*;
  import gg_array_vector_pkg::*;
#(
    parameter int CODE_W = 8,  // bits in the widest activation: 8 or 16
    parameter int SUM_W = 32,  // bits in a sum or a bias
    parameter bit PIPELINED = 1'b0,  // `addend` comes straight from a register
    localparam int CLAMP_W = CODE_W == 8 ? 8 : POSITION_W,
    localparam int INDEX_W = CODE_W == 8 ? 8 : 9,
    localparam int ENTRY_W = CODE_W == 8 ? 8 : 32
) (
    input wire clk,
    input wire busy,

    // A turn starts with a sum, an operand, the results of earlier turns, or the table's entry.
    input wire                     taking,
    input wire signed [ SUM_W-1:0] sum,
    input wire                     takes_operand,
    input wire signed [CODE_W-1:0] operand,
    input wire headroom_t          headroom,
    input wire                     combines,
    input wire                     takes_entry,
    input wire                     takes_whole_entry,
    input wire                     two_operands,
    input wire                     subtracts,
    input wire                     multiplies,

    // A cycle later.
    input wire signed [SUM_W-1:0] addend,
    input wire                    keeps_value,
    input wire                    is_factor,
    input wire                    has_own_rescale,
    input wire rescale_t          own_rescale,
    input wire rescale_t          shared_rescale,

    input  wire                       double_rounding,  // one cycle later
    input  wire                       uses_own_rescale, // for a code that is written
    output logic signed [       31:0] scaled,           // eight more
    input  wire  signed [CLAMP_W-1:0] zero_point,
    input  wire  signed [CLAMP_W-1:0] lowest,
    input  wire  signed [CLAMP_W-1:0] highest,
    input  wire table_mode_t          table_mode,       // two more

    input  wire                table_write,
    input  wire  [INDEX_W-1:0] table_index,
    input  wire  [ENTRY_W-1:0] table_entry,
    output logic [ENTRY_W-1:0] entry         // with the code in its low bits
);
  logic signed [SUM_W-1:0] total, biased, value;
  logic signed [31:0] multiplier, scaled_left, scaled_right;
  logic [5:0] shift;
  logic [ENTRY_W-1:0] table_value;
  logic [CLAMP_W-1:0] clamped;

  assign table_value = takes_whole_entry ? entry : ENTRY_W'(entry[CODE_W-1:0]);
  assign scaled_right = two_operands ? scaled ^ {32{subtracts}} : '0;

  // Unless it is a register, `addend` is a multiplexer, which can share the adder's LUTs only as
  // its second operand. Synthesis may swap the operands of a sum, but not those of a difference.
  if (PIPELINED) begin : g_sum
    assign biased = total + addend;
  end else begin : g_difference
    assign biased = SUM_W'(({total, 1'b0} - {~addend, 1'b1}) >> 1);
  end

  always_ff @(posedge clk) begin
    if (taking) total <= sum;
    else if (takes_operand) total <= SUM_W'(with_headroom(16'(operand), headroom));
    else if (takes_entry) total <= SUM_W'(table_value);
    else if (combines) total <= SUM_W'(33'(scaled_left) + 33'(scaled_right));

    if (busy) begin
      scaled_left <= multiplies ? '0 : scaled;
      if (!keeps_value) value <= biased;
      if (is_factor) multiplier <= biased[31:0];
      else multiplier <= has_own_rescale ? own_rescale.multiplier : shared_rescale.multiplier;
      shift <= has_own_rescale ? own_rescale.shift : shared_rescale.shift;
    end
  end

  gg_requantizer #(
      .VALUE_W (SUM_W),
      .RESULT_W(32)
  ) requantize (
      .clk,
      .enable(busy),
      .value,
      .multiplier,
      .shift,
      .double_rounding,
      .result(scaled)
  );

  gg_offset_clamp #(
      .VALUE_W(32),
      .CODE_W (CLAMP_W)
  ) clamp (
      .clk,
      .enable(busy),
      .value(scaled),
      .zero_point,
      .lowest,
      .highest,
      .code(clamped)
  );

  gg_array_table #(
      .CODE_W(CODE_W)
  ) activation (
      .clk,
      .write_enable(table_write),
      .write_index(table_index),
      .write_entry(table_entry),
      .enable(busy),
      .mode(table_mode),
      .position(clamped),
      .result(entry)
  );

  logic unused_in_synthesis;

  assign unused_in_synthesis = uses_own_rescale;

  `GG_ASSERT_RESCALE(uses_own_rescale, multiplier, shift, double_rounding)
endmodule

`default_nettype wire
