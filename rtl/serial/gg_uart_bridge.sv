// SPDX-License-Identifier: Apache-2.0
// Lets a host read and write 32-bit words through a UART: docs/reference/serial-protocol.md.
//
// A request is carried out only when it has arrived whole with a good checksum, and only once. A
// repeat gets the stored reply again, and a damaged request gets an empty frame. One RAM holds the
// request and the reply, so the next request can arrive while a reply is being sent. Any FLAG byte
// restarts the receiver and every access has a time limit, so nothing on the line can hang it.
//
// `baud_tick` must come eight times in a bit. `gg_request_executor` describes the accesses.

`default_nettype none

`include "gg_assert.svh"

module gg_uart_bridge #(
    parameter int TIMEOUT_W = 18  // an access may take 2^TIMEOUT_W cycles
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  baud_tick,
    input  wire  rx,
    output logic tx,

    output logic        request,
    output logic        write,
    output logic [31:0] address,
    output logic [31:0] write_data,
    input  wire         done,
    input  wire         failed,
    input  wire  [31:0] read_word
);
  localparam int TICKS_IN_A_BIT = 8;

  logic [9:0] request_length, reply_length, executor_address, sender_address, frame_length;
  logic [7:0] arrived, request_data, reply_data, stored, buffer_data, to_send;
  logic received, unused_frame_error, request_enable, reply_enable, to_send_valid, to_send_ready;
  logic full, rejected, executing, was_executing, sending, executes, sends, consumed, owes_rejection;

  gg_uart_receiver #(
      .BIT_CYCLES(TICKS_IN_A_BIT)
  ) uart_receiver (
      .clk,
      .rst,
      .enable(baud_tick),
      .rx,
      .data(arrived),
      .received,
      .frame_error(unused_frame_error)  // the byte is lost, which the checksum shows
  );

  gg_frame_receiver receiver (
      .clk,
      .rst,
      .byte_valid(received),
      .byte_data(arrived),
      .write_enable(request_enable),
      .write_data(request_data),
      .length(request_length),
      .full,
      .consumed,
      .rejected
  );

  gg_ram #(
      .WIDTH(8),
      .DEPTH(2048)
  ) buffers (
      .clk,
      .write_enable(request_enable || reply_enable),
      .write_address(reply_enable ? {1'b1, reply_length} : {1'b0, request_length}),
      .write_data(reply_enable ? reply_data : request_data),
      .read_enable(1'b1),
      .read_address(executing ? {1'b0, executor_address} : {1'b1, sender_address}),
      .read_data(stored)
  );

  gg_request_executor #(
      .TIMEOUT_W(TIMEOUT_W)
  ) executor (
      .clk,
      .rst,
      .start(executes),
      .request_length,
      .busy(executing),
      .read_address(executor_address),
      .read_data(buffer_data),
      .reply_enable,
      .reply_data,
      .reply_length,
      .request,
      .write,
      .address,
      .write_data,
      .done,
      .failed,
      .read_word
  );

  logic idle;

  assign consumed = was_executing && !executing;
  assign idle = !executes && !executing && !was_executing && !sends && !sending;

  always_ff @(posedge clk) begin
    buffer_data <= stored;
    was_executing <= executing;
    executes <= idle && full;
    sends <= consumed || (idle && !full && owes_rejection);
    if (consumed) frame_length <= reply_length;
    if (idle) frame_length <= '0;
    owes_rejection <= rejected || (owes_rejection && !(idle && !full));
    if (rst) {was_executing, executes, sends, owes_rejection} <= '0;
  end

  gg_frame_sender sender (
      .clk,
      .rst,
      .start(sends),
      .length(frame_length),
      .busy(sending),
      .read_address(sender_address),
      .read_data(buffer_data),
      .m_data(to_send),
      .m_valid(to_send_valid),
      .m_ready(to_send_ready)
  );

  gg_uart_transmitter #(
      .BIT_CYCLES(TICKS_IN_A_BIT)
  ) uart_transmitter (
      .clk,
      .rst,
      .enable (baud_tick),
      .s_data (to_send),
      .s_valid(to_send_valid),
      .s_ready(to_send_ready),
      .tx
  );

  `GG_ASSERT(one_writer_at_a_time, !(request_enable && reply_enable))
  `GG_ASSERT(one_reader_at_a_time, !(executing && sending))
endmodule

`default_nettype wire
