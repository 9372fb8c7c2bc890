// SPDX-License-Identifier: Apache-2.0
// Finishes the grid's column sums. `corrected` follows `sums` by CORRECTOR_LATENCY cycles. All
// other inputs come with their step's vector, GRID_LATENCY cycles before its sums.
//
// With `joins`, a sliding pass has filtered the two bytes of each 16-bit code apart, and column c
// becomes column 2c plus 256 times column 2c + 1. Otherwise the sums are made those of the weights
// less `weight_zero_point`. A `centred` pass begins with a `priming` step of pad codes, whose sums
// are taken off all the others, so that the pad code counts as zero.

`default_nettype none

module gg_array_sum_corrector
  import gg_array_pkg::*;
#(
    parameter int ROWS = 16,  // rows of multipliers: the inputs of one step
    parameter int COLS = 16,  // columns of multipliers: the output channels of one step
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter int SUM_W = 21,  // bits in a column's sum
    parameter bit MATMUL = 1'b0  // weights may have a zero point
) (
    input wire clk,

    input wire [ROWS*DATA_W-1:0] vector,
    input wire                   wide,
    input wire                   joins,
    input wire                   centred,
    input wire                   priming,
    input wire [            7:0] weight_zero_point,

    input  wire  [COLS*SUM_W-1:0] sums,
    output logic [COLS*SUM_W-1:0] corrected
);
  logic [SUM_W-1:0] excess;  // what the weights' zero point adds to every column
  logic joins_9, centred_9, priming_9, priming_10;

  gg_delay_line #(3, GRID_LATENCY) to_sums (
      .clk,
      .enable(1'b1),
      .data({joins, centred, priming}),
      .delayed({joins_9, centred_9, priming_9})
  );

  always_ff @(posedge clk) priming_10 <= priming_9;

  if (MATMUL) begin : g_zero_point
    localparam int CHAINS = ROWS / CHAIN;
    localparam int HALF_W = DATA_W + $clog2(ROWS);
    localparam int TOTAL_W = HALF_W + 8;

    logic [CHAINS*HALF_W-1:0] chains_1;
    logic signed [HALF_W-1:0] low_2, high_2;
    logic signed [TOTAL_W-1:0] total_3;
    logic signed [TOTAL_W+7:0] product_4;
    logic [7:0] zero_point_3;
    logic [3:0] needed;
    logic [1:0] was_wide;

    function automatic logic [HALF_W-1:0] chain_total(input int q);
      chain_total = '0;
      for (int k = 0; k < CHAIN; k++) begin
        chain_total += HALF_W'(signed'(vector[(k*CHAINS+q)*DATA_W+:DATA_W]));
      end
    endfunction

    function automatic logic [HALF_W-1:0] every_other_chain(input int first);
      every_other_chain = '0;
      for (int q = 0; q < CHAINS; q++) begin
        if (q % 2 == first) every_other_chain += chains_1[q*HALF_W+:HALF_W];
      end
    endfunction

    always_ff @(posedge clk) begin
      needed <= {needed[2:0], weight_zero_point != '0};
      was_wide <= {was_wide[0], wide};
      if (weight_zero_point != '0) begin
        for (int q = 0; q < CHAINS; q++) chains_1[q*HALF_W+:HALF_W] <= chain_total(q);
      end
      if (needed[0]) begin
        low_2  <= every_other_chain(0);
        high_2 <= every_other_chain(1);
      end
      total_3 <= TOTAL_W'(low_2) + (was_wide[1] ? TOTAL_W'(high_2) <<< 8 : TOTAL_W'(high_2));
    end

    gg_delay_line #(8, 3) to_total (
        .clk,
        .enable(1'b1),
        .data(weight_zero_point),
        .delayed(zero_point_3)
    );

    gg_multiplier #(
        .A_W(TOTAL_W),
        .B_W(8)
    ) multiply (
        .clk,
        .enable(1'b1),
        .a(total_3),
        .b(zero_point_3),
        .product(product_4)
    );

    logic unused_product;

    assign unused_product = ^product_4;

    gg_delay_line #(SUM_W, GRID_LATENCY - 4) to_columns (
        .clk,
        .enable(1'b1),
        .data(needed[3] ? SUM_W'(product_4) : '0),
        .delayed(excess)
    );
  end else begin : g_symmetric
    logic unused_inputs;

    assign unused_inputs = ^{vector, wide, weight_zero_point};
    assign excess = '0;
  end

  logic [SUM_W-1:0] correction;

  assign correction = -excess;

  for (genvar column = 0; column < COLS; column++) begin : g_column
    localparam int LOW = 2 * column % COLS;
    localparam bit JOINS = column < COLS / 2;

    logic [SUM_W-1:0] own, other, sum_10, baseline, sum_11;

    assign own = JOINS && joins_9 ? sums[(LOW+1)*SUM_W+:SUM_W] << 8 : sums[column*SUM_W+:SUM_W];
    assign other = JOINS && joins_9 ? sums[LOW*SUM_W+:SUM_W] : correction;
    assign corrected[column*SUM_W+:SUM_W] = sum_11;

    always_ff @(posedge clk) begin
      sum_10 <= own + other;
      if (!centred_9) baseline <= '0;
      else if (priming_10) baseline <= sum_10;
      sum_11 <= sum_10 - baseline;
    end
  end
endmodule

`default_nettype wire
