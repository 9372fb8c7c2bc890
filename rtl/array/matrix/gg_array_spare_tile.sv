// SPDX-License-Identifier: Apache-2.0
// The next pass's weights, which are written while the grid works with the ones before.
//
// Each `write` fills piece number `index` of `tile`, two cycles later. The piece depends on `source`:
//
//   program   a `word`. With `nibbles` or `wide` it expands to two words, and with both, each half
//             of it does. `wide` gives each weight to two rows, for the two bytes of a code.
//   resident  a `line` of the activation memory: two words, as they are
//   rows      the `vector` of the next cycle, as a row, or with `wide` as two
//   columns   that vector as a column

`default_nettype none

module gg_array_spare_tile
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int ROWS = 16,  // rows of multipliers: the inputs of one step
    parameter int COLS = 16,  // columns of multipliers: the output channels of one step
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter bit MATMUL = 1'b0,  // rows and columns may be written
    localparam int LANES = ROWS > COLS ? ROWS : COLS,
    localparam int TILE_W = ROWS * COLS * DATA_W,
    localparam int BUS_W = TILE_W < LINE_W ? TILE_W : LINE_W
) (
    input wire clk,

    input wire                    write,
    input wire [     PIECE_W-1:0] index,
    input wire [             1:0] source,
    input wire                    nibbles,
    input wire                    high_nibbles,
    input wire                    wide,
    input wire [      WORD_W-1:0] word,
    input wire [       BUS_W-1:0] line,
    input wire [LANES*DATA_W-1:0] vector,

    output logic [TILE_W-1:0] tile
);
  localparam int PART_W = TILE_W < WORD_W ? TILE_W : WORD_W;
  localparam int PARTS = TILE_W / PART_W;
  localparam int WEIGHTS = PART_W / DATA_W;

  logic [BUS_W-1:0] bus;
  logic [PARTS-1:0] part_writes;
  logic [ROWS-1:0] row_writes;
  logic [COLS-1:0] column_writes;
  logic takes_vector, pairs_rows;

  // The reverse of `tile_index`.
  function automatic int row_of(input int part, input int at);
    return (part * WEIGHTS + at) / (2 * COLS) * 2 + at % 2;
  endfunction

  function automatic int column_of(input int part, input int at);
    return (part * WEIGHTS + at) / 2 % COLS;
  endfunction

  function automatic logic [BUS_W-1:0] expanded();
    logic [WORD_W/2-1:0] half;
    logic signed [3:0] nibble;

    half = index[0] ? word[WORD_W/2+:WORD_W/2] : word[0+:WORD_W/2];
    for (int at = 0; at < BUS_W / 8; at++) begin
      nibble = wide ? half[4*(at/2)+:4] : word[4*at+:4];
      if (nibbles) expanded[8*at+:8] = high_nibbles ? {nibble, 4'd0} : 8'(nibble);
      else expanded[8*at+:8] = wide ? word[8*(at/2)+:8] : word[8*at%WORD_W+:8];
    end
  endfunction

  always_ff @(posedge clk) begin
    {part_writes, row_writes, column_writes} <= '0;
    takes_vector <= MATMUL && write && source >= TILE_SOURCE_ROWS;
    pairs_rows <= wide;
    if (write) begin
      if (MATMUL && source == TILE_SOURCE_ROWS) begin
        row_writes <= wide ? ROWS'(3) << {index, 1'b0} : ROWS'(1) << index;
      end else if (MATMUL && source == TILE_SOURCE_COLUMNS) begin
        column_writes <= COLS'(1) << index;
      end else if (source == TILE_SOURCE_RESIDENT || nibbles || wide) begin
        part_writes <= PARTS'(3) << {index, 1'b0};
      end else begin
        part_writes <= PARTS'(1) << index;
      end
      bus <= source == TILE_SOURCE_RESIDENT ? line : expanded();
    end
  end

  for (genvar part = 0; part < PARTS; part++) begin : g_part
    logic [PART_W-1:0] weights;

    assign tile[part*PART_W+:PART_W] = weights;

    always_ff @(posedge clk) begin
      if (part_writes[part]) weights <= bus[part*PART_W%BUS_W+:PART_W];
      if (takes_vector) begin
        for (int at = 0; at < WEIGHTS; at++) begin
          if (row_writes[row_of(part, at)]) begin
            weights[at*DATA_W+:DATA_W] <= vector[column_of(part, at)*DATA_W+:DATA_W];
          end
          if (column_writes[column_of(part, at)]) begin
            weights[at*DATA_W+:DATA_W] <= pairs_rows ? vector[row_of(part, at)/2*DATA_W+:DATA_W]
                                                     : vector[row_of(part, at)*DATA_W+:DATA_W];
          end
        end
      end
    end
  end
endmodule

`default_nettype wire
