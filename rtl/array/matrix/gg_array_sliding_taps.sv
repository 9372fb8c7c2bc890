// SPDX-License-Identifier: Apache-2.0
// What the grid's positions see in a sliding pass, whose steps run along rows.
//
// For the sum that starts at step i of a row, position k of the near taps sees step i + k - 1, k
// cycles later. The far taps see the same two rows earlier, or with `long_taps` four steps earlier.
// A tap beyond either end of its row, or above the first row, sees `pad`. The far taps are right
// only for rows of at most LINE_STEPS.
//
// With `quads` the steps are a quad's top left pixel, and the far taps see its bottom left one.
// Position 0 sees the two right pixels of step i, and position 3 sees `pad`.
//
// `near` and `far` hold a lane's CHAIN taps side by side, as its chain takes them. They are chosen
// with masks, so that a simulator handles all of a lane's taps in one machine word.

`default_nettype none

module gg_array_sliding_taps
  import gg_array_pkg::*;
#(
    parameter int COLS = 16,  // columns of multipliers: the output channels of one step
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter bit QUADS = 1'b0,  // a step can read 2 x 2 pixels
    localparam int VECTOR_W = COLS * DATA_W,
    localparam int INDEX_W = $clog2(LINE_STEPS)
) (
    input wire clk,

    input wire slide_t        slide,  // a cycle before its vector
    input wire [VECTOR_W-1:0] vector,
    input wire [2*DATA_W-1:0] pad,  // for an even lane and an odd one
    input wire [3*VECTOR_W-1:0] quad_taps,  // from `gg_array_quad_reader`

    output logic [       INDEX_W-1:0] index,      // of this step in its row
    output logic                      first_row,
    output logic [CHAIN*VECTOR_W-1:0] near,
    output logic [CHAIN*VECTOR_W-1:0] far
);
  localparam int TAPS_W = CHAIN * DATA_W;

  logic [INDEX_W-1:0] coming_index, next_index;
  logic [CHAIN:0] steps_done, next_steps_done;  // bit n: more than n steps of the row are done
  logic [1:0] rows_done, next_rows_done;  // likewise
  logic [INDEX_W:0] place, last_place;
  logic odd_row, next_odd_row, quads;
  logic [CHAIN-1:0] near_outside, far_outside;
  logic [VECTOR_W-1:0] previous, oldest, two_rows_ago, distant;
  logic [1:0] slid;
  logic [2:0] was_long;

  assign coming_index = slide.starts ? '0 : next_index;
  assign index = place[INDEX_W-1:0];
  assign steps_done = slide.starts ? '0 : next_steps_done;
  assign rows_done = slide.starts ? '0 : next_rows_done;
  assign odd_row = !slide.starts && next_odd_row;
  assign quads = QUADS && slide.quads;
  assign near_outside = {
    slide.ends_row || slide.nearly_ends_row || quads, slide.ends_row, 1'b0, !steps_done[0] && !quads
  };
  assign far_outside = quads ? near_outside
      : !slide.long_taps ? near_outside | {CHAIN{!rows_done[1]}}
      : ~{steps_done[1], steps_done[2], steps_done[3], steps_done[4]};

  gg_lut_ram #(
      .WIDTH(VECTOR_W),
      .DEPTH(2 * LINE_STEPS)
  ) rows (
      .clk,
      .write_enable(slid[1]),
      .write_address(last_place),
      .write_data(previous),
      .read_address(place),
      .read_data(two_rows_ago)
  );

  gg_delay_line #(VECTOR_W, CHAIN - 1) to_long_taps (
      .clk,
      .enable(1'b1),
      .data(previous),
      .delayed(oldest)
  );

  always_ff @(posedge clk) begin
    next_index <= slide.ends_row ? '0 : coming_index + 1'b1;
    next_steps_done <= slide.ends_row ? '0 : {steps_done[CHAIN-1:0], 1'b1};
    next_rows_done <= slide.ends_row ? {rows_done[0], 1'b1} : rows_done;
    next_odd_row <= odd_row ^ slide.ends_row;
    first_row <= !rows_done[0];
    slid <= {slid[0], slide.slides};
    place <= {odd_row, coming_index};
    last_place <= place;
    previous <= vector;
    // A pass's last sums still use its far taps when the next pass has begun.
    was_long <= {was_long[1:0], slide.long_taps};
    distant <= was_long[2] ? oldest : two_rows_ago;
  end

  logic [TAPS_W-1:0] near_padded, far_padded;  // masks of the positions that see `pad`
  logic [2*TAPS_W-1:0] pads;  // for an even lane and an odd one

  for (genvar k = 0; k < CHAIN; k++) begin : g_position
    logic [2*DATA_W-1:0] own_pad;
    logic [VECTOR_W-1:0] own_near, own_far;
    logic pads_near, pads_far, in_quad;

    gg_delay_line #(3, k + 1) skew (
        .clk,
        .enable(1'b1),
        .data({near_outside[k], far_outside[k], quads && k < CHAIN - 1}),
        .delayed({pads_near, pads_far, in_quad})
    );
    gg_delay_line #(2 * DATA_W, k) pad_skew (
        .clk,
        .enable(1'b1),
        .data(pad),
        .delayed(own_pad)
    );

    assign own_near = k == 0 && in_quad ? quad_taps[0+:VECTOR_W] : previous;
    assign own_far = in_quad ? quad_taps[(k==0?1 : 2)*VECTOR_W+:VECTOR_W] : distant;
    assign near_padded[k*DATA_W+:DATA_W] = {DATA_W{pads_near}};
    assign far_padded[k*DATA_W+:DATA_W] = {DATA_W{pads_far}};
    assign pads[k*DATA_W+:DATA_W] = own_pad[0+:DATA_W];
    assign pads[TAPS_W+k*DATA_W+:DATA_W] = own_pad[DATA_W+:DATA_W];
  end

  for (genvar lane = 0; lane < COLS; lane++) begin : g_lane
    logic [TAPS_W-1:0] own_pads, near_codes, far_codes;

    for (genvar k = 0; k < CHAIN; k++) begin : g_tap
      assign near_codes[k*DATA_W+:DATA_W] = g_position[k].own_near[lane*DATA_W+:DATA_W];
      assign far_codes[k*DATA_W+:DATA_W]  = g_position[k].own_far[lane*DATA_W+:DATA_W];
    end

    assign own_pads = pads[lane%2*TAPS_W+:TAPS_W];
    assign near[lane*TAPS_W+:TAPS_W] = (own_pads & near_padded) | (near_codes & ~near_padded);
    assign far[lane*TAPS_W+:TAPS_W] = (own_pads & far_padded) | (far_codes & ~far_padded);
  end
endmodule

`default_nettype wire
