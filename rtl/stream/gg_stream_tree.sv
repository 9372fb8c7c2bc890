// SPDX-License-Identifier: Apache-2.0
// The sum or the MAXIMUM of COUNT signed values, clog2(COUNT) cycles with `enable` later.
//
// A sum grows a bit at each level, and wraps at RESULT_W bits.

`default_nettype none

module gg_stream_tree #(
    parameter int COUNT = 4,  // input values
    parameter int VALUE_W = 8,  // bits in a signed input value
    parameter int RESULT_W = 10,  // bits in a result
    parameter bit MAXIMUM = 0  // keep the maximum and not the sum
) (
    input  wire                      clk,
    input  wire                      enable,
    input  wire  [COUNT*VALUE_W-1:0] values,
    output logic [     RESULT_W-1:0] result
);
  localparam int LEVELS = $clog2(COUNT);

  if (RESULT_W < VALUE_W) begin : g_illegal
    $error("gg_stream_tree: RESULT_W must be at least VALUE_W");
  end

  logic unused;

  assign unused = clk || enable;

  for (genvar level = 0; level <= LEVELS; level++) begin : g_level
    localparam int NODE_W = MAXIMUM ? VALUE_W : gg_stream_pkg::smaller(VALUE_W + level, RESULT_W);

    for (genvar node = 0; node << level < COUNT; node++) begin : g_node
      logic signed [NODE_W-1:0] value;

      if (level == 0) begin : g_leaf
        assign value = values[node*VALUE_W+:VALUE_W];
      end else if ((2 * node + 1) << (level - 1) >= COUNT) begin : g_single
        always_ff @(posedge clk) begin
          if (enable) value <= NODE_W'(g_level[level-1].g_node[2*node].value);
        end
      end else begin : g_pair
        logic signed [NODE_W-1:0] left, right;

        assign left  = NODE_W'(g_level[level-1].g_node[2*node].value);
        assign right = NODE_W'(g_level[level-1].g_node[2*node+1].value);

        always_ff @(posedge clk) begin
          if (enable) value <= !MAXIMUM ? left + right : left > right ? left : right;
        end
      end
    end
  end

  assign result = RESULT_W'(g_level[LEVELS].g_node[0].value);
endmodule

`default_nettype wire
