// SPDX-License-Identifier: Apache-2.0
// A ROM in LUTs. `data` is the addressed word one cycle after `enable`, and holds until the next.

`default_nettype none

module gg_lut_rom #(
    parameter int WIDTH = 8,  // bits in a word
    parameter int DEPTH = 2,  // words, at least 2
    parameter logic [DEPTH*WIDTH-1:0] CONTENTS = '0,  // the words side by side, word 0 lowest
    localparam int ADDRESS_W = $clog2(DEPTH)
) (
    input  wire                  clk,
    input  wire                  enable,
    input  wire  [ADDRESS_W-1:0] address,
    output logic [    WIDTH-1:0] data
);
  (* rom_style = "logic" *) logic [WIDTH-1:0] words[DEPTH];

  initial for (int at = 0; at < DEPTH; at++) words[at] = CONTENTS[at*WIDTH+:WIDTH];

  always_ff @(posedge clk) if (enable) data <= words[address];
endmodule

`default_nettype wire
