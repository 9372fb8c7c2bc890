// SPDX-License-Identifier: Apache-2.0
// The array's registers, and the course of a run: start, samples, interrupt, fault and soft reset.
//
// The core is held in reset except during a run. After a fault or a soft reset the DMAs are
// aborted, and busy stays high until their open bursts have ended.

`default_nettype none

`include "gg_register_port.svh"

module gg_array_control
  import gg_array_registers_pkg::*;
#(
    parameter int ROWS = 16,  // rows of multipliers: the inputs of one step
    parameter int COLS = 16,  // columns of multipliers: the output channels of one step
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter bit MIXED = 1'b0,  // 8-bit weights also serve 16-bit activations, stored as pairs
    parameter bit MATMUL = 1'b0,  // a computed tensor may be the weights of a product
    parameter bit RESIDENT = 1'b0,  // weights may stay in the activation memory
    parameter bit QUADS = 1'b0,  // a step can read 2 x 2 pixels
    parameter int PIXELS = 1,  // pixels that are computed at once: 1 or 2
    parameter int ACTIVATION_DEPTH = 262144,  // elements in the activation memory
    parameter int SUM_DEPTH = 512,  // pixels in one pass at most
    parameter bit PIPELINED = 1'b0,  // more pipeline stages, for a slower FPGA
    parameter int PROGRAM_DEPTH = 4096,  // 256-bit words in the program memory
    parameter int RING = PROGRAM_DEPTH / 2  // those through which the rest of a long program passes
) (
    input  wire  clk,
    input  wire  rst,
    output logic irq,

    `GG_REGISTER_SLAVE(12),

    output logic        core_rst,
    output logic        dma_abort,
    output logic [31:0] program_low,
    output logic [31:0] program_high,
    output logic [23:0] program_words,
    output logic        program_fits,
    output logic        program_resident,
    output logic        warm,  // an earlier sample of this program has run to its end
    output logic [23:0] samples,
    output logic [95:0] regions,

    input wire       dma_idle,
    input wire       bus_error,
    input wire       illegal,
    input wire       moves,
    input wire       sample_done,
    input wire       mark,
    input wire [1:0] activity
);
  localparam int WATCHDOG_W = $clog2(WATCHDOG_CYCLES);

  typedef enum logic [1:0] {
    IDLE,
    STARTING,
    RUNNING,
    STOPPING
  } state_t;

  state_t state;
  control_t command;
  status_t status;
  logic [8*OUTPUT_STRIDE_ADDRESS+31:8*PROGRAM_ADDRESS_ADDRESS] settings;
  logic [8*2**ARRAY_REGISTERS_ADDRESS_W-1:0] others;
  logic [31:0] input_address, output_address, first_cycles;
  logic [23:0] samples_done;
  logic [47:0] cycles;
  logic [WATCHDOG_W:0] still;
  logic [LAYER_VALUE_WIDTH-1:0] layer;
  logic [127:0] counters;
  logic [2:0] fault, new_fault;
  logic done, on_chip, last_sample, bad_setup;

  // A cycle late, a command still takes effect before any read that waited for its response.
  gg_delay_line #($bits(control_t), int'(PIPELINED)) to_command (
      .clk,
      .enable(1'b1),
      .data(write_enable && write_strobes[0] && write_address == 12'(CONTROL_ADDRESS) && !rst ?
                write_data[$bits(control_t)-1:0] : '0),
      .delayed(command)
  );

  assign status = {fault, done, state != IDLE};
  assign program_low = settings[8*PROGRAM_ADDRESS_ADDRESS+:32];
  assign program_words = settings[8*PROGRAM_WORDS_ADDRESS+:24];
  assign samples = settings[8*SAMPLES_ADDRESS+:24];
  assign regions = {output_address, input_address, settings[8*WORK_ADDRESS_ADDRESS+:32]};
  assign new_fault = bus_error ? FAULT_BUS : illegal ? FAULT_INSTRUCTION
      : still[WATCHDOG_W] ? FAULT_STALLED : FAULT_NONE;

  always_ff @(posedge clk) begin
    if (write_enable && write_address == 12'(LAYER_ADDRESS)) begin
      if (write_strobes[0]) layer[7:0] <= write_data[7:0];
      if (write_strobes[1]) layer[LAYER_VALUE_WIDTH-1:8] <= write_data[LAYER_VALUE_WIDTH-1:8];
    end
    program_high <= program_low + {4'b0000, program_words, 4'b0000};
    program_fits <= program_words <= 24'(PROGRAM_DEPTH);
    warm <= program_resident || samples_done != '0;
    last_sample <= samples_done + 1'b1 == samples;
    bad_setup <= program_words == '0 || samples == '0
        || settings[8*PROGRAM_WORDS_ADDRESS+:32] >> 24 != 0
        || settings[8*SAMPLES_ADDRESS+:32] >> 24 != 0;
    if (rst) layer <= '0;
  end

  always_ff @(posedge clk) begin
    if (command.acknowledge) begin
      irq <= 1'b0;
      done <= 1'b0;
      fault <= FAULT_NONE;
    end
    case (state)
      IDLE:
      if (command.start) begin
        state <= STARTING;
        irq <= 1'b0;
        done <= 1'b0;
        fault <= FAULT_NONE;
        program_resident <= on_chip && command.same_program;
        on_chip <= 1'b0;
        input_address <= settings[8*INPUT_ADDRESS_ADDRESS+:32];
        output_address <= settings[8*OUTPUT_ADDRESS_ADDRESS+:32];
        {cycles, first_cycles, samples_done, still} <= '0;
      end
      STARTING: begin
        cycles <= 48'd1;
        first_cycles <= 32'd1;
        if (bad_setup) begin
          state <= IDLE;
          irq <= 1'b1;
          fault <= FAULT_SETUP;
        end else begin
          state <= RUNNING;
          {core_rst, dma_abort} <= '0;
        end
      end
      RUNNING: begin
        cycles <= cycles + 1'b1;
        if (samples_done == '0) first_cycles <= first_cycles + 1'b1;
        still <= moves ? '0 : still + 1'b1;
        if (sample_done) begin
          samples_done <= samples_done + 1'b1;
          input_address <= input_address + settings[8*INPUT_STRIDE_ADDRESS+:32];
          output_address <= output_address + settings[8*OUTPUT_STRIDE_ADDRESS+:32];
        end
        if (new_fault != FAULT_NONE) begin
          state <= STOPPING;
          irq <= 1'b1;
          fault <= new_fault;
          core_rst <= 1'b1;
          dma_abort <= 1'b1;
        end else if (sample_done && last_sample) begin
          state <= IDLE;
          {irq, done, core_rst, on_chip} <= '1;
        end
      end
      default: if (dma_idle) state <= IDLE;
    endcase
    if (command.soft_reset) begin
      state <= STOPPING;
      irq <= 1'b0;
      done <= 1'b0;
      fault <= FAULT_NONE;
      on_chip <= 1'b0;
      core_rst <= 1'b1;
      dma_abort <= 1'b1;
    end
    if (rst) begin
      state <= IDLE;
      irq <= 1'b0;
      done <= 1'b0;
      fault <= FAULT_NONE;
      on_chip <= 1'b0;
      core_rst <= 1'b1;
      dma_abort <= 1'b1;
      {cycles, first_cycles, samples_done} <= '0;
    end
  end

  gg_array_profiler #(
      .LAYERS(2 ** LAYER_VALUE_WIDTH)
  ) profiler (
      .clk,
      .rst(rst || (state == IDLE && command.start)),
      .activity,
      .mark(mark && state == RUNNING),
      .sample_done(sample_done && state == RUNNING),
      .layer,
      .counters
  );

  always_comb begin
    others = '0;
    others[8*IDENTITY_ADDRESS+:32] = IDENTITY_RESET;
    others[8*GEOMETRY_ADDRESS+:32] = {
      PIPELINED, RESIDENT, MATMUL, MIXED, 4'(PIXELS), 8'(DATA_W), 8'(COLS), 8'(ROWS)
    };
    others[8*DEPTHS_ADDRESS+:32] = {
      8'($clog2(PROGRAM_DEPTH / 2 / RING)),
      8'($clog2(PROGRAM_DEPTH)),
      8'($clog2(SUM_DEPTH)),
      8'($clog2(ACTIVATION_DEPTH))
    };
    others[8*FEATURES_ADDRESS+:32] = 32'(QUADS);
    others[8*STATUS_ADDRESS+:32] = 32'(status);
    others[8*CYCLES_LOW_ADDRESS+:32] = cycles[31:0];
    others[8*CYCLES_HIGH_ADDRESS+:32] = 32'(cycles[47:32]);
    others[8*FIRST_CYCLES_ADDRESS+:32] = first_cycles;
    others[8*SAMPLES_DONE_ADDRESS+:32] = 32'(samples_done);
    others[8*LAYER_ADDRESS+:32] = 32'(layer);
    others[8*LAYER_COMPUTE_ADDRESS+:32] = counters[31:0];
    others[8*LAYER_WEIGHTS_ADDRESS+:32] = counters[63:32];
    others[8*LAYER_ACTIVATIONS_ADDRESS+:32] = counters[95:64];
    others[8*LAYER_DRAIN_ADDRESS+:32] = counters[127:96];
  end

  gg_register_bank #(
      .ADDRESS_W(12),
      .MAP_W(ARRAY_REGISTERS_ADDRESS_W),
      .FIRST_SETTING(PROGRAM_ADDRESS_ADDRESS),
      .LAST_SETTING(OUTPUT_STRIDE_ADDRESS)
  ) bank (
      .clk,
      .rst,
      `GG_REGISTER_CONNECT,
      .locked(state != IDLE),
      .settings,
      .others
  );
endmodule

`default_nettype wire
