// SPDX-License-Identifier: Apache-2.0
// Written by scripts/generate_registers.py from rtl/array/array_registers.rdl.

`default_nettype none

package gg_array_registers_pkg;
  // No one module uses every constant.
  // verilator lint_off UNUSEDPARAM
  localparam int ARRAY_REGISTERS_ADDRESS_W = 7;
  localparam int WATCHDOG_CYCLES = 65536;
  localparam int TIMEOUT_FACTOR = 20;

  localparam logic [2:0] FAULT_NONE = 3'd0;
  localparam logic [2:0] FAULT_BUS = 3'd1;
  localparam logic [2:0] FAULT_INSTRUCTION = 3'd2;
  localparam logic [2:0] FAULT_STALLED = 3'd3;
  localparam logic [2:0] FAULT_SETUP = 3'd4;

  localparam int IDENTITY_ADDRESS = 'h0;
  localparam int IDENTITY_BITS = 32;
  localparam logic [31:0] IDENTITY_RESET = 32'h47474102;
  localparam int IDENTITY_VERSION_LSB = 0;
  localparam int IDENTITY_VERSION_WIDTH = 8;
  localparam int IDENTITY_MAGIC_LSB = 8;
  localparam int IDENTITY_MAGIC_WIDTH = 24;
  typedef struct packed {
    logic [23:0] magic;
    logic [7:0] version;
  } identity_t;

  localparam int GEOMETRY_ADDRESS = 'h4;
  localparam int GEOMETRY_BITS = 32;
  localparam int GEOMETRY_ROWS_LSB = 0;
  localparam int GEOMETRY_ROWS_WIDTH = 8;
  localparam int GEOMETRY_COLS_LSB = 8;
  localparam int GEOMETRY_COLS_WIDTH = 8;
  localparam int GEOMETRY_DATA_BITS_LSB = 16;
  localparam int GEOMETRY_DATA_BITS_WIDTH = 8;
  localparam int GEOMETRY_PIXELS_LSB = 24;
  localparam int GEOMETRY_PIXELS_WIDTH = 4;
  localparam int GEOMETRY_MIXED_LSB = 28;
  localparam int GEOMETRY_MIXED_WIDTH = 1;
  localparam int GEOMETRY_MATMUL_LSB = 29;
  localparam int GEOMETRY_MATMUL_WIDTH = 1;
  localparam int GEOMETRY_RESIDENT_LSB = 30;
  localparam int GEOMETRY_RESIDENT_WIDTH = 1;
  localparam int GEOMETRY_PIPELINED_LSB = 31;
  localparam int GEOMETRY_PIPELINED_WIDTH = 1;
  typedef struct packed {
    logic pipelined;
    logic resident;
    logic matmul;
    logic mixed;
    logic [3:0] pixels;
    logic [7:0] data_bits;
    logic [7:0] cols;
    logic [7:0] rows;
  } geometry_t;

  localparam int DEPTHS_ADDRESS = 'h8;
  localparam int DEPTHS_BITS = 32;
  localparam int DEPTHS_ACTIVATIONS_LSB = 0;
  localparam int DEPTHS_ACTIVATIONS_WIDTH = 8;
  localparam int DEPTHS_SUMS_LSB = 8;
  localparam int DEPTHS_SUMS_WIDTH = 8;
  localparam int DEPTHS_PROGRAM_WORDS_LSB = 16;
  localparam int DEPTHS_PROGRAM_WORDS_WIDTH = 8;
  localparam int DEPTHS_RING_HALVINGS_LSB = 24;
  localparam int DEPTHS_RING_HALVINGS_WIDTH = 8;
  typedef struct packed {
    logic [7:0] ring_halvings;
    logic [7:0] program_words;
    logic [7:0] sums;
    logic [7:0] activations;
  } depths_t;

  localparam int FEATURES_ADDRESS = 'hc;
  localparam int FEATURES_BITS = 32;
  localparam int FEATURES_QUADS_LSB = 0;
  localparam int FEATURES_QUADS_WIDTH = 1;

  localparam int CONTROL_ADDRESS = 'h10;
  localparam int CONTROL_BITS = 32;
  localparam int CONTROL_START_LSB = 0;
  localparam int CONTROL_START_WIDTH = 1;
  localparam int CONTROL_SOFT_RESET_LSB = 1;
  localparam int CONTROL_SOFT_RESET_WIDTH = 1;
  localparam int CONTROL_ACKNOWLEDGE_LSB = 2;
  localparam int CONTROL_ACKNOWLEDGE_WIDTH = 1;
  localparam int CONTROL_SAME_PROGRAM_LSB = 3;
  localparam int CONTROL_SAME_PROGRAM_WIDTH = 1;
  typedef struct packed {
    logic same_program;
    logic acknowledge;
    logic soft_reset;
    logic start;
  } control_t;

  localparam int STATUS_ADDRESS = 'h14;
  localparam int STATUS_BITS = 32;
  localparam int STATUS_BUSY_LSB = 0;
  localparam int STATUS_BUSY_WIDTH = 1;
  localparam int STATUS_DONE_LSB = 1;
  localparam int STATUS_DONE_WIDTH = 1;
  localparam int STATUS_FAULT_LSB = 2;
  localparam int STATUS_FAULT_WIDTH = 3;
  typedef struct packed {
    logic [2:0] fault;
    logic done;
    logic busy;
  } status_t;

  localparam int PROGRAM_ADDRESS_ADDRESS = 'h20;
  localparam int PROGRAM_ADDRESS_BITS = 32;
  localparam int PROGRAM_ADDRESS_VALUE_LSB = 0;
  localparam int PROGRAM_ADDRESS_VALUE_WIDTH = 32;

  localparam int PROGRAM_WORDS_ADDRESS = 'h24;
  localparam int PROGRAM_WORDS_BITS = 32;
  localparam int PROGRAM_WORDS_VALUE_LSB = 0;
  localparam int PROGRAM_WORDS_VALUE_WIDTH = 32;

  localparam int WORK_ADDRESS_ADDRESS = 'h28;
  localparam int WORK_ADDRESS_BITS = 32;
  localparam int WORK_ADDRESS_VALUE_LSB = 0;
  localparam int WORK_ADDRESS_VALUE_WIDTH = 32;

  localparam int SAMPLES_ADDRESS = 'h2c;
  localparam int SAMPLES_BITS = 32;
  localparam int SAMPLES_VALUE_LSB = 0;
  localparam int SAMPLES_VALUE_WIDTH = 32;

  localparam int INPUT_ADDRESS_ADDRESS = 'h30;
  localparam int INPUT_ADDRESS_BITS = 32;
  localparam int INPUT_ADDRESS_VALUE_LSB = 0;
  localparam int INPUT_ADDRESS_VALUE_WIDTH = 32;

  localparam int INPUT_STRIDE_ADDRESS = 'h34;
  localparam int INPUT_STRIDE_BITS = 32;
  localparam int INPUT_STRIDE_VALUE_LSB = 0;
  localparam int INPUT_STRIDE_VALUE_WIDTH = 32;

  localparam int OUTPUT_ADDRESS_ADDRESS = 'h38;
  localparam int OUTPUT_ADDRESS_BITS = 32;
  localparam int OUTPUT_ADDRESS_VALUE_LSB = 0;
  localparam int OUTPUT_ADDRESS_VALUE_WIDTH = 32;

  localparam int OUTPUT_STRIDE_ADDRESS = 'h3c;
  localparam int OUTPUT_STRIDE_BITS = 32;
  localparam int OUTPUT_STRIDE_VALUE_LSB = 0;
  localparam int OUTPUT_STRIDE_VALUE_WIDTH = 32;

  localparam int CYCLES_LOW_ADDRESS = 'h40;
  localparam int CYCLES_LOW_BITS = 32;
  localparam int CYCLES_LOW_VALUE_LSB = 0;
  localparam int CYCLES_LOW_VALUE_WIDTH = 32;

  localparam int CYCLES_HIGH_ADDRESS = 'h44;
  localparam int CYCLES_HIGH_BITS = 32;
  localparam int CYCLES_HIGH_VALUE_LSB = 0;
  localparam int CYCLES_HIGH_VALUE_WIDTH = 32;

  localparam int FIRST_CYCLES_ADDRESS = 'h48;
  localparam int FIRST_CYCLES_BITS = 32;
  localparam int FIRST_CYCLES_VALUE_LSB = 0;
  localparam int FIRST_CYCLES_VALUE_WIDTH = 32;

  localparam int SAMPLES_DONE_ADDRESS = 'h4c;
  localparam int SAMPLES_DONE_BITS = 32;
  localparam int SAMPLES_DONE_VALUE_LSB = 0;
  localparam int SAMPLES_DONE_VALUE_WIDTH = 32;

  localparam int LAYER_ADDRESS = 'h50;
  localparam int LAYER_BITS = 32;
  localparam int LAYER_VALUE_LSB = 0;
  localparam int LAYER_VALUE_WIDTH = 9;

  localparam int LAYER_COMPUTE_ADDRESS = 'h60;
  localparam int LAYER_COMPUTE_BITS = 32;
  localparam int LAYER_COMPUTE_VALUE_LSB = 0;
  localparam int LAYER_COMPUTE_VALUE_WIDTH = 32;

  localparam int LAYER_WEIGHTS_ADDRESS = 'h64;
  localparam int LAYER_WEIGHTS_BITS = 32;
  localparam int LAYER_WEIGHTS_VALUE_LSB = 0;
  localparam int LAYER_WEIGHTS_VALUE_WIDTH = 32;

  localparam int LAYER_ACTIVATIONS_ADDRESS = 'h68;
  localparam int LAYER_ACTIVATIONS_BITS = 32;
  localparam int LAYER_ACTIVATIONS_VALUE_LSB = 0;
  localparam int LAYER_ACTIVATIONS_VALUE_WIDTH = 32;

  localparam int LAYER_DRAIN_ADDRESS = 'h6c;
  localparam int LAYER_DRAIN_BITS = 32;
  localparam int LAYER_DRAIN_VALUE_LSB = 0;
  localparam int LAYER_DRAIN_VALUE_WIDTH = 32;
  // verilator lint_on UNUSEDPARAM
endpackage

`default_nettype wire
