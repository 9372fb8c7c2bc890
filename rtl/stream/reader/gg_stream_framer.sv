// SPDX-License-Identifier: Apache-2.0
// Makes every frame exactly BEATS beats long, and clamps its values to `limits`.
//
// A frame whose `s_last` comes early is filled up, and the excess of one that is too long is
// dropped up to its `s_last`, so the next frame starts in the right place. With the last beat of
// each frame `ends` pulses, and `too_short` or `too_long` with it. No beat moves without `room`.
//
// One beat a cycle, with one cycle of latency. `s_ready` depends on `m_ready`.

`default_nettype none

`include "gg_assert.svh"

module gg_stream_framer #(
    parameter int BEATS = 4,  // beats in a frame
    parameter int LANES = 1,  // values in a beat
    parameter int ELEMENT_W = 16,  // bits in an input value
    parameter int DATA_W = 10  // bits in an output value
) (
    input  wire                        clk,
    input  wire                        rst,
    input  wire  [       2*DATA_W-1:0] limits,     // {highest, lowest}
    input  wire  [LANES*ELEMENT_W-1:0] s_data,
    input  wire                        s_last,
    input  wire                        s_valid,
    output logic                       s_ready,
    output logic [   LANES*DATA_W-1:0] m_data,
    output logic                       m_valid,
    input  wire                        m_ready,
    input  wire                        room,
    output logic                       between,    // no frame is under way
    output logic                       ends,
    output logic                       too_short,
    output logic                       too_long
);
  if (DATA_W > ELEMENT_W) begin : g_illegal
    $error("gg_stream_framer: DATA_W must not exceed ELEMENT_W");
  end

  logic [gg_stream_pkg::index_bits(BEATS)-1:0] unused_beat;
  logic signed [DATA_W-1:0] lowest, highest;
  logic filling, dropping, beat_valid, advances, sends, first_beat, last_beat;

  assign {highest, lowest} = limits;
  assign beat_valid = room && (filling || (s_valid && !dropping));
  assign sends = beat_valid && advances;
  assign s_ready = dropping || (room && advances && !filling);
  assign between = first_beat && !dropping;
  assign ends = sends && last_beat;
  assign too_short = ends && filling;
  assign too_long = ends && !filling && !s_last;

  always_ff @(posedge clk) begin
    if (sends) filling <= !last_beat && (filling || s_last);
    dropping <= dropping ? !(s_valid && s_last) : too_long;
    if (rst) {filling, dropping} <= '0;
  end

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    logic signed [ELEMENT_W-1:0] value;
    logic signed [ELEMENT_W:0] above, below;  // their signs take less logic than comparisons

    assign value = s_data[lane*ELEMENT_W+:ELEMENT_W];
    assign above = (ELEMENT_W + 1)'(value) - (ELEMENT_W + 1)'(lowest);
    assign below = (ELEMENT_W + 1)'(highest) - (ELEMENT_W + 1)'(value);

    always_ff @(posedge clk) begin
      if (sends) begin
        if (filling || above[ELEMENT_W]) m_data[lane*DATA_W+:DATA_W] <= lowest;
        else if (below[ELEMENT_W]) m_data[lane*DATA_W+:DATA_W] <= highest;
        else m_data[lane*DATA_W+:DATA_W] <= value[DATA_W-1:0];
      end
    end
  end

  gg_stream_valid_pipe handshake (
      .clk,
      .rst,
      .s_valid(beat_valid),
      .s_ready(advances),
      .m_valid,
      .m_ready
  );

  gg_stream_counter #(
      .COUNT(BEATS)
  ) beats (
      .clk,
      .rst,
      .step (sends),
      .value(unused_beat),
      .first(first_beat),
      .last (last_beat)
  );

  `GG_ASSERT(fills_or_drops, !(filling && dropping))
endmodule

`default_nettype wire
