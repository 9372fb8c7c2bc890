// SPDX-License-Identifier: Apache-2.0
// The read DMA keeps the burst rules for any commands, stalls and aborts.

`default_nettype none

module gg_axi_dma_read_proof #(
    parameter int MAX_BURST = 16,  // beats in the longest AXI burst
    parameter int MAX_OUTSTANDING = 8  // bursts in flight at most
) (
    input wire clk, rst, abort, cmd_valid, m_axis_tready,
    input wire [31:0] cmd_address, cmd_row_bytes, cmd_rows, cmd_stride,
    input wire m_axi_arready, m_axi_rid, m_axi_rlast, m_axi_rvalid,
    input wire [63:0] m_axi_rdata,
    input wire [1:0] m_axi_rresp
);
  logic started, idle, m_axi_arvalid, m_axi_rready, m_axis_tvalid, m_axis_tlast;
  logic [31:0] m_axi_araddr;
  logic [7:0] m_axi_arlen, m_axis_tkeep;
  logic [2:0] m_axi_arsize;
  logic [1:0] m_axi_arburst;
  logic [$clog2(MAX_OUTSTANDING+1)-1:0] outstanding;

  power_up power (.*);
  gg_axi_dma_read #(MAX_BURST, MAX_OUTSTANDING) dut (
      .error_bus(), .cmd_ready(), .m_axis_tdata(), .m_axi_arid(), .*
  );
  burst_rules #(MAX_BURST, MAX_OUTSTANDING) rules (
      .valid(m_axi_arvalid), .ready(m_axi_arready), .address(m_axi_araddr), .length(m_axi_arlen),
      .size(m_axi_arsize), .kind(m_axi_arburst),
      .answered(m_axi_rvalid && m_axi_rready && m_axi_rlast), .*
  );

  always_comb if (started) counts_its_bursts : assert (outstanding == dut.unused_count);
endmodule

`default_nettype wire
