// SPDX-License-Identifier: Apache-2.0
// Joins the channel groups of PIXELS pixels into one beat, and drops what is past PIXEL_W bits.
//
// One beat a cycle in. The whole pixels are valid a cycle after their last group. `s_ready`
// depends on `m_ready`.

`default_nettype none

module gg_stream_gather #(
    parameter int PIECE_W = 8,  // bits in one pixel's group of channels
    parameter int PIXELS = 1,  // pixels in a beat
    parameter int PIXEL_W = 24  // bits in a whole pixel
) (
    input  wire                       clk,
    input  wire                       rst,
    input  wire  [PIXELS*PIECE_W-1:0] s_data,
    input  wire                       s_valid,
    output logic                      s_ready,
    output logic [PIXELS*PIXEL_W-1:0] m_data,
    output logic                      m_valid,
    input  wire                       m_ready
);
  localparam int PIECES = gg_stream_pkg::ceil_div(PIXEL_W, PIECE_W);

  logic [gg_stream_pkg::index_bits(PIECES)-1:0] unused_piece;
  logic takes, last_piece, unused_first_piece;

  assign takes = s_valid && s_ready;

  for (genvar pixel = 0; pixel < PIXELS; pixel++) begin : g_pixel
    logic [PIECES*PIECE_W-1:0] pieces;

    assign m_data[pixel*PIXEL_W+:PIXEL_W] = pieces[PIXEL_W-1:0];

    always_ff @(posedge clk) begin
      if (takes) pieces <= (PIECES * PIECE_W)'({s_data[pixel*PIECE_W+:PIECE_W], pieces} >> PIECE_W);
    end
  end

  gg_stream_valid_pipe handshake (
      .clk,
      .rst,
      .s_valid(s_valid && last_piece),
      .s_ready,
      .m_valid,
      .m_ready
  );

  gg_stream_counter #(
      .COUNT(PIECES)
  ) counter (
      .clk,
      .rst,
      .step (takes),
      .value(unused_piece),
      .first(unused_first_piece),
      .last (last_piece)
  );
endmodule

`default_nettype wire
