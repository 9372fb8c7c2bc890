// SPDX-License-Identifier: Apache-2.0
// Two channels of 32 general-purpose pins, with the register layout of the AXI GPIO core.
//
// Channel 1 is the low half of each vector. INPUTS and OUTPUTS mark the pins that can be each; one
// that is both follows its direction register, and starts as an input. `pins_in` must be on `clk`:
// pass a board's pins through a `gg_synchronizer`. An input is read, and its change raises `irq`, a
// cycle later. Every output is a register.

`default_nettype none

`include "gg_axi.svh"
`include "gg_register_port.svh"

module gg_axil_gpio #(
    parameter logic [63:0] INPUTS = '1,  // a bit for each pin that can be an input
    parameter logic [63:0] OUTPUTS = '1  // a bit for each pin that can be an output
) (
    input  wire  clk,
    input  wire  rst,
    output logic irq,

    input  wire  [63:0] pins_in,
    output logic [63:0] pins_out,
    output logic [63:0] is_input,

    `GG_AXIL_SLAVE(s_axil, 9)
);
  import gg_gpio_registers_pkg::*;

  logic [63:0] written, wanted_input, sampled, levels, changes;
  `GG_REGISTER_NETS(GPIO_REGISTERS_ADDRESS_W);
  logic [1:0] changed, enabled, toggled;
  logic interrupts_on;

  gg_axil_register_port #(.ADDRESS_W(GPIO_REGISTERS_ADDRESS_W)) port (
      .clk,
      .rst,
      `GG_AXIL_CONNECT(s_axil, s_axil),
      `GG_REGISTER_CONNECT
  );

  assign pins_out = written & OUTPUTS;
  assign is_input = ~OUTPUTS | (INPUTS & wanted_input);
  assign levels = (sampled & is_input) | (pins_out & ~is_input);
  assign changes = (sampled ^ pins_in) & INPUTS & is_input;
  assign toggled = write_enable && write_address == 9'(INTERRUPT_STATUS_ADDRESS) && write_strobes[0]
      ? write_data[1:0] : '0;

  always_ff @(posedge clk) begin
    sampled <= pins_in & INPUTS;
    changed <= (changed ^ toggled) | {changes[63:32] != '0, changes[31:0] != '0};
    irq <= interrupts_on && (changed & ~toggled & enabled) != '0;

    if (write_enable) begin
      for (int at = 0; at < 8; at++) begin
        if (write_strobes[at%4]) begin
          if (write_address == 9'(CHANNEL_DATA_ADDRESS + at / 4 * CHANNEL_DATA_STRIDE)) begin
            written[8*at+:8] <= write_data[8*(at%4)+:8];
          end
          if (write_address == 9'(CHANNEL_DIRECTION_ADDRESS + at / 4 * CHANNEL_DIRECTION_STRIDE))
          begin
            wanted_input[8*at+:8] <= write_data[8*(at%4)+:8];
          end
        end
      end
      if (write_address == 9'(GLOBAL_INTERRUPT_ADDRESS) && write_strobes[3]) begin
        interrupts_on <= write_data[31];
      end
      if (write_address == 9'(INTERRUPT_ENABLE_ADDRESS) && write_strobes[0]) begin
        enabled <= write_data[1:0];
      end
    end

    if (read_enable) begin
      case (32'(read_address))
        CHANNEL_DATA_ADDRESS: read_data <= levels[31:0];
        CHANNEL_DIRECTION_ADDRESS: read_data <= is_input[31:0];
        CHANNEL_DATA_ADDRESS + CHANNEL_DATA_STRIDE: read_data <= levels[63:32];
        CHANNEL_DIRECTION_ADDRESS + CHANNEL_DIRECTION_STRIDE: read_data <= is_input[63:32];
        GLOBAL_INTERRUPT_ADDRESS: read_data <= {interrupts_on, 31'd0};
        INTERRUPT_STATUS_ADDRESS: read_data <= 32'(changed);
        INTERRUPT_ENABLE_ADDRESS: read_data <= 32'(enabled);
        default: read_data <= '0;
      endcase
    end

    if (rst) begin
      written <= '0;
      wanted_input <= '1;
      {changed, enabled, interrupts_on, irq} <= '0;
    end
  end
endmodule

`default_nettype wire
