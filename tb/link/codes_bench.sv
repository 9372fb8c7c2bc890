// SPDX-License-Identifier: Apache-2.0
// The scrambler, the descrambler and the CRC on one input.

`default_nettype none

module codes_bench (
    input wire clk, rst, enable, first,
    input wire [63:0] word,
    output logic [63:0] scrambled, descrambled,
    output logic [31:0] crc
);
  gg_link_scrambler scrambler (.*, .result(scrambled));
  gg_link_scrambler #(.DESCRAMBLE(1'b1)) descrambler (.*, .result(descrambled));
  gg_link_crc checksum (.*);
endmodule

`default_nettype wire
