// SPDX-License-Identifier: Apache-2.0
// For an indexed load: reads the 32-bit index from the activation memory, limits it to the table's
// last row, and multiplies it by the stride, one bit in each cycle.
//
// The inputs hold from `wanted` until `taken`. `distance` is zero whenever nothing is wanted.

`default_nettype none

`include "gg_assert.svh"

module gg_array_index_reader
  import gg_array_isa_pkg::*;
#(
    parameter int MEMORY_LATENCY = 4  // from a read of the activation memory to its data
) (
    input wire clk,
    input wire rst,

    input  wire                            wanted,
    input  wire  [TRANSFER_ROWS_WIDTH-1:0] rows,
    input  wire  [                   31:0] stride,
    output logic [                   31:0] distance,
    output logic                           ready,     // from the cycle after `distance` is right
    input  wire                            taken,

    output logic        read,
    input  wire         granted,
    input  wire  [31:0] read_data
);
  logic [MEMORY_LATENCY-1:0] recent_reads;
  logic [TRANSFER_ROWS_WIDTH-1:0] index;
  logic [31:0] weight;  // of the index's lowest bit
  logic started, multiplying;

  always_ff @(posedge clk) begin
    started <= wanted && !taken;
    if (granted) read <= 1'b0;
    if (wanted && !started) read <= 1'b1;
    recent_reads <= {recent_reads[MEMORY_LATENCY-2:0], read && granted};
    if (recent_reads[MEMORY_LATENCY-1]) begin
      index <= read_data < 32'(rows) ? read_data[TRANSFER_ROWS_WIDTH-1:0] : rows - 1'b1;
      weight <= stride;
      multiplying <= 1'b1;
    end
    if (multiplying) begin
      if (index[0]) distance <= distance + weight;
      index <= index >> 1;
      weight <= weight << 1;
      multiplying <= index != '0;
      ready <= index == '0;
    end
    if (taken || rst) {distance, ready} <= '0;
    if (rst) {started, read, recent_reads, multiplying} <= '0;
  end

  `GG_ASSUME_STABLE(inputs_hold, wanted, taken, {rows, stride})
endmodule

`default_nettype wire
