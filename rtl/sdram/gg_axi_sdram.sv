// SPDX-License-Identifier: Apache-2.0
// A single-data-rate SDRAM behind 64-bit AXI4 read ports, an AXI4 write port and a port for a host.
//
// The ports have no IDs, and answer in order. Their bursts must be INCR, with beats of 8 bytes.
// Outside the memory, which starts at BASE, they get DECERR and write nothing. No port can block
// another. The host's port moves one 32-bit word for each pulse of `host_request`. Its inputs must
// hold until `host_done`, with which `host_read_data` is valid.
//
// `gg_sdram_controller` describes `refresh_tick`, and `gg_sdram_pins` the chip's clock.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"
`include "gg_sdram.svh"

module gg_axi_sdram #(
    `GG_SDRAM_PARAMETERS,  // the chip's size and timing
    parameter int READERS = 2,  // AXI4 read ports, side by side in each signal
    parameter logic [31:0] BASE = 32'h1000_0000,  // the address of the first byte
    localparam int BYTE_ADDRESS_W = ROW_W + 2 + COLUMN_W + $clog2(DATA_W / 8)
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  refresh_tick,
    output logic initialized,

    `GG_AXI_READ_SIGNALS(s_axi, input wire, output logic, [READERS-1:0], READERS, 32, 64),
    `GG_AXI_WRITE_SIGNALS(s_axi, input wire, output logic, , 1, 32, 64),

    input  wire                       host_request,
    input  wire                       host_write,
    input  wire  [BYTE_ADDRESS_W-1:2] host_address,
    input  wire  [              31:0] host_write_data,
    output logic                      host_done,
    output logic [              31:0] host_read_data,

    input  wire                 chip_clk,
    output logic                sdram_clk,
    output logic                sdram_ras_n,
    output logic                sdram_cas_n,
    output logic                sdram_we_n,
    output logic [         1:0] sdram_ba,
    output logic [   ROW_W-1:0] sdram_a,
    output logic [DATA_W/8-1:0] sdram_dqm,
    inout  wire  [  DATA_W-1:0] sdram_dq
);
  localparam int ADDRESS_W = BYTE_ADDRESS_W - 3;
  localparam int WRITER = READERS, HOST = READERS + 1, PORTS = READERS + 2;
  localparam int REQUEST_W = 2 + ADDRESS_W;  // a read port's tag, and the address

  logic [PORTS-1:0] requests, steps, port, read_port;
  logic [PORTS*REQUEST_W-1:0] payloads;
  logic [REQUEST_W-1:0] payload;
  logic [63:0] port_data, write_data, read_data;
  logic [7:0] port_strobes, strobes;
  logic [1:0] read_tag;
  logic valid, ready, read_valid, host_waits, unused_port;

  for (genvar reader = 0; reader < READERS; reader++) begin : g_reader
    gg_sdram_read_port #(
        .ADDRESS_W(ADDRESS_W),
        .BASE(BASE)
    ) reads (
        .clk,
        .rst,
        .s_axi_araddr(s_axi_araddr[32*reader+:32]),
        .s_axi_arlen(s_axi_arlen[8*reader+:8]),
        .s_axi_arsize(s_axi_arsize[3*reader+:3]),
        .s_axi_arburst(s_axi_arburst[2*reader+:2]),
        .s_axi_arvalid(s_axi_arvalid[reader]),
        .s_axi_arready(s_axi_arready[reader]),
        .s_axi_rdata(s_axi_rdata[64*reader+:64]),
        .s_axi_rresp(s_axi_rresp[2*reader+:2]),
        .s_axi_rlast(s_axi_rlast[reader]),
        .s_axi_rvalid(s_axi_rvalid[reader]),
        .s_axi_rready(s_axi_rready[reader]),
        .requests(requests[reader]),
        .step(steps[reader]),
        .address(payloads[reader*REQUEST_W+:ADDRESS_W]),
        .tag(payloads[reader*REQUEST_W+ADDRESS_W+:2]),
        .read_valid(read_valid && read_port[reader]),
        .read_data,
        .read_tag
    );
  end

  gg_sdram_write_port #(
      .ADDRESS_W(ADDRESS_W),
      .BASE(BASE)
  ) writes (
      .clk,
      .rst,
      `GG_AXI_WRITE_CONNECT_EXCEPT_IDS(s_axi, s_axi),
      .requests(requests[WRITER]),
      .step(steps[WRITER]),
      .address(payloads[WRITER*REQUEST_W+:ADDRESS_W]),
      .data(port_data),
      .strobes(port_strobes)
  );

  assign payloads[WRITER*REQUEST_W+ADDRESS_W+:2] = '0;
  assign payloads[HOST*REQUEST_W+:REQUEST_W] = {2'b00, host_address[BYTE_ADDRESS_W-1:3]};
  assign requests[HOST] = host_waits;
  assign host_read_data = host_address[2] ? read_data[63:32] : read_data[31:0];
  assign host_done = host_write ? valid && ready && port[HOST] : read_valid && read_port[HOST];
  assign unused_port = read_port[WRITER];

  logic [63:0] granted_data;
  logic [ 7:0] granted_strobes;

  assign write_data = port[HOST] ? {2{host_write_data}} : granted_data;
  assign strobes = !port[HOST] ? granted_strobes : host_address[2] ? 8'hf0 : 8'h0f;

  always_ff @(posedge clk) begin
    if (!valid) begin
      granted_data <= port_data;
      granted_strobes <= port_strobes;
    end
    host_waits <= host_request || (host_waits && !steps[HOST]);
    if (rst) host_waits <= 1'b0;
  end

  gg_sdram_arbiter #(
      .PORTS(PORTS),
      .WIDTH(REQUEST_W),
      .COLUMN_W(ADDRESS_W - ROW_W - 2)
  ) arbiter (
      .clk,
      .rst,
      .requests,
      .payloads,
      .steps,
      .m_valid(valid),
      .m_ready(ready),
      .m_port(port),
      .m_payload(payload)
  );

  logic [2:0] pin_command;
  logic [1:0] pin_bank;
  logic [ROW_W-1:0] pin_address;
  logic [DATA_W/8-1:0] pin_masks;
  logic [DATA_W-1:0] pin_write_data, pin_read_data;
  logic pin_drive;

  gg_sdram_controller #(
      `GG_SDRAM_OVERRIDES,
      .TAG_W(PORTS + 2)
  ) controller (
      .clk,
      .rst,
      .refresh_tick,
      .initialized,
      .s_valid(valid),
      .s_ready(ready),
      .s_write(port[WRITER] || (port[HOST] && host_write)),
      .s_address(payload[ADDRESS_W-1:0]),
      .s_data(write_data),
      .s_strobes(strobes),
      .s_tag({port, payload[ADDRESS_W+:2]}),
      .read_valid,
      .read_data,
      .read_tag({read_port, read_tag}),
      .pin_command,
      .pin_bank,
      .pin_address,
      .pin_masks,
      .pin_drive,
      .pin_write_data,
      .pin_read_data
  );

  gg_sdram_pins #(
      .CONTROL_W(5 + ROW_W + DATA_W / 8),
      .DATA_W(DATA_W)
  ) pins (
      .clk,
      .chip_clk,
      .control({pin_command, pin_bank, pin_address, pin_masks}),
      .drive(pin_drive),
      .write_data(pin_write_data),
      .read_data(pin_read_data),
      .clock_pin(sdram_clk),
      .control_pins({sdram_ras_n, sdram_cas_n, sdram_we_n, sdram_ba, sdram_a, sdram_dqm}),
      .data_pins(sdram_dq)
  );

  `GG_ASSUME(host_awaits_its_word, !(host_request && host_waits))
endmodule

`default_nettype wire
