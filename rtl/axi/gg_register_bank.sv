// SPDX-License-Identifier: Apache-2.0
// The registers behind a `gg_axil_register_port`: the settings, with byte strobes, and every read.
//
// The settings are the 32-bit registers from FIRST_SETTING to LAST_SETTING, which software writes
// and reads back. A write to one is ignored while `locked`. Every other address of the map reads
// its word of `others`, and an address past the map reads zero. In both vectors, the register at
// byte address `a` starts at bit `8 * a`.
//
// A setting changes one cycle after its write. `read_data` follows `read_enable` by one cycle, and
// holds until the next read. Addresses are multiples of four.

`default_nettype none

`include "gg_assert.svh"
`include "gg_register_port.svh"

module gg_register_bank #(
    parameter int ADDRESS_W = 8,  // bits in an address on the port
    parameter int MAP_W = ADDRESS_W,  // the map is the first 2^MAP_W bytes
    parameter int FIRST_SETTING = 'h20,  // the address of the first setting
    parameter int LAST_SETTING = 'h3c,  // the address of the last
    parameter logic [8*2**MAP_W-1:0] RESET = '0,  // the settings after reset, laid out as `others`
    parameter logic [8*2**MAP_W-1:0] RESERVED = '0  // bits of settings that always read zero
) (
    input wire clk,
    input wire rst,

    `GG_REGISTER_SLAVE(ADDRESS_W),

    input  wire                                      locked,
    output logic [8*LAST_SETTING+31:8*FIRST_SETTING] settings,
    input  wire  [                   8*2**MAP_W-1:0] others
);
  if (MAP_W < 3 || MAP_W > ADDRESS_W || FIRST_SETTING > LAST_SETTING
      || LAST_SETTING >= 2 ** MAP_W) begin : g_illegal
    $error("gg_register_bank: the settings must be inside the map, and that inside ADDRESS_W");
  end

  for (genvar address = FIRST_SETTING; address <= LAST_SETTING; address += 4) begin : g_setting
    logic [31:0] value;

    assign settings[8*address+:32] = value & ~RESERVED[8*address+:32];

    always_ff @(posedge clk) begin
      if (write_enable && write_address == ADDRESS_W'(address) && !locked) begin
        for (int lane = 0; lane < 4; lane++) begin
          if (write_strobes[lane]) value[8*lane+:8] <= write_data[8*lane+:8];
        end
      end
      if (rst) value <= RESET[8*address+:32];
    end
  end

  logic [8*2**MAP_W-1:0] words;
  logic is_mapped;

  assign is_mapped = signed'({32'd0, read_address}) < 2 ** MAP_W;

  always_comb begin
    words = others;
    words[8*LAST_SETTING+31:8*FIRST_SETTING] = settings;
  end

  always_ff @(posedge clk) begin
    if (read_enable) read_data <= is_mapped ? words[{read_address[MAP_W-1:2], 5'd0}+:32] : '0;
  end

  `GG_ASSUME(addresses_are_multiples_of_four,
             !(write_enable && write_address[1:0] != '0)
             && !(read_enable && read_address[1:0] != '0))
endmodule

`default_nettype wire
