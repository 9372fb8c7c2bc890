// SPDX-License-Identifier: Apache-2.0
// Written by scripts/generate_registers.py from rtl/mlp/mlp_registers.rdl.

`default_nettype none

package gg_mlp_registers_pkg;
  // No one module uses every constant.
  // verilator lint_off UNUSEDPARAM
  localparam int MLP_REGISTERS_ADDRESS_W = 7;

  localparam logic [2:0] FAULT_NONE = 3'd0;
  localparam logic [2:0] FAULT_TIMEOUT = 3'd1;
  localparam logic [2:0] FAULT_PEER_RESTARTED = 3'd2;
  localparam logic [2:0] FAULT_MISMATCH = 3'd3;
  localparam logic [2:0] FAULT_BAD_PROGRAM = 3'd4;
  localparam logic [2:0] FAULT_STALLED = 3'd5;
  localparam logic [2:0] FAULT_BUS_ERROR = 3'd6;
  localparam logic [2:0] FAULT_CANCELLED = 3'd7;

  localparam int IDENTITY_ADDRESS = 'h0;
  localparam int IDENTITY_BITS = 32;
  localparam logic [31:0] IDENTITY_RESET = 32'h4d4c5002;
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
  localparam int GEOMETRY_TILES_LSB = 0;
  localparam int GEOMETRY_TILES_WIDTH = 8;
  localparam int GEOMETRY_ACTIVATIONS_LSB = 8;
  localparam int GEOMETRY_ACTIVATIONS_WIDTH = 8;
  localparam int GEOMETRY_DELTAS_LSB = 16;
  localparam int GEOMETRY_DELTAS_WIDTH = 8;
  typedef struct packed {
    logic [7:0] deltas;
    logic [7:0] activations;
    logic [7:0] tiles;
  } geometry_t;

  localparam int CONTROL_ADDRESS = 'h8;
  localparam int CONTROL_BITS = 32;
  localparam int CONTROL_START_LSB = 0;
  localparam int CONTROL_START_WIDTH = 1;
  localparam int CONTROL_CANCEL_LSB = 1;
  localparam int CONTROL_CANCEL_WIDTH = 1;
  typedef struct packed {
    logic cancel;
    logic start;
  } control_t;

  localparam int STATUS_ADDRESS = 'hc;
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

  localparam int CYCLES_ADDRESS = 'h10;
  localparam int CYCLES_BITS = 32;
  localparam int CYCLES_VALUE_LSB = 0;
  localparam int CYCLES_VALUE_WIDTH = 32;

  localparam int RING_ADDRESS = 'h20;
  localparam int RING_BITS = 32;
  localparam int RING_HAS_LEFT_LSB = 0;
  localparam int RING_HAS_LEFT_WIDTH = 1;
  localparam int RING_HAS_RIGHT_LSB = 1;
  localparam int RING_HAS_RIGHT_WIDTH = 1;
  localparam int RING_ROOT_LSB = 2;
  localparam int RING_ROOT_WIDTH = 1;
  localparam int RING_MAIL_TO_LEFT_LSB = 3;
  localparam int RING_MAIL_TO_LEFT_WIDTH = 1;
  localparam int RING_MAIL_FROM_RIGHT_LSB = 4;
  localparam int RING_MAIL_FROM_RIGHT_WIDTH = 1;
  localparam int RING_LOOPBACK_LSB = 5;
  localparam int RING_LOOPBACK_WIDTH = 2;
  typedef struct packed {
    logic [1:0] loopback;
    logic mail_from_right;
    logic mail_to_left;
    logic root;
    logic has_right;
    logic has_left;
  } ring_t;

  localparam int TIMEOUT_ADDRESS = 'h24;
  localparam int TIMEOUT_BITS = 32;
  localparam logic [31:0] TIMEOUT_RESET = 32'h5f5e100;
  localparam int TIMEOUT_VALUE_LSB = 0;
  localparam int TIMEOUT_VALUE_WIDTH = 32;

  localparam int MAIL_WORDS_ADDRESS = 'h28;
  localparam int MAIL_WORDS_BITS = 32;
  localparam logic [31:0] MAIL_WORDS_RESET = 32'h400;
  localparam int MAIL_WORDS_VALUE_LSB = 0;
  localparam int MAIL_WORDS_VALUE_WIDTH = 11;

  localparam int PROGRAM_ADDRESS_ADDRESS = 'h2c;
  localparam int PROGRAM_ADDRESS_BITS = 32;
  localparam int PROGRAM_ADDRESS_VALUE_LSB = 0;
  localparam int PROGRAM_ADDRESS_VALUE_WIDTH = 32;

  localparam int PROGRAM_BYTES_ADDRESS = 'h30;
  localparam int PROGRAM_BYTES_BITS = 32;
  localparam int PROGRAM_BYTES_VALUE_LSB = 0;
  localparam int PROGRAM_BYTES_VALUE_WIDTH = 32;

  localparam int RESULT_ADDRESS_ADDRESS = 'h34;
  localparam int RESULT_ADDRESS_BITS = 32;
  localparam int RESULT_ADDRESS_VALUE_LSB = 0;
  localparam int RESULT_ADDRESS_VALUE_WIDTH = 32;

  localparam int RESULT_BYTES_ADDRESS = 'h38;
  localparam int RESULT_BYTES_BITS = 32;
  localparam int RESULT_BYTES_VALUE_LSB = 0;
  localparam int RESULT_BYTES_VALUE_WIDTH = 32;

  localparam int LINK_STATUS_ADDRESS = 'h40;
  localparam int LINK_STATUS_BITS = 32;
  localparam int LINK_STATUS_COUNT = 2;
  localparam int LINK_STATUS_STRIDE = 16;
  localparam int LINK_STATUS_LANE_UP_LSB = 0;
  localparam int LINK_STATUS_LANE_UP_WIDTH = 1;
  localparam int LINK_STATUS_CHANNEL_UP_LSB = 1;
  localparam int LINK_STATUS_CHANNEL_UP_WIDTH = 1;
  localparam int LINK_STATUS_CONNECTED_LSB = 2;
  localparam int LINK_STATUS_CONNECTED_WIDTH = 1;
  localparam int LINK_STATUS_TIMEOUT_LSB = 3;
  localparam int LINK_STATUS_TIMEOUT_WIDTH = 1;
  typedef struct packed {
    logic timeout;
    logic connected;
    logic channel_up;
    logic lane_up;
  } link_status_t;

  localparam int LINK_BLOCK_ERRORS_ADDRESS = 'h44;
  localparam int LINK_BLOCK_ERRORS_BITS = 32;
  localparam int LINK_BLOCK_ERRORS_COUNT = 2;
  localparam int LINK_BLOCK_ERRORS_STRIDE = 16;
  localparam int LINK_BLOCK_ERRORS_VALUE_LSB = 0;
  localparam int LINK_BLOCK_ERRORS_VALUE_WIDTH = 32;

  localparam int LINK_FRAME_ERRORS_ADDRESS = 'h48;
  localparam int LINK_FRAME_ERRORS_BITS = 32;
  localparam int LINK_FRAME_ERRORS_COUNT = 2;
  localparam int LINK_FRAME_ERRORS_STRIDE = 16;
  localparam int LINK_FRAME_ERRORS_VALUE_LSB = 0;
  localparam int LINK_FRAME_ERRORS_VALUE_WIDTH = 32;

  localparam int LINK_RETRANSMITS_ADDRESS = 'h4c;
  localparam int LINK_RETRANSMITS_BITS = 32;
  localparam int LINK_RETRANSMITS_COUNT = 2;
  localparam int LINK_RETRANSMITS_STRIDE = 16;
  localparam int LINK_RETRANSMITS_VALUE_LSB = 0;
  localparam int LINK_RETRANSMITS_VALUE_WIDTH = 32;
  // verilator lint_on UNUSEDPARAM
endpackage

`default_nettype wire
