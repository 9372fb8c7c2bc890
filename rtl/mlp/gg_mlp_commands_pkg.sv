// SPDX-License-Identifier: Apache-2.0
// Written by scripts/generate_registers.py from rtl/mlp/mlp_commands.rdl.

`default_nettype none

package gg_mlp_commands_pkg;
  // No one module uses every constant.
  // verilator lint_off UNUSEDPARAM
  localparam int MLP_COMMANDS_ADDRESS_W = 5;

  localparam logic [3:0] OPERATION_LAYER = 4'd1;
  localparam logic [3:0] OPERATION_LOAD = 4'd2;
  localparam logic [3:0] OPERATION_STORE = 4'd3;
  localparam logic [3:0] OPERATION_BROADCAST = 4'd4;
  localparam logic [3:0] OPERATION_INFER = 4'd5;
  localparam logic [3:0] OPERATION_STEP = 4'd6;
  localparam logic [3:0] OPERATION_FINISH = 4'd7;

  localparam logic [1:0] HEAD_KIND_SIGMOID_SQUARED_ERROR = 2'd0;
  localparam logic [1:0] HEAD_KIND_SIGMOID = 2'd1;
  localparam logic [1:0] HEAD_KIND_SOFTMAX = 2'd2;
  localparam logic [1:0] HEAD_KIND_LINEAR = 2'd3;

  localparam int COMMAND_ADDRESS = 'h0;
  localparam int COMMAND_BITS = 128;
  localparam int COMMAND_OPERATION_LSB = 0;
  localparam int COMMAND_OPERATION_WIDTH = 4;
  localparam int COMMAND_INDEX_LSB = 4;
  localparam int COMMAND_INDEX_WIDTH = 2;
  localparam int COMMAND_IS_LAST_LSB = 6;
  localparam int COMMAND_IS_LAST_WIDTH = 1;
  localparam int COMMAND_CARRY_LSB = 7;
  localparam int COMMAND_CARRY_WIDTH = 1;
  localparam int COMMAND_KEEP_LSB = 8;
  localparam int COMMAND_KEEP_WIDTH = 1;
  localparam int COMMAND_SAMPLES_LSB = 9;
  localparam int COMMAND_SAMPLES_WIDTH = 12;
  localparam int COMMAND_MULTIPLIER_LSB = 21;
  localparam int COMMAND_MULTIPLIER_WIDTH = 16;
  localparam int COMMAND_SHIFT_LSB = 37;
  localparam int COMMAND_SHIFT_WIDTH = 6;
  localparam int COMMAND_INPUTS_LSB = 43;
  localparam int COMMAND_INPUTS_WIDTH = 12;
  localparam int COMMAND_OUTPUTS_LSB = 55;
  localparam int COMMAND_OUTPUTS_WIDTH = 12;
  localparam int COMMAND_INPUT_BASE_LSB = 67;
  localparam int COMMAND_INPUT_BASE_WIDTH = 16;
  localparam int COMMAND_DELTA_BASE_LSB = 83;
  localparam int COMMAND_DELTA_BASE_WIDTH = 16;
  localparam int COMMAND_RELU_LSB = 99;
  localparam int COMMAND_RELU_WIDTH = 1;
  localparam int COMMAND_HEAD_LSB = 100;
  localparam int COMMAND_HEAD_WIDTH = 2;
  localparam int COMMAND_MOMENTUM_LSB = 102;
  localparam int COMMAND_MOMENTUM_WIDTH = 16;
  localparam int COMMAND_VELOCITIES_LSB = 118;
  localparam int COMMAND_VELOCITIES_WIDTH = 1;
  typedef struct packed {
    logic velocities;
    logic [15:0] momentum;
    logic [1:0] head;
    logic relu;
    logic [15:0] delta_base;
    logic [15:0] input_base;
    logic [11:0] outputs;
    logic [11:0] inputs;
    logic [5:0] shift;
    logic [15:0] multiplier;
    logic [11:0] samples;
    logic keep;
    logic carry;
    logic is_last;
    logic [1:0] index;
    logic [3:0] operation;
  } command_t;

  localparam int TIMING_ADDRESS = 'h10;
  localparam int TIMING_BITS = 128;
  localparam int TIMING_FORWARD_LSB = 0;
  localparam int TIMING_FORWARD_WIDTH = 32;
  localparam int TIMING_BACKWARD_LSB = 32;
  localparam int TIMING_BACKWARD_WIDTH = 32;
  localparam int TIMING_GRADIENT_LSB = 64;
  localparam int TIMING_GRADIENT_WIDTH = 32;
  localparam int TIMING_ALL_REDUCE_LSB = 96;
  localparam int TIMING_ALL_REDUCE_WIDTH = 32;
  typedef struct packed {
    logic [31:0] all_reduce;
    logic [31:0] gradient;
    logic [31:0] backward;
    logic [31:0] forward;
  } timing_t;
  // verilator lint_on UNUSEDPARAM
endpackage

`default_nettype wire
