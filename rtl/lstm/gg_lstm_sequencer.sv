// SPDX-License-Identifier: Apache-2.0
// Turns each step into one operation a cycle: for each stage, slot, group and chunk, in that order.
//
// A task waits until the slot's last task has left the datapath, which the other slots' tasks hide.
// Before a step it may load each slot's state from a stream, and after one store it; a state record
// is three beats for each group of each LSTM stage. The datapath never stalls, so an operation that
// gives a result first takes a credit, which `result_taken` gives back.
//
// The vector memory has two sides. A stage reads one and writes the other, and they swap from one
// stage to the next and from one step to the next. So a stage finds its input and its own last
// output side by side, as one joined vector.

`default_nettype none

`include "gg_assert.svh"

module gg_lstm_sequencer #(
    parameter int BANKS = 3,  // words of four values that are multiplied in each cycle
    parameter int CREDITS = 32  // words that the result queue holds
) (
    input  wire                               clk,
    input  wire                               rst,
    input  wire  gg_lstm_registers_pkg::job_t mode,
    output logic                              idle,
    output logic                              framing_error,

    input  wire  gg_lstm_pkg::step_t step,
    input  wire                      step_valid,
    output logic                     step_ready,

    input  wire  [2*gg_lstm_pkg::SLOTS-1:0] fed,
    output logic [2*gg_lstm_pkg::SLOTS-1:0] consumed,

    output logic [2:0]                                  stage,
    input  wire  gg_lstm_registers_pkg::stage_window_t  window,
    input  wire  gg_lstm_registers_pkg::stage_storage_t storage,

    input  wire  state_last,
    input  wire  state_valid,
    output logic state_ready,

    output gg_lstm_pkg::operation_t       operation,
    input  wire  [gg_lstm_pkg::SLOTS-1:0] finished,
    input  wire                           result_taken
);
  import gg_lstm_pkg::*;
  import gg_lstm_registers_pkg::*;

  localparam int CREDIT_W = $clog2(CREDITS + 1);

  logic step_side, loaded, storing, just_ended_group;
  logic [1:0] slot;
  logic [6:0] group;
  logic [5:0] beat;
  logic [11:0] line;
  logic [7:0] later_position, position;
  logic [SLOTS-1:0] busy;
  logic [CREDIT_W-1:0] credits;

  logic loading, moving, skips, side, emits, spends, issues;
  logic ends_group, ends_task, at_first_stage, at_last_stage, at_last_slot, ends_phase;
  logic [5:0] chunk;
  logic [3:0] banks;
  logic unused_mode;

  assign unused_mode = ^mode;
  assign loading = step.loads_state && !loaded;
  assign moving = loading || storing;
  // The last stage ends the frame, so even wrong registers cannot make it be left out.
  assign skips = moving && window.kind != STAGE_KIND_LSTM && !at_last_stage;
  assign side = step_side ^ stage[0] ^ mode.first_stage[0];
  assign position = group == '0 ? window.own : later_position;
  assign chunk = window.first[7:2] + beat;

  assign ends_group = moving ? beat == 6'd2 : chunk == window.last[7:2];
  assign ends_task = skips || (ends_group && group == storage.last_group);
  assign at_first_stage = stage == mode.first_stage;
  assign at_last_stage = stage ==
      (step.gives_result && !moving ? mode.last_stage : mode.last_lstm_stage);
  assign at_last_slot = slot == step.last_slot;
  assign ends_phase = ends_task && at_last_stage && at_last_slot;
  assign emits = !moving && step.gives_result && at_last_stage;
  assign spends = storing ? !skips : emits && ends_group;

  // The cells take a group every other cycle at most.
  assign issues = step_valid && (!spends || credits != '0) && (moving ?
      busy == '0 && (storing || skips || state_valid) :
      !busy[slot] && (!at_first_stage || fed[{step_side, slot}]) &&
      !(ends_group && just_ended_group));
  assign state_ready = step_valid && loading && !skips && busy == '0;
  assign step_ready = issues && ends_phase && !loading &&
      (storing || !(step.ends_set && mode.store_state));
  assign consumed = issues && !moving && ends_task && at_first_stage ?
      (2 * SLOTS)'(1) << {step_side, slot} : '0;
  assign idle = !step_valid && busy == '0 && credits == CREDIT_W'(CREDITS);

  for (genvar bank = 0; bank < 4; bank++) begin : g_bank
    logic [7:0] here;

    assign here = {chunk, 2'(bank)};
    assign banks[bank] = here >= window.first &&
        (step.fresh ? here < window.own : here <= window.last);
  end

  always_ff @(posedge clk) begin
    operation.multiplies <= issues && !moving;
    operation.loads <= issues && loading && !skips;
    operation.stores <= issues && storing && !skips;
    just_ended_group <= issues && ends_group;
    credits <= credits + CREDIT_W'(result_taken) - CREDIT_W'(issues && spends);
    busy <= busy & ~finished;
    if (!step_valid) stage <= mode.first_stage;

    if (issues) begin
      operation.state_beat <= beat[1:0];
      operation.starts_group <= beat == '0;
      operation.ends_group <= ends_group;
      operation.line <= storage.first_line + line;
      operation.side <= side ^ storing;
      operation.chunk <= moving ? position[7:2] : chunk;
      operation.banks <= banks;
      operation.group <= {
        window.kind,
        window.hidden_bits,
        step.fresh,
        slot,
        storage.first_group + group,
        !side,
        position,
        emits,
        emits && step.feeds_back,
        ends_task,
        ends_phase
      };
      if (loading && !skips && state_last != (ends_phase && step.in_last_set)) begin
        framing_error <= 1'b1;
      end

      beat <= ends_group || skips ? '0 : beat + 1'b1;
      line <= ends_task ? '0 : line + 1'b1;
      if (ends_group) begin
        group <= group + 1'b1;
        later_position <= next_position(position, BANKS);
      end
      if (ends_task) begin
        group <= '0;
        if (!moving) busy[slot] <= 1'b1;
        // Slots alternate fastest while computing, but a state record holds one slot's stages.
        if (!moving || at_last_stage) slot <= at_last_slot ? '0 : slot + 1'b1;
        if (moving || at_last_slot) stage <= at_last_stage ? mode.first_stage : stage + 1'b1;
      end
      if (ends_phase) begin
        loaded  <= !step_ready;
        storing <= !loading && !step_ready;
      end
      if (step_ready) step_side <= !step_side;
    end

    if (rst) begin
      operation.multiplies <= 1'b0;
      operation.loads <= 1'b0;
      operation.stores <= 1'b0;
      step_side <= 1'b0;
      loaded <= 1'b0;
      storing <= 1'b0;
      slot <= '0;
      group <= '0;
      beat <= '0;
      line <= '0;
      busy <= '0;
      credits <= CREDIT_W'(CREDITS);
      framing_error <= 1'b0;
    end
  end

  `GG_ASSUME_STABLE(step_is_stable, step_valid, step_ready, step)
  `GG_ASSUME(only_a_busy_slot_finishes, (finished & ~busy) == '0)
  `GG_ASSERT(credits_do_not_overflow, int'(credits) <= CREDITS)
endmodule

`default_nettype wire
