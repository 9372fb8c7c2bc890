// SPDX-License-Identifier: Apache-2.0
// Written by scripts/generate_registers.py from rtl/serial/serial_registers.rdl.

`default_nettype none

package gg_serial_registers_pkg;
  // No one module uses every constant.
  // verilator lint_off UNUSEDPARAM
  localparam int SERIAL_REGISTERS_ADDRESS_W = 5;
  localparam int FLAG = 126;
  localparam int ESCAPE = 125;
  localparam int ESCAPE_MASK = 32;
  localparam int LONGEST_FRAME = 1023;
  localparam int OUTCOME_DONE = 0;
  localparam int OUTCOME_BAD_ADDRESS = 1;
  localparam int OUTCOME_NO_ANSWER = 2;
  localparam int OUTCOME_MALFORMED = 3;
  localparam int BOARD_BASE = 8192;
  localparam int SERIAL_BASE = 12288;
  localparam int MEMORY_BASE = 268435456;
  localparam int CLOCK_UNIT_HZ = 10000;

  localparam int IDENTITY_ADDRESS = 'h0;
  localparam int IDENTITY_BITS = 32;
  localparam logic [31:0] IDENTITY_RESET = 32'h47475301;
  localparam int IDENTITY_VERSION_LSB = 0;
  localparam int IDENTITY_VERSION_WIDTH = 8;
  localparam int IDENTITY_MAGIC_LSB = 8;
  localparam int IDENTITY_MAGIC_WIDTH = 24;
  typedef struct packed {
    logic [23:0] magic;
    logic [7:0] version;
  } identity_t;

  localparam int BOARD_ID_ADDRESS = 'h4;
  localparam int BOARD_ID_BITS = 32;
  localparam int BOARD_ID_VALUE_LSB = 0;
  localparam int BOARD_ID_VALUE_WIDTH = 32;

  localparam int ENGINE_ID_ADDRESS = 'h8;
  localparam int ENGINE_ID_BITS = 32;
  localparam int ENGINE_ID_VALUE_LSB = 0;
  localparam int ENGINE_ID_VALUE_WIDTH = 32;

  localparam int MEMORY_ADDRESS = 'hc;
  localparam int MEMORY_BITS = 32;
  localparam int MEMORY_ADDRESS_BITS_LSB = 0;
  localparam int MEMORY_ADDRESS_BITS_WIDTH = 8;
  localparam int MEMORY_DATA_BITS_LSB = 8;
  localparam int MEMORY_DATA_BITS_WIDTH = 8;
  localparam int MEMORY_INITIALIZED_LSB = 16;
  localparam int MEMORY_INITIALIZED_WIDTH = 1;
  typedef struct packed {
    logic initialized;
    logic [7:0] data_bits;
    logic [7:0] address_bits;
  } memory_t;

  localparam int CLOCK_ADDRESS = 'h10;
  localparam int CLOCK_BITS = 32;
  localparam int CLOCK_VALUE_LSB = 0;
  localparam int CLOCK_VALUE_WIDTH = 16;

  localparam int CYCLES_ADDRESS = 'h14;
  localparam int CYCLES_BITS = 32;
  localparam int CYCLES_VALUE_LSB = 0;
  localparam int CYCLES_VALUE_WIDTH = 32;
  // verilator lint_on UNUSEDPARAM
endpackage

`default_nettype wire
