// SPDX-License-Identifier: Apache-2.0
// Lets an AR pass only when there is room here for all its data, so that a master which stalls R
// holds up nobody else on a shared slave. It adds a cycle to R. The rest of AR needs only wires.

`default_nettype none

`include "gg_assert.svh"

module gg_axi_read_buffer #(
    parameter int WIDTH = 64,  // bits in all that R carries
    parameter int MAX_BURST = 16,  // beats in the longest AXI burst
    parameter int DEPTH = 64  // beats that the buffer holds
) (
    input wire clk,
    input wire rst,

    input  wire  [7:0] arlen,
    input  wire        s_arvalid,
    output logic       s_arready,
    output logic       m_arvalid,
    input  wire        m_arready,

    input  wire  [WIDTH-1:0] m_r,
    input  wire              m_rvalid,
    output logic             m_rready,
    output logic [WIDTH-1:0] s_r,
    output logic             s_rvalid,
    input  wire              s_rready
);
  localparam int COUNT_W = $clog2(DEPTH + 1);

  if (DEPTH < MAX_BURST) begin : g_illegal
    $error("gg_axi_read_buffer: DEPTH must be at least MAX_BURST");
  end

  logic [COUNT_W-1:0] unpromised, count;
  logic has_room, unused_len;

  assign unused_len = ^arlen;
  assign has_room   = unpromised >= COUNT_W'(MAX_BURST);
  assign m_arvalid  = s_arvalid && has_room;
  assign s_arready  = m_arready && has_room;

  gg_fifo #(
      .WIDTH(WIDTH),
      .DEPTH(DEPTH)
  ) beats (
      .clk,
      .rst,
      .s_data (m_r),
      .s_valid(m_rvalid),
      .s_ready(m_rready),
      .m_data (s_r),
      .m_valid(s_rvalid),
      .m_ready(s_rready),
      .count  (count)
  );

  always_ff @(posedge clk) begin
    unpromised <= unpromised + COUNT_W'(s_rvalid && s_rready) +
        (m_arvalid && m_arready ? ~(COUNT_W'(arlen)) : '0);
    if (rst) unpromised <= COUNT_W'(DEPTH);
  end

  `GG_ASSUME(burst_is_not_too_long, !s_arvalid || int'(arlen) < MAX_BURST)
  `GG_ASSERT(has_room_for_each_beat, !m_rvalid || m_rready)
  `GG_ASSERT(promises_only_its_room, int'(unpromised) + int'(count) <= DEPTH)
endmodule

`default_nettype wire
