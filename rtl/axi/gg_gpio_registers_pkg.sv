// SPDX-License-Identifier: Apache-2.0
// Written by scripts/generate_registers.py from rtl/axi/gpio_registers.rdl.

`default_nettype none

package gg_gpio_registers_pkg;
  // No one module uses every constant.
  // verilator lint_off UNUSEDPARAM
  localparam int GPIO_REGISTERS_ADDRESS_W = 9;

  localparam int CHANNEL_DATA_ADDRESS = 'h0;
  localparam int CHANNEL_DATA_BITS = 32;
  localparam int CHANNEL_DATA_COUNT = 2;
  localparam int CHANNEL_DATA_STRIDE = 8;
  localparam int CHANNEL_DATA_PINS_LSB = 0;
  localparam int CHANNEL_DATA_PINS_WIDTH = 32;

  localparam int CHANNEL_DIRECTION_ADDRESS = 'h4;
  localparam int CHANNEL_DIRECTION_BITS = 32;
  localparam int CHANNEL_DIRECTION_COUNT = 2;
  localparam int CHANNEL_DIRECTION_STRIDE = 8;
  localparam logic [31:0] CHANNEL_DIRECTION_RESET = 32'hffffffff;
  localparam int CHANNEL_DIRECTION_IS_INPUT_LSB = 0;
  localparam int CHANNEL_DIRECTION_IS_INPUT_WIDTH = 32;

  localparam int GLOBAL_INTERRUPT_ADDRESS = 'h11c;
  localparam int GLOBAL_INTERRUPT_BITS = 32;
  localparam int GLOBAL_INTERRUPT_ENABLE_LSB = 31;
  localparam int GLOBAL_INTERRUPT_ENABLE_WIDTH = 1;

  localparam int INTERRUPT_STATUS_ADDRESS = 'h120;
  localparam int INTERRUPT_STATUS_BITS = 32;
  localparam int INTERRUPT_STATUS_CHANGED_LSB = 0;
  localparam int INTERRUPT_STATUS_CHANGED_WIDTH = 2;

  localparam int INTERRUPT_ENABLE_ADDRESS = 'h128;
  localparam int INTERRUPT_ENABLE_BITS = 32;
  localparam int INTERRUPT_ENABLE_CHANNELS_LSB = 0;
  localparam int INTERRUPT_ENABLE_CHANNELS_WIDTH = 2;
  // verilator lint_on UNUSEDPARAM
endpackage

`default_nettype wire
