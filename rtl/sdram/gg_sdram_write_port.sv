// SPDX-License-Identifier: Apache-2.0
// The AXI4 write port of `gg_axi_sdram`.
//
// A beat is requested only when its data is here, so a master that holds `wvalid` low delays no
// other port. W takes at most one beat in two cycles. The response follows the last beat into the
// controller's queue, ahead of any later read. Every AXI output depends on registers alone.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"

module gg_sdram_write_port #(
    parameter int ADDRESS_W = 22,  // bits in the address of a beat
    parameter logic [31:0] BASE = 32'h1000_0000  // the byte address of beat 0
) (
    input wire clk,
    input wire rst,

    `GG_AXI_WRITE_SIGNALS(s_axi, input wire, output logic, , 1, 32, 64),

    output logic                 requests,
    input  wire                  step,
    output logic [ADDRESS_W-1:0] address,
    output logic [         63:0] data,
    output logic [          7:0] strobes
);
  logic [7:0] given_strobes;
  logic active, outside, last, given_last, unused_last;

  assign s_axi_awready = !active;
  assign requests = active && !s_axi_wready && !s_axi_bvalid;
  assign strobes = outside ? '0 : given_strobes;
  assign unused_last = given_last;

  gg_sdram_burst #(
      .ADDRESS_W(ADDRESS_W),
      .BASE(BASE)
  ) beats (
      .clk,
      .rst,
      .valid(s_axi_awvalid),
      .first_address(s_axi_awaddr),
      .len(s_axi_awlen),
      .size(s_axi_awsize),
      .burst(s_axi_awburst),
      .step,
      .active,
      .address,
      .outside,
      .last
  );

  always_ff @(posedge clk) begin
    if (s_axi_wready) begin
      data <= s_axi_wdata;
      given_strobes <= s_axi_wstrb;
      given_last <= s_axi_wlast;
    end
    s_axi_wready <= s_axi_wready ? !s_axi_wvalid : step;
    s_axi_bvalid <= s_axi_bvalid ? !s_axi_bready : step && last;
    if (!s_axi_bvalid) s_axi_bresp <= {2{outside}};  // OKAY or DECERR
    if (rst) begin
      s_axi_wready <= 1'b1;
      s_axi_bvalid <= 1'b0;
    end
  end

  `GG_ASSUME(wlast_marks_the_last_beat, !step || given_last == last)
  `GG_ASSERT_STABLE(b_is_stable, s_axi_bvalid, s_axi_bready, s_axi_bresp)
endmodule

`default_nettype wire
