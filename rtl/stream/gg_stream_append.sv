// SPDX-License-Identifier: Apache-2.0
// Adds constant channels above each of a beat's PIXELS whole pixels. It is wires alone.

`default_nettype none

module gg_stream_append #(
    parameter int PIXELS = 1,  // pixels in a beat
    parameter int PIXEL_W = 8,  // bits in an input pixel
    parameter int CONSTANTS_W = 8  // bits that are added to each pixel
) (
    input  wire                                     clk,
    input  wire                                     rst,
    input  wire  [                 CONSTANTS_W-1:0] constants,
    input  wire  [              PIXELS*PIXEL_W-1:0] s_data,
    input  wire                                     s_valid,
    output logic                                    s_ready,
    output logic [PIXELS*(PIXEL_W+CONSTANTS_W)-1:0] m_data,
    output logic                                    m_valid,
    input  wire                                     m_ready
);
  localparam int OUT_W = PIXEL_W + CONSTANTS_W;

  logic unused;

  assign unused = clk || rst;
  assign m_valid = s_valid;
  assign s_ready = m_ready;

  for (genvar pixel = 0; pixel < PIXELS; pixel++) begin : g_pixel
    assign m_data[pixel*OUT_W+:OUT_W] = {constants, s_data[pixel*PIXEL_W+:PIXEL_W]};
  end
endmodule

`default_nettype wire
