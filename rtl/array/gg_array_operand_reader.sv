// SPDX-License-Identifier: Apache-2.0
// Reads one pixel lane's vector for each step, and puts the pad code in the lanes that fall outside
// the image or past the run's end. `vector` follows `step` by READER_LATENCY cycles, then holds.
//
// The vector starts at `base + row + column`, where each coordinate is the sum of its three parts.

`default_nettype none

module gg_array_operand_reader
  import gg_array_pkg::*;
#(
    parameter int LANES = 16,  // elements in a vector
    parameter int DATA_W = 8  // bits in an activation or a weight: 8 or 16
) (
    input wire clk,
    input wire rst,

    input wire                      step,
    input wire [       LOCAL_W-1:0] base,
    input wire [3*COORDINATE_W-1:0] row_parts,
    input wire [3*COORDINATE_W-1:0] column_parts,
    input wire [       LOCAL_W-1:0] column_shift,  // a fourth part
    input wire [         LOCAL_W:0] row_limit,
    input wire [         LOCAL_W:0] column_limit,
    input wire [       LANES_W-1:0] lanes,
    input wire [        DATA_W-1:0] pad,

    output logic                    read_enable,
    output logic [     LOCAL_W-1:0] read_address,
    input  wire  [LANES*DATA_W-1:0] read_data,
    output logic [LANES*DATA_W-1:0] vector
);
  localparam int W = COORDINATE_W;

  logic [W-1:0] row_1, other_row_1, column_1, other_column_1;
  logic signed [W-1:0] row_2, column_2, left_3, right_3;
  logic [LOCAL_W-1:0] base_1, base_2;
  logic [LOCAL_W:0] row_limit_1, row_limit_2, column_limit_1, column_limit_2;
  logic [LANES_W-1:0] lanes_1, lanes_2, lanes_3, first_4, beyond_4;
  logic [LANES-1:0] inside_5, inside_6, inside_7;
  logic [DATA_W-1:0] pad_7;
  logic [6:0] steps;
  logic row_inside_3;

  assign read_enable = steps[2];

  gg_delay_line #(DATA_W, 7) pad_delay (
      .clk,
      .enable(1'b1),
      .data(pad),
      .delayed(pad_7)
  );

  always_ff @(posedge clk) begin
    steps <= {steps[5:0], step};

    row_1 <= row_parts[0+:W] + row_parts[W+:W];
    other_row_1 <= row_parts[2*W+:W];
    column_1 <= column_parts[0+:W] + column_parts[W+:W];
    other_column_1 <= column_parts[2*W+:W] + W'(column_shift);
    base_1 <= base;
    row_limit_1 <= row_limit;
    column_limit_1 <= column_limit;
    lanes_1 <= lanes;

    row_2 <= row_1 + other_row_1;
    column_2 <= column_1 + other_column_1;
    base_2 <= base_1;
    row_limit_2 <= row_limit_1;
    column_limit_2 <= column_limit_1;
    lanes_2 <= lanes_1;

    read_address <= base_2 + row_2[LOCAL_W-1:0] + column_2[LOCAL_W-1:0];
    row_inside_3 <= unsigned'(row_2) < W'(row_limit_2);
    left_3 <= -column_2;
    right_3 <= W'(column_limit_2) - column_2;
    lanes_3 <= lanes_2;

    if (left_3 < 0) first_4 <= '0;
    else first_4 <= left_3 > W'(LANES) ? LANES_W'(LANES) : left_3[LANES_W-1:0];
    if (!row_inside_3 || right_3 < 0) beyond_4 <= '0;
    else beyond_4 <= unsigned'(right_3) > W'(lanes_3) ? lanes_3 : right_3[LANES_W-1:0];

    inside_5 <= ({LANES{1'b1}} << first_4) & ~({LANES{1'b1}} << beyond_4);
    inside_6 <= inside_5;
    inside_7 <= inside_6;

    if (steps[6]) begin
      for (int lane = 0; lane < LANES; lane++) begin
        vector[lane*DATA_W+:DATA_W] <= inside_7[lane] ? read_data[lane*DATA_W+:DATA_W] : pad_7;
      end
    end
    if (rst) begin
      steps  <= '0;
      vector <= '0;  // a sliding pass multiplies the vectors before its first by zero
    end
  end
endmodule

`default_nettype wire
