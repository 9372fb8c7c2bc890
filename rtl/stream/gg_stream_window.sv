// SPDX-License-Identifier: Apache-2.0
// Line buffer and window generator, for any kernel, stride, dilation and padding.
//
// A beat in is IN_PIXELS pixels of LANES values. A beat out is WINDOWS neighbouring windows of the
// same lanes, as [window][kernel row][kernel column][lane]. Only the OUT_HEIGHT x OUT_WIDTH windows
// that start PAD_TOP and PAD_LEFT outside the image come out, and taps outside it read as `fill`.
//
// One beat a cycle in, with no gap between frames. A window is valid two cycles after its last
// tap, and the input goes on until the next is complete. `s_ready` depends on `m_ready`.

`default_nettype none

`include "gg_assert.svh"

module gg_stream_window #(
    parameter int DATA_W = 8,  // bits in a signed input value
    parameter int LANES = 1,  // channels in a beat, for each pixel
    parameter int GROUPS = 1,  // beats that hold all the channels of a pixel
    parameter int IN_PIXELS = 1,  // pixels in an input beat
    parameter int HEIGHT = 4,  // rows in the input image
    parameter int WIDTH = 4,  // columns in the input image
    parameter int KERNEL_H = 3,  // rows in a window
    parameter int KERNEL_W = 3,  // columns in a window
    parameter int STRIDE_H = 1,  // rows from one window to the next
    parameter int STRIDE_W = 1,  // columns from one window to the next
    parameter int DILATION_H = 1,  // rows from one tap to the next
    parameter int DILATION_W = 1,  // columns from one tap to the next
    parameter int PAD_TOP = 1,  // rows of padding above the image
    parameter int PAD_LEFT = 1,  // columns of padding left of it
    parameter int WINDOWS = 1,  // windows in an output beat
    parameter int OUT_HEIGHT = 4,  // rows of windows
    parameter int OUT_WIDTH = 4,  // windows in a row
    parameter bit REGISTERED = 0,  // each RAM has a register on its output
    parameter bit RAM_HISTORY = 0,  // a window's older columns wait in RAM, not in shift registers
    localparam int PIXEL_W    = LANES * DATA_W,
    localparam int BEAT_W     = IN_PIXELS * PIXEL_W
) (
    input  wire                                          clk,
    input  wire                                          rst,
    input  wire  [                           DATA_W-1:0] fill,
    input  wire  [                           BEAT_W-1:0] s_data,
    input  wire                                          s_valid,
    output logic                                         s_ready,
    output logic [WINDOWS*KERNEL_H*KERNEL_W*PIXEL_W-1:0] m_data,
    output logic                                         m_valid,
    input  wire                                          m_ready
);
  localparam int HOP = WINDOWS * STRIDE_W / IN_PIXELS;
  localparam int IN_COLUMNS = gg_stream_pkg::ceil_div(WIDTH, IN_PIXELS);
  localparam int OUT_COLUMNS = gg_stream_pkg::ceil_div(OUT_WIDTH, WINDOWS);
  localparam int COLUMNS = gg_stream_pkg::larger(IN_COLUMNS, (OUT_COLUMNS - 1) * HOP + 1);
  localparam int FIRST_ROW = (KERNEL_H - 1) * DILATION_H - PAD_TOP;
  localparam int REACH = (WINDOWS - 1) * STRIDE_W + (KERNEL_W - 1) * DILATION_W - PAD_LEFT;
  localparam int NEWEST = (REACH / IN_PIXELS + 1) * IN_PIXELS - 1;  // column, for the first window
  localparam int AGES = (NEWEST + PAD_LEFT) / IN_PIXELS + 1;

  if (HOP * IN_PIXELS != WINDOWS * STRIDE_W || FIRST_ROW < 0 || REACH < 0) begin : g_illegal
    $error("gg_stream_window: windows must move by whole beats, and the first touch the image");
  end

  logic [gg_stream_pkg::index_bits(OUT_HEIGHT)-1:0] out_row;
  logic [gg_stream_pkg::index_bits(OUT_COLUMNS)-1:0] out_column;
  logic step, completes, pending, advances, unused;

  assign advances = !m_valid || m_ready;
  assign unused   = &{1'b0, out_row, out_column};

  always_ff @(posedge clk) begin
    pending <= step ? completes : pending && !advances;
    if (advances) m_valid <= pending;
    if (rst) {pending, m_valid} <= '0;
  end

  gg_stream_scanner #(
      .GROUPS(GROUPS),
      .IN_ROWS(HEIGHT),
      .IN_COLUMNS(IN_COLUMNS),
      .FIRST_ROW(FIRST_ROW),
      .FIRST_COLUMN(REACH / IN_PIXELS),
      .OUT_ROWS(OUT_HEIGHT),
      .OUT_COLUMNS(OUT_COLUMNS),
      .ROW_HOP(STRIDE_H),
      .HOP(HOP),
      .COLUMNS(COLUMNS)
  ) scanner (
      .clk,
      .rst,
      .enable(!pending || advances),
      .s_valid,
      .s_ready,
      .step,
      .completes,
      .out_row,
      .out_column
  );

  for (genvar age = 0; age < AGES; age++) begin : g_age
    logic [KERNEL_H*BEAT_W-1:0] column;
    logic unused_pixels;

    assign unused_pixels = &{1'b0, column};

    if (age == 0) begin : g_newest
      gg_stream_line_buffer #(
          .WIDTH (BEAT_W),
          .LINES (KERNEL_H),
          .LENGTH(DILATION_H * COLUMNS * GROUPS),
          .REGISTERED(REGISTERED)
      ) line_buffer (
          .clk,
          .rst,
          .step,
          .s_data,
          .column
      );
    end else if (RAM_HISTORY) begin : g_older_in_ram
      gg_stream_ram_delay #(
          .WIDTH(KERNEL_H * BEAT_W),
          .STEPS(GROUPS),
          .REGISTERED(REGISTERED)
      ) history (
          .clk,
          .rst,
          .step,
          .data(g_age[age-1].column),
          .delayed(column)
      );
    end else begin : g_older
      gg_delay_line #(
          .WIDTH (KERNEL_H * BEAT_W),
          .CYCLES(GROUPS)
      ) history (
          .clk,
          .enable(step),
          .data(g_age[age-1].column),
          .delayed(column)
      );
    end
  end

  // Whether a tap at `offset + index * stride` is in 0 .. size - 1. The outer tests are on
  // parameters alone, so a tap that never leaves the image costs nothing.
  function automatic logic in_image(input int index, input int indices, input int stride,
                                    input int offset, input int size);
    return (offset >= 0 || index >= gg_stream_pkg::ceil_div(-offset, stride))
        && (offset + (indices - 1) * stride < size
            || index < gg_stream_pkg::ceil_div(size - offset, stride));
  endfunction

  for (genvar y = 0; y < KERNEL_H; y++) begin : g_row
    for (genvar window = 0; window < WINDOWS; window++) begin : g_window
      for (genvar x = 0; x < KERNEL_W; x++) begin : g_column
        localparam int TOP = y * DILATION_H - PAD_TOP;
        localparam int LEFT = window * STRIDE_W + x * DILATION_W - PAD_LEFT;
        localparam int AGE = (NEWEST - LEFT) / IN_PIXELS;
        localparam int PIXEL = (KERNEL_H - y) * IN_PIXELS - 1 - (NEWEST - LEFT) % IN_PIXELS;
        localparam int TAP = (window * KERNEL_H + y) * KERNEL_W + x;

        logic present;

        always_ff @(posedge clk) begin
          if (step) begin
            present <= in_image(int'(out_row), OUT_HEIGHT, STRIDE_H, TOP, HEIGHT) &&
                in_image(int'(out_column), OUT_COLUMNS, WINDOWS * STRIDE_W, LEFT, WIDTH);
          end
          if (advances && pending) begin
            m_data[TAP*PIXEL_W+:PIXEL_W] <=
                present ? g_age[AGE].column[PIXEL*PIXEL_W+:PIXEL_W] : {LANES{fill}};
          end
        end
      end
    end
  end

  `GG_ASSERT(no_window_is_overwritten, !(step && pending && !advances))
endmodule

`default_nettype wire
