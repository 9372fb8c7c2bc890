// The LSTM engine's registers (lstm_registers.rdl), its counters, and the life of an order.
//
// An order ends, with the interrupt, once `idle` is high. After an error or a cancellation,
// `stopping` is high until the movers of data are idle, and the order then ends in the same way.
module gg_lstm_control #(
    parameter int BANKS = 3,
    parameter int WEIGHT_DEPTH = 1536
) (
    input logic clk,
    input logic rst,

    input  logic        write_enable,
    input  logic [ 7:0] write_address,
    input  logic [31:0] write_data,
    input  logic [ 3:0] write_strobes,
    input  logic        read_enable,
    input  logic [ 7:0] read_address,
    output logic [31:0] read_data,
    output logic        irq,

    output logic                    load,
    output logic                    run,
    output logic                    stopping,
    output logic              [7:0] groups,
    output gg_lstm_pkg::order_t        order,
    output gg_lstm_pkg::places_t       places,

    input  logic                               [2:0] stage,
    output gg_lstm_registers_pkg::stage_window_t        window,
    output gg_lstm_registers_pkg::stage_storage_t       storage,

    input logic idle,
    input logic in_stage,
    input logic set_finished,
    input logic bus_error,
    input logic framing_error,
    input logic order_error
);
  import gg_lstm_pkg::*;
  import gg_lstm_registers_pkg::*;

  localparam int STAGES = STAGE_WINDOW_COUNT;
  localparam int END_ADDRESS = STAGE_WINDOW_ADDRESS + STAGES * STAGE_WINDOW_STRIDE;

  status_t status;
  control_t command;
  model_t model;
  job_t mode;
  sizes_t sizes;

  // Every writable register, with bit 0 of address `a` at 8 * a.
  logic [8*END_ADDRESS-1:8*MODEL_ADDRESS] settings;

  for (genvar address = MODEL_ADDRESS; address < END_ADDRESS; address += 4) begin : g_setting
    logic [31:0] value;

    always_ff @(posedge clk) begin
      if (write_enable && write_address == 8'(address) && !status.busy) begin
        for (int lane = 0; lane < 4; lane++) begin
          if (write_strobes[lane]) value[8*lane+:8] <= write_data[8*lane+:8];
        end
      end
      if (rst) value <= '0;
    end
    assign settings[8*address+:32] = value;
  end

  assign model = settings[8*MODEL_ADDRESS+:$bits(model)];
  assign mode = settings[8*JOB_ADDRESS+:$bits(mode)];
  assign sizes = settings[8*SIZES_ADDRESS+:$bits(sizes)];
  assign groups = model.groups;
  assign order = {
    mode,
    sizes,
    settings[8*SEQUENCES_ADDRESS+:SEQUENCES_VALUE_WIDTH],
    settings[8*STEPS_ADDRESS+:STEPS_VALUE_WIDTH],
    settings[8*HORIZON_ADDRESS+:HORIZON_VALUE_WIDTH]
  };
  assign places = {
    settings[8*SAMPLES_ADDRESS_ADDRESS+:32],
    settings[8*SAMPLES_STEP_STRIDE_ADDRESS+:32],
    settings[8*SAMPLES_SEQUENCE_STRIDE_ADDRESS+:32],
    settings[8*RESULTS_ADDRESS_ADDRESS+:32],
    settings[8*RESULTS_STEP_STRIDE_ADDRESS+:32],
    settings[8*RESULTS_SEQUENCE_STRIDE_ADDRESS+:32],
    settings[8*MODEL_ADDRESS_ADDRESS+:32],
    model.bytes,
    settings[8*INITIAL_ADDRESS_ADDRESS+:32],
    settings[8*INITIAL_STRIDE_ADDRESS+:32],
    settings[8*FINAL_ADDRESS_ADDRESS+:32]
  };

  logic [64*STAGES-1:0] stages;
  logic [63:0] this_stage;
  logic unused_bits;

  assign stages = settings[8*STAGE_WINDOW_ADDRESS+:64*STAGES];
  assign this_stage = stages[{stage, 6'd0}+:64];
  assign window = this_stage[0+:$bits(window)];
  assign storage = this_stage[32+:$bits(storage)];
  assign unused_bits = ^this_stage;

  // Orders that could never end. AXI-Lite leaves time to register these before the order comes.
  logic model_is_legal, job_is_legal, moves_state, begins, refuses, fails;

  assign moves_state = mode.store_state || mode.initial_state == INITIAL_STATE_LOADED;

  always_ff @(posedge clk) begin
    model_is_legal <= model.bytes != '0 && model.groups != '0 && model.groups <= 8'(GROUPS);
    job_is_legal <= order.sequences != '0 && order.steps != '0 && order.horizon != '0 &&
        sizes.inputs != '0 && sizes.outputs != '0 && !(moves_state && sizes.state_bytes == '0) &&
        mode.first_stage <= mode.last_lstm_stage && mode.last_lstm_stage <= mode.last_stage &&
        mode.slots_log2 != 2'd3 && mode.initial_state != 2'd3 && mode.feedback != 2'd3 &&
        (order.horizon == 16'd1 ||
         (!mode.all_steps && sizes.inputs == sizes.outputs && sizes.inputs <= 10'd64));
  end

  assign command = write_enable && write_strobes[0] && write_address == 8'(CONTROL_ADDRESS) ?
      write_data[$bits(command)-1:0] : '0;
  assign begins = !status.busy && (command.load || command.run);
  assign refuses = command.load ? command.run || !model_is_legal : !job_is_legal;
  assign fails = status.busy && !stopping && (bus_error || framing_error || order_error);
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
    load <= begins && !refuses && command.load;
    run  <= begins && !refuses && command.run;
    if (write_enable && write_strobes[0] && write_address == 8'(STATUS_ADDRESS) &&
        write_data[STATUS_DONE_LSB]) begin
      status.done <= 1'b0;
    end

    if (status.busy) begin
      cycles <= cycles + 1'b1;
      if (in_first_set) first_cycles <= first_cycles + 1'b1;
      if (set_finished) in_first_set <= 1'b0;
      if (fails || (command.cancel && !stopping)) begin
        stopping <= 1'b1;
        status.bus_error <= bus_error;
        status.framing_error <= framing_error;
        status.order_error <= order_error;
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

  always_ff @(posedge clk) begin
    if (read_enable) begin
      case (read_address)
        8'(IDENTITY_ADDRESS): read_data <= IDENTITY_RESET;
        8'(GEOMETRY_ADDRESS):
        read_data <= BANKS << GEOMETRY_BANKS_LSB | WEIGHT_DEPTH << GEOMETRY_WEIGHT_DEPTH_LSB;
        8'(STATUS_ADDRESS): read_data <= 32'(status);
        8'(CYCLES_ADDRESS): read_data <= cycles;
        8'(FIRST_CYCLES_ADDRESS): read_data <= first_cycles;
        default: read_data <= '0;
      endcase
      if (read_address[7:5] == 3'(STAGE_CYCLES_ADDRESS >> 5)) begin
        read_data <= stage_cycles[{read_address[4:2], 5'd0}+:32];
      end
      if (read_address >= 8'(MODEL_ADDRESS) && read_address < 8'(END_ADDRESS)) begin
        read_data <= settings[{read_address[7:2], 5'd0}+:32];
      end
    end
  end
endmodule
