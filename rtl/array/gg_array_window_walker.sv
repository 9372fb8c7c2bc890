// SPDX-License-Identifier: Apache-2.0
// Runs a matrix instruction's five loops, at one step a cycle with no gap between passes or
// instructions.
//
// A pass starts only with its tile, and a closing pass only with room for all its results. After
// that it never stalls, so nothing behind this block needs backpressure. The outputs describe the
// step of this cycle.

`default_nettype none

module gg_array_window_walker
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int ROWS = 16,  // rows of multipliers: the inputs of one step
    parameter int SUM_DEPTH = 512  // pixels in one pass at most
) (
    input wire clk,
    input wire rst,

    input  wire  matrix_t next,
    input  wire           next_ready,
    output logic          next_taken,
    input  wire           tile_full,
    input  wire           result_taken,

    output matrix_t current,
    output logic    active,
    output logic    lacks_room,
    output logic    finishes,

    output logic                    step,
    output logic                    restart,       // the pass's first step
    output logic                    swap,
    output logic                    emits,         // a sum starts with this step's vector
    output logic                    fresh,
    output logic                    closing,
    output logic                    single,
    output logic [COORDINATE_W-1:0] inner,
    output logic [COORDINATE_W-1:0] outer,
    output logic [COORDINATE_W-1:0] segment,
    output logic [COORDINATE_W-1:0] kernel_column,
    output logic [COORDINATE_W-1:0] kernel_row,
    output logic                    last_segment
);
  localparam int ROOM_W = MATRIX_RESULTS_WIDTH;

  logic in_pass, first_pass, last_pass, needs_tile, can_start;
  logic last_inner, last_outer, last_column, last_row, ends_pass;
  logic [2:0] recent_starts;
  logic [ROOM_W-1:0] room;
  logic [MATRIX_GAP_WIDTH-1:0] pause;
  logic [MATRIX_INNER_LAST_WIDTH-1:0] inner_remaining;

  assign last_pass = last_segment && last_column && last_row;
  assign fresh = first_pass && current.opens;
  assign closing = last_pass && current.closes;
  assign needs_tile = first_pass || !current.one_tile;
  assign lacks_room = closing && room < current.results;
  assign can_start = (tile_full || !needs_tile) && (single || recent_starts == '0) && !lacks_room;

  assign restart = active && !in_pass && can_start;
  assign step = in_pass || restart;
  assign swap = restart && needs_tile;
  assign emits = step && pause == '0 && inner_remaining >= MATRIX_INNER_LAST_WIDTH'(current.tail);
  assign ends_pass = step && last_inner && last_outer;
  assign next_taken = next_ready && (!active || (ends_pass && last_pass && !next.skip));
  assign finishes = (ends_pass && last_pass) || (next_taken && next.skip);

  always_ff @(posedge clk) begin
    recent_starts <= {recent_starts[1:0], restart};
    room <= room + ROOM_W'(result_taken) - (restart && closing ? current.results : '0);
    if (step) begin
      in_pass <= !ends_pass;
      inner_remaining <= last_inner ? current.inner_last : inner_remaining - 1'b1;
      if (last_inner) pause <= MATRIX_GAP_WIDTH'(current.lead);
      else pause <= pause == '0 ? current.gap : pause - 1'b1;
    end
    if (ends_pass) begin
      first_pass <= 1'b0;
      if (last_pass) active <= 1'b0;
    end
    if (next_taken) begin
      current <= next;
      active <= !next.skip;
      first_pass <= 1'b1;
      single <= next.results == ROOM_W'(1);
      inner_remaining <= next.inner_last;
      pause <= MATRIX_GAP_WIDTH'(next.lead);
    end
    if (rst) begin
      {active, in_pass, recent_starts} <= '0;
      room <= ROOM_W'(SUM_DEPTH);
    end
  end

  gg_array_loop #(MATRIX_INNER_LAST_WIDTH, COORDINATE_W) inner_loop (
      .clk,
      .load(next_taken),
      .last_index(next.inner_last),
      .start(next.inner_start),
      .step(COORDINATE_W'(next.inner_step)),
      .advance(step),
      .offset(inner),
      .last(last_inner)
  );
  gg_array_loop #(MATRIX_OUTER_LAST_WIDTH, COORDINATE_W) outer_loop (
      .clk,
      .load(next_taken),
      .last_index(next.outer_last),
      .start(next.outer_start),
      .step(COORDINATE_W'(next.outer_step)),
      .advance(step && last_inner),
      .offset(outer),
      .last(last_outer)
  );
  gg_array_loop #(MATRIX_SEGMENT_LAST_WIDTH, COORDINATE_W) segment_loop (
      .clk,
      .load(next_taken),
      .last_index(next.segment_last),
      .start(COORDINATE_W'(0)),
      .step(COORDINATE_W'(ROWS)),
      .advance(ends_pass),
      .offset(segment),
      .last(last_segment)
  );
  gg_array_loop #(MATRIX_KERNEL_COLUMN_LAST_WIDTH, COORDINATE_W) column_loop (
      .clk,
      .load(next_taken),
      .last_index(next.kernel_column_last),
      .start(COORDINATE_W'(0)),
      .step(COORDINATE_W'(next.kernel_column_step)),
      .advance(ends_pass && last_segment),
      .offset(kernel_column),
      .last(last_column)
  );
  gg_array_loop #(MATRIX_KERNEL_ROW_LAST_WIDTH, COORDINATE_W) row_loop (
      .clk,
      .load(next_taken),
      .last_index(next.kernel_row_last),
      .start(COORDINATE_W'(0)),
      .step(COORDINATE_W'(next.kernel_row_step)),
      .advance(ends_pass && last_segment && last_column),
      .offset(kernel_row),
      .last(last_row)
  );
endmodule

`default_nettype wire
