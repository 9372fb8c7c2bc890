// SPDX-License-Identifier: Apache-2.0
// Sends the network's results as AXI-Stream frames of BEATS beats, sign-extended to ELEMENT_W.
//
// A result can be ready before its input frame has ended, where the network reads no tap from the
// last rows. So its last beat waits for the framer's verdict, and `publish` comes with that beat
// only if the frame had the right length. Up to FRAMES verdicts wait here. Without `send`,
// results are only published. One cycle of latency.

`default_nettype none

module gg_stream_results #(
    parameter int BEATS = 10,  // beats in a result
    parameter int LANES = 1,  // values in a beat
    parameter int CODE_W = 8,  // bits in an output code
    parameter int ELEMENT_W = 8,  // bits in a value on the AXI-Stream ports
    parameter int FRAMES = 4,  // frames that can wait for their results
    localparam int BEAT_W    = gg_stream_pkg::index_bits(BEATS)
) (
    input  wire                        clk,
    input  wire                        rst,
    input  wire                        send,
    input  wire                        verdict_valid,
    input  wire                        verdict_bad,
    output logic                       verdict_ready,
    input  wire  [   LANES*CODE_W-1:0] s_data,
    input  wire                        s_valid,
    output logic                       s_ready,
    output logic [         BEAT_W-1:0] beat,
    output logic                       publish,
    output logic                       awaited,        // a frame's result has yet to leave
    output logic [LANES*ELEMENT_W-1:0] m_axis_tdata,
    output logic                       m_axis_tlast,
    output logic                       m_axis_tvalid,
    input  wire                        m_axis_tready
);
  logic [$clog2(FRAMES+1)-1:0] waiting;
  logic [LANES*CODE_W-1:0] codes;
  logic last, judged, bad, ready, takes, unused_first;

  assign s_ready = ready && (judged || !last);
  assign takes   = s_valid && s_ready;
  assign publish = takes && last && !bad;
  assign awaited = waiting != '0 || m_axis_tvalid;

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    assign m_axis_tdata[lane*ELEMENT_W+:ELEMENT_W] =
        ELEMENT_W'(signed'(codes[lane*CODE_W+:CODE_W]));
  end

  gg_fifo #(
      .WIDTH(1),
      .DEPTH(FRAMES)
  ) verdicts (
      .clk,
      .rst,
      .s_data (verdict_bad),
      .s_valid(verdict_valid),
      .s_ready(verdict_ready),
      .m_data (bad),
      .m_valid(judged),
      .m_ready(takes && last),
      .count  (waiting)
  );

  gg_stream_counter #(
      .COUNT(BEATS)
  ) beats (
      .clk,
      .rst,
      .step (takes),
      .value(beat),
      .first(unused_first),
      .last
  );

  gg_skid_buffer #(
      .WIDTH(LANES * CODE_W + 1)
  ) slice (
      .clk,
      .rst,
      .s_data ({last, s_data}),
      .s_valid(send && s_valid && (judged || !last)),
      .s_ready(ready),
      .m_data ({m_axis_tlast, codes}),
      .m_valid(m_axis_tvalid),
      .m_ready(m_axis_tready)
  );
endmodule

`default_nettype wire
