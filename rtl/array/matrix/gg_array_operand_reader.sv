// SPDX-License-Identifier: Apache-2.0
// Reads one pixel lane's vector for each step, and puts the pad code in the lanes that fall outside
// the image or past the run's end. `vector` follows `step` by MEMORY_LATENCY + 4 cycles, and holds.
//
// The vector starts at `base + row + column`, where each coordinate is the sum of its three parts.
// With `direct` it starts at `base`, and has no limits but `lanes`. With `wide`, pairs of lanes are
// 16-bit codes, and each low byte is made signed by taking 128 off. With `stacked`, only the first
// third of ROWS lanes are new, and the lanes of earlier steps move up to make room.

`default_nettype none

module gg_array_operand_reader
  import gg_array_pkg::*;
#(
    parameter int ROWS = 16,  // rows of multipliers: the inputs of one step
    parameter int MEMORY_LATENCY = 4,  // from a read of the activation memory to its data
    parameter int LANES = 16,  // elements in a vector
    parameter int DATA_W = 8  // bits in an activation or a weight: 8 or 16
) (
    input wire clk,
    input wire rst,

    input wire                      step,
    input wire                      direct,
    input wire                      wide,
    input wire                      stacked,
    input wire [       LOCAL_W-1:0] base,
    input wire [3*COORDINATE_W-1:0] row_parts,
    input wire [3*COORDINATE_W-1:0] column_parts,
    input wire [       LOCAL_W-1:0] column_shift,  // a fourth part
    input wire [         LOCAL_W:0] row_limit,
    input wire [         LOCAL_W:0] column_limit,
    input wire [       LANES_W-1:0] lanes,
    input wire [              15:0] pad,

    output logic                    read_enable,
    output logic [     LOCAL_W-1:0] read_address,
    input  wire  [LANES*DATA_W-1:0] read_data,
    output logic [LANES*DATA_W-1:0] vector,
    output logic [    2*DATA_W-1:0] pads           // as an even lane and an odd one of `vector` hold them
);
  localparam int W = COORDINATE_W;
  localparam int THIRD = ROWS / STACK;
  localparam int TO_DATA = MEMORY_LATENCY + 3;  // the `data_` signals come with `read_data`

  logic [W-1:0] row_1, other_row_1, column_1, other_column_1;
  logic signed [W-1:0] row_2, column_2, left_3, right_3;
  logic [LOCAL_W-1:0] base_1, base_2;
  logic [LOCAL_W:0] row_limit_1, row_limit_2, column_limit_1, column_limit_2;
  logic [LANES_W-1:0] lanes_1, lanes_2, lanes_3, first_4, beyond_4;
  logic [LANES-1:0] data_inside;
  logic [2*DATA_W-1:0] data_pads, data_flips;
  logic [TO_DATA-1:0] steps;
  logic direct_1, row_inside_3, data_wide, data_stacked;

  assign read_enable = steps[2];
  assign data_flips = (2 * DATA_W)'(data_wide) << 7;

  gg_delay_line #(2 + 2 * DATA_W, TO_DATA) to_data (
      .clk,
      .enable(1'b1),
      .data({wide, stacked, wide ? DATA_W'(pad[15:8]) : pad[DATA_W-1:0], pad[DATA_W-1:0]}),
      .delayed({data_wide, data_stacked, data_pads})
  );

  gg_delay_line #(LANES, TO_DATA - 4) inside_to_data (
      .clk,
      .enable(1'b1),
      .data(({LANES{1'b1}} << first_4) & ~({LANES{1'b1}} << beyond_4)),
      .delayed(data_inside)
  );

  always_ff @(posedge clk) begin
    steps <= {steps[TO_DATA-2:0], step};

    row_1 <= row_parts[0+:W] + row_parts[W+:W];
    other_row_1 <= row_parts[2*W+:W];
    column_1 <= column_parts[0+:W] + column_parts[W+:W];
    other_column_1 <= column_parts[2*W+:W] + W'(column_shift);
    base_1 <= base;
    row_limit_1 <= row_limit;
    column_limit_1 <= column_limit;
    lanes_1 <= lanes;
    direct_1 <= direct;

    row_2 <= row_1 + other_row_1;
    column_2 <= column_1 + other_column_1;
    base_2 <= base_1;
    row_limit_2 <= row_limit_1;
    column_limit_2 <= column_limit_1;
    lanes_2 <= lanes_1;
    if (direct_1) begin
      {row_2, column_2} <= '0;
      {row_limit_2, column_limit_2} <= '1;
    end

    read_address <= base_2 + row_2[LOCAL_W-1:0] + column_2[LOCAL_W-1:0];
    row_inside_3 <= unsigned'(row_2) < W'(row_limit_2);
    left_3 <= -column_2;
    right_3 <= W'(column_limit_2) - column_2;
    lanes_3 <= lanes_2;

    if (left_3 < 0) first_4 <= '0;
    else first_4 <= left_3 > W'(LANES) ? LANES_W'(LANES) : left_3[LANES_W-1:0];
    if (!row_inside_3 || right_3 < 0) beyond_4 <= '0;
    else beyond_4 <= unsigned'(right_3) > W'(lanes_3) ? lanes_3 : right_3[LANES_W-1:0];

    if (steps[TO_DATA-1]) begin
      for (int lane = 0; lane < LANES; lane++) begin
        vector[lane*DATA_W+:DATA_W] <= data_flips[lane%2*DATA_W+:DATA_W]
            ^ (data_inside[lane] ? read_data[lane*DATA_W+:DATA_W]
                                 : data_pads[lane%2*DATA_W+:DATA_W]);
      end
      if (data_stacked) begin
        vector[THIRD*DATA_W+:(STACK-1)*THIRD*DATA_W] <= vector[0+:(STACK-1)*THIRD*DATA_W];
      end
      pads <= data_pads ^ data_flips;
    end
    if (rst) begin
      steps  <= '0;
      vector <= '0;  // a stacked pass may multiply the lanes of earlier steps by zero
    end
  end
endmodule

`default_nettype wire
