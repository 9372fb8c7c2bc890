// Only inputs, so that a test can play both ends of a port to the protocol checker.
module axi_probe (
    input logic clk, rst,
    input logic s_axi_awvalid, s_axi_awready, s_axi_wvalid, s_axi_wready, s_axi_wlast,
    input logic s_axi_arvalid, s_axi_arready, s_axi_rvalid, s_axi_rready, s_axi_rlast,
    input logic [31:0] s_axi_awaddr, s_axi_araddr,
    input logic [7:0] s_axi_awlen, s_axi_arlen,
    input logic [15:0] s_axi_wdata,
    input logic [1:0] s_axi_wstrb,
    output logic any
);
  assign any = ^{clk, rst, s_axi_awvalid, s_axi_awready, s_axi_wvalid, s_axi_wready, s_axi_wlast,
                 s_axi_arvalid, s_axi_arready, s_axi_rvalid, s_axi_rready, s_axi_rlast,
                 s_axi_awaddr, s_axi_araddr, s_axi_awlen, s_axi_arlen, s_axi_wdata, s_axi_wstrb};
endmodule
