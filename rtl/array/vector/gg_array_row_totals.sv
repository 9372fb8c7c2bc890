// SPDX-License-Identifier: Apache-2.0
// The sum or the maximum of the lanes' terms over each row, by a tree and one accumulator.
//
// It takes a vector in every cycle. `total_valid` follows a row's last one by log2(COLS) + 2
// cycles. A total starts from `initial_total`, or with `continues` from the total before it. A
// maximum is of the low 16 bits, as unsigned numbers. The controls hold until the last total.

`default_nettype none

`include "gg_assert.svh"

module gg_array_row_totals
  import gg_array_pkg::*;
  import gg_array_vector_pkg::*;
#(
    parameter int COLS = 16  // lanes, a power of two
) (
    input wire clk,
    input wire rst,

    input wire                   maximum,
    input wire                   continues,
    input wire [ROW_TOTAL_W-1:0] initial_total,
    input wire [    LANES_W-1:0] last_lanes,     // that count in a row's last vector

    input wire               valid,
    input wire               ends_row,
    input wire [COLS*32-1:0] terms,

    output logic [ROW_TOTAL_W-1:0] total,
    output logic                   total_valid
);
  localparam int LEVELS = $clog2(COLS);

  logic [LEVELS:0] valids, row_ends;  // for each level of the tree, from its leaves
  logic [COLS-1:0] in_last_vector;
  logic fresh;

  for (genvar level = 0; level <= LEVELS; level++) begin : g_level
    localparam int WIDTH = 32 + level;
    localparam int NODES = COLS >> level;

    logic [NODES*WIDTH-1:0] nodes;

    if (level == 0) begin : g_leaves
      always_ff @(posedge clk) begin
        if (valid) begin
          for (int lane = 0; lane < COLS; lane++) begin
            nodes[lane*32+:32] <= ends_row && !in_last_vector[lane] ? '0 : terms[lane*32+:32];
          end
        end
      end
    end else begin : g_joins
      for (genvar node = 0; node < NODES; node++) begin : g_node
        logic signed [WIDTH-2:0] left, right;

        assign {right, left} = g_level[level-1].nodes[2*node*(WIDTH-1)+:2*(WIDTH-1)];

        always_ff @(posedge clk) begin
          if (valids[level-1]) begin
            nodes[node*WIDTH+:WIDTH] <= WIDTH'(left) + WIDTH'(right);
            if (maximum) begin
              nodes[node*WIDTH+:16] <= left[15:0] > right[15:0] ? left[15:0] : right[15:0];
            end
          end
        end
      end
    end
  end

  logic signed [31+LEVELS:0] root;
  logic [ROW_TOTAL_W-1:0] earlier;

  assign root = g_level[LEVELS].nodes;
  assign earlier = fresh && !continues ? initial_total : total;

  always_ff @(posedge clk) begin
    in_last_vector <= ~({COLS{1'b1}} << last_lanes);
    valids <= {valids[LEVELS-1:0], valid};
    row_ends <= {row_ends[LEVELS-1:0], valid && ends_row};
    total_valid <= row_ends[LEVELS];
    if (valids[LEVELS]) begin
      fresh <= row_ends[LEVELS];
      if (!maximum) total <= earlier + ROW_TOTAL_W'(root);
      else total <= ROW_TOTAL_W'(root[15:0] > earlier[15:0] ? root[15:0] : earlier[15:0]);
    end
    if (rst) begin
      {valids, row_ends, total_valid} <= '0;
      fresh <= 1'b1;
    end
  end

  `GG_ASSUME_STABLE(controls_hold, 1'b1, 1'b0, {maximum, continues}, clk, rst || valids == '0)
endmodule

`default_nettype wire
