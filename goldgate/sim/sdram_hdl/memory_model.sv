// SPDX-License-Identifier: Apache-2.0
// A board's SDRAM with its real controller, in place of the harness's usual memory model.
//
// Only port 1 can write. The power-up wait is cut short. Each use of the back door restarts the
// refresh interval, so that the cycles of a run do not depend on when it starts.

`default_nettype none

module memory_model (
    `include "memory_ports.svh"
);
  `include "sdram_settings.svh"

  localparam int HURRIED_TICK_CYCLES = 16;

  wire [DATA_W-1:0] dq;
  wire [DATA_W/8-1:0] dqm;
  wire [ROW_W-1:0] a;
  wire [1:0] ba;
  wire ras_n, cas_n, we_n, initialized;
  logic [3:0] reads[2], writes;
  logic refresh_tick;
  int until_tick;

  // The controller's assertions and the chip's model report what is wrong.
  assign {violation, violation_address, rid, bid} = '0;
  assign {awready[0], wready[0], bresp[1:0], bvalid[0]} = '0;
  assign in_flight = {writes, 4'd0, reads[1], reads[0]};

  always @(posedge clk) begin
    refresh_tick <= until_tick == 0;
    until_tick   <= until_tick - 1;
    if (until_tick == 0) until_tick <= (initialized ? REFRESH_CYCLES : HURRIED_TICK_CYCLES) - 1;
    if (command != 0) until_tick <= 0;
    for (int p = 0; p < 2; p++) begin
      reads[p] <= reads[p] + 4'(arvalid[p] && arready[p]) - 4'(rvalid[p] && rready[p] && rlast[p]);
      if (rst) reads[p] <= '0;
    end
    writes <= writes + 4'(awvalid[1] && awready[1]) - 4'(bvalid[1] && bready[1]);
    if (rst) {writes, until_tick} <= '0;
  end

  gg_axi_sdram #(`SDRAM_CONTROLLER_PARAMETERS) controller (
      .clk,
      .rst,
      .refresh_tick,
      .initialized,
      .s_axi_araddr(araddr),
      .s_axi_arlen(arlen),
      .s_axi_arsize(arsize),
      .s_axi_arburst(arburst),
      .s_axi_arvalid(arvalid),
      .s_axi_arready(arready),
      .s_axi_rdata(rdata),
      .s_axi_rresp(rresp),
      .s_axi_rlast(rlast),
      .s_axi_rvalid(rvalid),
      .s_axi_rready(rready),
      .s_axi_awaddr(awaddr[63:32]),
      .s_axi_awlen(awlen[15:8]),
      .s_axi_awsize(awsize[5:3]),
      .s_axi_awburst(awburst[3:2]),
      .s_axi_awvalid(awvalid[1]),
      .s_axi_awready(awready[1]),
      .s_axi_wdata(wdata[127:64]),
      .s_axi_wstrb(wstrb[15:8]),
      .s_axi_wlast(wlast[1]),
      .s_axi_wvalid(wvalid[1]),
      .s_axi_wready(wready[1]),
      .s_axi_bresp(bresp[3:2]),
      .s_axi_bvalid(bvalid[1]),
      .s_axi_bready(bready[1]),
      .host_request(1'b0),
      .host_write(1'b0),
      .host_address('0),
      .host_write_data(32'd0),
      .host_done(),
      .host_read_data(),
      .chip_clk(clk),
      .sdram_clk(),
      .sdram_ras_n(ras_n),
      .sdram_cas_n(cas_n),
      .sdram_we_n(we_n),
      .sdram_ba(ba),
      .sdram_a(a),
      .sdram_dqm(dqm),
      .sdram_dq(dq)
  );

  sdram_model #(`SDRAM_CHIP_PARAMETERS) chip (
      .clk,
      .ras_n,
      .cas_n,
      .we_n,
      .ba,
      .a,
      .dqm(BYTE_MASKS != 0 ? dqm : '0),
      .dq,
      .cycle,
      .command,
      .command_word,
      .command_words
  );
endmodule

`default_nettype wire
