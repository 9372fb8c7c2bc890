// SPDX-License-Identifier: Apache-2.0
// Ethernet's CRC-32, a bit in each cycle. `remainder` covers a byte 9 cycles after its `valid`.
//
// The checksum is the complement of `remainder`, lowest byte first. Feeding in the lowest byte of
// `remainder` shifts the next one into its place.

`default_nettype none

`include "gg_assert.svh"

module gg_serial_crc (
    input  wire         clk,
    input  wire         clear,
    input  wire         valid,
    input  wire  [ 7:0] data,
    output logic [31:0] remainder
);
  localparam logic [31:0] POLYNOMIAL = 32'hEDB88320;

  logic [7:0] bits, left;  // `left` has a 1 for each bit still to take

  always_ff @(posedge clk) begin
    bits <= valid ? data : bits >> 1;
    left <= valid ? '1 : left >> 1;
    if (left[0]) remainder <= remainder >> 1 ^ (remainder[0] != bits[0] ? POLYNOMIAL : '0);
    if (clear) begin
      remainder <= '1;
      left <= '0;
    end
  end

  `GG_ASSUME(bytes_are_apart, !valid || !left[0], clk, clear)
endmodule

`default_nettype wire
