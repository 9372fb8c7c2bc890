// Joins the channel groups of PIXELS pixels into one beat, and drops what lies past PIXEL_W bits.
//
// One beat a cycle in. The whole pixels are valid a cycle after their last group. `s_ready`
// depends on `m_ready`.
module gg_stream_gather #(
    parameter int PIECE_W = 8,
    parameter int PIXELS  = 1,
    parameter int PIXEL_W = 24
) (
    input  logic                      clk,
    input  logic                      rst,
    input  logic [PIXELS*PIECE_W-1:0] s_data,
    input  logic                      s_valid,
    output logic                      s_ready,
    output logic [PIXELS*PIXEL_W-1:0] m_data,
    output logic                      m_valid,
    input  logic                      m_ready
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
