// SPDX-License-Identifier: Apache-2.0
// The smallest system that uses every port of the harness, for the harness's own tests.
//
// Registers: 0 source, 4 target, 8 bytes; a write to 8 starts a copy, which reads on m0 and writes
// on m1. Any read gives the cycles since then, with a bus error in bit 31. The stream is echoed
// with its lowest byte inverted.

`default_nettype none

module copy_soc #(
    parameter int MAX_BURST = 16  // beats in the longest AXI burst
) (
    input  wire  clk, rst,
    output logic irq,
    input  wire  s_axil_awvalid, s_axil_wvalid, s_axil_bready, s_axil_arvalid,
    input  wire  s_axil_rready, m0_axi_arready, m0_axi_rid, m0_axi_rlast, m0_axi_rvalid,
    input  wire  m1_axi_awready, m1_axi_wready, m1_axi_bid, m1_axi_bvalid, s_axis_tlast,
    input  wire  s_axis_tvalid, m_axis_tready,
    input  wire  [1:0] m0_axi_rresp, m1_axi_bresp,
    input  wire  [3:0] s_axil_wstrb,
    input  wire  [11:0] s_axil_awaddr, s_axil_araddr,
    input  wire  [23:0] s_axis_tdata,
    input  wire  [31:0] s_axil_wdata,
    input  wire  [63:0] m0_axi_rdata,
    output logic s_axil_awready, s_axil_wready, s_axil_bvalid, s_axil_arready,
    output logic s_axil_rvalid, m0_axi_arid, m0_axi_arvalid, m0_axi_rready, m1_axi_awid,
    output logic m1_axi_awvalid, m1_axi_wlast, m1_axi_wvalid, m1_axi_bready,
    output logic s_axis_tready, m_axis_tlast, m_axis_tvalid,
    output logic [1:0] s_axil_bresp, s_axil_rresp, m0_axi_arburst, m1_axi_awburst,
    output logic [2:0] m0_axi_arsize, m1_axi_awsize,
    output logic [7:0] m0_axi_arlen, m1_axi_awlen, m1_axi_wstrb,
    output logic [23:0] m_axis_tdata,
    output logic [31:0] s_axil_rdata, m0_axi_araddr, m1_axi_awaddr,
    output logic [63:0] m1_axi_wdata
);
  typedef enum logic {IDLE, COPYING} state_t;

  state_t state;
  wire busy = state == COPYING;
  logic write_enable, start, write_idle, read_error, write_error;
  logic [11:0] write_address;
  logic [31:0] write_data, source, target, length;
  logic [30:0] cycles;
  logic [63:0] data;
  logic [ 7:0] keep;
  logic last, valid, ready;

  gg_axil_register_port port (
      .write_strobes(), .read_enable(), .read_address(),
      .read_data({read_error || write_error, cycles}), .*
  );

  gg_axi_dma_read #(.MAX_BURST(MAX_BURST)) reader (
      .clk, .rst, .abort(1'b0), .idle(), .error_bus(read_error),
      .m_axi_arid(m0_axi_arid), .m_axi_araddr(m0_axi_araddr), .m_axi_arlen(m0_axi_arlen),
      .m_axi_arsize(m0_axi_arsize), .m_axi_arburst(m0_axi_arburst), .m_axi_arvalid(m0_axi_arvalid),
      .m_axi_arready(m0_axi_arready), .m_axi_rid(m0_axi_rid), .m_axi_rdata(m0_axi_rdata),
      .m_axi_rresp(m0_axi_rresp), .m_axi_rlast(m0_axi_rlast), .m_axi_rvalid(m0_axi_rvalid),
      .m_axi_rready(m0_axi_rready),
      .cmd_valid(start), .cmd_ready(), .cmd_address(source), .cmd_row_bytes(length),
      .cmd_rows(32'd1), .cmd_stride(32'd0), .m_axis_tdata(data), .m_axis_tkeep(keep),
      .m_axis_tlast(last), .m_axis_tvalid(valid), .m_axis_tready(ready)
  );

  gg_axi_dma_write writer (
      .clk, .rst, .abort(1'b0), .idle(write_idle), .error_bus(write_error),
      .error_early(), .error_late(),
      .m_axi_awid(m1_axi_awid), .m_axi_awaddr(m1_axi_awaddr), .m_axi_awlen(m1_axi_awlen),
      .m_axi_awsize(m1_axi_awsize), .m_axi_awburst(m1_axi_awburst), .m_axi_awvalid(m1_axi_awvalid),
      .m_axi_awready(m1_axi_awready), .m_axi_wdata(m1_axi_wdata), .m_axi_wstrb(m1_axi_wstrb),
      .m_axi_wlast(m1_axi_wlast), .m_axi_wvalid(m1_axi_wvalid), .m_axi_wready(m1_axi_wready),
      .m_axi_bid(m1_axi_bid), .m_axi_bresp(m1_axi_bresp), .m_axi_bvalid(m1_axi_bvalid),
      .m_axi_bready(m1_axi_bready),
      .cmd_valid(start), .cmd_ready(), .cmd_address(target), .cmd_row_bytes(length),
      .cmd_rows(32'd1), .cmd_stride(32'd0), .s_axis_tdata(data), .s_axis_tkeep(keep),
      .s_axis_tlast(last), .s_axis_tvalid(valid), .s_axis_tready(ready)
  );

  assign {m_axis_tdata, m_axis_tlast} = {s_axis_tdata ^ 24'hff, s_axis_tlast};
  assign {m_axis_tvalid, s_axis_tready} = {s_axis_tvalid, m_axis_tready};

  always_ff @(posedge clk) begin
    start <= write_enable && write_address == 8;
    if (write_enable && write_address == 0) source <= write_data;
    if (write_enable && write_address == 4) target <= write_data;
    if (write_enable && write_address == 8) {length, irq} <= {write_data, 1'b0};
    if (busy) cycles <= cycles + 1;
    if (busy && cycles > 4 && write_idle) irq <= 1'b1;
    if (rst || busy && cycles > 4 && write_idle) state <= IDLE;
    else if (start) state <= COPYING;
    if (start) cycles <= '0;
    if (rst) {start, irq, cycles} <= '0;
  end
endmodule

`default_nettype wire
