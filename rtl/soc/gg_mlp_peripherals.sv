// What the processor sees of an MLP node, behind one AXI-Lite port.
//
//   0x80000000  GPIO: channel 1 reads `channel_up`, and channel 2 drives `write_done`
//   0x80010000  GPIO: channel 1 reads `landed`, and can interrupt
//   0x80020000  the mailbox, 8 KiB; its other port is brought out
//   0x80030000  the node's registers, as strobes
module gg_mlp_peripherals (
    input  logic clk,
    input  logic rst,
    output logic irq,

    input  logic [31:0] s_axil_awaddr,
    input  logic        s_axil_awvalid,
    output logic        s_axil_awready,
    input  logic [31:0] s_axil_wdata,
    input  logic [ 3:0] s_axil_wstrb,
    input  logic        s_axil_wvalid,
    output logic        s_axil_wready,
    output logic [ 1:0] s_axil_bresp,
    output logic        s_axil_bvalid,
    input  logic        s_axil_bready,
    input  logic [31:0] s_axil_araddr,
    input  logic        s_axil_arvalid,
    output logic        s_axil_arready,
    output logic [31:0] s_axil_rdata,
    output logic [ 1:0] s_axil_rresp,
    output logic        s_axil_rvalid,
    input  logic        s_axil_rready,

    input  logic [2:0] channel_up,
    output logic       write_done,
    input  logic [1:0] landed,

    input  logic        ram_enable,
    input  logic [ 3:0] ram_strobes,
    input  logic [10:0] ram_address,
    input  logic [31:0] ram_write_data,
    output logic [31:0] ram_read_data,

    output logic        write_enable,
    output logic [ 6:0] write_address,
    output logic [31:0] write_data,
    output logic [ 3:0] write_strobes,
    output logic        read_enable,
    output logic [ 6:0] read_address,
    input  logic [31:0] read_data
);
  localparam int MAILBOX = 2, REGISTERS = 3;

  logic [3:0] m_axil_awvalid, m_axil_awready, m_axil_wvalid, m_axil_wready, m_axil_bvalid;
  logic [3:0] m_axil_bready, m_axil_arvalid, m_axil_arready, m_axil_rvalid, m_axil_rready;
  logic [7:0] m_axil_bresp, m_axil_rresp;
  logic [15:0] m_axil_wstrb;
  logic [127:0] m_axil_awaddr, m_axil_araddr, m_axil_wdata, m_axil_rdata;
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
      .*
  );

  for (genvar t = 0; t < 2; t++) begin : g_gpio
    gg_axil_gpio #(
        .INPUTS (t == 0 ? 64'b111 : 64'b11),
        .OUTPUTS(t == 0 ? 64'd1 << 32 : 64'd0)
    ) gpio (
        .clk,
        .rst,
        .s_axil_awaddr(m_axil_awaddr[32*t+:9]),
        .s_axil_araddr(m_axil_araddr[32*t+:9]),
        .s_axil_wdata(m_axil_wdata[32*t+:32]),
        .s_axil_wstrb(m_axil_wstrb[4*t+:4]),
        .s_axil_awvalid(m_axil_awvalid[t]),
        .s_axil_awready(m_axil_awready[t]),
        .s_axil_wvalid(m_axil_wvalid[t]),
        .s_axil_wready(m_axil_wready[t]),
        .s_axil_bvalid(m_axil_bvalid[t]),
        .s_axil_bready(m_axil_bready[t]),
        .s_axil_arvalid(m_axil_arvalid[t]),
        .s_axil_arready(m_axil_arready[t]),
        .s_axil_rvalid(m_axil_rvalid[t]),
        .s_axil_rready(m_axil_rready[t]),
        .s_axil_bresp(m_axil_bresp[2*t+:2]),
        .s_axil_rresp(m_axil_rresp[2*t+:2]),
        .s_axil_rdata(m_axil_rdata[32*t+:32]),
        .irq(irqs[t]),
        .pins_in(pins_in[64*t+:64]),
        .pins_out(pins_out[64*t+:64]),
        .is_input(unused_directions[64*t+:64])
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
      .b_enable(ram_enable),
      .b_strobes(ram_strobes),
      .b_address(ram_address),
      .b_write_data(ram_write_data),
      .b_read_data(ram_read_data),
      .*
  );

  gg_axil_register_port #(
      .ADDRESS_W(7)
  ) port (
      .s_axil_awaddr(m_axil_awaddr[32*REGISTERS+:7]),
      .s_axil_araddr(m_axil_araddr[32*REGISTERS+:7]),
      .s_axil_wdata(m_axil_wdata[32*REGISTERS+:32]),
      .s_axil_wstrb(m_axil_wstrb[4*REGISTERS+:4]),
      .s_axil_awvalid(m_axil_awvalid[REGISTERS]),
      .s_axil_awready(m_axil_awready[REGISTERS]),
      .s_axil_wvalid(m_axil_wvalid[REGISTERS]),
      .s_axil_wready(m_axil_wready[REGISTERS]),
      .s_axil_bvalid(m_axil_bvalid[REGISTERS]),
      .s_axil_bready(m_axil_bready[REGISTERS]),
      .s_axil_arvalid(m_axil_arvalid[REGISTERS]),
      .s_axil_arready(m_axil_arready[REGISTERS]),
      .s_axil_rvalid(m_axil_rvalid[REGISTERS]),
      .s_axil_rready(m_axil_rready[REGISTERS]),
      .s_axil_bresp(m_axil_bresp[2*REGISTERS+:2]),
      .s_axil_rresp(m_axil_rresp[2*REGISTERS+:2]),
      .s_axil_rdata(m_axil_rdata[32*REGISTERS+:32]),
      .*
  );
endmodule
