// SPDX-License-Identifier: Apache-2.0
// Sends its PICTURES frames of BEATS beats once after reset, and once more after each `play`.
//
// One beat a cycle. A `play` that comes before the last beat has been read is ignored.

`default_nettype none

module gg_stream_rom #(
    parameter int WIDTH = 8,  // bits in a beat
    parameter int BEATS = 4,  // beats in a frame
    parameter int PICTURES = 2,  // frames in the ROM
    parameter bit REGISTERED = 0,  // the table has a register on its output and on the load bus
    parameter int TABLE = 0,  // the table's number on the load bus
    parameter IMAGE = "",  // a hexadecimal file with the table's initial rows, or "" for none
    // Bits in the load bus: its header and the design's widest row.
    parameter int LOAD_W = gg_stream_pkg::LOAD_HEADER_W + WIDTH
) (
    input  wire               clk,
    input  wire               rst,
    input  wire  [LOAD_W-1:0] load,
    input  wire               play,
    input  wire               enable,   // nothing is read without it
    output logic [ WIDTH-1:0] m_data,
    output logic              m_last,
    output logic              m_valid,
    input  wire               m_ready
);
  localparam int LATENCY = 1 + int'(REGISTERED);

  logic [gg_stream_pkg::index_bits(PICTURES*BEATS)-1:0] row;
  logic [gg_stream_pkg::index_bits(BEATS)-1:0] unused_beat;
  logic playing, advances, reads, last_row, last_beat, unused_first_row, unused_first_beat;

  assign reads = playing && enable && advances;

  always_ff @(posedge clk) begin
    playing <= playing ? !(reads && last_row) : play;
    if (rst) playing <= 1'b1;
  end

  gg_delay_line #(
      .WIDTH (1),
      .CYCLES(LATENCY)
  ) last_flag (
      .clk,
      .enable(advances),
      .data(last_beat),
      .delayed(m_last)
  );

  gg_stream_valid_pipe #(.STAGES(LATENCY)) handshake (
      .clk,
      .rst,
      .s_valid(playing && enable),
      .s_ready(advances),
      .m_valid,
      .m_ready
  );

  gg_stream_counter #(
      .COUNT(PICTURES * BEATS)
  ) rows (
      .clk,
      .rst,
      .step (reads),
      .value(row),
      .first(unused_first_row),
      .last (last_row)
  );

  gg_stream_counter #(
      .COUNT(BEATS)
  ) beats (
      .clk,
      .rst,
      .step (reads),
      .value(unused_beat),
      .first(unused_first_beat),
      .last (last_beat)
  );

  gg_stream_table #(
      .WIDTH (WIDTH),
      .ROWS  (PICTURES * BEATS),
      .TABLE (TABLE),
      .IMAGE (IMAGE),
      .LOAD_W(LOAD_W),
      .REGISTERED(REGISTERED)
  ) pictures (
      .clk,
      .load,
      .enable(REGISTERED ? advances : reads),
      .row,
      .data  (m_data)
  );
endmodule

`default_nettype wire
