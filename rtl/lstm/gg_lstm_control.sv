// SPDX-License-Identifier: Apache-2.0
// The LSTM engine's registers (lstm_registers.rdl) and counters. It starts and ends each command.
//
// A command ends, with the interrupt, once `idle` is high. After an error or a cancellation,
// `stopping` is high until the movers of data are idle, and the command then ends in the same way.

`default_nettype none

`include "gg_assert.svh"
`include "gg_register_port.svh"

module gg_lstm_control #(
    parameter int BANKS = 3,  // words of four values that are multiplied in each cycle
    parameter int WEIGHT_DEPTH = 1536  // lines in the weight memory
) (
    input wire clk,
    input wire rst,

    `GG_REGISTER_SLAVE(8),
    output logic irq,

    output logic                  load,
    output logic                  run,
    output logic                  stopping,
    output logic [7:0]            groups,
    output gg_lstm_pkg::command_t command,
    output gg_lstm_pkg::places_t  places,

    input  wire  [2:0]                            stage,
    output gg_lstm_registers_pkg::stage_window_t  window,
    output gg_lstm_registers_pkg::stage_storage_t storage,

    input wire idle,
    input wire in_stage,
    input wire set_finished,
    input wire bus_error,
    input wire framing_error,
    input wire command_error
);
  import gg_lstm_pkg::*;
  import gg_lstm_registers_pkg::*;

  localparam int STAGES = STAGE_WINDOW_COUNT;
  localparam int LAST_SETTING = STAGE_STORAGE_ADDRESS + (STAGES - 1) * STAGE_STORAGE_STRIDE;

  status_t status;
  control_t written;
  model_t model;
  job_t mode;
  sizes_t sizes;

  logic [8*LAST_SETTING+31:8*MODEL_ADDRESS] settings;
  logic [8*2**LSTM_REGISTERS_ADDRESS_W-1:0] others;

  assign model = settings[8*MODEL_ADDRESS+:$bits(model)];
  assign mode = settings[8*JOB_ADDRESS+:$bits(mode)];
  assign sizes = settings[8*SIZES_ADDRESS+:$bits(sizes)];
  assign groups = model.groups;
  assign command.mode = mode;
  assign command.sizes = sizes;
  assign command.sequences = settings[8*SEQUENCES_ADDRESS+:SEQUENCES_VALUE_WIDTH];
  assign command.steps = settings[8*STEPS_ADDRESS+:STEPS_VALUE_WIDTH];
  assign command.horizon = settings[8*HORIZON_ADDRESS+:HORIZON_VALUE_WIDTH];
  assign places.model_bytes = model.bytes;
  assign places.model_address = settings[8*MODEL_ADDRESS_ADDRESS+:32];
  assign places.samples.address = settings[8*SAMPLES_ADDRESS_ADDRESS+:32];
  assign places.samples.step_stride = settings[8*SAMPLES_STEP_STRIDE_ADDRESS+:32];
  assign places.samples.sequence_stride = settings[8*SAMPLES_SEQUENCE_STRIDE_ADDRESS+:32];
  assign places.results.address = settings[8*RESULTS_ADDRESS_ADDRESS+:32];
  assign places.results.step_stride = settings[8*RESULTS_STEP_STRIDE_ADDRESS+:32];
  assign places.results.sequence_stride = settings[8*RESULTS_SEQUENCE_STRIDE_ADDRESS+:32];
  assign places.initial_address = settings[8*INITIAL_ADDRESS_ADDRESS+:32];
  assign places.initial_stride = settings[8*INITIAL_STRIDE_ADDRESS+:32];
  assign places.final_address = settings[8*FINAL_ADDRESS_ADDRESS+:32];

  logic [64*STAGES-1:0] stages;
  logic [63:0] this_stage;
  logic unused_bits;

  assign stages = settings[8*STAGE_WINDOW_ADDRESS+:64*STAGES];
  assign this_stage = stages[{stage, 6'd0}+:64];
  assign window = this_stage[0+:$bits(window)];
  assign storage = this_stage[32+:$bits(storage)];
  assign unused_bits = ^{this_stage, settings};

  // Commands that could never end. AXI-Lite leaves time to register these before the command comes.
  logic model_is_legal, job_is_legal, moves_state, begins, refuses, fails;

  assign moves_state = mode.store_state || mode.initial_state == INITIAL_STATE_LOADED;

  always_ff @(posedge clk) begin
    model_is_legal <= model.bytes != '0 && model.groups != '0 && model.groups <= 8'(GROUPS);
    job_is_legal <= command.sequences != '0 && command.steps != '0 && command.horizon != '0 &&
        sizes.inputs != '0 && sizes.outputs != '0 && !(moves_state && sizes.state_bytes == '0) &&
        mode.first_stage <= mode.last_lstm_stage && mode.last_lstm_stage <= mode.last_stage &&
        mode.slots_log2 != 2'd3 && mode.initial_state != 2'd3 && mode.feedback != 2'd3 &&
        (command.horizon == 16'd1 ||
         (!mode.all_steps && sizes.inputs == sizes.outputs && sizes.inputs <= 10'd64));
  end

  assign written = write_enable && write_strobes[0] && write_address == 8'(CONTROL_ADDRESS) ?
      write_data[$bits(written)-1:0] : '0;
  assign begins = !status.busy && (written.load || written.run);
  assign refuses = written.load ? written.run || !model_is_legal : !job_is_legal;
  assign fails = status.busy && !stopping && (bus_error || framing_error || command_error);
  assign irq = status.done;

  logic [31:0] cycles, first_cycles;
  logic [32*STAGES-1:0] stage_cycles;
  logic in_first_set;

  for (genvar index = 0; index < STAGES; index++) begin : g_stage
    logic [31:0] count;

    always_ff @(posedge clk) begin
      if (in_stage && stage == 3'(index)) count <= count + 1'b1;
      if (rst || run) count <= '0;
    end
    assign stage_cycles[32*index+:32] = count;
  end

  always_ff @(posedge clk) begin
    load <= begins && !refuses && written.load;
    run  <= begins && !refuses && written.run;
    if (write_enable && write_strobes[0] && write_address == 8'(STATUS_ADDRESS) &&
        write_data[STATUS_DONE_LSB]) begin
      status.done <= 1'b0;
    end

    if (status.busy) begin
      cycles <= cycles + 1'b1;
      if (in_first_set) first_cycles <= first_cycles + 1'b1;
      if (set_finished) in_first_set <= 1'b0;
      if (fails || (written.cancel && !stopping)) begin
        stopping <= 1'b1;
        status.bus_error <= bus_error;
        status.framing_error <= framing_error;
        status.order_error <= command_error;
      end else if (idle && !load && !run) begin
        stopping <= 1'b0;
        status.busy <= 1'b0;
        status.done <= 1'b1;
      end
    end

    if (rst || begins) begin
      status <= '0;
      cycles <= '0;
      first_cycles <= '0;
      in_first_set <= 1'b1;
    end
    if (begins) begin
      status.busy <= 1'b1;
      status.order_error <= refuses;
    end
    if (rst) begin
      status <= '0;
      stopping <= 1'b0;
      load <= 1'b0;
      run <= 1'b0;
    end
  end

  always_comb begin
    others = '0;
    others[8*IDENTITY_ADDRESS+:32] = IDENTITY_RESET;
    others[8*GEOMETRY_ADDRESS+:32] =
        BANKS << GEOMETRY_BANKS_LSB | WEIGHT_DEPTH << GEOMETRY_WEIGHT_DEPTH_LSB;
    others[8*STATUS_ADDRESS+:32] = 32'(status);
    others[8*CYCLES_ADDRESS+:32] = cycles;
    others[8*FIRST_CYCLES_ADDRESS+:32] = first_cycles;
    others[8*STAGE_CYCLES_ADDRESS+:32*STAGES] = stage_cycles;
  end

  gg_register_bank #(
      .ADDRESS_W(LSTM_REGISTERS_ADDRESS_W),
      .FIRST_SETTING(MODEL_ADDRESS),
      .LAST_SETTING(LAST_SETTING)
  ) bank (
      .clk,
      .rst,
      `GG_REGISTER_CONNECT,
      .locked(status.busy),
      .settings,
      .others
  );

  `GG_ASSERT(works_only_while_busy, status.busy || !(load || run || stopping))
endmodule

`default_nettype wire
