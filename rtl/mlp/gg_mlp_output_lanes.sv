// SPDX-License-Identifier: Apache-2.0
// Follows the output layer's vectors, and says which lanes of the present one hold an output.
//
// The vectors of a pair's two samples come in turn, so each sample has its own count. `live` and
// `last` are for the vector of sample `second`, in the same cycle. `start` begins a command.

`default_nettype none

module gg_mlp_output_lanes (
    input  wire         clk,
    input  wire         start,
    input  wire  [11:0] outputs,
    input  wire         valid,
    input  wire         second,
    output logic [ 7:0] live,
    output logic        last
);
  logic [11:0] first_left, second_left, left;

  assign left = second ? second_left : first_left;
  assign last = left <= 12'd8;

  for (genvar lane = 0; lane < 8; lane++) begin : g_lane
    assign live[lane] = 12'(lane) < left;
  end

  always_ff @(posedge clk) begin
    if (valid && !second) first_left <= last ? outputs : left - 12'd8;
    if (valid && second) second_left <= last ? outputs : left - 12'd8;
    if (start) begin
      first_left  <= outputs;
      second_left <= outputs;
    end
  end
endmodule

`default_nettype wire
