// SPDX-License-Identifier: Apache-2.0
// What the processor sees of an MLP node, behind one AXI-Lite port.
//
//   0x80000000  GPIO: channel 1 reads `channel_up`, and channel 2 drives `write_done`
//   0x80010000  GPIO: channel 1 reads `landed`, and can interrupt
//   0x80020000  the mailbox, 8 KiB; its other port is brought out
//   0x80030000  the node's registers, as strobes

`default_nettype none

`include "gg_axi.svh"
`include "gg_register_port.svh"

module gg_mlp_peripherals (
    input  wire  clk,
    input  wire  rst,
    output logic irq,

    `GG_AXIL_SLAVE(s_axil, 32),

    input  wire  [2:0] channel_up,
    output logic       write_done,
    input  wire  [1:0] landed,

    input  wire         ram_enable,
    input  wire  [ 3:0] ram_strobes,
    input  wire  [10:0] ram_address,
    input  wire  [31:0] ram_write_data,
    output logic [31:0] ram_read_data,

    `GG_REGISTER_MASTER(7)
);
  localparam int MAILBOX = 2, REGISTERS = 3;

  `GG_AXIL_NETS(m_axil, 4);
  logic [127:0] pins_in, pins_out, unused_directions;
  logic [31:0] a_write_data, a_read_data;
  logic [10:0] a_address;
  logic [3:0] a_strobes;
  logic [1:0] irqs;
  logic a_enable, unused_bid, unused_rid, unused_rlast, unused_bits;

  assign irq = irqs != '0;
  assign pins_in = {64'(landed), 64'(channel_up)};
  assign write_done = pins_out[32];
  assign unused_bits = ^{pins_out, m_axil_awaddr, m_axil_araddr};

  gg_axil_crossbar #(
      .SLAVES(4),
      .BASES({32'h8003_0000, 32'h8002_0000, 32'h8001_0000, 32'h8000_0000}),
      .ADDRESS_BITS({8'd7, 8'd13, 8'd9, 8'd9})
  ) crossbar (
      .clk,
      .rst,
      `GG_AXIL_CONNECT(s_axil, s_axil),
      `GG_AXIL_CONNECT(m_axil, m_axil)
  );

  for (genvar t = 0; t < 2; t++) begin : g_gpio
    gg_axil_gpio #(
        .INPUTS (t == 0 ? 64'b111 : 64'b11),
        .OUTPUTS(t == 0 ? 64'd1 << 32 : 64'd0)
    ) gpio (
        .clk,
        .rst,
        .irq(irqs[t]),
        .pins_in(pins_in[64*t+:64]),
        .pins_out(pins_out[64*t+:64]),
        .is_input(unused_directions[64*t+:64]),
        `GG_AXIL_CONNECT_AT(s_axil, m_axil, t, 9)
    );
  end

  gg_axi_bram_controller controller (
      .clk,
      .rst,
      .s_axi_awaddr(m_axil_awaddr[32*MAILBOX+:13]),
      .s_axi_araddr(m_axil_araddr[32*MAILBOX+:13]),
      .s_axi_wdata(m_axil_wdata[32*MAILBOX+:32]),
      .s_axi_wstrb(m_axil_wstrb[4*MAILBOX+:4]),
      .s_axi_awvalid(m_axil_awvalid[MAILBOX]),
      .s_axi_awready(m_axil_awready[MAILBOX]),
      .s_axi_wvalid(m_axil_wvalid[MAILBOX]),
      .s_axi_wready(m_axil_wready[MAILBOX]),
      .s_axi_bvalid(m_axil_bvalid[MAILBOX]),
      .s_axi_bready(m_axil_bready[MAILBOX]),
      .s_axi_arvalid(m_axil_arvalid[MAILBOX]),
      .s_axi_arready(m_axil_arready[MAILBOX]),
      .s_axi_rvalid(m_axil_rvalid[MAILBOX]),
      .s_axi_rready(m_axil_rready[MAILBOX]),
      .s_axi_bresp(m_axil_bresp[2*MAILBOX+:2]),
      .s_axi_rresp(m_axil_rresp[2*MAILBOX+:2]),
      .s_axi_rdata(m_axil_rdata[32*MAILBOX+:32]),
      .s_axi_awid(1'b0),
      .s_axi_awlen(8'd0),
      .s_axi_awsize(3'd2),
      .s_axi_awburst(2'b01),
      .s_axi_wlast(1'b1),
      .s_axi_bid(unused_bid),
      .s_axi_arid(1'b0),
      .s_axi_arlen(8'd0),
      .s_axi_arsize(3'd2),
      .s_axi_arburst(2'b01),
      .s_axi_rid(unused_rid),
      .s_axi_rlast(unused_rlast),
      .ram_enable(a_enable),
      .ram_strobes(a_strobes),
      .ram_address(a_address),
      .ram_write_data(a_write_data),
      .ram_read_data(a_read_data)
  );

  gg_dual_port_ram mailbox (
      .clk,
      .a_enable,
      .a_strobes,
      .a_address,
      .a_write_data,
      .a_read_data,
      .b_enable(ram_enable),
      .b_strobes(ram_strobes),
      .b_address(ram_address),
      .b_write_data(ram_write_data),
      .b_read_data(ram_read_data)
  );

  gg_axil_register_port #(
      .ADDRESS_W(7)
  ) port (
      .clk,
      .rst,
      `GG_AXIL_CONNECT_AT(s_axil, m_axil, REGISTERS, 7),
      `GG_REGISTER_CONNECT
  );
endmodule

`default_nettype wire
