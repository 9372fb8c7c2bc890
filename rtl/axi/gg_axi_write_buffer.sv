// SPDX-License-Identifier: Apache-2.0
// Lets an AW pass only when all its data is here, so that a master which is slow to send W holds
// up nobody else on a shared slave.

`default_nettype none

`include "gg_assert.svh"

module gg_axi_write_buffer #(
    parameter int AW_W = 32,  // bits in all that AW carries
    parameter int W_W = 64,  // bits in all that W carries but `wlast`
    parameter int MAX_BURST = 16  // beats in the longest AXI burst
) (
    input wire clk,
    input wire rst,

    input  wire  [AW_W-1:0] s_aw,
    input  wire             s_awvalid,
    output logic            s_awready,
    input  wire  [ W_W-1:0] s_w,
    input  wire             s_wlast,
    input  wire             s_wvalid,
    output logic            s_wready,

    output logic [AW_W-1:0] m_aw,
    output logic            m_awvalid,
    input  wire             m_awready,
    output logic [ W_W-1:0] m_w,
    output logic            m_wlast,
    output logic            m_wvalid,
    input  wire             m_wready
);
  localparam int DEPTH = 2 * MAX_BURST;  // one burst fills while the last drains
  localparam int COUNT_W = $clog2(DEPTH + 1);

  logic [COUNT_W-1:0] whole_bursts, unused_count;  // those whose AW has not left
  logic waiting, has_room;

  // A slave may take W before AW, so the data can run ahead until the count is full.
  assign s_wready  = has_room && whole_bursts != '1;
  assign m_awvalid = waiting && whole_bursts != '0;

  gg_skid_buffer #(
      .WIDTH(AW_W)
  ) addresses (
      .clk,
      .rst,
      .s_data (s_aw),
      .s_valid(s_awvalid),
      .s_ready(s_awready),
      .m_data (m_aw),
      .m_valid(waiting),
      .m_ready(m_awvalid && m_awready)
  );

  gg_fifo #(
      .WIDTH(1 + W_W),
      .DEPTH(DEPTH)
  ) beats (
      .clk,
      .rst,
      .s_data ({s_wlast, s_w}),
      .s_valid(s_wvalid && s_wready),
      .s_ready(has_room),
      .m_data ({m_wlast, m_w}),
      .m_valid(m_wvalid),
      .m_ready(m_wready),
      .count  (unused_count)
  );

  always_ff @(posedge clk) begin
    whole_bursts <= whole_bursts + COUNT_W'(s_wvalid && s_wready && s_wlast) -
        COUNT_W'(m_awvalid && m_awready);
    if (rst) whole_bursts <= '0;
  end

  `GG_ASSERT_STABLE(aw_is_stable, m_awvalid, m_awready, m_aw)
endmodule

`default_nettype wire
