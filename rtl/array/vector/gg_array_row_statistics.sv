// SPDX-License-Identifier: Apache-2.0
// Turns each row's total into its offset or its gain, and keeps those for later instructions.
//
// Totals take laps of ten cycles through one requantizer. The first lap rescales a total, which is
// all that an offset needs. For a gain it also divides by a power of two, which becomes part of the
// gain's shift. The multiplier then comes from the table, or from seven more laps: the three Newton
// steps of gemmlowp's reciprocal, which TFLite's int8 softmax needs to the last bit. So a row takes
// one cycle, or eight. The controls hold from `starts` to `done`, which follows the last row.

`default_nettype none

`include "gg_assert.svh"
`include "gg_requantizer.svh"

module gg_array_row_statistics
  import gg_array_isa_pkg::*;
  import gg_array_vector_pkg::*;
(
    input wire clk,
    input wire rst,

    input  wire              starts,
    input  wire              makes_gains,
    input  wire              takes_root,
    input  wire              iterates,
    input  wire rescale_t    rescale,
    input  wire  [      5:0] gain_shift,
    input  wire  [ROW_W-1:0] last_row,
    output logic             done,

    input wire [ROW_TOTAL_W-1:0] total,
    input wire                   total_valid,

    input wire        table_write,
    input wire [ 8:0] table_index,
    input wire [31:0] table_entry,

    input  wire  [ROW_W-1:0] offset_row,
    output logic [     31:0] offset,
    input  wire  [ROW_W-1:0] gain_row,
    output rescale_t         gain
);
  localparam int LAP = 10;
  localparam int TABLE_LATENCY = to_code(16) - TO_TABLE;
  localparam logic [2:0] LAST_LAP = 3'd7;
  // In Q2.29. The first estimate of 1 / x is 48 / 17 - 32 / 17 x.
  localparam logic signed [31:0] ONE = 1 <<< 29, INTERCEPT = 1515870810, SLOPE = -1010580540;

  logic active;
  logic [ROW_TOTAL_W-1:0] total_1, waiting_total;
  logic [5:0] exponent_1, waiting_exponent;
  logic valid_1, has_room, is_waiting, comes_round;
  logic [$clog2(ROW_DEPTH+1)-1:0] unused_count;

  always_ff @(posedge clk) begin
    valid_1 <= total_valid && !rst;
    if (total_valid) begin
      total_1 <= total;
      exponent_1 <= '0;
      for (int place = 1; place < ROW_TOTAL_W - 1; place++) begin
        if (total[place] && makes_gains) exponent_1 <= 6'(place) & {5'b11111, !takes_root};
      end
    end
  end

  gg_fifo #(
      .WIDTH(6 + ROW_TOTAL_W),
      .DEPTH(ROW_DEPTH)
  ) totals (
      .clk,
      .rst,
      .s_data ({exponent_1, total_1}),
      .s_valid(valid_1),
      .s_ready(has_room),
      .m_data ({waiting_exponent, waiting_total}),
      .m_valid(is_waiting),
      .m_ready(!comes_round),
      .count  (unused_count)
  );

  // A lap: its operands, eight cycles of the requantizer, and the result with what it is added to.
  logic [LAP-1:0] occupied;
  logic signed [ROW_TOTAL_W-1:0] value;
  logic signed [31:0] multiplier, product, result;
  logic signed [31:0] divisor_0, divisor_8, divisor_9, estimate_0, estimate_8, estimate_9;
  logic [5:0] shift, exponent_0, exponent_8, exponent_9;
  logic [2:0] lap_0, lap_8, lap_9;
  logic leaves;

  assign comes_round = occupied[LAP-1] && iterates && lap_9 != LAST_LAP;
  assign leaves = occupied[LAP-1] && !comes_round;

  gg_requantizer #(
      .VALUE_W (ROW_TOTAL_W),
      .RESULT_W(32)
  ) requantize (
      .clk,
      .enable(active),
      .value,
      .multiplier,
      .shift,
      .double_rounding(1'b0),
      .result(product)
  );

  gg_delay_line #(3 + 6 + 64, LAP - 2) beside_requantizer (
      .clk,
      .enable(active),
      .data({lap_0, exponent_0, divisor_0, estimate_0}),
      .delayed({lap_8, exponent_8, divisor_8, estimate_8})
  );

  // Lap 0 gives the divisor, odd laps an estimate, and the other even laps that estimate's error.
  always_ff @(posedge clk) begin
    if (active) begin
      occupied <= {occupied[LAP-2:0], comes_round || is_waiting};
      divisor_0 <= lap_9 == '0 ? result : divisor_9;
      estimate_0 <= lap_9[0] ? result : estimate_9;
      if (comes_round) begin
        lap_0 <= lap_9 + 1'b1;
        exponent_0 <= exponent_9;
        value <= ROW_TOTAL_W'(lap_9[0] ? divisor_9 : result);
        multiplier <= lap_9 == '0 ? SLOPE : lap_9[0] ? result : estimate_9;
        shift <= 6'd31;
      end else begin
        lap_0 <= '0;
        exponent_0 <= waiting_exponent;
        value <= waiting_total;
        multiplier <= rescale.multiplier;
        shift <= rescale.shift + waiting_exponent;
      end

      lap_9 <= lap_8;
      exponent_9 <= exponent_8;
      divisor_9 <= divisor_8;
      estimate_9 <= estimate_8;
      if (lap_8 == 3'd0) result <= product;
      else if (lap_8 == 3'd1) result <= INTERCEPT + product;
      else result <= lap_8[0] ? estimate_8 + (product <<< 2) : ONE - product;
    end
    if (rst) occupied <= '0;
  end

  // The table's position is the result's low 16 bits, unless rounding has carried out of them.
  logic [15:0] position;
  logic [31:0] looked_up;
  logic [TABLE_LATENCY-1:0] looking;
  logic [6:0] long_shift;
  logic [5:0] shift_after_table;
  logic unused_entry;

  assign position = (takes_root ? result[16] : result[17]) ? 16'h7fff : {!result[15], result[14:0]};
  assign long_shift = 7'(gain_shift) + 7'(exponent_9 >> takes_root);
  assign unused_entry = ^looked_up[31:16];

  gg_array_table #(
      .CODE_W(16)
  ) gain_table (
      .clk,
      .write_enable(table_write),
      .write_index(table_index),
      .write_entry(table_entry),
      .enable(active),
      .mode(TABLE_MODE_INTERPOLATED),
      .position(POSITION_W'(position)),
      .result(looked_up)
  );

  logic [31:0] reciprocal;

  gg_delay_line #(6 + 32, TABLE_LATENCY) beside_table (
      .clk,
      .enable(active),
      .data({
        long_shift[6] ? 6'd63 : long_shift[5:0],
        result[30] ? 32'h7fffffff : {1'b0, result[29:0], 1'b0}
      }),
      .delayed({shift_after_table, reciprocal})
  );

  logic [ROW_W-1:0] row;
  logic writes_offset, writes_gain;

  assign writes_offset = leaves && !makes_gains;
  assign writes_gain = looking[TABLE_LATENCY-1];

  gg_lut_ram #(
      .WIDTH(32),
      .DEPTH(ROW_DEPTH)
  ) offsets (
      .clk,
      .write_enable(writes_offset),
      .write_address(row),
      .write_data(result),
      .read_address(offset_row),
      .read_data(offset)
  );

  gg_lut_ram #(
      .WIDTH($bits(rescale_t)),
      .DEPTH(ROW_DEPTH)
  ) gains (
      .clk,
      .write_enable(writes_gain),
      .write_address(row),
      .write_data({shift_after_table, iterates ? reciprocal : 32'(signed'(looked_up[15:0]))}),
      .read_address(gain_row),
      .read_data(gain)
  );

  always_ff @(posedge clk) begin
    looking <= {looking[TABLE_LATENCY-2:0], leaves && makes_gains};
    done <= (writes_offset || writes_gain) && row == last_row;
    if (writes_offset || writes_gain) row <= row + 1'b1;
    if (done) active <= 1'b0;
    if (starts) begin
      active <= 1'b1;
      row <= '0;
    end
    if (rst) {active, looking, done} <= '0;
  end

  `GG_ASSERT(totals_have_room, !valid_1 || has_room)
  `GG_ASSUME(totals_come_before_done, !total_valid || active)
  `GG_ASSUME_STABLE(controls_hold, 1'b1, 1'b0,
                    {makes_gains, takes_root, iterates, rescale, gain_shift, last_row}, clk,
                    rst || !active)
  `GG_ASSERT_RESCALE(active && occupied[0], multiplier, shift, 1'b0)
endmodule

`default_nettype wire
