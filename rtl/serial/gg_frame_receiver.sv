// SPDX-License-Identifier: Apache-2.0
// Finds frames in a stream of bytes, checks them, and writes them to a buffer from address 0.
//
// A FLAG ends a frame, and the frame's last four bytes are its CRC-32. After a good frame `full`
// stays high until `consumed`. `rejected` is high for a cycle after a frame that is damaged, too
// short or too long, or that began while `full` was high. Bytes must be 12 cycles apart or more.

`default_nettype none

`include "gg_assert.svh"

module gg_frame_receiver
  import gg_serial_registers_pkg::*;
(
    input wire clk,
    input wire rst,

    input wire       byte_valid,
    input wire [7:0] byte_data,

    output logic       write_enable,
    output logic [7:0] write_data,
    output logic [9:0] length,        // with the checksum; also the address of the next write
    output logic       full,
    input  wire        consumed,
    output logic       rejected
);
  localparam logic [31:0] RESIDUE = 32'hDEBB20E3;  // the remainder of any frame with its checksum
  localparam logic [9:0] SHORTEST = 10'd5;

  logic [31:0] remainder;
  logic is_flag, is_escape, is_data, escaped, spoilt, good, empty, has_room, restarts;

  gg_serial_crc crc (
      .clk,
      .clear(restarts),
      .valid(write_enable),
      .data (write_data),
      .remainder
  );

  always_ff @(posedge clk) begin
    is_flag <= byte_valid && byte_data == 8'(FLAG);
    is_escape <= byte_valid && byte_data == 8'(ESCAPE);
    is_data <= byte_valid && byte_data != 8'(FLAG) && byte_data != 8'(ESCAPE);
    if (byte_valid) write_data <= escaped ? byte_data ^ 8'(ESCAPE_MASK) : byte_data;
    if (is_flag || is_escape || is_data) escaped <= is_escape;

    good <= remainder == RESIDUE && length >= SHORTEST;
    empty <= length == '0;
    has_room <= length != 10'(LONGEST_FRAME);

    write_enable <= is_data && has_room && !full && !spoilt;
    if (write_enable) length <= length + 1'b1;
    if (is_data && (full || !has_room)) spoilt <= 1'b1;

    rejected <= is_flag && (spoilt || (!full && !empty && !good));
    restarts <= consumed || (is_flag && !full && (spoilt || !good));
    if (is_flag) spoilt <= 1'b0;
    if (is_flag && good && !spoilt) full <= 1'b1;
    if (restarts) begin
      length <= '0;
      {full, good} <= '0;
      empty <= 1'b1;
    end

    if (rst) begin
      restarts <= 1'b1;
      {is_flag, is_escape, is_data, escaped, spoilt, write_enable, full, rejected} <= '0;
    end
  end

  `GG_ASSUME(consumes_only_a_frame, !consumed || full)
  `GG_ASSERT(a_held_frame_is_not_overwritten, !(write_enable && full))
endmodule

`default_nettype wire
