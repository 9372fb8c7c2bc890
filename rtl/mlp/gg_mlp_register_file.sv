// SPDX-License-Identifier: Apache-2.0
// The node's own registers (mlp_registers.rdl). Each command leaves as a one-cycle pulse.

`default_nettype none

`include "gg_register_port.svh"

module gg_mlp_register_file #(
    parameter logic [23:0] GEOMETRY = '0  // what the geometry register reads
) (
    input wire clk,
    input wire rst,

    `GG_REGISTER_SLAVE(7),

    output logic                        start,
    output logic                        cancel,
    output logic                        acknowledge,
    output gg_mlp_registers_pkg::ring_t ring,
    output logic [31:0]                 timeout_cycles,
    output logic [9:0]                  final_mail_word,
    output logic [31:0]                 program_address,
    output logic [31:0]                 program_bytes,
    output logic [31:0]                 result_address,
    output logic [31:0]                 result_bytes,

    input wire         busy,
    input wire         done,
    input wire [  2:0] fault,
    input wire [ 31:0] cycles,
    input wire [255:0] links    // their registers, in order
);
  import gg_mlp_registers_pkg::*;

  localparam int MAP_BITS = 8 * 2 ** MLP_REGISTERS_ADDRESS_W;
  localparam logic [31:0] ABOVE_RING = '1 << $bits(ring_t);
  localparam logic [31:0] ABOVE_MAIL_WORDS = '1 << MAIL_WORDS_VALUE_WIDTH;

  function automatic logic [MAP_BITS-1:0] placed(input int address, input logic [31:0] word);
    return MAP_BITS'(word) << 8 * address;
  endfunction

  logic [8*RESULT_BYTES_ADDRESS+31:8*RING_ADDRESS] settings;
  logic [MAP_BITS-1:0] others;
  logic [31:0] low_byte;
  logic unused_settings;

  always_comb begin
    others = '0;
    others[8*IDENTITY_ADDRESS+:32] = IDENTITY_RESET;
    others[8*GEOMETRY_ADDRESS+:32] = 32'(GEOMETRY);
    others[8*STATUS_ADDRESS+:32] = 32'({fault, done, busy});
    others[8*CYCLES_ADDRESS+:32] = cycles;
    others[8*LINK_STATUS_ADDRESS+:256] = links;
  end

  gg_register_bank #(
      .ADDRESS_W(MLP_REGISTERS_ADDRESS_W),
      .FIRST_SETTING(RING_ADDRESS),
      .LAST_SETTING(RESULT_BYTES_ADDRESS),
      .RESET(placed(TIMEOUT_ADDRESS, TIMEOUT_RESET) | placed(MAIL_WORDS_ADDRESS, MAIL_WORDS_RESET)),
      .RESERVED(placed(RING_ADDRESS, ABOVE_RING) | placed(MAIL_WORDS_ADDRESS, ABOVE_MAIL_WORDS))
  ) bank (
      .clk,
      .rst,
      `GG_REGISTER_CONNECT,
      .locked(busy),
      .settings,
      .others
  );

  assign ring = settings[8*RING_ADDRESS+:$bits(ring)];
  assign timeout_cycles = settings[8*TIMEOUT_ADDRESS+:32];
  assign program_address = settings[8*PROGRAM_ADDRESS_ADDRESS+:32];
  assign program_bytes = settings[8*PROGRAM_BYTES_ADDRESS+:32];
  assign result_address = settings[8*RESULT_ADDRESS_ADDRESS+:32];
  assign result_bytes = settings[8*RESULT_BYTES_ADDRESS+:32];
  assign low_byte = write_enable && write_strobes[0] ? write_data : '0;
  assign unused_settings = ^settings;

  always_ff @(posedge clk) begin
    final_mail_word <= settings[8*MAIL_WORDS_ADDRESS+:10] - 1'b1;
    start <= write_address == 7'(CONTROL_ADDRESS) && low_byte[CONTROL_START_LSB];
    cancel <= write_address == 7'(CONTROL_ADDRESS) && low_byte[CONTROL_CANCEL_LSB];
    acknowledge <= write_address == 7'(STATUS_ADDRESS) && low_byte[STATUS_DONE_LSB];
  end
endmodule

`default_nettype wire
