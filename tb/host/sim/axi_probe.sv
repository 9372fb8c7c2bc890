// SPDX-License-Identifier: Apache-2.0
// Only inputs, so that a test can play both ends of a port to the protocol checker.

`default_nettype none

module axi_probe (
    input wire clk, rst,
    input wire s_axi_awvalid, s_axi_awready, s_axi_wvalid, s_axi_wready, s_axi_wlast,
    input wire s_axi_arvalid, s_axi_arready, s_axi_rvalid, s_axi_rready, s_axi_rlast,
    input wire [31:0] s_axi_awaddr, s_axi_araddr,
    input wire [7:0] s_axi_awlen, s_axi_arlen,
    input wire [15:0] s_axi_wdata,
    input wire [1:0] s_axi_wstrb,
    output logic any
);
  assign any = ^{clk, rst, s_axi_awvalid, s_axi_awready, s_axi_wvalid, s_axi_wready, s_axi_wlast,
                 s_axi_arvalid, s_axi_arready, s_axi_rvalid, s_axi_rready, s_axi_rlast,
                 s_axi_awaddr, s_axi_araddr, s_axi_awlen, s_axi_arlen, s_axi_wdata, s_axi_wstrb};
endmodule

`default_nettype wire
