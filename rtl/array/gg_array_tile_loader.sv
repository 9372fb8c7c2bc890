// SPDX-License-Identifier: Apache-2.0
// Takes the matrix unit's words: holds the next instruction, and fills the spare weight tile while
// the grid works with the other one.
//
// A tile loads at one word a cycle, from the cycle after `swap`. Its parts reach the grid as late
// as the steps do, so `tile_full` and `swap` belong to the step's own cycle.

`default_nettype none

module gg_array_tile_loader
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int PART_W = 256,  // bits of a weight tile that are written at once
    parameter int PARTS = 8,  // writes that fill a tile
    localparam int INDEX_W = PARTS > 1 ? $clog2(PARTS) : 1
) (
    input wire clk,
    input wire rst,

    input  wire  [WORD_W-1:0] s_word,
    input  wire               s_last,
    input  wire               s_valid,
    output logic              s_ready,

    output matrix_t   next,
    output progress_t next_waits,
    output logic      next_mark,
    output logic      next_valid,
    input  wire       next_taken,

    output logic               part_write,
    output logic [INDEX_W-1:0] part_index,
    output logic [ PART_W-1:0] part,
    output logic               tile_full,
    input  wire                swap
);
  // The last rows take their weights three cycles after the swap, and must not be written sooner.
  localparam logic [1:0] GUARD = PARTS == 1 ? 2'b11 : PARTS == 2 ? 2'b01 : 2'b00;
  localparam int LOW_W = WORD_W - HEADER_W;

  typedef enum logic [1:0] {
    FIRST_WORD,
    SECOND_WORD,
    TILES
  } state_t;

  state_t state;
  logic [1:0] recent_swaps;
  logic [INDEX_W-1:0] index;
  logic takes, takes_part;

  assign s_ready = state == TILES ? !tile_full && (recent_swaps & GUARD) == '0 : !next_valid;
  assign takes = s_valid && s_ready;
  assign takes_part = takes && state == TILES;

  always_ff @(posedge clk) begin
    recent_swaps <= {recent_swaps[0], swap};
    if (next_taken) next_valid <= 1'b0;
    if (swap) tile_full <= 1'b0;
    if (takes) begin
      case (state)
        FIRST_WORD: begin
          next[LOW_W-1:0] <= s_word[HEADER_W+:LOW_W];
          next_waits <= s_word[HEADER_AFTER_MATRIX_LSB+:$bits(progress_t)];
          next_mark <= s_word[HEADER_MARK_LSB];
          state <= SECOND_WORD;
        end
        SECOND_WORD: begin
          next[$bits(matrix_t)-1:LOW_W] <= s_word[$bits(matrix_t)-LOW_W-1:0];
          next_valid <= 1'b1;
          state <= TILES;
        end
        default: begin
          index <= index == INDEX_W'(PARTS - 1) ? '0 : index + 1'b1;
          if (index == INDEX_W'(PARTS - 1)) tile_full <= 1'b1;
        end
      endcase
      if (s_last) state <= FIRST_WORD;
    end
    if (rst) begin
      state <= FIRST_WORD;
      {index, recent_swaps, next_valid, tile_full} <= '0;
    end
  end

  // A write left over from before a reset comes ahead of every write of the next tile.
  gg_delay_line #(
      .WIDTH (1 + INDEX_W + PART_W),
      .CYCLES(READER_LATENCY)
  ) to_grid (
      .clk,
      .enable(1'b1),
      .data({takes_part, index, s_word[PART_W-1:0]}),
      .delayed({part_write, part_index, part})
  );
endmodule

`default_nettype wire
