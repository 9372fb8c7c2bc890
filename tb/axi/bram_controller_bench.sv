// SPDX-License-Identifier: Apache-2.0
// The BRAM controller on one port of a RAM, whose other port the bench drives.

`default_nettype none

module bram_controller_bench (
    input wire clk, rst,
    input wire [3:0] s_axi_awid, s_axi_arid, s_axi_wstrb,
    input wire [12:0] s_axi_awaddr, s_axi_araddr,
    input wire [7:0] s_axi_awlen, s_axi_arlen,
    input wire [2:0] s_axi_awsize, s_axi_arsize,
    input wire [1:0] s_axi_awburst, s_axi_arburst,
    input wire [31:0] s_axi_wdata,
    input wire s_axi_awvalid, s_axi_wlast, s_axi_wvalid, s_axi_bready,
    input wire s_axi_arvalid, s_axi_rready,
    output logic [3:0] s_axi_bid, s_axi_rid,
    output logic [1:0] s_axi_bresp, s_axi_rresp,
    output logic [31:0] s_axi_rdata,
    output logic s_axi_awready, s_axi_wready, s_axi_bvalid,
    output logic s_axi_arready, s_axi_rlast, s_axi_rvalid,
    input wire b_enable,
    input wire [3:0] b_strobes,
    input wire [10:0] b_address,
    input wire [31:0] b_write_data,
    output logic [31:0] b_read_data
);
  wire a_enable;
  wire [3:0] a_strobes;
  wire [10:0] a_address;
  wire [31:0] a_write_data, a_read_data;

  gg_axi_bram_controller #(.ID_W(4)) controller (
      .*,
      .ram_enable(a_enable),
      .ram_strobes(a_strobes),
      .ram_address(a_address),
      .ram_write_data(a_write_data),
      .ram_read_data(a_read_data)
  );

  gg_dual_port_ram ram (.*);
endmodule

`default_nettype wire
