// One column's arithmetic in the vector unit: bias, requantizer, clamp and table.
//
// An add sends three values through the one requantizer, each in a cycle of its own: the left
// operand, the right operand, and later the sum of their results. A multiplication sends the left
// operand with the right one as its multiplier, and later that product. A subtraction only inverts,
// so its bias is 1. `gg_array_vector_unit` gives every control in the cycle in which it acts.
module gg_array_vector_lane
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int DATA_W = 8,
    localparam int SUM_W = sum_width(DATA_W),
    localparam int INDEX_W = DATA_W == 8 ? 8 : 9,
    localparam int ENTRY_W = DATA_W == 8 ? 8 : 32
) (
    input logic clk,
    input logic busy,

    input logic                     taking,
    input logic signed [ SUM_W-1:0] sum,
    input logic                     combines,
    input logic                     subtracts,
    input logic                     multiplies,
    input logic signed [DATA_W-1:0] operand,
    input logic signed [DATA_W-1:0] operand_zero_point,

    // A cycle after `sum` or `combines`, or after `operand`.
    input logic                    enters_total,
    input logic signed [SUM_W-1:0] bias,
    input rescale_t                rescale,
    input logic                    enters_operand,
    input logic                    enters_factor,
    input rescale_t                operand_rescale,

    input logic                     double_rounding,  // one cycle later
    input logic signed [DATA_W-1:0] zero_point,       // eight more
    input logic signed [DATA_W-1:0] lowest,
    input logic signed [DATA_W-1:0] highest,
    input logic                     uses_table,       // two more

    input  logic               table_write,
    input  logic [INDEX_W-1:0] table_index,
    input  logic [ENTRY_W-1:0] table_entry,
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
    else if (combines) total <= SUM_W'(scaled_left) + SUM_W'(subtracts ? ~scaled : scaled);

    if (busy) begin
      centred <= (DATA_W + 1)'(operand) - (DATA_W + 1)'(operand_zero_point);
      scaled_left <= multiplies ? '0 : scaled;

      if (enters_total) begin
        value <= total + bias;
        {multiplier, shift} <= {1'b0, rescale.multiplier, rescale.shift};
      end else if (enters_operand) begin
        value <= SUM_W'(centred) <<< HEADROOM;
        {multiplier, shift} <= {1'b0, operand_rescale.multiplier, operand_rescale.shift};
      end else if (enters_factor) begin
        {multiplier, shift} <= {32'(centred), operand_rescale.shift};
      end
    end
  end

  gg_requantizer #(
      .VALUE_W (SUM_W),
      .RESULT_W(32)
  ) requantize (
      .enable(busy),
      .result(scaled),
      .*
  );

  gg_offset_clamp #(
      .VALUE_W(32),
      .CODE_W (DATA_W)
  ) clamp (
      .enable(busy),
      .value (scaled),
      .code  (clamped),
      .*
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
