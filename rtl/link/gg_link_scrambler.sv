// SPDX-License-Identifier: Apache-2.0
// The self-synchronizing scrambler x^58 + x^39 + 1, or its inverse, 64 bits at a time.
//
// Bit 63 is the first. `result` follows `word` by one cycle of `enable`. The history resets to all
// ones; a descrambler is right from its second word whatever its history.

`default_nettype none

module gg_link_scrambler #(
    parameter bit DESCRAMBLE = 1'b0  // build the descrambler and not the scrambler
) (
    input  wire         clk,
    input  wire         rst,
    input  wire         enable,
    input  wire  [63:0] word,
    output logic [63:0] result
);
  logic [57:0] history;  // the latest bits on the line
  logic [63:0] line;

  // For each bit of a word on the line, the sum of those 39 and 58 places before it.
  function automatic logic [63:0] taps(input logic [57:0] earlier, input logic [63:39] leading);
    return {earlier[38:0], leading} ^ {earlier, leading[63:58]};
  endfunction

  if (DESCRAMBLE) begin : g_descramble
    assign line = word;
  end else begin : g_scramble
    // The first 25 line bits depend on the history alone, and the rest on those.
    assign line = word ^ taps(history, word[63:39] ^ history[38:14] ^ history[57:33]);
  end

  always_ff @(posedge clk) begin
    if (enable) begin
      history <= line[57:0];
      result  <= DESCRAMBLE ? word ^ taps(history, word[63:39]) : line;
    end
    if (rst) begin
      history <= '1;
      result  <= '0;
    end
  end
endmodule

`default_nettype wire
