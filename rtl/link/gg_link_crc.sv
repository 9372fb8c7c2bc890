// SPDX-License-Identifier: Apache-2.0
// Ethernet's CRC-32 over 64-bit words whose first octet is bits 63:56.
//
// One cycle after `enable`, `crc` covers every word since the last that came with `first`.

`default_nettype none

module gg_link_crc (
    input  wire         clk,
    input  wire         enable,
    input  wire         first,
    input  wire  [63:0] word,
    output logic [31:0] crc
);
  localparam logic [31:0] POLYNOMIAL = 32'hEDB88320;

  // The bits of a word that bit `index` of the remainder depends on.
  function automatic logic [63:0] dependencies(input logic [4:0] index);
    logic [31:0] remainder;
    logic [63:0] mask;
    remainder = POLYNOMIAL;
    mask = '0;
    // Back from the last bit taken, which is the top bit of the last octet.
    for (int age = 0; age < 64; age++) begin
      mask[age^7] = remainder[index];
      remainder   = (remainder >> 1) ^ (remainder[0] ? POLYNOMIAL : '0);
    end
    return mask;
  endfunction

  logic [63:0] masks[32];
  logic [63:0] dividend;
  logic [31:0] seed, state;

  for (genvar index = 0; index < 32; index++) begin : g_mask
    localparam logic [63:0] MASK = dependencies(5'(index));
    assign masks[index] = MASK;
  end

  assign seed = first ? '1 : state;
  assign dividend = word ^ {seed[7:0], seed[15:8], seed[23:16], seed[31:24], 32'd0};
  assign crc = ~state;

  always_ff @(posedge clk) begin
    if (enable) begin
      for (int index = 0; index < 32; index++) state[index] <= ^(dividend & masks[index]);
    end
  end
endmodule

`default_nettype wire
