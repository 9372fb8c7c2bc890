// SPDX-License-Identifier: Apache-2.0
// One AXI4 read port of `gg_axi_sdram`: its burst, and a FIFO for its data.
//
// A beat is requested only when the FIFO has room for it, so a master that holds `rready` low
// delays no other port. R carries at most one beat in two cycles. Every AXI output is a register.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"

module gg_sdram_read_port #(
    parameter int ADDRESS_W = 22,  // bits in the address of a beat
    parameter logic [31:0] BASE = 32'h1000_0000  // the byte address of beat 0
) (
    input wire clk,
    input wire rst,

    `GG_AXI_READ_SIGNALS(s_axi, input wire, output logic, , 1, 32, 64),

    output logic                 requests,
    input  wire                  step,
    output logic [ADDRESS_W-1:0] address,
    output logic [          1:0] tag,

    input wire        read_valid,
    input wire [63:0] read_data,
    input wire [ 1:0] read_tag
);
  localparam int DEPTH = 16;

  logic [$clog2(DEPTH):0] reserved, unused_count;  // beats in the FIFO or on their way to it
  logic [65:0] oldest;
  logic active, outside, last, has_room, has_data, pops;

  assign s_axi_arready = !active;
  assign requests = active && !reserved[$clog2(DEPTH)];
  assign tag = {outside, last};
  assign pops = has_data && !s_axi_rvalid;

  gg_sdram_burst #(
      .ADDRESS_W(ADDRESS_W),
      .BASE(BASE)
  ) beats (
      .clk,
      .rst,
      .valid(s_axi_arvalid),
      .first_address(s_axi_araddr),
      .len(s_axi_arlen),
      .size(s_axi_arsize),
      .burst(s_axi_arburst),
      .step,
      .active,
      .address,
      .outside,
      .last
  );

  gg_fifo #(
      .WIDTH(66),
      .DEPTH(DEPTH)
  ) fifo (
      .clk,
      .rst,
      .s_data ({read_tag, read_data}),
      .s_valid(read_valid),
      .s_ready(has_room),
      .m_data (oldest),
      .m_valid(has_data),
      .m_ready(!s_axi_rvalid),
      .count  (unused_count)
  );

  logic stepped, unused_room;

  assign unused_room = has_room;

  always_ff @(posedge clk) begin
    stepped <= step;
    if (stepped != pops) reserved <= stepped ? reserved + 1'b1 : reserved - 1'b1;
    s_axi_rvalid <= s_axi_rvalid ? !s_axi_rready : has_data;
    if (pops) begin
      s_axi_rdata <= oldest[63:0];
      s_axi_rlast <= oldest[64];
      s_axi_rresp <= {2{oldest[65]}};  // OKAY or DECERR
    end
    if (rst) {stepped, reserved, s_axi_rvalid} <= '0;
  end

  `GG_ASSERT(data_does_not_overflow, !read_valid || has_room)
  `GG_ASSERT_STABLE(r_is_stable, s_axi_rvalid, s_axi_rready,
                    {s_axi_rresp, s_axi_rlast, s_axi_rdata})
endmodule

`default_nettype wire
