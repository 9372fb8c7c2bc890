// SPDX-License-Identifier: Apache-2.0
// An AXI4 crossbar of MASTERS by SLAVES, whose ports are side by side in vectors, the first lowest.
//
// Slave s has the 2^ADDRESS_BITS[8s +: 8] bytes from BASES[32s +: 32], and sees whole addresses.
// Master m can reach it if REACHES[SLAVES * m + s] is set, and gets the first such slave that has
// its address. If there is none, the answer is DECERR.
//
// Each channel has one cycle of latency, and carries a beat a cycle on every path. No input reaches
// an output within a cycle. Slaves see no IDs, and have up to MAX_OPEN reads and as many writes in
// flight. docs/reference/interconnect.md has the ordering rules, and why there is no deadlock.

`default_nettype none

`include "gg_axi.svh"

module gg_axi_crossbar #(
    parameter int MASTERS = 2,  // masters that connect to it
    parameter int SLAVES = 2,  // slaves that connect to it
    parameter int DATA_W = 64,  // bits in a data beat
    parameter int ID_W = 1,  // bits in an AXI ID
    parameter int MAX_OPEN = 8,  // transactions in flight at one slave, in each direction
    // Each slave's base address, slave 0 lowest.
    parameter logic [32*SLAVES-1:0] BASES = {32'h8000_0000, 32'h0000_0000},
    // Log2 of each slave's size in bytes, slave 0 lowest.
    parameter logic [8*SLAVES-1:0] ADDRESS_BITS = {SLAVES{8'd30}},
    parameter logic [MASTERS*SLAVES-1:0] REACHES = '1  // which slaves each master may reach
) (
    input wire clk,
    input wire rst,

    input  wire  [MASTERS*ID_W-1:0] s_axi_awid,
    output logic [MASTERS*ID_W-1:0] s_axi_bid,
    input  wire  [MASTERS*ID_W-1:0] s_axi_arid,
    output logic [MASTERS*ID_W-1:0] s_axi_rid,
    `GG_AXI_WRITE_SIGNALS(s_axi, input wire, output logic, [MASTERS-1:0], MASTERS, 32, DATA_W),
    `GG_AXI_READ_SIGNALS(s_axi, input wire, output logic, [MASTERS-1:0], MASTERS, 32, DATA_W),

    `GG_AXI_WRITE_SIGNALS(m_axi, output logic, input wire, [SLAVES-1:0], SLAVES, 32, DATA_W),
    `GG_AXI_READ_SIGNALS(m_axi, output logic, input wire, [SLAVES-1:0], SLAVES, 32, DATA_W)
);
  localparam logic [1:0] DECERR = 2'b11;
  localparam int TARGETS = SLAVES + 1, VOID = SLAVES;
  localparam int TARGET_W = $clog2(TARGETS), MASTER_W = MASTERS > 1 ? $clog2(MASTERS) : 1;
  localparam int REQUEST_W = 32 + 8 + 3 + 2, R_W = DATA_W + 2, W_W = DATA_W + DATA_W / 8;

  if (MASTERS < 1 || SLAVES < 1 || ID_W < 1 || MAX_OPEN < 2 || MAX_OPEN > 64) begin : g_illegal
    $error("gg_axi_crossbar: MASTERS, SLAVES and ID_W must be at least 1, and MAX_OPEN 2 to 64");
  end

  function automatic logic [TARGET_W-1:0] target_of(input logic [31:0] address,
                                                    input logic [SLAVES-1:0] reached);
    logic [TARGET_W-1:0] found;
    found = TARGET_W'(VOID);
    for (int s = SLAVES - 1; s >= 0; s--) begin
      if (reached[s] && (address ^ BASES[32*s+:32]) >> ADDRESS_BITS[8*s+:8] == '0) begin
        found = TARGET_W'(s);
      end
    end
    return found;
  endfunction

  logic [MASTERS*REQUEST_W-1:0] s_ar, s_aw;
  logic [MASTERS*TARGET_W-1:0] read_targets, write_targets;
  logic [MASTERS*R_W-1:0] s_r;
  logic [MASTERS*W_W-1:0] s_w;
  logic [MASTERS-1:0] address_room, route_room, unused_blast;

  logic [TARGETS*REQUEST_W-1:0] m_ar, m_aw;
  logic [TARGETS*MASTER_W-1:0] writers, unused_readers;
  logic [TARGETS*R_W-1:0] m_r;
  logic [TARGETS*W_W-1:0] m_w;
  logic [TARGETS-1:0] write_is_new, unused_read_is_new;
  logic awvalid, awready, wlast, wvalid, wready, bvalid, bready;  // the void's
  logic arvalid, arready, rlast, rvalid, rready, unused_by_void;

  for (genvar m = 0; m < MASTERS; m++) begin : g_master
    localparam logic [SLAVES-1:0] REACHED = REACHES[SLAVES*m+:SLAVES];

    assign read_targets[m*TARGET_W+:TARGET_W] = target_of(s_axi_araddr[32*m+:32], REACHED);
    assign write_targets[m*TARGET_W+:TARGET_W] = target_of(s_axi_awaddr[32*m+:32], REACHED);
    assign s_ar[m*REQUEST_W+:REQUEST_W] = {
      s_axi_araddr[32*m+:32], s_axi_arsize[3*m+:3], s_axi_arburst[2*m+:2], s_axi_arlen[8*m+:8]
    };
    assign s_aw[m*REQUEST_W+:REQUEST_W] = {
      s_axi_awaddr[32*m+:32], s_axi_awsize[3*m+:3], s_axi_awburst[2*m+:2], s_axi_awlen[8*m+:8]
    };
    assign s_w[m*W_W+:W_W] = {s_axi_wstrb[m*DATA_W/8+:DATA_W/8], s_axi_wdata[m*DATA_W+:DATA_W]};
    assign {s_axi_rresp[2*m+:2], s_axi_rdata[m*DATA_W+:DATA_W]} = s_r[m*R_W+:R_W];
  end

  for (genvar s = 0; s < SLAVES; s++) begin : g_slave
    if (BASES[32*s+:32] << (32 - ADDRESS_BITS[8*s+:8]) != '0) begin : g_illegal
      $error("gg_axi_crossbar: a slave's base must be a multiple of its size");
    end

    assign {
      m_axi_araddr[32*s+:32], m_axi_arsize[3*s+:3], m_axi_arburst[2*s+:2], m_axi_arlen[8*s+:8]
    } = m_ar[s*REQUEST_W+:REQUEST_W];
    assign {
      m_axi_awaddr[32*s+:32], m_axi_awsize[3*s+:3], m_axi_awburst[2*s+:2], m_axi_awlen[8*s+:8]
    } = m_aw[s*REQUEST_W+:REQUEST_W];
    assign {m_axi_wstrb[s*DATA_W/8+:DATA_W/8], m_axi_wdata[s*DATA_W+:DATA_W]} = m_w[s*W_W+:W_W];
    assign m_r[s*R_W+:R_W] = {m_axi_rresp[2*s+:2], m_axi_rdata[s*DATA_W+:DATA_W]};
  end

  assign m_r[VOID*R_W+:R_W] = {DECERR, DATA_W'(0)};
  assign unused_by_void = ^{
    m_ar[VOID*REQUEST_W+8+:REQUEST_W-8], m_aw[VOID*REQUEST_W+:REQUEST_W], m_w[VOID*W_W+:W_W]
  };

  gg_crossbar_void unmapped (
      .clk,
      .rst,
      .awvalid,
      .awready,
      .wlast,
      .wvalid,
      .wready,
      .bvalid,
      .bready,
      .arlen(m_ar[VOID*REQUEST_W+:8]),
      .arvalid,
      .arready,
      .rlast,
      .rvalid,
      .rready
  );

  gg_crossbar_path #(
      .MASTERS(MASTERS),
      .TARGETS(TARGETS),
      .ID_W(ID_W),
      .REQUEST_W(REQUEST_W),
      .RESPONSE_W(R_W),
      .MAX_OPEN(MAX_OPEN)
  ) reads (
      .clk,
      .rst,
      .s_request(s_ar),
      .s_request_id(s_axi_arid),
      .s_request_target(read_targets),
      .s_request_valid(s_axi_arvalid),
      .s_request_ready(s_axi_arready),
      .m_request(m_ar),
      .m_request_master(unused_readers),
      .m_request_is_new(unused_read_is_new),
      .m_request_valid({arvalid, m_axi_arvalid}),
      .m_request_ready({arready, m_axi_arready}),
      .m_response(m_r),
      .m_response_last({rlast, m_axi_rlast}),
      .m_response_valid({rvalid, m_axi_rvalid}),
      .m_response_ready({rready, m_axi_rready}),
      .s_response(s_r),
      .s_response_id(s_axi_rid),
      .s_response_last(s_axi_rlast),
      .s_response_valid(s_axi_rvalid),
      .s_response_ready(s_axi_rready)
  );

  assign s_axi_awready = address_room & route_room;

  gg_crossbar_path #(
      .MASTERS(MASTERS),
      .TARGETS(TARGETS),
      .ID_W(ID_W),
      .REQUEST_W(REQUEST_W),
      .RESPONSE_W(2),
      .MAX_OPEN(MAX_OPEN)
  ) writes (
      .clk,
      .rst,
      .s_request(s_aw),
      .s_request_id(s_axi_awid),
      .s_request_target(write_targets),
      .s_request_valid(s_axi_awvalid & route_room),
      .s_request_ready(address_room),
      .m_request(m_aw),
      .m_request_master(writers),
      .m_request_is_new(write_is_new),
      .m_request_valid({awvalid, m_axi_awvalid}),
      .m_request_ready({awready, m_axi_awready}),
      .m_response({DECERR, m_axi_bresp}),
      .m_response_last({TARGETS{1'b1}}),
      .m_response_valid({bvalid, m_axi_bvalid}),
      .m_response_ready({bready, m_axi_bready}),
      .s_response(s_axi_bresp),
      .s_response_id(s_axi_bid),
      .s_response_last(unused_blast),
      .s_response_valid(s_axi_bvalid),
      .s_response_ready(s_axi_bready)
  );

  gg_crossbar_write_data #(
      .MASTERS (MASTERS),
      .TARGETS (TARGETS),
      .WIDTH   (W_W),
      .MAX_OPEN(MAX_OPEN)
  ) write_data (
      .clk,
      .rst,
      .s_burst_target(write_targets),
      .s_burst_valid(s_axi_awvalid & address_room),
      .s_burst_ready(route_room),
      .m_burst_master(writers),
      .m_burst_is_new(write_is_new),
      .s_data(s_w),
      .s_last(s_axi_wlast),
      .s_valid(s_axi_wvalid),
      .s_ready(s_axi_wready),
      .m_data(m_w),
      .m_last({wlast, m_axi_wlast}),
      .m_valid({wvalid, m_axi_wvalid}),
      .m_ready({wready, m_axi_wready})
  );
endmodule

`default_nettype wire
