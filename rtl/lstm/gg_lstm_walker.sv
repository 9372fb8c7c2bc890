// SPDX-License-Identifier: Apache-2.0
// Gives a DMA one command for each frame of a job's stream: a row for each sequence of a set.
//
// A set has `frames` frames, one `step_stride` apart, and with `has_trailer` one more, whose rows
// start from `trailer_address`. The first command follows `start` by one cycle.

`default_nettype none

`include "gg_assert.svh"

module gg_lstm_walker (
    input  wire  clk,
    input  wire  rst,
    input  wire  start,

    input wire gg_lstm_pkg::walk_t walk,
    input wire [23:0]              sequences,
    input wire [1:0]               slots_log2,
    input wire [23:0]              frames,
    input wire [11:0]              row_bytes,
    input wire                     has_trailer,
    input wire [31:0]              trailer_address,
    input wire [11:0]              trailer_row_bytes,

    output logic        cmd_valid,
    input  wire         cmd_ready,
    output logic [31:0] cmd_address,
    output logic [11:0] cmd_row_bytes,
    output logic [ 2:0] cmd_rows,
    output logic [31:0] cmd_stride
);
  logic [31:0] next_set, next_trailer, set_stride;
  logic [23:0] sequences_left, frames_left;
  logic [2:0] slots;
  logic in_last_set, in_trailer, in_last_frame;

  assign slots = 3'd1 << slots_log2;
  assign in_last_set = sequences_left[23:3] == '0 && sequences_left[2:0] <= slots;
  assign in_last_frame = frames_left == 24'd1;
  assign cmd_rows = in_last_set ? sequences_left[2:0] : slots;
  assign cmd_row_bytes = in_trailer ? trailer_row_bytes : row_bytes;
  assign cmd_stride = walk.sequence_stride;

  always_ff @(posedge clk) begin
    set_stride <= walk.sequence_stride << slots_log2;
    if (cmd_valid && cmd_ready) begin
      if (!in_last_frame) begin
        cmd_address <= cmd_address + walk.step_stride;
        frames_left <= frames_left - 1'b1;
      end else if (has_trailer && !in_trailer) begin
        in_trailer   <= 1'b1;
        cmd_address  <= next_trailer;
        next_trailer <= next_trailer + set_stride;
      end else begin
        cmd_valid <= !in_last_set;
        in_trailer <= 1'b0;
        cmd_address <= next_set;
        next_set <= next_set + set_stride;
        frames_left <= frames;
        sequences_left <= sequences_left - 24'(slots);
      end
    end
    if (start) begin
      cmd_valid <= 1'b1;
      in_trailer <= 1'b0;
      cmd_address <= walk.address;
      next_set <= walk.address + set_stride;
      next_trailer <= trailer_address;
      frames_left <= frames;
      sequences_left <= sequences;
    end
    if (rst) cmd_valid <= 1'b0;
  end

  `GG_ASSUME(starts_only_when_idle, !(start && cmd_valid))
  `GG_ASSERT_STABLE(command_is_stable, cmd_valid, cmd_ready, {cmd_address, cmd_row_bytes, cmd_rows})
endmodule

`default_nettype wire
