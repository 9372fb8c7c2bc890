// SPDX-License-Identifier: Apache-2.0
// `gg_axi_sdram` and a model of its chip, with each AXI4 port under a name of its own.

`default_nettype none

`include "gg_axi.svh"

module sdram_bench (
    input  wire  clk,
    input  wire  rst,
    output logic initialized,

    `GG_AXI_READ_SIGNALS(a_axi, input wire, output logic, , 1, 32, 64),
    `GG_AXI_READ_SIGNALS(b_axi, input wire, output logic, , 1, 32, 64),
    `GG_AXI_WRITE_SIGNALS(b_axi, input wire, output logic, , 1, 32, 64),
    input wire a_axi_arid, b_axi_arid, b_axi_awid,
    output logic a_axi_rid, b_axi_rid, b_axi_bid,

    input  wire         host_request,
    input  wire         host_write,
    input  wire  [31:0] host_address,
    input  wire  [31:0] host_write_data,
    output logic        host_done,
    output logic [31:0] host_read_data
);
  `include "sdram_settings.svh"

  localparam int BYTE_ADDRESS_W = ROW_W + 2 + COLUMN_W + $clog2(DATA_W / 8);

  wire [DATA_W-1:0] sdram_dq;
  wire [DATA_W/8-1:0] sdram_dqm;
  wire [ROW_W-1:0] sdram_a;
  wire [1:0] sdram_ba;
  wire sdram_clk, sdram_ras_n, sdram_cas_n, sdram_we_n;
  bit [2:0] claim = 3'd1;
  int until_tick = 0;

  assign {a_axi_rid, b_axi_rid, b_axi_bid} = '0;

  // The ticks of the power-up are closer together, and the chip's wait is shorter to match.
  always @(posedge clk) begin
    claim <= '0;
    until_tick <= until_tick != 0 ? until_tick - 1 : initialized ? REFRESH_CYCLES - 1 : 19;
  end

  gg_axi_sdram #(`SDRAM_CONTROLLER_PARAMETERS) memory (
      .clk,
      .rst,
      .refresh_tick(until_tick == 1),
      .initialized,
      .s_axi_araddr({b_axi_araddr, a_axi_araddr}),
      .s_axi_arlen({b_axi_arlen, a_axi_arlen}),
      .s_axi_arsize({b_axi_arsize, a_axi_arsize}),
      .s_axi_arburst({b_axi_arburst, a_axi_arburst}),
      .s_axi_arvalid({b_axi_arvalid, a_axi_arvalid}),
      .s_axi_arready({b_axi_arready, a_axi_arready}),
      .s_axi_rdata({b_axi_rdata, a_axi_rdata}),
      .s_axi_rresp({b_axi_rresp, a_axi_rresp}),
      .s_axi_rlast({b_axi_rlast, a_axi_rlast}),
      .s_axi_rvalid({b_axi_rvalid, a_axi_rvalid}),
      .s_axi_rready({b_axi_rready, a_axi_rready}),
      `GG_AXI_WRITE_CONNECT_EXCEPT_IDS(s_axi, b_axi),
      .host_request,
      .host_write,
      .host_address(host_address[BYTE_ADDRESS_W-1:2]),
      .host_write_data,
      .host_done,
      .host_read_data,
      .chip_clk(clk),
      .sdram_clk,
      .sdram_ras_n,
      .sdram_cas_n,
      .sdram_we_n,
      .sdram_ba,
      .sdram_a,
      .sdram_dqm,
      .sdram_dq
  );

  sdram_model #(`SDRAM_CHIP_PARAMETERS) chip (
      .clk,
      .ras_n(sdram_ras_n),
      .cas_n(sdram_cas_n),
      .we_n(sdram_we_n),
      .ba(sdram_ba),
      .a(sdram_a),
      .dqm(BYTE_MASKS != 0 ? sdram_dqm : '0),
      .dq(sdram_dq),
      .cycle(64'd0),
      .command(claim),
      .command_word(32'd0),
      .command_words(32'(USED_BYTES / 8))
  );
endmodule

`default_nettype wire
