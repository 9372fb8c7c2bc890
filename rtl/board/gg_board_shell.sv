// SPDX-License-Identifier: Apache-2.0
// What stands between a processor and any engine on a board, behind one AXI-Lite port.
//
//   0x0000  the engine's registers, on `m_axil`
//   0x1000  the UART
//   0x2000  board_registers.rdl; writes go out as strobes, for a `gg_stream_mover`
//
// Any other address answers DECERR. `aresetn` must be synchronous to `clk`.

`default_nettype none

`include "gg_axi.svh"

module gg_board_shell
  import gg_board_registers_pkg::*;
#(
    parameter int CLOCK_HZ = 100_000_000,  // the frequency of `clk`
    parameter int BAUD = 115_200  // bits a second on the serial line
) (
    input  wire  clk,
    input  wire  aresetn,
    output logic rst,
    input  wire  irq,
    input  wire  uart_rx,
    output logic uart_tx,

    output logic        write_enable,
    output logic [ 5:0] write_address,
    output logic [31:0] write_data,
    input  wire  [31:0] mover_beats,
    input  wire  [ 2:0] mover_status,

    `GG_AXIL_SLAVE(s_axil, 16),
    `GG_AXIL_MASTER(m_axil, 12)
);
  localparam int ENGINE = 0, UART = 1, SHELL = 2;  // the crossbar's slaves

  `GG_AXIL_NETS(slaves, 3);
  logic [5:0] read_address;
  logic [31:0] read_data;
  logic [3:0] unused_strobes;
  logic unused_read, unused_uart_irq, unused_addresses;

  assign m_axil_awaddr = slaves_awaddr[32*ENGINE+:12];
  assign m_axil_awvalid = slaves_awvalid[ENGINE];
  assign m_axil_wdata = slaves_wdata[32*ENGINE+:32];
  assign m_axil_wstrb = slaves_wstrb[4*ENGINE+:4];
  assign m_axil_wvalid = slaves_wvalid[ENGINE];
  assign m_axil_bready = slaves_bready[ENGINE];
  assign m_axil_araddr = slaves_araddr[32*ENGINE+:12];
  assign m_axil_arvalid = slaves_arvalid[ENGINE];
  assign m_axil_rready = slaves_rready[ENGINE];
  assign slaves_awready[ENGINE] = m_axil_awready;
  assign slaves_wready[ENGINE] = m_axil_wready;
  assign slaves_bresp[2*ENGINE+:2] = m_axil_bresp;
  assign slaves_bvalid[ENGINE] = m_axil_bvalid;
  assign slaves_arready[ENGINE] = m_axil_arready;
  assign slaves_rdata[32*ENGINE+:32] = m_axil_rdata;
  assign slaves_rresp[2*ENGINE+:2] = m_axil_rresp;
  assign slaves_rvalid[ENGINE] = m_axil_rvalid;
  assign unused_addresses = ^{slaves_awaddr, slaves_araddr};

  always_ff @(posedge clk) begin
    rst <= !aresetn;
    case (int'(read_address))
      IDENTITY_ADDRESS: read_data <= IDENTITY_RESET;
      ENGINE_IRQ_ADDRESS: read_data <= 32'(irq);
      BEATS_ADDRESS: read_data <= mover_beats;
      STATUS_ADDRESS: read_data <= 32'(mover_status);
      default: read_data <= '0;
    endcase
  end

  gg_axil_crossbar #(
      .SLAVES(3),
      .BASES({32'h2000, 32'h1000, 32'h0000}),
      .ADDRESS_BITS({8'd6, 8'd4, 8'd12})
  ) crossbar (
      .clk,
      .rst,
      .s_axil_awaddr(32'(s_axil_awaddr)),
      .s_axil_araddr(32'(s_axil_araddr)),
      `GG_AXIL_CONNECT_EXCEPT_ADDRESSES(s_axil, s_axil),
      `GG_AXIL_CONNECT(m_axil, slaves)
  );

  gg_axil_uart #(
      .CLOCK_HZ(CLOCK_HZ),
      .BAUD(BAUD)
  ) uart (
      .clk,
      .rst,
      .irq(unused_uart_irq),
      .rx(uart_rx),
      .tx(uart_tx),
      `GG_AXIL_CONNECT_AT(s_axil, slaves, UART, 4)
  );

  gg_axil_register_port #(
      .ADDRESS_W(BOARD_REGISTERS_ADDRESS_W)
  ) port (
      .clk,
      .rst,
      `GG_AXIL_CONNECT_AT(s_axil, slaves, SHELL, 6),
      .write_enable,
      .write_address,
      .write_data,
      .write_strobes(unused_strobes),
      .read_enable(unused_read),
      .read_address,
      .read_data
  );
endmodule

`default_nettype wire
