// SPDX-License-Identifier: Apache-2.0
// Takes one AXI4 burst of 64-bit beats at a time, and gives the address of each beat.
//
// Bursts must be INCR, with beats of 8 bytes. `active` rises a cycle after `valid`, and falls after
// the `step` that is `last`. Steps must be at least two cycles apart. `outside` tells that the
// burst is not in the 2^ADDRESS_W beats from BASE.

`default_nettype none

`include "gg_assert.svh"

module gg_sdram_burst #(
    parameter int ADDRESS_W = 22,  // bits in the address of a beat
    parameter logic [31:0] BASE = 32'h1000_0000  // the byte address of beat 0
) (
    input wire clk,
    input wire rst,

    input wire        valid,          // taken while `active` is low
    input wire [31:0] first_address,
    input wire [ 7:0] len,
    input wire [ 2:0] size,
    input wire [ 1:0] burst,

    input  wire                  step,
    output logic                 active,
    output logic [ADDRESS_W-1:0] address,
    output logic                 outside,
    output logic                 last
);
  localparam int PAGE_W = 9;  // beats in 4 KiB, which no burst crosses

  logic [7:0] beats_after;
  logic stepped, unused_inputs;

  assign unused_inputs = ^{first_address[2:0], size, burst};

  // The counters follow a cycle after a step, which keeps `step` to a few loads.
  always_ff @(posedge clk) begin
    stepped <= step;
    if (!active) begin
      address <= first_address[3+:ADDRESS_W];
      outside <= first_address[31:ADDRESS_W+3] != BASE[31:ADDRESS_W+3];
      beats_after <= len;
      last <= len == '0;
    end else if (stepped) begin
      address[PAGE_W-1:0] <= address[PAGE_W-1:0] + 1'b1;
      beats_after <= beats_after - 1'b1;
      last <= beats_after == 8'd1;
    end
    active <= active ? !(step && last) : valid;
    if (rst) active <= 1'b0;
  end

  `GG_ASSUME(steps_are_apart, !step || (active && !stepped))
  `GG_ASSUME(bursts_increment_by_8_bytes, !valid || (size == 3'd3 && burst == 2'b01))
  `GG_ASSUME(bursts_stay_in_their_page, !valid || int'(first_address[11:3]) + int'(len) < 512)
endmodule

`default_nettype wire
