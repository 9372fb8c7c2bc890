// SPDX-License-Identifier: Apache-2.0
// Written by scripts/generate_registers.py from rtl/board/board_registers.rdl.

`default_nettype none

package gg_board_registers_pkg;
  // No one module uses every constant.
  // verilator lint_off UNUSEDPARAM
  localparam int BOARD_REGISTERS_ADDRESS_W = 6;
  localparam int CANCEL_CYCLES = 1000000;

  localparam int IDENTITY_ADDRESS = 'h0;
  localparam int IDENTITY_BITS = 32;
  localparam logic [31:0] IDENTITY_RESET = 32'h47474201;
  localparam int IDENTITY_VERSION_LSB = 0;
  localparam int IDENTITY_VERSION_WIDTH = 8;
  localparam int IDENTITY_MAGIC_LSB = 8;
  localparam int IDENTITY_MAGIC_WIDTH = 24;
  typedef struct packed {
    logic [23:0] magic;
    logic [7:0] version;
  } identity_t;

  localparam int ENGINE_IRQ_ADDRESS = 'h4;
  localparam int ENGINE_IRQ_BITS = 32;
  localparam int ENGINE_IRQ_HIGH_LSB = 0;
  localparam int ENGINE_IRQ_HIGH_WIDTH = 1;

  localparam int BEATS_ADDRESS = 'h8;
  localparam int BEATS_BITS = 32;
  localparam int BEATS_INPUT_BYTES_LSB = 0;
  localparam int BEATS_INPUT_BYTES_WIDTH = 16;
  localparam int BEATS_RESULT_BYTES_LSB = 16;
  localparam int BEATS_RESULT_BYTES_WIDTH = 16;
  typedef struct packed {
    logic [15:0] result_bytes;
    logic [15:0] input_bytes;
  } beats_t;

  localparam int CONTROL_ADDRESS = 'hc;
  localparam int CONTROL_BITS = 32;
  localparam int CONTROL_START_LSB = 0;
  localparam int CONTROL_START_WIDTH = 1;
  localparam int CONTROL_CANCEL_LSB = 1;
  localparam int CONTROL_CANCEL_WIDTH = 1;
  typedef struct packed {
    logic cancel;
    logic start;
  } control_t;

  localparam int STATUS_ADDRESS = 'h10;
  localparam int STATUS_BITS = 32;
  localparam int STATUS_BUSY_LSB = 0;
  localparam int STATUS_BUSY_WIDTH = 1;
  localparam int STATUS_BUS_ERROR_LSB = 1;
  localparam int STATUS_BUS_ERROR_WIDTH = 1;
  localparam int STATUS_LENGTH_ERROR_LSB = 2;
  localparam int STATUS_LENGTH_ERROR_WIDTH = 1;
  typedef struct packed {
    logic length_error;
    logic bus_error;
    logic busy;
  } status_t;

  localparam int FRAMES_ADDRESS = 'h20;
  localparam int FRAMES_BITS = 32;
  localparam int FRAMES_VALUE_LSB = 0;
  localparam int FRAMES_VALUE_WIDTH = 32;

  localparam int FRAME_BEATS_ADDRESS = 'h24;
  localparam int FRAME_BEATS_BITS = 32;
  localparam int FRAME_BEATS_VALUE_LSB = 0;
  localparam int FRAME_BEATS_VALUE_WIDTH = 32;

  localparam int INPUT_ADDRESS_ADDRESS = 'h28;
  localparam int INPUT_ADDRESS_BITS = 32;
  localparam int INPUT_ADDRESS_VALUE_LSB = 0;
  localparam int INPUT_ADDRESS_VALUE_WIDTH = 32;

  localparam int INPUT_BYTES_ADDRESS = 'h2c;
  localparam int INPUT_BYTES_BITS = 32;
  localparam int INPUT_BYTES_VALUE_LSB = 0;
  localparam int INPUT_BYTES_VALUE_WIDTH = 32;

  localparam int RESULT_ADDRESS_ADDRESS = 'h30;
  localparam int RESULT_ADDRESS_BITS = 32;
  localparam int RESULT_ADDRESS_VALUE_LSB = 0;
  localparam int RESULT_ADDRESS_VALUE_WIDTH = 32;

  localparam int RESULT_BYTES_ADDRESS = 'h34;
  localparam int RESULT_BYTES_BITS = 32;
  localparam int RESULT_BYTES_VALUE_LSB = 0;
  localparam int RESULT_BYTES_VALUE_WIDTH = 32;
  // verilator lint_on UNUSEDPARAM
endpackage

`default_nettype wire
