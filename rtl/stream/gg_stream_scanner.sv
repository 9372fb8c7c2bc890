// SPDX-License-Identifier: Apache-2.0
// Walks a window generator over its frames, and says which steps complete a window.
//
// A frame is ROWS x COLUMNS positions of GROUPS steps each. Those within IN_ROWS x IN_COLUMNS take
// a beat, and the rest pass by themselves. Windows complete from position FIRST on: OUT_COLUMNS of
// them HOP apart, in OUT_ROWS rows that are ROW_HOP apart. The last of them may be past the
// frame's end, in its padding. They then complete on the steps of the next frame, or on empty
// steps for as long as that has not begun, so padding costs no cycles.

`default_nettype none

module gg_stream_scanner #(
    parameter int GROUPS = 1,  // steps at each position
    parameter int IN_ROWS = 4,  // rows that take input
    parameter int IN_COLUMNS = 4,  // positions in a row that take input
    parameter int FIRST_ROW = 1,  // the row in which the first window completes
    parameter int FIRST_COLUMN = 1,  // the position in that row
    parameter int OUT_ROWS = 4,  // rows of windows
    parameter int OUT_COLUMNS = 4,  // positions in a row that complete a window
    parameter int ROW_HOP = 1,  // rows from one row of windows to the next
    parameter int HOP = 1,  // positions from one window to the next
    parameter int COLUMNS = 4,  // positions in a row, with those that take no input
    localparam int OUT_ROW_W    = gg_stream_pkg::index_bits(OUT_ROWS),
    localparam int OUT_COLUMN_W = gg_stream_pkg::index_bits(OUT_COLUMNS)
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     enable,
    input  wire                     s_valid,
    output logic                    s_ready,
    output logic                    step,
    output logic                    completes,
    output logic [   OUT_ROW_W-1:0] out_row,
    output logic [OUT_COLUMN_W-1:0] out_column
);
  localparam int FIRST = FIRST_ROW * COLUMNS + FIRST_COLUMN;
  localparam int ROWS = gg_stream_pkg::larger(
      IN_ROWS, gg_stream_pkg::larger(FIRST / COLUMNS + 1, (OUT_ROWS - 1) * ROW_HOP + 1)
  );
  localparam int LAST = FIRST + (OUT_ROWS - 1) * ROW_HOP * COLUMNS + (OUT_COLUMNS - 1) * HOP;
  localparam bit FLUSHES = LAST >= ROWS * COLUMNS;  // windows complete past the frame's end
  localparam int ROW_GAP = ROW_HOP * COLUMNS - (OUT_COLUMNS - 1) * HOP;
  localparam int GAP_W = gg_stream_pkg::index_bits(gg_stream_pkg::larger(HOP, ROW_GAP));
  localparam int ROW_W = gg_stream_pkg::index_bits(ROWS);
  localparam int COLUMN_W = gg_stream_pkg::index_bits(COLUMNS);

  if (COLUMNS < IN_COLUMNS || COLUMNS <= (OUT_COLUMNS - 1) * HOP) begin : g_illegal
    $error("gg_stream_scanner: COLUMNS must hold a row of the input and a row of windows");
  end

  logic [gg_stream_pkg::index_bits(GROUPS)-1:0] unused_group;
  logic [ROW_W-1:0] row;
  logic [COLUMN_W-1:0] column;
  logic [GAP_W-1:0] gap;  // positions before the next window
  logic first_group, last_group, first_column, last_column, first_row, last_out_column;
  logic last_out_row, unused_last_row, unused_first_out_column, unused_first_out_row;
  logic active;  // between a frame's first window and its last
  logic filler, flush, flushing, moves, emits;

  assign filler = (COLUMNS > IN_COLUMNS && int'(column) >= IN_COLUMNS)
      || (ROWS > IN_ROWS && int'(row) >= IN_ROWS);
  assign flush = FLUSHES
      && (first_group ? first_row && first_column && active && !s_valid : flushing);
  assign s_ready = enable && !filler && (!FLUSHES || first_group || !flushing);
  assign step = enable && (s_valid || filler || flush);
  assign completes = active ? gap == '0
      : row == ROW_W'(FIRST / COLUMNS) && column == COLUMN_W'(FIRST % COLUMNS);
  assign moves = step && last_group && !flush;
  assign emits = step && last_group && completes;

  always_ff @(posedge clk) begin
    if (step) flushing <= flush;
    if (step && last_group) begin
      gap <= !completes ? gap - 1'b1 : last_out_column ? GAP_W'(ROW_GAP - 1) : GAP_W'(HOP - 1);
    end
    if (emits) active <= !(last_out_column && last_out_row);
    if (rst) active <= 1'b0;
  end

  gg_stream_counter #(
      .COUNT(GROUPS)
  ) groups (
      .clk,
      .rst,
      .step,
      .value(unused_group),
      .first(first_group),
      .last (last_group)
  );

  gg_stream_counter #(
      .COUNT(COLUMNS)
  ) columns (
      .clk,
      .rst,
      .step (moves),
      .value(column),
      .first(first_column),
      .last (last_column)
  );

  gg_stream_counter #(
      .COUNT(ROWS)
  ) rows (
      .clk,
      .rst,
      .step (moves && last_column),
      .value(row),
      .first(first_row),
      .last (unused_last_row)
  );

  gg_stream_counter #(
      .COUNT(OUT_COLUMNS)
  ) out_columns (
      .clk,
      .rst,
      .step (emits),
      .value(out_column),
      .first(unused_first_out_column),
      .last (last_out_column)
  );

  gg_stream_counter #(
      .COUNT(OUT_ROWS)
  ) out_rows (
      .clk,
      .rst,
      .step (emits && last_out_column),
      .value(out_row),
      .first(unused_first_out_row),
      .last (last_out_row)
  );
endmodule

`default_nettype wire
