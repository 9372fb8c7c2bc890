// SPDX-License-Identifier: Apache-2.0
// The camera port: `gg_camera_capture`, a clock crossing, and a table from brightness to input
// code.
//
// Only frames whose first pixel comes while `enable` is high are passed on, and always to their
// `m_last`. The port stays in reset while the camera's clock is stopped, and holds nothing else up.

`default_nettype none

module gg_stream_camera #(
    parameter int HEIGHT = 28,  // rows in an output frame
    parameter int WIDTH = 28,  // columns in an output frame
    parameter int SCALE = 16,  // camera pixels on a side of the square that gives one output
    parameter int TOP = 16,  // camera rows above the crop
    parameter int LEFT = 96,  // camera columns left of the crop
    parameter int LUMA_BYTE = 0,  // which of a pixel's two bytes is its brightness
    parameter int DATA_W = 8,  // bits in an output code
    parameter bit REGISTERED = 0,  // the table has a register on its output and on the load bus
    parameter int TABLE = 0,  // the table's number on the load bus
    parameter IMAGE = "",  // a hexadecimal file with the table's initial rows, or "" for none
    // Bits in the load bus: its header and the design's widest row.
    parameter int LOAD_W = gg_stream_pkg::LOAD_HEADER_W + DATA_W
) (
    input  wire               clk,
    input  wire               rst,
    input  wire  [LOAD_W-1:0] load,
    input  wire               enable,
    input  wire               camera_pclk,
    input  wire               camera_vsync,
    input  wire               camera_href,
    input  wire  [       7:0] camera_data,
    output logic [DATA_W-1:0] m_data,
    output logic              m_last,
    output logic              m_valid,
    input  wire               m_ready
);
  localparam int FIFO_DEPTH = 32;
  localparam int LATENCY = 1 + int'(REGISTERED);

  logic near_rst, camera_rst, captured_last, captured_valid, captured_ready;
  logic [7:0] captured, brightness;
  logic last, valid, ready, advances, in_frame, passing, passes;

  assign passes = in_frame ? passing : enable;
  assign ready  = advances || !passes;

  always_ff @(posedge clk) begin
    if (valid && ready) begin
      in_frame <= !last;
      passing <= passes;
    end
    if (near_rst) in_frame <= 1'b0;
  end

  gg_reset_bridge resets (
      .clk,
      .rst,
      .near_rst,
      .far_clk(camera_pclk),
      .far_rst(camera_rst)
  );

  gg_camera_capture #(
      .HEIGHT(HEIGHT),
      .WIDTH(WIDTH),
      .SCALE(SCALE),
      .TOP(TOP),
      .LEFT(LEFT),
      .LUMA_BYTE(LUMA_BYTE)
  ) capture (
      .clk    (camera_pclk),
      .rst    (camera_rst),
      .vsync  (camera_vsync),
      .href   (camera_href),
      .data   (camera_data),
      .m_data (captured),
      .m_last (captured_last),
      .m_valid(captured_valid),
      .m_ready(captured_ready)
  );

  gg_async_fifo #(
      .WIDTH(9),
      .DEPTH(FIFO_DEPTH)
  ) crossing (
      .s_clk  (camera_pclk),
      .s_rst  (camera_rst),
      .s_data ({captured_last, captured}),
      .s_valid(captured_valid),
      .s_ready(captured_ready),
      .m_clk  (clk),
      .m_rst  (near_rst),
      .m_data ({last, brightness}),
      .m_valid(valid),
      .m_ready(ready)
  );

  gg_delay_line #(
      .WIDTH (1),
      .CYCLES(LATENCY)
  ) last_flag (
      .clk,
      .enable(advances),
      .data(last),
      .delayed(m_last)
  );

  gg_stream_valid_pipe #(.STAGES(LATENCY)) handshake (
      .clk,
      .rst,
      .s_valid(valid && passes),
      .s_ready(advances),
      .m_valid,
      .m_ready
  );

  gg_stream_table #(
      .WIDTH (DATA_W),
      .ROWS  (256),
      .TABLE (TABLE),
      .IMAGE (IMAGE),
      .LOAD_W(LOAD_W),
      .REGISTERED(REGISTERED)
  ) codes (
      .clk,
      .load,
      .enable(advances),
      .row   (brightness),
      .data  (m_data)
  );
endmodule

`default_nettype wire
