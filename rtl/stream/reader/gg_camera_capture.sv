// SPDX-License-Identifier: Apache-2.0
// Crops and scales down the frames of an 8-bit parallel camera, in the camera's own clock.
//
// OV7725 timing: `vsync` is high between frames, `href` is high during a line, and a pixel is two
// bytes, of which number LUMA_BYTE is its brightness. From (LEFT, TOP), each square of
// SCALE x SCALE pixels becomes its rounded mean, HEIGHT x WIDTH of them in all.
//
// A camera cannot wait. If a pixel finds the one before it still here, or `vsync` comes early, the
// frame ends there with `m_last`, and so is always seen to be short. The next whole frame is right.

`default_nettype none

module gg_camera_capture #(
    parameter int HEIGHT = 28,  // rows in an output frame
    parameter int WIDTH = 28,  // columns in an output frame
    parameter int SCALE = 16,  // camera pixels on a side of the square that gives one output
    parameter int TOP = 16,  // camera rows above the crop
    parameter int LEFT = 96,  // camera columns left of the crop
    parameter int LUMA_BYTE = 0  // which of a pixel's two bytes is its brightness
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        vsync,
    input  wire        href,
    input  wire  [7:0] data,
    output logic [7:0] m_data,
    output logic       m_last,
    output logic       m_valid,
    input  wire        m_ready
);
  localparam int SHIFT = $clog2(SCALE);
  localparam int SUM_W = 8 + 2 * SHIFT;
  localparam int POSITION_W = 13;
  localparam int CELL_W = gg_stream_pkg::index_bits(WIDTH);
  localparam logic [POSITION_W-1:0] WITHIN_SQUARE = POSITION_W'(SCALE - 1);

  if (SCALE != 2 ** SHIFT || LEFT + WIDTH * SCALE > 4096 || TOP + HEIGHT * SCALE > 4096)
  begin : g_illegal
    $error("gg_camera_capture: SCALE must be a power of two, and the crop end within 4096 pixels");
  end

  logic vsync_1, href_1, href_2, second_byte;
  logic [7:0] data_1, luma;
  logic [POSITION_W-1:0] x, y;  // from the corner of the crop; negative before it
  logic [CELL_W-1:0] square;
  logic [SUM_W-1:0] earlier_sum, sum;
  logic sampled, opens, closes, ends;  // these describe `luma`
  logic capturing, holding, arrives;

  assign sum = SUM_W'(luma) + (opens ? SUM_W'(SCALE * SCALE / 2) : earlier_sum);

  gg_lut_ram #(
      .WIDTH(SUM_W),
      .DEPTH(WIDTH)
  ) sums (
      .clk,
      .write_enable(sampled),
      .write_address(square),
      .write_data(sum),
      .read_address(square),
      .read_data(earlier_sum)
  );

  always_ff @(posedge clk) begin
    vsync_1 <= vsync;
    href_1 <= href;
    href_2 <= href_1;
    data_1 <= data;
    second_byte <= href_1 && !second_byte;
    if (!href_1) x <= POSITION_W'(-LEFT);
    else if (second_byte) x <= x + 1'b1;
    if (vsync_1) y <= POSITION_W'(-TOP);
    else if (href_2 && !href_1) y <= y + 1'b1;

    sampled <= href_1 && second_byte == 1'(LUMA_BYTE)
        && x < POSITION_W'(WIDTH * SCALE) && y < POSITION_W'(HEIGHT * SCALE);
    luma <= data_1;
    square <= CELL_W'(x >> SHIFT);
    opens <= ((x | y) & WITHIN_SQUARE) == '0;
    closes <= (x & y & WITHIN_SQUARE) == WITHIN_SQUARE;
    ends <= x == POSITION_W'(WIDTH * SCALE - 1) && y == POSITION_W'(HEIGHT * SCALE - 1);

  end

  // Each pixel waits here for the next, so that there is always one left to end a frame with.
  assign arrives = capturing && sampled && closes;
  assign m_last  = !capturing;
  assign m_valid = holding && (arrives || !capturing);

  always_ff @(posedge clk) begin
    if (m_valid && m_ready) holding <= 1'b0;
    if (arrives && (!holding || m_ready)) begin
      holding <= 1'b1;
      m_data <= sum[SUM_W-1-:8];
    end
    if (vsync_1) capturing <= !holding && !arrives;
    if (arrives && (ends || (holding && !m_ready))) capturing <= 1'b0;
    if (rst) {capturing, holding} <= '0;
  end
endmodule

`default_nettype wire
