// A small array and a small LSTM engine that run at once, and share two memory ports.
//
//   0x0000  the array's registers
//   0x1000  the LSTM engine's
//
// Each engine's port 0 reaches `m0_axi`, and its port 1 `m1_axi`, in the first GiB. An engine
// stalls one of its ports while it waits on another, so bursts are buffered whole on the way:
// otherwise each engine could hold the port that the other waits for.
module gg_combined_soc #(
    parameter int ROWS = 8,
    parameter int COLS = 8,
    parameter int ACTIVATION_DEPTH = 65536,
    parameter int PROGRAM_DEPTH = 1024,
    parameter int BANKS = 1,
    parameter int WEIGHT_DEPTH = 512
) (
    input  logic clk,
    input  logic rst,
    output logic array_irq,
    output logic lstm_irq,

    input  logic [15:0] s_axil_awaddr,
    input  logic        s_axil_awvalid,
    output logic        s_axil_awready,
    input  logic [31:0] s_axil_wdata,
    input  logic [ 3:0] s_axil_wstrb,
    input  logic        s_axil_wvalid,
    output logic        s_axil_wready,
    output logic [ 1:0] s_axil_bresp,
    output logic        s_axil_bvalid,
    input  logic        s_axil_bready,
    input  logic [15:0] s_axil_araddr,
    input  logic        s_axil_arvalid,
    output logic        s_axil_arready,
    output logic [31:0] s_axil_rdata,
    output logic [ 1:0] s_axil_rresp,
    output logic        s_axil_rvalid,
    input  logic        s_axil_rready,

    output logic        m0_axi_arid,
    output logic [31:0] m0_axi_araddr,
    output logic [ 7:0] m0_axi_arlen,
    output logic [ 2:0] m0_axi_arsize,
    output logic [ 1:0] m0_axi_arburst,
    output logic        m0_axi_arvalid,
    input  logic        m0_axi_arready,
    input  logic        m0_axi_rid,
    input  logic [63:0] m0_axi_rdata,
    input  logic [ 1:0] m0_axi_rresp,
    input  logic        m0_axi_rlast,
    input  logic        m0_axi_rvalid,
    output logic        m0_axi_rready,

    output logic        m1_axi_arid,
    output logic [31:0] m1_axi_araddr,
    output logic [ 7:0] m1_axi_arlen,
    output logic [ 2:0] m1_axi_arsize,
    output logic [ 1:0] m1_axi_arburst,
    output logic        m1_axi_arvalid,
    input  logic        m1_axi_arready,
    input  logic        m1_axi_rid,
    input  logic [63:0] m1_axi_rdata,
    input  logic [ 1:0] m1_axi_rresp,
    input  logic        m1_axi_rlast,
    input  logic        m1_axi_rvalid,
    output logic        m1_axi_rready,
    output logic        m1_axi_awid,
    output logic [31:0] m1_axi_awaddr,
    output logic [ 7:0] m1_axi_awlen,
    output logic [ 2:0] m1_axi_awsize,
    output logic [ 1:0] m1_axi_awburst,
    output logic        m1_axi_awvalid,
    input  logic        m1_axi_awready,
    output logic [63:0] m1_axi_wdata,
    output logic [ 7:0] m1_axi_wstrb,
    output logic        m1_axi_wlast,
    output logic        m1_axi_wvalid,
    input  logic        m1_axi_wready,
    input  logic        m1_axi_bid,
    input  logic [ 1:0] m1_axi_bresp,
    input  logic        m1_axi_bvalid,
    output logic        m1_axi_bready
);
  localparam int ARRAY = 0, LSTM = 1;
  localparam int ARRAY_0 = 0, ARRAY_1 = 1, LSTM_0 = 2, LSTM_1 = 3;  // the crossbar's masters

  logic [1:0] m_axil_awvalid, m_axil_awready, m_axil_wvalid, m_axil_wready, m_axil_bvalid;
  logic [1:0] m_axil_bready, m_axil_arvalid, m_axil_arready, m_axil_rvalid, m_axil_rready;
  logic [3:0] m_axil_bresp, m_axil_rresp;
  logic [7:0] m_axil_wstrb;
  logic [63:0] m_axil_awaddr, m_axil_wdata, m_axil_araddr, m_axil_rdata;

  // Between the engines and their buffers: reads by master, and writes by engine.
  logic [1:0] own_awid, own_awvalid, own_awready, own_wlast, own_wvalid, own_wready;
  logic [3:0] own_arvalid, own_arready, own_rid, own_rlast, own_rvalid, own_rready, own_awburst;
  logic [5:0] own_awsize;
  logic [7:0] own_rresp;
  logic [15:0] own_awlen, own_wstrb;
  logic [63:0] own_awaddr;
  logic [127:0] own_wdata;
  logic [255:0] own_rdata;

  logic [3:0] s_axi_awid, s_axi_awvalid, s_axi_awready, s_axi_wlast, s_axi_wvalid, s_axi_wready;
  logic [3:0] s_axi_bid, s_axi_bvalid, s_axi_bready, s_axi_arid, s_axi_arvalid, s_axi_arready;
  logic [3:0] s_axi_rid, s_axi_rlast, s_axi_rvalid, s_axi_rready;
  logic [7:0] s_axi_awburst, s_axi_bresp, s_axi_arburst, s_axi_rresp;
  logic [11:0] s_axi_awsize, s_axi_arsize;
  logic [31:0] s_axi_awlen, s_axi_wstrb, s_axi_arlen;
  logic [127:0] s_axi_awaddr, s_axi_araddr;
  logic [255:0] s_axi_wdata, s_axi_rdata;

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
      .s_axil_awaddr(32'(s_axil_awaddr)),
      .s_axil_araddr(32'(s_axil_araddr)),
      .*
  );

  gg_array_soc #(
      .ROWS(ROWS),
      .COLS(COLS),
      .ACTIVATION_DEPTH(ACTIVATION_DEPTH),
      .PROGRAM_DEPTH(PROGRAM_DEPTH)
  ) array (
      .clk,
      .rst,
      .irq(array_irq),
      .s_axil_awaddr(m_axil_awaddr[32*ARRAY+:12]),
      .s_axil_awvalid(m_axil_awvalid[ARRAY]),
      .s_axil_awready(m_axil_awready[ARRAY]),
      .s_axil_wdata(m_axil_wdata[32*ARRAY+:32]),
      .s_axil_wstrb(m_axil_wstrb[4*ARRAY+:4]),
      .s_axil_wvalid(m_axil_wvalid[ARRAY]),
      .s_axil_wready(m_axil_wready[ARRAY]),
      .s_axil_bresp(m_axil_bresp[2*ARRAY+:2]),
      .s_axil_bvalid(m_axil_bvalid[ARRAY]),
      .s_axil_bready(m_axil_bready[ARRAY]),
      .s_axil_araddr(m_axil_araddr[32*ARRAY+:12]),
      .s_axil_arvalid(m_axil_arvalid[ARRAY]),
      .s_axil_arready(m_axil_arready[ARRAY]),
      .s_axil_rdata(m_axil_rdata[32*ARRAY+:32]),
      .s_axil_rresp(m_axil_rresp[2*ARRAY+:2]),
      .s_axil_rvalid(m_axil_rvalid[ARRAY]),
      .s_axil_rready(m_axil_rready[ARRAY]),
      .m0_axi_arid(s_axi_arid[ARRAY_0]),
      .m0_axi_araddr(s_axi_araddr[32*ARRAY_0+:32]),
      .m0_axi_arlen(s_axi_arlen[8*ARRAY_0+:8]),
      .m0_axi_arsize(s_axi_arsize[3*ARRAY_0+:3]),
      .m0_axi_arburst(s_axi_arburst[2*ARRAY_0+:2]),
      .m0_axi_arvalid(own_arvalid[ARRAY_0]),
      .m0_axi_arready(own_arready[ARRAY_0]),
      .m0_axi_rid(own_rid[ARRAY_0]),
      .m0_axi_rdata(own_rdata[64*ARRAY_0+:64]),
      .m0_axi_rresp(own_rresp[2*ARRAY_0+:2]),
      .m0_axi_rlast(own_rlast[ARRAY_0]),
      .m0_axi_rvalid(own_rvalid[ARRAY_0]),
      .m0_axi_rready(own_rready[ARRAY_0]),
      .m1_axi_arid(s_axi_arid[ARRAY_1]),
      .m1_axi_araddr(s_axi_araddr[32*ARRAY_1+:32]),
      .m1_axi_arlen(s_axi_arlen[8*ARRAY_1+:8]),
      .m1_axi_arsize(s_axi_arsize[3*ARRAY_1+:3]),
      .m1_axi_arburst(s_axi_arburst[2*ARRAY_1+:2]),
      .m1_axi_arvalid(own_arvalid[ARRAY_1]),
      .m1_axi_arready(own_arready[ARRAY_1]),
      .m1_axi_rid(own_rid[ARRAY_1]),
      .m1_axi_rdata(own_rdata[64*ARRAY_1+:64]),
      .m1_axi_rresp(own_rresp[2*ARRAY_1+:2]),
      .m1_axi_rlast(own_rlast[ARRAY_1]),
      .m1_axi_rvalid(own_rvalid[ARRAY_1]),
      .m1_axi_rready(own_rready[ARRAY_1]),
      .m1_axi_awid(own_awid[ARRAY]),
      .m1_axi_awaddr(own_awaddr[32*ARRAY+:32]),
      .m1_axi_awlen(own_awlen[8*ARRAY+:8]),
      .m1_axi_awsize(own_awsize[3*ARRAY+:3]),
      .m1_axi_awburst(own_awburst[2*ARRAY+:2]),
      .m1_axi_awvalid(own_awvalid[ARRAY]),
      .m1_axi_awready(own_awready[ARRAY]),
      .m1_axi_wdata(own_wdata[64*ARRAY+:64]),
      .m1_axi_wstrb(own_wstrb[8*ARRAY+:8]),
      .m1_axi_wlast(own_wlast[ARRAY]),
      .m1_axi_wvalid(own_wvalid[ARRAY]),
      .m1_axi_wready(own_wready[ARRAY]),
      .m1_axi_bid(s_axi_bid[ARRAY_1]),
      .m1_axi_bresp(s_axi_bresp[2*ARRAY_1+:2]),
      .m1_axi_bvalid(s_axi_bvalid[ARRAY_1]),
      .m1_axi_bready(s_axi_bready[ARRAY_1])
  );

  gg_lstm_soc #(
      .BANKS(BANKS),
      .WEIGHT_DEPTH(WEIGHT_DEPTH)
  ) lstm (
      .clk,
      .rst,
      .irq(lstm_irq),
      .s_axil_awaddr(m_axil_awaddr[32*LSTM+:8]),
      .s_axil_awvalid(m_axil_awvalid[LSTM]),
      .s_axil_awready(m_axil_awready[LSTM]),
      .s_axil_wdata(m_axil_wdata[32*LSTM+:32]),
      .s_axil_wstrb(m_axil_wstrb[4*LSTM+:4]),
      .s_axil_wvalid(m_axil_wvalid[LSTM]),
      .s_axil_wready(m_axil_wready[LSTM]),
      .s_axil_bresp(m_axil_bresp[2*LSTM+:2]),
      .s_axil_bvalid(m_axil_bvalid[LSTM]),
      .s_axil_bready(m_axil_bready[LSTM]),
      .s_axil_araddr(m_axil_araddr[32*LSTM+:8]),
      .s_axil_arvalid(m_axil_arvalid[LSTM]),
      .s_axil_arready(m_axil_arready[LSTM]),
      .s_axil_rdata(m_axil_rdata[32*LSTM+:32]),
      .s_axil_rresp(m_axil_rresp[2*LSTM+:2]),
      .s_axil_rvalid(m_axil_rvalid[LSTM]),
      .s_axil_rready(m_axil_rready[LSTM]),
      .m0_axi_arid(s_axi_arid[LSTM_0]),
      .m0_axi_araddr(s_axi_araddr[32*LSTM_0+:32]),
      .m0_axi_arlen(s_axi_arlen[8*LSTM_0+:8]),
      .m0_axi_arsize(s_axi_arsize[3*LSTM_0+:3]),
      .m0_axi_arburst(s_axi_arburst[2*LSTM_0+:2]),
      .m0_axi_arvalid(own_arvalid[LSTM_0]),
      .m0_axi_arready(own_arready[LSTM_0]),
      .m0_axi_rid(own_rid[LSTM_0]),
      .m0_axi_rdata(own_rdata[64*LSTM_0+:64]),
      .m0_axi_rresp(own_rresp[2*LSTM_0+:2]),
      .m0_axi_rlast(own_rlast[LSTM_0]),
      .m0_axi_rvalid(own_rvalid[LSTM_0]),
      .m0_axi_rready(own_rready[LSTM_0]),
      .m1_axi_arid(s_axi_arid[LSTM_1]),
      .m1_axi_araddr(s_axi_araddr[32*LSTM_1+:32]),
      .m1_axi_arlen(s_axi_arlen[8*LSTM_1+:8]),
      .m1_axi_arsize(s_axi_arsize[3*LSTM_1+:3]),
      .m1_axi_arburst(s_axi_arburst[2*LSTM_1+:2]),
      .m1_axi_arvalid(own_arvalid[LSTM_1]),
      .m1_axi_arready(own_arready[LSTM_1]),
      .m1_axi_rid(own_rid[LSTM_1]),
      .m1_axi_rdata(own_rdata[64*LSTM_1+:64]),
      .m1_axi_rresp(own_rresp[2*LSTM_1+:2]),
      .m1_axi_rlast(own_rlast[LSTM_1]),
      .m1_axi_rvalid(own_rvalid[LSTM_1]),
      .m1_axi_rready(own_rready[LSTM_1]),
      .m1_axi_awid(own_awid[LSTM]),
      .m1_axi_awaddr(own_awaddr[32*LSTM+:32]),
      .m1_axi_awlen(own_awlen[8*LSTM+:8]),
      .m1_axi_awsize(own_awsize[3*LSTM+:3]),
      .m1_axi_awburst(own_awburst[2*LSTM+:2]),
      .m1_axi_awvalid(own_awvalid[LSTM]),
      .m1_axi_awready(own_awready[LSTM]),
      .m1_axi_wdata(own_wdata[64*LSTM+:64]),
      .m1_axi_wstrb(own_wstrb[8*LSTM+:8]),
      .m1_axi_wlast(own_wlast[LSTM]),
      .m1_axi_wvalid(own_wvalid[LSTM]),
      .m1_axi_wready(own_wready[LSTM]),
      .m1_axi_bid(s_axi_bid[LSTM_1]),
      .m1_axi_bresp(s_axi_bresp[2*LSTM_1+:2]),
      .m1_axi_bvalid(s_axi_bvalid[LSTM_1]),
      .m1_axi_bready(s_axi_bready[LSTM_1])
  );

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
      .m_axi_rready({m1_axi_rready, m0_axi_rready}),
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
      .*
  );
endmodule
