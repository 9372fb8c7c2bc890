// SPDX-License-Identifier: Apache-2.0
// Written by scripts/generate_registers.py from rtl/axi/uart_registers.rdl.

`default_nettype none

package gg_uart_registers_pkg;
  // No one module uses every constant.
  // verilator lint_off UNUSEDPARAM
  localparam int UART_REGISTERS_ADDRESS_W = 4;

  localparam int RECEIVE_ADDRESS = 'h0;
  localparam int RECEIVE_BITS = 32;
  localparam int RECEIVE_DATA_LSB = 0;
  localparam int RECEIVE_DATA_WIDTH = 8;

  localparam int TRANSMIT_ADDRESS = 'h4;
  localparam int TRANSMIT_BITS = 32;
  localparam int TRANSMIT_DATA_LSB = 0;
  localparam int TRANSMIT_DATA_WIDTH = 8;

  localparam int STATUS_ADDRESS = 'h8;
  localparam int STATUS_BITS = 32;
  localparam logic [31:0] STATUS_RESET = 32'h4;
  localparam int STATUS_RX_VALID_LSB = 0;
  localparam int STATUS_RX_VALID_WIDTH = 1;
  localparam int STATUS_RX_FULL_LSB = 1;
  localparam int STATUS_RX_FULL_WIDTH = 1;
  localparam int STATUS_TX_EMPTY_LSB = 2;
  localparam int STATUS_TX_EMPTY_WIDTH = 1;
  localparam int STATUS_TX_FULL_LSB = 3;
  localparam int STATUS_TX_FULL_WIDTH = 1;
  localparam int STATUS_INTERRUPT_ENABLED_LSB = 4;
  localparam int STATUS_INTERRUPT_ENABLED_WIDTH = 1;
  localparam int STATUS_OVERRUN_LSB = 5;
  localparam int STATUS_OVERRUN_WIDTH = 1;
  localparam int STATUS_FRAME_ERROR_LSB = 6;
  localparam int STATUS_FRAME_ERROR_WIDTH = 1;
  localparam int STATUS_PARITY_ERROR_LSB = 7;
  localparam int STATUS_PARITY_ERROR_WIDTH = 1;
  typedef struct packed {
    logic parity_error;
    logic frame_error;
    logic overrun;
    logic interrupt_enabled;
    logic tx_full;
    logic tx_empty;
    logic rx_full;
    logic rx_valid;
  } status_t;

  localparam int CONTROL_ADDRESS = 'hc;
  localparam int CONTROL_BITS = 32;
  localparam int CONTROL_RESET_TX_LSB = 0;
  localparam int CONTROL_RESET_TX_WIDTH = 1;
  localparam int CONTROL_RESET_RX_LSB = 1;
  localparam int CONTROL_RESET_RX_WIDTH = 1;
  localparam int CONTROL_ENABLE_INTERRUPT_LSB = 4;
  localparam int CONTROL_ENABLE_INTERRUPT_WIDTH = 1;
  typedef struct packed {
    logic enable_interrupt;
    logic [1:0] unused_2;
    logic reset_rx;
    logic reset_tx;
  } control_t;
  // verilator lint_on UNUSEDPARAM
endpackage

`default_nettype wire
