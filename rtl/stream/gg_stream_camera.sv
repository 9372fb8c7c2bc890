// The camera port: `gg_camera_capture`, a clock crossing, and a table from brightness to input code.
//
// Only frames whose first pixel comes while `enable` is high are passed on, and always to their
// `m_last`. The port stays in reset while the camera's clock is stopped, and holds nothing else up.
module gg_stream_camera #(
    parameter int HEIGHT    = 28,
    parameter int WIDTH     = 28,
    parameter int SCALE     = 16,
    parameter int TOP       = 16,
    parameter int LEFT      = 96,
    parameter int LUMA_BYTE = 0,
    parameter int DATA_W    = 8,
    parameter int TABLE     = 0,
    parameter     IMAGE     = "",
    parameter int LOAD_W    = gg_stream_pkg::LOAD_HEADER_W + DATA_W
) (
    input  logic              clk,
    input  logic              rst,
    input  logic [LOAD_W-1:0] load,
    input  logic              enable,
    input  logic              camera_pclk,
    input  logic              camera_vsync,
    input  logic              camera_href,
    input  logic [       7:0] camera_data,
    output logic [DATA_W-1:0] m_data,
    output logic              m_last,
    output logic              m_valid,
    input  logic              m_ready
);
  localparam int FIFO_DEPTH = 32;

  logic near_rst, camera_rst, captured_last, captured_valid, captured_ready;
  logic [7:0] captured, brightness;
  logic last, valid, ready, advances, in_frame, passing, passes;

  assign passes = in_frame ? passing : enable;
  assign ready  = advances || !passes;

  always_ff @(posedge clk) begin
    if (valid && ready) {in_frame, passing} <= {!last, passes};
    if (advances) m_last <= last;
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

  gg_stream_valid_pipe handshake (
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
      .LOAD_W(LOAD_W)
  ) codes (
      .clk,
      .load,
      .enable(advances),
      .row   (brightness),
      .data  (m_data)
  );
endmodule
