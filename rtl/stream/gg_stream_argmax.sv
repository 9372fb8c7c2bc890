// The first class that has the largest signed score, of scores that come one at a time.
//
// `winner` covers every score since that of class 0, from the cycle after each `valid`.
module gg_stream_argmax #(
    parameter int SCORE_W = 8,
    parameter int CLASS_W = 4
) (
    input  logic                      clk,
    input  logic                      valid,
    input  logic        [CLASS_W-1:0] index,
    input  logic signed [SCORE_W-1:0] score,
    output logic        [CLASS_W-1:0] winner
);
  logic signed [SCORE_W-1:0] best;

  always_ff @(posedge clk) begin
    if (valid && (index == '0 || score > best)) {winner, best} <= {index, score};
  end
endmodule
