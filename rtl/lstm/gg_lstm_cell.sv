// SPDX-License-Identifier: Apache-2.0
// From one unit's four sums to its new cell and hidden state, one unit a cycle.
//
// The gates are input, forget, cell and output, from the low end. Each has a 32-bit setting:
// a right shift in the top 5 bits, which brings the sum to 16 fraction bits, and a signed bias at
// that scale. A linear stage uses the first gate alone. Counting from the cycle of `sums`,
// `old_cell` is taken at CELL_READ_CYCLE, `new_cell` is given at CELL_WRITE_CYCLE and `result` at
// CELL_CYCLES. Every narrowing rounds half up and saturates.

`default_nettype none

module gg_lstm_cell (
    input  wire                                clk,
    input  wire         [                 2:0] kind,
    input  wire         [                 1:0] hidden_bits,
    input  wire         [4*gg_lstm_pkg::SUM_W-1:0] sums,
    input  wire         [               127:0] settings,
    input  wire  signed [gg_lstm_pkg::CELL_W-1:0] old_cell,
    output logic signed [gg_lstm_pkg::CELL_W-1:0] new_cell,
    output logic signed [                15:0] result
);
  import gg_lstm_pkg::*;
  import gg_lstm_registers_pkg::*;

  localparam int TABLE_CYCLES = 5;

  logic [2:0] kind_at_table, kind_at_gates;

  gg_delay_line #(.WIDTH(3), .CYCLES(2)) kind_to_table (
      .clk, .enable(1'b1), .data(kind), .delayed(kind_at_table));
  gg_delay_line #(.WIDTH(3), .CYCLES(TABLE_CYCLES)) kind_to_gates (
      .clk, .enable(1'b1), .data(kind_at_table), .delayed(kind_at_gates));

  for (genvar gate = 0; gate < 4; gate++) begin : g_gate
    logic signed [SUM_W-1:0] shifted;
    logic signed [27:0] rounded_bias;
    logic signed [15:0] argument, value;
    logic sigmoid;

    assign sigmoid = gate == 0 ? kind_at_table != STAGE_KIND_TANH : gate != 2;

    always_ff @(posedge clk) begin
      shifted <= signed'(sums[SUM_W*gate+:SUM_W]) >>> settings[32*gate+27+:5];
      rounded_bias <= 28'(signed'(settings[32*gate+:27])) + 28'sd8;
      argument <= saturate16((shifted + SUM_W'(rounded_bias)) >>> 4);
    end

    gg_activation_table squash (
        .clk,
        .enable(1'b1),
        .sigmoid,
        .x(argument),
        .y(value)
    );
  end

  logic signed [CELL_W+15:0] retained;
  logic signed [31:0] added, hidden;
  logic signed [15:0] plain, passed, passed_on, linear_result, cell_argument, squashed_cell;
  logic [2:0] kind_at_end;
  logic [1:0] dropped_bits;

  // `passed` is an LSTM's output gate or a linear stage's result, which wait equally long.
  gg_delay_line #(.WIDTH(16), .CYCLES(TABLE_CYCLES)) around_table (
      .clk, .enable(1'b1), .data(g_gate[0].argument), .delayed(plain));
  gg_delay_line #(.WIDTH(16), .CYCLES(TABLE_CYCLES + 3)) to_output (
      .clk, .enable(1'b1), .data(passed), .delayed(passed_on));
  gg_delay_line #(.WIDTH(5), .CYCLES(CELL_CYCLES - 1)) to_end (
      .clk, .enable(1'b1), .data({kind, hidden_bits}), .delayed({kind_at_end, dropped_bits}));

  always_comb begin
    case (kind_at_gates)
      STAGE_KIND_LSTM: passed = g_gate[3].value;
      STAGE_KIND_LINEAR: passed = plain;
      STAGE_KIND_RELU: passed = plain < 0 ? 16'sd0 : plain;
      default: passed = g_gate[0].value;
    endcase
  end

  gg_activation_table squash_cell (
      .clk,
      .enable(1'b1),
      .sigmoid(1'b0),
      .x(cell_argument),
      .y(squashed_cell)
  );

  gg_multiplier #(
      .A_W(16),
      .B_W(CELL_W)
  ) forget_gate (
      .clk,
      .enable(1'b1),
      .a(g_gate[1].value),
      .b(old_cell),
      .product(retained)
  );

  // The offset is the half that rounds the new cell state.
  gg_multiplier #(
      .A_W(16),
      .B_W(16),
      .OFFSET(16384)
  ) input_gate (
      .clk,
      .enable(1'b1),
      .a(g_gate[0].value),
      .b(g_gate[2].value),
      .product(added)
  );

  gg_multiplier #(
      .A_W(16),
      .B_W(16)
  ) output_gate (
      .clk,
      .enable(1'b1),
      .a(passed_on),
      .b(squashed_cell),
      .product(hidden)
  );

  always_ff @(posedge clk) begin
    new_cell <= saturate_cell(32'((SUM_W'(retained) + SUM_W'(added)) >>> 15));
    cell_argument <= saturate16((SUM_W'(new_cell) + SUM_W'(4)) >>> 3);
    linear_result <= passed_on;
    if (kind_at_end != STAGE_KIND_LSTM) result <= linear_result;
    else result <= 16'(((hidden >>> dropped_bits) + 32'sd16384) >>> 15);
  end
endmodule

`default_nettype wire
