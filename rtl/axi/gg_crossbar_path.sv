// SPDX-License-Identifier: Apache-2.0
// One direction of a crossbar: requests (AR or AW) out to the targets, and responses (R or B) back.
//
// A target sees no IDs, so it answers in order, and a queue beside it says whose answer is next.
//
// Each direction has one cycle of latency, in a skid buffer at its input, and moves a word a cycle
// on every path. So `s_request_ready` and `m_response_ready` are registers, and no output depends
// on an input in the same cycle. A target with MAX_OPEN requests unanswered is sent no more.

`default_nettype none

`include "gg_assert.svh"

module gg_crossbar_path #(
    parameter int MASTERS = 2,  // masters that connect to it
    parameter int TARGETS = 2,  // the slaves, and one more for unmapped addresses
    parameter int ID_W = 1,  // bits in an AXI ID
    parameter int REQUEST_W = 32,  // bits in a request, without its ID
    parameter int RESPONSE_W = 2,  // bits in a response, without its ID and `last`
    parameter int MAX_OPEN = 8,  // transactions in flight at one slave, in each direction
    localparam int MASTER_W   = MASTERS > 1 ? $clog2(MASTERS) : 1,
    localparam int TARGET_W   = $clog2(TARGETS)
) (
    input wire clk,
    input wire rst,

    input  wire  [MASTERS*REQUEST_W-1:0] s_request,
    input  wire  [     MASTERS*ID_W-1:0] s_request_id,
    input  wire  [ MASTERS*TARGET_W-1:0] s_request_target,
    input  wire  [          MASTERS-1:0] s_request_valid,
    output logic [          MASTERS-1:0] s_request_ready,

    output logic [TARGETS*REQUEST_W-1:0] m_request,
    output logic [ TARGETS*MASTER_W-1:0] m_request_master,
    output logic [          TARGETS-1:0] m_request_is_new,  // its first valid cycle
    output logic [          TARGETS-1:0] m_request_valid,
    input  wire  [          TARGETS-1:0] m_request_ready,

    input  wire  [TARGETS*RESPONSE_W-1:0] m_response,
    input  wire  [           TARGETS-1:0] m_response_last,
    input  wire  [           TARGETS-1:0] m_response_valid,
    output logic [           TARGETS-1:0] m_response_ready,

    output logic [MASTERS*RESPONSE_W-1:0] s_response,
    output logic [      MASTERS*ID_W-1:0] s_response_id,
    output logic [           MASTERS-1:0] s_response_last,
    output logic [           MASTERS-1:0] s_response_valid,
    input  wire  [           MASTERS-1:0] s_response_ready
);
  localparam int ASK_W = ID_W + REQUEST_W, ANSWER_W = ID_W + 1 + RESPONSE_W;

  logic [MASTERS*ASK_W-1:0] asks;
  logic [MASTERS*TARGET_W-1:0] ask_targets, unused_answerers;
  logic [MASTERS-1:0] ask_valid, ask_taken;
  logic [TARGETS*ASK_W-1:0] granted_requests;
  logic [TARGETS-1:0] granted, has_room;

  logic [TARGETS*ANSWER_W-1:0] answers;
  logic [TARGETS*MASTER_W-1:0] answer_masters;
  logic [TARGETS-1:0] answer_last, answer_valid, answer_taken;
  logic [MASTERS*ANSWER_W-1:0] replies;

  for (genvar m = 0; m < MASTERS; m++) begin : g_master
    logic [TARGET_W-1:0] target;
    logic [ID_W-1:0] id, closed_id;
    logic [REQUEST_W-1:0] request;
    logic waiting, allowed;

    gg_skid_buffer #(
        .WIDTH(TARGET_W + ASK_W)
    ) slice (
        .clk,
        .rst,
        .s_data({
          s_request_target[m*TARGET_W+:TARGET_W],
          s_request_id[m*ID_W+:ID_W],
          s_request[m*REQUEST_W+:REQUEST_W]
        }),
        .s_valid(s_request_valid[m]),
        .s_ready(s_request_ready[m]),
        .m_data({target, id, request}),
        .m_valid(waiting),
        .m_ready(ask_taken[m])
    );

    gg_crossbar_id_guard #(
        .ID_W(ID_W),
        .TARGET_W(TARGET_W),
        .MAX_OPEN(MAX_OPEN)
    ) guard (
        .clk,
        .rst,
        .id,
        .target,
        .allowed,
        .opens(ask_taken[m]),
        .closed_id,
        .closes(s_response_valid[m] && s_response_ready[m] && s_response_last[m])
    );

    assign asks[m*ASK_W+:ASK_W] = {id, request};
    assign ask_targets[m*TARGET_W+:TARGET_W] = target;
    assign ask_valid[m] = waiting && allowed;
    assign {closed_id, s_response_last[m], s_response[m*RESPONSE_W+:RESPONSE_W]} =
        replies[m*ANSWER_W+:ANSWER_W];
    assign s_response_id[m*ID_W+:ID_W] = closed_id;
  end

  assign m_request_valid = granted & has_room;

  gg_crossbar_switch #(
      .SOURCES(MASTERS),
      .SINKS  (TARGETS),
      .WIDTH  (ASK_W)
  ) outward (
      .clk,
      .rst,
      .s_data  (asks),
      .s_sink  (ask_targets),
      .s_last  ({MASTERS{1'b1}}),
      .s_valid (ask_valid),
      .s_ready (ask_taken),
      .m_data  (granted_requests),
      .m_source(m_request_master),
      .m_valid (granted),
      .m_ready (m_request_ready & has_room)
  );

  for (genvar t = 0; t < TARGETS; t++) begin : g_target
    logic [ID_W-1:0] granted_id, answered_id;
    logic [RESPONSE_W-1:0] response;
    logic [$clog2(MAX_OPEN+1)-1:0] unused_count;
    logic stalled, any_open;

    assign {granted_id, m_request[t*REQUEST_W+:REQUEST_W]} = granted_requests[t*ASK_W+:ASK_W];
    assign m_request_is_new[t] = m_request_valid[t] && !stalled;
    assign answers[t*ANSWER_W+:ANSWER_W] = {answered_id, answer_last[t], response};

    always_ff @(posedge clk) stalled <= !rst && m_request_valid[t] && !m_request_ready[t];

    gg_fifo #(
        .WIDTH(MASTER_W + ID_W),
        .DEPTH(MAX_OPEN)
    ) askers (
        .clk,
        .rst,
        .s_data ({m_request_master[t*MASTER_W+:MASTER_W], granted_id}),
        .s_valid(granted[t] && m_request_ready[t]),
        .s_ready(has_room[t]),
        .m_data ({answer_masters[t*MASTER_W+:MASTER_W], answered_id}),
        .m_valid(any_open),
        .m_ready(answer_taken[t] && answer_last[t]),
        .count  (unused_count)
    );

    gg_skid_buffer #(
        .WIDTH(1 + RESPONSE_W)
    ) slice (
        .clk,
        .rst,
        .s_data ({m_response_last[t], m_response[t*RESPONSE_W+:RESPONSE_W]}),
        .s_valid(m_response_valid[t]),
        .s_ready(m_response_ready[t]),
        .m_data ({answer_last[t], response}),
        .m_valid(answer_valid[t]),
        .m_ready(answer_taken[t])
    );

    `GG_ASSUME(response_answers_a_request, !answer_valid[t] || any_open)
    `GG_ASSERT_STABLE(request_is_stable, m_request_valid[t], m_request_ready[t],
                      m_request[t*REQUEST_W+:REQUEST_W])
  end

  gg_crossbar_switch #(
      .SOURCES(TARGETS),
      .SINKS  (MASTERS),
      .WIDTH  (ANSWER_W)
  ) homeward (
      .clk,
      .rst,
      .s_data  (answers),
      .s_sink  (answer_masters),
      .s_last  (answer_last),
      .s_valid (answer_valid),
      .s_ready (answer_taken),
      .m_data  (replies),
      .m_source(unused_answerers),
      .m_valid (s_response_valid),
      .m_ready (s_response_ready)
  );
endmodule

`default_nettype wire
