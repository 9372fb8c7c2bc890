// SPDX-License-Identifier: Apache-2.0
// Reads rows of bytes from memory over 64-bit AXI4, and gives them as an AXI-Stream.
//
// A command is `cmd_rows` rows of `cmd_row_bytes` bytes, `cmd_stride` apart (modulo 2^32), from any
// byte address. Each row starts a fresh beat at byte 0. Bytes outside `tkeep` are zero, and `tlast`
// marks the command's last beat. An empty command does nothing. Commands overlap and keep their
// order.
//
// AR follows the command by two cycles, and the stream follows R by two. R is taken at one beat a
// cycle, so the rate is the memory's, given MAX_OUTSTANDING bursts in flight. The stream's outputs
// are registers. `cmd_ready` depends on `m_axi_arready`.
//
// A bad response sets `error_bus`, and the stream still runs to its full length. `abort`, as a
// pulse or a level, clears the error, drops the queued commands and the stream's beats, and drains
// the open bursts. `idle` is high once nothing is in flight.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"

module gg_axi_dma_read #(
    parameter int MAX_BURST = 16,  // beats in the longest AXI burst
    parameter int MAX_OUTSTANDING = 8,  // bursts in flight at most
    parameter int LENGTH_W = 32,  // bits in a row's byte count
    parameter int ROWS_W = 32  // bits in a command's row count
) (
    input  wire  clk,
    input  wire  rst,
    // verilator lint_off SYMRSVDWORD
    input  wire  abort,  // also the name of a C function, which Verilator works around
    // verilator lint_on SYMRSVDWORD
    output logic idle,
    output logic error_bus,

    input  wire                 cmd_valid,
    output logic                cmd_ready,
    input  wire  [        31:0] cmd_address,
    input  wire  [LENGTH_W-1:0] cmd_row_bytes,
    input  wire  [  ROWS_W-1:0] cmd_rows,
    input  wire  [        31:0] cmd_stride,

    output logic [63:0] m_axis_tdata,
    output logic [ 7:0] m_axis_tkeep,
    output logic        m_axis_tlast,
    output logic        m_axis_tvalid,
    input  wire         m_axis_tready,

    `GG_AXI_READ_MASTER(m_axi)
);
  import gg_axi_dma_pkg::*;

  logic aborting, planner_idle, burst_valid, has_room, any_open;
  logic [$clog2(MAX_BURST)-1:0] burst_last_beat;
  logic [$clog2(MAX_OUTSTANDING+1)-1:0] unused_count;
  logic unused_response;
  place_t planned, arriving;

  gg_axi_burst_planner #(
      .MAX_BURST(MAX_BURST),
      .LENGTH_W (LENGTH_W),
      .ROWS_W   (ROWS_W)
  ) planner (
      .clk,
      .rst,
      .stop(aborting),
      .idle(planner_idle),
      .cmd_valid,
      .cmd_ready,
      .cmd_address,
      .cmd_row_bytes,
      .cmd_rows,
      .cmd_stride,
      .burst_valid,
      .burst_ready(m_axi_arready && has_room),
      .burst_address(m_axi_araddr),
      .burst_last_beat,
      .burst_place(planned)
  );

  assign m_axi_arid = 1'b0;
  assign m_axi_arlen = 8'(burst_last_beat);
  assign m_axi_arsize = 3'd3;
  assign m_axi_arburst = 2'b01;
  assign m_axi_arvalid = burst_valid && has_room;
  assign unused_response = ^{m_axi_rid, m_axi_rresp[0], arriving.starts_row};

  gg_fifo #(
      .WIDTH($bits(planned)),
      .DEPTH(MAX_OUTSTANDING)
  ) open_bursts (
      .clk,
      .rst,
      .s_data (planned),
      .s_valid(burst_valid && m_axi_arready),
      .s_ready(has_room),
      .m_data (arriving),
      .m_valid(any_open),
      .m_ready(m_axi_rvalid && m_axi_rready && m_axi_rlast),
      .count  (unused_count)
  );

  // A stream beat is the held word from the row's offset up, then the start of the arriving word.
  logic [63:0] held;
  logic [2:0] held_offset;
  logic held_valid, held_ends_row, held_ends_command;
  logic [2:0] held_tail;
  logic held_suffices, beat_ready, row_ends_now, spill_arrives;
  logic [ 7:0] beat_keep;
  logic [63:0] beat_data;

  assign row_ends_now = m_axi_rlast && arriving.ends_row;
  // A row's spilled word is used up by the beat that it completes, so it is never held.
  assign spill_arrives = row_ends_now && arriving.spills;
  assign beat_keep = held_ends_row || (!held_suffices && spill_arrives) ?
      lanes_up_to(held_tail) : 8'hff;
  assign beat_data = only_lanes(64'({m_axi_rdata, held} >> {held_offset, 3'b000}), beat_keep);
  assign m_axi_rready = !held_valid || beat_ready;
  assign idle = planner_idle && !any_open && !held_valid && !m_axis_tvalid;

  gg_skid_buffer #(
      .WIDTH(73)
  ) stream (
      .clk,
      .rst(rst || abort || aborting),
      .s_data({
        held_suffices ? held_ends_command : spill_arrives && arriving.ends_command,
        beat_keep,
        beat_data
      }),
      .s_valid(held_valid && (held_suffices || m_axi_rvalid)),
      .s_ready(beat_ready),
      .m_data({m_axis_tlast, m_axis_tkeep, m_axis_tdata}),
      .m_valid(m_axis_tvalid),
      .m_ready(m_axis_tready)
  );

  always_ff @(posedge clk) begin
    if (m_axi_rvalid && m_axi_rready) begin
      held <= m_axi_rdata;
      held_valid <= !spill_arrives;
      held_offset <= arriving.offset;
      held_tail <= arriving.tail;
      held_suffices <= arriving.offset == '0 || row_ends_now;
      held_ends_row <= row_ends_now;
      held_ends_command <= m_axi_rlast && arriving.ends_command;
      if (m_axi_rresp[1]) error_bus <= 1'b1;
    end else if (held_suffices && beat_ready) begin
      held_valid <= 1'b0;
    end

    aborting <= abort || (aborting && !idle);
    if (rst || abort || aborting) begin
      held_valid <= 1'b0;
      error_bus  <= 1'b0;
    end
    if (rst) aborting <= 1'b0;
  end

  `GG_ASSUME(data_answers_a_burst, !m_axi_rvalid || any_open)
  `GG_ASSERT_STABLE(ar_is_stable, m_axi_arvalid, m_axi_arready, {m_axi_araddr, m_axi_arlen})
endmodule

`default_nettype wire
