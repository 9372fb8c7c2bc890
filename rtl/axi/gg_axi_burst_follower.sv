// SPDX-License-Identifier: Apache-2.0
// Gives a 32-bit AXI4 slave the address of each beat of one burst: fixed, incrementing or wrapping,
// and of any size. `active` rises a cycle after `valid`, and falls after the `step` that is `last`.

`default_nettype none

`include "gg_assert.svh"

module gg_axi_burst_follower #(
    parameter int ADDRESS_W = 13,  // bits in a byte address
    parameter int ID_W = 1  // bits in an AXI ID
) (
    input wire clk,
    input wire rst,

    input wire                 valid,  // taken while `active` is low
    input wire [     ID_W-1:0] first_id,
    input wire [ADDRESS_W-1:0] first_address,
    input wire [          7:0] len,
    input wire [          2:0] size,
    input wire [          1:0] burst,

    input  wire                  step,
    output logic                 active,
    output logic [     ID_W-1:0] id,
    output logic [ADDRESS_W-1:0] address,
    output logic                 last
);
  localparam logic [1:0] FIXED = 2'b00;
  localparam logic [1:0] WRAP = 2'b10;

  logic [ADDRESS_W-1:0] moving, following;  // `moving` marks the address bits that may change
  logic [7:0] beats_after;
  logic [1:0] within_beat;

  assign last = beats_after == '0;
  assign following = (address | ADDRESS_W'(within_beat)) + 1'b1;

  always_ff @(posedge clk) begin
    if (!active) begin
      active <= valid;
      if (valid) begin
        id <= first_id;
        address <= first_address;
        beats_after <= len;
        within_beat <= {size > 3'd1, size > 3'd0};
        if (burst == FIXED) moving <= '0;
        else if (burst == WRAP) moving <= ADDRESS_W'({len[3:0], 2'b11} >> (3'd2 - size));
        else moving <= '1;
      end
    end else if (step) begin
      active <= !last;
      address <= (following & moving) | (address & ~moving);
      beats_after <= beats_after - 1'b1;
    end
    if (rst) active <= 1'b0;
  end

  `GG_ASSUME(steps_only_in_a_burst, !step || active)
  `GG_ASSUME(beats_fit_the_bus, !valid || size <= 3'd2)
  `GG_ASSUME(wraps_after_2_4_8_or_16_beats,
             !valid || burst != WRAP || len == 8'd1 || len == 8'd3 || len == 8'd7 || len == 8'd15)
endmodule

`default_nettype wire
