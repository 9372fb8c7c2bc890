// SPDX-License-Identifier: Apache-2.0
// Takes the matrix unit's words: holds the next instruction, and passes on the weight tiles that
// follow it, one piece a cycle from the cycle after `swap`.
//
// A piece is a word, or half of one if its weights are both `nibbles` and `wide`. `tile_full` and
// `swap` belong to the step's own cycle. The spare tile is left alone while it is `reserved` for an
// instruction that fetches its tiles from the activation memory.

`default_nettype none

module gg_array_tile_loader
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int PARTS = 8,  // words in a tile of plain weights
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter bit MIXED = 1'b0  // 8-bit weights also serve 16-bit activations, stored as pairs
) (
    input wire clk,
    input wire rst,

    input  wire  [WORD_W-1:0] s_word,
    input  wire               s_last,
    input  wire               s_valid,
    output logic              s_ready,

    output matrix_t     next,
    output tile_fetch_t next_fetch,
    output progress_t   next_waits,
    output logic        next_mark,
    output logic        next_valid,
    input  wire         next_taken,

    output logic               writes,   // piece number `index`, from `s_word`
    output logic [PIECE_W-1:0] index,
    output logic               nibbles,
    output logic               wide,
    input  wire                reserved,
    input  wire                fetched,  // the last piece of a tile from the activation memory
    output logic               tile_full,
    input  wire                swap
);
  localparam int LOW_W = WORD_W - HEADER_W;
  localparam int COMPACT_PARTS = (PARTS + 1) / 2;

  typedef enum logic [1:0] {
    FIRST_WORD,
    SECOND_WORD,
    FETCH_WORD,
    TILES
  } state_t;

  // The last rows take their weights three cycles after the swap, and must not be written sooner.
  function automatic logic [1:0] guard(input int pieces);
    return pieces == 1 ? 2'b11 : pieces == 2 ? 2'b01 : 2'b00;
  endfunction

  state_t state;
  logic [1:0] recent_swaps;
  logic takes, has_room, compact, ends_tile, ends_word, has_tiles;

  assign nibbles = DATA_W == 8 && next.nibbles;
  assign wide = MIXED && next.wide;
  assign compact = nibbles || wide;
  assign has_tiles = next.tile_source == TILE_SOURCE_PAYLOAD;
  assign ends_tile = index == PIECE_W'(compact ? COMPACT_PARTS - 1 : PARTS - 1);
  assign ends_word = !(nibbles && wide) || COMPACT_PARTS == 1 || index[0];
  assign has_room = !tile_full && !reserved
      && (recent_swaps & (compact ? guard(COMPACT_PARTS) : guard(PARTS))) == '0;
  assign s_ready = state == TILES ? has_room && ends_word : !next_valid;
  assign takes = s_valid && s_ready;
  assign writes = s_valid && state == TILES && has_room;

  always_ff @(posedge clk) begin
    recent_swaps <= {recent_swaps[0], swap};
    if (next_taken) next_valid <= 1'b0;
    if (swap) tile_full <= 1'b0;
    if (fetched || (writes && ends_tile)) tile_full <= 1'b1;
    if (writes) index <= ends_tile ? '0 : index + 1'b1;
    if (s_valid && !next_valid) begin  // `takes` would put `has_room` before these wide enables
      case (state)
        FIRST_WORD: begin
          next[LOW_W-1:0] <= s_word[HEADER_W+:LOW_W];
          next_waits <= s_word[HEADER_AFTER_MATRIX_LSB+:$bits(progress_t)];
          next_mark <= s_word[HEADER_MARK_LSB];
          state <= SECOND_WORD;
        end
        SECOND_WORD: begin
          next[$bits(matrix_t)-1:LOW_W] <= s_word[$bits(matrix_t)-LOW_W-1:0];
          next_valid <= has_tiles;
          if (has_tiles) state <= TILES;
          else state <= FETCH_WORD;
        end
        FETCH_WORD: begin
          next_fetch <= s_word[$bits(tile_fetch_t)-1:0];
          next_valid <= 1'b1;
        end
        default: ;
      endcase
    end
    if (takes && s_last) state <= FIRST_WORD;
    if (rst) begin
      state <= FIRST_WORD;
      {index, recent_swaps, next_valid, tile_full} <= '0;
    end
  end
endmodule

`default_nettype wire
