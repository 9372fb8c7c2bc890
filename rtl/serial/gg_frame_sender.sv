// SPDX-License-Identifier: Apache-2.0
// Sends `length` bytes of a buffer as a frame: a FLAG, the bytes, their CRC-32, and a FLAG.
//
// `start` is taken while `busy` is low, and `length` must hold from the next cycle until `busy`
// falls. `read_data` must follow `read_address` within 8 cycles. It sends a byte in 17 cycles at
// best.

`default_nettype none

`include "gg_assert.svh"

module gg_frame_sender
  import gg_serial_registers_pkg::*;
(
    input wire clk,
    input wire rst,

    input  wire        start,
    input  wire  [9:0] length,
    output logic       busy,

    output logic [9:0] read_address,
    input  wire  [7:0] read_data,

    output logic [7:0] m_data,
    output logic       m_valid,
    input  wire        m_ready
);
  logic [31:0] remainder;
  logic [7:0] next;
  logic [3:0] settling;  // the buffer, the CRC and the registers below follow each byte in this time
  logic [2:0] checksum_bytes;  // that have been sent
  logic opened, in_checksum, is_special, escaped, sends, advances, unused_remainder;

  assign unused_remainder = ^remainder[31:8];

  gg_serial_crc crc (
      .clk,
      .clear(!busy),
      .valid(advances),
      .data (in_checksum ? remainder[7:0] : read_data),
      .remainder
  );

  always_ff @(posedge clk) begin
    in_checksum <= read_address == length;
    next <= in_checksum ? ~remainder[7:0] : read_data;
    is_special <= next == 8'(FLAG) || next == 8'(ESCAPE);
    settling <= m_valid || !busy ? '0 : settling + 1'b1;
    sends <= settling == 4'd14;

    advances <= 1'b0;
    if (m_ready) m_valid <= 1'b0;
    if (sends) begin
      m_valid <= 1'b1;
      opened  <= 1'b1;
      escaped <= 1'b0;
      if (!opened || checksum_bytes[2]) begin
        m_data <= 8'(FLAG);
        busy   <= !opened;
      end else if (is_special && !escaped) begin
        m_data  <= 8'(ESCAPE);
        escaped <= 1'b1;
      end else begin
        m_data   <= escaped ? next ^ 8'(ESCAPE_MASK) : next;
        advances <= 1'b1;
      end
    end
    if (advances && in_checksum) checksum_bytes <= checksum_bytes + 1'b1;
    if (advances && !in_checksum) read_address <= read_address + 1'b1;

    if (!busy) begin
      busy <= start;
      {opened, read_address, checksum_bytes} <= '0;
    end
    if (rst) {busy, m_valid, sends, settling} <= '0;
  end

  `GG_ASSUME_STABLE(length_holds, 1'b1, 1'b0, length, clk, rst || !busy)
  `GG_ASSERT_STABLE(output_is_stable, m_valid, m_ready, m_data)
endmodule

`default_nettype wire
