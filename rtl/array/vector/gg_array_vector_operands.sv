// SPDX-License-Identifier: Apache-2.0
// Reads a vector instruction's operands from the activation memory, and gives each lane its code.
//
// Two operands take the first two of every three cycles, one operand the first of every two, and a
// reduction every cycle. DELAY more cycles on the way to the lanes put the instruction's writes
// in the cycles that the reads leave free.

`default_nettype none

module gg_array_vector_operands
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
  import gg_array_vector_pkg::*;
#(
    parameter int COLS = 16,  // lanes
    parameter int DATA_W = 8,  // bits in an element of the activation memory
    parameter int CODE_W = 8,  // bits in the widest activation: 8 or 16
    parameter int MEMORY_LATENCY = 4,  // from a read of the activation memory to its data
    parameter int DELAY = 0,  // cycles from the memory's data to `takes_left` or `takes_right`
    parameter int LANE_DELAY = 0  // and from those to `operands`
) (
    input wire clk,
    input wire rst,

    input wire starts,
    // The lanes take the other fields.
    // verilator lint_off UNUSEDSIGNAL
    input wire vector_t instruction,
    input wire behaviour_t does,
    // verilator lint_on UNUSEDSIGNAL

    output logic                   memory_read,
    output logic [    LOCAL_W-1:0] memory_address,
    input  wire  [COLS*CODE_W-1:0] memory_read_data,

    output logic                   reading,
    output logic                   takes_left,
    output logic                   takes_right,
    output logic                   takes_either,
    output logic                   ends_row,       // with `takes_left`
    output logic [COLS*CODE_W-1:0] operands,
    output logic [      ROW_W-1:0] coming_row,     // of the next cycle's operand
    input  wire  [           31:0] row_offset,     // of that row, at once
    output logic [           31:0] offset          // a cycle after the operand
);
  localparam int TO_LANES = MEMORY_LATENCY + DELAY;

  logic [2:0] phase;  // one-hot while there is more to read
  logic [LOCAL_W-1:0] left_address, right_address;
  logic [TO_LANES:0] left_reads, right_reads, row_ends;  // bit n: read n cycles ago
  logic advances, goes_on, last, last_inner, unused_last, unused_last_inner;

  assign advances = does.reduces ? phase[0] : phase[1];
  assign goes_on = advances && !last;
  assign reading = left_reads != '0 || right_reads != '0;
  assign takes_left = left_reads[TO_LANES];
  assign takes_right = right_reads[TO_LANES];
  assign ends_row = row_ends[TO_LANES];

  gg_array_address_walker left_walker (
      .clk,
      .load(starts),
      .inner_last(instruction.inner_last),
      .outer_last(instruction.outer_last),
      .start(instruction.left_start),
      .inner_step(instruction.left_inner),
      .outer_step(instruction.left_outer),
      .advance(advances),
      .address(left_address),
      .last_inner,
      .last
  );
  gg_array_address_walker right_walker (
      .clk,
      .load(starts),
      .inner_last(instruction.inner_last),
      .outer_last(instruction.outer_last),
      .start(instruction.right_start),
      .inner_step(instruction.right_inner),
      .outer_step(instruction.right_outer),
      .advance(advances),
      .address(right_address),
      .last_inner(unused_last_inner),
      .last(unused_last)
  );

  always_ff @(posedge clk) begin
    phase[0] <= starts || phase[2] || (goes_on && !does.two_operands);
    phase[1] <= phase[0] && !does.reduces;
    phase[2] <= goes_on && does.two_operands;
    memory_read <= phase[0] || (phase[1] && does.two_operands);
    memory_address <= phase[0] ? left_address : right_address;
    left_reads <= {left_reads[TO_LANES-1:0], phase[0]};
    right_reads <= {right_reads[TO_LANES-1:0], phase[1] && does.two_operands};
    row_ends <= {row_ends[TO_LANES-1:0], phase[0] && last_inner};
    takes_either <= left_reads[TO_LANES-1] || right_reads[TO_LANES-1];
    if (starts) coming_row <= '0;
    else if (row_ends[TO_LANES-1]) coming_row <= coming_row + 1'b1;
    if (rst) {phase, memory_read, left_reads, right_reads, takes_either, row_ends} <= '0;
  end

  // What an operand's turn adds: its row's offset, less its zero point.
  logic [31:0] zero_point_term, row_term;

  always_ff @(posedge clk) begin
    if (right_reads[TO_LANES-1]) begin
      zero_point_term <= 32'(with_headroom(
          instruction.right_zero_point, does.multiplies ? HEADROOM_NONE : instruction.headroom
      ));
    end else begin
      zero_point_term <= 32'(with_headroom(instruction.left_zero_point, instruction.headroom));
    end
    row_term <= does.has_rows && instruction.row_offsets ? row_offset : '0;
    offset   <= row_term - zero_point_term;
  end

  logic is_right, is_pair, repeats;
  logic [COLS*CODE_W-1:0] codes;

  assign is_right = right_reads[MEMORY_LATENCY];
  assign is_pair  = is_right ? instruction.wide_right : instruction.wide_left;
  assign repeats  = is_right ? instruction.repeats_right : instruction.repeats_left;

  for (genvar lane = 0; lane < COLS; lane++) begin : g_lane
    logic [CODE_W-1:0] own;

    assign own = is_pair ? memory_read_data[lane*CODE_W+:CODE_W]
                         : CODE_W'(signed'(memory_read_data[lane*DATA_W+:DATA_W]));
    assign codes[lane*CODE_W+:CODE_W] = repeats ? g_lane[0].own : own;
  end

  gg_delay_line #(COLS * CODE_W, DELAY + LANE_DELAY) to_lanes (
      .clk,
      .enable(LANE_DELAY > 0 || reading),
      .data(codes),
      .delayed(operands)
  );
endmodule

`default_nettype wire
