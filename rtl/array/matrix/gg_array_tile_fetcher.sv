// SPDX-License-Identifier: Apache-2.0
// Reads a pass's weight tile from the activation memory, one piece a cycle while it is `wanted`.
//
// The pieces are lines of a resident tile, or the rows or columns of a computed one. Lines and rows
// are `stride` apart, and run on from each tile to the next. Columns are `stride` apart too, and
// each tile's start where the lanes of the one before ended. Weights that the pass does not use are
// not read: `lanes` leaves them out.

`default_nettype none

module gg_array_tile_fetcher
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int ROWS = 16,  // rows of multipliers: the inputs of one step
    parameter int COLS = 16,  // columns of multipliers: the output channels of one step
    parameter int LINES = 4  // lines in a resident tile
) (
    input wire clk,

    input wire              load,
    input wire tile_fetch_t next,

    input wire [        1:0] source,
    input wire               wide,
    input wire [LANES_W-1:0] pass_lanes,  // lanes of activations that the pass uses
    input wire               wanted,
    input wire               swap,

    output logic               fetches,
    output logic               completes,
    output logic [PIECE_W-1:0] index,
    output logic [LOCAL_W-1:0] address,
    output logic [LANES_W-1:0] lanes,
    output logic [        7:0] zero_point
);
  logic [LOCAL_W-1:0] stride, next_tile;
  logic [LANES_W-1:0] columns, used_rows;
  logic [PIECE_W-1:0] last_index;
  logic [1:0] recent_swaps;
  logic is_resident, by_columns;

  assign is_resident = source == TILE_SOURCE_RESIDENT;
  assign by_columns = source == TILE_SOURCE_COLUMNS;
  assign used_rows = pass_lanes >> wide;
  assign last_index = PIECE_W'(is_resident ? LINES - 1 : by_columns ? COLS - 1
      : wide ? ROWS / 2 - 1 : ROWS - 1);
  // The last rows take their weights three cycles after the swap, and must not be written sooner.
  assign fetches = wanted && (recent_swaps == '0 || (is_resident && LINES >= CHAIN));
  assign completes = fetches && index == last_index;
  assign lanes = by_columns ? (LANES_W'(index) < columns ? used_rows : '0)
      : (LANES_W'(index) < used_rows ? columns : '0);

  always_ff @(posedge clk) begin
    recent_swaps <= {recent_swaps[0], swap};
    if (fetches) begin
      index <= completes ? '0 : index + 1'b1;
      address <= completes && by_columns ? next_tile : address + stride;
      if (index == '0) next_tile <= address + (LOCAL_W'(ROWS) >> wide);
    end
    if (load) begin
      index <= '0;
      address <= next.address;
      stride <= next.stride;
      columns <= next.columns;
      zero_point <= next.zero_point;
    end
  end
endmodule

`default_nettype wire
