// SPDX-License-Identifier: Apache-2.0
// The registers at an SDRAM's pins, one in each direction, and the chip's clock.
//
// `chip_clk` must lag `clk` by three quarters of a cycle. The chip then has most of a cycle to see
// a command, and its read data is steady at the following edge of `clk`. With no delays, as in a
// simulation, `clk` itself gives the same cycles. On an ECP5 the registers are those of the I/O
// cells, so their timing does not depend on the placement. The control pins power up high: NOP.

`default_nettype none

module gg_sdram_pins #(
    parameter int CONTROL_W = 20,  // command, address and mask pins
    parameter int DATA_W = 16  // data pins
) (
    input wire clk,
    input wire chip_clk,

    input  wire  [CONTROL_W-1:0] control,
    input  wire                  drive,
    input  wire  [   DATA_W-1:0] write_data,
    output logic [   DATA_W-1:0] read_data,

    output logic                 clock_pin,
    output logic [CONTROL_W-1:0] control_pins,
    inout  wire  [   DATA_W-1:0] data_pins
);
`ifdef GG_ECP5
  // The clock leaves through a register too, which gives it the same delay as the other pins.
  ODDRX1F clock_register (.SCLK(chip_clk), .RST(1'b0), .D0(1'b1), .D1(1'b0), .Q(clock_pin));

  for (genvar pin = 0; pin < CONTROL_W; pin++) begin : g_control
    OFS1P3BX register (.SCLK(clk), .SP(1'b1), .PD(1'b0), .D(control[pin]), .Q(control_pins[pin]));
  end

  for (genvar pin = 0; pin < DATA_W; pin++) begin : g_data
    logic to_pin, from_pin, floats;

    OFS1P3BX out_register (.SCLK(clk), .SP(1'b1), .PD(1'b0), .D(write_data[pin]), .Q(to_pin));
    // Synthesis would merge these, and each pin needs its own.
    (* keep *) OFS1P3BX float_register (.SCLK(clk), .SP(1'b1), .PD(1'b0), .D(!drive), .Q(floats));
    IFS1P3BX in_register (.SCLK(clk), .SP(1'b1), .PD(1'b0), .D(from_pin), .Q(read_data[pin]));
    BB buffer (.I(to_pin), .T(floats), .O(from_pin), .B(data_pins[pin]));
  end
`else
  logic [DATA_W-1:0] to_pins;
  // verilator lint_off PROCASSINIT
  logic [CONTROL_W-1:0] held_control = '1;
  logic drives = 1'b0;
  // verilator lint_on PROCASSINIT

  assign clock_pin = chip_clk;
  assign control_pins = held_control;
  assign data_pins = drives ? to_pins : 'z;

  always_ff @(posedge clk) begin
    held_control <= control;
    drives <= drive;
    to_pins <= write_data;
    read_data <= data_pins;
  end
`endif
endmodule

`default_nettype wire
