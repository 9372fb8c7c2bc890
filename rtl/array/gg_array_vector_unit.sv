// SPDX-License-Identifier: Apache-2.0
// Runs vector instructions on COLS lanes, beside the matrix unit: one vector a cycle from the
// array's sums, or one every three cycles from two operands in the activation memory.
//
// It never stalls, so its requests win the memory's shared port. With two operands it reads in the
// first two of every three cycles, and the latencies put both the second turn through the
// requantizer and the write in the third. While `port_wanted`, sums are taken only in every other
// cycle, which leaves a transfer its full rate. An instruction is finished with its last write.

`default_nettype none

module gg_array_vector_unit
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int COLS = 16,  // columns of multipliers: the output channels of one step
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter bit MIXED = 1'b0,  // 8-bit weights also serve 16-bit activations, stored as pairs
    parameter int PIXELS = 1,  // pixels that are computed at once: 1 or 2
    localparam int SUM_W = sum_width(DATA_W, MIXED)
) (
    input wire clk,
    input wire rst,

    input  wire  [WORD_W-1:0] s_word,
    input  wire               s_last,
    input  wire               s_valid,
    output logic              s_ready,

    input  wire  progress_t progress,
    output logic            finishes,
    output logic            awaits_load,
    output logic            illegal,

    input  wire  [PIXELS*COLS*SUM_W-1:0] sums,
    input  wire                          sums_valid,
    output logic                         sums_ready,

    input  wire                    port_wanted,
    output logic                   memory_read,
    output logic                   memory_write,
    output logic [    LOCAL_W-1:0] memory_address,
    output logic [    LANES_W-1:0] memory_lanes,
    output logic [COLS*DATA_W-1:0] memory_write_data,
    input  wire  [COLS*DATA_W-1:0] memory_read_data
);
  localparam int INDEX_W = DATA_W == 8 ? 8 : 9;
  localparam int ENTRY_W = DATA_W == 8 ? 8 : 32;
  localparam int REQUANTIZER_LATENCY = 8;
  localparam int TABLE_LATENCY = DATA_W == 8 ? 2 : 5;
  localparam int TO_CLAMP = 2 + REQUANTIZER_LATENCY;  // from `produces`
  localparam int TO_TABLE = TO_CLAMP + 2;
  localparam int TO_WRITE = TO_TABLE + TABLE_LATENCY;
  localparam int TO_COMBINE = MEMORY_LATENCY + 2 + REQUANTIZER_LATENCY;  // from a read

  // An 8-bit build does not use the codes' upper halves, nor a one-pixel build the second pixel.
  // verilator lint_off UNUSEDSIGNAL
  vector_t instruction;
  logic [COLS*(SUM_W+RESCALE_W)-1:0] parameters;
  // verilator lint_on UNUSEDSIGNAL
  logic starts, ends, drained, table_write, table_filled;
  logic [INDEX_W-1:0] table_index;
  logic [ENTRY_W-1:0] table_entry;

  gg_array_vector_decoder #(
      .PARAMETERS_W(COLS * (SUM_W + RESCALE_W)),
      .INDEX_W(INDEX_W),
      .ENTRY_W(ENTRY_W)
  ) decoder (
      .clk,
      .rst,
      .s_word,
      .s_last,
      .s_valid,
      .s_ready,
      .progress,
      .drained,
      .instruction,
      .parameters,
      .starts,
      .ends,
      .awaits_load,
      .illegal,
      .table_write,
      .table_index,
      .table_entry,
      .table_filled
  );

  // Operands: `phase` is one-hot while there are more to read.
  logic [2:0] phase;
  logic [LOCAL_W-1:0] left_address, right_address, operand_address;
  logic [TO_COMBINE-1:0] left_reads, right_reads;  // bit n: the port saw the read n cycles ago
  logic last_operand, unused_last, subtracts, multiplies, combines, enters_right;
  rescale_t operand_rescale;

  assign subtracts = instruction.kind == VECTOR_KIND_SUBTRACT;
  assign multiplies = instruction.kind == VECTOR_KIND_MULTIPLY;
  assign memory_read = left_reads[0] || right_reads[0];
  assign enters_right = right_reads[MEMORY_LATENCY+1];
  assign operand_rescale = enters_right ? {instruction.right_shift, instruction.right_multiplier}
                                        : {instruction.left_shift, instruction.left_multiplier};

  gg_array_address_walker left_walker (
      .clk,
      .load(starts),
      .inner_last(instruction.inner_last),
      .outer_last(instruction.outer_last),
      .start(instruction.left_start),
      .inner_step(instruction.left_inner),
      .outer_step(instruction.left_outer),
      .advance(phase[1]),
      .address(left_address),
      .last(last_operand)
  );
  gg_array_address_walker right_walker (
      .clk,
      .load(starts),
      .inner_last(instruction.inner_last),
      .outer_last(instruction.outer_last),
      .start(instruction.right_start),
      .inner_step(instruction.right_inner),
      .outer_step(instruction.right_outer),
      .advance(phase[1]),
      .address(right_address),
      .last(unused_last)
  );

  // Results: each cycle of `produces` puts one vector on its way to a write.
  logic taking, may_take, second_pixel, takes_sum, produces, advances, last_output, enters_total;
  logic double_rounding, writes_last, busy;
  logic [LOCAL_W-1:0] output_address, write_address;
  logic [TO_WRITE:1] in_flight;
  logic signed [DATA_W-1:0] zero_point, lowest, highest;
  logic uses_table;

  assign may_take = taking && !(port_wanted && in_flight[1]);
  assign takes_sum = may_take && sums_valid;
  assign sums_ready = may_take && (PIXELS == 1 || !instruction.twin || second_pixel);
  assign produces = takes_sum || combines;
  assign advances = (sums_valid && sums_ready) || combines;
  assign ends = advances && last_output;
  assign enters_total = in_flight[1];
  assign drained = in_flight == '0;

  assign memory_write = in_flight[TO_WRITE];
  assign memory_address = memory_write ? write_address : operand_address;
  assign finishes = (memory_write && writes_last) || table_filled;

  gg_array_address_walker output_walker (
      .clk,
      .load(starts),
      .inner_last(instruction.inner_last),
      .outer_last(instruction.outer_last),
      .start(instruction.output_start),
      .inner_step(instruction.output_inner),
      .outer_step(instruction.output_outer),
      .advance(advances),
      .address(output_address),
      .last(last_output)
  );

  always_ff @(posedge clk) begin
    phase <= {phase[1] && !last_operand, phase[0], phase[2]};
    operand_address <= phase[0] ? left_address : right_address;
    left_reads <= {left_reads[TO_COMBINE-2:0], phase[0]};
    right_reads <= {right_reads[TO_COMBINE-2:0], phase[1]};
    combines <= right_reads[TO_COMBINE-1];

    in_flight <= {in_flight[TO_WRITE-1:1], produces};
    busy <= produces || !drained || left_reads != '0 || right_reads != '0;
    if (takes_sum) second_pixel <= !sums_ready;
    if (ends) taking <= 1'b0;
    if (starts && instruction.kind == VECTOR_KIND_SUMS) taking <= 1'b1;
    else if (starts) phase <= 3'b001;
    // The instruction outlives its last vector by the two cycles in which the lanes still need it.
    double_rounding <= instruction.double_rounding && !(enters_right && multiplies);
    if (rst) {phase, left_reads, right_reads, combines, in_flight, taking, second_pixel} <= '0;
  end

  gg_delay_line #(3 * DATA_W, TO_CLAMP) to_clamp (
      .clk,
      .enable(1'b1),
      .data({
        instruction.zero_point[DATA_W-1:0],
        instruction.lowest[DATA_W-1:0],
        instruction.highest[DATA_W-1:0]
      }),
      .delayed({zero_point, lowest, highest})
  );
  gg_delay_line #(1, TO_TABLE) to_table (
      .clk,
      .enable(1'b1),
      .data(produces && instruction.uses_table),
      .delayed(uses_table)
  );
  gg_delay_line #(1 + LANES_W + LOCAL_W, TO_WRITE) to_write (
      .clk,
      .enable(1'b1),
      .data({
        ends, instruction.lanes, output_address + (second_pixel ? instruction.output_twin : '0)
      }),
      .delayed({writes_last, memory_lanes, write_address})
  );

  for (genvar lane = 0; lane < COLS; lane++) begin : g_lane
    localparam int SECOND = (PIXELS - 1) * COLS + lane;

    gg_array_vector_lane #(
        .DATA_W(DATA_W),
        .MIXED (MIXED)
    ) arithmetic (
        .clk,
        .busy,
        .taking,
        .sum(second_pixel ? sums[SECOND*SUM_W+:SUM_W] : sums[lane*SUM_W+:SUM_W]),
        .combines,
        .subtracts,
        .multiplies,
        .operand(memory_read_data[lane*DATA_W+:DATA_W]),
        .operand_zero_point(
            right_reads[MEMORY_LATENCY] ? instruction.right_zero_point[DATA_W-1:0]
                                        : instruction.left_zero_point[DATA_W-1:0]),
        .enters_total,
        .bias(parameters[lane*SUM_W+:SUM_W]),
        .rescale(parameters[COLS*SUM_W+lane*RESCALE_W+:$bits(rescale_t)]),
        .enters_operand(left_reads[MEMORY_LATENCY+1] || (enters_right && !multiplies)),
        .enters_factor(enters_right && multiplies),
        .operand_rescale,
        .double_rounding,
        .zero_point,
        .lowest,
        .highest,
        .uses_table,
        .table_write,
        .table_index,
        .table_entry,
        .code(memory_write_data[lane*DATA_W+:DATA_W])
    );
  end
endmodule

`default_nettype wire
