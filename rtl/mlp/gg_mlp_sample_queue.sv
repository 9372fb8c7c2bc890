// SPDX-License-Identifier: Apache-2.0
// Holds each sample's vectors until a value that depends on all of them is known.
//
// The vectors then leave in the order in which they came, one in every cycle, each beside its
// sample's `total`. The first leaves two cycles after that total came. Nothing stalls it.

`default_nettype none

`include "gg_assert.svh"

module gg_mlp_sample_queue #(
    parameter int WIDTH = 128,  // bits in a vector
    parameter int TOTAL_W = 16  // bits in the value that a sample waits for
) (
    input wire clk,
    input wire rst,

    input wire [WIDTH-1:0] s_data,
    input wire             s_second,
    input wire             s_last,
    input wire             s_valid,

    input wire [TOTAL_W-1:0] total,
    input wire               total_second,
    input wire               total_valid,

    output logic [  WIDTH-1:0] m_data,
    output logic [TOTAL_W-1:0] m_total,
    output logic               m_second,
    output logic               m_last,
    output logic               m_valid
);
  // Both samples of a pair, and as many vectors again for those that come while a total is made.
  localparam int DEPTH = 4 * gg_mlp_pkg::SOFTMAX_OUTPUTS / 8;

  logic [WIDTH-1:0] data;
  logic [2*TOTAL_W-1:0] totals;
  logic [$clog2(DEPTH+1)-1:0] unused_count;
  logic [1:0] known, total_room;
  logic second, last, waiting, leaves, room;

  assign leaves = waiting && known[second];

  gg_fifo #(
      .WIDTH(WIDTH + 2),
      .DEPTH(DEPTH)
  ) vectors (
      .clk,
      .rst,
      .s_data ({s_second, s_last, s_data}),
      .s_valid,
      .s_ready(room),
      .m_data ({second, last, data}),
      .m_valid(waiting),
      .m_ready(leaves),
      .count  (unused_count)
  );

  for (genvar sample = 0; sample < 2; sample++) begin : g_sample
    logic [2:0] unused_totals;

    gg_fifo #(
        .WIDTH(TOTAL_W),
        .DEPTH(4)
    ) known_totals (
        .clk,
        .rst,
        .s_data (total),
        .s_valid(total_valid && total_second == 1'(sample)),
        .s_ready(total_room[sample]),
        .m_data (totals[TOTAL_W*sample+:TOTAL_W]),
        .m_valid(known[sample]),
        .m_ready(waiting && last && second == 1'(sample)),
        .count  (unused_totals)
    );
  end

  always_ff @(posedge clk) begin
    if (leaves) begin
      m_data <= data;
      m_total <= second ? totals[TOTAL_W+:TOTAL_W] : totals[0+:TOTAL_W];
      m_second <= second;
      m_last <= last;
    end
    m_valid <= leaves && !rst;
  end

  logic unused_without_assertions;
  assign unused_without_assertions = ^{room, total_room};

  `GG_ASSERT(vectors_do_not_overflow, !s_valid || room)
  `GG_ASSERT(totals_do_not_overflow, !total_valid || total_room[total_second])
endmodule

`default_nettype wire
