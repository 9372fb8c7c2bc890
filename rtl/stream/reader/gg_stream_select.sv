// SPDX-License-Identifier: Apache-2.0
// Passes the frames of one of SOURCES streams, which `chosen` marks.
//
// When another is `wanted`, it ends the frame under way, takes nothing until `idle`, and changes.
// A `wanted` past the last source passes nothing. Every output is a register or decoded from
// registers. One beat a cycle, with one cycle of latency.

`default_nettype none

`include "gg_assert.svh"

module gg_stream_select #(
    parameter int WIDTH = 8,  // bits in a beat
    parameter int SOURCES = 3,  // input streams
    localparam int SOURCE_W = $clog2(SOURCES + 1)
) (
    input  wire                      clk,
    input  wire                      rst,
    input  wire  [     SOURCE_W-1:0] wanted,
    input  wire                      idle,
    output logic [      SOURCES-1:0] chosen,
    output logic                     in_frame,
    input  wire  [SOURCES*WIDTH-1:0] s_data,
    input  wire  [      SOURCES-1:0] s_last,
    input  wire  [      SOURCES-1:0] s_valid,
    output logic [      SOURCES-1:0] s_ready,
    output logic [        WIDTH-1:0] m_data,
    output logic                     m_last,
    output logic                     m_valid,
    input  wire                      m_ready
);
  logic [WIDTH-1:0] data;
  logic last, valid, ready, open, continues;

  assign valid = open && (s_valid & chosen) != '0;
  assign last = (s_last & chosen) != '0;
  assign s_ready = ready && open ? chosen : '0;
  assign continues = valid && ready ? !last : in_frame;

  always_comb begin
    data = '0;
    for (int source = 0; source < SOURCES; source++) begin
      if (chosen[source]) data |= s_data[source*WIDTH+:WIDTH];
    end
  end

  always_ff @(posedge clk) begin
    in_frame <= continues;
    open <= continues || chosen == SOURCES'(1) << wanted;
    if (!open && idle) chosen <= SOURCES'(1) << wanted;
    if (rst) {in_frame, open, chosen} <= '0;
  end

  gg_skid_buffer #(
      .WIDTH(WIDTH + 1)
  ) slice (
      .clk,
      .rst,
      .s_data ({last, data}),
      .s_valid(valid),
      .s_ready(ready),
      .m_data ({m_last, m_data}),
      .m_valid,
      .m_ready
  );

  `GG_ASSERT(chooses_one_source, (chosen & (chosen - 1'b1)) == '0 && (open || !in_frame))
endmodule

`default_nettype wire
