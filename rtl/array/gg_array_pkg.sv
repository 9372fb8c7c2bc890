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

  localparam int MEMORY_LATENCY = 4;  // from a read of the activation memory to its data
  localparam int READER_LATENCY = MEMORY_LATENCY + 4;  // from a step to its vector
  localparam int GRID_LATENCY = 9;  // from a vector to its column sums
  // verilator lint_on UNUSEDPARAM

  // How many instructions each unit has finished. A header's waits have the same layout.
  typedef struct packed {
    logic [COUNT_W-1:0] store;
    logic [COUNT_W-1:0] load;
    logic [COUNT_W-1:0] vector;
    logic [COUNT_W-1:0] matrix;
  } progress_t;

  function automatic int sum_width(input int data_w, input bit mixed);
    return data_w == 8 && !mixed ? 32 : 48;
  endfunction
endpackage

`default_nettype wire
