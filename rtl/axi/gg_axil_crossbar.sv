// SPDX-License-Identifier: Apache-2.0
// An AXI-Lite crossbar: `gg_axi_crossbar` with 32-bit single beats and one ID. Synthesis drops the
// rest. The parameters are as there.

`default_nettype none

`include "gg_axi.svh"

module gg_axil_crossbar #(
    parameter int MASTERS = 1,  // masters that connect to it
    parameter int SLAVES = 2,  // slaves that connect to it
    parameter int MAX_OPEN = 4,  // transactions in flight at one slave, in each direction
    // Each slave's base address, slave 0 lowest.
    parameter logic [32*SLAVES-1:0] BASES = {32'h8001_0000, 32'h8000_0000},
    // Log2 of each slave's size in bytes, slave 0 lowest.
    parameter logic [8*SLAVES-1:0] ADDRESS_BITS = {SLAVES{8'd16}}
) (
    input wire clk,
    input wire rst,

    `GG_AXIL_SIGNALS(s_axil, input wire, output logic, [MASTERS-1:0], MASTERS, 32),
    `GG_AXIL_SIGNALS(m_axil, output logic, input wire, [SLAVES-1:0], SLAVES, 32)
);
  logic [MASTERS-1:0] unused_bid, unused_rid, unused_rlast;
  logic [SLAVES*8-1:0] unused_awlen, unused_arlen;
  logic [SLAVES*3-1:0] unused_awsize, unused_arsize;
  logic [SLAVES*2-1:0] unused_awburst, unused_arburst;
  logic [SLAVES-1:0] unused_wlast;

  gg_axi_crossbar #(
      .MASTERS(MASTERS),
      .SLAVES(SLAVES),
      .DATA_W(32),
      .MAX_OPEN(MAX_OPEN),
      .BASES(BASES),
      .ADDRESS_BITS(ADDRESS_BITS)
  ) crossbar (
      .clk,
      .rst,
      .s_axi_awaddr(s_axil_awaddr),
      .s_axi_awvalid(s_axil_awvalid),
      .s_axi_awready(s_axil_awready),
      .s_axi_wdata(s_axil_wdata),
      .s_axi_wstrb(s_axil_wstrb),
      .s_axi_wvalid(s_axil_wvalid),
      .s_axi_wready(s_axil_wready),
      .s_axi_bresp(s_axil_bresp),
      .s_axi_bvalid(s_axil_bvalid),
      .s_axi_bready(s_axil_bready),
      .s_axi_araddr(s_axil_araddr),
      .s_axi_arvalid(s_axil_arvalid),
      .s_axi_arready(s_axil_arready),
      .s_axi_rdata(s_axil_rdata),
      .s_axi_rresp(s_axil_rresp),
      .s_axi_rvalid(s_axil_rvalid),
      .s_axi_rready(s_axil_rready),
      .m_axi_awaddr(m_axil_awaddr),
      .m_axi_awvalid(m_axil_awvalid),
      .m_axi_awready(m_axil_awready),
      .m_axi_wdata(m_axil_wdata),
      .m_axi_wstrb(m_axil_wstrb),
      .m_axi_wvalid(m_axil_wvalid),
      .m_axi_wready(m_axil_wready),
      .m_axi_bresp(m_axil_bresp),
      .m_axi_bvalid(m_axil_bvalid),
      .m_axi_bready(m_axil_bready),
      .m_axi_araddr(m_axil_araddr),
      .m_axi_arvalid(m_axil_arvalid),
      .m_axi_arready(m_axil_arready),
      .m_axi_rdata(m_axil_rdata),
      .m_axi_rresp(m_axil_rresp),
      .m_axi_rvalid(m_axil_rvalid),
      .m_axi_rready(m_axil_rready),
      .s_axi_awid({MASTERS{1'b0}}),
      .s_axi_awlen({MASTERS{8'd0}}),
      .s_axi_awsize({MASTERS{3'd2}}),
      .s_axi_awburst({MASTERS{2'b01}}),
      .s_axi_arid({MASTERS{1'b0}}),
      .s_axi_arlen({MASTERS{8'd0}}),
      .s_axi_arsize({MASTERS{3'd2}}),
      .s_axi_arburst({MASTERS{2'b01}}),
      .s_axi_wlast({MASTERS{1'b1}}),
      .m_axi_rlast({SLAVES{1'b1}}),
      .s_axi_bid(unused_bid),
      .s_axi_rid(unused_rid),
      .s_axi_rlast(unused_rlast),
      .m_axi_awlen(unused_awlen),
      .m_axi_awsize(unused_awsize),
      .m_axi_awburst(unused_awburst),
      .m_axi_wlast(unused_wlast),
      .m_axi_arlen(unused_arlen),
      .m_axi_arsize(unused_arsize),
      .m_axi_arburst(unused_arburst)
  );
endmodule

`default_nettype wire
