// SPDX-License-Identifier: Apache-2.0
// One direction of `gg_ring_all_reduce`: adds this board's words to the running sum that passes by.
//
// It keeps either the sum that it passed on or the one that it was given, until the other
// direction's arrives. Sums wrap at 32 bits. `mismatch` pulses if the neighbour's message ends at
// another beat than ours.

`default_nettype none

`include "gg_assert.svh"

module gg_ring_sweep #(
    parameter int DEPTH = 512,  // beats in each of its two FIFOs
    // Keep the sum with this board's word in it, and not the one before.
    parameter bit KEEP_OWN = 1'b1
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  has_upstream,
    input  wire  has_downstream,
    output logic mismatch,

    // Each word is {tlast, tdata}.
    input  wire  [128:0] own,
    input  wire          own_valid,
    output logic         own_ready,
    input  wire  [128:0] upstream,
    input  wire          upstream_valid,
    output logic         upstream_ready,
    output logic [128:0] downstream,
    output logic         downstream_valid,
    input  wire          downstream_ready,
    output logic [128:0] kept,
    output logic         kept_valid,
    input  wire          kept_ready
);
  logic [$clog2(DEPTH+1)-1:0] unused_waiting, unused_kept;
  logic [128:0] waiting, sum;
  logic [127:0] given;
  logic waiting_valid, room, add, sum_due;

  assign given = has_upstream ? upstream[127:0] : '0;
  assign add = waiting_valid && (upstream_valid || !has_upstream) && room
      && (!downstream_valid || downstream_ready);
  assign upstream_ready = add && has_upstream;
  assign sum = {
    waiting[128],
    waiting[127:96] + given[127:96],
    waiting[95:64] + given[95:64],
    waiting[63:32] + given[63:32],
    waiting[31:0] + given[31:0]
  };

  always_ff @(posedge clk) begin
    if (add) downstream <= sum;
    downstream_valid <= add ? has_downstream : downstream_valid && !downstream_ready;
    sum_due <= add || (sum_due && !room);
    mismatch <= upstream_ready && upstream[128] != waiting[128];
    if (rst) begin
      downstream_valid <= 1'b0;
      sum_due <= 1'b0;
      mismatch <= 1'b0;
    end
  end

  gg_fifo #(
      .WIDTH(129),
      .DEPTH(DEPTH)
  ) own_words (
      .clk,
      .rst,
      .s_data (own),
      .s_valid(own_valid),
      .s_ready(own_ready),
      .m_data (waiting),
      .m_valid(waiting_valid),
      .m_ready(add),
      .count  (unused_waiting)
  );

  gg_fifo #(
      .WIDTH(129),
      .DEPTH(DEPTH)
  ) kept_words (
      .clk,
      .rst,
      .s_data (KEEP_OWN ? downstream : {waiting[128], given}),
      .s_valid(KEEP_OWN ? sum_due : add),
      .s_ready(room),
      .m_data (kept),
      .m_valid(kept_valid),
      .m_ready(kept_ready),
      .count  (unused_kept)
  );

  `GG_ASSUME(own_words_do_not_overflow, !own_valid || own_ready)
  `GG_ASSERT_STABLE(downstream_is_stable, downstream_valid, downstream_ready, downstream)
endmodule

`default_nettype wire
