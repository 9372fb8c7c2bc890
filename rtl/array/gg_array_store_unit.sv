// SPDX-License-Identifier: Apache-2.0
// Reads a store's rows from the activation memory, a vector at a time, and streams them as beats.
//
// One store at a time, at one beat a cycle while reads are granted often enough. It is finished
// once the DMA is idle again, so that a later load sees it.

`default_nettype none

`include "gg_assert.svh"

module gg_array_store_unit
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int MEMORY_LATENCY = 4,  // from a read of the activation memory to its data
    parameter int LANES = 16,  // elements in a vector
    parameter int DATA_W = 8  // bits in an activation or a weight: 8 or 16
) (
    input wire clk,
    input wire rst,

    input  wire                                 starts,
    input  wire  [TRANSFER_ROW_BYTES_WIDTH-1:0] row_bytes,
    input  wire  [     TRANSFER_ROWS_WIDTH-1:0] rows,
    input  wire  [                 LOCAL_W-1:0] local_address,
    input  wire                                 dma_idle,
    output logic                                busy,
    output logic                                finishes,

    output logic                    read,
    input  wire                     granted,
    output logic [     LOCAL_W-1:0] address,
    input  wire  [LANES*DATA_W-1:0] read_data,

    output logic [63:0] m_axis_tdata,
    output logic        m_axis_tlast,
    output logic        m_axis_tvalid,
    input  wire         m_axis_tready
);
  localparam int BYTES = LANES * DATA_W / 8;
  localparam int OFFSET_W = $clog2(BYTES);
  localparam int BEAT_W = BYTES > 8 ? OFFSET_W - 3 : 1;
  localparam int DEPTH = 8;

  // Counts are less one, so that the top bits count the vectors after this one.
  logic [TRANSFER_ROW_BYTES_WIDTH-1:0] row_end, bytes_left;
  logic [TRANSFER_ROWS_WIDTH-1:0] rows_left;
  logic [OFFSET_W-1:0] last_byte;
  logic [BEAT_W-1:0] beat, last_beat, arriving_last_beat;
  logic [$clog2(DEPTH+1)-1:0] reserved, unused_count;
  logic [LANES*DATA_W-1:0] vector;
  logic reading, reads, ends, arriving_ends, vector_ends, leaves, sent;
  logic [MEMORY_LATENCY-1:0] recent_reads;
  logic has_room, ends_row, has_short_rows;  // a short row is one vector

  assign read = reading && !reserved[$clog2(DEPTH)];
  assign reads = read && granted;
  assign ends = ends_row && rows_left == TRANSFER_ROWS_WIDTH'(1);
  assign last_byte = ends_row ? bytes_left[OFFSET_W-1:0] : '1;

  assign m_axis_tdata = 64'(vector >> {beat, 6'd0});
  assign m_axis_tlast = vector_ends && beat == last_beat;
  assign leaves = m_axis_tvalid && m_axis_tready && beat == last_beat;
  assign finishes = sent && dma_idle;

  gg_delay_line #(1 + BEAT_W, MEMORY_LATENCY) to_data (
      .clk,
      .enable(1'b1),
      .data({ends, BEAT_W'(last_byte >> 3)}),
      .delayed({arriving_ends, arriving_last_beat})
  );

  gg_fifo #(
      .WIDTH(1 + BEAT_W + LANES * DATA_W),
      .DEPTH(DEPTH)
  ) vectors (
      .clk,
      .rst,
      .s_data ({arriving_ends, arriving_last_beat, read_data}),
      .s_valid(recent_reads[MEMORY_LATENCY-1]),
      .s_ready(has_room),
      .m_data ({vector_ends, last_beat, vector}),
      .m_valid(m_axis_tvalid),
      .m_ready(leaves),
      .count  (unused_count)
  );

  always_ff @(posedge clk) begin
    if (starts) begin
      busy <= 1'b1;
      reading <= 1'b1;
      row_end <= row_bytes - 1'b1;
      bytes_left <= row_bytes - 1'b1;
      {ends_row, has_short_rows} <= {2{row_bytes <= TRANSFER_ROW_BYTES_WIDTH'(BYTES)}};
      rows_left <= rows;
      address <= local_address;
    end else if (reads) begin
      address <= address + (LOCAL_W'(last_byte) >> (DATA_W / 16)) + 1'b1;
      bytes_left <= ends_row ? row_end : bytes_left - TRANSFER_ROW_BYTES_WIDTH'(BYTES);
      ends_row <= ends_row ? has_short_rows : bytes_left >> OFFSET_W == 1;
      if (ends_row) rows_left <= rows_left - 1'b1;
      if (ends) reading <= 1'b0;
    end
    recent_reads <= {recent_reads[MEMORY_LATENCY-2:0], reads};
    if (reads != leaves) reserved <= reads ? reserved + 1'b1 : reserved - 1'b1;
    if (m_axis_tvalid && m_axis_tready) beat <= leaves ? '0 : beat + 1'b1;
    if (leaves && vector_ends) sent <= 1'b1;
    if (finishes) {busy, sent} <= '0;
    if (rst) {busy, reading, sent, reserved, beat, recent_reads} <= '0;
  end

  `GG_ASSUME(one_store_at_a_time, !(starts && busy))
  `GG_ASSERT(vectors_do_not_overflow, !recent_reads[MEMORY_LATENCY-1] || has_room)
  `GG_ASSERT(reserves_only_its_room, int'(reserved) <= DEPTH)
endmodule

`default_nettype wire
