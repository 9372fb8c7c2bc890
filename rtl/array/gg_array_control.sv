// The array's registers, and the course of a run: start, samples, interrupt, fault and soft reset.
//
// The core is held in reset except during a run. After a fault or a soft reset the DMAs are
// aborted, and busy stays high until their open bursts have ended.
module gg_array_control
  import gg_array_registers_pkg::*;
#(
    parameter int ROWS = 16,
    parameter int COLS = 16,
    parameter int DATA_W = 8,
    parameter int PIXELS = 1,
    parameter int ACTIVATION_DEPTH = 262144,
    parameter int SUM_DEPTH = 512,
    parameter int PROGRAM_DEPTH = 4096
) (
    input  logic clk,
    input  logic rst,
    output logic irq,

    input  logic        write_enable,
    input  logic [11:0] write_address,
    input  logic [31:0] write_data,
    input  logic [ 3:0] write_strobes,
    input  logic        read_enable,
    input  logic [11:0] read_address,
    output logic [31:0] read_data,

    output logic        core_rst,
    output logic        dma_abort,
    output logic [31:0] program_low,
    output logic [31:0] program_high,
    output logic [23:0] program_words,
    output logic        program_fits,
    output logic        program_resident,
    output logic [23:0] samples,
    output logic [95:0] regions,

    input logic       dma_idle,
    input logic       bus_error,
    input logic       illegal,
    input logic       moves,
    input logic       sample_done,
    input logic       mark,
    input logic [1:0] activity
);
  localparam int SETUP_WORDS = 8;
  localparam int PATIENCE_W = 16;

  typedef enum logic [1:0] {
    IDLE,
    STARTING,
    RUNNING,
    STOPPING
  } state_t;

  state_t state;
  control_t command;
  status_t status;
  logic [32*SETUP_WORDS-1:0] setup;
  logic [31:0] input_address, output_address, first_cycles;
  logic [23:0] samples_done;
  logic [47:0] cycles;
  logic [PATIENCE_W:0] still;
  logic [LAYER_VALUE_WIDTH-1:0] layer;
  logic [127:0] counters;
  logic [2:0] fault, new_fault;
  logic done, on_chip, writes_setup, last_sample, bad_setup;

  function automatic logic [31:0] setup_word(input logic [32*SETUP_WORDS-1:0] words,
                                             input int address);
    return words[8*(address-PROGRAM_ADDRESS_ADDRESS)+:32];
  endfunction

  assign command = write_enable && write_strobes[0] && write_address == 12'(CONTROL_ADDRESS) ?
      write_data[$bits(control_t)-1:0] : '0;
  assign writes_setup = write_enable && state == IDLE
      && write_address[11:5] == 7'(PROGRAM_ADDRESS_ADDRESS >> 5);
  assign status = {fault, done, state != IDLE};
  assign program_low = setup_word(setup, PROGRAM_ADDRESS_ADDRESS);
  assign program_words = 24'(setup_word(setup, PROGRAM_WORDS_ADDRESS));
  assign samples = 24'(setup_word(setup, SAMPLES_ADDRESS));
  assign regions = {output_address, input_address, setup_word(setup, WORK_ADDRESS_ADDRESS)};
  assign new_fault = bus_error ? FAULT_BUS : illegal ? FAULT_INSTRUCTION
      : still[PATIENCE_W] ? FAULT_STALLED : FAULT_NONE;

  always_ff @(posedge clk) begin
    if (writes_setup) begin
      for (int index = 0; index < 4 * SETUP_WORDS; index++) begin
        if (write_address[4:2] == 3'(index / 4) && write_strobes[index%4]) begin
          setup[8*index+:8] <= write_data[8*(index%4)+:8];
        end
      end
    end
    if (write_enable && write_address == 12'(LAYER_ADDRESS)) begin
      layer <= LAYER_VALUE_WIDTH'(write_data);
    end
    program_high <= program_low + {4'b0000, program_words, 4'b0000};
    program_fits <= program_words <= 24'(PROGRAM_DEPTH);
    last_sample <= samples_done + 1'b1 == samples;
    bad_setup <= program_words == '0 || samples == '0
        || setup_word(setup, PROGRAM_WORDS_ADDRESS) >> 24 != 0
        || setup_word(setup, SAMPLES_ADDRESS) >> 24 != 0;
    if (rst) {setup, layer} <= '0;
  end

  always_ff @(posedge clk) begin
    if (command.acknowledge) {irq, done, fault} <= {2'b00, FAULT_NONE};
    case (state)
      IDLE:
      if (command.start) begin
        state <= STARTING;
        {irq, done, fault} <= {2'b00, FAULT_NONE};
        {program_resident, on_chip} <= {on_chip && command.same_program, 1'b0};
        input_address <= setup_word(setup, INPUT_ADDRESS_ADDRESS);
        output_address <= setup_word(setup, OUTPUT_ADDRESS_ADDRESS);
        {cycles, first_cycles, samples_done, still} <= '0;
      end
      STARTING: begin
        {cycles, first_cycles} <= {48'd1, 32'd1};
        if (bad_setup) begin
          state <= IDLE;
          {irq, fault} <= {1'b1, FAULT_SETUP};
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
          input_address <= input_address + setup_word(setup, INPUT_STRIDE_ADDRESS);
          output_address <= output_address + setup_word(setup, OUTPUT_STRIDE_ADDRESS);
        end
        if (new_fault != FAULT_NONE) begin
          state <= STOPPING;
          {irq, fault, core_rst, dma_abort} <= {1'b1, new_fault, 2'b11};
        end else if (sample_done && last_sample) begin
          state <= IDLE;
          {irq, done, core_rst, on_chip} <= '1;
        end
      end
      default: if (dma_idle) state <= IDLE;
    endcase
    if (command.soft_reset) begin
      state <= STOPPING;
      {irq, done, fault, on_chip, core_rst, dma_abort} <= {2'b00, FAULT_NONE, 3'b011};
    end
    if (rst) begin
      state <= IDLE;
      {irq, done, fault, on_chip, core_rst, dma_abort} <= {2'b00, FAULT_NONE, 3'b011};
      {cycles, first_cycles, samples_done} <= '0;
    end
  end

  gg_array_profiler #(
      .LAYERS(2 ** LAYER_VALUE_WIDTH)
  ) profiler (
      .rst(rst || (state == IDLE && command.start)),
      .mark(mark && state == RUNNING),
      .sample_done(sample_done && state == RUNNING),
      .*
  );

  always_ff @(posedge clk) begin
    if (read_enable) begin
      case (int'(read_address))
        IDENTITY_ADDRESS: read_data <= IDENTITY_RESET;
        GEOMETRY_ADDRESS: read_data <= {8'(PIXELS), 8'(DATA_W), 8'(COLS), 8'(ROWS)};
        DEPTHS_ADDRESS:
        read_data <= {
          8'd0, 8'($clog2(PROGRAM_DEPTH)), 8'($clog2(SUM_DEPTH)), 8'($clog2(ACTIVATION_DEPTH))
        };
        STATUS_ADDRESS: read_data <= 32'(status);
        CYCLES_LOW_ADDRESS: read_data <= cycles[31:0];
        CYCLES_HIGH_ADDRESS: read_data <= 32'(cycles[47:32]);
        FIRST_CYCLES_ADDRESS: read_data <= first_cycles;
        SAMPLES_DONE_ADDRESS: read_data <= 32'(samples_done);
        LAYER_ADDRESS: read_data <= 32'(layer);
        LAYER_COMPUTE_ADDRESS: read_data <= counters[31:0];
        LAYER_WEIGHTS_ADDRESS: read_data <= counters[63:32];
        LAYER_ACTIVATIONS_ADDRESS: read_data <= counters[95:64];
        LAYER_DRAIN_ADDRESS: read_data <= counters[127:96];
        default:
        read_data <= read_address[11:5] == 7'(PROGRAM_ADDRESS_ADDRESS >> 5) ?
            setup[32*read_address[4:2]+:32] : '0;
      endcase
    end
  end
endmodule
