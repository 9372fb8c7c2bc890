// SPDX-License-Identifier: Apache-2.0
// Walks a job by sets, rounds, steps and slots, and puts each step's input in the vector memory.
//
// It announces each step to the sequencer, and runs up to two steps ahead of it. In a set's first
// round the input is the sample stream, one frame a step with each slot's values in whole words.
// In later rounds it is made of the last prediction and, for a sliding window, of the inputs that
// a FIFO kept from the round before. It gives one word a cycle.

`default_nettype none

`include "gg_assert.svh"

module gg_lstm_feeder #(
    parameter int BANKS = 3  // words of four values that are multiplied in each cycle
) (
    input  wire                         clk,
    input  wire                         rst,
    input  wire                         start,
    input  wire  gg_lstm_pkg::command_t command,
    output logic                        active,
    output logic                        framing_error,
    output logic                        window_error,  // the FIFO cannot hold the window

    input  wire  [63:0] s_axis_tdata,
    input  wire         s_axis_tlast,
    input  wire         s_axis_tvalid,
    output logic        s_axis_tready,

    output gg_lstm_pkg::step_t step,
    output logic               step_valid,
    input  wire                step_ready,

    // One bit for each side and slot: its input is written and not yet read.
    output logic [2*gg_lstm_pkg::SLOTS-1:0] fed,
    input  wire  [2*gg_lstm_pkg::SLOTS-1:0] consumed,

    output logic        write_valid,
    input  wire         write_ready,
    output logic [ 1:0] write_slot,
    output logic        write_side,
    output logic [ 7:0] write_position,
    output logic [63:0] write_data,

    input wire        prediction_valid,
    input wire [ 1:0] prediction_slot,
    input wire        prediction_last,
    input wire [63:0] prediction_data
);
  import gg_lstm_pkg::*;
  import gg_lstm_registers_pkg::*;

  localparam int WINDOW_WORDS = 512;

  logic write_ends_task, announced, side, in_first_round, in_first_step;
  logic [23:0] sequences_left, steps_left;
  logic [15:0] rounds_left;
  logic [1:0] slot;
  logic [7:0] word, last_word, position;
  logic [2:0] slots;
  logic in_last_set, in_last_round, in_last_step, slides, ends_task, ends_step;
  logic unused_command;

  assign unused_command = ^command;
  assign slots = 3'd1 << command.mode.slots_log2;
  assign slides = command.mode.feedback != FEEDBACK_CARRY;
  assign in_last_set = sequences_left[23:3] == '0 && sequences_left[2:0] <= slots;
  assign ends_task = word == last_word;
  assign ends_step = ends_task && slot == step.last_slot;

  assign step_valid = active && !announced;
  assign step.last_slot = (in_last_set ? sequences_left[1:0] : slots[1:0]) - 1'b1;
  assign step.fresh = in_first_step &&
      (in_first_round ? command.mode.initial_state == INITIAL_STATE_ZERO : slides);
  assign step.loads_state = in_first_step && in_first_round &&
      command.mode.initial_state == INITIAL_STATE_LOADED;
  assign step.gives_result = in_last_step || command.mode.all_steps;
  assign step.feeds_back = in_last_step && !in_last_round;
  assign step.ends_set = in_last_step && in_last_round;
  assign step.in_last_set = in_last_set;

  logic [3:0] prediction_word;
  logic [SLOTS-1:0] predicted;
  logic [63:0] prediction, kept, minuend, subtrahend;
  logic kept_valid, can_feed, feeds, keeps, window_has_room;
  logic [$clog2(WINDOW_WORDS+1)-1:0] unused_count;

  assign can_feed = active && (announced || step_ready) && !fed[{side, slot}] &&
      (!write_valid || write_ready);
  assign s_axis_tready = can_feed && in_first_round;
  assign feeds = can_feed &&
      (in_first_round ? s_axis_tvalid : predicted[slot] && (in_last_step || kept_valid));

  for (genvar lane = 0; lane < 4; lane++) begin : g_lane
    assign write_data[16*lane+:16] = saturate16(
        SUM_W'(signed'(minuend[16*lane+:16])) - SUM_W'(signed'(subtrahend[16*lane+:16]))
    );
  end

  gg_lut_ram #(
      .WIDTH(64),
      .DEPTH(SLOTS * 16)
  ) predictions (
      .clk,
      .write_enable(prediction_valid),
      .write_address({prediction_slot, prediction_word}),
      .write_data(prediction_data),
      .read_address({slot, word[3:0]}),
      .read_data(prediction)
  );

  gg_fifo #(
      .WIDTH(64),
      .DEPTH(WINDOW_WORDS)
  ) window (
      .clk,
      .rst,
      .s_data (write_data),
      .s_valid(write_valid && write_ready && keeps),
      .s_ready(window_has_room),
      .m_data (kept),
      .m_valid(kept_valid),
      .m_ready(feeds && !in_first_round && !in_last_step),
      .count  (unused_count)
  );

  always_ff @(posedge clk) begin
    if (step_valid && step_ready) announced <= 1'b1;

    fed <= fed & ~consumed;
    if (write_valid && write_ready) begin
      write_valid <= 1'b0;
      if (write_ends_task) fed[{write_side, write_slot}] <= 1'b1;
      if (keeps && !window_has_room) window_error <= 1'b1;
    end

    if (prediction_valid) begin
      prediction_word <= prediction_last ? '0 : prediction_word + 1'b1;
      if (prediction_last) predicted[prediction_slot] <= 1'b1;
    end

    if (feeds) begin
      write_valid <= 1'b1;
      write_slot <= slot;
      write_side <= side;
      write_position <= position;
      write_ends_task <= ends_task;
      keeps <= slides && !in_first_step && !in_last_round;
      minuend <= in_first_round ? s_axis_tdata : in_last_step ? prediction : kept;
      subtrahend <= !in_first_round && command.mode.feedback == FEEDBACK_REBASE ? prediction : '0;
      if (in_first_round && s_axis_tlast != ends_step) framing_error <= 1'b1;

      word <= ends_task ? '0 : word + 1'b1;
      position <= ends_task ? '0 : next_position(position, BANKS);
      if (ends_task) slot <= ends_step ? '0 : slot + 1'b1;
      if (ends_task && in_last_step) predicted[slot] <= 1'b0;
      if (ends_step) begin
        announced <= 1'b0;
        side <= !side;
        in_first_step <= in_last_step;
        steps_left <= steps_left - 1'b1;
        in_last_step <= steps_left == 24'd2;
        if (in_last_step) begin
          steps_left <= command.steps;
          in_last_step <= command.steps == 24'd1 || (!in_last_round && !slides);
          in_first_round <= in_last_round;
          rounds_left <= in_last_round ? command.horizon : rounds_left - 1'b1;
          in_last_round <= in_last_round ? command.horizon == 16'd1 : rounds_left == 16'd2;
          if (in_last_round) begin
            sequences_left <= sequences_left - 24'(slots);
            active <= !in_last_set;
          end
        end
      end
    end

    if (start) begin
      active <= 1'b1;
      sequences_left <= command.sequences;
      rounds_left <= command.horizon;
      steps_left <= command.steps;
      last_word <= 8'((command.sizes.inputs - 1'b1) >> 2);
      in_first_round <= 1'b1;
      in_first_step <= 1'b1;
      in_last_round <= command.horizon == 16'd1;
      in_last_step <= command.steps == 24'd1;
    end
    if (rst) begin
      active <= 1'b0;
      announced <= 1'b0;
      side <= 1'b0;
      slot <= '0;
      word <= '0;
      position <= '0;
      fed <= '0;
      predicted <= '0;
      prediction_word <= '0;
      write_valid <= 1'b0;
      framing_error <= 1'b0;
      window_error <= 1'b0;
    end
  end

  `GG_ASSUME(starts_only_when_idle, !(start && active))
  `GG_ASSERT_STABLE(step_is_stable, step_valid, step_ready, step)
  `GG_ASSERT_STABLE(write_is_stable, write_valid, write_ready,
                    {write_slot, write_side, write_position, write_data})
endmodule

`default_nettype wire
