// SPDX-License-Identifier: Apache-2.0
// Runs vector instructions on COLS lanes, beside the matrix unit. A vector takes one cycle from the
// array's sums or into a row's total, two from one operand in the activation memory, and three
// from two operands.
//
// It never stalls, so its requests win the memory's shared port. The latencies put a vector's last
// turn through the lanes, and its write, in cycles that the operands leave free. While
// `port_wanted`, sums are taken only in every other cycle, which leaves a transfer its full rate.
// An instruction is finished with its last write.
//
// With PIPELINED the lanes, and the `sums`, are `lane_delay` cycles behind everything else here.

`default_nettype none

`include "gg_assert.svh"

module gg_array_vector_unit
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
  import gg_array_vector_pkg::*;
#(
    parameter int COLS = 16,  // columns of multipliers: the output channels of one step
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter bit MIXED = 1'b0,  // 8-bit weights also serve 16-bit activations, stored as pairs
    parameter bit QUADS = 1'b0,  // odd turns can be written apart, as quads are stored
    parameter bit PIPELINED = 1'b0,  // more pipeline stages, for a slower FPGA
    parameter int PIXELS = 1,  // pixels that are computed at once: 1 or 2
    localparam int SUM_W = sum_width(DATA_W, MIXED),
    localparam int CODE_W = MIXED ? 16 : DATA_W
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
    output logic [COLS*CODE_W-1:0] memory_write_data,
    input  wire  [COLS*CODE_W-1:0] memory_read_data
);
  localparam bit WIDE = CODE_W == 16;
  localparam int CLAMP_W = WIDE ? POSITION_W : 8;
  localparam int INDEX_W = WIDE ? 9 : 8;
  localparam int ENTRY_W = WIDE ? 32 : 8;
  localparam int MEMORY_LATENCY = memory_latency(PIPELINED);
  localparam int LANE_DELAY = lane_delay(PIPELINED);
  localparam int TO_CODE = to_code(CODE_W);
  localparam int TO_WRITE = TO_CODE + LANE_DELAY;
  // A read and the write of a turn that starts with its data must be a multiple of 2 and of 3
  // cycles apart, less one. The last turn starts 11 or 17 cycles after the first.
  localparam int OPERAND_DELAY = (6 - (MEMORY_LATENCY + TO_WRITE) % 6) % 6;

  // A narrow build does not use the codes' upper halves, nor a one-pixel build the second pixel.
  // verilator lint_off UNUSEDSIGNAL
  vector_t instruction;
  behaviour_t does;
  logic [COLS*(SUM_W+RESCALE_W)-1:0] parameters;
  logic row_table_write;
  // verilator lint_on UNUSEDSIGNAL
  logic starts, ends, drained, table_write, table_filled;
  logic [INDEX_W-1:0] table_index;
  logic [ENTRY_W-1:0] table_entry;

  gg_array_vector_decoder #(
      .PARAMETERS_W(COLS * (SUM_W + RESCALE_W)),
      .DATA_W(DATA_W),
      .PIPELINED(PIPELINED),
      .CODE_W(CODE_W)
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
      .does,
      .parameters,
      .starts,
      .ends,
      .awaits_load,
      .illegal,
      .table_write,
      .row_table_write,
      .table_index,
      .table_entry,
      .table_filled
  );

  // The operands' turns. In `turns`, bit n is a left operand that the lanes took n cycles ago.
  logic [LOCAL_W-1:0] operand_address;
  logic [COLS*CODE_W-1:0] operands;
  logic [ROW_W-1:0] coming_row;
  logic [31:0] row_offset, offset;
  logic [TO_CODE:1] turns;
  logic is_sums, reading, takes_left, takes_right, takes_either, ends_row, combines, takes_entry;

  assign is_sums = instruction.kind == VECTOR_KIND_SUMS;

  gg_array_vector_operands #(
      .COLS(COLS),
      .DATA_W(DATA_W),
      .CODE_W(CODE_W),
      .MEMORY_LATENCY(MEMORY_LATENCY),
      .DELAY(OPERAND_DELAY),
      .LANE_DELAY(LANE_DELAY)
  ) reader (
      .clk,
      .rst,
      .starts(starts && !is_sums),
      .instruction,
      .does,
      .memory_read,
      .memory_address(operand_address),
      .memory_read_data,
      .reading,
      .takes_left,
      .takes_right,
      .takes_either,
      .ends_row,
      .operands,
      .coming_row,
      .row_offset,
      .offset
  );

  // The last turn: each cycle of `produces` puts one vector on its way to a write.
  logic taking, may_take, second_pixel, takes_sum, produces, advances, last_output, last_inner;
  logic writes_last, rows_done, busy, odd_inner, odd_outer, is_staggered;
  logic [LOCAL_W-1:0] output_address, write_address;
  logic [TO_WRITE:1] in_flight;

  assign may_take = taking && !(port_wanted && in_flight[1]);
  assign takes_sum = may_take && sums_valid;
  assign sums_ready = may_take && (PIXELS == 1 || !instruction.twin || second_pixel);
  assign produces = takes_sum || combines || takes_entry;
  assign advances = (sums_valid && sums_ready) || combines || takes_entry;
  assign ends = (advances && last_output) || rows_done;
  assign drained = in_flight == '0;
  assign is_staggered = QUADS
      && ((odd_inner && instruction.staggers_inner) || (odd_outer && instruction.staggers_outer));

  assign memory_write = in_flight[TO_WRITE];
  assign memory_address = memory_write ? write_address : operand_address;
  assign finishes = (memory_write && writes_last) || table_filled || rows_done;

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
      .last_inner,
      .last(last_output)
  );

  logic keeps_value, is_factor, has_own_rescale, double_rounding;
  rescale_t gain, left_rescale, right_rescale, shared_rescale;

  assign left_rescale  = {instruction.left_shift, 1'b0, instruction.left_multiplier};
  assign right_rescale = {instruction.right_shift, 1'b0, instruction.right_multiplier};

  always_ff @(posedge clk) begin
    turns <= {turns[TO_CODE-1:1], takes_left};
    turns[TO_SCALED+1] <= turns[TO_SCALED] && does.looks_up;
    combines <= turns[TO_SCALED] && !does.looks_up && !does.reduces;
    takes_entry <= turns[TO_CODE-1] && does.gain_last;
    in_flight <= {in_flight[TO_WRITE-1:1], produces};
    busy <= produces || !drained || reading || turns != '0;
    if (takes_sum) second_pixel <= !sums_ready;
    if (advances) begin
      odd_outer <= odd_outer ^ last_inner;
      odd_inner <= !odd_inner && !last_inner;
    end
    if (starts) {odd_outer, odd_inner} <= '0;
    if (ends) taking <= 1'b0;
    if (starts && is_sums) taking <= 1'b1;

    keeps_value <= takes_right && does.multiplies;
    is_factor <= takes_right ? does.multiplies : does.squares;
    has_own_rescale <= produces && !takes_entry;
    if (takes_entry || does.gain_first) shared_rescale <= gain;
    else shared_rescale <= takes_right ? right_rescale : left_rescale;
    // The instruction outlives its last vector by the two cycles in which the lanes still need it.
    double_rounding <= instruction.double_rounding && !is_factor;
    if (rst) {turns, combines, takes_entry, in_flight, taking, second_pixel} <= '0;
  end

  // An operand that is looked up is at most zero, and counts back from the table's last entry.
  localparam logic [CLAMP_W-1:0] HIGHEST_CODE = 2 ** (CODE_W - 1) - 1;
  localparam logic [CLAMP_W-1:0] HIGHEST_BYTE = 127;

  logic [CLAMP_W-1:0] last_entry, zero_point, lowest, highest;
  logic [LANES_W-1:0] lanes;
  logic [3+LANES_W+LOCAL_W-1:0] next_write;
  logic is_direct, looks_up_operand, writes_pairs, writes_high_bytes;
  table_mode_t table_mode;

  assign is_direct = instruction.table_mode == TABLE_MODE_DIRECT;
  assign looks_up_operand = takes_left && does.looks_up;
  assign last_entry = is_direct ? HIGHEST_BYTE : HIGHEST_CODE;
  assign lanes = does.has_rows && !last_inner ? LANES_W'(COLS) : instruction.lanes;

  gg_delay_line #(3 * CLAMP_W, TO_SCALED + LANE_DELAY) to_clamp (
      .clk,
      .enable(1'b1),
      .data(looks_up_operand ? {last_entry, ~last_entry, last_entry} : {
        CLAMP_W'(instruction.zero_point),
        CLAMP_W'(instruction.lowest),
        CLAMP_W'(instruction.highest)
      }),
      .delayed({zero_point, lowest, highest})
  );
  gg_delay_line #($bits(table_mode_t), TO_TABLE + LANE_DELAY) to_table (
      .clk,
      .enable(1'b1),
      .data(looks_up_operand || (produces && !takes_entry) ? instruction.table_mode
                                                          : TABLE_MODE_NONE),
      .delayed(table_mode)
  );
  gg_delay_line #($bits(next_write), TO_WRITE - 1) to_write (
      .clk,
      .enable(1'b1),
      .data({
        ends,
        !MIXED || instruction.wide_output,
        !takes_entry && instruction.table_mode >= TABLE_MODE_INTERPOLATED,
        lanes << (MIXED && instruction.wide_output),
        output_address + (second_pixel || is_staggered ? instruction.output_twin : '0)
      }),
      .delayed(next_write)
  );

  // The reset keeps this stage out of a shift-register LUT, whose output is too slow for the port.
  always_ff @(posedge clk) begin
    {writes_last, writes_pairs, writes_high_bytes, memory_lanes, write_address} <=
        rst ? '0 : next_write;
  end

  logic [COLS*CODE_W-1:0] codes;
  logic [COLS*8-1:0] bytes;
  // A narrow build has no rows to total.
  // verilator lint_off UNUSEDSIGNAL
  logic [COLS*32-1:0] terms;
  // verilator lint_on UNUSEDSIGNAL

  // Past the bytes nothing is written, so those bits need no multiplexer.
  assign memory_write_data =
      writes_pairs ? codes : (codes >> COLS * 8 << COLS * 8) | $bits(codes)'(bytes);

  lane_controls_t controls, told;
  logic [31:0] late_offset;
  logic is_last_turn;

  assign controls = {
    taking,
    second_pixel,
    takes_either,
    takes_right && does.multiplies ? HEADROOM_NONE : instruction.headroom,
    takes_entry,
    is_direct,
    does.two_operands,
    does.subtracts,
    does.multiplies,
    keeps_value,
    is_factor,
    has_own_rescale,
    shared_rescale,
    double_rounding
  };

  gg_delay_line #($bits(controls), LANE_DELAY) to_lanes (
      .clk,
      .enable(1'b1),
      .data(controls),
      .delayed(told)
  );
  // The last of those cycles is in each lane, after the choice of the addend.
  gg_delay_line #(33, LANE_DELAY - int'(PIPELINED)) to_addends (
      .clk,
      .enable(1'b1),
      .data({in_flight[1], offset}),
      .delayed({is_last_turn, late_offset})
  );

  // Only assertions need this. The other lanes' rescales may never have been set.
  logic [COLS-1:0] rescaled_lanes;

  gg_delay_line #(COLS, LANE_DELAY + 2) to_rescales (
      .clk,
      .enable(1'b1),
      .data(produces && !takes_entry ? ~({COLS{1'b1}} << lanes) : '0),
      .delayed(rescaled_lanes)
  );

  // In a pipelined build the lanes run in every cycle, because their enables are slow to route.
  for (genvar lane = 0; lane < COLS; lane++) begin : g_lane
    localparam int SECOND = (PIXELS - 1) * COLS + lane;

    logic [31:0] scaled;
    logic [ENTRY_W-1:0] entry;
    logic signed [SUM_W-1:0] addend;

    // The last turn adds the lane's bias, and an operand's turn the shared offset.
    gg_delay_line #(SUM_W, int'(PIPELINED)) to_adder (
        .clk,
        .enable(1'b1),
        .data(is_last_turn ? parameters[lane*SUM_W+:SUM_W] : SUM_W'(signed'(late_offset))),
        .delayed(addend)
    );

    gg_array_vector_lane #(
        .CODE_W(CODE_W),
        .SUM_W(SUM_W),
        .PIPELINED(PIPELINED)
    ) arithmetic (
        .clk,
        .busy(PIPELINED || busy),
        .taking(told.taking),
        .sum(told.second_pixel ? sums[SECOND*SUM_W+:SUM_W] : sums[lane*SUM_W+:SUM_W]),
        .takes_operand(told.takes_operand),
        .operand(operands[lane*CODE_W+:CODE_W]),
        .headroom(told.headroom),
        .combines(PIPELINED || combines),
        .takes_entry(told.takes_entry),
        .takes_whole_entry(told.takes_whole_entry),
        .two_operands(told.two_operands),
        .subtracts(told.subtracts),
        .multiplies(told.multiplies),
        .addend,
        .keeps_value(told.keeps_value),
        .is_factor(told.is_factor),
        .has_own_rescale(told.has_own_rescale),
        .own_rescale(parameters[COLS*SUM_W+lane*RESCALE_W+:$bits(rescale_t)]),
        .shared_rescale(told.shared_rescale),
        .double_rounding(told.double_rounding),
        .uses_own_rescale(rescaled_lanes[lane]),
        .scaled(scaled),
        .zero_point(zero_point),
        .lowest(lowest),
        .highest(highest),
        .table_mode,
        .table_write,
        .table_index,
        .table_entry,
        .entry
    );

    assign codes[lane*CODE_W+:CODE_W] = entry[CODE_W-1:0];
    assign bytes[lane*8+:8] = writes_high_bytes ? entry[CODE_W-1-:8] : entry[7:0];
    assign terms[lane*32+:32] = !does.looks_up ? scaled
        : is_direct ? 32'(entry) >> 12 : 32'(entry[CODE_W-1:0]);
  end

  if (WIDE) begin : g_rows
    logic [TO_CODE:1] row_ends;  // like `turns`
    logic [ROW_W-1:0] gain_row;
    logic [ROW_TOTAL_W-1:0] total;
    logic total_valid, terms_valid, terms_end_row;

    always_ff @(posedge clk) begin
      row_ends <= {row_ends[TO_CODE-1:1], ends_row};
      if (starts) gain_row <= '0;
      else if (does.gain_first ? ends_row : takes_entry && last_inner) gain_row <= gain_row + 1'b1;
    end

    gg_delay_line #(2, LANE_DELAY) to_terms (
        .clk,
        .enable(1'b1),
        .data({
          does.reduces && (does.looks_up ? turns[TO_CODE] : turns[TO_SCALED]),
          does.looks_up ? row_ends[TO_CODE] : row_ends[TO_SCALED]
        }),
        .delayed({terms_valid, terms_end_row})
    );

    gg_array_row_totals #(
        .COLS(COLS)
    ) tree (
        .clk,
        .rst,
        .maximum(instruction.kind == VECTOR_KIND_ROW_MAXIMUM),
        .continues(instruction.continues_row),
        .initial_total(parameters[ROW_TOTAL_W-1:0]),
        .last_lanes(instruction.lanes),
        .valid(terms_valid),
        .ends_row(terms_end_row),
        .terms,
        .total,
        .total_valid
    );

    gg_array_row_statistics statistics (
        .clk,
        .rst,
        .starts(starts && does.reduces),
        .makes_gains(does.squares || does.looks_up),
        .takes_root(does.squares),
        .iterates(does.looks_up && is_direct),
        .rescale(parameters[COLS*SUM_W+:$bits(rescale_t)]),
        .gain_shift(instruction.right_shift),
        .last_row(instruction.outer_last[ROW_W-1:0]),
        .done(rows_done),
        .total,
        .total_valid,
        .table_write(row_table_write),
        .table_index,
        .table_entry,
        .offset_row(coming_row),
        .offset(row_offset),
        .gain_row,
        .gain
    );
  end else begin : g_no_rows
    logic unused_rows;

    assign unused_rows = ^{ends_row, coming_row};
    assign rows_done = 1'b0;
    assign row_offset = '0;
    assign gain = '0;
  end

  `GG_ASSERT(reads_leave_the_port_to_writes, !(memory_read && memory_write))
  `GG_ASSERT(one_turn_starts_at_a_time, !(produces && takes_either))
endmodule

`default_nettype wire
