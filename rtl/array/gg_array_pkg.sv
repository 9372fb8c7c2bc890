// SPDX-License-Identifier: Apache-2.0
// Widths and latencies that the array's blocks share.

`default_nettype none

package gg_array_pkg;
  // No one module uses every constant.
  // verilator lint_off UNUSEDPARAM
  localparam int WORD_W = 256;
  localparam int HEADER_W = $bits(gg_array_isa_pkg::header_t);
  localparam int COUNT_W = gg_array_isa_pkg::HEADER_AFTER_MATRIX_WIDTH;
  localparam int LOCAL_W = gg_array_isa_pkg::MATRIX_BASE_WIDTH;
  localparam int COORDINATE_W = gg_array_isa_pkg::MATRIX_INNER_START_WIDTH;
  localparam int LANES_W = gg_array_isa_pkg::VECTOR_LANES_WIDTH;
  localparam int RESCALE_W = 40;
  localparam int CHAIN = 4;  // products that a packed DSP chain can sum before its halves meet
  localparam int STACK = 3;  // steps whose lanes a stacked vector holds
  localparam int LINE_STEPS = 32;  // in the longest row that a sliding pass remembers
  localparam int LINE_W = 2 * WORD_W;  // bits of resident weights in one read
  localparam int PIECE_W = 8;  // bits in the number of a word, line, row or column in its tile

  localparam int GRID_LATENCY = 9;  // from a vector to its column sums
  localparam int CORRECTOR_LATENCY = 2;  // from those to the accumulators
  // verilator lint_on UNUSEDPARAM

  // How many instructions each unit has finished. A header's waits have the same layout.
  typedef struct packed {
    logic [COUNT_W-1:0] store;
    logic [COUNT_W-1:0] load;
    logic [COUNT_W-1:0] vector;
    logic [COUNT_W-1:0] matrix;
  } progress_t;

  // Where a step is in a sliding pass.
  typedef struct packed {
    logic quads;
    logic slides;
    logic long_taps;
    logic starts;
    logic ends_row;
    logic nearly_ends_row;  // the next step does
  } slide_t;

  // From a read of the activation memory to its data.
  function automatic int memory_latency(input bit pipelined);
    return pipelined ? 6 : 4;
  endfunction

  // From the vector unit's decisions to its lanes, and so from the handshake for sums to the sums.
  function automatic int lane_delay(input bit pipelined);
    return pipelined ? 3 : 0;
  endfunction

  // A tile's rows are stored in pairs, with the two weights of a column side by side.
  function automatic int tile_index(input int row, input int column, input int cols);
    return (row / 2 * cols + column) * 2 + row % 2;
  endfunction

  function automatic int sum_width(input int data_w, input bit mixed);
    return data_w == 8 && !mixed ? 32 : 48;
  endfunction
endpackage

`default_nettype wire
