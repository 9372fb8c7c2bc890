// SPDX-License-Identifier: Apache-2.0
// Runs matrix instructions: reads activations, multiplies them by weight tiles, accumulates, and
// queues the closing pass's sums for the vector unit.
//
// PIXELS lanes work on different pixels with the same weights. An instruction counts as finished
// with its last step; its reads end three cycles later, before any write that waited for it.

`default_nettype none

`include "gg_assert.svh"

module gg_array_matrix_unit
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int ROWS = 16,  // rows of multipliers: the inputs of one step
    parameter int COLS = 16,  // columns of multipliers: the output channels of one step
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter bit MIXED = 1'b0,  // 8-bit weights also serve 16-bit activations, stored as pairs
    parameter bit MATMUL = 1'b0,  // tiles may be rows or columns of a computed tensor
    parameter bit QUADS = 1'b0,  // a step can read 2 x 2 pixels
    parameter int PIXELS = 1,  // pixels that are computed at once: 1 or 2
    // DSPs for the second pixel's 8-bit multipliers; the rest are in LUTs.
    parameter int TWIN_DSPS = 28,
    parameter int PRODUCTS_PER_DSP = 2,  // of 8 bits: 1 or 2
    parameter int LUT_PRODUCTS = 0,  // of the first pixel's 8-bit products, those made in LUTs
    parameter bit PIPELINED = 1'b0,  // more pipeline stages, for a slower FPGA
    parameter int SUM_DEPTH = 512,  // pixels in one pass at most
    localparam int LANES = ROWS > COLS ? ROWS : COLS,
    localparam int TILE_W = ROWS * COLS * DATA_W,
    localparam int BUS_W = TILE_W < LINE_W ? TILE_W : LINE_W,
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
    input  wire  [              BUS_W-1:0] read_line,

    output logic [PIXELS*COLS*SUM_W-1:0] m_sums,  // `lane_delay` cycles after the handshake
    output logic                         m_valid,
    input  wire                          m_ready,

    // What the unit does in this cycle. With none of these it waits for the program.
    output logic step,
    output logic awaits_tile,
    output logic awaits_load,
    output logic awaits_drain,
    output logic marks
);
  localparam int COLUMN_W = 2 * DATA_W + 1 + $clog2(ROWS) + (MIXED ? 7 : 0);
  localparam int ADDRESS_W = $clog2(SUM_DEPTH);
  localparam int READER_LATENCY = memory_latency(PIPELINED) + 4;  // from a step to its vector
  localparam int TWIN_DSP_PRODUCTS = TWIN_DSPS / CHAIN * CHAIN * PRODUCTS_PER_DSP;
  localparam int TO_SUMS = READER_LATENCY + GRID_LATENCY + CORRECTOR_LATENCY - 2;

  matrix_t next;
  tile_fetch_t next_fetch;
  // The walker's own loops take the fields that the readers do not.
  // verilator lint_off UNUSEDSIGNAL
  matrix_t current;
  // verilator lint_on UNUSEDSIGNAL
  progress_t next_waits;
  slide_t slide;
  logic [3:0] met;
  logic [COORDINATE_W-1:0] inner, outer, segment, kernel_column, kernel_row;
  logic [ADDRESS_W-1:0] address;
  logic next_mark, next_valid, next_taken, tile_full, active, lacks_room, marked;
  logic wants_tile, more_tiles, priming, swap, emits, fresh, closing, single, last_segment;
  logic [PIXELS*COLS*SUM_W-1:0] totals;
  logic [PIXELS-1:0] totals_valid;
  logic [TO_SUMS-1:0] emitted;
  logic [WORD_W-1:0] word;
  logic word_last, word_valid, word_ready, result_taken;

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

  gg_pipeline_stage #(
      .WIDTH(1 + WORD_W),
      .WORDS(PIPELINED ? 4 : 0)
  ) from_sequencer (
      .clk,
      .rst,
      .s_data ({s_last, s_word}),
      .s_valid,
      .s_ready,
      .m_data ({word_last, word}),
      .m_valid(word_valid),
      .m_ready(word_ready)
  );

  gg_array_waits waits (
      .clk,
      .wanted(next_waits),
      .progress,
      .met
  );

  gg_array_window_walker #(
      .ROWS(ROWS),
      .PIPELINED(PIPELINED),
      .SUM_DEPTH(SUM_DEPTH)
  ) walker (
      .clk,
      .rst,
      .next,
      .next_ready(next_valid && &met),
      .next_taken,
      .tile_full,
      .result_taken,
      .current,
      .active,
      .lacks_room,
      .wants_tile,
      .more_tiles,
      .finishes,
      .step,
      .priming,
      .swap,
      .emits,
      .sum_address(address),
      .slide,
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

  // Weights reach the spare tile as late as the steps reach the grid.
  logic [PIECE_W-1:0] word_index, fetch_index, piece_index;
  logic [LOCAL_W-1:0] fetch_address;
  logic [LANES_W-1:0] lanes, fetch_lanes;
  logic [WORD_W-1:0] piece_word;
  logic [TILE_W-1:0] tile;
  logic [7:0] fetch_zero_point, zero_point;
  logic [1:0] piece_source;
  logic wide, fetching, is_computed, fetches, fetched, word_writes, word_nibbles, word_wide;
  logic reserved, piece_write, piece_nibbles, piece_high, piece_wide;

  assign wide = MIXED && current.wide;
  assign lanes = last_segment ? current.last_lanes : LANES_W'(ROWS);
  assign fetching = current.tile_source != TILE_SOURCE_PAYLOAD;
  assign is_computed = MATMUL && current.tile_source >= TILE_SOURCE_ROWS;

  // A cycle late is early enough: two words of an instruction come before its first tile.
  gg_delay_line #(1, int'(PIPELINED)) to_loader (
      .clk,
      .enable(1'b1),
      .data(fetching && more_tiles),
      .delayed(reserved)
  );

  gg_array_tile_loader #(
      .PARTS ((TILE_W + WORD_W - 1) / WORD_W),
      .DATA_W(DATA_W),
      .MIXED (MIXED)
  ) loader (
      .clk,
      .rst,
      .s_word(word),
      .s_last(word_last),
      .s_valid(word_valid),
      .s_ready(word_ready),
      .next,
      .next_fetch,
      .next_waits,
      .next_mark,
      .next_valid,
      .next_taken,
      .writes(word_writes),
      .index(word_index),
      .nibbles(word_nibbles),
      .wide(word_wide),
      .reserved,
      .fetched,
      .tile_full,
      .swap
  );

  gg_array_tile_fetcher #(
      .ROWS (ROWS),
      .COLS (COLS),
      .LINES(TILE_W / BUS_W)
  ) fetcher (
      .clk,
      .load(next_taken),
      .next(next_fetch),
      .source(MATMUL ? current.tile_source : TILE_SOURCE_RESIDENT),
      .wide,
      .pass_lanes(lanes),
      .wanted(fetching && wants_tile),
      .swap,
      .fetches,
      .completes(fetched),
      .index(fetch_index),
      .address(fetch_address),
      .lanes(fetch_lanes),
      .zero_point(fetch_zero_point)
  );

  // A write left over from before a reset comes ahead of every write of the next tile.
  gg_delay_line #(6 + PIECE_W + WORD_W, READER_LATENCY - 1) to_tile (
      .clk,
      .enable(1'b1),
      .data({
        word_writes || fetches,
        word_nibbles,
        next.high_nibbles,
        fetches ? {wide, current.tile_source, fetch_index} : {word_wide, TILE_SOURCE_PAYLOAD, word_index},
        word
      }),
      .delayed({
        piece_write, piece_nibbles, piece_high, piece_wide, piece_source, piece_index, piece_word
      })
  );

  gg_array_spare_tile #(
      .ROWS  (ROWS),
      .COLS  (COLS),
      .DATA_W(DATA_W),
      .MATMUL(MATMUL)
  ) spare (
      .clk,
      .write(piece_write),
      .index(piece_index),
      .source(piece_source),
      .nibbles(DATA_W == 8 && piece_nibbles),
      .high_nibbles(piece_high),
      .wide(MIXED && piece_wide),
      .word(piece_word),
      .line(read_line),
      .vector(g_pixel[0].vector),
      .tile
  );

  slide_t coming_slide;
  logic [ADDRESS_W-1:0] sum_address;
  logic grid_swap, grid_wide, grid_centred, grid_priming, grid_slides;
  logic sum_fresh, sum_closing, sum_single, sum_maximum;

  gg_delay_line #($bits(slide_t), READER_LATENCY - 1) to_taps (
      .clk,
      .enable(1'b1),
      .data(slide),
      .delayed(coming_slide)
  );

  always_ff @(posedge clk) grid_slides <= coming_slide.slides;

  gg_delay_line #(12, READER_LATENCY) to_grid (
      .clk,
      .enable(1'b1),
      .data({swap, wide, current.centred, priming, is_computed ? fetch_zero_point : 8'd0}),
      .delayed({grid_swap, grid_wide, grid_centred, grid_priming, zero_point})
  );

  gg_delay_line #(4 + ADDRESS_W, TO_SUMS) to_accumulators (
      .clk,
      .enable(1'b1),
      .data({address, fresh, closing, single, current.maximum}),
      .delayed({sum_address, sum_fresh, sum_closing, sum_single, sum_maximum})
  );

  logic [3*COLS*DATA_W-1:0] quad_taps;

  if (QUADS) begin : g_quads
    gg_array_quad_reader #(
        .COLS(COLS),
        .MEMORY_LATENCY(memory_latency(PIPELINED))
    ) reader (
        .clk,
        .step(step && current.quads),
        .maximum(current.maximum),
        .row_parts({kernel_row, current.inner_is_row ? inner : outer}),
        .column_parts({segment, kernel_column, current.inner_is_row ? outer : inner}),
        .row_shift(current.twin_row),
        .column_shift(current.twin_column),
        .row_limit(current.row_limit),
        .column_limit(current.column_limit),
        .lanes,
        .pad(current.pad[7:0]),
        .line(read_line),
        .taps(quad_taps)
    );
  end else begin : g_no_quads
    assign quad_taps = '0;
  end

  for (genvar pixel = 0; pixel < PIXELS; pixel++) begin : g_pixel
    logic [LANES*DATA_W-1:0] vector;
    logic [2*DATA_W-1:0] pads;
    logic [COLS*COLUMN_W-1:0] grid_sums, column_sums;
    logic [COORDINATE_W-1:0] row_shift;
    logic [LOCAL_W-1:0] column_shift;
    logic direct;

    assign column_shift = pixel == 0 ? '0 : current.twin_column;
    assign row_shift = pixel == 0 ? '0 : COORDINATE_W'(current.twin_row);
    assign direct = pixel == 0 && fetching && wants_tile;

    gg_array_operand_reader #(
        .ROWS(ROWS),
        .MEMORY_LATENCY(memory_latency(PIPELINED)),
        .LANES(LANES),
        .DATA_W(DATA_W)
    ) reader (
        .clk,
        .rst,
        .step(step || (pixel == 0 && fetches)),
        .direct,
        .wide(wide && !direct),
        .stacked(current.stacked && !direct),
        .base(direct ? fetch_address : current.base),
        .row_parts({row_shift, kernel_row, current.inner_is_row ? inner : outer}),
        .column_parts({segment, kernel_column, current.inner_is_row ? outer : inner}),
        .column_shift,
        .row_limit(current.row_limit),
        .column_limit(current.column_limit),
        .lanes(direct ? (MATMUL ? fetch_lanes : '0) : priming ? '0 : lanes),
        .pad(current.pad),
        .read_enable(read_enable[pixel]),
        .read_address(read_address[pixel*LOCAL_W+:LOCAL_W]),
        .read_data(read_data[pixel*LANES*DATA_W+:LANES*DATA_W]),
        .vector,
        .pads
    );

    gg_array_grid #(
        .ROWS(ROWS),
        .COLS(COLS),
        .DATA_W(DATA_W),
        .SUM_W(COLUMN_W),
        .QUADS(QUADS),
        .PRODUCTS_PER_DSP(PRODUCTS_PER_DSP),
        .LUT_PRODUCTS(DATA_W != 8 ? 0 : pixel == 0 ? LUT_PRODUCTS : ROWS * COLS - TWIN_DSP_PRODUCTS)
    ) grid (
        .clk,
        .tile,
        .swap(grid_swap),
        .vector,
        .pad(pads),
        .wide(MIXED && grid_wide),
        .slide(coming_slide),
        .quad_taps,
        .sums(grid_sums)
    );

    gg_array_sum_corrector #(
        .ROWS  (ROWS),
        .COLS  (COLS),
        .DATA_W(DATA_W),
        .SUM_W (COLUMN_W),
        .MATMUL(MATMUL)
    ) corrector (
        .clk,
        .vector(vector[ROWS*DATA_W-1:0]),
        .wide(MIXED && grid_wide),
        .joins(MIXED && grid_wide && grid_slides),
        .centred(grid_centred),
        .priming(grid_priming),
        .weight_zero_point(zero_point),
        .sums(grid_sums),
        .corrected(column_sums)
    );

    gg_array_accumulator #(
        .COLS  (COLS),
        .CODE_W(MIXED ? 17 : DATA_W),  // a 16-bit code less 128
        .IN_W  (COLUMN_W),
        .SUM_W (SUM_W),
        .DEPTH (SUM_DEPTH)
    ) accumulator (
        .clk,
        .rst,
        .valid(emitted[TO_SUMS-1]),
        .address(sum_address),
        .fresh(sum_fresh),
        .closing(sum_closing),
        .single(sum_single),
        .maximum(sum_maximum),
        .column_sums,
        .totals(totals[pixel*COLS*SUM_W+:COLS*SUM_W]),
        .totals_valid(totals_valid[pixel])
    );
  end

  if (PIPELINED) begin : g_delayed_sums
    gg_array_result_queue #(
        .WIDTH(PIXELS * COLS * SUM_W),
        .DEPTH(SUM_DEPTH)
    ) results (
        .clk,
        .rst,
        .s_data (totals),
        .s_valid(&totals_valid),
        .m_data (m_sums),
        .m_valid,
        .m_ready
    );
  end else begin : g_prompt_sums
    logic [$clog2(SUM_DEPTH+1)-1:0] unused_count;
    logic has_room;

    gg_fifo #(
        .WIDTH(PIXELS * COLS * SUM_W),
        .DEPTH(SUM_DEPTH)
    ) results (
        .clk,
        .rst,
        .s_data(totals),
        .s_valid(&totals_valid),
        .s_ready(has_room),
        .m_data(m_sums),
        .m_valid,
        .m_ready,
        .count(unused_count)
    );

    `GG_ASSERT(walker_reserved_the_room, !(&totals_valid) || has_room)
  end

  gg_delay_line #(1, int'(PIPELINED)) to_walker (
      .clk,
      .enable(1'b1),
      .data(m_valid && m_ready),
      .delayed(result_taken)
  );

  `GG_ASSERT(one_source_fills_the_spare_tile, !(word_writes && fetches))
  `GG_ASSERT(fetches_leave_the_port_to_steps, !(fetches && step))
endmodule

`default_nettype wire
