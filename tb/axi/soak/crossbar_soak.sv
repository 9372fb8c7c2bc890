// SPDX-License-Identifier: Apache-2.0
// Four masters and four slaves round a crossbar, all in HDL so that Python can sleep. The counters
// of the masters are those of their reads, then those of their writes.

`default_nettype none

module crossbar_soak
  import soak_pkg::*;
(
    input  wire          clk,
    input  wire          rst,
    input  wire  [ 31:0] seed,
    input  wire          stalls,
    input  wire  [  1:0] aim,
    input  wire  [  7:0] len_mask,
    input  wire  [ 31:0] quota,
    output logic         done,
    output logic [255:0] answered,
    output logic [255:0] unmapped,
    output logic [255:0] longest_wait,
    output logic [255:0] finished_at,
    output logic [255:0] overtakes,
    output logic [127:0] served,
    output logic [127:0] beats
);
  wire [PORTS-1:0] s_axi_awvalid, s_axi_awready, s_axi_wlast, s_axi_wvalid, s_axi_wready;
  wire [PORTS-1:0] m_axi_awvalid, m_axi_awready, m_axi_wlast, m_axi_wvalid, m_axi_wready;
  wire [PORTS-1:0] s_axi_arvalid, s_axi_arready, s_axi_rlast, s_axi_rvalid, s_axi_rready;
  wire [PORTS-1:0] m_axi_arvalid, m_axi_arready, m_axi_rlast, m_axi_rvalid, m_axi_rready;
  wire [PORTS-1:0] s_axi_bvalid, s_axi_bready, m_axi_bvalid, m_axi_bready;
  wire [PORTS*2-1:0] s_axi_awburst, s_axi_arburst, s_axi_bresp, s_axi_rresp;
  wire [PORTS*2-1:0] m_axi_awburst, m_axi_arburst, m_axi_bresp, m_axi_rresp;
  wire [PORTS*3-1:0] s_axi_awsize, s_axi_arsize, m_axi_awsize, m_axi_arsize;
  wire [PORTS*8-1:0] s_axi_awlen, s_axi_arlen, s_axi_wstrb, m_axi_awlen, m_axi_arlen, m_axi_wstrb;
  wire [PORTS*32-1:0] s_axi_awaddr, s_axi_araddr, m_axi_awaddr, m_axi_araddr;
  wire [PORTS*64-1:0] s_axi_wdata, s_axi_rdata, m_axi_wdata, m_axi_rdata;
  wire [PORTS*ID_W-1:0] s_axi_awid, s_axi_bid, s_axi_arid, s_axi_rid;

  always @(posedge clk) done <= !rst && answered == {2 * PORTS{quota}};

  gg_axi_crossbar #(
      .MASTERS(PORTS),
      .SLAVES(PORTS),
      .ID_W(ID_W),
      .BASES(128'h3000_0000_2000_0000_1000_0000_0000_0000),
      .ADDRESS_BITS({PORTS{8'(WINDOW_BITS)}})
  ) crossbar (
      .*
  );

  for (genvar p = 0; p < PORTS; p++) begin : g_port
    localparam int R = 32 * p, W = 32 * (PORTS + p);
    wire [31:0] salted = mix(seed + p);
    wire [31:0] planned;
    wire plans;

    assign {s_axi_arsize[3*p+:3], s_axi_arburst[2*p+:2], s_axi_arlen[8*p+:8]} =
        shape_of(s_axi_araddr[32*p+:32]);
    assign {s_axi_awsize[3*p+:3], s_axi_awburst[2*p+:2], s_axi_awlen[8*p+:8]} =
        shape_of(s_axi_awaddr[32*p+:32]);
    assign s_axi_wstrb[8*p+:8] = s_axi_wdata[64*p+:8];

    soak_requester #(.INDEX(p), .READS(1)) reader (
        .seed(salted + 8), .answered(answered[R+:32]), .unmapped(unmapped[R+:32]),
        .longest_wait(longest_wait[R+:32]), .finished_at(finished_at[R+:32]),
        .overtakes(overtakes[R+:32]), .plans(), .planned(),
        .id(s_axi_arid[ID_W*p+:ID_W]), .address(s_axi_araddr[32*p+:32]),
        .valid(s_axi_arvalid[p]), .ready(s_axi_arready[p]),
        .response_id(s_axi_rid[ID_W*p+:ID_W]), .response_data(s_axi_rdata[64*p+:64]),
        .response(s_axi_rresp[2*p+:2]), .response_last(s_axi_rlast[p]),
        .response_valid(s_axi_rvalid[p]), .response_ready(s_axi_rready[p]), .*
    );
    soak_requester #(.INDEX(p), .READS(0)) writer (
        .seed(salted + 9), .answered(answered[W+:32]), .unmapped(unmapped[W+:32]),
        .longest_wait(longest_wait[W+:32]), .finished_at(finished_at[W+:32]),
        .overtakes(overtakes[W+:32]),
        .id(s_axi_awid[ID_W*p+:ID_W]), .address(s_axi_awaddr[32*p+:32]),
        .valid(s_axi_awvalid[p]), .ready(s_axi_awready[p]),
        .response_id(s_axi_bid[ID_W*p+:ID_W]), .response_data(64'd0),
        .response(s_axi_bresp[2*p+:2]), .response_last(1'b1),
        .response_valid(s_axi_bvalid[p]), .response_ready(s_axi_bready[p]), .*
    );
    soak_sender w_sender (
        .seed(salted + 10), .queues(plans), .queued(planned), .response(),
        .data(s_axi_wdata[64*p+:64]), .last(s_axi_wlast[p]),
        .valid(s_axi_wvalid[p]), .ready(s_axi_wready[p]), .*
    );
    soak_slave #(.INDEX(p)) slave (
        .seed(salted), .served(served[32*p+:32]), .beats(beats[32*p+:32]),
        .aw({
          m_axi_awsize[3*p+:3], m_axi_awburst[2*p+:2], m_axi_awlen[8*p+:8], m_axi_awaddr[32*p+:32]
        }),
        .ar({
          m_axi_arsize[3*p+:3], m_axi_arburst[2*p+:2], m_axi_arlen[8*p+:8], m_axi_araddr[32*p+:32]
        }),
        .awvalid(m_axi_awvalid[p]), .awready(m_axi_awready[p]),
        .arvalid(m_axi_arvalid[p]), .arready(m_axi_arready[p]),
        .wdata(m_axi_wdata[64*p+:64]), .wstrb(m_axi_wstrb[8*p+:8]), .wlast(m_axi_wlast[p]),
        .wvalid(m_axi_wvalid[p]), .wready(m_axi_wready[p]),
        .bresp(m_axi_bresp[2*p+:2]), .bvalid(m_axi_bvalid[p]), .bready(m_axi_bready[p]),
        .rdata(m_axi_rdata[64*p+:64]), .rresp(m_axi_rresp[2*p+:2]), .rlast(m_axi_rlast[p]),
        .rvalid(m_axi_rvalid[p]), .rready(m_axi_rready[p]), .*
    );
  end
endmodule

`default_nettype wire
