// SPDX-License-Identifier: Apache-2.0
// Runs matrix instructions: reads activations, multiplies them by weight tiles, accumulates, and
// queues the closing pass's sums for the vector unit.
//
// PIXELS lanes work on different pixels with the same weights. An instruction counts as finished
// with its last step; its reads end three cycles later, before any write that waited for it.

`default_nettype none

module gg_array_matrix_unit
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int ROWS = 16,  // rows of multipliers: the inputs of one step
    parameter int COLS = 16,  // columns of multipliers: the output channels of one step
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter bit MIXED = 1'b0,  // 8-bit weights also serve 16-bit activations, stored as pairs
    parameter int PIXELS = 1,  // pixels that are computed at once: 1 or 2
    // DSPs for the second pixel's 8-bit multipliers; the rest are in LUTs.
    parameter int TWIN_DSPS = 28,
    parameter int SUM_DEPTH = 512,  // pixels in one pass at most
    localparam int LANES = ROWS > COLS ? ROWS : COLS,
    localparam int SUM_W = sum_width(DATA_W, MIXED)
) (
    input wire clk,
    input wire rst,

    input  wire  [WORD_W-1:0] s_word,
    input  wire               s_last,
    input  wire               s_valid,
    output logic              s_ready,

    input  wire  progress_t progress,
    output logic            finishes,

    output logic [             PIXELS-1:0] read_enable,
    output logic [     PIXELS*LOCAL_W-1:0] read_address,
    input  wire  [PIXELS*LANES*DATA_W-1:0] read_data,

    output logic [PIXELS*COLS*SUM_W-1:0] m_sums,
    output logic                         m_valid,
    input  wire                          m_ready,

    // What the unit does in this cycle. With none of these it waits for the program.
    output logic step,
    output logic awaits_tile,
    output logic awaits_load,
    output logic awaits_drain,
    output logic marks
);
  localparam int TILE_W = ROWS * COLS * DATA_W;
  localparam int PART_W = TILE_W < WORD_W ? TILE_W : WORD_W;
  localparam int PARTS = TILE_W / PART_W;
  localparam int COLUMN_W = 2 * DATA_W - 1 + $clog2(ROWS);
  localparam int TO_SUMS = READER_LATENCY + GRID_LATENCY - 2;

  matrix_t next;
  // The walker's own loops take the fields that the readers do not.
  // verilator lint_off UNUSEDSIGNAL
  matrix_t current;
  // verilator lint_on UNUSEDSIGNAL
  progress_t next_waits;
  logic [3:0] met;
  logic [PART_W-1:0] part;
  logic [(PARTS > 1 ? $clog2(PARTS) : 1)-1:0] part_index;
  logic [COORDINATE_W-1:0] inner, outer, segment, kernel_column, kernel_row;
  logic next_mark, next_valid, next_taken, tile_full, active, lacks_room, marked;
  logic restart, swap, emits, fresh, closing, single, last_segment;
  logic part_write, grid_swap, grid_sliding;
  logic sum_restart, sum_fresh, sum_closing, sum_single, sum_maximum;
  logic [PIXELS*COLS*SUM_W-1:0] totals;
  logic [PIXELS-1:0] totals_valid;
  logic [TO_SUMS-1:0] emitted;
  logic unused_ready;
  logic [$clog2(SUM_DEPTH+1)-1:0] unused_count;

  // The wait for the previous layer's last results belongs to that layer.
  assign marks = next_valid && next_mark && !marked && (next_taken || (!active && met[1]));
  assign awaits_drain = active ? lacks_room : next_valid && !(met[1] && met[3]);
  assign awaits_load = !active && next_valid && !met[2];
  assign awaits_tile = active && !step;

  always_ff @(posedge clk) begin
    marked  <= (marked || marks) && !next_taken;
    emitted <= {emitted[TO_SUMS-2:0], emits};
    if (rst) {marked, emitted} <= '0;
  end

  gg_array_tile_loader #(
      .PART_W(PART_W),
      .PARTS (PARTS)
  ) loader (
      .clk,
      .rst,
      .s_word,
      .s_last,
      .s_valid,
      .s_ready,
      .next,
      .next_waits,
      .next_mark,
      .next_valid,
      .next_taken,
      .part_write,
      .part_index,
      .part,
      .tile_full,
      .swap
  );

  gg_array_waits waits (
      .clk,
      .wanted(next_waits),
      .progress,
      .met
  );

  gg_array_window_walker #(
      .ROWS(ROWS),
      .SUM_DEPTH(SUM_DEPTH)
  ) walker (
      .clk,
      .rst,
      .next,
      .next_ready(next_valid && &met),
      .next_taken,
      .tile_full,
      .result_taken(m_valid && m_ready),
      .current,
      .active,
      .lacks_room,
      .finishes,
      .step,
      .restart,
      .swap,
      .emits,
      .fresh,
      .closing,
      .single,
      .inner,
      .outer,
      .segment,
      .kernel_column,
      .kernel_row,
      .last_segment
  );

  gg_delay_line #(2, READER_LATENCY) to_grid (
      .clk,
      .enable(1'b1),
      .data({swap, current.sliding}),
      .delayed({grid_swap, grid_sliding})
  );

  gg_delay_line #(5, TO_SUMS) to_accumulators (
      .clk,
      .enable(1'b1),
      .data({restart, fresh, closing, single, current.maximum}),
      .delayed({sum_restart, sum_fresh, sum_closing, sum_single, sum_maximum})
  );

  for (genvar pixel = 0; pixel < PIXELS; pixel++) begin : g_pixel
    logic [LANES*DATA_W-1:0] vector;
    logic [COLS*COLUMN_W-1:0] column_sums;
    logic [COORDINATE_W-1:0] row_shift;
    logic [LOCAL_W-1:0] column_shift;

    assign column_shift = pixel == 0 ? '0 : current.twin_column;
    assign row_shift = pixel == 0 ? '0 : COORDINATE_W'(current.twin_row);

    gg_array_operand_reader #(
        .LANES (LANES),
        .DATA_W(DATA_W)
    ) reader (
        .clk,
        .rst,
        .step,
        .base(current.base),
        .row_parts({row_shift, kernel_row, current.inner_is_row ? inner : outer}),
        .column_parts({segment, kernel_column, current.inner_is_row ? outer : inner}),
        .column_shift,
        .row_limit(current.row_limit),
        .column_limit(current.column_limit),
        .lanes(last_segment ? current.last_lanes : LANES_W'(ROWS)),
        .pad(current.pad[DATA_W-1:0]),
        .read_enable(read_enable[pixel]),
        .read_address(read_address[pixel*LOCAL_W+:LOCAL_W]),
        .read_data(read_data[pixel*LANES*DATA_W+:LANES*DATA_W]),
        .vector
    );

    gg_array_grid #(
        .ROWS(ROWS),
        .COLS(COLS),
        .DATA_W(DATA_W),
        .PART_W(PART_W),
        .DSP_CHAINS(pixel == 0 || DATA_W != 8 ? ROWS * COLS / 8 : TWIN_DSPS / CHAIN)
    ) grid (
        .clk,
        .part_write,
        .part_index,
        .part,
        .vector,
        .swap(grid_swap),
        .sliding(grid_sliding),
        .sums(column_sums)
    );

    gg_array_accumulator #(
        .COLS  (COLS),
        .DATA_W(DATA_W),
        .IN_W  (COLUMN_W),
        .SUM_W (SUM_W),
        .DEPTH (SUM_DEPTH)
    ) accumulator (
        .clk,
        .rst,
        .restart(sum_restart),
        .valid(emitted[TO_SUMS-1]),
        .fresh(sum_fresh),
        .closing(sum_closing),
        .single(sum_single),
        .maximum(sum_maximum),
        .column_sums,
        .totals(totals[pixel*COLS*SUM_W+:COLS*SUM_W]),
        .totals_valid(totals_valid[pixel])
    );
  end

  gg_fifo #(
      .WIDTH(PIXELS * COLS * SUM_W),
      .DEPTH(SUM_DEPTH)
  ) results (
      .clk,
      .rst,
      .s_data(totals),
      .s_valid(&totals_valid),
      .s_ready(unused_ready),  // the walker reserved the room
      .m_data(m_sums),
      .m_valid,
      .m_ready,
      .count(unused_count)
  );
endmodule

`default_nettype wire
