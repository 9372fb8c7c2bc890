// SPDX-License-Identifier: Apache-2.0
// True dual-port RAM on one clock: a port that only reads, and a shared port that also writes.
//
// A port's data is the addressed word one cycle after its enable, and holds until the next enable.
// Both ports are read-first: in the cycle of a write, either one returns the old word. The shared
// port's one enable covers its read and its write, so that synthesis maps both to one RAM port and
// needs no second copy of the memory. The contents start undefined.

`default_nettype none

`include "gg_assert.svh"

module gg_shared_port_ram #(
    parameter int WIDTH = 8,  // bits in a word
    parameter int DEPTH = 4096,  // words, at least 2
    parameter int LANE_W = WIDTH,  // bits that one write enable covers
    localparam int LANES = WIDTH / LANE_W,
    localparam int ADDRESS_W = $clog2(DEPTH)
) (
    input wire clk,

    input  wire                  read_enable,
    input  wire  [ADDRESS_W-1:0] read_address,
    output logic [    WIDTH-1:0] read_data,

    input  wire                  shared_enable,
    input  wire  [    LANES-1:0] shared_write,
    input  wire  [ADDRESS_W-1:0] shared_address,
    input  wire  [    WIDTH-1:0] shared_write_data,
    output logic [    WIDTH-1:0] shared_read_data
);
  logic [WIDTH-1:0] words[DEPTH];

  always_ff @(posedge clk) if (read_enable) read_data <= words[read_address];

  always_ff @(posedge clk) begin
    if (shared_enable) begin
      shared_read_data <= words[shared_address];
      for (int lane = 0; lane < LANES; lane++) begin
        if (shared_write[lane]) begin
          words[shared_address][lane*LANE_W+:LANE_W] <= shared_write_data[lane*LANE_W+:LANE_W];
        end
      end
    end
  end

  if (DEPTH != 2 ** ADDRESS_W) begin : g_unused_addresses
    `GG_ASSUME_NO_RESET(write_in_range,
                        !(shared_enable && |shared_write) || int'(shared_address) < DEPTH)
  end
endmodule

`default_nettype wire
