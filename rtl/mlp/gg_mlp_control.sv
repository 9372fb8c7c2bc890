// SPDX-License-Identifier: Apache-2.0
// Takes the trainer's commands one at a time, keeps the layers, and times each step.
//
// `start` pulses with a legal command, which stays in `command` until `working` has fallen. An
// illegal one raises `illegal` until reset. A step then gives its timing, and `finish` its beat.

`default_nettype none

module gg_mlp_control (
    input wire clk,
    input wire rst,

    input  wire  [127:0] s_data,
    input  wire          s_valid,
    output logic         s_ready,

    output gg_mlp_commands_pkg::command_t command,
    output logic                          start,
    output logic                          illegal,
    input  wire                           working,

    output logic [gg_mlp_pkg::LAYERS*$bits(gg_mlp_pkg::layer_t)-1:0] layers,
    output logic [                                        1:0] last_layer,
    output logic                                               relu,
    output logic [                                        1:0] head,

    input wire [1:0] mode,
    input wire       computing,
    input wire       awaiting_sums,

    output logic [127:0] m_data,
    output logic         m_last,
    output logic         m_valid,
    input  wire          m_ready
);
  import gg_mlp_commands_pkg::*;

  typedef enum logic [2:0] {
    FETCH,
    CHECK,
    START,
    WORK,
    REPORT,
    STOPPED
  } state_t;

  state_t state;
  timing_t timing;
  logic [1:0] next_layer;
  logic described, legal, unused_bits;

  assign s_ready = state == FETCH;
  assign start = state == START;
  assign illegal = state == STOPPED;
  assign m_valid = state == REPORT;
  assign m_last = command.operation == OPERATION_FINISH;
  assign m_data = m_last ? '0 : timing;
  assign unused_bits = ^s_data[127:$bits(command)];

  assign legal = command.operation == OPERATION_LAYER ?
      command.inputs != '0 && command.outputs != '0 && command.index == next_layer
      && !(command.head == HEAD_KIND_SOFTMAX && command.outputs > 12'(gg_mlp_pkg::SOFTMAX_OUTPUTS))
      : command.operation == OPERATION_STEP ?
      described && command.shift != '0 && command.shift <= 6'd46
      : m_last || (described && command.operation != '0 && command.operation < OPERATION_FINISH);

  for (genvar index = 0; index < gg_mlp_pkg::LAYERS; index++) begin : g_layer
    gg_mlp_pkg::layer_t layer;

    assign layers[$bits(layer)*index+:$bits(layer)] = layer;

    always_ff @(posedge clk) begin
      if (start && command.operation == OPERATION_LAYER && command.index == 2'(index)) begin
        layer <= {command.delta_base >> 1, command.input_base >> 1, command.outputs, command.inputs};
      end
    end
  end

  always_ff @(posedge clk) begin
    if (awaiting_sums) timing.all_reduce <= timing.all_reduce + 1'b1;
    else if (state != WORK || (computing && mode == gg_mlp_pkg::FORWARD)) begin
      if (!m_valid) timing.forward <= timing.forward + 1'b1;
    end else if (mode == gg_mlp_pkg::BACKWARD) timing.backward <= timing.backward + 1'b1;
    else timing.gradient <= timing.gradient + 1'b1;

    case (state)
      FETCH:
      if (s_valid) begin
        command <= s_data[$bits(command)-1:0];
        state   <= CHECK;
      end
      CHECK:
      if (legal) state <= START;
      else state <= STOPPED;
      START: begin
        if (command.operation == OPERATION_LAYER) begin
          described <= command.is_last;
          relu <= command.relu;
          head <= command.head;
          last_layer <= command.index;
          next_layer <= command.is_last ? '0 : next_layer + 1'b1;
        end
        state <= WORK;
      end
      WORK:
      if (!working) begin
        if (m_last || command.operation == OPERATION_STEP) begin
          state <= REPORT;
        end else begin
          state  <= FETCH;
          timing <= '0;
        end
      end
      REPORT:
      if (m_ready) begin
        state  <= FETCH;
        timing <= 128'd1 << TIMING_FORWARD_LSB;  // this cycle counts as the next step's first
      end
      default: ;
    endcase

    if (rst) begin
      state <= FETCH;
      command <= '0;
      timing <= '0;
      described <= 1'b0;
      next_layer <= '0;
    end
  end
endmodule

`default_nettype wire
