// SPDX-License-Identifier: Apache-2.0
// Carries out the sequencer's operations, one a cycle and with no stalls.
//
// A group's word of results is in the vector memory 24 cycles after its last operation. It takes
// the memory's write port before a loaded state does, and that before the feeder.

`default_nettype none

`include "gg_assert.svh"

module gg_lstm_datapath #(
    parameter int BANKS = 3,  // words of four values that are multiplied in each cycle
    parameter int WEIGHT_DEPTH = 1536,  // lines in the weight memory
    localparam int LINE_W = 1024 * BANKS
) (
    input wire clk,
    input wire rst,

    input wire              write_settings,
    input wire              write_line,
    input wire [      11:0] model_address,
    input wire [LINE_W-1:0] model_data,

    input  wire         write_valid,
    output logic        write_ready,
    input  wire  [ 1:0] write_slot,
    input  wire         write_side,
    input  wire  [ 7:0] write_position,
    input  wire  [63:0] write_data,

    input  wire  gg_lstm_pkg::operation_t operation,
    input  wire  [63:0]                   state_data,  // of an operation that loads
    output logic [gg_lstm_pkg::SLOTS-1:0] finished,

    output logic        result_valid,
    output logic        result_last,
    output logic [63:0] result_data,

    output logic        prediction_valid,
    output logic [ 1:0] prediction_slot,
    output logic        prediction_last,
    output logic [63:0] prediction_data
);
  import gg_lstm_pkg::*;

  localparam int ADDRESS_W = $clog2(WEIGHT_DEPTH);

  group_t group, done;
  logic [64*BANKS-1:0] values;
  logic [8*SUM_W-1:0] sums;
  logic [63:0] word, stored_cells;
  logic word_valid, moves_hidden, loads_hidden;
  logic [10:0] destination;  // slot, side, position
  logic stored, stored_hidden, stored_last;
  logic [1:0] stored_bank;
  logic unused_fields;

  assign group = operation.group;
  assign unused_fields = ^{done, operation.line, operation.banks, model_address};
  assign moves_hidden = operation.state_beat == 2'd0;
  assign loads_hidden = operation.loads && moves_hidden;
  assign write_ready = !word_valid && !loads_hidden;

  always_comb begin
    if (word_valid) destination = {done.slot, done.side, done.position};
    else if (loads_hidden) destination = {group.slot, operation.side, group.position};
    else destination = {write_slot, write_side, write_position};
  end

  gg_lstm_vectors #(
      .BANKS(BANKS)
  ) vectors (
      .clk,
      .write_enable(write_valid || !write_ready),
      .write_slot(destination[10:9]),
      .write_side(destination[8]),
      .write_position(destination[7:0]),
      .write_data(word_valid ? word : loads_hidden ? state_data : write_data),
      .read_enable(operation.multiplies || operation.stores),
      .read_slot(group.slot),
      .read_side(operation.side),
      .read_chunk(operation.chunk),
      .read_banks(operation.stores ? '1 : operation.banks[BANKS-1:0]),
      .read_data(values)
  );

  gg_lstm_matrix #(
      .BANKS(BANKS),
      .WEIGHT_DEPTH(WEIGHT_DEPTH)
  ) matrix (
      .clk,
      .write_enable(write_line),
      .write_address(model_address[ADDRESS_W-1:0]),
      .write_data(model_data),
      .valid(operation.multiplies),
      .line(operation.line[ADDRESS_W-1:0]),
      .starts_group(operation.starts_group),
      .ends_group(operation.ends_group),
      .values,
      .sums
  );

  gg_lstm_cells cells (
      .clk,
      .rst,
      .write_settings,
      .settings_address(model_address[7:0]),
      .settings_data(model_data[255:0]),
      .valid(operation.multiplies && operation.ends_group),
      .group,
      .sums,
      .word_valid,
      .word_group(done),
      .word,
      .state_write(operation.loads && !moves_hidden),
      .state_read(operation.stores),
      .state_address({group.slot, group.group, operation.state_beat[1]}),
      .state_write_data(state_data),
      .state_read_data(stored_cells)
  );

  assign finished = word_valid && done.ends_task ? SLOTS'(1) << done.slot : '0;
  assign prediction_valid = word_valid && done.feeds_back;
  assign prediction_slot = done.slot;
  assign prediction_last = done.ends_task;
  assign prediction_data = word;

  always_ff @(posedge clk) begin
    stored <= operation.stores;
    stored_hidden <= moves_hidden;
    stored_bank <= group.position[1:0];
    stored_last <= group.ends_frame;

    result_valid <= stored || (word_valid && done.emits);
    result_last <= stored ? stored_last : done.ends_frame;
    if (!stored) result_data <= word;
    else if (stored_hidden) result_data <= 64'(values >> {stored_bank, 6'd0});
    else result_data <= stored_cells;

    if (rst) begin
      stored <= 1'b0;
      result_valid <= 1'b0;
    end
  end

  `GG_ASSUME(one_kind_of_operation,
             2'(operation.multiplies) + 2'(operation.loads) + 2'(operation.stores) <= 2'd1)
  `GG_ASSERT(no_word_meets_a_moving_state, !(word_valid && (loads_hidden || stored)))
endmodule

`default_nettype wire
