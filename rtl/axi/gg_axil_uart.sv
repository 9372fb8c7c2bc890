// SPDX-License-Identifier: Apache-2.0
// An 8N1 serial port with the register layout of the AXI UART Lite core: see uart_registers.rdl.

`default_nettype none

`include "gg_axi.svh"
`include "gg_register_port.svh"

module gg_axil_uart #(
    parameter int CLOCK_HZ = 100_000_000,  // the frequency of `clk`
    parameter int BAUD = 115_200  // bits a second on the serial line
) (
    input  wire  clk,
    input  wire  rst,
    output logic irq,

    input  wire  rx,
    output logic tx,

    `GG_AXIL_SLAVE(s_axil, 4)
);
  import gg_uart_registers_pkg::*;

  localparam int BIT_CYCLES = (CLOCK_HZ + BAUD / 2) / BAUD;
  localparam int DEPTH = 16;

  if (BIT_CYCLES < 16) begin : g_illegal
    $error("gg_axil_uart: CLOCK_HZ must be at least 16 times BAUD");
  end

  `GG_REGISTER_NETS(UART_REGISTERS_ADDRESS_W);
  logic writes_control, reads_status, unused_bits;

  gg_axil_register_port #(.ADDRESS_W(UART_REGISTERS_ADDRESS_W)) port (
      .clk,
      .rst,
      `GG_AXIL_CONNECT(s_axil, s_axil),
      `GG_REGISTER_CONNECT
  );

  logic [7:0] to_send, arrived, oldest;
  logic [$clog2(DEPTH):0] unused_tx_count, unused_rx_count;
  logic tx_room, tx_waits, tx_free, tx_waited, rx_room, rx_valid, rx_was_valid, received, misframed;
  logic interrupt_enabled, overrun, frame_error;
  status_t status;

  assign unused_bits = ^{write_data[31:8], write_strobes[3:1]};
  assign writes_control = write_enable && write_strobes[0] && write_address == 4'(CONTROL_ADDRESS);
  assign reads_status = read_enable && read_address == 4'(STATUS_ADDRESS);

  assign status.rx_valid = rx_valid;
  assign status.rx_full = !rx_room;
  assign status.tx_empty = !tx_waits;
  assign status.tx_full = !tx_room;
  assign status.interrupt_enabled = interrupt_enabled;
  assign status.overrun = overrun;
  assign status.frame_error = frame_error;
  assign status.parity_error = 1'b0;

  gg_fifo #(
      .DEPTH(DEPTH)
  ) tx_fifo (
      .clk,
      .rst(rst || (writes_control && write_data[CONTROL_RESET_TX_LSB])),
      .s_data(write_data[7:0]),
      .s_valid(write_enable && write_strobes[0] && write_address == 4'(TRANSMIT_ADDRESS)),
      .s_ready(tx_room),
      .m_data(to_send),
      .m_valid(tx_waits),
      .m_ready(tx_free),
      .count(unused_tx_count)
  );

  gg_uart_transmitter #(
      .BIT_CYCLES(BIT_CYCLES)
  ) transmitter (
      .clk,
      .rst,
      .enable(1'b1),
      .s_data(to_send),
      .s_valid(tx_waits),
      .s_ready(tx_free),
      .tx
  );

  gg_uart_receiver #(
      .BIT_CYCLES(BIT_CYCLES)
  ) receiver (
      .clk,
      .rst,
      .enable(1'b1),
      .rx,
      .data(arrived),
      .received,
      .frame_error(misframed)
  );

  gg_fifo #(
      .DEPTH(DEPTH)
  ) rx_fifo (
      .clk,
      .rst(rst || (writes_control && write_data[CONTROL_RESET_RX_LSB])),
      .s_data(arrived),
      .s_valid(received),
      .s_ready(rx_room),
      .m_data(oldest),
      .m_valid(rx_valid),
      .m_ready(read_enable && read_address == 4'(RECEIVE_ADDRESS)),
      .count(unused_rx_count)
  );

  always_ff @(posedge clk) begin
    overrun <= (overrun && !reads_status) || (received && !rx_room);
    frame_error <= (frame_error && !reads_status) || misframed;
    if (writes_control) interrupt_enabled <= write_data[CONTROL_ENABLE_INTERRUPT_LSB];

    rx_was_valid <= rx_valid;
    tx_waited <= tx_waits;
    irq <= interrupt_enabled && ((rx_valid && !rx_was_valid) || (tx_waited && !tx_waits));

    if (reads_status) read_data <= 32'(status);
    else read_data <= read_address == 4'(RECEIVE_ADDRESS) && rx_valid ? 32'(oldest) : '0;

    if (rst) {overrun, frame_error, interrupt_enabled, irq} <= '0;
  end
endmodule

`default_nettype wire
