// SPDX-License-Identifier: Apache-2.0
// Written by scripts/generate_registers.py from rtl/lstm/lstm_registers.rdl.

`default_nettype none

package gg_lstm_registers_pkg;
  // No one module uses every constant.
  // verilator lint_off UNUSEDPARAM
  localparam int LSTM_REGISTERS_ADDRESS_W = 8;
  localparam int TIMEOUT_FACTOR = 4;
  localparam int TIMEOUT_SPARE_CYCLES = 1000;

  localparam logic [1:0] INITIAL_STATE_ZERO = 2'd0;
  localparam logic [1:0] INITIAL_STATE_KEPT = 2'd1;
  localparam logic [1:0] INITIAL_STATE_LOADED = 2'd2;

  localparam logic [1:0] FEEDBACK_CARRY = 2'd0;
  localparam logic [1:0] FEEDBACK_SLIDE = 2'd1;
  localparam logic [1:0] FEEDBACK_REBASE = 2'd2;

  localparam logic [2:0] STAGE_KIND_LSTM = 3'd0;
  localparam logic [2:0] STAGE_KIND_LINEAR = 3'd1;
  localparam logic [2:0] STAGE_KIND_RELU = 3'd2;
  localparam logic [2:0] STAGE_KIND_SIGMOID = 3'd3;
  localparam logic [2:0] STAGE_KIND_TANH = 3'd4;

  localparam int IDENTITY_ADDRESS = 'h0;
  localparam int IDENTITY_BITS = 32;
  localparam logic [31:0] IDENTITY_RESET = 32'h4c535401;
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
  localparam int GEOMETRY_BANKS_LSB = 0;
  localparam int GEOMETRY_BANKS_WIDTH = 8;
  localparam int GEOMETRY_WEIGHT_DEPTH_LSB = 8;
  localparam int GEOMETRY_WEIGHT_DEPTH_WIDTH = 16;
  typedef struct packed {
    logic [15:0] weight_depth;
    logic [7:0] banks;
  } geometry_t;

  localparam int CONTROL_ADDRESS = 'h8;
  localparam int CONTROL_BITS = 32;
  localparam int CONTROL_LOAD_LSB = 0;
  localparam int CONTROL_LOAD_WIDTH = 1;
  localparam int CONTROL_RUN_LSB = 1;
  localparam int CONTROL_RUN_WIDTH = 1;
  localparam int CONTROL_CANCEL_LSB = 2;
  localparam int CONTROL_CANCEL_WIDTH = 1;
  typedef struct packed {
    logic cancel;
    logic run;
    logic load;
  } control_t;

  localparam int STATUS_ADDRESS = 'hc;
  localparam int STATUS_BITS = 32;
  localparam int STATUS_BUSY_LSB = 0;
  localparam int STATUS_BUSY_WIDTH = 1;
  localparam int STATUS_DONE_LSB = 1;
  localparam int STATUS_DONE_WIDTH = 1;
  localparam int STATUS_BUS_ERROR_LSB = 2;
  localparam int STATUS_BUS_ERROR_WIDTH = 1;
  localparam int STATUS_FRAMING_ERROR_LSB = 3;
  localparam int STATUS_FRAMING_ERROR_WIDTH = 1;
  localparam int STATUS_ORDER_ERROR_LSB = 4;
  localparam int STATUS_ORDER_ERROR_WIDTH = 1;
  typedef struct packed {
    logic order_error;
    logic framing_error;
    logic bus_error;
    logic done;
    logic busy;
  } status_t;

  localparam int CYCLES_ADDRESS = 'h10;
  localparam int CYCLES_BITS = 32;
  localparam int CYCLES_VALUE_LSB = 0;
  localparam int CYCLES_VALUE_WIDTH = 32;

  localparam int FIRST_CYCLES_ADDRESS = 'h14;
  localparam int FIRST_CYCLES_BITS = 32;
  localparam int FIRST_CYCLES_VALUE_LSB = 0;
  localparam int FIRST_CYCLES_VALUE_WIDTH = 32;

  localparam int STAGE_CYCLES_ADDRESS = 'h20;
  localparam int STAGE_CYCLES_BITS = 32;
  localparam int STAGE_CYCLES_COUNT = 8;
  localparam int STAGE_CYCLES_STRIDE = 4;
  localparam int STAGE_CYCLES_VALUE_LSB = 0;
  localparam int STAGE_CYCLES_VALUE_WIDTH = 32;

  localparam int MODEL_ADDRESS = 'h40;
  localparam int MODEL_BITS = 32;
  localparam int MODEL_GROUPS_LSB = 0;
  localparam int MODEL_GROUPS_WIDTH = 8;
  localparam int MODEL_BYTES_LSB = 8;
  localparam int MODEL_BYTES_WIDTH = 24;
  typedef struct packed {
    logic [23:0] bytes;
    logic [7:0] groups;
  } model_t;

  localparam int JOB_ADDRESS = 'h44;
  localparam int JOB_BITS = 32;
  localparam int JOB_FIRST_STAGE_LSB = 0;
  localparam int JOB_FIRST_STAGE_WIDTH = 3;
  localparam int JOB_LAST_LSTM_STAGE_LSB = 3;
  localparam int JOB_LAST_LSTM_STAGE_WIDTH = 3;
  localparam int JOB_LAST_STAGE_LSB = 6;
  localparam int JOB_LAST_STAGE_WIDTH = 3;
  localparam int JOB_SLOTS_LOG2_LSB = 9;
  localparam int JOB_SLOTS_LOG2_WIDTH = 2;
  localparam int JOB_ALL_STEPS_LSB = 11;
  localparam int JOB_ALL_STEPS_WIDTH = 1;
  localparam int JOB_INITIAL_STATE_LSB = 12;
  localparam int JOB_INITIAL_STATE_WIDTH = 2;
  localparam int JOB_STORE_STATE_LSB = 14;
  localparam int JOB_STORE_STATE_WIDTH = 1;
  localparam int JOB_FEEDBACK_LSB = 15;
  localparam int JOB_FEEDBACK_WIDTH = 2;
  typedef struct packed {
    logic [1:0] feedback;
    logic store_state;
    logic [1:0] initial_state;
    logic all_steps;
    logic [1:0] slots_log2;
    logic [2:0] last_stage;
    logic [2:0] last_lstm_stage;
    logic [2:0] first_stage;
  } job_t;

  localparam int SIZES_ADDRESS = 'h48;
  localparam int SIZES_BITS = 32;
  localparam int SIZES_INPUTS_LSB = 0;
  localparam int SIZES_INPUTS_WIDTH = 10;
  localparam int SIZES_OUTPUTS_LSB = 10;
  localparam int SIZES_OUTPUTS_WIDTH = 10;
  localparam int SIZES_STATE_BYTES_LSB = 20;
  localparam int SIZES_STATE_BYTES_WIDTH = 12;
  typedef struct packed {
    logic [11:0] state_bytes;
    logic [9:0] outputs;
    logic [9:0] inputs;
  } sizes_t;

  localparam int SEQUENCES_ADDRESS = 'h4c;
  localparam int SEQUENCES_BITS = 32;
  localparam int SEQUENCES_VALUE_LSB = 0;
  localparam int SEQUENCES_VALUE_WIDTH = 24;

  localparam int STEPS_ADDRESS = 'h50;
  localparam int STEPS_BITS = 32;
  localparam int STEPS_VALUE_LSB = 0;
  localparam int STEPS_VALUE_WIDTH = 24;

  localparam int HORIZON_ADDRESS = 'h54;
  localparam int HORIZON_BITS = 32;
  localparam int HORIZON_VALUE_LSB = 0;
  localparam int HORIZON_VALUE_WIDTH = 16;

  localparam int SAMPLES_ADDRESS_ADDRESS = 'h58;
  localparam int SAMPLES_ADDRESS_BITS = 32;
  localparam int SAMPLES_ADDRESS_VALUE_LSB = 0;
  localparam int SAMPLES_ADDRESS_VALUE_WIDTH = 32;

  localparam int SAMPLES_STEP_STRIDE_ADDRESS = 'h5c;
  localparam int SAMPLES_STEP_STRIDE_BITS = 32;
  localparam int SAMPLES_STEP_STRIDE_VALUE_LSB = 0;
  localparam int SAMPLES_STEP_STRIDE_VALUE_WIDTH = 32;

  localparam int SAMPLES_SEQUENCE_STRIDE_ADDRESS = 'h60;
  localparam int SAMPLES_SEQUENCE_STRIDE_BITS = 32;
  localparam int SAMPLES_SEQUENCE_STRIDE_VALUE_LSB = 0;
  localparam int SAMPLES_SEQUENCE_STRIDE_VALUE_WIDTH = 32;

  localparam int RESULTS_ADDRESS_ADDRESS = 'h64;
  localparam int RESULTS_ADDRESS_BITS = 32;
  localparam int RESULTS_ADDRESS_VALUE_LSB = 0;
  localparam int RESULTS_ADDRESS_VALUE_WIDTH = 32;

  localparam int RESULTS_STEP_STRIDE_ADDRESS = 'h68;
  localparam int RESULTS_STEP_STRIDE_BITS = 32;
  localparam int RESULTS_STEP_STRIDE_VALUE_LSB = 0;
  localparam int RESULTS_STEP_STRIDE_VALUE_WIDTH = 32;

  localparam int RESULTS_SEQUENCE_STRIDE_ADDRESS = 'h6c;
  localparam int RESULTS_SEQUENCE_STRIDE_BITS = 32;
  localparam int RESULTS_SEQUENCE_STRIDE_VALUE_LSB = 0;
  localparam int RESULTS_SEQUENCE_STRIDE_VALUE_WIDTH = 32;

  localparam int MODEL_ADDRESS_ADDRESS = 'h70;
  localparam int MODEL_ADDRESS_BITS = 32;
  localparam int MODEL_ADDRESS_VALUE_LSB = 0;
  localparam int MODEL_ADDRESS_VALUE_WIDTH = 32;

  localparam int INITIAL_ADDRESS_ADDRESS = 'h74;
  localparam int INITIAL_ADDRESS_BITS = 32;
  localparam int INITIAL_ADDRESS_VALUE_LSB = 0;
  localparam int INITIAL_ADDRESS_VALUE_WIDTH = 32;

  localparam int INITIAL_STRIDE_ADDRESS = 'h78;
  localparam int INITIAL_STRIDE_BITS = 32;
  localparam int INITIAL_STRIDE_VALUE_LSB = 0;
  localparam int INITIAL_STRIDE_VALUE_WIDTH = 32;

  localparam int FINAL_ADDRESS_ADDRESS = 'h7c;
  localparam int FINAL_ADDRESS_BITS = 32;
  localparam int FINAL_ADDRESS_VALUE_LSB = 0;
  localparam int FINAL_ADDRESS_VALUE_WIDTH = 32;

  localparam int STAGE_WINDOW_ADDRESS = 'h80;
  localparam int STAGE_WINDOW_BITS = 32;
  localparam int STAGE_WINDOW_COUNT = 8;
  localparam int STAGE_WINDOW_STRIDE = 8;
  localparam int STAGE_WINDOW_FIRST_LSB = 0;
  localparam int STAGE_WINDOW_FIRST_WIDTH = 8;
  localparam int STAGE_WINDOW_LAST_LSB = 8;
  localparam int STAGE_WINDOW_LAST_WIDTH = 8;
  localparam int STAGE_WINDOW_OWN_LSB = 16;
  localparam int STAGE_WINDOW_OWN_WIDTH = 8;
  localparam int STAGE_WINDOW_KIND_LSB = 24;
  localparam int STAGE_WINDOW_KIND_WIDTH = 3;
  localparam int STAGE_WINDOW_HIDDEN_BITS_LSB = 27;
  localparam int STAGE_WINDOW_HIDDEN_BITS_WIDTH = 2;
  typedef struct packed {
    logic [1:0] hidden_bits;
    logic [2:0] kind;
    logic [7:0] own;
    logic [7:0] last;
    logic [7:0] first;
  } stage_window_t;

  localparam int STAGE_STORAGE_ADDRESS = 'h84;
  localparam int STAGE_STORAGE_BITS = 32;
  localparam int STAGE_STORAGE_COUNT = 8;
  localparam int STAGE_STORAGE_STRIDE = 8;
  localparam int STAGE_STORAGE_FIRST_LINE_LSB = 0;
  localparam int STAGE_STORAGE_FIRST_LINE_WIDTH = 12;
  localparam int STAGE_STORAGE_FIRST_GROUP_LSB = 12;
  localparam int STAGE_STORAGE_FIRST_GROUP_WIDTH = 7;
  localparam int STAGE_STORAGE_LAST_GROUP_LSB = 19;
  localparam int STAGE_STORAGE_LAST_GROUP_WIDTH = 7;
  typedef struct packed {
    logic [6:0] last_group;
    logic [6:0] first_group;
    logic [11:0] first_line;
  } stage_storage_t;
  // verilator lint_on UNUSEDPARAM
endpackage

`default_nettype wire
