// SPDX-License-Identifier: Apache-2.0
// Stacked LSTM and linear layers on 16-bit data, with AXI-Lite control and AXI-Stream data.
//
// 64 x BANKS multipliers give four units' gates for 4 x BANKS values of the joined vector in each
// cycle. The model stays on chip, in WEIGHT_DEPTH lines of 64 x BANKS weights. Up to four sequences
// are interleaved, which hides the 24 cycles from a task's last product to the next task's first.
// docs/reference/lstm.md has the formats of the streams. No `tready` depends on its `tvalid`.
//
// The last ports are for whatever moves the streams: a command ends only once `movers_idle` is
// high, and `stopping` asks them to drop their work. With no movers, tie it high and the errors
// low.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"
`include "gg_register_port.svh"

module gg_lstm_engine #(
    parameter int BANKS = 3,  // words of four values that are multiplied in each cycle
    parameter int WEIGHT_DEPTH = 1536  // lines in the weight memory
) (
    input  wire  clk,
    input  wire  rst,
    output logic irq,

    `GG_AXIL_SLAVE(s_axil, 8),

    input  wire  [63:0] s_axis_weights_tdata,
    input  wire         s_axis_weights_tlast,
    input  wire         s_axis_weights_tvalid,
    output logic        s_axis_weights_tready,

    input  wire  [63:0] s_axis_samples_tdata,
    input  wire         s_axis_samples_tlast,
    input  wire         s_axis_samples_tvalid,
    output logic        s_axis_samples_tready,

    output logic [63:0] m_axis_results_tdata,
    output logic        m_axis_results_tlast,
    output logic        m_axis_results_tvalid,
    input  wire         m_axis_results_tready,

    output logic                  load,
    output logic                  run,
    output logic                  stopping,
    output gg_lstm_pkg::command_t command,
    output gg_lstm_pkg::places_t  places,
    input  wire                   movers_idle,
    input  wire                   movers_bus_error,
    input  wire                   movers_framing_error
);
  import gg_lstm_pkg::*;

  localparam int LINE_W = 1024 * BANKS;
  localparam int RESULT_WORDS = 32;

  if (BANKS < 1 || BANKS > 4 || WEIGHT_DEPTH < 2 || WEIGHT_DEPTH > 4096) begin : g_illegal
    $error("gg_lstm_engine: BANKS must be 1 to 4, and WEIGHT_DEPTH 2 to 4096");
  end

  logic clear;  // resets everything but the registers and the memories' contents

  assign clear = rst || stopping;

  `GG_REGISTER_NETS(8);

  gg_axil_register_port #(
      .ADDRESS_W(gg_lstm_registers_pkg::LSTM_REGISTERS_ADDRESS_W)
  ) register_port (
      .clk,
      .rst,
      `GG_AXIL_CONNECT(s_axil, s_axil),
      `GG_REGISTER_CONNECT
  );

  logic [7:0] groups;
  logic [2:0] stage;
  gg_lstm_registers_pkg::stage_window_t window;
  gg_lstm_registers_pkg::stage_storage_t storage;
  step_t next_step, step;
  logic next_step_valid, next_step_ready, step_valid, step_ready;
  logic loading_model, sequencer_idle, model_error, samples_error, state_error, window_error;
  logic feeding;

  gg_lstm_control #(
      .BANKS(BANKS),
      .WEIGHT_DEPTH(WEIGHT_DEPTH)
  ) control (
      .clk,
      .rst,
      `GG_REGISTER_CONNECT,
      .irq,
      .load,
      .run,
      .stopping,
      .groups,
      .command,
      .places,
      .stage,
      .window,
      .storage,
      .idle(movers_idle && !loading_model && !feeding && sequencer_idle),
      .in_stage(step_valid),
      .set_finished(step_ready && step.ends_set && !step.in_last_set),
      .bus_error(movers_bus_error),
      .framing_error(movers_framing_error || model_error || samples_error || state_error),
      .command_error(window_error)
  );

  logic write_settings, write_line, state_ready;
  logic [11:0] model_address;
  logic [LINE_W-1:0] model_data;
  logic [63:0] state_data;

  assign s_axis_weights_tready = loading_model || state_ready;
  always_ff @(posedge clk) state_data <= s_axis_weights_tdata;

  gg_lstm_loader #(
      .LINE_W(LINE_W),
      .WEIGHT_DEPTH(WEIGHT_DEPTH)
  ) loader (
      .clk,
      .rst(clear),
      .start(load),
      .groups,
      .loading(loading_model),
      .error(model_error),
      .s_axis_tdata(s_axis_weights_tdata),
      .s_axis_tlast(s_axis_weights_tlast),
      .s_axis_tvalid(s_axis_weights_tvalid),
      .write_settings,
      .write_line,
      .address(model_address),
      .data(model_data)
  );

  logic [2*SLOTS-1:0] fed, consumed;
  logic write_valid, write_ready, write_side, prediction_valid, prediction_last;
  logic [1:0] write_slot, prediction_slot;
  logic [7:0] write_position;
  logic [63:0] vector_data, prediction_data;

  gg_lstm_feeder #(
      .BANKS(BANKS)
  ) feeder (
      .clk,
      .rst(clear),
      .start(run),
      .command,
      .active(feeding),
      .framing_error(samples_error),
      .window_error,
      .s_axis_tdata(s_axis_samples_tdata),
      .s_axis_tlast(s_axis_samples_tlast),
      .s_axis_tvalid(s_axis_samples_tvalid),
      .s_axis_tready(s_axis_samples_tready),
      .step(next_step),
      .step_valid(next_step_valid),
      .step_ready(next_step_ready),
      .fed,
      .consumed,
      .write_valid,
      .write_ready,
      .write_slot,
      .write_side,
      .write_position,
      .write_data(vector_data),
      .prediction_valid,
      .prediction_slot,
      .prediction_last,
      .prediction_data
  );

  gg_skid_buffer #(
      .WIDTH($bits(step))
  ) announced_steps (
      .clk,
      .rst(clear),
      .s_data(next_step),
      .s_valid(next_step_valid),
      .s_ready(next_step_ready),
      .m_data(step),
      .m_valid(step_valid),
      .m_ready(step_ready)
  );

  operation_t operation;
  logic [SLOTS-1:0] finished;
  logic result_valid, result_last, has_room;
  logic [63:0] result_data;
  logic [$clog2(RESULT_WORDS+1)-1:0] unused_count;

  gg_lstm_sequencer #(
      .BANKS  (BANKS),
      .CREDITS(RESULT_WORDS)
  ) sequencer (
      .clk,
      .rst(clear),
      .mode(command.mode),
      .idle(sequencer_idle),
      .framing_error(state_error),
      .step,
      .step_valid,
      .step_ready,
      .fed,
      .consumed,
      .stage,
      .window,
      .storage,
      .state_last(s_axis_weights_tlast),
      .state_valid(s_axis_weights_tvalid),
      .state_ready,
      .operation,
      .finished,
      .result_taken(m_axis_results_tvalid && m_axis_results_tready)
  );

  gg_lstm_datapath #(
      .BANKS(BANKS),
      .WEIGHT_DEPTH(WEIGHT_DEPTH)
  ) datapath (
      .clk,
      .rst(clear),
      .write_settings,
      .write_line,
      .model_address,
      .model_data,
      .write_valid,
      .write_ready,
      .write_slot,
      .write_side,
      .write_position,
      .write_data(vector_data),
      .operation,
      .state_data,
      .finished,
      .result_valid,
      .result_last,
      .result_data,
      .prediction_valid,
      .prediction_slot,
      .prediction_last,
      .prediction_data
  );

  gg_fifo #(
      .WIDTH(65),
      .DEPTH(RESULT_WORDS)
  ) result_queue (
      .clk,
      .rst(clear),
      .s_data({result_last, result_data}),
      .s_valid(result_valid),
      .s_ready(has_room),
      .m_data({m_axis_results_tlast, m_axis_results_tdata}),
      .m_valid(m_axis_results_tvalid),
      .m_ready(m_axis_results_tready),
      .count(unused_count)
  );

  `GG_ASSERT(results_do_not_overflow, !result_valid || has_room, clk, clear)
  `GG_ASSERT(weight_stream_has_one_reader, !(loading_model && state_ready), clk, clear)
  `GG_ASSERT(ends_with_nothing_inside,
             !irq || !(loading_model || feeding || step_valid || m_axis_results_tvalid), clk, clear)
endmodule

`default_nettype wire
