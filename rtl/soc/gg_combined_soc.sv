// SPDX-License-Identifier: Apache-2.0
// A small array and a small LSTM engine that run at once, and share two memory ports.
//
//   0x0000  the array's registers
//   0x1000  the LSTM engine's
//
// Each engine's port 0 reaches `m0_axi`, and its port 1 `m1_axi`, in the first GiB. An engine
// stalls one of its ports while it waits on another, so bursts are buffered whole on the way:
// otherwise each engine could hold the port that the other waits for.

`default_nettype none

`include "gg_axi.svh"

module gg_combined_soc #(
    parameter int ROWS = 8,  // rows of multipliers: the inputs of one step
    parameter int COLS = 8,  // columns of multipliers: the output channels of one step
    parameter int ACTIVATION_DEPTH = 65536,  // elements in the activation memory
    parameter int PROGRAM_DEPTH = 1024,  // 256-bit words in the program memory
    parameter int BANKS = 1,  // words of four values that are multiplied in each cycle
    parameter int WEIGHT_DEPTH = 512  // lines in the weight memory
) (
    input  wire  clk,
    input  wire  rst,
    output logic array_irq,
    output logic lstm_irq,

    `GG_AXIL_SLAVE(s_axil, 16),
    `GG_AXI_READ_MASTER(m0_axi),
    `GG_AXI_READ_MASTER(m1_axi),
    `GG_AXI_WRITE_MASTER(m1_axi)
);
  localparam int ARRAY = 0, LSTM = 1;
  localparam int ARRAY_0 = 0, ARRAY_1 = 1, LSTM_0 = 2, LSTM_1 = 3;  // the crossbar's masters

  `GG_AXIL_NETS(m_axil, 2);

  // Between the engines and their buffers: reads by master, and writes by engine.
  `GG_AXI_READ_NETS(own, 4);
  `GG_AXI_WRITE_NETS(own, 2);

  // Between the buffers and the crossbar, by master.
  `GG_AXI_READ_NETS(s_axi, 4);
  `GG_AXI_WRITE_NETS(s_axi, 4);

  logic unused_awvalid, unused_wlast, unused_wvalid, unused_bready;
  logic [1:0] unused_awburst;
  logic [2:0] unused_awsize;
  logic [7:0] unused_awlen, unused_wstrb;
  logic [31:0] unused_awaddr;
  logic [63:0] unused_wdata;
  logic unused_bits;

  assign {m0_axi_arid, m1_axi_arid, m1_axi_awid} = '0;
  assign unused_bits = ^{
    m_axil_awaddr, m_axil_araddr, m0_axi_rid, m1_axi_rid, m1_axi_bid,
    s_axi_awready, s_axi_wready, s_axi_bid, s_axi_bresp, s_axi_bvalid
  };

  gg_axil_crossbar #(
      .BASES({32'h1000, 32'h0000}),
      .ADDRESS_BITS({8'd8, 8'd12})
  ) register_crossbar (
      .clk,
      .rst,
      .s_axil_awaddr(32'(s_axil_awaddr)),
      .s_axil_araddr(32'(s_axil_araddr)),
      `GG_AXIL_CONNECT_EXCEPT_ADDRESSES(s_axil, s_axil),
      `GG_AXIL_CONNECT(m_axil, m_axil)
  );

  gg_array_soc #(
      .ROWS(ROWS),
      .COLS(COLS),
      .MIXED(0),
      .MATMUL(0),
      .RESIDENT(0),
      .ACTIVATION_DEPTH(ACTIVATION_DEPTH),
      .PROGRAM_DEPTH(PROGRAM_DEPTH)
  ) array (
      .clk,
      .rst,
      .irq(array_irq),
      `GG_AXIL_CONNECT_AT(s_axil, m_axil, ARRAY, 12),
      `GG_AXI_READ_CONNECT_AT(m0_axi, own, ARRAY_0),
      `GG_AXI_READ_CONNECT_AT(m1_axi, own, ARRAY_1),
      `GG_AXI_WRITE_CONNECT_AT(m1_axi, own, ARRAY)
  );

  gg_lstm_soc #(
      .BANKS(BANKS),
      .WEIGHT_DEPTH(WEIGHT_DEPTH)
  ) lstm (
      .clk,
      .rst,
      .irq(lstm_irq),
      `GG_AXIL_CONNECT_AT(s_axil, m_axil, LSTM, 8),
      `GG_AXI_READ_CONNECT_AT(m0_axi, own, LSTM_0),
      `GG_AXI_READ_CONNECT_AT(m1_axi, own, LSTM_1),
      `GG_AXI_WRITE_CONNECT_AT(m1_axi, own, LSTM)
  );

  // A read buffer only delays `arvalid`.
  assign s_axi_arid = own_arid;
  assign s_axi_araddr = own_araddr;
  assign s_axi_arlen = own_arlen;
  assign s_axi_arsize = own_arsize;
  assign s_axi_arburst = own_arburst;

  for (genvar m = 0; m < 4; m++) begin : g_read
    gg_axi_read_buffer #(
        .WIDTH(1 + 64 + 2 + 1)
    ) buffer (
        .clk,
        .rst,
        .arlen(s_axi_arlen[8*m+:8]),
        .s_arvalid(own_arvalid[m]),
        .s_arready(own_arready[m]),
        .m_arvalid(s_axi_arvalid[m]),
        .m_arready(s_axi_arready[m]),
        .m_r({s_axi_rid[m], s_axi_rdata[64*m+:64], s_axi_rresp[2*m+:2], s_axi_rlast[m]}),
        .m_rvalid(s_axi_rvalid[m]),
        .m_rready(s_axi_rready[m]),
        .s_r({own_rid[m], own_rdata[64*m+:64], own_rresp[2*m+:2], own_rlast[m]}),
        .s_rvalid(own_rvalid[m]),
        .s_rready(own_rready[m])
    );
  end

  for (genvar e = 0; e < 2; e++) begin : g_write
    localparam int READER = 2 * e, M = 2 * e + 1;

    assign {
      s_axi_awid[READER], s_axi_awaddr[32*READER+:32], s_axi_awlen[8*READER+:8],
      s_axi_awsize[3*READER+:3], s_axi_awburst[2*READER+:2], s_axi_awvalid[READER],
      s_axi_wdata[64*READER+:64], s_axi_wstrb[8*READER+:8], s_axi_wlast[READER],
      s_axi_wvalid[READER], s_axi_bready[READER]
    } = '0;

    // Write responses need no buffer.
    assign own_bid[e] = s_axi_bid[M];
    assign own_bresp[2*e+:2] = s_axi_bresp[2*M+:2];
    assign own_bvalid[e] = s_axi_bvalid[M];
    assign s_axi_bready[M] = own_bready[e];

    gg_axi_write_buffer #(
        .AW_W(1 + 32 + 8 + 3 + 2),
        .W_W (64 + 8)
    ) buffer (
        .clk,
        .rst,
        .s_aw({
          own_awid[e], own_awaddr[32*e+:32], own_awlen[8*e+:8], own_awsize[3*e+:3],
          own_awburst[2*e+:2]
        }),
        .s_awvalid(own_awvalid[e]),
        .s_awready(own_awready[e]),
        .s_w({own_wdata[64*e+:64], own_wstrb[8*e+:8]}),
        .s_wlast(own_wlast[e]),
        .s_wvalid(own_wvalid[e]),
        .s_wready(own_wready[e]),
        .m_aw({
          s_axi_awid[M], s_axi_awaddr[32*M+:32], s_axi_awlen[8*M+:8], s_axi_awsize[3*M+:3],
          s_axi_awburst[2*M+:2]
        }),
        .m_awvalid(s_axi_awvalid[M]),
        .m_awready(s_axi_awready[M]),
        .m_w({s_axi_wdata[64*M+:64], s_axi_wstrb[8*M+:8]}),
        .m_wlast(s_axi_wlast[M]),
        .m_wvalid(s_axi_wvalid[M]),
        .m_wready(s_axi_wready[M])
    );
  end

  gg_axi_crossbar #(
      .MASTERS(4),
      .BASES(64'd0),
      .ADDRESS_BITS({8'd30, 8'd30}),
      .REACHES(8'b10_01_10_01)
  ) memory_crossbar (
      .clk,
      .rst,
      `GG_AXI_WRITE_CONNECT(s_axi, s_axi),
      `GG_AXI_READ_CONNECT(s_axi, s_axi),
      .m_axi_awaddr({m1_axi_awaddr, unused_awaddr}),
      .m_axi_awlen({m1_axi_awlen, unused_awlen}),
      .m_axi_awsize({m1_axi_awsize, unused_awsize}),
      .m_axi_awburst({m1_axi_awburst, unused_awburst}),
      .m_axi_awvalid({m1_axi_awvalid, unused_awvalid}),
      .m_axi_awready({m1_axi_awready, 1'd0}),
      .m_axi_wdata({m1_axi_wdata, unused_wdata}),
      .m_axi_wstrb({m1_axi_wstrb, unused_wstrb}),
      .m_axi_wlast({m1_axi_wlast, unused_wlast}),
      .m_axi_wvalid({m1_axi_wvalid, unused_wvalid}),
      .m_axi_wready({m1_axi_wready, 1'd0}),
      .m_axi_bresp({m1_axi_bresp, 2'd0}),
      .m_axi_bvalid({m1_axi_bvalid, 1'd0}),
      .m_axi_bready({m1_axi_bready, unused_bready}),
      .m_axi_araddr({m1_axi_araddr, m0_axi_araddr}),
      .m_axi_arlen({m1_axi_arlen, m0_axi_arlen}),
      .m_axi_arsize({m1_axi_arsize, m0_axi_arsize}),
      .m_axi_arburst({m1_axi_arburst, m0_axi_arburst}),
      .m_axi_arvalid({m1_axi_arvalid, m0_axi_arvalid}),
      .m_axi_arready({m1_axi_arready, m0_axi_arready}),
      .m_axi_rdata({m1_axi_rdata, m0_axi_rdata}),
      .m_axi_rresp({m1_axi_rresp, m0_axi_rresp}),
      .m_axi_rlast({m1_axi_rlast, m0_axi_rlast}),
      .m_axi_rvalid({m1_axi_rvalid, m0_axi_rvalid}),
      .m_axi_rready({m1_axi_rready, m0_axi_rready})
  );
endmodule

`default_nettype wire
