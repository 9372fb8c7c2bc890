// SPDX-License-Identifier: Apache-2.0
// Queues loads or stores, and issues each in order once its waits are met, with its address in
// external memory worked out. One leaves every three cycles at most, or four with PIPELINED. An
// indexed one first reads its index from the activation memory.

`default_nettype none

module gg_array_transfer_queue
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter bit PIPELINED = 1'b0,  // more pipeline stages, for a slower FPGA
    parameter bit LOADS = 1'b1  // a store is never indexed
) (
    input wire clk,
    input wire rst,

    input  wire  [WORD_W-1:0] s_word,
    input  wire               s_valid,
    output logic              s_ready,

    input wire progress_t progress,
    input wire [95:0]     regions,  // the addresses of the work, input and output regions
    input wire            warm,     // what lasting transfers bring is there already

    output logic [                        31:0] address,
    output logic [TRANSFER_ROW_BYTES_WIDTH-1:0] row_bytes,
    output logic [     TRANSFER_ROWS_WIDTH-1:0] rows,
    output logic [                        31:0] stride,
    output logic [                 LOCAL_W-1:0] local_address,
    output logic                                splittable,
    output logic                                valid,
    input  wire                                 ready,

    output logic               index_read,
    input  wire                index_granted,
    output logic [LOCAL_W-1:0] index_address,
    input  wire  [       31:0] index_data
);
  localparam int DEPTH = 16;
  localparam int ENTRY_W = $bits(progress_t) + $bits(transfer_t);

  transfer_t head;
  progress_t wanted;
  logic [ENTRY_W-1:0] first;
  logic [3:0] met;
  logic [31:0] region, distance;
  logic head_valid, may_start, indexed, has_distance, is_due;
  logic [1:0] settled;  // `met` belongs to the head
  logic [$clog2(DEPTH+1)-1:0] unused_count;
  logic unused_word;

  assign unused_word = ^s_word;
  assign may_start = settled[1] && &met;
  assign indexed = LOADS && head.indexed;
  assign is_due = may_start && (has_distance || !indexed);
  assign index_address = head.index_address;
  assign row_bytes = head.row_bytes;
  assign rows = (warm && head.lasting) || indexed ? TRANSFER_ROWS_WIDTH'(1) : head.rows;
  assign stride = head.stride;
  assign splittable = head.splittable;
  assign local_address = head.local_address;

  gg_fifo #(
      .WIDTH(ENTRY_W),
      .DEPTH(DEPTH)
  ) queue (
      .clk,
      .rst,
      .s_data(s_word[HEADER_AFTER_MATRIX_LSB+:ENTRY_W]),
      .s_valid,
      .s_ready,
      .m_data(first),
      .m_valid(head_valid),
      .m_ready(valid && ready),
      .count(unused_count)
  );

  gg_delay_line #(ENTRY_W, int'(PIPELINED)) to_head (
      .clk,
      .enable(1'b1),
      .data(first),
      .delayed({head, wanted})
  );

  // `address` is right as soon as `met` is, or a cycle later if the head has a register.
  if (PIPELINED) begin : g_registered
    always_ff @(posedge clk) valid <= is_due && !(valid && ready) && !rst;
  end else begin : g_direct
    assign valid = is_due;
  end

  gg_array_waits waits (
      .clk,
      .wanted,
      .progress,
      .met
  );

  gg_array_index_reader #(
      .MEMORY_LATENCY(memory_latency(PIPELINED))
  ) indices (
      .clk,
      .rst,
      .wanted(may_start && indexed),
      .rows(head.rows),
      .stride,
      .distance,
      .ready(has_distance),
      .taken(valid && ready),
      .read(index_read),
      .granted(index_granted),
      .read_data(index_data)
  );

  always_ff @(posedge clk) begin
    if (head.region == REGION_WORK) region <= regions[31:0];
    else region <= head.region == REGION_INPUTS ? regions[63:32] : regions[95:64];
    address <= region + head.offset + distance;
    settled <= rst || (valid && ready) ? '0 : {settled[0], head_valid};
  end
endmodule

`default_nettype wire
