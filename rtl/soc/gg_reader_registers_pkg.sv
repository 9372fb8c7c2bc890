// SPDX-License-Identifier: Apache-2.0
// Written by scripts/generate_registers.py from rtl/soc/reader_registers.rdl.

`default_nettype none

package gg_reader_registers_pkg;
  // No one module uses every constant.
  // verilator lint_off UNUSEDPARAM
  localparam int READER_REGISTERS_ADDRESS_W = 12;

  localparam logic [1:0] READER_SOURCE_STREAM = 2'd0;
  localparam logic [1:0] READER_SOURCE_ROM = 2'd1;
  localparam logic [1:0] READER_SOURCE_CAMERA = 2'd2;
  localparam logic [1:0] READER_SOURCE_NOTHING = 2'd3;

  localparam int SCORE_ADDRESS = 'h0;
  localparam int SCORE_BITS = 32;
  localparam int SCORE_COUNT = 256;
  localparam int SCORE_STRIDE = 4;
  localparam int SCORE_CODE_LSB = 0;
  localparam int SCORE_CODE_WIDTH = 32;

  localparam int HELD_CLASS_ADDRESS = 'h400;
  localparam int HELD_CLASS_BITS = 32;
  localparam int HELD_CLASS_INDEX_LSB = 0;
  localparam int HELD_CLASS_INDEX_WIDTH = 8;

  localparam int HELD_FRAME_ADDRESS = 'h404;
  localparam int HELD_FRAME_BITS = 32;
  localparam int HELD_FRAME_COUNT_LSB = 0;
  localparam int HELD_FRAME_COUNT_WIDTH = 32;

  localparam int NEWEST_CLASS_ADDRESS = 'h408;
  localparam int NEWEST_CLASS_BITS = 32;
  localparam int NEWEST_CLASS_INDEX_LSB = 0;
  localparam int NEWEST_CLASS_INDEX_WIDTH = 8;

  localparam int FRAMES_ADDRESS = 'h40c;
  localparam int FRAMES_BITS = 32;
  localparam int FRAMES_COUNT_LSB = 0;
  localparam int FRAMES_COUNT_WIDTH = 32;

  localparam int CONTROL_ADDRESS = 'h410;
  localparam int CONTROL_BITS = 32;
  localparam int CONTROL_SOURCE_LSB = 0;
  localparam int CONTROL_SOURCE_WIDTH = 2;

  localparam int STATUS_ADDRESS = 'h414;
  localparam int STATUS_BITS = 32;
  localparam int STATUS_RESULT_LSB = 0;
  localparam int STATUS_RESULT_WIDTH = 1;
  localparam int STATUS_TOO_SHORT_LSB = 1;
  localparam int STATUS_TOO_SHORT_WIDTH = 1;
  localparam int STATUS_TOO_LONG_LSB = 2;
  localparam int STATUS_TOO_LONG_WIDTH = 1;
  localparam int STATUS_BUSY_LSB = 3;
  localparam int STATUS_BUSY_WIDTH = 1;
  typedef struct packed {
    logic busy;
    logic too_long;
    logic too_short;
    logic result;
  } status_t;

  localparam int INTERRUPTS_ADDRESS = 'h418;
  localparam int INTERRUPTS_BITS = 32;
  localparam int INTERRUPTS_EVENTS_LSB = 0;
  localparam int INTERRUPTS_EVENTS_WIDTH = 3;

  localparam int COMMAND_ADDRESS = 'h41c;
  localparam int COMMAND_BITS = 32;
  localparam int COMMAND_CLEAR_LSB = 0;
  localparam int COMMAND_CLEAR_WIDTH = 1;
  localparam int COMMAND_PLAY_LSB = 1;
  localparam int COMMAND_PLAY_WIDTH = 1;
  typedef struct packed {
    logic play;
    logic clear;
  } command_t;

  localparam int SIGNATURE_ADDRESS = 'h420;
  localparam int SIGNATURE_BITS = 32;
  localparam int SIGNATURE_CHECKSUM_LSB = 0;
  localparam int SIGNATURE_CHECKSUM_WIDTH = 32;

  localparam int WEIGHTS_ADDRESS = 'h424;
  localparam int WEIGHTS_BITS = 32;
  localparam int WEIGHTS_CHECKSUM_LSB = 0;
  localparam int WEIGHTS_CHECKSUM_WIDTH = 32;

  localparam int LOAD_DATA_ADDRESS = 'h428;
  localparam int LOAD_DATA_BITS = 32;
  localparam int LOAD_DATA_WORD_LSB = 0;
  localparam int LOAD_DATA_WORD_WIDTH = 32;

  localparam int LOAD_ROW_ADDRESS = 'h42c;
  localparam int LOAD_ROW_BITS = 32;
  localparam int LOAD_ROW_STORE_LSB = 0;
  localparam int LOAD_ROW_STORE_WIDTH = 1;
  localparam int LOAD_ROW_TABLE_ID_LSB = 1;
  localparam int LOAD_ROW_TABLE_ID_WIDTH = 15;
  localparam int LOAD_ROW_ROW_LSB = 16;
  localparam int LOAD_ROW_ROW_WIDTH = 16;
  typedef struct packed {
    logic [15:0] row;
    logic [14:0] table_id;
    logic store;
  } load_row_t;

  localparam int FIRST_RESULT_ADDRESS = 'h430;
  localparam int FIRST_RESULT_BITS = 32;
  localparam int FIRST_RESULT_CYCLES_LSB = 0;
  localparam int FIRST_RESULT_CYCLES_WIDTH = 32;

  localparam int LAST_RESULT_ADDRESS = 'h434;
  localparam int LAST_RESULT_BITS = 32;
  localparam int LAST_RESULT_CYCLES_LSB = 0;
  localparam int LAST_RESULT_CYCLES_WIDTH = 32;

  localparam int WORK_ADDRESS = 'h800;
  localparam int WORK_BITS = 32;
  localparam int WORK_COUNT = 256;
  localparam int WORK_STRIDE = 4;
  localparam int WORK_CYCLES_LSB = 0;
  localparam int WORK_CYCLES_WIDTH = 32;
  // verilator lint_on UNUSEDPARAM
endpackage

`default_nettype wire
