// SPDX-License-Identifier: Apache-2.0
// The other three pixels of a quad: 2 x 2 pixels of COLS bytes that fill one line of the activation
// memory, in the order top left, bottom left, top right, bottom right.
//
// `gg_array_operand_reader` reads the line and gives the top left pixel as its vector. The right
// pixels in `taps` come with that vector, and the bottom left one a cycle later. A pixel outside
// the limits, and a lane from `lanes` on, reads as `pad`. With `maximum`, the largest code of all
// four takes the bottom left one's place, and the other taps are undefined.

`default_nettype none

module gg_array_quad_reader
  import gg_array_pkg::*;
#(
    parameter int COLS = 16,  // bytes in a pixel
    parameter int MEMORY_LATENCY = 4,  // from a read of the activation memory to its data
    localparam int PIXEL_W = 8 * COLS
) (
    input wire clk,

    input wire                      step,
    input wire                      maximum,
    input wire [2*COORDINATE_W-1:0] row_parts,     // which add up to the top left pixel's row
    input wire [3*COORDINATE_W-1:0] column_parts,
    input wire [       LOCAL_W-1:0] row_shift,     // from there to the bottom pixels
    input wire [       LOCAL_W-1:0] column_shift,  // and to the right ones
    input wire [         LOCAL_W:0] row_limit,
    input wire [         LOCAL_W:0] column_limit,
    input wire [       LANES_W-1:0] lanes,
    input wire [               7:0] pad,

    input  wire  [4*PIXEL_W-1:0] line,  // MEMORY_LATENCY + 3 cycles after its step
    output logic [3*PIXEL_W-1:0] taps   // from the low end: top right, bottom right, bottom left
);
  localparam int W = COORDINATE_W;
  localparam int TO_LINE = MEMORY_LATENCY + 3;
  localparam int TOP_LEFT = 0, BOTTOM_LEFT = 1, TOP_RIGHT = 2, BOTTOM_RIGHT = 3;

  logic [W-1:0] top_1, left_1, top_2, bottom_2, left_2, right_2;
  logic [LOCAL_W-1:0] row_shift_1, column_shift_1;
  logic [LOCAL_W:0] row_limit_1, row_limit_2, column_limit_1, column_limit_2;
  logic [1:0] rows_inside_3, columns_inside_3, rows_inside, columns_inside;
  logic [TO_LINE:0] steps;
  logic [LANES_W-1:0] coming_lanes;
  logic [4*COLS-1:0] is_inside;
  logic [7:0] coming_pad, line_pad;
  logic [PIXEL_W-1:0] top_right, bottom_right, early_bottom_left, bottom_left;
  logic coming_maximum, line_maximum, late_maximum;

  assign taps = {bottom_left, bottom_right, top_right};

  gg_delay_line #(9 + LANES_W, TO_LINE - 1) controls_to_line (
      .clk,
      .enable(1'b1),
      .data({maximum, pad, lanes}),
      .delayed({coming_maximum, coming_pad, coming_lanes})
  );
  gg_delay_line #(4, TO_LINE - 4) limits_to_line (
      .clk,
      .enable(1'b1),
      .data({rows_inside_3, columns_inside_3}),
      .delayed({rows_inside, columns_inside})
  );

  function automatic logic [7:0] code(input int pixel, input int lane);
    return is_inside[pixel*COLS+lane] ? line[pixel*PIXEL_W+8*lane+:8] : line_pad;
  endfunction

  // `own`, unless it `compares` and `other` is larger.
  function automatic logic [7:0] chosen(input logic compares, input logic signed [7:0] own,
                                        input logic signed [7:0] other);
    return compares && other > own ? other : own;
  endfunction

  always_ff @(posedge clk) begin
    steps <= {steps[TO_LINE-1:0], step};
    if (step) begin
      top_1 <= row_parts[0+:W] + row_parts[W+:W];
      left_1 <= column_parts[0+:W] + column_parts[W+:W] + column_parts[2*W+:W];
      row_shift_1 <= row_shift;
      column_shift_1 <= column_shift;
      row_limit_1 <= row_limit;
      column_limit_1 <= column_limit;
    end
    if (steps[0]) begin
      top_2 <= top_1;
      left_2 <= left_1;
      bottom_2 <= top_1 + W'(row_shift_1);
      right_2 <= left_1 + W'(column_shift_1);
      row_limit_2 <= row_limit_1;
      column_limit_2 <= column_limit_1;
    end
    if (steps[1]) begin  // a negative coordinate compares as a large one
      rows_inside_3 <= {bottom_2 < W'(row_limit_2), top_2 < W'(row_limit_2)};
      columns_inside_3 <= {right_2 < W'(column_limit_2), left_2 < W'(column_limit_2)};
    end
    if (steps[TO_LINE-2]) begin  // a shift-register LUT's output is too slow for the comparisons
      line_maximum <= coming_maximum;
      line_pad <= coming_pad;
      for (int pixel = 0; pixel < 4; pixel++) begin
        is_inside[pixel*COLS+:COLS] <= rows_inside[pixel%2] && columns_inside[pixel/2]
            ? ~({COLS{1'b1}} << coming_lanes) : '0;
      end
    end
    if (steps[TO_LINE-1]) begin
      late_maximum <= line_maximum;
      for (int lane = 0; lane < COLS; lane++) begin
        top_right[8*lane+:8] <= chosen(line_maximum, code(TOP_RIGHT, lane), code(TOP_LEFT, lane));
        bottom_right[8*lane+:8] <= code(BOTTOM_RIGHT, lane);
        early_bottom_left[8*lane+:8] <=
            chosen(line_maximum, code(BOTTOM_LEFT, lane), code(BOTTOM_RIGHT, lane));
      end
    end
    if (steps[TO_LINE]) begin
      for (int lane = 0; lane < COLS; lane++) begin
        bottom_left[8*lane+:8] <=
            chosen(late_maximum, early_bottom_left[8*lane+:8], top_right[8*lane+:8]);
      end
    end
  end
endmodule

`default_nettype wire
