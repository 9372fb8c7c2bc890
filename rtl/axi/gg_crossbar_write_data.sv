// SPDX-License-Identifier: Apache-2.0
// A crossbar's W channel. Each master queues where its bursts go, and each target whose come next.
//
// A target's queue grows in the first cycle of an AW, since a slave may wait for the data before
// it takes the address. A master's next AW is not valid until the last is taken, so all queues
// agree on one order, and the oldest burst can always move.
//
// A beat has one cycle of latency, in a skid buffer at its master, and every path moves a beat a
// cycle with no gap between bursts. `s_ready` and `s_burst_ready` are registers. `m_valid` depends
// on `m_burst_is_new` in the same cycle, and never on `m_ready`.

`default_nettype none

`include "gg_assert.svh"

module gg_crossbar_write_data #(
    parameter int MASTERS = 2,  // masters that connect to it
    parameter int TARGETS = 2,  // the slaves, and one more for unmapped addresses
    parameter int WIDTH = 8,  // bits in a beat: its data and strobes
    parameter int MAX_OPEN = 8,  // transactions in flight at one slave, in each direction
    localparam int MASTER_W = MASTERS > 1 ? $clog2(MASTERS) : 1,
    localparam int TARGET_W = $clog2(TARGETS)
) (
    input wire clk,
    input wire rst,

    input  wire  [MASTERS*TARGET_W-1:0] s_burst_target,
    input  wire  [         MASTERS-1:0] s_burst_valid,
    output logic [         MASTERS-1:0] s_burst_ready,
    input  wire  [TARGETS*MASTER_W-1:0] m_burst_master,
    input  wire  [         TARGETS-1:0] m_burst_is_new,

    input  wire  [MASTERS*WIDTH-1:0] s_data,
    input  wire  [      MASTERS-1:0] s_last,
    input  wire  [      MASTERS-1:0] s_valid,
    output logic [      MASTERS-1:0] s_ready,
    output logic [TARGETS*WIDTH-1:0] m_data,
    output logic [      TARGETS-1:0] m_last,
    output logic [      TARGETS-1:0] m_valid,
    input  wire  [      TARGETS-1:0] m_ready
);
  localparam int BURSTS_AHEAD = 4;

  logic [WIDTH:0] beats[MASTERS];
  logic [TARGET_W-1:0] beat_targets[MASTERS];
  logic [MASTERS-1:0] beat_valid;
  logic [TARGETS*MASTER_W-1:0] senders;

  for (genvar m = 0; m < MASTERS; m++) begin : g_master
    logic [$clog2(BURSTS_AHEAD+1)-1:0] unused_count;
    logic [TARGETS-1:0] taken_by;
    logic [TARGET_W-1:0] target;
    logic [WIDTH:0] beat;
    logic waiting, routed;

    for (genvar t = 0; t < TARGETS; t++) begin : g_target
      assign taken_by[t] = m_valid[t] && m_ready[t] &&
          senders[t*MASTER_W+:MASTER_W] == MASTER_W'(m);
    end
    assign beats[m] = beat;
    assign beat_targets[m] = target;
    assign beat_valid[m] = waiting && routed;

    gg_skid_buffer #(
        .WIDTH(1 + WIDTH)
    ) slice (
        .clk,
        .rst,
        .s_data ({s_last[m], s_data[m*WIDTH+:WIDTH]}),
        .s_valid(s_valid[m]),
        .s_ready(s_ready[m]),
        .m_data (beat),
        .m_valid(waiting),
        .m_ready(taken_by != '0)
    );

    gg_fifo #(
        .WIDTH(TARGET_W),
        .DEPTH(BURSTS_AHEAD)
    ) targets (
        .clk,
        .rst,
        .s_data (s_burst_target[m*TARGET_W+:TARGET_W]),
        .s_valid(s_burst_valid[m]),
        .s_ready(s_burst_ready[m]),
        .m_data (target),
        .m_valid(routed),
        .m_ready(taken_by != '0 && beat[WIDTH]),
        .count  (unused_count)
    );
  end

  for (genvar t = 0; t < TARGETS; t++) begin : g_target
    logic [$clog2(MAX_OPEN+1)-1:0] unused_count;
    logic [MASTER_W-1:0] newest, oldest, sender;
    logic queued, ends, has_room;

    // With the queue empty, data leaves in the same cycle as its address.
    assign newest = m_burst_master[t*MASTER_W+:MASTER_W];
    assign sender = MASTERS == 1 ? '0 : queued ? oldest : newest;
    assign senders[t*MASTER_W+:MASTER_W] = sender;
    assign {m_last[t], m_data[t*WIDTH+:WIDTH]} = beats[sender];
    assign m_valid[t] = (queued || m_burst_is_new[t]) && beat_valid[sender] &&
        beat_targets[sender] == TARGET_W'(t);
    assign ends = m_valid[t] && m_ready[t] && m_last[t];

    // It cannot overflow, as a target has at most MAX_OPEN writes open.
    gg_fifo #(
        .WIDTH(MASTER_W),
        .DEPTH(MAX_OPEN)
    ) masters (
        .clk,
        .rst,
        .s_data (newest),
        .s_valid(m_burst_is_new[t] && (queued || !ends)),
        .s_ready(has_room),
        .m_data (oldest),
        .m_valid(queued),
        .m_ready(ends),
        .count  (unused_count)
    );

    `GG_ASSERT(masters_do_not_overflow, !m_burst_is_new[t] || has_room)
    `GG_ASSERT_STABLE(beat_is_stable, m_valid[t], m_ready[t], {m_last[t], m_data[t*WIDTH+:WIDTH]})
  end
endmodule

`default_nettype wire
