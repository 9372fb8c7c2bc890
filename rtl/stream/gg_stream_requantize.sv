// SPDX-License-Identifier: Apache-2.0
// From sums to codes: adds the bias, rescales, adds the zero point and clamps, which is the ReLU.
//
// Beat n takes its constants from row n % ROWS of the table. With SCALED, a lane's constants are
// {shift, multiplier, bias}, for `gg_requantizer`. Without, they are the bias alone, with the
// rounding half in it, and the rescale is a SHIFT.
//
// One beat a cycle. The latency is 3, and 8 more if SCALED. A table of several rows adds one
// cycle, or two if REGISTERED. `s_ready` depends on `m_ready`.

`default_nettype none

`include "gg_requantizer.svh"

module gg_stream_requantize #(
    parameter int SUM_W = 20,  // bits in an input sum
    parameter int VALUE_W = 21,  // bits in a sum with its bias
    parameter int CODE_W = 8,  // bits in an output code
    parameter int LANES = 1,  // values in a beat
    parameter int ROWS = 2,  // rows of constants, used in turn
    parameter bit SCALED = 1,  // rescale with a multiplier, and not by SHIFT alone
    parameter bit DOUBLE_ROUNDING = 1,  // round twice, as TFLite Micro does
    parameter int SHIFT = 0,  // the right shift, if not SCALED
    parameter bit REGISTERED = 0,  // the table has a register on its output and on the load bus
    parameter int TABLE = 0,  // the table's number on the load bus
    parameter IMAGE = "",  // a hexadecimal file with the table's initial rows, or "" for none
    // Bits in the load bus: its header and the design's widest row.
    parameter int LOAD_W = gg_stream_pkg::LOAD_HEADER_W + LANES * (VALUE_W + 38),
    localparam int ENTRY_W         = SCALED ? VALUE_W + 32 + 6 : VALUE_W
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire  [      LOAD_W-1:0] load,
    input  wire  [    3*CODE_W-1:0] limits,   // {highest, lowest, zero point}
    input  wire  [ LANES*SUM_W-1:0] s_data,
    input  wire                     s_valid,
    output logic                    s_ready,
    output logic [LANES*CODE_W-1:0] m_data,
    output logic                    m_valid,
    input  wire                     m_ready
);
  localparam int FETCH = ROWS > 1 ? 1 + int'(REGISTERED) : 0;
  localparam int RESCALED_W = gg_stream_pkg::larger(SCALED ? 0 : VALUE_W - SHIFT, CODE_W + 1);

  logic [gg_stream_pkg::index_bits(ROWS)-1:0] row;
  logic [LANES*ENTRY_W-1:0] entries;
  logic takes, fetches, unused_first_row, unused_last_row;

  assign takes   = s_valid && s_ready;
  assign fetches = REGISTERED ? s_ready : takes;

  gg_stream_valid_pipe #(.STAGES(FETCH + (SCALED ? 11 : 3))) handshake (
      .clk,
      .rst,
      .s_valid,
      .s_ready,
      .m_valid,
      .m_ready
  );

  gg_stream_counter #(
      .COUNT(ROWS)
  ) rows (
      .clk,
      .rst,
      .step (takes),
      .value(row),
      .first(unused_first_row),
      .last (unused_last_row)
  );

  gg_stream_table #(
      .WIDTH (LANES * ENTRY_W),
      .ROWS  (ROWS),
      .TABLE (TABLE),
      .IMAGE (IMAGE),
      .LOAD_W(LOAD_W),
      .REGISTERED(REGISTERED)
  ) constants (
      .clk,
      .load,
      .enable(fetches),
      .row,
      .data  (entries)
  );

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    logic signed [SUM_W-1:0] sum;
    logic signed [VALUE_W-1:0] value;
    logic signed [RESCALED_W-1:0] rescaled;

    gg_delay_line #(
        .WIDTH (SUM_W),
        .CYCLES(FETCH)
    ) fetch (
        .clk,
        .enable(fetches),
        .data(s_data[lane*SUM_W+:SUM_W]),
        .delayed(sum)
    );

    always_ff @(posedge clk) if (s_ready) value <= VALUE_W'(sum) + entries[lane*ENTRY_W+:VALUE_W];

    if (SCALED) begin : g_scaled
      localparam int RESULT_W = gg_stream_pkg::smaller(RESCALED_W, 32);

      logic signed [RESULT_W-1:0] result;
      logic signed [31:0] multiplier;
      logic [5:0] shift;

      assign rescaled = RESCALED_W'(result);

      always_ff @(posedge clk) begin
        if (s_ready) {shift, multiplier} <= entries[lane*ENTRY_W+VALUE_W+:38];
      end

      gg_requantizer #(
          .VALUE_W (VALUE_W),
          .RESULT_W(RESULT_W)
      ) rescale (
          .clk,
          .enable(s_ready),
          .value,
          .multiplier,
          .shift,
          .double_rounding(DOUBLE_ROUNDING),
          .result
      );

`ifdef GG_ASSERTIONS
      logic [FETCH:0] valids;  // the last is of the requantizer's inputs

      always_ff @(posedge clk) if (s_ready) valids <= (FETCH + 1)'({valids, s_valid});
`endif

      `GG_ASSERT_RESCALE(s_ready && valids[FETCH], multiplier, shift, DOUBLE_ROUNDING)
    end else begin : g_shifted
      assign rescaled = RESCALED_W'(value >>> SHIFT);
    end

    gg_offset_clamp #(
        .VALUE_W(RESCALED_W),
        .CODE_W (CODE_W)
    ) clamp (
        .clk,
        .enable(s_ready),
        .value(rescaled),
        .zero_point(limits[0+:CODE_W]),
        .lowest(limits[CODE_W+:CODE_W]),
        .highest(limits[2*CODE_W+:CODE_W]),
        .code(m_data[lane*CODE_W+:CODE_W])
    );
  end
endmodule

`default_nettype wire
