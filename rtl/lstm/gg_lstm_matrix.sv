// SPDX-License-Identifier: Apache-2.0
// The weight memory, and sixteen dot products: the four gates of a group's four units.
//
// A line is read at cycle 0 and meets `values` from cycle 1. If it ends its group, `sums` gives the
// first pair of units at cycle 5 and the second at cycle 6, so groups must end two cycles apart.

`default_nettype none

`include "gg_assert.svh"

module gg_lstm_matrix #(
    parameter int BANKS = 3,  // words of four values that are multiplied in each cycle
    parameter int WEIGHT_DEPTH = 1536,  // lines in the weight memory
    localparam int ROW_W = 64 * BANKS,
    localparam int LINE_W = 16 * ROW_W,
    localparam int ADDRESS_W = $clog2(WEIGHT_DEPTH),
    localparam int PAIR_W = 8 * gg_lstm_pkg::SUM_W
) (
    input wire clk,

    input wire                 write_enable,
    input wire [ADDRESS_W-1:0] write_address,
    input wire [   LINE_W-1:0] write_data,

    input  wire                  valid,
    input  wire  [ADDRESS_W-1:0] line,
    input  wire                  starts_group,
    input  wire                  ends_group,
    input  wire  [    ROW_W-1:0] values,
    output logic [   PAIR_W-1:0] sums
);
  import gg_lstm_pkg::*;

  logic [DOT_CYCLES+1:1] valid_at, starts_at;
  logic [DOT_CYCLES+2:1] ends_at;
  logic [LINE_W-1:0] read_line, weights;
  logic [ROW_W-1:0] operands;

  gg_banked_ram #(
      .WIDTH(LINE_W),
      .DEPTH(WEIGHT_DEPTH)
  ) weight_memory (
      .clk,
      .write_enable,
      .write_address,
      .write_data,
      .read_enable(valid),
      .read_address(line),
      .read_data(read_line)
  );

  always_ff @(posedge clk) begin
    valid_at  <= {valid_at[DOT_CYCLES:1], valid};
    starts_at <= {starts_at[DOT_CYCLES:1], starts_group};
    ends_at   <= {ends_at[DOT_CYCLES+1:1], valid && ends_group};
    if (valid_at[1]) begin
      weights  <= read_line;
      operands <= values;
    end
  end

  for (genvar row = 0; row < 16; row++) begin : g_row
    logic signed [SUM_W-1:0] sum;

    gg_lstm_dot #(
        .BANKS(BANKS)
    ) dot (
        .clk,
        .valid  (valid_at[DOT_CYCLES+1:2]),
        .restart(starts_at[DOT_CYCLES+1]),
        .weights(weights[ROW_W*row+:ROW_W]),
        .values (operands),
        .sum
    );
  end

  for (genvar row = 0; row < 8; row++) begin : g_pair
    logic [SUM_W-1:0] second;

    always_ff @(posedge clk) second <= g_row[8+row].sum;
    assign sums[SUM_W*row+:SUM_W] = ends_at[DOT_CYCLES+2] ? g_row[row].sum : second;
  end

  `GG_ASSUME_NO_RESET(groups_end_two_cycles_apart, !(valid && ends_group && ends_at[1]))
endmodule

`default_nettype wire
