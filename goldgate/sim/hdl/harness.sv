// SPDX-License-Identifier: Apache-2.0
// Stands around a system's top for throughput runs, so that Python sleeps while the clock runs.
//
// "harness_dut.svh" instantiates the top on the nets below, and ties off those that it lacks.

`default_nettype none

`include "gg_axi.svh"

module harness #(
    parameter bit HAS_MEMORY = 1,  // the top has AXI4 masters
    parameter int IN_BYTES = 0,  // bytes in a beat of its input stream, or 0 for no streams
    parameter int OUT_BYTES = 0,  // bytes in a beat of its output stream
    parameter bit RUNS_AHEAD = 0  // see `harness_clock`
) (
    output logic clk,
    input  wire  reset_asked,
    input  wire  await_stream,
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
    output logic [67:0] memory_last_beat,  // the channels as in `memory_in_flight`, then the cycle

    input  wire         stream_start,
    input  wire  [31:0] stream_frames,
    input  wire  [31:0] stream_frame_beats,
    output logic [31:0] stream_frames_sent,
    output logic [31:0] stream_frames_received
);
  localparam int IN_W = IN_BYTES == 0 ? 8 : 8 * IN_BYTES;
  localparam int OUT_W = OUT_BYTES == 0 ? 8 : 8 * OUT_BYTES;

  wire rst, s_axil_awvalid, s_axil_awready, s_axil_wvalid, s_axil_wready, s_axil_bvalid;
  wire s_axil_bready, s_axil_arvalid, s_axil_arready, s_axil_rvalid, s_axil_rready;
  wire [1:0] s_axil_bresp, s_axil_rresp;
  wire [3:0] s_axil_wstrb;
  wire [31:0] s_axil_awaddr, s_axil_wdata, s_axil_araddr, s_axil_rdata;
  wire irq, stream_done;
  wire m0_axi_arid, m1_axi_arid, m0_axi_arvalid, m1_axi_arvalid, m0_axi_arready;
  wire m1_axi_arready, m0_axi_rid, m1_axi_rid, m0_axi_rlast, m1_axi_rlast, m0_axi_rvalid;
  wire m1_axi_rvalid, m0_axi_rready, m1_axi_rready, m0_axi_awid, m1_axi_awid;
  wire m0_axi_awvalid, m1_axi_awvalid, m0_axi_awready, m1_axi_awready, m0_axi_wlast;
  wire m1_axi_wlast, m0_axi_wvalid, m1_axi_wvalid, m0_axi_wready, m1_axi_wready;
  wire m0_axi_bid, m1_axi_bid, m0_axi_bvalid, m1_axi_bvalid, m0_axi_bready, m1_axi_bready;
  wire [1:0] m0_axi_arburst, m1_axi_arburst, m0_axi_rresp, m1_axi_rresp, m0_axi_awburst;
  wire [1:0] m1_axi_awburst, m0_axi_bresp, m1_axi_bresp;
  wire [2:0] m0_axi_arsize, m1_axi_arsize, m0_axi_awsize, m1_axi_awsize;
  wire [7:0] m0_axi_arlen, m1_axi_arlen, m0_axi_awlen, m1_axi_awlen, m0_axi_wstrb, m1_axi_wstrb;
  wire [31:0] m0_axi_araddr, m1_axi_araddr, m0_axi_awaddr, m1_axi_awaddr;
  wire [63:0] m0_axi_rdata, m1_axi_rdata, m0_axi_wdata, m1_axi_wdata;
  wire [IN_W-1:0] s_axis_tdata;
  wire [IN_W/8-1:0] s_axis_tkeep = '1;
  wire [OUT_W-1:0] m_axis_tdata;
  wire s_axis_tlast, s_axis_tvalid, s_axis_tready, m_axis_tlast, m_axis_tvalid, m_axis_tready;

  wire [63:0] cycle;

  harness_clock #(RUNS_AHEAD) clock (
      .clk(clk),
      .cycle,
      .run_until,
      .reasons({memory_violation != 0, await_stream ? stream_done : irq}),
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

  wire [3:0] moving = {m1_axi_wvalid, m0_axi_wvalid, m1_axi_rvalid, m0_axi_rvalid}
                    & {m1_axi_wready, m0_axi_wready, m1_axi_rready, m0_axi_rready};

  always @(posedge clk) begin
    if (moving != 0) memory_last_beat <= {moving, cycle};
    if (rst) memory_last_beat <= '0;
  end

  `include "harness_dut.svh"

  if (HAS_MEMORY) begin : g_memory
    memory_model memory (
        .clk,
        .rst,
        .cycle,
        .arid({m1_axi_arid, m0_axi_arid}),
        .araddr({m1_axi_araddr, m0_axi_araddr}),
        .arlen({m1_axi_arlen, m0_axi_arlen}),
        .arsize({m1_axi_arsize, m0_axi_arsize}),
        .arburst({m1_axi_arburst, m0_axi_arburst}),
        .arvalid({m1_axi_arvalid, m0_axi_arvalid}),
        .arready({m1_axi_arready, m0_axi_arready}),
        .rid({m1_axi_rid, m0_axi_rid}),
        .rdata({m1_axi_rdata, m0_axi_rdata}),
        .rresp({m1_axi_rresp, m0_axi_rresp}),
        .rlast({m1_axi_rlast, m0_axi_rlast}),
        .rvalid({m1_axi_rvalid, m0_axi_rvalid}),
        .rready({m1_axi_rready, m0_axi_rready}),
        .awid({m1_axi_awid, m0_axi_awid}),
        .awaddr({m1_axi_awaddr, m0_axi_awaddr}),
        .awlen({m1_axi_awlen, m0_axi_awlen}),
        .awsize({m1_axi_awsize, m0_axi_awsize}),
        .awburst({m1_axi_awburst, m0_axi_awburst}),
        .awvalid({m1_axi_awvalid, m0_axi_awvalid}),
        .awready({m1_axi_awready, m0_axi_awready}),
        .wdata({m1_axi_wdata, m0_axi_wdata}),
        .wstrb({m1_axi_wstrb, m0_axi_wstrb}),
        .wlast({m1_axi_wlast, m0_axi_wlast}),
        .wvalid({m1_axi_wvalid, m0_axi_wvalid}),
        .wready({m1_axi_wready, m0_axi_wready}),
        .bid({m1_axi_bid, m0_axi_bid}),
        .bresp({m1_axi_bresp, m0_axi_bresp}),
        .bvalid({m1_axi_bvalid, m0_axi_bvalid}),
        .bready({m1_axi_bready, m0_axi_bready}),
        .command(memory_command),
        .command_word(memory_word),
        .command_words(memory_words),
        .in_flight(memory_in_flight),
        .violation(memory_violation),
        .violation_address(memory_violation_address)
    );
  end else begin : g_no_memory
    assign {memory_in_flight, memory_violation, memory_violation_address} = '0;
  end

  if (IN_BYTES != 0) begin : g_streams
    stream_files #(
        .IN_BYTES (IN_BYTES),
        .OUT_BYTES(OUT_BYTES)
    ) streams (
        .clk,
        .rst,
        .cycle,
        .start(stream_start),
        .frames(stream_frames),
        .frame_beats(stream_frame_beats),
        .done(stream_done),
        .frames_sent(stream_frames_sent),
        .frames_received(stream_frames_received),
        .m_axis_tdata(s_axis_tdata),
        .m_axis_tlast(s_axis_tlast),
        .m_axis_tvalid(s_axis_tvalid),
        .m_axis_tready(s_axis_tready),
        .s_axis_tdata(m_axis_tdata),
        .s_axis_tlast(m_axis_tlast),
        .s_axis_tvalid(m_axis_tvalid),
        .s_axis_tready(m_axis_tready)
    );
  end else begin : g_no_streams
    assign {stream_done, stream_frames_sent, stream_frames_received} = '0;
  end
endmodule

`default_nettype wire
