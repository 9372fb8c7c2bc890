// SPDX-License-Identifier: Apache-2.0
// A ring of MLP nodes, each with its own memory, for throughput runs. For simulation only.
//
// Its ports are those of `harness`, and reach the node and the memory that `board` selects. A bit
// of `held` keeps one board in reset.

`default_nettype none

`include "gg_axi.svh"

module ring_harness #(
    parameter int BOARDS = 2,  // boards in the ring
    parameter int TILES = 512,  // tiles of 8 x 8 weights in the weight memory
    parameter int ACTIVATIONS = 4096,  // vectors of eight values in the activation memory
    parameter int DELTAS = 2048  // vectors of eight values in the delta memory
) (
    output logic clk,
    input  wire  reset_asked,
    input  wire  await_stream,  // there are no streams, so this and the next are ignored
    input  wire  stream_start,
    input  wire  [63:0] run_until,
    output logic [ 2:0] wake,  // see `harness_clock`

    input  wire         register_asked,
    input  wire         register_writes,
    input  wire  [31:0] register_address,
    input  wire  [31:0] register_written,
    output logic        register_answered,
    output logic [31:0] register_read,
    output logic [ 2:0] register_response,

    input  wire  [ 2:0] memory_command,
    input  wire  [31:0] memory_word,
    input  wire  [31:0] memory_words,
    output logic [15:0] memory_in_flight,
    output logic [ 4:0] memory_violation,
    output logic [31:0] memory_violation_address,

    input wire [       2:0] board,
    input wire [BOARDS-1:0] held,
    input wire [      31:0] seed,
    input wire [      31:0] error_rate,
    input wire [       5:0] slip,
    input wire [BOARDS-1:0] noise,
    input wire [BOARDS-1:0] pulled
);
  wire rst, s_axil_awvalid, s_axil_awready, s_axil_wvalid, s_axil_wready, s_axil_bvalid;
  wire s_axil_bready, s_axil_arvalid, s_axil_arready, s_axil_rvalid, s_axil_rready;
  wire [1:0] s_axil_bresp, s_axil_rresp;
  wire [3:0] s_axil_wstrb;
  wire [31:0] s_axil_awaddr, s_axil_wdata, s_axil_araddr, s_axil_rdata;
  wire [2*BOARDS-1:0] tx_clk, rx_clk;
  wire [128*BOARDS-1:0] tx_data, rx_data;
  wire [94:0] answers[BOARDS];
  wire [63:0] cycle;
  wire even_clk, odd_clk;
  logic irq;
  wire unused_streams = await_stream || stream_start;

  harness_clock clock (
      .clk(clk),
      .cycle,
      .run_until,
      .reasons({memory_violation != 0, irq}),
      .wake(wake)
  );

  host_port host (
      .clk,
      .rst(rst),
      .reset_asked,
      .register_asked,
      .register_writes,
      .register_address,
      .register_written,
      .register_answered(register_answered),
      .register_read,
      .register_response,
      `GG_AXIL_CONNECT(s_axil, s_axil)
  );

  recorder recorder (
      .clk,
      .cycle
  );

  if (BOARDS > 1) begin : g_clocks
    word_clocks clocks (
        .even_clk(even_clk),
        .odd_clk(odd_clk)
    );
  end else begin : g_alone  // there is no cable, and idle clocks cost more than the board does
    assign {even_clk, odd_clk} = '0;
  end

  ring_cables #(.BOARDS(BOARDS)) cables (
      .even_clk,
      .odd_clk,
      .tx_clk,
      .tx_data,
      .rx_clk,
      .rx_data,
      .seed,
      .error_rate,
      .slip,
      .noise,
      .pulled
  );

  assign {irq, s_axil_awready, s_axil_wready, s_axil_bresp, s_axil_bvalid, s_axil_arready,
      s_axil_rdata, s_axil_rresp, s_axil_rvalid, memory_in_flight, memory_violation,
      memory_violation_address} = answers[32'(board)];

  for (genvar b = 0; b < BOARDS; b++) begin : g_board
    wire selected = board == 3'(b);
    wire [94:0] answer;
    wire [1:0] arid, arvalid, arready, rid, rlast, rvalid, rready, awid, awvalid, awready, wlast,
        wvalid, wready, bid, bvalid, bready;
    wire [3:0] arburst, rresp, awburst, bresp;
    wire [5:0] arsize, awsize;
    wire [15:0] arlen, awlen, wstrb;
    wire [63:0] araddr, awaddr;
    wire [127:0] rdata, wdata;

    assign answers[b] = answer;
    // The node uses the first of the memory's two ports.
    assign {arid[1], araddr[63:32], arlen[15:8], arsize[5:3], arburst[3:2], arvalid[1], rready[1],
        awid[1], awaddr[63:32], awlen[15:8], awsize[5:3], awburst[3:2], awvalid[1], wdata[127:64],
        wstrb[15:8], wlast[1], wvalid[1], bready[1]} = '0;
    wire unused_port = ^{arready[1], rid[1], rdata[127:64], rresp[3:2], rlast[1], rvalid[1],
        awready[1], wready[1], bid[1], bresp[3:2], bvalid[1]};

    gg_mlp_soc #(
        .TILES(TILES),
        .ACTIVATIONS(ACTIVATIONS),
        .DELTAS(DELTAS)
    ) node (
        .clk,
        .rst(rst || held[b]),
        .irq(answer[94]),
        .s_axil_awaddr,
        .s_axil_awvalid(s_axil_awvalid && selected),
        .s_axil_awready(answer[93]),
        .s_axil_wdata,
        .s_axil_wstrb,
        .s_axil_wvalid(s_axil_wvalid && selected),
        .s_axil_wready(answer[92]),
        .s_axil_bresp(answer[91:90]),
        .s_axil_bvalid(answer[89]),
        .s_axil_bready,
        .s_axil_araddr,
        .s_axil_arvalid(s_axil_arvalid && selected),
        .s_axil_arready(answer[88]),
        .s_axil_rdata(answer[87:56]),
        .s_axil_rresp(answer[55:54]),
        .s_axil_rvalid(answer[53]),
        .s_axil_rready,
        .m0_axi_arid(arid[0]),
        .m0_axi_araddr(araddr[31:0]),
        .m0_axi_arlen(arlen[7:0]),
        .m0_axi_arsize(arsize[2:0]),
        .m0_axi_arburst(arburst[1:0]),
        .m0_axi_arvalid(arvalid[0]),
        .m0_axi_arready(arready[0]),
        .m0_axi_rid(rid[0]),
        .m0_axi_rdata(rdata[63:0]),
        .m0_axi_rresp(rresp[1:0]),
        .m0_axi_rlast(rlast[0]),
        .m0_axi_rvalid(rvalid[0]),
        .m0_axi_rready(rready[0]),
        .m0_axi_awid(awid[0]),
        .m0_axi_awaddr(awaddr[31:0]),
        .m0_axi_awlen(awlen[7:0]),
        .m0_axi_awsize(awsize[2:0]),
        .m0_axi_awburst(awburst[1:0]),
        .m0_axi_awvalid(awvalid[0]),
        .m0_axi_awready(awready[0]),
        .m0_axi_wdata(wdata[63:0]),
        .m0_axi_wstrb(wstrb[7:0]),
        .m0_axi_wlast(wlast[0]),
        .m0_axi_wvalid(wvalid[0]),
        .m0_axi_wready(wready[0]),
        .m0_axi_bid(bid[0]),
        .m0_axi_bresp(bresp[1:0]),
        .m0_axi_bvalid(bvalid[0]),
        .m0_axi_bready(bready[0]),
        .left_tx_clk(tx_clk[2*b]),
        .left_tx_data(tx_data[128*b+:64]),
        .left_rx_clk(rx_clk[2*b]),
        .left_rx_data(rx_data[128*b+:64]),
        .right_tx_clk(tx_clk[2*b+1]),
        .right_tx_data(tx_data[128*b+64+:64]),
        .right_rx_clk(rx_clk[2*b+1]),
        .right_rx_data(rx_data[128*b+64+:64])
    );

    memory_model memory (
        .clk,
        .rst(rst || held[b]),
        .cycle,
        .arid,
        .araddr,
        .arlen,
        .arsize,
        .arburst,
        .arvalid,
        .arready,
        .rid,
        .rdata,
        .rresp,
        .rlast,
        .rvalid,
        .rready,
        .awid,
        .awaddr,
        .awlen,
        .awsize,
        .awburst,
        .awvalid,
        .awready,
        .wdata,
        .wstrb,
        .wlast,
        .wvalid,
        .wready,
        .bid,
        .bresp,
        .bvalid,
        .bready,
        .command(selected ? memory_command : '0),
        .command_word(memory_word),
        .command_words(memory_words),
        .in_flight(answer[52:37]),
        .violation(answer[36:32]),
        .violation_address(answer[31:0])
    );
  end
endmodule

`default_nettype wire
