// SPDX-License-Identifier: Apache-2.0
// Sizes and records of the LSTM engine.
//
// A word is four 16-bit values. A chunk is BANKS words, read in one cycle. A group is four hidden
// units, or four outputs of a linear stage. A line is one group's weights for one chunk. A slot
// holds one of the interleaved sequences, and a task is one stage of one step of one slot.

`default_nettype none

package gg_lstm_pkg;
  // No one module uses every constant.
  // verilator lint_off UNUSEDPARAM
  localparam int SLOTS = 4;
  localparam int GROUPS = 128;
  localparam int CHUNKS = 64;
  localparam int SUM_W = 42;  // 1,024 products of two 16-bit numbers cannot overflow it
  localparam int CELL_W = 24;  // Q8.15
  localparam int DOT_CYCLES = 3;  // of `gg_lstm_dot`
  localparam int CELL_READ_CYCLE = 7;  // of `gg_lstm_cell`
  localparam int CELL_WRITE_CYCLE = 9;
  localparam int CELL_CYCLES = 17;
  // verilator lint_on UNUSEDPARAM

  // The settings of a `run` command, as the registers hold them.
  typedef struct packed {
    gg_lstm_registers_pkg::job_t mode;
    gg_lstm_registers_pkg::sizes_t sizes;
    logic [23:0] sequences;
    logic [23:0] steps;
    logic [15:0] horizon;
  } command_t;

  typedef struct packed {
    logic [31:0] address;
    logic [31:0] step_stride;
    logic [31:0] sequence_stride;
  } walk_t;

  // Where a job's data is stored in memory.
  typedef struct packed {
    walk_t samples;
    walk_t results;
    logic [31:0] model_address;
    logic [23:0] model_bytes;
    logic [31:0] initial_address;
    logic [31:0] initial_stride;
    logic [31:0] final_address;
  } places_t;

  // One time step of one set of interleaved sequences.
  typedef struct packed {
    logic [1:0] last_slot;
    logic fresh;  // the state counts as zero
    logic loads_state;
    logic gives_result;
    logic feeds_back;
    logic ends_set;
    logic in_last_set;
  } step_t;

  // What follows a group through the datapath.
  typedef struct packed {
    logic [2:0] kind;
    logic [1:0] hidden_bits;
    logic fresh;
    logic [1:0] slot;
    logic [6:0] group;  // within the model
    logic side;  // the half of the vector memory that takes its outputs
    logic [7:0] position;
    logic emits;
    logic feeds_back;
    logic ends_task;
    logic ends_frame;
  } group_t;

  // One cycle's work for the datapath. At most one of the first three is set.
  typedef struct packed {
    logic multiplies;
    logic loads;
    logic stores;
    logic [1:0] state_beat;  // 0 the group's hidden state, 1 and 2 its pairs of cells
    logic starts_group;
    logic ends_group;
    logic [11:0] line;
    logic side;
    logic [5:0] chunk;
    logic [3:0] banks;  // those that hold words of the stage's window
    group_t group;
  } operation_t;

  function automatic logic [7:0] next_position(input logic [7:0] position, input int banks);
    return position[1:0] == 2'(banks - 1) ? {position[7:2] + 6'd1, 2'd0} : position + 8'd1;
  endfunction

  function automatic logic signed [15:0] saturate16(input logic signed [SUM_W-1:0] value);
    if (value[SUM_W-1:15] == '0 || value[SUM_W-1:15] == '1) return value[15:0];
    return value[SUM_W-1] ? 16'sh8000 : 16'sh7fff;
  endfunction

  function automatic logic signed [CELL_W-1:0] saturate_cell(input logic signed [31:0] value);
    if (value[31:CELL_W-1] == '0 || value[31:CELL_W-1] == '1) return value[CELL_W-1:0];
    return {value[31], {(CELL_W - 1) {!value[31]}}};
  endfunction
endpackage

`default_nettype wire
