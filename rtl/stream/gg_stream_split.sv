// SPDX-License-Identifier: Apache-2.0
// Cuts each of a beat's PIXELS fields into PIECES pieces, and sends them in turn, lowest first.
//
// A record ends after RECORD pieces, and what is left of its last beat is dropped. One piece a
// cycle, with no register in the way.

`default_nettype none

`include "gg_assert.svh"

module gg_stream_split #(
    parameter int PIECE_W = 8,  // bits in a piece
    parameter int PIXELS = 1,  // pixels in a beat
    parameter int PIECES = 2,  // pieces in each field of an input beat
    parameter int RECORD = 3  // pieces in a record
) (
    input  wire                              clk,
    input  wire                              rst,
    input  wire  [PIXELS*PIECES*PIECE_W-1:0] s_data,
    input  wire                              s_valid,
    output logic                             s_ready,
    output logic [       PIXELS*PIECE_W-1:0] m_data,
    output logic                             m_valid,
    input  wire                              m_ready
);
  logic [gg_stream_pkg::index_bits(PIECES)-1:0] piece;
  logic [gg_stream_pkg::index_bits(RECORD)-1:0] unused_count;
  logic sends, last_piece, ends, unused_first_piece, unused_begins;

  assign m_valid = s_valid;
  assign s_ready = m_ready && (last_piece || ends);
  assign sends   = m_valid && m_ready;

  for (genvar pixel = 0; pixel < PIXELS; pixel++) begin : g_pixel
    logic [PIECES-1:0][PIECE_W-1:0] pieces;

    assign pieces = s_data[pixel*PIECES*PIECE_W+:PIECES*PIECE_W];
    assign m_data[pixel*PIECE_W+:PIECE_W] = pieces[piece];
  end

  gg_stream_counter #(
      .COUNT(PIECES)
  ) in_beat (
      .clk,
      .rst  (rst || (sends && ends)),
      .step (sends),
      .value(piece),
      .first(unused_first_piece),
      .last (last_piece)
  );

  gg_stream_counter #(
      .COUNT(RECORD)
  ) in_record (
      .clk,
      .rst,
      .step (sends),
      .value(unused_count),
      .first(unused_begins),
      .last (ends)
  );

  `GG_ASSUME_STABLE(input_is_stable, s_valid, s_ready, s_data)
endmodule

`default_nettype wire
