// SPDX-License-Identifier: Apache-2.0
// RAMs of every shape that block RAM has, a ROM from a file, and a multiplier, for netlist tests.

`default_nettype none

module assorted_cells #(
    parameter ROM_FILE = ""  // a hexadecimal file with the ROM's contents
) (
    input  wire          clk,
    input  wire  [  7:0] write_enable,
    input  wire  [ 12:0] write_address,
    input  wire  [ 71:0] write_data,
    input  wire  [ 12:0] read_address,
    output logic [ 71:0] wide,
    output logic [ 35:0] half,
    output logic [ 15:0] bytes,
    output logic [  1:0] narrow,
    output logic [  7:0] shallow,
    output logic [ 17:0] constant,
    output logic [ 47:0] sum
);
  wire read_enable = 1'b1;

  gg_ram #(.WIDTH(72), .DEPTH(512), .LANE_W(9)) wide_ram (
      .write_address(write_address[8:0]), .read_address(read_address[8:0]), .read_data(wide), .*);
  gg_ram #(.WIDTH(36), .DEPTH(512)) half_ram (
      .write_enable(write_enable[0]), .write_address(write_address[8:0]),
      .write_data(write_data[35:0]), .read_address(read_address[8:0]), .read_data(half), .*);
  gg_ram #(.WIDTH(16), .DEPTH(2048), .LANE_W(8)) byte_ram (
      .write_enable(write_enable[1:0]), .write_address(write_address[10:0]),
      .write_data(write_data[15:0]), .read_address(read_address[10:0]), .read_data(bytes), .*);
  gg_ram #(.WIDTH(2), .DEPTH(8192)) narrow_ram (
      .write_enable(write_enable[0]), .write_data(write_data[1:0]), .read_data(narrow), .*);
  gg_ram #(.WIDTH(8), .DEPTH(32)) shallow_ram (
      .write_enable(write_enable[0]), .write_address(write_address[4:0]),
      .write_data(write_data[7:0]), .read_address(read_address[4:0]), .read_data(shallow), .*);

  logic [17:0] rom[1024];
  logic signed [31:0] product;

  initial $readmemh(ROM_FILE, rom);

  always_ff @(posedge clk) begin
    constant <= rom[read_address[9:0]];
    product <= $signed(write_data[15:0]) * $signed(write_data[31:16]);
    sum <= 48'(product) + 48'($signed(write_data[71:32]) >>> 17);
  end
endmodule

`default_nettype wire
