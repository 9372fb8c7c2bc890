// SPDX-License-Identifier: Apache-2.0
// Simple dual-port RAM: one write port with an enable for each lane, and one read port.
//
// `read_data` is the addressed word one cycle after `read_enable`, and holds until the next read.
// With no IMAGE the contents start undefined.
//
// Synthesis infers block RAM (with byte enables if LANE_W is 8), or LUT RAM when it is shallow.
// For a large RAM whose depth is no power of two, use `gg_banked_ram`.

`default_nettype none

`include "gg_assert.svh"

module gg_ram #(
    parameter int WIDTH = 32,  // bits in a word
    parameter int DEPTH = 1024,  // words
    parameter int LANE_W = WIDTH,  // bits that one write enable covers
    // A read of the word being written returns the old word. With 0 it is undefined, which saves
    // the bypass logic that an ECP5's block RAM would need.
    parameter bit READ_FIRST = 1'b1,
    parameter IMAGE = "",  // a hexadecimal file with the initial contents, or "" for none
    // verilator lint_off UNUSEDPARAM
    parameter STYLE = "auto",  // "block" asks synthesis for block RAM, however small the RAM is
    // verilator lint_on UNUSEDPARAM
    localparam int LANES = WIDTH / LANE_W,
    localparam int ADDRESS_W = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
    input  wire                  clk,
    input  wire  [    LANES-1:0] write_enable,
    input  wire  [ADDRESS_W-1:0] write_address,
    input  wire  [    WIDTH-1:0] write_data,
    input  wire                  read_enable,
    input  wire  [ADDRESS_W-1:0] read_address,
    output logic [    WIDTH-1:0] read_data
);
  if (DEPTH < 1 || LANES * LANE_W != WIDTH) begin : g_illegal
    $error("gg_ram: DEPTH must be at least 1, and LANE_W must divide WIDTH");
  end

  (* ram_style = STYLE, no_rw_check = !READ_FIRST *) logic [WIDTH-1:0] words[0:DEPTH-1];
  logic undefined;

  // Simulation inverts an undefined read, so that a test fails if a design uses one.
`ifdef SYNTHESIS
  assign undefined = 1'b0;
`else
  assign undefined = !READ_FIRST && write_enable != '0 && write_address == read_address;
`endif

  if (IMAGE != "") begin : g_image
    initial $readmemh(IMAGE, words);
  end

  // `always_ff` would forbid the image's writes.
  always @(posedge clk) begin
    if (read_enable) read_data <= undefined ? ~words[read_address] : words[read_address];
    for (int lane = 0; lane < LANES; lane++) begin
      if (write_enable[lane]) begin
        words[write_address][lane*LANE_W+:LANE_W] <= write_data[lane*LANE_W+:LANE_W];
      end
    end
  end

  if (DEPTH != 2 ** ADDRESS_W) begin : g_unused_addresses
    `GG_ASSUME_NO_RESET(write_in_range, write_enable == '0 || int'(write_address) < DEPTH)
  end
endmodule

`default_nettype wire
