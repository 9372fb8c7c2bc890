// SPDX-License-Identifier: Apache-2.0
// Sums a stream over all the boards of a ring, or broadcasts one board's, a beat in every cycle.
//
// A beat is four signed 32-bit values. Two running sums go round the ring in opposite directions,
// both starting at one cable, across which neither passes. A board's result is the sum from its
// left, its own value and the sum from its right. So each beat crosses each cable once each way,
// and the last board has its result after N - 1 hops.
//
// Integer sums do not depend on order, so every board gets the same result. It is saturated once,
// to RESULT_BITS, and is exact as long as the total fits 32 bits, as any eight 29-bit values do.
// With `broadcast`, only the `root` board's values count, and all 32 bits come through.
//
// Beat k waits only for beat k of other boards, and for room that earlier beats free, so the ring
// cannot deadlock. The settings must not change while beats are inside.

`default_nettype none

`include "gg_assert.svh"

module gg_ring_all_reduce #(
    parameter int RESULT_BITS = 29,  // bits to which a sum saturates
    // Beats in each FIFO: for full rate, those that enter during N - 1 hops.
    parameter int DEPTH = 512
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  has_left,
    input  wire  has_right,
    input  wire  broadcast,
    input  wire  root,
    output logic mismatch,   // pulses when a neighbour's message has another length

    input  wire  [127:0] s_axis_tdata,
    input  wire          s_axis_tlast,
    input  wire          s_axis_tvalid,
    output logic         s_axis_tready,
    output logic [127:0] m_axis_tdata,
    output logic         m_axis_tlast,
    output logic         m_axis_tvalid,
    input  wire          m_axis_tready,

    // To and from the two links, as {tlast, tdata}: index 0 is the left one.
    output logic [257:0] send,
    output logic [  1:0] send_valid,
    input  wire  [  1:0] send_ready,
    input  wire  [257:0] receive,
    input  wire  [  1:0] receive_valid,
    output logic [  1:0] receive_ready
);
  if (RESULT_BITS < 2 || RESULT_BITS > 32) begin : g_illegal
    $error("gg_ring_all_reduce: RESULT_BITS must be 2 to 32");
  end

  localparam logic [31:0] HIGHEST = (32'd1 << (RESULT_BITS - 1)) - 32'd1;

  logic [128:0] own, kept[2];
  logic [127:0] total;
  logic [1:0] present, own_ready, kept_valid, mismatches;
  logic total_valid, total_last, advance, combine;

  assign present = {has_right, has_left};
  assign own = {s_axis_tlast, broadcast && !root ? 128'd0 : s_axis_tdata};
  assign s_axis_tready = &own_ready;
  assign mismatch = |mismatches;
  assign advance = !m_axis_tvalid || m_axis_tready;
  assign combine = advance && &kept_valid;

  for (genvar side = 0; side < 2; side++) begin : g_sweep
    gg_ring_sweep #(
        .DEPTH(DEPTH),
        .KEEP_OWN(side == 0)
    ) sweep (
        .clk,
        .rst,
        .has_upstream(present[side]),
        .has_downstream(present[1-side]),
        .mismatch(mismatches[side]),
        .own,
        .own_valid(s_axis_tvalid && s_axis_tready),
        .own_ready(own_ready[side]),
        .upstream(receive[129*side+:129]),
        .upstream_valid(receive_valid[side]),
        .upstream_ready(receive_ready[side]),
        .downstream(send[129*(1-side)+:129]),
        .downstream_valid(send_valid[1-side]),
        .downstream_ready(send_ready[1-side]),
        .kept(kept[side]),
        .kept_valid(kept_valid[side]),
        .kept_ready(combine)
    );
  end

  function automatic logic [31:0] saturated(input logic [31:0] value);
    if (((value ^ {32{value[31]}}) & ~HIGHEST) == '0) return value;
    return value[31] ? ~HIGHEST : HIGHEST;
  endfunction

  always_ff @(posedge clk) begin
    if (combine) begin
      for (int at = 0; at < 128; at += 32) total[at+:32] <= kept[0][at+:32] + kept[1][at+:32];
      total_last <= kept[0][128];
    end
    if (advance && total_valid) begin
      for (int at = 0; at < 128; at += 32) begin
        m_axis_tdata[at+:32] <= broadcast ? total[at+:32] : saturated(total[at+:32]);
      end
      m_axis_tlast <= total_last;
    end
    if (advance) begin
      total_valid   <= combine;
      m_axis_tvalid <= total_valid;
    end
    if (rst) begin
      total_valid   <= 1'b0;
      m_axis_tvalid <= 1'b0;
    end
  end

  `GG_ASSUME_STABLE(settings_hold, 1'b1, 1'b0, {present, broadcast, root}, clk,
                    rst || (kept_valid == '0 && !total_valid))
  `GG_ASSERT_STABLE(output_is_stable, m_axis_tvalid, m_axis_tready, {m_axis_tlast, m_axis_tdata})
endmodule

`default_nettype wire
