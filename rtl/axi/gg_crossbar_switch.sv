// SPDX-License-Identifier: Apache-2.0
// Joins each source to the sink that it names. Sources that name the same sink take turns, and a
// turn lasts to the word marked `s_last`. There is no register on the way, so the latency is zero:
// `m_valid` depends on `s_valid`, and `s_ready` on `s_valid` and `m_ready`. Turns leave no gap.

`default_nettype none

`include "gg_assert.svh"

module gg_crossbar_switch #(
    parameter int SOURCES = 2,  // input streams
    parameter int SINKS = 2,  // output streams
    parameter int WIDTH = 8,  // bits in a word
    localparam int SOURCE_W = SOURCES > 1 ? $clog2(SOURCES) : 1,
    localparam int SINK_W   = SINKS > 1 ? $clog2(SINKS) : 1
) (
    input wire clk,
    input wire rst,

    input  wire  [ SOURCES*WIDTH-1:0] s_data,
    input  wire  [SOURCES*SINK_W-1:0] s_sink,
    input  wire  [       SOURCES-1:0] s_last,
    input  wire  [       SOURCES-1:0] s_valid,
    output logic [       SOURCES-1:0] s_ready,

    output logic [   SINKS*WIDTH-1:0] m_data,
    output logic [SINKS*SOURCE_W-1:0] m_source,
    output logic [         SINKS-1:0] m_valid,
    input  wire  [         SINKS-1:0] m_ready
);
  logic [WIDTH-1:0] words[SOURCES];

  for (genvar source = 0; source < SOURCES; source++) begin : g_source
    logic [SINKS-1:0] taken_by;

    assign words[source] = s_data[source*WIDTH+:WIDTH];
    for (genvar sink = 0; sink < SINKS; sink++) begin : g_sink
      assign taken_by[sink] = m_valid[sink] && m_ready[sink] &&
          m_source[sink*SOURCE_W+:SOURCE_W] == SOURCE_W'(source);
    end
    assign s_ready[source] = taken_by != '0;

    `GG_ASSUME(names_a_sink, !s_valid[source] || int'(s_sink[source*SINK_W+:SINK_W]) < SINKS)
  end

  for (genvar sink = 0; sink < SINKS; sink++) begin : g_sink
    logic [SOURCES-1:0] requests;
    logic [SOURCE_W-1:0] winner;
    logic granted;

    for (genvar source = 0; source < SOURCES; source++) begin : g_source
      assign requests[source] = s_valid[source] && s_sink[source*SINK_W+:SINK_W] == SINK_W'(sink);
    end

    gg_round_robin_arbiter #(
        .REQUESTERS(SOURCES)
    ) arbiter (
        .clk,
        .rst,
        .requests,
        .done(m_valid[sink] && m_ready[sink] && s_last[winner]),
        .granted,
        .winner
    );

    assign m_valid[sink] = granted && requests[winner];
    assign m_data[sink*WIDTH+:WIDTH] = words[winner];
    assign m_source[sink*SOURCE_W+:SOURCE_W] = winner;
  end
endmodule

`default_nettype wire
