// SPDX-License-Identifier: Apache-2.0
// True dual-port RAM on one clock: a port that only reads, and a shared port that also writes.
//
// A port's data is the addressed word one cycle after its enable, and holds until the next enable.
// The shared port's one enable covers its read and its write, so that synthesis maps both to one
// RAM port and needs no second copy of the memory. The contents start undefined.
//
// With READ_FIRST, either port returns the old word in the cycle of a write. An ECP5's block RAM
// cannot promise that to the other port, so synthesis would build the memory twice. Without it,
// each lane is a RAM of its own, and only the lanes that are being written read as undefined.

`default_nettype none

`include "gg_assert.svh"

module gg_shared_port_ram #(
    parameter int WIDTH = 8,  // bits in a word
    parameter int DEPTH = 4096,  // words, at least 2
    parameter int LANE_W = WIDTH,  // bits that one write enable covers
    parameter bit READ_FIRST = 1'b1,  // a read of the word being written returns the old word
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
  if (READ_FIRST) begin : g_read_first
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
  end else begin : g_lanes
    for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
      (* no_rw_check *) logic [LANE_W-1:0] words[DEPTH];
      logic [LANE_W-1:0] word, shared_word;
      logic undefined;

      // Simulation inverts an undefined read, so that a test fails if a design uses one.
`ifdef SYNTHESIS
      assign undefined = 1'b0;
`else
      assign undefined = shared_enable && shared_write[lane] && shared_address == read_address;
`endif
      assign read_data[lane*LANE_W+:LANE_W] = word;
      assign shared_read_data[lane*LANE_W+:LANE_W] = shared_word;

      always_ff @(posedge clk) begin
        if (read_enable) word <= undefined ? ~words[read_address] : words[read_address];
        if (shared_enable) begin
          if (shared_write[lane]) words[shared_address] <= shared_write_data[lane*LANE_W+:LANE_W];
          else shared_word <= words[shared_address];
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
