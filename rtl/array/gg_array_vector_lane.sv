// SPDX-License-Identifier: Apache-2.0
// One column's arithmetic in the vector unit: bias, requantizer, clamp and table.
//
// An add sends three values through the one requantizer, each in a cycle of its own: the left
// operand, the right operand, and later the sum of their results. A multiplication sends the left
// operand with the right one as its multiplier, and later that product. A subtraction only inverts,
// so its bias is 1. `gg_array_vector_unit` gives every control in the cycle in which it acts.

`default_nettype none

module gg_array_vector_lane
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter bit MIXED = 1'b0,  // 8-bit weights also serve 16-bit activations, stored as pairs
    localparam int SUM_W = sum_width(DATA_W, MIXED),
    localparam int INDEX_W = DATA_W == 8 ? 8 : 9,
    localparam int ENTRY_W = DATA_W == 8 ? 8 : 32
) (
    input wire clk,
    input wire busy,

    input wire                     taking,
    input wire signed [ SUM_W-1:0] sum,
    input wire                     combines,
    input wire                     subtracts,
    input wire                     multiplies,
    input wire signed [DATA_W-1:0] operand,
    input wire signed [DATA_W-1:0] operand_zero_point,

    // A cycle after `sum` or `combines`, or after `operand`.
    input wire                    enters_total,
    input wire signed [SUM_W-1:0] bias,
    input wire rescale_t          rescale,
    input wire                    enters_operand,
    input wire                    enters_factor,
    input wire rescale_t          operand_rescale,

    input wire                     double_rounding,  // one cycle later
    input wire signed [DATA_W-1:0] zero_point,       // eight more
    input wire signed [DATA_W-1:0] lowest,
    input wire signed [DATA_W-1:0] highest,
    input wire                     uses_table,       // two more

    input  wire                table_write,
    input  wire  [INDEX_W-1:0] table_index,
    input  wire  [ENTRY_W-1:0] table_entry,
    output logic [ DATA_W-1:0] code
);
  localparam int HEADROOM = DATA_W == 8 ? 20 : 15;  // TFLite's left shift before an add

  logic signed [DATA_W:0] centred;
  logic signed [SUM_W-1:0] total, value;
  logic signed [31:0] multiplier, scaled, scaled_left;
  logic [5:0] shift;
  logic [DATA_W-1:0] clamped;

  always_ff @(posedge clk) begin
    if (taking) total <= sum;
    else if (combines) total <= SUM_W'(scaled_left) + (SUM_W'(scaled) ^ {SUM_W{subtracts}});

    if (busy) begin
      centred <= (DATA_W + 1)'(operand) - (DATA_W + 1)'(operand_zero_point);
      scaled_left <= multiplies ? '0 : scaled;

      if (enters_total) begin
        value <= total + bias;
        multiplier <= {1'b0, rescale.multiplier};
        shift <= rescale.shift;
      end else if (enters_operand) begin
        value <= SUM_W'(centred) <<< HEADROOM;
        multiplier <= {1'b0, operand_rescale.multiplier};
        shift <= operand_rescale.shift;
      end else if (enters_factor) begin
        multiplier <= 32'(centred);
        shift <= operand_rescale.shift;
      end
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
      .CODE_W (DATA_W)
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
      .DATA_W(DATA_W)
  ) activation (
      .clk,
      .write_enable(table_write),
      .write_index(table_index),
      .write_entry(table_entry),
      .enable(uses_table),
      .code(clamped),
      .result(code)
  );
endmodule

`default_nettype wire
