// SPDX-License-Identifier: Apache-2.0
// Replaces each code by its entry in a table, which makes any activation function.
//
// The table has a row for each code, read as unsigned. With BY_CHANNEL it has those rows for each
// of the GROUPS x LANES channels in turn. Every lane keeps a copy, and one load writes them all.
//
// One beat a cycle, with one cycle of latency, or two if REGISTERED. `s_ready` depends on
// `m_ready`.

`default_nettype none

module gg_stream_lookup #(
    parameter int CODE_W = 8,  // bits in a code
    parameter int PIXELS = 1,  // pixels in a beat
    parameter int LANES = 1,  // channels in a beat, for each pixel
    parameter int GROUPS = 2,  // beats that hold all the channels of a pixel
    parameter bit BY_CHANNEL = 1,  // each channel has its own table
    parameter bit REGISTERED = 0,  // the table has a register on its output and on the load bus
    parameter int TABLE = 0,  // the table's number on the load bus
    parameter IMAGE = "",  // a hexadecimal file with the table's initial rows, or "" for none
    // Bits in the load bus: its header and the design's widest row.
    parameter int LOAD_W = gg_stream_pkg::LOAD_HEADER_W + CODE_W
) (
    input  wire                            clk,
    input  wire                            rst,
    input  wire  [             LOAD_W-1:0] load,
    input  wire  [PIXELS*LANES*CODE_W-1:0] s_data,
    input  wire                            s_valid,
    output logic                           s_ready,
    output logic [PIXELS*LANES*CODE_W-1:0] m_data,
    output logic                           m_valid,
    input  wire                            m_ready
);
  localparam int ROWS = (BY_CHANNEL ? GROUPS * LANES : 1) << CODE_W;
  localparam int ROW_W = gg_stream_pkg::index_bits(ROWS);

  logic [gg_stream_pkg::index_bits(GROUPS)-1:0] group;
  logic takes, unused_first_group, unused_last_group;

  assign takes = s_valid && s_ready;

  gg_stream_valid_pipe #(.STAGES(1 + int'(REGISTERED))) handshake (
      .clk,
      .rst,
      .s_valid,
      .s_ready,
      .m_valid,
      .m_ready
  );

  gg_stream_counter #(
      .COUNT(GROUPS)
  ) groups (
      .clk,
      .rst,
      .step (takes),
      .value(group),
      .first(unused_first_group),
      .last (unused_last_group)
  );

  for (genvar index = 0; index < PIXELS * LANES; index++) begin : g_lane
    logic [ROW_W-1:0] channel, row;

    assign channel = BY_CHANNEL ? ROW_W'(int'(group) * LANES + index % LANES) : '0;
    assign row = channel << CODE_W | ROW_W'(s_data[index*CODE_W+:CODE_W]);

    gg_stream_table #(
        .WIDTH (CODE_W),
        .ROWS  (ROWS),
        .TABLE (TABLE),
        .IMAGE (IMAGE),
        .LOAD_W(LOAD_W),
        .REGISTERED(REGISTERED)
    ) entries (
        .clk,
        .load,
        .enable(REGISTERED ? s_ready : takes),
        .row,
        .data  (m_data[index*CODE_W+:CODE_W])
    );
  end
endmodule

`default_nettype wire
