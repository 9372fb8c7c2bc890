// SPDX-License-Identifier: Apache-2.0
// The first class that has the largest signed score, of scores that come one at a time.
//
// `winner` covers every score since that of class 0, from the cycle after each `valid`.

`default_nettype none

module gg_stream_argmax #(
    parameter int SCORE_W = 8,  // bits in a signed score
    parameter int CLASS_W = 4  // bits in a class's number
) (
    input  wire                       clk,
    input  wire                       valid,
    input  wire         [CLASS_W-1:0] index,
    input  wire  signed [SCORE_W-1:0] score,
    output logic        [CLASS_W-1:0] winner
);
  logic signed [SCORE_W-1:0] best;
  logic signed [SCORE_W:0] lead;  // its sign takes less logic than a comparison

  assign lead = (SCORE_W + 1)'(best) - (SCORE_W + 1)'(score);

  always_ff @(posedge clk) begin
    if (valid && (index == '0 || lead[SCORE_W])) begin
      winner <= index;
      best <= score;
    end
  end
endmodule

`default_nettype wire
