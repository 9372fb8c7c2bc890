// SPDX-License-Identifier: Apache-2.0
// Everything in a soak's transaction follows from its address, so each end can check what it gets.

`default_nettype none

package soak_pkg;
  localparam int PORTS = 4, ID_W = 3, WINDOW_BITS = 24;
  localparam logic [1:0] SCATTERED = 0, STRAIGHT = 1, CROWDED = 2;  // where the masters aim
  localparam logic [1:0] DECERR = 2'b11;

  function automatic logic [31:0] mix(input logic [31:0] value);
    logic [31:0] mixed;
    mixed = (value ^ (value >> 16)) * 32'h9e37_79b1;
    mixed = (mixed ^ (mixed >> 15)) * 32'h85eb_ca6b;
    return mixed ^ (mixed >> 13);
  endfunction

  // Bits 29:28 of an address name its slave, and bit 24 puts it just past that slave's window.
  function automatic logic is_mapped(input logic [31:0] address);
    return !address[WINDOW_BITS];
  endfunction

  // {size, burst, len}, which the crossbar only carries.
  function automatic logic [12:0] shape_of(input logic [31:0] address);
    return address[12:0];
  endfunction

  function automatic logic [63:0] data_of(input logic [31:0] address, input logic [7:0] beat);
    return is_mapped(address) ? {address, mix(mix(address) + 32'(beat))} : '0;
  endfunction

  function automatic logic [1:0] response_of(input logic [31:0] address, input logic [7:0] beat);
    return is_mapped(address) ? 2'(mix(address ^ 32'(beat)) % 3) : DECERR;
  endfunction
endpackage

`default_nettype wire
