// Adds constant channels above each of a beat's PIXELS whole pixels. It is wires alone.
module gg_stream_append #(
    parameter int PIXELS      = 1,
    parameter int PIXEL_W     = 8,
    parameter int CONSTANTS_W = 8
) (
    input  logic                                    clk,
    input  logic                                    rst,
    input  logic [                 CONSTANTS_W-1:0] constants,
    input  logic [              PIXELS*PIXEL_W-1:0] s_data,
    input  logic                                    s_valid,
    output logic                                    s_ready,
    output logic [PIXELS*(PIXEL_W+CONSTANTS_W)-1:0] m_data,
    output logic                                    m_valid,
    input  logic                                    m_ready
);
  localparam int OUT_W = PIXEL_W + CONSTANTS_W;

  logic unused;

  assign unused = clk || rst;
  assign {m_valid, s_ready} = {s_valid, m_ready};

  for (genvar pixel = 0; pixel < PIXELS; pixel++) begin : g_pixel
    assign m_data[pixel*OUT_W+:OUT_W] = {constants, s_data[pixel*PIXEL_W+:PIXEL_W]};
  end
endmodule
