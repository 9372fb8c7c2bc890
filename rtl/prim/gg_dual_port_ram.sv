// SPDX-License-Identifier: Apache-2.0
// True dual-port RAM of 32-bit words with byte strobes, on one clock.
//
// With `enable`, a port writes the bytes of its `strobes`, or reads if there are none. `read_data`
// follows by one cycle and holds until that port's next read. While one port writes a word, the
// other must leave it alone. The contents start undefined.

`default_nettype none

`include "gg_assert.svh"

module gg_dual_port_ram #(
    parameter int DEPTH = 2048,  // words, at least 2
    localparam int ADDRESS_W = $clog2(DEPTH)
) (
    input wire clk,

    input  wire                  a_enable,
    input  wire  [          3:0] a_strobes,
    input  wire  [ADDRESS_W-1:0] a_address,
    input  wire  [         31:0] a_write_data,
    output logic [         31:0] a_read_data,

    input  wire                  b_enable,
    input  wire  [          3:0] b_strobes,
    input  wire  [ADDRESS_W-1:0] b_address,
    input  wire  [         31:0] b_write_data,
    output logic [         31:0] b_read_data
);
  if (DEPTH < 2) begin : g_illegal
    $error("gg_dual_port_ram: DEPTH must be at least 2");
  end

  // The attribute tells Yosys that the ports never collide, which Vivado assumes anyway.
  (* no_rw_check *) logic [31:0] words[DEPTH];

  // Two processes write the words, which `always_ff` forbids.
  always @(posedge clk) begin
    if (a_enable) begin
      if (a_strobes == '0) a_read_data <= words[a_address];
      for (int at = 0; at < 4; at++) begin
        if (a_strobes[at]) words[a_address][8*at+:8] <= a_write_data[8*at+:8];
      end
    end
  end

  always @(posedge clk) begin
    if (b_enable) begin
      if (b_strobes == '0) b_read_data <= words[b_address];
      for (int at = 0; at < 4; at++) begin
        if (b_strobes[at]) words[b_address][8*at+:8] <= b_write_data[8*at+:8];
      end
    end
  end

  `GG_ASSUME_NO_RESET(no_collision,
                      !(a_enable && b_enable && a_address == b_address)
                      || (a_strobes | b_strobes) == '0)
endmodule

`default_nettype wire
