// SPDX-License-Identifier: Apache-2.0
// Runs a matrix instruction's five loops, at one step a cycle with no gap between passes or
// instructions. With PIPELINED there is one idle cycle before each pass, and another before each
// instruction.
//
// A pass starts only with its tile, and a closing pass only with room for all its results. After
// that it never stalls, so nothing behind this block needs backpressure. The outputs describe the
// step of this cycle. A centred pass has one more step at its start, `priming`, in which the loops
// stand still.

`default_nettype none

module gg_array_window_walker
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int ROWS = 16,  // rows of multipliers: the inputs of one step
    parameter bit PIPELINED = 1'b0,  // more pipeline stages, for a slower FPGA
    parameter int SUM_DEPTH = 512,  // pixels in one pass at most
    localparam int ADDRESS_W = $clog2(SUM_DEPTH)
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
    output logic    wants_tile,  // the next pass lacks its tile, and none is running
    output logic    more_tiles,  // the instruction has a pass that has not started
    output logic    finishes,

    output logic                    step,
    output logic                    priming,
    output logic                    swap,
    output logic                    emits,         // a sum starts with this step's vector
    output logic [   ADDRESS_W-1:0] sum_address,
    output slide_t                  slide,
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

  logic in_pass, first_pass, last_pass, needs_tile, can_start, restart, advances;
  logic last_inner, last_outer, last_column, last_row, ends_pass, may_restart, may_take, has_tail;
  logic [2:0] recent_starts;
  logic [ROOM_W-1:0] room;
  logic [MATRIX_LEAD_WIDTH-1:0] inner_lead;
  logic [MATRIX_OUTER_LEAD_WIDTH-1:0] outer_lead;
  logic [MATRIX_INNER_LAST_WIDTH-1:0] inner_remaining;

  assign last_pass = last_segment && last_column && last_row;
  assign fresh = first_pass && current.opens;
  assign closing = last_pass && current.closes;
  assign needs_tile = first_pass || !current.one_tile;
  assign lacks_room = closing && room < current.results;
  assign can_start = (tile_full || !needs_tile) && (single || recent_starts == '0) && !lacks_room;

  assign may_restart = active && !in_pass && can_start;
  assign step = in_pass || restart;
  assign swap = restart && needs_tile;
  assign priming = restart && current.centred;
  assign advances = step && !priming;
  assign has_tail = inner_remaining >> MATRIX_TAIL_WIDTH != '0
      || inner_remaining[MATRIX_TAIL_WIDTH-1:0] >= current.tail;
  assign emits = advances && inner_lead == '0 && outer_lead == '0 && has_tail;
  assign ends_pass = advances && last_inner && last_outer;
  assign wants_tile = active && !in_pass && needs_tile && !tile_full;
  assign more_tiles = active && !(last_pass && in_pass);
  assign slide.quads = current.quads;
  assign slide.slides = current.sliding;
  assign slide.long_taps = current.long_taps;
  assign slide.starts = restart;
  assign slide.ends_row = last_inner;
  assign slide.nearly_ends_row = inner_remaining == MATRIX_INNER_LAST_WIDTH'(1);
  assign may_take = next_ready && (!active || (ends_pass && last_pass && !next.skip));
  assign finishes = (ends_pass && last_pass) || (next_taken && next.skip);

  // Both decisions reach hundreds of registers.
  if (PIPELINED) begin : g_registered
    always_ff @(posedge clk) begin
      restart <= may_restart && !restart && !rst;
      next_taken <= may_take && !next_taken && !rst;
    end
  end else begin : g_direct
    assign restart = may_restart;
    assign next_taken = may_take;
  end

  always_ff @(posedge clk) begin
    recent_starts <= {recent_starts[1:0], restart};
    room <= room + ROOM_W'(result_taken) - (restart && closing ? current.results : '0);
    if (step) in_pass <= !ends_pass;
    if (advances) begin
      inner_remaining <= last_inner ? current.inner_last : inner_remaining - 1'b1;
      if (last_inner) inner_lead <= current.lead;
      else if (inner_lead != '0) inner_lead <= inner_lead - 1'b1;
      if (last_inner && outer_lead != '0) outer_lead <= outer_lead - 1'b1;
      sum_address <= sum_address + ADDRESS_W'(emits) + (last_inner ? ADDRESS_W'(current.sum_skip) : '0);
    end
    if (ends_pass) begin
      outer_lead <= current.outer_lead;
      sum_address <= ADDRESS_W'(current.sum_start);
      first_pass <= 1'b0;
      if (last_pass) active <= 1'b0;
    end
    if (next_taken) begin
      current <= next;
      active <= !next.skip;
      first_pass <= 1'b1;
      single <= next.results == ROOM_W'(1);
      inner_remaining <= next.inner_last;
      inner_lead <= next.lead;
      outer_lead <= next.outer_lead;
      sum_address <= ADDRESS_W'(next.sum_start);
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
      .advance(advances),
      .offset(inner),
      .last(last_inner)
  );
  gg_array_loop #(MATRIX_OUTER_LAST_WIDTH, COORDINATE_W) outer_loop (
      .clk,
      .load(next_taken),
      .last_index(next.outer_last),
      .start(next.outer_start),
      .step(COORDINATE_W'(next.outer_step)),
      .advance(advances && last_inner),
      .offset(outer),
      .last(last_outer)
  );
  gg_array_loop #(MATRIX_SEGMENT_LAST_WIDTH, COORDINATE_W) segment_loop (
      .clk,
      .load(next_taken),
      .last_index(next.segment_last),
      .start(COORDINATE_W'(0)),
      .step(COORDINATE_W'(next.stacked ? ROWS / STACK : ROWS)),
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
