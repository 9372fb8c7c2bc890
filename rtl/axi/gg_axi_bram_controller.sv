// SPDX-License-Identifier: Apache-2.0
// A 32-bit AXI4 slave in front of one port of a block RAM, such as `gg_dual_port_ram`'s.
//
// It takes fixed, incrementing and wrapping bursts, narrow ones and byte strobes, at one beat a
// cycle with a cycle between bursts. A read and a write burst may be open together, and then take
// turns, so neither can block the other. Every response is OKAY. No output of the AXI port depends
// on an input in the same cycle. For AXI-Lite, tie `len` to 0, `size` to 2 and `burst` to 1.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"

module gg_axi_bram_controller #(
    parameter int ADDRESS_W = 13,  // bits in a byte address
    parameter int ID_W = 1  // bits in an AXI ID
) (
    input wire clk,
    input wire rst,

    input  wire  [ID_W-1:0] s_axi_awid,
    output logic [ID_W-1:0] s_axi_bid,
    input  wire  [ID_W-1:0] s_axi_arid,
    output logic [ID_W-1:0] s_axi_rid,
    `GG_AXI_WRITE_SIGNALS(s_axi, input wire, output logic, , 1, ADDRESS_W, 32),
    `GG_AXI_READ_SIGNALS(s_axi, input wire, output logic, , 1, ADDRESS_W, 32),

    output logic                 ram_enable,
    output logic [          3:0] ram_strobes,
    output logic [ADDRESS_W-3:0] ram_address,
    output logic [         31:0] ram_write_data,
    input  wire  [         31:0] ram_read_data    // must hold until the next read
);
  if (ADDRESS_W < 6 || ADDRESS_W > 32 || ID_W < 1) begin : g_illegal
    $error("gg_axi_bram_controller: ADDRESS_W must be 6 to 32, and ID_W at least 1");
  end

  localparam logic [1:0] OKAY = 2'b00;

  logic [ADDRESS_W-1:0] write_address, read_address;
  logic [ID_W-1:0] write_id, read_id;
  logic writing, reading, write_last, read_last, reads_turn, write, read, unused_bits;

  assign s_axi_awready = !writing;
  assign s_axi_arready = !reading;
  assign s_axi_wready = writing && !(reading && reads_turn) && !(write_last && s_axi_bvalid);
  assign s_axi_bresp = OKAY;
  assign s_axi_rresp = OKAY;
  assign s_axi_rdata = ram_read_data;
  assign write = s_axi_wvalid && s_axi_wready;
  assign read = reading && !write && (!s_axi_rvalid || s_axi_rready);

  // The RAM would take a write with no strobes for a read.
  assign ram_enable = read || ram_strobes != '0;
  assign ram_strobes = write ? s_axi_wstrb : '0;
  assign ram_address = write ? write_address[ADDRESS_W-1:2] : read_address[ADDRESS_W-1:2];
  assign ram_write_data = s_axi_wdata;
  assign unused_bits = ^{s_axi_wlast, write_address[1:0], read_address[1:0]};

  always_ff @(posedge clk) begin
    reads_turn <= write;
    if (write && write_last) s_axi_bid <= write_id;
    s_axi_bvalid <= (write && write_last) || (s_axi_bvalid && !s_axi_bready);
    if (read) begin
      s_axi_rid <= read_id;
      s_axi_rlast <= read_last;
    end
    s_axi_rvalid <= read || (s_axi_rvalid && !s_axi_rready);
    if (rst) {reads_turn, s_axi_bvalid, s_axi_rvalid} <= '0;
  end

  gg_axi_burst_follower #(
      .ADDRESS_W(ADDRESS_W),
      .ID_W(ID_W)
  ) writes (
      .clk,
      .rst,
      .valid(s_axi_awvalid),
      .first_id(s_axi_awid),
      .first_address(s_axi_awaddr),
      .len(s_axi_awlen),
      .size(s_axi_awsize),
      .burst(s_axi_awburst),
      .step(write),
      .active(writing),
      .id(write_id),
      .address(write_address),
      .last(write_last)
  );

  gg_axi_burst_follower #(
      .ADDRESS_W(ADDRESS_W),
      .ID_W(ID_W)
  ) reads (
      .clk,
      .rst,
      .valid(s_axi_arvalid),
      .first_id(s_axi_arid),
      .first_address(s_axi_araddr),
      .len(s_axi_arlen),
      .size(s_axi_arsize),
      .burst(s_axi_arburst),
      .step(read),
      .active(reading),
      .id(read_id),
      .address(read_address),
      .last(read_last)
  );

  `GG_ASSUME(last_on_the_last_beat, !write || s_axi_wlast == write_last)
  `GG_ASSERT_STABLE(b_is_stable, s_axi_bvalid, s_axi_bready, s_axi_bid)
  // This fails too if the RAM does not hold its read data.
  `GG_ASSERT_STABLE(r_is_stable, s_axi_rvalid, s_axi_rready, {s_axi_rid, s_axi_rlast, s_axi_rdata})
endmodule

`default_nettype wire
