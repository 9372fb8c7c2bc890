// SPDX-License-Identifier: Apache-2.0
// The receiving half of a lane: gearbox, block lock and descrambler on the recovered clock, and the
// elastic FIFO that brings the blocks to `clk`.
//
// Clock compensation blocks are dropped before the FIFO. It is read in every cycle and written in
// 32 of 33, so it cannot fill unless `rx_clk` is 3% faster than `clk`. Blocks flow while `locked`.

`default_nettype none

`include "gg_assert.svh"

module gg_link_lane_rx (
    input wire        rx_clk,
    input wire [63:0] rx_data,

    input  wire         clk,
    input  wire         rst,
    output logic        locked,
    output logic [65:0] block,
    output logic        valid
);
  logic [65:0] cut;
  logic [63:0] descrambled;
  logic [ 1:0] header;
  logic rx_rst, elastic_rst, cut_valid, slip, rx_locked, rx_valid, lock_seen, has_room;

  assign locked = lock_seen && !elastic_rst;

  gg_reset_bridge bridge (
      .clk,
      .rst,
      .near_rst(elastic_rst),
      .far_clk (rx_clk),
      .far_rst (rx_rst)
  );

  gg_link_rx_gearbox gearbox (
      .clk  (rx_clk),
      .rst  (rx_rst),
      .word (rx_data),
      .slip,
      .block(cut),
      .valid(cut_valid)
  );

  gg_link_block_lock lock (
      .clk(rx_clk),
      .rst(rx_rst),
      .header(cut[65:64]),
      .valid(cut_valid),
      .slip,
      .locked(rx_locked)
  );

  gg_link_scrambler #(
      .DESCRAMBLE(1'b1)
  ) descrambler (
      .clk(rx_clk),
      .rst(rx_rst),
      .enable(cut_valid),
      .word(cut[63:0]),
      .result(descrambled)
  );

  always_ff @(posedge rx_clk) begin
    header   <= cut[65:64];
    rx_valid <= cut_valid && rx_locked;
  end

  gg_async_fifo #(
      .WIDTH(66),
      .DEPTH(16)
  ) elastic (
      .s_clk  (rx_clk),
      .s_rst  (rx_rst),
      .s_data ({header, descrambled}),
      .s_valid(rx_valid && {header, descrambled} != gg_link_pkg::CLOCK_COMPENSATION),
      .s_ready(has_room),
      .m_clk  (clk),
      .m_rst  (elastic_rst),
      .m_data (block),
      .m_valid(valid),
      .m_ready(1'b1)
  );

  gg_synchronizer lock_crossing (
      .clk,
      .source(rx_locked),
      .synchronized(lock_seen)
  );

  `GG_ASSERT(elastic_fifo_does_not_overflow, !rx_valid || has_room, rx_clk, rx_rst)
endmodule

`default_nettype wire
